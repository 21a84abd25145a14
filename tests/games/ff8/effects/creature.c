/* A summon's creature: an ordinary skinned model that is no entity. Each limb is one part of its geometry. */
#include "summon.h"
#include "battle/battle.h"

enum { TIP = LIMB_BONES * LIMB_SIDES };

static Vec ring_vertex(const Creature *creature, s32 bone, s32 side) {
    Vec flat = on_circle(side * ONE / LIMB_SIDES, creature->radius * (6 - bone % LIMB_BONES) / 6, 0);
    return (Vec){flat.x, flat.z, 0};
}

/* Limbs share their UVs in pairs, as a left and a right one would. On the first pair all faces have the same. */
static u16 skin_uv(s32 limb, s32 face, s32 corner) {
    return (limb < 2 ? 0 : face * 8 | limb / 2 * 16 << 8) + (corner & 1) * 7 + (corner / 2 * 15 << 8);
}

static u16 *write_vertices(const Creature *creature, s32 limb, u16 *at) {
    *at++ = LIMB_BONES;
    for (s32 i = 0; i < LIMB_BONES; i++) {
        s32 bone = limb * LIMB_BONES + i, is_last = i == LIMB_BONES - 1;
        *at++ = bone, *at++ = LIMB_SIDES + is_last;
        for (s32 side = 0; side < LIMB_SIDES + is_last; side++) {
            Vec v = side < LIMB_SIDES ? ring_vertex(creature, bone, side) : (Vec){0, 0, creature->skeleton.bones[bone].length};
            *at++ = v.x, *at++ = v.y, *at++ = v.z;
        }
    }
    return (u16 *)(((u32)at + 3) & ~3);
}

/* The last limb's faces have colours of their own, and one of them is disabled. */
static u16 *write_faces(s32 limb, s32 is_last, u16 *at) {
    FaceCounts *counts = (FaceCounts *)at;
    *counts = (FaceCounts){};
    counts->lists[2 * is_last] = LIMB_SIDES;
    counts->lists[2 * is_last + 1] = TIP - LIMB_SIDES;
    at = (u16 *)(counts + 1);
    for (s32 face = TIP - 1; face >= 0; face--) {
        u16 next = face - face % LIMB_SIDES + (face + 1) % LIMB_SIDES, uv[4], page = is_last && !face ? PAGE_DISABLED : 0x0B;
        s32 is_quad = face < TIP - LIMB_SIDES;
        for (s32 i = 0; i < 4; i++) uv[i] = skin_uv(limb, face, i);
        if (is_quad) {
            *(SkinQuad *)at = (SkinQuad){{NO_BIAS | next, face, next + LIMB_SIDES, face + LIMB_SIDES}, uv[0], 0x3C40, uv[1], page, {uv[2], uv[3]}};
        } else {
            *(SkinTriangle *)at = (SkinTriangle){{(NO_BIAS - 0x2000) | next, face, TIP}, uv[2], uv[0], 0x3C40, uv[1], page};
        }
        at += is_quad ? sizeof(SkinQuad) / 2 : sizeof(SkinTriangle) / 2;
        if (is_last) *at++ = 0x60A0, *at++ = is_quad ? 0x2C80 : 0x2480;
    }
    return at;
}

void creature_build(Creature *creature, s32 limbs, s32 length, s32 radius, const Clip *clips) {
    memset(creature, 0, sizeof *creature);
    Geometry *geometry = (Geometry *)creature->geometry;
    creature->model = (Model){&creature->skeleton, geometry, clips, .shadow_size = length};
    creature->entity = (Entity){.flags = ENTITY_PRESENT, .colour = grey(128), .anim.model = &creature->model};
    creature->radius = radius;
    creature->skeleton.count = limbs * LIMB_BONES;
    for (s32 i = 0; i < limbs * LIMB_BONES; i++) {
        Bone *bone = &creature->skeleton.bones[i];
        bone->length = length;
        if (i % LIMB_BONES) bone->parent = i;
        else bone->angles[1] = i / LIMB_BONES * ONE / limbs;
    }

    geometry->parts = limbs;
    u16 *at = (u16 *)(geometry->offsets + limbs);
    for (s32 limb = 0; limb < limbs; limb++) {
        geometry->offsets[limb] = (u8 *)at - (u8 *)geometry;
        at = write_faces(limb, limb == limbs - 1, write_vertices(creature, limb, at));
    }
    creature_play(creature, 0);
    oracle_birth(creature);
}

void creature_place(Creature *creature, const Vec *pos, s32 yaw) {
    Entity *entity = &creature->entity;
    entity->pos = *pos;
    matrix_xyz(&(Vec){0, yaw, 0}, &entity->matrix);
    matrix_move_to(&entity->matrix, pos);
}

void creature_play(Creature *creature, s32 clip) {
    animation_start(&creature->entity.anim, &creature->entity.anim_state, clip);
    animation_step(&creature->entity.anim, &creature->entity.anim_state);
}

/* A clip that has ended starts again. */
void creature_advance(Creature *creature) {
    Entity *entity = &creature->entity;
    if (animation_step(&entity->anim, &entity->anim_state) == 1) creature_play(creature, entity->anim_state.id);
}

u32 *creature_draw(Creature *creature, u32 *cursor) {
    Entity *entity = &creature->entity;
    Matrix *root = scratch_alloc(sizeof *root + sizeof(SkinHeader));
    SkinHeader *header = (SkinHeader *)(root + 1);
    matrix_compose(&view, &entity->matrix, root);
    bones_transform(&entity->anim, root);
    skin_header_fill(header, creature->workspace, entity->colour, ~entity->hidden_parts);
    oracle_object(creature, 0);
    cursor = draw_skin(&creature->model, header, depth_buckets(), 4, cursor);
    bones_build(&entity->anim);
    scratch_free(sizeof *root + sizeof *header);
    return cursor;
}

/* A renderer of the summon's own. It leaves out the bones below `y` before it projects them, and it projects copies
   of the vertices. */
u32 *creature_draw_above(Creature *creature, s32 y, u32 colour, u32 *cursor) {
    static const Face shell = {0, {0}, {0x0000, 0x001F, 0x1F00}, 0x3C80, 0x2B};
    oracle_object(creature, 1);
    for (s32 i = 0; i < creature->skeleton.count; i++) {
        const Bone *bone = &creature->skeleton.bones[i];
        Matrix m;
        matrix_compose(&creature->entity.matrix, &bone->matrix, &m);
        if (m.t.y > y) continue;
        matrix_compose(&view, &m, &m);
        gte_matrix(&m);
        for (s32 side = 0; side < LIMB_SIDES; side++) {
            Vec corners[3] = {ring_vertex(creature, i, side + 1), ring_vertex(creature, i, side), {0, 0, bone->length * 3 / 2}};
            oracle_face(bone, side);
            if (!gte_triangle(&corners[0], &corners[1], &corners[2]) || !gte_faces_front()) continue;
            cursor = emit_triangle(&shell, 0x26000000 | colour, bucket_at(depth_buckets(), gte_order_three(), 2), cursor);
        }
    }
    return cursor;
}

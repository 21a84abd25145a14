/* Skeletons, and drawing an entity. The combatants have no skin: each of their first few bones is a tetrahedron. */
#include "model.h"
#include "engine.h"

#define LIMB_FACE(a, b, c) {{NO_BIAS | a, b, c}, 0x3F00, 0x0000, 0x3C00, 0x003F, 0x0A}
#define LIMB(bone)                                                                      \
    {1, bone, 4, {{-90, 60, 0}, {90, 60, 0}, {0, -100, 0}, {0, 0, 260}}, {{LIMB_FACES}}, \
     {LIMB_FACE(0, 2, 1), LIMB_FACE(0, 1, 3), LIMB_FACE(1, 2, 3), LIMB_FACE(2, 0, 3)}}
#define LIMB_AT(bone) __builtin_offsetof(struct Limbs, limbs[bone])

const struct Limbs {
    u32 parts, offsets[DRAWN_BONES];
    struct {
        u16 groups, bone, count;
        s16 vertices[4][3];
        FaceCounts counts;
        SkinTriangle faces[LIMB_FACES];
    } limbs[DRAWN_BONES];
} limb_tetrahedra = {
    DRAWN_BONES,
    {LIMB_AT(0), LIMB_AT(1), LIMB_AT(2), LIMB_AT(3), LIMB_AT(4), LIMB_AT(5)},
    {LIMB(0), LIMB(1), LIMB(2), LIMB(3), LIMB(4), LIMB(5)},
};

/* Its address is left in the scratch stack, from where it reaches packets, so it is the same in every build. */
AT(0x1D9C000) SkinVertex skin_workspace[256];

FUNCTION(0x508C90) void bones_build(AnimHeader *header) {
    Skeleton *skeleton = header->model->skeleton;
    for (Bone *bone = skeleton->bones; bone < skeleton->bones + skeleton->count; bone++) {
        matrix_xyz((const Vec *)bone->angles, &bone->matrix);
        matrix_move_to(&bone->matrix, &skeleton->root);
        if (!bone->parent) continue;
        const Bone *parent = &skeleton->bones[bone->parent - 1];
        bone->matrix.t = (Vec32){0, 0, parent->length};
        matrix_compose(&parent->matrix, &bone->matrix, &bone->matrix);
    }
}

FUNCTION(0x5095B0) void bones_transform(AnimHeader *header, const Matrix *root) {
    Skeleton *skeleton = header->model->skeleton;
    for (s32 i = 0; i < skeleton->count; i++) matrix_compose(root, &skeleton->bones[i].matrix, &skeleton->bones[i].matrix);
}

/* Projects one face through the loaded transform. Returns 0 if it cannot be seen. */
s32 limb_project(const Bone *bone, s32 face) {
    static const u8 faces[LIMB_FACES][3] = {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}};
    Vec points[4] = {{-90, 60, 0}, {90, 60, 0}, {0, -100, 0}, {0, 0, bone->length}};
    return gte_triangle(&points[faces[face][0]], &points[faces[face][1]], &points[faces[face][2]]) && gte_faces_front();
}

/* Leaves the bones as it found them. */
u32 *draw_model(const Entity *entity, const Model *model, u32 *buckets, s32 shift, u32 *cursor) {
    Skeleton kept = *model->skeleton;
    Model bare = {model->skeleton, TETRAHEDRA};
    if (!model->geometry) model = &bare;

    Matrix *root = scratch_alloc(sizeof *root + sizeof(SkinHeader));
    SkinHeader *header = (SkinHeader *)(root + 1);
    matrix_compose(&view, &entity->matrix, root);
    bones_transform(&(AnimHeader){.model = (Model *)model}, root);
    skin_header_fill(header, skin_workspace, entity->colour, ~entity->hidden_parts & ((1 << min(kept.count, DRAWN_BONES)) - 1));
    cursor = draw_skin(model, header, buckets, shift, cursor);
    scratch_free(sizeof *root + sizeof *header);
    *model->skeleton = kept;
    return cursor;
}

FUNCTION(0x5088A0) u32 *draw_shadow(const Entity *entity, u32 *buckets, s32 shift, u32 *cursor) {
    s32 size = entity->anim.model->shadow_size, x = entity->pos.x, y = entity->ground, z = entity->pos.z;
    if (!size) return cursor;
    gte_matrix(&view);
    if (!gte_triangle(&(Vec){x - size, y, z - size}, &(Vec){x + size, y, z - size}, &(Vec){x, y, z + size})) return cursor;
    cursor[1] = 0x22000000 | grey(32);
    for (s32 i = 0; i < 3; i++) cursor[2 + i] = gte.screen[i];
    link_projected(bucket_at(buckets, gte_order_three(), shift), cursor);
    return packet_end(cursor, 4);
}

/* Skeletal models. There is no skin: each of the first few bones is drawn as a tetrahedron. */
#include "engine.h"

OUT_OF_LINE void pose(Skeleton *skeleton, const Vec *root) {
    for (Bone *bone = skeleton->bones; bone < skeleton->bones + skeleton->count; bone++) {
        matrix_xyz((const Vec *)bone->angles, &bone->matrix);
        matrix_move_to(&bone->matrix, root);
        if (!bone->parent) continue;
        const Bone *parent = &skeleton->bones[bone->parent - 1];
        bone->matrix.t = (Vec32){0, 0, parent->length};
        matrix_compose(&parent->matrix, &bone->matrix, &bone->matrix);
    }
}

FUNCTION(0x5095B0) void bones_build_from(AnimHeader *header, const Vec *root) { pose(header->model->skeleton, root); }
FUNCTION(0x508C90) void bones_build(AnimHeader *header) { bones_build_from(header, &header->model->skeleton->root); }

/* Projects one face through the loaded transform. Returns 0 if it cannot be seen. */
s32 limb_project(const Bone *bone, s32 face) {
    static const u8 faces[LIMB_FACES][3] = {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}};
    Vec points[4] = {{-90, 60, 0}, {90, 60, 0}, {0, -100, 0}, {0, 0, bone->length}};
    return gte_triangle(&points[faces[face][0]], &points[faces[face][1]], &points[faces[face][2]]) && gte_faces_front();
}

FUNCTION(0x5099D0) u32 *draw_model(const Entity *entity, const Model *model, u32 *buckets, s32 shift, u32 *cursor) {
    static const Face skin = {0, {0}, {0x0000, 0x003F, 0x3F00}, 0x3C00, 0x0A};
    Matrix *m = scratch_alloc(2 * sizeof *m);
    matrix_compose(&view, &entity->matrix, &m[0]);
    for (s32 i = 0; i < min(model->skeleton->count, DRAWN_BONES); i++) {
        const Bone *bone = &model->skeleton->bones[i];
        if (entity->hidden_parts >> i & 1) continue;
        matrix_compose(&m[0], &bone->matrix, &m[1]);
        gte_matrix(&m[1]);
        for (s32 face = 0; face < LIMB_FACES; face++) {
            if (!limb_project(bone, face)) continue;
            cursor = emit_triangle(&skin, 0x24000000 | entity->colour, bucket_at(buckets, gte_order_three(), shift), cursor);
        }
    }
    scratch_free(2 * sizeof *m);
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

/* The idioms that effects share. All are inlined, as they are in the game. */
#pragma once
#include "engine/engine.h"

INLINE s32 roll(s32 n) { return rand() % n; }

/* Moves a point by up to half of `spread` each way: x, then y, then z. */
INLINE void scatter(Vec *pos, s32 spread) {
    pos->x += roll(spread) - (spread >> 1);
    pos->y += roll(spread) - (spread >> 1);
    pos->z += roll(spread) - (spread >> 1);
}

INLINE Target *first_target(const Cast *cast, s32 action) { return cast->actions[action].targets; }
INLINE s32 last_action(const Cast *cast) { return cast->actions[0].last_action; }

/* A waiting task draws nothing, and its wait stands still under draw-only. */
INLINE s32 still_waiting(s16 *delay) {
    if (*delay <= 0) return 0;
    if (!draw_only()) --*delay;
    return 1;
}

/* Completes a rotation with a position and a scale, and loads it as the camera sees it. */
INLINE void place(Matrix *m, const Vec *pos, s32 x, s32 y, s32 z) {
    matrix_move_to(m, pos);
    matrix_scale(m, &(Vec32){x, y, z});
    matrix_compose(&view, m, m);
    gte_matrix(m);
}

INLINE void place_turned(void (*rotation)(const Vec *, Matrix *), s32 pitch, s32 yaw, const Vec *pos, s32 x, s32 y, s32 z) {
    Vec angles;
    Matrix m;
    vec_set(&angles, pitch, yaw, 0);
    rotation(&angles, &m);
    place(&m, pos, x, y, z);
}

INLINE void set_grey(u8 rgb[3], u8 level) { rgb[0] = rgb[1] = rgb[2] = level; }

INLINE SpriteHeader *sprite_begin(const Sequence *sequence, s32 frame, s32 mode) {
    SpriteHeader *header = scratch_alloc(sizeof *header);
    header->sequence = sequence, header->frame = frame, header->mode = mode;
    return header;
}

INLINE void sprite_draw(SpriteHeader *header, u32 **cursor) { *cursor = draw_sprite(header, depth_buckets(), 2, *cursor); }

INLINE void sprite_end(SpriteHeader *header, u32 **cursor) {
    sprite_draw(header, cursor);
    scratch_free(sizeof *header);
}

INLINE MeshHeader *mesh_begin(const void *mesh, u32 flags) {
    MeshHeader *header = scratch_alloc(sizeof *header);
    header->mesh = mesh, header->flags = flags;
    return header;
}

INLINE void mesh_fade_to_black(MeshHeader *header, s32 fade) {
    header->flags |= MESH_FADED;
    set_grey(header->rgb, 0);
    header->fade = fade;
}

INLINE void mesh_end(MeshHeader *header, u32 **cursor) {
    *cursor = draw_mesh(header, depth_buckets(), 2, *cursor);
    scratch_free(sizeof *header);
}

/* The root task of Fire and its relatives. */
typedef struct {
    Task task;
    u16 counter;
} Root;

/* A flame on a billboard with its glow on the ground below, as in Fire and Firaga. */
typedef struct {
    Task task;
    s16 frame, delay;
    Vec pos; /* pad is the ground's y */
    s16 unused[2], scale;
} Flame;

INLINE void flame_draw(const Flame *flame, const Sequence *body, const Sequence *glow, u32 **cursor) {
    billboard(&flame->pos, flame->scale, -(flame->scale >> 4));
    SpriteHeader *header = sprite_begin(body, flame->frame, 0);
    sprite_draw(header, cursor);

    Vec below;
    vec_set(&below, flame->pos.x, flame->pos.pad, flame->pos.z);
    place_turned(matrix_xyz, 1024, 0, &below, flame->scale, flame->scale, ONE);
    header->sequence = glow;
    header->mode = SPRITE_TINTED | SPRITE_ADDITIVE;
    set_grey(header->rgb, 160 + max(flame->pos.y, -2000) * ONE / 2000 * 160 / ONE);
    sprite_end(header, cursor);
}

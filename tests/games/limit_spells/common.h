/* What these six share: their use of the magic buffer, camera shots, and the steps of their own quad renderers. */
#pragma once
#include "../more_spells/idioms.h"
#include "effects/summon.h"

#define CREATURE ((Creature *)magic_buffer)
#define MESH_MEMORY (magic_buffer + 0x4000)
#define RECORD_MEMORY (magic_buffer + 0x30000)
INLINE u32 *arena(s32 counter) { return (u32 *)(magic_buffer + 0x80000 + (counter & 1) * 0x20000); }

/* A camera move from frame `from` up to the next shot's, about an origin. A shot that starts elsewhere is a cut. */
typedef struct { s16 from, eased; Vec eye[2], target[2]; } Shot;

INLINE void camera_follow(const Shot *shot, s32 c, Vec origin) {
    while (c >= shot[1].from) shot++;
    s32 t = (c - shot->from) * ONE / (shot[1].from - shot->from);
    if (shot->eased) t = (ONE - cosine(t / 2)) / 2;
    vec_mix(&camera_eye, &shot->eye[0], &shot->eye[1], t), vec_add(&camera_eye, &origin);
    vec_mix(&camera_target, &shot->target[0], &shot->target[1], t), vec_add(&camera_target, &origin);
    camera_zoom = 0x120, camera_roll = 0;
}

INLINE void darken(s32 c, s32 frames, s32 level) { screen_flash(min(min(c, frames - 1 - c), 8) * level / 8, 0); }
INLINE void damage_targets(const Cast *cast) { damage_all(first_target(cast, 0), cast->actions[0].target_count); }
INLINE void vec_random(Vec *v, s32 x, s32 y, s32 z) { v->x = either_way(x), v->y = either_way(y), v->z = either_way(z); }

INLINE void random_body_point(const Entity *entity, Vec *out) {
    s32 bone = roll(entity->anim.model->skeleton->count);
    entity_anchor(entity, bone, roll(ONE), out);
}

/* Loads a sprite's transform without the billboard routine. */
INLINE void face_camera(const Matrix *frame, const Vec *pos, s32 size) {
    Vec at;
    matrix_apply(frame, pos, &at);
    gte_matrix(&(Matrix){{{size}, {0, size}, {0, 0, size}}, 0, {at.x, at.y, at.z}});
}

/* Returns 0 if the quad cannot be projected. */
INLINE s32 quad_project(const Vec v[4], u32 screen[4]) {
    if (!gte_triangle(&v[0], &v[1], &v[2])) return 0;
    for (s32 i = 0; i < 3; i++) screen[i] = gte.screen[i];
    return project_point(&v[3], &screen[3]) >= 0;
}

INLINE u32 *quad_link(const Polygon *polygon, const u32 screen[4], u32 *bucket, u32 *cursor) {
    s32 words = polygon_write(cursor, polygon, screen, 0);
    link_projected(bucket, cursor);
    return packet_end(cursor, words);
}

INLINE u32 *tile(u32 colour, s32 level, u32 *cursor) {
    return draw_rectangle(ot + 8, dimmed(colour, ONE - level), (Vec){0}, 320, 216, cursor);
}

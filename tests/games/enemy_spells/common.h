/* What these six share, beyond the idioms of the earlier sets. All of it is in line. */
#pragma once
#include "../more_spells/idioms.h"

/* A keyframe player with room for its state. */
typedef struct { const TrackSet *set; s32 frame, state[150]; } Player;

INLINE s32 play(Player *player, void (*draw)(TrackPlayer *, ElementPose *, void *), Matrix *frame) {
    return tracks_play((TrackPlayer *)player, draw, frame, 0);
}

INLINE s32 target_count(const Cast *cast) { return cast->actions[0].target_count; }
INLINE Entity *nth_target(const Cast *cast, s32 i) { return &entities[first_target(cast, 0)[i].slot]; }

INLINE void targets_centre(const Cast *cast, Vec *out) {
    Vec32 sum = {0};
    s32 count = target_count(cast);
    for (s32 i = 0; i < count; i++) entity_centre(nth_target(cast, i), out), sum.x += out->x, sum.y += out->y, sum.z += out->z;
    *out = (Vec){sum.x / count, sum.y / count, sum.z / count};
}

/* A velocity of this speed, from one point towards the other. */
INLINE void heading(const Vec *from, const Vec *to, s32 speed, Vec *out) {
    Vec unit = {to->x - from->x, to->y - from->y, to->z - from->z};
    normalise_short(&unit, &unit), vec_mix(out, &(Vec){0}, &unit, speed);
}

/* A Bezier curve of up to ten control points. */
INLINE void curve_point(const Vec *controls, s32 count, s32 t, Vec *out) {
    Vec work[10];
    memcpy(work, controls, count * sizeof *work);
    while (--count)
        for (s32 i = 0; i < count; i++) vec_mix(&work[i], &work[i], &work[i + 1], t);
    *out = work[0];
}

INLINE u32 screen_point(s32 x, s32 y) { return (u16)x | y << 16; }
INLINE s32 screen_x(u32 point) { return (s16)point; }
INLINE s32 screen_y(u32 point) { return (s32)point >> 16; }

INLINE s32 screen_area(u32 a, u32 b, u32 c) {
    gte.screen[0] = a, gte.screen[1] = b, gte.screen[2] = c, gte_winding();
    return gte.area;
}

INLINE void polygon_link(void (*link)(u32 *, u32 *), u32 *bucket, const Polygon *polygon, const u32 *screen, u32 **cursor) {
    s32 words = polygon_write(*cursor, polygon, screen, gte.order);
    link(bucket, *cursor), *cursor = packet_end(*cursor, words);
}

/* A packet that only sets the GPU's state. */
INLINE void state_link(u32 *bucket, const u32 *words, s32 count, u32 **cursor) {
    memcpy(*cursor + 1, words, 4 * count);
    link_projected(bucket, *cursor), *cursor = packet_end(*cursor, count);
}

/* Returns 0 if it has to be dropped. The fourth corner is projected last. */
INLINE s32 quad_project(const Vec *a, const Vec *b, const Vec *c, const Vec *d, u32 screen[4]) {
    if (!gte_triangle(a, b, c)) return 0;
    memcpy(screen, gte.screen, 12);
    return project_point(d, &screen[3]) >= 0 && !polygon_is_off_screen(screen, 4);
}

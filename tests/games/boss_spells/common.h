/* What these six share, beyond the idioms of the earlier sets. All of it is in line. */
#pragma once
#include "../enemy_spells/common.h"
#include "../late_spells/families.h"

INLINE s32 during(s32 c, s32 first, s32 frames) { return c >= first && c < first + frames; }
INLINE void vec_step(Vec *v, const Vec *unit, s32 distance) { v->x += unit->x * distance >> 12, v->y += unit->y * distance >> 12, v->z += unit->z * distance >> 12; }

INLINE Vec any_direction(void) {
    Vec unit = point_in(&(Vec){0}, ONE);
    normalise_short(&unit, &unit);
    return unit;
}

/* Visits the records of one type in a shared array, and names each. */
#define EACH_MOTE(m, motes, type) \
    for (Mote *m = motes; m < motes + COUNT(motes); m++) if (m->owner & (type) && (oracle_object(m, 0), 1))

/* Takes up to `wanted` free records. */
#define NEW_MOTES(m, motes, type, wanted)                                                  \
    for (s32 left = wanted, at = 0; left > 0 && at < COUNT(motes); at++)                   \
        for (Mote *m = &motes[at]; !m->owner && (*m = (Mote){type}, oracle_birth(m), 1); left--)

/* Ages a record that has just been drawn. Returns whether it should move. */
INLINE s32 lives_on(Mote *m, s32 frames) {
    if (draw_only()) return 0;
    if (++m->age >= frames) m->owner = 0;
    return m->owner != 0;
}

/* Puts a record at some distance from a centre, on its way out, or in if the speed is negative. */
INLINE void launch(Mote *m, const Vec *centre, s32 near, s32 distances, s32 slow, s32 speeds) {
    Vec unit = any_direction();
    m->pos = *centre, vec_step(&m->pos, &unit, near + roll(distances));
    vec_step(&m->v, &unit, slow < 0 ? slow - roll(speeds) : slow + roll(speeds));
}

/* A rotation that turns "up" into this direction. */
INLINE void lean(const Vec *towards, Matrix *m) {
    Vec32 axis, direction = {towards->x, towards->y, towards->z};
    normalise(&direction, &direction);
    matrix_about_axis(angle_between(&(Vec32){0, -ONE, 0}, &direction, &axis), m, &axis);
}

/* A mesh along its velocity. All of a task's records share the header, so a young one takes the fade of the last old one. */
INLINE void streak_draw(MeshHeader *header, const Mote *m, s32 width, s32 fade, u32 **cursor) {
    Matrix matrix;
    lean(&m->v, &matrix), place(&matrix, &m->pos, width, m->size, width);
    if (fade >= 0) mesh_fade_to_black(header, fade);
    *cursor = draw_mesh(header, depth_buckets(), 2, *cursor);
}

/* A made-up mesh of quads between rings about the Y axis. */
#define TUBE_OF(rings, sides)                                                                      \
    struct {                                                                                       \
        s32 vertex_bytes; const void *polygons; Vec vertices[rings][sides]; s32 no_faces, count;   \
        Polygon quads[(rings - 1) * sides];                                                        \
    }
#define TUBE_JOIN(tube, command, colour) \
    (tube.vertex_bytes = sizeof tube.vertices, tube.polygons = &tube.count, \
     quads_join(tube.quads, tube.count = COUNT(tube.quads), COUNT(tube.vertices[0]), command, colour))

/* If they are shaded, the first and the last ring are black. */
INLINE void quads_join(Polygon *quads, s32 count, s32 sides, s32 command, u32 colour) {
    for (s32 i = 0; i < count; i++) {
        s32 beside = i - i % sides + (i + 1) % sides, uv = i % 4 * 32 | i / sides % 4 * 32 << 8, shaded = command & POLYGON_SHADED;
        u32 lower = shaded && i < sides ? 0 : colour, upper = i >= count - sides ? 0 : colour;
        quads[i] = (Polygon){command, {i, beside, i + sides, beside + sides}, {uv, uv + 31, uv + 0x1F00, uv + 0x1F1F}, 0x3B00, 0x3A,
                             {lower, lower, upper, upper}};
    }
}

INLINE void ring_fill(Vec *ring, s32 sides, s32 radius, s32 y) {
    for (s32 i = 0; i < sides; i++) vec_set(&ring[i], cosine(i * ONE / sides) * radius >> 12, y, sine(i * ONE / sides) * radius >> 12);
}

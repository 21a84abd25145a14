/* Made-up meshes of quads, for the effects that have renderers of their own: rings of 16 vertices about the Z axis. */
#pragma once
#include "../more_spells/idioms.h"

enum { SIDES = 16, MOST_RINGS = 7 };
typedef struct { s32 rings; u32 colour; Vec vertices[MOST_RINGS * SIDES]; } Lathe;

/* Lopsided, as RING is. */
#define ARC(r, z, a, b) {r * (a), r * (b), z}, {r * (a * 92 - b * 38) / 100, r * (b * 92 + a * 38) / 100, z}, \
    {r * (a - b) * 7 / 10, r * (b + a) * 7 / 10, z}, {r * (a * 38 - b * 92) / 100, r * (b * 38 + a * 92) / 100, z}
#define CIRCLE(r, z) ARC(r * 11 / 10, z, 1, 0), ARC(r, z, 0, 1), ARC(r, z, -1, 0), ARC(r, z, 0, -1)

INLINE s32 lathe_quads(const Lathe *lathe) { return (lathe->rings - 1) * SIDES; }

/* Projects a quad and names it. Returns 0 if it has to be dropped. */
INLINE s32 lathe_project(const Lathe *lathe, const Vec *vertices, s32 quad, u32 screen[4]) {
    s32 beside = quad - quad % SIDES + (quad + 1) % SIDES;
    oracle_face(lathe, quad);
    if (!gte_triangle(&vertices[quad], &vertices[beside], &vertices[quad + SIDES])) return 0;
    for (s32 i = 0; i < 3; i++) screen[i] = gte.screen[i];
    return project_point(&vertices[beside + SIDES], &screen[3]) >= 0 && !polygon_is_off_screen(screen, 4);
}

/* A corner's place in the texture, before any scrolling: both bytes are below 128. */
INLINE u32 lathe_uv(s32 quad, s32 corner) { return (quad % 4 + (corner & 1)) * 31 | (quad / SIDES + corner / 2) * 21 << 8; }

/* Shaded, textured quads, each between two texture windows. The first and the last ring are black. */
INLINE void lathe_scrolled(const Lathe *lathe, s32 u, s32 v, s32 fade, u32 **cursor) {
    u32 screen[4], colour = dimmed(lathe->colour, clamp(fade, 0, ONE));
    for (s32 quad = 0; quad < lathe_quads(lathe); quad++) {
        if (!lathe_project(lathe, lathe->vertices, quad, screen)) continue;
        u32 *p = *cursor;
        for (s32 i = 0; i < 4; i++) {
            s32 ring = quad / SIDES + i / 2;
            p[2 + 3 * i] = ring && ring < lathe->rings - 1 ? colour : 0, p[3 + 3 * i] = screen[i];
            p[4 + 3 * i] = lathe_uv(quad, i) + (u & 127) + ((v & 127) << 8);
        }
        p[1] = 0xE2000210, p[2] |= 0x3E000000, p[4] |= 0x3B40 << 16, p[7] |= 0x3B << 16, p[14] = 0xE2000000;
        link_projected(bucket_at(depth_buckets(), gte_order_four(), 2), p);
        *cursor = packet_end(p, 14);
    }
    oracle_face(NULL, 0);
}

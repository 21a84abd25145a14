/* Polygons of any of the eight kinds, and the tests that drop them. */
#pragma once
#include "draw.h"

/* A polygon's command is POLYGON and any of the others. */
enum { POLYGON = 0x20, POLYGON_TRANSLUCENT = 2, POLYGON_TEXTURED = 4, POLYGON_QUAD = 8, POLYGON_SHADED = 0x10 };
enum { SCREEN_RIGHT = 320 * 8, SCREEN_BOTTOM = 216 * 8 };

typedef struct {
    u8 command;
    u16 corners[4], uv[4], palette, page;
    u32 colours[4];
} Polygon;

/* What a mesh has besides its textured triangles. */
typedef struct PolygonList {
    s32 count;
    Polygon polygons[];
} PolygonList;

INLINE s32 corner_count(u32 command) { return command & POLYGON_QUAD ? 4 : 3; }

/* polygons.c */
s32 polygon_write(u32 *packet, const Polygon *polygon, const u32 *screen, u32 stale);
s32 polygon_is_off_screen(const u32 *screen, s32 corners);

/* camera.c: whether the view was built from the camera. The still scene's was not, and misses the targets. */
extern s32 view_is_aimed;

/* The game has many copies of its sprite and mesh routines, which effects call in place of the shared ones. */
u32 *draw_sprite_first_copy(SpriteHeader *header, u32 *buckets, s32 shift, u32 *cursor);
u32 *draw_sprite_last_copy(SpriteHeader *header, u32 *buckets, s32 shift, u32 *cursor);
u32 *draw_mesh_copy(MeshHeader *header, u32 *buckets, s32 shift, u32 *cursor);

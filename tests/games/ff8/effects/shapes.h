/* Initialisers for made-up meshes, built from rings of eight vertices about the Y axis. */
#pragma once
#include "engine/draw.h"

#define MESH_OF(vertex_count, face_count) \
    struct {                              \
        s32 vertex_bytes, unused;         \
        Vec vertices[vertex_count];       \
        s32 count;                        \
        Face faces[face_count];           \
    }

/* Lopsided, so that no turn looks like another. */
#define RING(r, y)                                                                                         \
    {r * 9 / 8, y, 0}, {r * 7 / 10, y, r * 7 / 10}, {0, y, r}, {-r * 7 / 10, y, r * 7 / 10}, {-r, y, 0}, \
    {-r * 7 / 10, y, -r * 7 / 10}, {0, y, -r}, {r * 7 / 10, y, -r * 7 / 10}

#define FACE(colour, a, b, c) \
    {(colour) - (a) * 0x010101, {2 * (a), 2 * (b), 2 * (c)}, {4 * (a), 0x2000 + 4 * (b), 0x4000 + 4 * (c)}, 0x3A00, 0x19}
#define EIGHT(piece, ...)                                                                       \
    piece(0, 1, __VA_ARGS__), piece(1, 2, __VA_ARGS__), piece(2, 3, __VA_ARGS__), piece(3, 4, __VA_ARGS__), \
    piece(4, 5, __VA_ARGS__), piece(5, 6, __VA_ARGS__), piece(6, 7, __VA_ARGS__), piece(7, 0, __VA_ARGS__)
#define TOP_PIECE(i, j, colour, tip, ring) FACE(colour, ring + i, ring + j, tip)
#define BOTTOM_PIECE(i, j, colour, tip, ring) FACE(colour, ring + j, ring + i, tip)
#define BAND_PIECE(i, j, colour, upper, lower) \
    FACE(colour, lower + i, lower + j, upper + i), FACE(colour, upper + j, upper + i, lower + j)

/* Arguments are the indices of a tip or of a ring's first vertex. */
#define TOP(colour, tip, ring) EIGHT(TOP_PIECE, colour, tip, ring)
#define BOTTOM(colour, tip, ring) EIGHT(BOTTOM_PIECE, colour, tip, ring)
#define BAND(colour, upper, lower) EIGHT(BAND_PIECE, colour, upper, lower)

typedef MESH_OF(9, 8) Cone;
typedef MESH_OF(10, 16) Spindle;
typedef MESH_OF(16, 16) Skirt;
#define CONE(colour, tip_y, r, y) {9 * 8, 0, {RING(r, y), {0, tip_y, 0}}, 8, {TOP(colour, 8, 0)}}
#define SPINDLE(colour, r, h) {10 * 8, 0, {RING(r, 0), {0, -h, 0}, {0, h, 0}}, 16, {TOP(colour, 8, 0), BOTTOM(colour, 9, 0)}}
#define SKIRT(colour, upper_r, upper_y, lower_r) {16 * 8, 0, {RING(upper_r, upper_y), RING(lower_r, 0)}, 16, {BAND(colour, 0, 8)}}

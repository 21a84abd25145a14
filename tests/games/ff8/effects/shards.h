/* Blizzard's crystal: a mesh whose faces fly in one by one. */
#pragma once
#include "engine/draw.h"

enum { SHARDS = 80 };

typedef struct {
    s16 x, y, z, delay;
    s16 angle_x, angle_y, angle_z, step;
    s16 spin_x, spin_y, spin_z, steps;
    s16 dir_x, radius_vel, dir_z, radius;
} Shard;

typedef struct {
    const Mesh *mesh;
    const u16 *glint_uvs;
    u8 rgb[4];
    s32 fade, limit;
    u32 unused_14, flags;
    const FaceBlock *block;
    const Vec *vertices;
    u16 unused_24;
    u16 drawn; /* left behind, where the next sprite header has `stale` */
    Shard *shards;
    Vec corners[3];
    u8 unused_44[0x24];
    Matrix matrix, shard_matrix;
    u8 unused_A8[0x24];
    s32 scroll;
} CrystalHeader;
SIZE_IS(CrystalHeader, 0xD0);
OFFSET_IS(CrystalHeader, shards, 0x28);
OFFSET_IS(CrystalHeader, matrix, 0x68);

void shatter_prep(CrystalHeader *header);
u32 *crystal_render(CrystalHeader *header, u32 *buckets, s32 shift, u32 *cursor);

/* A summon (187) with the timeline and the parts of Shiva. Its tasks obey draw-only. */
#pragma once
#include "summon.h"

typedef struct {
    Task task;
    s16 c, kind;
    Vec pos;
    s16 yaw, spin, scale, growth;
    const Mesh *mesh;
} FrostNode;
SIZE_IS(FrostNode, 0x24);

typedef struct {
    u32 owner; /* 0 is a free slot */
    s16 age, size;
    Vec pos, speed;
} FrostParticle;
SIZE_IS(FrostParticle, 0x18);
enum { PUFFS, MIST, SPARKLES, ORBITING_SNOW, GALE, DUST };

typedef struct {
    s16 delay, life;
    Vec offset, speed, turn, spin;
} FrostShard;

/* It all lies in the magic buffer, where the game loads it. */
typedef struct {
    u8 file[0x800];
    u32 arenas[2][0x2000], *cursor;
    Vec origin;
    FrostParticle many[150], few[100];
    FrostShard shards[128];
    Creature creature;
    const Mesh *ring, *floor, *icicle, *block;
    u8 meshes[0x8000];
} Frost;
#define frost (*(Frost *)magic_buffer)

u32 frost_particles_tick(FrostNode *node);
u32 frost_shape_tick(FrostNode *node);
u32 frost_ice_tick(FrostNode *node);
void frost_build_meshes(void);

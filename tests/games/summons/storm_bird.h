/* A summon (116) with the timeline and the parts of Quezacotl. It ignores draw-only. */
#pragma once
#include "effects/summon.h"

/* A piece of lightning. Its branch is a list, from the oldest piece to the newest. */
typedef struct Segment {
    struct Segment *next;
    Vec pos, drift;
    s16 age, in_use;
} Segment;
typedef struct {
    Segment *oldest, *newest;
    Vec heading;
    s16 c;
} Branch;
typedef struct {
    Vec pos, speed;
    s16 life, turn;
} Debris;

typedef struct {
    u8 file[0x800];
    u32 arenas[2][0x6000], *cursor;
    Vec origin;
    Segment segments[512];
    Branch branches[12];
    Debris debris[32];
    Creature creature;
    const Mesh *shapes[4];
    u8 meshes[0x8000];
} StormBird;
#define bird (*(StormBird *)magic_buffer)

/* The effect's own pause, which its timeline overlooks, and its own random numbers. */
extern s32 storm_bird_paused;
extern u32 storm_bird_seed;
INLINE s32 own_roll(s32 n) { return ((storm_bird_seed = storm_bird_seed * 125 + 14) >> 8 & 0x7FFF) % n; }

void lightning_start(const Vec *from, s32 angle, s32 fall);
void lightning_tick(void);
void bolt_draw(const Vec *from, const Vec *to);
void debris_throw(void);
void debris_tick(void);

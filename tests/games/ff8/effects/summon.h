/* What the summons share: the camera, meshes that are built in place of loaded ones, and the creature. */
#pragma once
#include "effect.h"
#include "engine/model.h"
#include "engine/oracle.h"

/* Read-only data has little room. */
#define TABLE static __attribute__((section(".data")))

extern Vec camera_eye, camera_target;
extern s16 camera_zoom, camera_roll;

INLINE Vec vec_sum(Vec a, Vec b) { return (Vec){a.x + b.x, a.y + b.y, a.z + b.z}; }
INLINE Vec on_circle(s32 angle, s32 radius, s32 y) { return (Vec){cosine(angle) * radius >> 12, y, sine(angle) * radius >> 12}; }

/* Where the first target stands. A summon lays its scene out around that point. */
INLINE Vec summon_origin(const Cast *cast) {
    const Vec *pos = &entities[first_target(cast, 0)->slot].pos;
    return (Vec){pos->x, 0, pos->z};
}

/* summon.c */
void summon_view(void);
void summon_hide_party(s32 hidden);
void *summon_task(Queue *queue, void *tick);

/* A surface turned about the Y axis. `command` 0 gives each band another of the eight kinds of polygon. */
typedef struct {
    u8 command, sides, rings, equal_uvs;
    u32 colour;
    s16 profile[9][2]; /* each ring's radius and y, from the top */
} Lathe;
Mesh *lathe_build(const Lathe *lathe, u8 **memory);

/* creature.c: limbs of four bones each, which spread from one point. */
enum { LIMB_BONES = 4, LIMB_SIDES = 5, MAX_LIMBS = 8 };
typedef struct {
    Entity entity;
    Model model;
    Skeleton skeleton;
    s32 radius;
    SkinVertex workspace[LIMB_BONES * LIMB_SIDES + 1];
    u32 geometry[0x500];
} Creature;
void creature_build(Creature *creature, s32 limbs, s32 length, s32 radius, const Clip *clips);
void creature_place(Creature *creature, const Vec *pos, s32 yaw);
void creature_play(Creature *creature, s32 clip);
void creature_advance(Creature *creature);
u32 *creature_draw(Creature *creature, u32 *cursor);
u32 *creature_draw_above(Creature *creature, s32 y, u32 colour, u32 *cursor);

/* These deltas add up to nothing, so a long clip sways about its pose. */
#define SWAY(n) {0, n, 2 * n, 3 * n, 2 * n, n, 0, -n, -2 * n, -3 * n, -2 * n, -n, 0, -n, -2 * n, -3 * n, -2 * n, -n, 0, n, 2 * n, 3 * n, 2 * n, n}

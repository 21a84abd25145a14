/* The framework of Cure and its relatives: nodes in a tree, each running one phase handler a tick. */
#pragma once
#include "effect.h"

typedef struct Actor {
    Task task;
    Cast *cast;
    struct ActorRoot *root;
    struct Emitter *emitter;
    struct Actor *parent;
    Vec pos;
    s16 c;
    u16 flags;
    u8 children;
    s8 phase;
    u8 action, target_index, caster, slot, round, unused;
} Actor;
SIZE_IS(Actor, 0x30);
enum { ACTOR_DONE = 1, ACTOR_SPAWNING = 2, ACTOR_HIDDEN = 4, ACTOR_OVERLAY = 8 };

typedef struct ActorRoot {
    Actor actor;
    Vec caster_anchor, unused_38[4];
    s16 last_action, unused_5A, parity, alive;
    u8 unused_60[3], busy;
} ActorRoot;
SIZE_IS(ActorRoot, 0x64);

typedef struct Emitter {
    Actor actor;
    Vec anchor, midpoint, unused, low, high;
} Emitter;
SIZE_IS(Emitter, 0x58);

typedef struct {
    Actor actor;
    Vec angles;
    s16 w, h, grow_w, grow_h, shrink_w, shrink_h;
    u8 centre[4], tip[4], centre_step[4], tip_step[4];
    s16 left, steps, spin, unused;
} Glint;
SIZE_IS(Glint, 0x5C);

extern Matrix actor_camera;
extern u32 **glint_cursor;

void *actor_spawn(Queue *queue, void *tick, s32 size, Actor *parent);
void actor_release(Actor *actor);
void actor_track_caster(ActorRoot *root);
void emitter_track_anchor(Emitter *emitter);
void emitter_track_bounds(Emitter *emitter);
void actor_anchor(const Actor *actor, Vec *out);
void actor_midpoint(const Actor *actor, Vec *out);
s32 actor_radius(const Actor *actor);
s32 actor_height(const Actor *actor);
s32 actor_feet(const Actor *actor);
s32 actor_centre_y(const Actor *actor);
u32 glint_tick(Glint *glint);

/* How every task ends its tick. */
INLINE u32 actor_finish(Actor *actor) {
    actor->c++;
    if (!(actor->flags & ACTOR_DONE) || actor->children) return 0;
    actor_release(actor);
    return TASK_END;
}

/* overlay.c: redraws a target that the engine has been told to hide. */
typedef struct {
    Entity *target;
    u32 **cursor;
    Matrix world, limb;
    Vec light;
    u8 unused_50[0x66];
    s16 height, reach, falloff, page_x, page_y, width, depth;
    u8 unused_C4[0x16];
    u8 animate; /* only if 0xFF */
    u8 unused_DB[0x1D];
} Overlay;
SIZE_IS(Overlay, 0xF8);
OFFSET_IS(Overlay, height, 0xB6);
OFFSET_IS(Overlay, animate, 0xDA);
void overlay_setup(Overlay *overlay, s32 slot, u32 **cursor);
void overlay_aim(Overlay *overlay, const Vec *pos, s32 reach, s32 falloff, s32 page_x, s32 page_y, s32 width, s32 depth);
void overlay_draw(Overlay *overlay);

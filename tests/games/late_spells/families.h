/* What these spells share beyond the idioms: the roots of families B and C, and the redraw of a target. */
#pragma once
#include "../more_spells/idioms.h"
#include "effects/actor.h"
#include "effects/summon.h"

INLINE Vec point_in(const Vec *centre, s32 spread) {
    Vec point = *centre;
    scatter(&point, spread);
    return point;
}

INLINE Vec any_angles(void) {
    Vec angles = {0};
    angles.x = roll(ONE), angles.y = roll(ONE), angles.z = roll(ONE);
    return angles;
}

INLINE s32 run_all(Queue *queues, s32 count) {
    s32 alive = 0;
    for (s32 i = 0; i < count; i++) alive += queue_run(&queues[i]);
    return alive;
}

/* Family C. Queue 0 holds the emitters. The root starts one for each action, as soon as the last has cleared `busy`. */
INLINE void *child(Queue *queue, void *tick, void *parent) { return actor_spawn(queue, tick, queue->node_size, parent); }
INLINE void retire(Actor *actor) { actor->flags |= ACTOR_DONE | ACTOR_HIDDEN; }
INLINE s32 is_shown(const Actor *actor) { return !(actor->flags & ACTOR_HIDDEN); }

INLINE Queue *tree_start(Queue *queue, void *tick, Cast *cast) {
    ActorRoot *root = child(queue, tick, NULL);
    root->actor.cast = cast, root->actor.root = root, root->actor.caster = cast->caster, root->last_action = last_action(cast);
    return queue;
}

INLINE u32 tree_step(ActorRoot *root, Queue *queues, s32 count, void *emitter_tick) {
    Actor *a = &root->actor;
    actor_track_caster(root);
    if (a->phase == 0) a->phase++;
    else if (a->phase == 1) {
        a->slot = first_target(a->cast, a->action)->slot, root->busy = 1, a->phase++;
        Emitter *emitter = child(queues, emitter_tick, a);
        emitter->actor.emitter = emitter;
    } else if (a->phase == 2 && !root->busy) {
        if (a->action < root->last_action) a->action++, a->phase--;
        else a->phase++;
    } else if (a->phase == 3 && !root->alive) a->flags |= ACTOR_DONE;
    root->alive = run_all(queues, count), root->parity++;
    return actor_finish(a);
}

/* Family B. Queue 0 holds one of these for each action. The root tries to start the next once in every cycle. */
typedef struct { Task task; s16 c, action; Entity *entity; Vec pos; } Strike;

INLINE void *strike_start(Master *root, const Cast *cast, Queue *queue, void *tick) {
    if (root->c != 1 || root->action > last_action(cast)) return NULL;
    for (Task *task = queue->head; task; task = task->next)
        if (((Strike *)task)->entity == target_of(cast, root->action)) return root->c = 0, NULL;
    Strike *strike = spawn(queue, tick);
    strike->action = root->action++, strike->entity = target_of(cast, strike->action);
    return strike;
}

INLINE u32 strikes_run(Master *root, const Cast *cast, Queue *queues, s32 count, s32 cycle) {
    if (root->started && !run_all(queues, count) && root->action > last_action(cast)) return TASK_END;
    root->c = (root->c + 1) % cycle;
    return 0;
}

/* A limb of a target, projected once. */
typedef struct { u32 screen[4]; s32 depth[4]; } Limb;

INLINE void limb_see(const Entity *entity, s32 bone, Limb *limb) {
    gte_matrix(&view);
    for (s32 i = 0; i < 4; i++) {
        Vec point;
        body_vertex(entity, bone, i, &point);
        limb->depth[i] = project_point(&point, &limb->screen[i]);
    }
}

/* Links it from the frame's packets. Each bit of `stone` gives one face another texture. */
INLINE void limb_link(const Entity *entity, s32 bone, const Limb *limb, u32 stone) {
    static const u8 faces[LIMB_FACES][3] = {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}};
    oracle_object(entity, bone);
    for (s32 f = 0; f < LIMB_FACES; f++, stone >>= 1) {
        s32 *z = gte.depth + 1, uv = 16 * f | 32 * bone << 8;
        for (s32 i = 0; i < 3; i++) gte.screen[i] = limb->screen[faces[f][i]], z[i] = limb->depth[faces[f][i]];
        if ((z[0] | z[1] | z[2]) < 0 || !gte_faces_front() || polygon_is_off_screen(gte.screen, 3)) continue;
        Polygon face = {POLYGON | POLYGON_TEXTURED, {0}, {uv, uv + 15, uv + 0x1F00}, stone & 1 ? 0x3D54 : 0x3C00,
                        stone & 1 ? 0xB8 : 0x0A, {entity->colour & 0xFFFFFF}};
        s32 order = gte_order_three(), words = polygon_write(frame_cursor, &face, gte.screen, order);
        oracle_face(faces, f);
        link_with_depths(bucket_at(depth_buckets(), order, 2), frame_cursor, z[0], z[1], z[2], 0);
        frame_cursor = packet_end(frame_cursor, words);
    }
    oracle_object(NULL, 0);
}

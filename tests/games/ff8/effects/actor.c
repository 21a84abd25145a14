/* The actor tree, what it knows of the target's body, and the glint that many effects share. */
#include "actor.h"

AT(0x2792E74) u32 **glint_cursor;
AT(0x2793E58) Matrix actor_camera;

OUT_OF_LINE void disown(Actor *actor) {
    if (actor->parent) actor->parent->children--;
}

FUNCTION(0x8DC530) void actor_release(Actor *actor) { disown(actor); }

FUNCTION(0x8DC540) void *actor_spawn(Queue *queue, void *tick, s32 size, Actor *parent) {
    Actor *actor = queue_add(queue, tick);
    if (!actor) return NULL;
    memset(&actor->task + 1, 0, size - sizeof(Task));
    if (!parent) return actor;
    actor->cast = parent->cast, actor->root = parent->root, actor->emitter = parent->emitter;
    actor->parent = parent;
    actor->pos = parent->pos;
    actor->action = parent->action, actor->target_index = parent->target_index;
    actor->caster = parent->caster, actor->slot = parent->slot;
    parent->children++;
    return actor;
}

FUNCTION(0x8DC610) void emitter_track_anchor(Emitter *emitter) {
    const Entity *target = &entities[emitter->actor.slot];
    Vec *anchor = &emitter->anchor, head;
    entity_anchor(target, 0xF1, 0, anchor);
    entity_anchor(target, 0xF0, ONE, &head);
    vec_set(&emitter->midpoint, (anchor->x + head.x) / 2, (anchor->y + head.y) / 2, (anchor->z + head.z) / 2);
}

FUNCTION(0x8DC740) void actor_track_caster(ActorRoot *root) {
    entity_anchor(&entities[root->actor.caster], 0xF1, 0, &root->caster_anchor);
}

/* The box is that of the bones alone, so a skeleton whose bones coincide has no size. */
FUNCTION(0x8DC870) void emitter_track_bounds(Emitter *emitter) {
    const Entity *target = &entities[emitter->actor.slot];
    const Skeleton *skeleton = target->anim.model->skeleton;
    s16 *low = &emitter->low.x, *high = &emitter->high.x;
    for (s32 i = 0; i < skeleton->count; i++) {
        s16 tip[4];
        bone_point(target, &skeleton->bones[i], ONE, (Vec *)tip);
        for (s32 axis = 0; axis < 3; axis++) {
            if (!i || tip[axis] < low[axis]) low[axis] = tip[axis];
            if (!i || tip[axis] > high[axis]) high[axis] = tip[axis];
        }
    }
}

FUNCTION(0x8DC6E0) void actor_anchor(const Actor *actor, Vec *out) { *out = actor->emitter->anchor; }
FUNCTION(0x8DC700) void actor_midpoint(const Actor *actor, Vec *out) { *out = actor->emitter->midpoint; }

FUNCTION(0x8DCA70) COMPACT s32 actor_radius(const Actor *actor) {
    const Emitter *emitter = actor->emitter;
    return max(emitter->high.x - emitter->low.x, emitter->high.z - emitter->low.z) >> 1;
}

FUNCTION(0x8DCAA0) s32 actor_height(const Actor *actor) { return actor->emitter->high.y - actor->emitter->low.y; }
FUNCTION(0x8DCAC0) s32 actor_feet(const Actor *actor) { return actor->emitter->high.y; }
FUNCTION(0x8DCB80) s32 actor_centre_y(const Actor *actor) { return (actor->emitter->low.y + actor->emitter->high.y) / 2; }

static void glint_start(Glint *glint) {
    glint->left = glint->steps;
    glint->w = glint->h = 0;
    for (s32 i = 0; i < 3; i++) glint->centre[i] = glint->tip[i] = 0;
    glint->angles.y = rand() & 0xFFF;
    glint->angles.x = rand() & 0xFFF;
    glint->angles.z = rand() & 0xFFF;
    glint->actor.phase++;
}

static void glint_grow(Glint *glint) {
    glint->w += glint->grow_w, glint->h += glint->grow_h;
    for (s32 i = 0; i < 3; i++) glint->centre[i] += glint->centre_step[i], glint->tip[i] += glint->tip_step[i];
    if (--glint->left) return;
    glint->left = glint->steps;
    glint->actor.phase++;
}

static void glint_shrink(Glint *glint) {
    glint->w -= glint->shrink_w, glint->h -= glint->shrink_h;
    for (s32 i = 0; i < 3; i++) glint->centre[i] -= glint->centre_step[i], glint->tip[i] -= glint->tip_step[i];
    if (!--glint->left) glint->actor.flags |= ACTOR_HIDDEN | ACTOR_DONE;
}

/* A shaded triangle, a shaded quad that fades to black, and a packet that selects additive blending. */
INLINE void glint_draw(const Glint *glint) {
    Matrix m;
    matrix_zyx(&glint->angles, &m);
    matrix_move_to(&m, &glint->actor.pos);
    matrix_compose(&actor_camera, &m, &m);
    gte_matrix(&m);

    u32 screen[5];
    s32 depth[5];
    for (s32 i = 0; i < 5; i++) {
        s32 halves = (i + 1) / 2;
        Vec point;
        vec_set(&point, glint->w * halves / 2, (i & 1 ? -glint->h : glint->h) * halves / 2, 0);
        gte_load(&point);
        gte_project();
        if (gte_overflowed()) return;
        screen[i] = gte.screen[2], depth[i] = gte.depth[3];
    }

    u32 *bucket = bucket_at(depth_buckets(), gte_order_four(), 2), *packet = *glint_cursor;
    u32 centre = *(const u32 *)glint->centre & 0xFFFFFF, tip = *(const u32 *)glint->tip & 0xFFFFFF;
    for (s32 i = 0; i < 3; i++) packet[1 + 2 * i] = i ? tip : 0x32000000 | centre, packet[2 + 2 * i] = screen[i];
    link_with_depths(bucket, packet, depth[0], depth[1], depth[2], 0);
    packet = packet_end(packet, 6);

    for (s32 i = 0; i < 4; i++) packet[1 + 2 * i] = i < 2 ? tip : 0, packet[2 + 2 * i] = screen[1 + i];
    packet[1] |= 0x3A000000;
    link_with_depths(bucket, packet, depth[1], depth[2], depth[3], depth[4]);
    packet = packet_end(packet, 8);

    packet[1] = 0xE1000220, packet[2] = 0;
    link_projected(bucket, packet);
    *glint_cursor = packet_end(packet, 2);
}

FUNCTION(0x8DCC20) u32 glint_tick(Glint *glint) {
    static void (*const phases[])(Glint *) = {glint_start, glint_grow, glint_shrink};
    actor_midpoint(&glint->actor, &glint->actor.pos);
    glint->actor.pos.y = actor_centre_y(&glint->actor);
    phases[glint->actor.phase](glint);
    glint->angles.y = (glint->angles.y + glint->spin) & 0xFFF;
    if (!(glint->actor.flags & ACTOR_HIDDEN)) glint_draw(glint);
    return actor_finish(&glint->actor);
}

/* The shape of Aqua Breath (55), of the actor library. Every task calls a state from its table, and only then draws. A jet's
   vertices are turned and waved in place, under a matrix that stands still. Drops come two or four to a node. */
#include "common.h"
#define CODE FUNCTION(0x808800)
#define DATA static AT(0x15A38D4)
#define STATE static AT(0x2610FA8)
#define SOUND ((const void *)0x15A38D8)

enum { SIDES = 12, HOOPS = 9, QUADS = SIDES * (HOOPS - 1), DROPS = 4 };
typedef struct { Vec pos, v; s16 frame, size; const Sequence *sequence; } Drop; /* `v` is in sixteenths */
typedef struct Actor { Task task; struct Actor *parent; s16 c, state, done, children, index, fade, gravity; Drop drops[DROPS]; } Actor;
typedef void (*State)(Actor *);

DATA Sequence drop_sequences[4] = {{13, 1, 0x18, 120, 8}, {16, 2, 0x18, 150, 4}, {11, 3, 0x19, 90, 6, 12}, {14, 2, 0x19, 70, 10, 7}};

STATE Actor root_pool[1], director_pool[3], task_pool[50], jet_pool[4];
STATE struct { s32 count; Polygon quads[QUADS]; } jet_quads;
STATE struct { s32 vertex_bytes; const void *polygons; Vec vertices[SIDES * HOOPS]; s32 triangles; } jet_mesh;
STATE Vec mouth, goal;
STATE Queue root_queue, directors, tasks, jets;
STATE Cast *cast;
STATE u32 *cursor;

INLINE Actor *child(Queue *queue, void *tick, Actor *parent) {
    Actor *a = spawn(queue, tick);
    if (a) a->parent = parent, a->index = parent->index, parent->children++;
    return a;
}

/* A task that is done stays until its children have gone. */
INLINE u32 finish(Actor *a) {
    a->c++;
    if (!a->done || a->children) return 0;
    if (a->parent) a->parent->children--;
    return TASK_END;
}

CODE void aqua_breath_idle(Actor *a) {}
CODE void aqua_breath_next(Actor *a) { a->state++; }

CODE void aqua_breath_fly(Actor *a) {
    a->done = 1;
    for (Drop *d = a->drops; d < a->drops + DROPS; d++) {
        if (!d->sequence) continue;
        d->v.y += a->gravity, vec_drag(&d->v, 4), d->pos.x += d->v.x / 16, d->pos.y += d->v.y / 16, d->pos.z += d->v.z / 16;
        if (++d->frame >= d->sequence->frames) d->sequence = NULL;
        else a->done = 0;
    }
}

/* The billboard routine is given a copy of each position. */
CODE u32 aqua_breath_drops(Actor *a) {
    State states[] = {aqua_breath_next, aqua_breath_fly};
    states[a->state](a);
    for (Drop *d = a->drops; d < a->drops + DROPS; d++) {
        if (!d->sequence) continue;
        Vec at = d->pos;
        SpriteHeader *header = sprite_begin(d->sequence, d->frame, SPRITE_ADDITIVE);
        billboard(&at, d->size, -128), oracle_object(NULL, d - a->drops);
        cursor = draw_sprite_first_copy(header, depth_buckets(), 2, cursor), scratch_free(sizeof *header);
    }
    return finish(a);
}

/* Throws drops down the jet: from the mouth, or from random bones of a target. A full pool throws nothing. */
CODE void aqua_breath_throw(Actor *parent, const Entity *target, s32 count, s32 speed, s32 lift, s32 gravity) {
    Actor *a = child(&tasks, aqua_breath_drops, parent);
    if (!a) return;
    a->gravity = gravity;
    for (Drop *d = a->drops; d < a->drops + count; d++) {
        d->sequence = &drop_sequences[d - a->drops], d->size = 3000 + roll(2500), d->pos = mouth;
        if (target) entity_anchor(target, roll(target->anim.model->skeleton->count), 2048, &d->pos), scatter(&d->pos, 300);
        heading(&mouth, &goal, speed + roll(speed / 2), &d->v), scatter(&d->v, 600 + speed / 4), d->v.y -= lift;
    }
}

CODE void aqua_breath_spray(Actor *a) {
    aqua_breath_throw(a, NULL, 4, 8000, 0, 0);
    if (a->c >= 15) a->done = 1, a->state++;
}

CODE void aqua_breath_splash(Actor *a) {
    if (a->c >= 4 && !(a->c & 1)) aqua_breath_throw(a, nth_target(cast, a->index), 2, 1500, 2200, 380);
    if (a->c >= 18) a->state++;
}

CODE void aqua_breath_rain(Actor *a) {
    if (a->c >= 20 && !(a->c & 1)) aqua_breath_throw(a, nth_target(cast, a->index), 4, 40, 0, 110);
    if (a->c >= 28) a->done = 1, a->state++;
}

CODE u32 aqua_breath_stream(Actor *a) {
    State states[] = {aqua_breath_spray, aqua_breath_idle};
    return states[a->state](a), finish(a);
}

CODE u32 aqua_breath_soak(Actor *a) {
    State states[] = {aqua_breath_splash, aqua_breath_rain, aqua_breath_idle};
    return states[a->state](a), finish(a);
}

CODE void aqua_breath_build(Actor *a) {
    jet_mesh.vertex_bytes = sizeof jet_mesh.vertices, jet_mesh.polygons = &jet_quads, jet_quads.count = QUADS;
    for (s32 q = 0; q < QUADS; q++) {
        s32 beside = q - q % SIDES + (q + 1) % SIDES;
        u32 near = q < SIDES ? 0 : 0xC09050, far = q >= QUADS - SIDES ? 0 : 0xC09050, u = q % 3 * 32;
        jet_quads.quads[q] = (Polygon){0x3C, {q, beside, q + SIDES, beside + SIDES}, {u, u + 31, u + 0x3F00, u + 0x3F1F}, 0x3B80, 0x38,
                                       {near, near, far, far}};
    }
    a->fade = ONE, a->state++;
}

CODE void aqua_breath_appear(Actor *a) { a->state += (a->fade -= 512) <= 0; }
CODE void aqua_breath_hold(Actor *a) { a->state += a->c >= 23; }
CODE void aqua_breath_vanish(Actor *a) { a->done = (a->fade += 512) >= ONE; }

/* It turns by most of a side on each frame, and draws into the frame's packets. */
CODE u32 aqua_breath_jet(Actor *a) {
    State states[] = {aqua_breath_build, aqua_breath_appear, aqua_breath_hold, aqua_breath_vanish};
    Matrix m;
    states[a->state](a);
    for (s32 i = 0; i < SIDES * HOOPS; i++) {
        s32 z = i / SIDES * 512, radius = 60 + z / 7, angle = i % SIDES * ONE / SIDES + 256 * a->c;
        vec_set(&jet_mesh.vertices[i], (cosine(angle) * radius >> 12) + (sine(2 * z - 600 * a->c) * z >> 16), sine(angle) * radius >> 12, z);
    }
    s32 reach = clamp(aim(&mouth, &goal, &m), ONE, 2 * ONE);
    place(&m, &mouth, ONE, ONE, reach);
    MeshHeader *header = mesh_begin(&jet_mesh, MESH_TRANSLUCENT | MESH_TWO_SIDED);
    mesh_fade_to_black(header, a->fade), frame_cursor = draw_mesh_copy(header, depth_buckets(), 2, frame_cursor), scratch_free(sizeof *header);
    return finish(a);
}

CODE void aqua_breath_begin(Actor *a) {
    entity_anchor(&entities[cast->caster], 0xF0, 0, &mouth), mouth.y -= 500, targets_centre(cast, &goal), sound_play(SOUND, 0, 128);
    child(&jets, aqua_breath_jet, a), child(&tasks, aqua_breath_stream, a);
    for (s32 i = 0; i < target_count(cast); i++) child(&tasks, aqua_breath_soak, a)->index = i;
    a->state++;
}

CODE void aqua_breath_strike(Actor *a) {
    if (a->c > 52) damage_all(first_target(cast, 0), target_count(cast)), a->done = 1, a->state++;
}

CODE u32 aqua_breath_director(Actor *a) {
    State states[] = {aqua_breath_next, aqua_breath_next, aqua_breath_begin, aqua_breath_strike, aqua_breath_idle};
    return states[a->state](a), finish(a);
}

CODE u32 aqua_breath_root(Actor *root) {
    cursor = (u32 *)(magic_buffer + (1 + (root->c & 1)) * 0xC000);
    if (root->c == 2) child(&directors, aqua_breath_director, root), root->done = 1;
    queue_run(&directors), queue_run(&tasks), queue_run(&jets);
    return finish(root);
}

CODE Queue *aqua_breath_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(directors, director_pool), QUEUE_INIT(tasks, task_pool), QUEUE_INIT(jets, jet_pool);
    queue_add(&root_queue, aqua_breath_root);
    return &root_queue;
}

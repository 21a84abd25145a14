/* The shape of Drink Magic (37). Family C. Alike streaks speed up along arcs from the target to a point above the caster, and
   five twisted ribbons follow. An orb there is twisted and swollen in the exe's data, and drawn into the frame's packets. */
#define CODE FUNCTION(0x8569F0)
#define DATA static AT(0x15D62E8)
#define STATE static AT(0x26A05C8)
#define SOUND ((const void *)0x15D62E8)
#include "particles.h"

enum { EMITTERS, SYSTEMS, FLIERS, ORBS, QUEUES };
enum { STEPS = 10, TAIL = 6, SIDES = 16, RINGS = 9 };
typedef struct { Actor a; Vec start, path[STEPS + 1]; Matrix frame; s16 along, speed, number; u8 unused[0x7A]; } Flier;
typedef struct { Actor a; s16 twist, swell; } Orb;

STATE ActorRoot root_pool[1];
STATE Emitter emitters[4];
STATE Flier fliers[100];
STATE Orb orbs[10];
STATE Queue root_queue, queues[QUEUES];
STATE Vec gathering;

DATA Lathe orb_shape = {GT4, SIDES, RINGS, 1, 0x60E090,
                        {{20, -360}, {140, -330}, {255, -255}, {330, -140}, {360, 0}, {330, 140}, {255, 255}, {140, 330}, {20, 360}}};
DATA u32 orb_memory[0x680];
DATA Vec orb_rest[SIDES * RINGS];
DATA Sequence streak_sequence = {11, 1, 0x1A, 80, 2}, head_sequence = {4, 2, 0x1B, 140, 0}, spark_sequence = {8, 3, 0x1B, 70, 3, 12},
              bubble_sequence = {12, 1, 0x1C, 60, 4};
DATA Rule rules[] = {
    {&bubble_sequence, AS_SPRITE, AT_GOAL, 3, 0, 14, 1, 1, 12, 420, 0, 25, -5, 10, ONE},
    {&bubble_sequence, AS_SPRITE, AT_ORIGIN, 2, 8, 15, 1, 2, 12, 300, 0, 80, 3, 30, 0x1400, -200, 140},
};

CODE void drink_magic_launch(Flier *f, s32 roll_angle) {
    Matrix rolled = identity;
    f->start = f->path[0] = f->a.pos, aim(&f->start, &gathering, &f->frame);
    matrix_zyx(&(Vec){0, 0, roll_angle}, &rolled), matrix_compose(&f->frame, &rolled, &f->frame);
}

CODE void drink_magic_advance(Flier *f) {
    Vec arc = {0, sine(f->along / 2) / 3, 0};
    matrix_rotate(&f->frame, &arc, &arc), vec_mix(&f->a.pos, &f->start, &gathering, f->along), vec_add(&f->a.pos, &arc);
}

CODE u32 drink_magic_streak(Flier *f) {
    if (f->a.c == 0) drink_magic_launch(f, roll(ONE));
    else f->along += f->speed += 0x30;
    if (f->along >= ONE) retire(&f->a);
    else drink_magic_advance(f), flipbook(&streak_sequence, f->a.c % streak_sequence.frames, &f->a.pos, ONE, &cursor);
    return actor_finish(&f->a);
}

CODE u32 drink_magic_spark(Actor *a) {
    if (a->c < spark_sequence.frames) flipbook(&spark_sequence, a->c, &a->pos, ONE, &cursor);
    else retire(a);
    return actor_finish(a);
}

/* Two shaded triangles between each pair of the head's past places, from the head backwards. Each has a packet for its mode. */
CODE void drink_magic_band(const Flier *f, s32 oldest, s32 newest) {
    u32 screen[2 * STEPS + 2];
    s32 depth[2 * STEPS + 2];
    gte_matrix(&actor_camera);
    for (s32 n = 2 * oldest; n < 2 * newest + 2; n++) {
        Vec edge = on_circle(0x140 * f->a.c + 0x280 * (n / 2) + 2048 * n, 100, 0);
        matrix_rotate(&f->frame, &(Vec){edge.x, edge.z, 0}, &edge), vec_add(&edge, &f->path[n / 2]);
        depth[n] = project_point(&edge, &screen[n]);
    }
    for (s32 n = 2 * newest - 1; n >= 2 * oldest; n--) {
        if ((depth[n] | depth[n + 1] | depth[n + 2]) < 0 || polygon_is_off_screen(screen + n, 3)) continue;
        Polygon triangle = {G3 | POLYGON_TRANSLUCENT};
        for (s32 i = 0; i < 3; i++) triangle.colours[i] = dimmed(0x70F0B0, (f->a.c - (n + i) / 2) * ONE / TAIL);
        u32 *bucket = bucket_at(depth_buckets(), depth[n], 4);
        s32 words = polygon_write(cursor, &triangle, screen + n, 0);
        oracle_face(f->path, n), link_with_depths(bucket, cursor, depth[n], depth[n + 1], depth[n + 2], 0), cursor = packet_end(cursor, words);
        state_link(bucket, (const u32[]){0xE1000220, 0}, 2, &cursor);
    }
    oracle_face(NULL, 0);
}

CODE u32 drink_magic_ribbon(Flier *f) {
    s32 c = f->a.c;
    if (c == 0) drink_magic_launch(f, (f->number & 1 ? 0x400 : 0x800) + roll(0x400));
    else if (c <= STEPS) f->along = c * ONE / STEPS, drink_magic_advance(f), f->path[c] = f->a.pos, child(&queues[FLIERS], drink_magic_spark, f);
    if (c <= STEPS) flipbook(&head_sequence, c & 3, &f->a.pos, ONE, &cursor);
    if (c < STEPS + TAIL) drink_magic_band(f, max(c - TAIL, 0), min(c, STEPS));
    else retire(&f->a);
    return actor_finish(&f->a);
}

/* It fades in for 16 frames, stays for 20 and fades out for 16. */
CODE u32 drink_magic_orb(Orb *o) {
    s32 age = o->a.c - 15, fade = max(max(15 - age, age - 35), 0) * 0x100;
    if (age > 0 && fade >= ONE) retire(&o->a);
    if (age < 0 || !is_shown(&o->a)) return actor_finish(&o->a);
    Mesh *mesh = (Mesh *)orb_memory;
    o->twist += 0xA0, o->swell -= 0xA0;
    for (s32 i = 0; i < COUNT(orb_rest); i++) {
        const Vec *rest = &orb_rest[i];
        s32 turn = sine(o->twist + 4 * rest->y) / 10, size = ONE + sine(o->swell + 7 * rest->y) / 5;
        s32 c = cosine(turn) * size >> 12, s = sine(turn) * size >> 12;
        vec_set(&mesh->vertices[i], (rest->x * c - rest->z * s) >> 12, rest->y, (rest->x * s + rest->z * c) >> 12);
    }
    place_turned(matrix_zyx, 0, 0, &gathering, 0x1400, 0x1400, 0x1400), mesh_copy_draw(mesh, 0x33, fade, &frame_cursor);
    return actor_finish(&o->a);
}

INLINE void flier_start(void *tick, Flier *parent, s32 number) {
    Flier *f = child(&queues[FLIERS], tick, parent);
    if (f) f->number = number, scatter(&f->a.pos, 600);
}

CODE u32 drink_magic_spawner(Flier *s) {
    s32 c = s->a.c;
    if (c == 0) actor_midpoint(&s->a, &s->a.pos), s->a.pos.y -= 500, child(&queues[ORBS], drink_magic_orb, s);
    for (s32 k = c >= 40 && c <= 46 && !(c & 1) ? 1 + (c == 46) : 0; k > 0; k--) flier_start(drink_magic_ribbon, s, s->number++);
    if (c >= 14 && c <= 62) flier_start(drink_magic_streak, s, 0);
    if (c == 62) retire(&s->a);
    return actor_finish(&s->a);
}

CODE u32 drink_magic_emitter(Emitter *e) {
    Actor *a = &e->actor;
    emitter_track_anchor(e), emitter_track_bounds(e);
    if (a->c == 0) {
        entity_anchor(&entities[a->caster], 0xC, 0, &gathering), gathering.y -= 900, sound_play(SOUND, 0, 128);
        particles_start(&queues[SYSTEMS], a, rules, COUNT(rules), 40, gathering, e->midpoint);
        child(&queues[FLIERS], drink_magic_spawner, a);
    }
    if (a->c == 15) a->root->busy = 0;
    if (a->c == 60) damage(first_target(a->cast, a->action)), retire(a);
    return actor_finish(a);
}

CODE u32 drink_magic_root(ActorRoot *root) {
    cursor = frame_begin(root);
    return tree_step(root, queues, QUEUES, drink_magic_emitter);
}

CODE Queue *drink_magic_init(Cast *cast) {
    memcpy(orb_rest, lathe_build(&orb_shape, &(u8 *){(u8 *)orb_memory})->vertices, sizeof orb_rest);
    particles_reset(50);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[EMITTERS], emitters), QUEUE_INIT(queues[SYSTEMS], systems);
    QUEUE_INIT(queues[FLIERS], fliers), QUEUE_INIT(queues[ORBS], orbs);
    return tree_start(&root_queue, drink_magic_root, cast);
}

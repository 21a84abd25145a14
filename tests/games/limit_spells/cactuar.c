/* The shape of Cactuar's 1000 Needles (199). A creature rises out of the ground in a ring of dust, and fires fifty needles a
   frame from one array of 800. A needle is two crossed quads; it flies for 5 to 10 frames, stops dead and fades. */
#include "common.h"
#define CODE FUNCTION(0x5A8750)
#define DATA static AT(0xCF0740)
#define STATE static AT(0x2259950)
#define SOUND ((const void *)0xCF0740)

enum { FRAMES = 120, NEEDLES = 800, AIMS = 512 };
typedef struct { s16 alive, age, flight, fade; Vec pos, v; Matrix turn; } Needle;
typedef struct { Needle needles[NEEDLES]; Vec aims[AIMS]; Mote dust[MOTES]; } Records;
#define RECORDS ((Records *)RECORD_MEMORY)

DATA Sequence dust_sequence = {14, 1, 0x16, 260, 22};
DATA Skirt mound_mesh = SKIRT(0x406080, 350, -260, 800);
DATA Spindle star_mesh = SPINDLE(0x80E0E0, 90, 700);
DATA Clip clips[] = {{{200, 120, -90, 60}, 24, SWAY(25)}};
DATA Polygon needle_polygon = {0x2E, .uv = {0, 0x0F, 0x8000, 0x800F}, 0x3F54, 0xB9};
DATA Vec blades[2][4] = {{{-64, 0, 512}, {64, 0, 512}, {-64, 0, 0}, {64, 0, 0}}, {{0, -64, 512}, {0, 64, 512}, {0, -64, 0}, {0, 64, 0}}};
DATA Shot shots[] = {
    {0, 1, {{2600, -700, 2400}, {1500, -1300, 1700}}, {{0, -200, 5500}, {0, -900, 5500}}},
    {44, 0, {{-1500, -2600, 9500}, {-2700, -2300, 8300}}, {{0, -700, 2000}, {0, -500, 1000}}},
    {72, 1, {{6500, -1500, -500}, {4200, -2600, -4800}}, {{0, -700, 1800}, {0, -400, 500}}},
    {FRAMES},
};

STATE Root root_pool[1];
STATE Node pool[100];
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE Vec origin;

INLINE Node *add(void *tick, Vec pos) {
    Node *n = spawn(&queue, tick);
    return n->pos = pos, n;
}

CODE u32 cactuar_mound(Node *n) {
    place_turned(matrix_zyx, 0, 30 * n->c, &n->pos, ONE + 90 * n->c, sine(n->c * 2048 / 24), ONE + 90 * n->c);
    mesh_with_fade(&mound_mesh, (n->c - 16) * 512, &frame_cursor);
    return !draw_only() && ++n->c >= 24 ? TASK_END : 0;
}

CODE u32 cactuar_star(Node *n) {
    Matrix m;
    Vec at;
    s32 size = (12 - n->c) * 600;
    matrix_apply(&view, &n->pos, &at), matrix_zyx(&(Vec){0, 0, n->angle + 300 * n->c}, &m);
    matrix_move_to(&m, &at), matrix_scale(&m, &(Vec32){size, size, size}), gte_matrix(&m);
    mesh_with_fade(&star_mesh, 0, &frame_cursor);
    return !draw_only() && ++n->c >= 12 ? TASK_END : 0;
}

CODE u32 cactuar_dust(Node *n) {
    s32 alive = 0;
    for (s32 k = 0; k < 6 && n->c <= 4 && !draw_only(); k++) {
        Mote *m = mote_take(RECORDS->dust, 1);
        s32 angle = roll(ONE);
        m->size = 0x800 + roll(0x600), m->pos = vec_sum(n->pos, on_circle(angle, 300 + roll(200), -120));
        m->v = on_circle(angle, 90 + roll(120), 0);
    }
    SpriteHeader *header = sprite_begin(&dust_sequence, 0, 0);
    for (Mote *m = RECORDS->dust; m < RECORDS->dust + MOTES; m++) {
        if (!m->owner) continue;
        face_camera(&view, &m->pos, m->size), header->frame = m->age;
        oracle_object(m, 0), sprite_draw(header, &frame_cursor);
        if (draw_only()) continue;
        vec_add(&m->pos, &m->v), vec_drag(&m->v, 3);
        if (++m->age >= dust_sequence.frames) m->owner = 0;
        else alive++;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    return n->c++, alive ? 0 : TASK_END;
}

INLINE void needle_start(Needle *needle, const Vec *from) {
    Vec to = RECORDS->aims[roll(AIMS)];
    s32 on_floor = !to.y, steps = 5 + roll(6);
    scatter(&to, 1600), to.y = on_floor ? 0 : to.y;
    *needle = (Needle){1, 0, steps}, oracle_birth(needle);
    s32 distance = max(aim(from, &to, &needle->turn), 1);
    vec_mix(&needle->pos, from, &to, (1000 + roll(800)) * ONE / distance);
    vec_set(&needle->v, (to.x - from->x) / steps, (to.y - from->y) / steps, (to.z - from->z) / steps);
    matrix_scale(&needle->turn, &(Vec32){0xC00, 0xC00, 0xA00 + roll(0x1400)});
}

/* Both quads go into the nearest bucket, and nothing is dropped for being off the screen. */
INLINE void needle_draw(const Needle *needle) {
    Matrix m = needle->turn;
    Polygon polygon = needle_polygon;
    u32 screen[4];
    polygon.colours[0] = grey(needle->fade ? 140 - 20 * needle->fade : min(32 + 32 * needle->age, 128));
    load_seen(&m, &needle->pos), oracle_object(needle, 0);
    for (s32 i = 0; i < 2; i++) {
        oracle_face(blades, i);
        if (!quad_project(blades[i], screen)) break;
        frame_cursor = quad_link(&polygon, screen, bucket_at(depth_buckets(), gte_order_four(), 14), frame_cursor);
    }
}

CODE u32 cactuar_needles(Node *n) {
    s32 wanted = n->c < 45 && !draw_only() ? 50 : 0, alive = 0;
    for (Needle *p = RECORDS->needles; p < RECORDS->needles + NEEDLES && wanted; p++)
        if (!p->alive) needle_start(p, &n->pos), wanted--;
    for (Needle *p = RECORDS->needles; p < RECORDS->needles + NEEDLES; p++) {
        if (!p->alive) continue;
        needle_draw(p), alive++;
        if (draw_only()) continue;
        if (p->age++ < p->flight) vec_add(&p->pos, &p->v);
        else if (++p->fade > 6) p->alive = 0;
    }
    if (draw_only()) return 0;
    return n->c++, alive ? 0 : TASK_END;
}

/* Half of the aims are on the targets, and half on the floor about them. */
CODE u32 cactuar_launcher(Node *n) {
    if (draw_only()) return 0;
    if (n->c++) return add(cactuar_needles, n->pos), TASK_END;
    for (Vec *to = RECORDS->aims; to < RECORDS->aims + AIMS; to++) {
        if (roll(2)) vec_random(to, 4000, 1, 3000), vec_add(to, &origin), to->y = 0;
        else random_body_point(&entities[first_target(cast, 0)[roll(cast->actions[0].target_count)].slot], to), scatter(to, 500);
    }
    return 0;
}

CODE u32 cactuar_creature(Node *n) {
    Vec at = {n->pos.x, 900 - (sine(min(n->c, 20) * 1024 / 20) * 1900 >> 12), n->pos.z};
    creature_place(CREATURE, &at, min(n->c, 32) * 64);
    frame_cursor = creature_draw(CREATURE, frame_cursor);
    if (draw_only()) return 0;
    creature_advance(CREATURE);
    if (n->c == 1) add(cactuar_mound, n->pos), add(cactuar_dust, n->pos);
    if (n->c == 26) add(cactuar_star, at), add(cactuar_star, at)->angle = 1024;
    if (n->c == 36) add(cactuar_launcher, vec_sum(at, (Vec){0, -600, 0}));
    return ++n->c >= 100 ? TASK_END : 0;
}

CODE u32 cactuar_timeline(Node *n) {
    if (draw_only()) return 0;
    camera_follow(shots, n->c, origin), darken(n->c, FRAMES, 0x800);
    if (n->c >= 8 && n->c < 20) camera_shake[1] = n->c & 1 ? 24 : -24;
    if (n->c == 6) add(cactuar_creature, vec_sum(origin, (Vec){0, 0, 5500})), sound_play(SOUND, 0, 128);
    if (n->c == 0 || n->c == FRAMES - 1) summon_hide_party(!n->c);
    if (n->c == 98) damage_targets(cast);
    return ++n->c >= FRAMES ? TASK_END : 0;
}

CODE u32 cactuar_root(Root *root) {
    summon_view(), root->counter++;
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *cactuar_init(Cast *context) {
    cast = context, origin = summon_origin(cast);
    memset(RECORDS, 0, sizeof *RECORDS), creature_build(CREATURE, 5, 220, 150, clips), camera_follow(shots, 0, origin);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    spawn(&root_queue, cactuar_root), spawn(&queue, cactuar_timeline);
    return &root_queue;
}

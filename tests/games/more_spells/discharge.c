/* The shape of Electric Discharge (126). Family B, with its own random numbers. Arcs and crawlers are linked lists of points
   from shared pools: they grow at the head, drift, and die at the tail. Their width is worked out on the screen. */
#include "idioms.h"
#define CODE FUNCTION(0x6B6000)
#define DATA static AT(0x12415A8)
#define STATE static AT(0x2520F00)
#define SOUND ((const void *)0x12415A8)

enum { POINTS = 0x200, FREE = -1 };
enum { MAIN, ARCS, CRAWLERS, SPARKS, GLOWS, QUEUES };
typedef struct Point { Vec pos, v; s16 width, hold, fade, step, depth; s8 bone, corner; s16 xy[2], edge[2]; struct Point *next; } Point;
typedef struct { Point points[POINTS], *spare; } Pool;
typedef struct { Point *tail, *head; } Chain;
typedef struct { Task task; s16 c, victim; } Main;
typedef struct { Task task; Chain chain; Vec pos, end, v, drift; s16 t, speed, forks, width, row; } Arc;
typedef struct { Task task; Chain chain; const s8 *script; } Crawler;
typedef struct { Task task; s16 c, size; Vec pos; } Spark;
typedef struct { Task task; u32 player[0x32]; } Glow;

DATA Sequence spark_sequence = {8, 5, 0x1E, 90, 10, 22};
DATA Spindle glow_mesh = SPINDLE(0x60E0F0, 420, 420);
DATA s8 scripts[3][13] = {{0, 1, 3, 12, 13, 15, 14, 2, 0, -1}, {4, 6, 7, 16, 18, 19, 17, 5, 8, 10, 11, -1}, {23, 21, 20, 11, 9, 8, 2, 3, 15, -1}};
static const ElementTrack glow_tracks[] = {
    {UNTURNED, {0, 2, 3, 2}, KEY_LIST(KEY(0, TURN, SPEED, 0, 0, 150), KEY_ALL(0, SCALE, VALUE, 2000), KEY_ALL(0, SCALE, SPEED, 900),
                                      KEY_ALL(0, SCALE, ACCELERATION, -80), KEY_ALL(0, FADE, SPEED, 400))},
    {0, {0, 2, 2, 2}, KEY_LIST(KEY(0, TURN, SPEED, 0, -260, 0), KEY(0, SCALE, VALUE, 7000, 900, 7000), KEY(0, SCALE, SPEED, -500, 300, -500),
                               KEY_ALL(3, FADE, SPEED, 580))},
};
static const TrackSet glow_set = {COUNT(glow_tracks), 10, glow_tracks};

STATE Master root_pool[1];
STATE Queue root_queue, queues[QUEUES];
STATE Cast *cast;
STATE u32 seed, *cursor;
#define ARC_POINTS ((Pool *)(magic_buffer + 0x8000))
#define CRAWL_POINTS (ARC_POINTS + 1)

CODE s32 discharge_rand(void) { return seed = (125 * seed + 14) & 0x7FFF; }
INLINE s32 chance(s32 n) { return discharge_rand() * n >> 15; }
INLINE void jolt(Vec *v, s32 n) { v->x += chance(2 * n) - n, v->y += chance(2 * n) - n, v->z += chance(2 * n) - n; }

/* The point that was freed last is taken first. */
CODE Point *discharge_append(Pool *pool, Chain *chain) {
    Point *p = pool->spare;
    pool->spare = NULL;
    for (s32 i = 0; !p && i < POINTS; i++)
        if (pool->points[i].width == FREE) p = &pool->points[i];
    if (!p) return NULL;
    *p = (Point){0}, oracle_birth(p);
    *(chain->tail ? &chain->head->next : &chain->tail) = p;
    return chain->head = p;
}

INLINE void point_project(Point *p, const Vec *at) {
    if (p->hold) p->hold--;
    else p->fade = max(p->fade - p->step, 0);
    p->depth = project_point(at, (u32 *)p->xy);
}

/* Widens the projected chain in whole pixels, draws it with the depths that the GTE last held, and frees its dark tail. */
CODE void discharge_ribbon(Pool *pool, Chain *chain, s32 row) {
    s32 last_x = 0, last_y = 0;
    for (Point *p = chain->tail; p; p = p->next) {
        s32 x = 0, y = 0;
        if (p->next && p->depth > 0) {
            s32 dx = (p->next->xy[0] >> 3) - (p->xy[0] >> 3), dy = (p->next->xy[1] >> 3) - (p->xy[1] >> 3), length = isqrt(dx * dx + dy * dy);
            s32 nx = length ? -dy * ONE / length : last_x, ny = length ? dx * ONE / length : last_y, half = p->width * 32 / (p->depth / 4 + 64);
            x = (nx + last_x) * half >> 13 << 3, y = (ny + last_y) * half >> 13 << 3, last_x = nx, last_y = ny;
        }
        p->edge[0] = p->xy[0] + x, p->edge[1] = p->xy[1] + y, p->xy[0] -= x, p->xy[1] -= y;
    }
    for (Point *p = chain->tail; p && p->next; p = p->next) {
        if (p->depth <= 0 || p->next->depth <= 0) continue;
        for (s32 k = 0; k < 4; k++) {
            const Point *end = k < 2 ? p : p->next;
            cursor[1 + 3 * k] = grey(end->fade >> 4), cursor[2 + 3 * k] = *(const u32 *)(k & 1 ? end->edge : end->xy);
            *(u16 *)&cursor[3 + 3 * k] = (k & 1) * 15 | (32 * row + (k >> 1) * 31) << 8;
        }
        cursor[1] |= 0x3E000000, ((u16 *)cursor)[7] = 0x3E00, ((u16 *)cursor)[13] = 0x3E;
        oracle_object(p, 0);
        link_projected(bucket_at(depth_buckets(), p->depth >> 2, 2), cursor);
        cursor = packet_end(cursor, 12);
    }
    for (Point *p; (p = chain->tail) && !p->fade; chain->tail = p->next) p->width = FREE, pool->spare = p;
}

CODE u32 discharge_spark(Spark *s) { return flipbook(&spark_sequence, s->c, &s->pos, s->size, &cursor), ++s->c >= 8 ? TASK_END : 0; }

CODE u32 discharge_arc(Arc *a) {
    for (s32 n = 0; n < 8 && a->t < ONE; n++) {
        jolt(&a->v, 70), vec_drag(&a->v, 2), vec_add(&a->pos, &a->v);
        a->t = min(a->t + a->speed, ONE);
        Point *p = discharge_append(ARC_POINTS, &a->chain);
        if (!p) continue;
        vec_mix(&p->pos, &a->pos, &a->end, a->t), vec_mix(&p->v, &(Vec){0}, &a->drift, sine(a->t / 2)), jolt(&p->v, 9);
        p->width = a->width, p->hold = 2, p->fade = 0xFF0, p->step = 600;
        Arc *fork = a->forks && chance(12) == 0 ? spawn(&queues[ARCS], discharge_arc) : NULL;
        if (fork) {
            fork->pos = fork->end = p->pos, fork->drift = p->v, jolt(&fork->end, 900);
            fork->speed = 450, fork->width = a->width / 2, fork->row = 1, a->forks--;
        }
        Spark *s = a->t == ONE && !a->row ? spawn(&queues[SPARKS], discharge_spark) : NULL;
        if (s) s->pos = a->end, s->size = 3000 + chance(3000);
        if (s && chance(6) == 0) screen_fade(0, 1, 1, 64);
    }
    gte_matrix(&view);
    for (Point *p = a->chain.tail; p; p = p->next) point_project(p, &p->pos), vec_add(&p->pos, &p->v);
    discharge_ribbon(ARC_POINTS, &a->chain, a->row);
    return a->t >= ONE && !a->chain.tail ? TASK_END : 0;
}

/* Its points hang on the caster's vertices, each with an offset that drifts. */
CODE u32 discharge_crawler(Crawler *c) {
    for (s32 n = 0; n < 2 && *c->script >= 0; n++, c->script++) {
        Point *p = discharge_append(CRAWL_POINTS, &c->chain);
        if (p) p->bone = *c->script >> 2, p->corner = *c->script & 3, p->width = 110, p->fade = 0xE00, p->step = 520, jolt(&p->pos, 30), jolt(&p->v, 14);
    }
    gte_matrix(&view);
    for (Point *p = c->chain.tail; p; p = p->next) {
        Vec at;
        body_vertex(&entities[cast->caster], p->bone, p->corner, &at);
        vec_add(&p->pos, &p->v), vec_add(&at, &p->pos), point_project(p, &at);
    }
    discharge_ribbon(CRAWL_POINTS, &c->chain, 0);
    return *c->script < 0 && !c->chain.tail ? TASK_END : 0;
}

CODE void discharge_element(TrackPlayer *player, ElementPose *pose, void *frame) { element_draw(pose, frame, &glow_mesh, &cursor); }

CODE u32 discharge_glow(Glow *g) {
    Vec at;
    Matrix m = identity;
    entity_centre(&entities[cast->caster], &at), at.y += 200;
    matrix_move_to(&m, &at), matrix_compose(&view, &m, &m);
    return tracks_play((TrackPlayer *)g->player, discharge_element, &m, 0) ? 0 : TASK_END;
}

CODE u32 discharge_main(Main *m) {
    const Entity *caster = &entities[cast->caster];
    const Action *action = cast->actions;
    s32 c = m->c++;
    if (c == 0) sound_play(SOUND, 0, 128);
    screen_flash(min(min(c, 52 - c), 4) << 9, 0);
    for (s32 n = 0; n < (c < 8 ? 3 : 1); n++) {
        Crawler *k = spawn(&queues[CRAWLERS], discharge_crawler);
        if (k) k->script = scripts[c < 8 ? n : chance(3)] + c % 4;
    }
    for (s32 aimed = 0; aimed < 2; aimed++) {
        Arc *a = (aimed ? c >= 14 && c <= 42 && !(c & 1) : c >= 8 && c < 20) ? spawn(&queues[ARCS], discharge_arc) : NULL;
        if (!a) continue;
        entity_anchor(caster, aimed ? chance(5) : 0xF1, 0, &a->pos);
        if (aimed) entity_anchor(&entities[action->targets[m->victim++ % action->target_count].slot], chance(12), 0, &a->end);
        else a->end = a->pos, jolt(&a->end, 1800), a->end.y = 0;
        a->speed = aimed ? 130 : 260, a->forks = 2, a->width = 260, a->drift.y = -45, jolt(&a->drift, 30), a->v.y = -160;
    }
    Glow *g = c & 3 ? NULL : spawn(&queues[GLOWS], discharge_glow);
    if (g) ((TrackPlayer *)g->player)->set = &glow_set, oracle_birth(g->player);
    if (c < 52) return 0;
    return damage_all(action->targets, action->target_count), TASK_END;
}

CODE u32 discharge_root(Master *r) {
    static const s16 sizes[QUEUES][2] = {{sizeof(Main), 1}, {sizeof(Arc), 64}, {sizeof(Crawler), 64}, {sizeof(Spark), 32}, {sizeof(Glow), 8}};
    cursor = (u32 *)(magic_buffer + ((r->odd ^= 1) ? 0x20000 : 0x30000));
    if (r->c++ == 0) return 0;
    if (!r->started) {
        for (s32 i = 0, at = 0; i < QUEUES; at += sizes[i][0] * sizes[i][1], i++) queue_init(&queues[i], magic_buffer + at, sizes[i][0], sizes[i][1]);
        for (s32 i = 0; i < POINTS; i++) ARC_POINTS->points[i].width = CRAWL_POINTS->points[i].width = FREE;
        ARC_POINTS->spare = CRAWL_POINTS->spare = NULL, r->started = 1;
        spawn(&queues[MAIN], discharge_main);
    }
    s32 alive = 0;
    for (s32 i = 0; i < QUEUES; i++) alive += queue_run(&queues[i]);
    return alive ? 0 : TASK_END;
}

CODE Queue *discharge_init(Cast *context) {
    cast = context, seed = rand();
    QUEUE_INIT(root_queue, root_pool);
    queue_add(&root_queue, discharge_root);
    return &root_queue;
}

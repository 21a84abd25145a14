/* The shape of Holy (175). Family A. The screen, as 1,120 triangles in static packets, breaks up from one corner. Then sparks
   circle the target on two tilting planes, among rings, pillars and motes that live on the screen. */
#include "lathe.h"
#define CODE FUNCTION(0x5D1AD0)
#define DATA static AT(0xD522CC)
#define STATE static AT(0x2374578)
#define SOUND ((const void *)0xD522CC)

enum { COLUMNS = 20, ROWS = 14, CORNERS = (COLUMNS + 1) * (ROWS + 1), PIECES = 4 * COLUMNS * ROWS, SMALLEST = 0x180 };
typedef struct { Vec pos; u32 screen; } Point;
typedef struct { const Point *corners[3]; Vec centre, moved; s16 delay, scale, shrink, vx, vy, lift; } Piece;

DATA Sequence sparkle_sequence = {32, 1, 0x16, 520, -8}, orbit_sequence = {8, 2, 0x16, 300, 0}, mote_sequence = {4, 1, 0x17, 90, 12};
DATA Lathe wave_mesh = {4, 0xE0C090, {CIRCLE(500, -2400), CIRCLE(700, -1300), CIRCLE(1100, -400), CIRCLE(1900, 0)}};
DATA Skirt ring_mesh = SKIRT(0xF0D0A0, 900, -120, 1150);
DATA Cone pillar_mesh = CONE(0xFFE8C0, -2600, 90, -500);
DATA Spindle flash_mesh = SPINDLE(0xFFFFFF, 700, 700);

STATE Root root_pool[1];
STATE Node pool[100];
STATE Matrix planes[2];
STATE Mote sparkles[MOTES], motes[MOTES];
STATE Point points[CORNERS + COLUMNS * ROWS];
STATE Piece pieces[PIECES];
STATE u32 packets[PIECES][2][8], *cursor;
STATE s32 textured;
STATE Queue root_queue, queue;
STATE Cast *cast;

/* Loads a transform in which a unit is a pixel. */
INLINE void load_flat(s32 x, s32 y, s32 scale) { gte_matrix(&(Matrix){{{scale}, {0, scale}}, 0, {x + 8, y + 4, gte_control.control[GTE_ZOOM]}}); }

/* A jittered grid, with four triangles about a point in each cell. The UVs go into the packets once. */
CODE void holy_cut_screen(void) {
    for (s32 i = 0; i < CORNERS; i++) {
        s32 x = i % (COLUMNS + 1), y = i / (COLUMNS + 1), dx = x % COLUMNS ? either_way(7) : 0, dy = y % ROWS ? either_way(6) : 0;
        vec_set(&points[i].pos, 16 * x - 168 + dx, 16 * y - 120 + dy, 0);
    }
    for (s32 i = 0; i < PIECES; i++) {
        static const u8 sides[4][2] = {{0, 1}, {COLUMNS + 1, 0}, {1, COLUMNS + 2}, {COLUMNS + 2, COLUMNS + 1}};
        s32 x = i / 4 % COLUMNS, y = i / 4 / COLUMNS, right = x > COLUMNS / 2;
        Point *cell = &points[y * (COLUMNS + 1) + x], *hub = &points[CORNERS + i / 4];
        if (i % 4 == 0) hub->pos.x = 16 * x - 160 + either_way(3), hub->pos.y = 16 * y - 112 + either_way(3);
        Piece *p = &pieces[i];
        *p = (Piece){{cell + sides[i % 4][0], cell + sides[i % 4][1], hub}, .delay = isqrt(256 * (x * x + y * y)) / 35, ONE};
        for (s32 k = 0; k < 3; k++) {
            const Vec *v = &p->corners[k]->pos;
            vec_add(&p->centre, v);
            packets[i][0][3 + 2 * k] = packets[i][1][3 + 2 * k] = (v->x + 168 - 128 * right) | (v->y + 120) << 8 | (0x139 + 2 * right) << 16;
        }
        p->centre.x /= 3, p->centre.y /= 3, p->vx = 1 + roll(6), p->vy = 4 + roll(25), p->lift = 1 + roll(4), p->shrink = 320 + roll(352);
    }
}

/* A loose piece takes its place before it steps and its size after. At its smallest it is a flat white triangle. */
CODE u32 holy_shatter(Node *n) {
    load_flat(0, 0, ONE);
    for (Point *p = points; p < points + COUNT(points); p++) project_point(&p->pos, &p->screen);
    for (Piece *p = pieces; p < pieces + PIECES; p++) {
        s32 loose = n->c > p->delay, x = p->centre.x + p->moved.x, y = p->centre.y + p->moved.y;
        if (loose && (x > 168 || y < -116)) p->delay = -1;
        if (p->delay < 0) continue;
        if (loose && !draw_only()) {
            p->moved.x += p->vx, p->moved.y += p->vy, p->vx += p->vx >> 2, p->vy -= p->lift;
            p->scale = max(p->scale - p->shrink, SMALLEST);
        }
        Vec v[3];
        for (s32 k = 0; k < 3; k++) vec_set(&v[k], p->corners[k]->pos.x - p->centre.x, p->corners[k]->pos.y - p->centre.y, 0);
        if (loose) load_flat(x, y, p->scale), gte_triangle(&v[0], &v[1], &v[2]);
        s32 flat = p->scale == SMALLEST;
        if (!flat && !textured) continue;
        u32 *packet = textured ? packets[p - pieces][root_pool->counter & 1] : cursor;
        packet[1] = flat ? 0x20FFFFFF : (loose ? 0x26000000 : 0x24000000) | grey(min(128 + 12 * n->c, 255));
        for (s32 k = 0; k < 3; k++) packet[flat ? 2 + k : 2 + 2 * k] = loose ? gte.screen[k] : p->corners[k]->screen;
        oracle_object(p, 0), link_projected(depth_buckets() + 4105 - loose, packet), packet_end(packet, flat ? 4 : 7);
        if (!textured) cursor += 8;
    }
    return !draw_only() && ++n->c >= 50 ? TASK_END : 0;
}

/* A sparkle's `pos` is a radius, a height and an angle. */
CODE u32 holy_sparkles(Node *n) {
    s32 alive = 0;
    for (Mote *m = sparkles; m < sparkles + MOTES; m++) {
        if (!m->owner) continue;
        Vec at = {n->pos.x + (cosine(m->pos.z) * m->pos.x >> 12), m->pos.y, n->pos.z + (sine(m->pos.z) * m->pos.x >> 12)};
        oracle_object(m, 0), flipbook(&sparkle_sequence, m->age, &at, m->size, &cursor), alive++;
        if (!draw_only()) vec_add(&m->pos, &m->v), m->owner = ++m->age < sparkle_sequence.frames;
    }
    if (draw_only()) return 0;
    for (s32 k = 0; k < 2 && n->c <= 66; k++) {
        Mote *m = mote_take(sparkles, 1);
        s32 frames = 31 + roll(14);
        if (!m) break;
        m->size = 384 + roll(768), m->pos.x = 600 + roll(8000), m->pos.y = 200 - roll(3000), m->pos.z = roll(ONE);
        vec_set(&m->v, -m->pos.x / frames, (n->pos.y - m->pos.y) / frames, -10 - roll(30));
    }
    return ++n->c > 30 && !alive ? TASK_END : 0;
}

/* They rise ever faster up a slanted screen, in the frame's own packets and one far bucket. `colour` is a mote's picture. */
CODE u32 holy_motes(Node *n) {
    Matrix slant, m;
    s32 alive = 0;
    matrix_xyz(&(Vec){0, 0, 450}, &slant), slant.t = (Vec32){0, 0, gte_control.control[GTE_ZOOM]};
    SpriteHeader *header = sprite_begin(&mote_sequence, 0, SPRITE_TINTED | SPRITE_ADDITIVE);
    for (Mote *p = motes; p < motes + MOTES; p++) {
        if (!p->owner) continue;
        matrix_compose(&slant, &(Matrix){{{p->size}, {0, p->size}}, 0, {p->pos.x, p->pos.y}}, &m), gte_matrix(&m);
        header->frame = p->colour, set_grey(header->rgb, min(21 * p->age, 128));
        oracle_object(p, 0), frame_cursor = draw_sprite(header, depth_buckets() + 4104, 14, frame_cursor), alive++;
        if (!draw_only()) p->pos.y += p->v.y, p->v.y += p->v.y >> 3, p->owner = ++p->age < p->v.pad;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    for (s32 k = 0; k < 2 && n->c <= 58; k++) {
        Mote *p = mote_take(motes, 1);
        if (p) p->colour = roll(4), p->size = 128 + roll(144), p->pos.x = either_way(170), p->pos.y = roll(350) - 50;
        if (p) p->v.y = -1 - roll(10), p->v.pad = 10 + roll(10);
    }
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

/* It closes in, bobs, swings out and dives to the centre. `scale` is the radius about which it does so. */
CODE u32 holy_spark(Node *n) {
    s32 c = n->c, radius = n->scale + (c < 6 ? 0 : c < 58 ? -400 * sine(120 * (c - 6)) : 3000 * sine(128 * (c - 58))) / ONE;
    Vec at;
    matrix_apply(&planes[n->index], &(Vec){cosine(n->angle) * radius >> 12, 0, sine(n->angle) * radius >> 12}, &at);
    flipbook(&orbit_sequence, c & 7, &at, 0xA00, &cursor);
    if (draw_only()) return 0;
    if (c < 6) n->scale -= n->step, n->step -= n->step / 20;
    else n->angle += c < 58 ? 60 : 30;
    if (c >= 66) n->scale -= n->scale / (74 - min(c, 73));
    return ++n->c >= 75 ? TASK_END : 0;
}

/* It draws nothing, and leaves its matrix for eight sparks. */
CODE u32 holy_plane(Node *n) {
    matrix_xyz(&(Vec){n->angle, 0, n->angle / 2}, &planes[n->index]), matrix_move_to(&planes[n->index], &n->pos);
    if (draw_only()) return 0;
    for (s32 k = 0, first = n->c ? 0 : roll(ONE); k < 8 && !n->c; k++) {
        Node *s = spawn(&queue, holy_spark);
        s->index = n->index, s->angle = first + 512 * k, s->scale = 4360, s->step = 600;
    }
    if (n->c >= 6 && n->c < 58) n->angle += n->spin;
    return ++n->c >= 75 ? TASK_END : 0;
}

CODE u32 holy_wave(Node *n) {
    place_turned(matrix_xyz, -1024, 0, &n->pos, n->scale, n->scale, n->scale);
    lathe_scrolled(&wave_mesh, 0, n->step * n->c, ONE - 73 * n->c, &frame_cursor);
    return !draw_only() && ++n->c >= 58 ? TASK_END : 0;
}

/* Rings and the flash. `index` is its life, and `extra[0]` is set for the flash. */
CODE u32 holy_ring(Node *n) {
    place_turned(matrix_zyx, 0, n->angle, &n->pos, n->scale, n->scale, n->scale);
    mesh_with_fade(n->extra[0] ? (void *)&flash_mesh : &ring_mesh, (n->step ? n->c + 8 - n->index : 8 - n->c) * 512, &cursor);
    if (draw_only()) return 0;
    n->angle += n->spin, n->scale += n->step, n->step -= n->step / 32;
    return ++n->c >= n->index ? TASK_END : 0;
}

/* It waits, stands, and topples ever faster. */
CODE u32 holy_pillar(Node *n) {
    if (still_waiting(&n->index)) return 0;
    place_turned(matrix_zyx, n->angle, n->extra[0], &n->pos, ONE, ONE, ONE);
    mesh_with_fade(&pillar_mesh, max((8 - n->c) * 512, (n->c - 16) * 409), &cursor);
    if (draw_only()) return 0;
    if (n->c >= 12) n->angle += n->spin, n->spin += n->spin >> 4;
    return ++n->c >= 26 ? TASK_END : 0;
}

INLINE Node *add(void *tick, const Vec *pos, s32 index, s32 spin, s32 scale, s32 step) {
    Node *n = spawn(&queue, tick);
    return n->pos = *pos, n->index = index, n->spin = spin, n->scale = scale, n->step = step, n;
}

CODE u32 holy_director(Node *d) {
    if (draw_only()) return 0;
    s32 c = d->c++;
    if (c == 0) entity_centre(target_of(cast, d->index), &d->pos);
    Vec feet = {d->pos.x, 0, d->pos.z};
    if (c == 1) add(holy_sparkles, &d->pos, 0, 0, 0, 0), sound_play(SOUND, 0, 128);
    if (c == 3) holy_cut_screen();
    if (c == 5) textured = 1, spawn(&queue, holy_shatter);
    if (c == 6) add(holy_plane, &d->pos, 0, 14, 0, 0), add(holy_plane, &d->pos, 1, -19, 0, 0);
    if (c == 16) spawn(&queue, holy_motes);
    if (c == 30) textured = 0;
    if (c == 31) add(holy_ring, &feet, 58, 40, 0x1800, 0), add(holy_wave, &feet, 0, 0, 0xC00, 6), add(holy_wave, &feet, 0, 0, 0x1200, 10);
    if (c >= 31 && c <= 73 && c % 6 == 1) add(holy_ring, &feet, 16, 0, 0x600, 0x280);
    for (s32 k = 0; k < 12 && c == 45; k++) {
        Vec at = {feet.x + sine(341 * k) / 4, 0, feet.z + cosine(341 * k) / 4};
        add(holy_pillar, &at, k * 5 % 12, 36, 0, 0)->extra[0] = 341 * k;
    }
    if (c == 78) add(holy_ring, &d->pos, 20, 130, 0x400, 0x300), add(holy_ring, &d->pos, 20, -90, 0x200, 0x1C0);
    if (c == 90) add(holy_ring, &d->pos, 16, 25, 0x400, 0x500)->extra[0] = 1;
    if (c >= 103) screen_flash((111 - c) * 256, 0);
    if (c == 106) damage(first_target(cast, d->index));
    if (c == 111 && d->index < last_action(cast)) add(holy_director, &feet, d->index + 1, 0, 0, 0);
    return c >= 111 ? TASK_END : 0;
}

CODE u32 holy_root(Root *root) {
    cursor = (u32 *)(magic_buffer + (root->counter++ & 1) * 0xC000);
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *holy_init(Cast *context) {
    cast = context;
    memset(sparkles, 0, sizeof sparkles), memset(motes, 0, sizeof motes);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, holy_root), queue_add(&queue, holy_director);
    return &root_queue;
}

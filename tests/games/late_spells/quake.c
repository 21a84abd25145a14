/* The shape of Quake (38). Family C. One task splits each quad of the ground into four triangles and sorts them into ten
   zones. Cracks run along the borders, and then each zone heaves by itself, with walls at its edges. The draw steps the
   cracks and throws chips. */
#include "families.h"
#define CODE FUNCTION(0x8D8510)
#define DATA static AT(0x1643218)
#define STATE static AT(0x278C8E0)
#define SOUND ((const void *)0x1643218)

enum { EMITTERS, SEQUENCES, DEBRIS, SPRITES, QUEUES };
enum { BUILDING, SURVEYING, CRACKING, OPENING, HEAVING, SETTLING, OVER };
enum { ROCKS, DUST, CHIPS, CLODS, KINDS };
enum { GRID = 9, CELL = 800, PIECES = GRID * GRID * 4, ZONES = 10 };
typedef struct { Vec corners[3]; u16 uv[3]; u8 zone, borders, delay, steps[3]; } Piece;
typedef struct { s16 height, angle, speed, reach, falling, fall; } Zone;
typedef struct { Actor a; Vec v, turn, spin, corners[2][3]; u16 uv[3]; u8 unused[0x32]; } Clod;
typedef struct { Actor a; s16 kind, count; struct { Vec pos, v; } specks[6]; u8 unused[0x18]; } Burst;
#define PIECE_LIST ((Piece *)(magic_buffer + 0x28000))

DATA Sequence sequences[3] = {{10, 1, 0x1E, 90, 0}, {12, 1, 0x1E, 200, 24}, {8, 1, 0x1F, 40, 0}};
DATA s16 seeds[ZONES][2] = {{0, 3600}, {-2500, 1700}, {2300, 1900}, {-2700, -600}, {2600, -500},
                            {-200, 1300}, {-900, -300}, {-1900, -2600}, {2000, -2500}, {600, -1200}};
DATA s8 tremor[16] = {40, -55, 30, -20, 60, -45, 15, -35, 50, -60, 25, -10, 45, -30, 20, -40};
DATA u8 limits[KINDS] = {10, 13, 60, 30};

STATE ActorRoot root_pool[2];
STATE Emitter emitters[4];
STATE Actor sequence_pool[8];
STATE Clod clods[30];
STATE Burst bursts[90];
STATE Zone zones[ZONES];
STATE Queue root_queue, queues[QUEUES];
STATE Vec origin;
STATE s16 state, state_age, live[KINDS], rest_heights[ENTITIES];
STATE u32 *cursor;

CODE s32 quake_zone_at(s32 x, s32 z) {
    s32 best = 0, least = 0x7FFFFFFF;
    for (s32 i = 0; i < ZONES; i++) {
        s32 dx = x - origin.x - seeds[i][0], dz = z - origin.z - seeds[i][1];
        if (dx * dx + dz * dz < least) least = dx * dx + dz * dz, best = i;
    }
    return best;
}

/* Zone 0 never moves. */
CODE void quake_restart(s32 i) {
    zones[i] = (Zone){0};
    if (i) zones[i].speed = 0x100 + roll(0x80), zones[i].reach = (i == 6 || i == 9 ? 0x400 : 0x100) + roll(i == 5 ? 0x100 : 0x400);
}

/* Returns the number of zones in the air. */
CODE s32 quake_heave(s32 again) {
    s32 raised = 0;
    for (Zone *z = zones; z < zones + ZONES; raised += z++->height < 0) {
        if (again && !z->falling) {
            z->angle = min(z->angle + z->speed, 0x400), z->falling = z->angle == 0x400;
            z->height = -sine(z->angle) * z->reach / ONE;
        } else if (!(z->height = min(z->height + (z->fall += 0x60), 0)) && again) quake_restart(z - zones);
    }
    return raised;
}

CODE void quake_build(void) {
    static const u8 around[5][2] = {{0, 0}, {0, 2}, {2, 2}, {2, 0}, {0, 0}};
    for (s32 i = 0; i < PIECES; i++) {
        Piece *p = memset(&PIECE_LIST[i], 0, sizeof *p);
        s32 column = i / 4 % GRID, row = i / 4 / GRID, x = 0, z = 0;
        for (s32 k = 0; k < 3; k++) {
            s32 u = k < 2 ? around[i % 4 + k][0] : 1, v = k < 2 ? around[i % 4 + k][1] : 1;
            vec_set(&p->corners[k], origin.x + (2 * column + u - GRID) * CELL / 2, 0, origin.z + (2 * row + v - GRID) * CELL / 2);
            p->uv[k] = (column % 2 * 64 + u * 31) | (row % 2 * 64 + v * 31) << 8, x += p->corners[k].x, z += p->corners[k].z;
        }
        p->zone = quake_zone_at(x / 3, z / 3), p->delay = magnitude(column - GRID / 2) + magnitude(row - GRID / 2);
    }
}

/* A side is a border if the piece across it lies in another zone. */
CODE void quake_survey(s32 i) {
    static const s8 across[4][2] = {{-1, 0}, {0, 1}, {1, 0}, {0, -1}};
    Piece *p = &PIECE_LIST[i];
    u32 k = i % 4, column = i / 4 % GRID + across[k][0], row = i / 4 / GRID + across[k][1];
    s32 others[3] = {column < GRID && row < GRID ? 4 * (row * GRID + column) + (k ^ 2) : i, i - k + (k + 1) % 4, i - k + (k + 3) % 4};
    for (s32 side = 0; side < 3; side++) p->borders |= (PIECE_LIST[others[side]].zone != p->zone) << side;
}

CODE void quake_face(const Vec *v, const u16 *uv, u32 command, s32 level, s32 one_sided) {
    if (!gte_triangle(v, v + 1, v + 2) || (one_sided && !gte_faces_front())) return;
    u32 screen[4] = {gte.screen[0], gte.screen[1], gte.screen[2]};
    s32 corners = corner_count(command);
    if ((corners == 4 && project_point(v + 3, screen + 3) < 0) || polygon_is_off_screen(screen, corners)) return;
    Polygon face = {POLYGON | POLYGON_TEXTURED | command, {0}, {uv[0], uv[1], uv[2], uv[corners - 1]}, 0x3E00, 0x0C, {grey(level)}};
    s32 order = corners == 4 ? gte_order_four() : gte_order_three(), words = polygon_write(cursor, &face, screen, order);
    link_projected(bucket_at(depth_buckets(), order, 2), cursor), cursor = packet_end(cursor, words);
}

CODE u32 quake_burst(Burst *b) {
    for (s32 i = 0; i < b->count; i++) {
        b->specks[i].v.y += b->kind == DUST ? 0 : 36, vec_add(&b->specks[i].pos, &b->specks[i].v);
        oracle_object(NULL, i), flipbook(&sequences[b->kind], b->a.c, &b->specks[i].pos, ONE, &cursor);
    }
    if (b->a.c == sequences[b->kind].frames - 1) live[b->kind]--, retire(&b->a);
    return actor_finish(&b->a);
}

CODE void quake_throw(Actor *parent, s32 kind, s32 count, const Vec *from) {
    if (live[kind] >= limits[kind]) return;
    Burst *b = child(&queues[SPRITES], quake_burst, parent);
    live[kind]++, b->kind = kind, b->count = count;
    for (s32 i = 0; i < count; i++) {
        Vec at = point_in(from ? from : &PIECE_LIST[roll(PIECES)].corners[2], from ? 0x40 : 0x800);
        at.y = zones[quake_zone_at(at.x, at.z)].height;
        b->specks[i].pos = at, b->specks[i].v = point_in(&(Vec){0, kind == DUST ? -40 : -190, 0}, 60);
    }
}

CODE u32 quake_clod(Clod *c) {
    c->v.y += 0x30, vec_add(&c->a.pos, &c->v), vec_add(&c->turn, &c->spin);
    if (c->v.y > 0 && c->a.pos.y >= 0) live[CLODS]--, retire(&c->a);
    Matrix m;
    matrix_zyx(&c->turn, &m), load_seen(&m, &c->a.pos);
    for (s32 k = 0; k < 2 && is_shown(&c->a); k++) oracle_face(c, k), quake_face(c->corners[k], c->uv, 0, k ? 64 : 128, 0);
    return actor_finish(&c->a);
}

CODE void quake_break_off(Actor *parent) {
    const Piece *p = &PIECE_LIST[roll(PIECES)];
    Clod *c = child(&queues[DEBRIS], quake_clod, parent);
    live[CLODS]++, c->a.pos = p->corners[2], c->a.pos.y = zones[p->zone].height;
    c->v = point_in(&(Vec){0, -230, 0}, 100), c->spin = point_in(&(Vec){0}, 0x200);
    for (s32 k = 0; k < 3; k++) {
        Vec top = c->corners[0][k] = on_circle(k * 1365, 60 + roll(300), 0);
        vec_set(&c->corners[1][k], top.x / 2, 0x80 + roll(0x100), top.z / 2), c->uv[k] = p->uv[k];
    }
}

/* All cracks have the same UVs. A wall stretches its piece's. */
CODE void quake_draw_piece(Actor *a, Piece *p) {
    static const u16 crack_uv[4] = {0x8000, 0x801F, 0x8700, 0x871F};
    Vec v[3];
    for (s32 k = 0; k < 3; k++) v[k] = p->corners[k], v[k].y += zones[p->zone].height;
    oracle_object(p, 0);
    if (state >= HEAVING) quake_face(v, p->uv, 0, 128, 0);
    for (s32 side = 0, next = 1; side < 3; side++, next = (side + 1) % 3) {
        if (!(p->borders >> side & 1)) continue;
        Vec q[4] = {v[side], v[next], v[side], v[next]};
        oracle_face(p, side);
        if (state >= HEAVING) {
            q[2].y = q[3].y = 0;
            if (q[0].y) quake_face(q, (u16[]){p->uv[side], p->uv[next], p->uv[side], p->uv[next]}, POLYGON_QUAD, 64, 1);
            continue;
        }
        s32 grown = state == CRACKING ? min(state_age - p->delay, 4) : 4;
        if (grown <= 0) continue;
        for (s32 k = 0; k < 2; k++) vec_mix(&q[2 + k], &q[k], &v[3 - side - next], grown * 128);
        oracle_face(p, 3 + side), quake_face(q, crack_uv, POLYGON_QUAD | POLYGON_TRANSLUCENT, 128, 0);
        if (state != OPENING || state_age < p->delay / 2) continue;
        s32 step = ++p->steps[side];
        q[2] = q[0], q[3] = q[1], q[2].y = q[3].y = -sine(step * 78) / 8;
        oracle_face(p, 6 + side), quake_face(q, crack_uv, POLYGON_QUAD | POLYGON_TRANSLUCENT, 208 - 16 * step, 0);
        if (!roll(24)) quake_throw(a, CHIPS, 1, q);
    }
}

CODE u32 quake_ground(Actor *a) {
    static const u8 lengths[] = {1, 17, 14, 13, 41};
    if (is_shown(a)) {
        gte_matrix(&view);
        for (s32 i = 0; state >= CRACKING && i < PIECES; i++) quake_draw_piece(a, &PIECE_LIST[i]);
        if (state == BUILDING) quake_build();
        for (s32 i = state_age; state == SURVEYING && i < PIECES; i += 17) quake_survey(i);
        if (state == HEAVING) {
            for (s32 i = 0; i < ZONES && !state_age; i++) quake_restart(i);
            quake_heave(1), quake_throw(a, ROCKS, state_age < 34 ? 6 : 4, NULL), quake_throw(a, DUST, 6, NULL);
            for (s32 k = 0; k < 6 && live[CLODS] < limits[CLODS]; k++) quake_break_off(a);
        }
        if (state == SETTLING ? !quake_heave(0) : ++state_age == lengths[state]) {
            state++, state_age = 0;
            if (state == CRACKING || state == HEAVING) sound_play(SOUND, 0, 128);
        }
        const Action *action = &a->cast->actions[a->action];
        for (const Target *t = action->targets; t < action->targets + action->target_count; t++) {
            Vec *pos = &entities[t->slot].pos;
            if (!a->c) rest_heights[t->slot] = pos->y;
            else if (state >= HEAVING) pos->y = rest_heights[t->slot] + zones[quake_zone_at(pos->x, pos->z)].height;
        }
        if (state == OVER) damage_all(action->targets, action->target_count), retire(a);
    }
    return actor_finish(a);
}

CODE u32 quake_shake(Actor *a) {
    if (state == OVER) retire(a);
    else if (state >= CRACKING) camera_shake[1] = tremor[a->c % 16] * (state >= HEAVING ? 3 : 1);
    return actor_finish(a);
}

CODE u32 quake_emitter(Emitter *e) {
    Actor *a = &e->actor;
    emitter_track_anchor(e), emitter_track_bounds(e);
    if (a->c == 0) {
        actor_anchor(a, &origin), state = BUILDING, state_age = 0, memset(zones, 0, sizeof zones), memset(live, 0, sizeof live);
        child(&queues[SEQUENCES], quake_ground, a), child(&queues[SEQUENCES], quake_shake, a);
    } else if (!a->children) a->root->busy = 0, retire(a);
    return actor_finish(a);
}

CODE u32 quake_root(ActorRoot *root) {
    cursor = (u32 *)(magic_buffer + (root->parity & 1) * 0x14000);
    return tree_step(root, queues, QUEUES, quake_emitter);
}

CODE Queue *quake_init(Cast *cast) {
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[EMITTERS], emitters), QUEUE_INIT(queues[SEQUENCES], sequence_pool);
    QUEUE_INIT(queues[DEBRIS], clods), QUEUE_INIT(queues[SPRITES], bursts);
    return tree_start(&root_queue, quake_root, cast);
}

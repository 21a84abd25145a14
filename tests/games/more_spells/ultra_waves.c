/* The shape of Ultra Waves (154). Family A. A captured screen comes back as 1,080 static quads on a grid that a wave pushes
   in depth. Four emitters share one array of rings, each of which circles its emitter's line of flight. */
#include "idioms.h"
#define CODE FUNCTION(0x607C10)
#define DATA static AT(0xDBAAC8)
#define STATE static AT(0x2404238)
#define SOUND ((const void *)0xDBAAC8)

enum { COLUMNS = 40, ROWS = 27, WARP_FRAMES = 35, DISTANCE = 1280 };
typedef struct { Task task; s16 c, owner; Vec pos, way; s16 angle, colour; } Emitter;
typedef struct { u32 screen; s16 x, y, z, border; } Knot;
typedef struct { const Knot *corners[4]; u32 packets[2][10]; } Cell;

DATA Skirt ring_mesh = SKIRT(0x808080, 170, -30, 200);
DATA Vec starts[4][2] = {{{-200, -100, -150}, {-1100, -300, -3900}}, {{200, -100, -150}, {1100, -300, -3900}},
                         {{-120, 150, -150}, {-500, 150, -4050}}, {{120, 150, -150}, {500, 150, -4050}}};
DATA u32 capture[2][2][4] = {{{0}}};

STATE Root root_pool[2];
STATE Node pool[100];
STATE Mote rings[MOTES];
STATE Knot grid[ROWS + 1][COLUMNS + 1];
STATE Cell cells[ROWS][COLUMNS];
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 arenas[2][0x3000], *cursor, buffer;

CODE void ultra_waves_build(void) {
    for (s32 row = 0; row <= ROWS; row++)
        for (s32 column = 0; column <= COLUMNS; column++) {
            grid[row][column] = (Knot){0, 16 * column - 320, 16 * row - 216, 0, !(row % ROWS) || !(column % COLUMNS)};
            for (s32 k = 0; k < 4 && row < ROWS && column < COLUMNS; k++) {
                Cell *cell = &cells[row][column];
                u32 uv = (column % 16 + (k & 1)) * 8 | (row + (k >> 1)) * 8 << 8 | (k == 1 ? 0x116 + column / 16 * 2 : 0) << 16;
                cell->corners[k] = &grid[row + (k >> 1)][column + (k & 1)];
                cell->packets[0][3 + 2 * k] = cell->packets[1][3 + 2 * k] = uv;
            }
        }
}

/* Sends the far end of the table to a texture, and then returns to the screen. */
INLINE void redirect(u32 *packet, s32 bucket, s32 x, s32 y) {
    packet[1] = 0xE3000000 | x | y << 10, packet[2] = 0xE4000000 | (x + 319) | (y + 215) << 10, packet[3] = 0xE5000000 | x | y << 11;
    link_in_pixels(depth_buckets() + bucket, packet), packet_end(packet, 3);
}

CODE u32 ultra_waves_warp(Node *n) {
    oracle_object(capture, 0), redirect(capture[buffer][0], OT_DEPTHS - 1, 0x180, 0x100);
    oracle_object(capture, 1), redirect(capture[buffer][1], OT_DEPTHS - 200, 0, 224 * buffer);
    oracle_object(NULL, 0);
    s32 swell = sine(n->c * 2048 / WARP_FRAMES), zoom = gte_control.control[GTE_ZOOM];
    gte_set(DISTANCE / 2, GTE_ZOOM);
    gte_matrix(&(Matrix){{{ONE, 0, 0}, {0, ONE, 0}, {0, 0, ONE}}, 0, {0, 0, DISTANCE}});
    for (Knot *k = grid[0]; k < grid[0] + (ROWS + 1) * (COLUMNS + 1); k++) {
        k->z = k->border ? 0 : (sine(22 * isqrt(k->x * k->x + k->y * k->y) - 420 * n->c) * swell >> 12) / 36;
        project_point(&(Vec){k->x, k->y, k->z}, &k->screen);
    }
    gte_set(zoom, GTE_ZOOM);
    for (s32 i = 0; i < ROWS * COLUMNS; i++) {
        Cell *cell = cells[0] + i;
        u32 *packet = cell->packets[buffer];
        packet[1] = 0x2C808080 + (swell >> 7) * 0x010000 - (swell >> 8) * 0x0100;
        for (s32 k = 0; k < 4; k++) packet[2 + 2 * k] = cell->corners[k]->screen;
        oracle_face(cells, i);
        link_flat(depth_buckets() + OT_DEPTHS - 201, packet), packet_end(packet, 9);
    }
    if (draw_only()) return 0;
    return ++n->c >= WARP_FRAMES ? TASK_END : 0;
}

/* Its own renderer: every face of a ring has the ring's one colour. */
CODE void ultra_waves_ring(u32 colour) {
    const Vec *v = ring_mesh.vertices;
    for (s32 i = 0; i < 8; i++) {
        u32 screen[4];
        if (!gte_triangle(&v[i], &v[(i + 1) & 7], &v[8 + i])) continue;
        for (s32 k = 0; k < 3; k++) screen[k] = gte.screen[k];
        if (project_point(&v[8 + ((i + 1) & 7)], &screen[3]) < 0 || polygon_is_off_screen(screen, 4)) continue;
        cursor[1] = 0x2E000000 | colour, cursor[3] = 0x3A400000, cursor[5] = 0x39001F, cursor[7] = 0x0F00, cursor[9] = 0x0F1F;
        for (s32 k = 0; k < 4; k++) cursor[2 + 2 * k] = screen[k];
        oracle_face(&ring_mesh, i);
        link_projected(bucket_at(depth_buckets(), gte_order_four(), 2), cursor);
        cursor = packet_end(cursor, 9);
    }
}

/* A ring's pos.pad is its angle about the line of flight, and v.pad its distance from it. */
CODE u32 ultra_waves_emitter(Emitter *e) {
    Vec32 way = {e->way.x, e->way.y, e->way.z}, axis;
    Matrix facing = identity, m = identity;
    matrix_about_axis(angle_between(&(Vec32){0, -ONE, 0}, &way, &axis), &facing, &axis);
    s32 alive = 0;
    for (Mote *r = rings; r < rings + MOTES; r++) {
        if (!(r->owner & e->owner)) continue;
        Vec at = {r->v.pad, 0, 0};
        matrix_xyz(&(Vec){0, r->pos.pad, 0}, &m), matrix_compose(&facing, &m, &m);
        matrix_rotate(&m, &at, &at), vec_add(&at, &r->pos);
        place(&m, &at, r->size, r->size, r->size);
        u32 hue = 0;
        for (s32 i = 0; i < 3; i++) hue |= (128 + sine(256 * r->colour + 1365 * i) / 40) << 8 * i;
        oracle_object(r, 0), ultra_waves_ring(dimmed(hue, max(r->age - 6, 0) * 682));
        if (draw_only()) continue;
        r->colour = (r->colour + 1) & 15, r->size += r->size / 6, r->pos.pad += 330, r->v.pad += 22, vec_add(&r->pos, &r->v);
        if (++r->age >= 12) r->owner = 0;
        else alive++;
    }
    if (draw_only()) return 0;
    Mote *r = e->c <= 20 ? mote_take(rings, e->owner) : NULL;
    if (r) {
        r->pos = e->pos, r->pos.pad = e->angle, r->colour = e->colour++ & 15, r->size = 1500;
        vec_set(&r->v, e->way.x * 150 / ONE, e->way.y * 150 / ONE, e->way.z * 150 / ONE), e->angle += 450;
    }
    return e->c++ >= 12 && !alive ? TASK_END : 0;
}

CODE u32 ultra_waves_director(Node *n) {
    if (draw_only()) return 0;
    const Entity *caster = &entities[cast->caster];
    if (n->c == 0) ultra_waves_build(), entity_centre(caster, &n->pos);
    for (s32 k = 0; k < 4 && n->c == 1; k++) {
        Emitter *e = spawn(&queue, ultra_waves_emitter);
        matrix_rotate(&caster->matrix, &starts[k][0], &e->pos), vec_add(&e->pos, &n->pos);
        matrix_rotate(&caster->matrix, &starts[k][1], &e->way), normalise_short(&e->way, &e->way);
        e->owner = 1 << 2 * k, e->angle = rand() & 0xFFF, e->colour = 4 * k;
    }
    if (n->c == 1) sound_play(SOUND, 0, 128);
    if (n->c == 8) spawn(&queue, ultra_waves_warp);
    if (n->c == 36) damage_all(cast->actions->targets, cast->actions->target_count);
    return ++n->c > 40 ? TASK_END : 0;
}

/* Stands for the wait for the battle's textures, which keeps the effect alive after its last picture. */
CODE u32 ultra_waves_linger(Root *root) { return ++root->counter >= 3 ? TASK_END : 0; }

CODE u32 ultra_waves_root(Root *root) {
    cursor = arenas[buffer = root->counter++ & 1];
    if (queue_run(&queue)) return 0;
    return spawn(&root_queue, ultra_waves_linger), TASK_END;
}

CODE Queue *ultra_waves_init(Cast *context) {
    cast = context;
    memset(rings, 0, sizeof rings);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, ultra_waves_root), queue_add(&queue, ultra_waves_director);
    return &root_queue;
}

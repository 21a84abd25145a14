/* The shape of Doomtrain (191). Two domes turn and morph in the camera's space, under a projection of their own. Cinders fill
   an array of 590 and die in waves. Two gates fall and rock, rows of alike puffs light the track, and the train runs down it. */
#include "common.h"
#define CODE FUNCTION(0x63E730)
#define DATA static AT(0xE33E40)
#define STATE static AT(0x24FBD68)
#define SOUND ((const void *)0xE33E40)

enum { FRAMES = 140, CINDERS = 590, PUFFS = 170, LAMPS = 1, WAKE = 2, STEAM = 4 };
typedef struct { Mote cinders[CINDERS], puffs[PUFFS + 1]; } Records;
#define RECORDS ((Records *)RECORD_MEMORY)

DATA Sequence puff_sequence = {8, 1, 0x17, 330, 12};
DATA Spindle gate_mesh = SPINDLE(0x30B0C0, 70, 1500);
DATA Cone post_mesh = CONE(0x606060, -1500, 160, 0);
DATA Clip clips[] = {{{40, 30, 20, -20}, 24, SWAY(12)}};
DATA Lathe domes[2] = {
    {0x3E, 10, 7, 1, 0x604050, {{20, -900}, {420, -760}, {760, -420}, {880, 0}, {760, 420}, {420, 760}, {20, 900}}},
    {0x3E, 10, 7, 1, 0x604050, {{90, -700}, {600, -660}, {620, -260}, {990, 90}, {600, 330}, {560, 820}, {60, 1000}}},
};
DATA Polygon cinder_polygon = {0x2E, .uv = {0xC0A0, 0xC0C0, 0xE0A0, 0xE0C0}, 0x3EE4, 0x36};
DATA Shot shots[] = {
    {0, 1, {{600, -900, -1500}, {-900, -1500, -600}}, {{0, -900, 3000}, {0, -600, 6000}}},
    {46, 0, {{2400, -700, 2000}, {1800, -1000, 9200}}, {{0, -700, 12000}, {0, -700, 14000}}},
    {78, 1, {{4200, -1600, 2600}, {4600, -2200, 1200}}, {{0, -800, 11000}, {0, -600, -1500}}},
    {112, 0, {{-2500, -2500, 6500}, {-3000, -3400, 7500}}, {{0, -600, 0}, {0, -600, 0}}},
    {FRAMES},
};

STATE Root root_pool[1];
STATE Node pool[100];
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE Vec origin;
STATE Matrix frame;
STATE Mesh *shapes[3];

INLINE Node *add(void *tick, s32 index, Vec pos) {
    Node *n = spawn(&queue, tick);
    return n->index = index, n->pos = pos, n;
}

/* `pos` holds its angles, and `angle` the phase of its morph. Both domes blend into the same mesh. */
CODE u32 doomtrain_sky(Node *n) {
    Matrix m;
    for (s32 i = 0; i < domes->sides * domes->rings; i++)
        vec_mix(&shapes[2]->vertices[i], &shapes[0]->vertices[i], &shapes[1]->vertices[i], (sine(n->angle) + ONE) / 2);
    matrix_xyz(&n->pos, &m), m.t = (Vec32){0, 0, 0x120}, matrix_scale(&m, &(Vec32){n->scale, n->scale, n->scale});
    gte_matrix(&m), gte_set(0x120, GTE_ZOOM);
    MeshHeader *header = mesh_begin(shapes[2], MESH_TRANSLUCENT | MESH_TWO_SIDED);
    mesh_fade_to_black(header, clamp(max(16 - n->c, n->c - 112) * 256, 0, ONE));
    frame_cursor = draw_mesh(header, depth_buckets() + 4100, 6, frame_cursor);
    scratch_free(sizeof *header), gte_set(camera_zoom, GTE_ZOOM);
    if (draw_only()) return 0;
    n->pos.y += n->spin, n->pos.z += n->extra[0], n->angle += n->step;
    return ++n->c >= 128 ? TASK_END : 0;
}

/* Three corners are projected, and the fourth is made from two of them. */
CODE u32 doomtrain_cinders(Node *n) {
    s32 alive = 0, wanted = n->c < 68 ? 28 : 0;
    Polygon polygon = cinder_polygon;
    for (Mote *m = RECORDS->cinders; m < RECORDS->cinders + CINDERS; m++) {
        if (!m->owner) continue;
        face_camera(&frame, &m->pos, m->size), oracle_object(m, 0), alive++;
        if (gte_triangle(&(Vec){-128, -128}, &(Vec){128, -128}, &(Vec){-128, 128})) {
            u32 screen[4] = {gte.screen[0], gte.screen[1], gte.screen[2], (gte.screen[1] & 0xFFFF) | (gte.screen[2] & 0xFFFF0000)};
            polygon.colours[0] = grey(sine(m->age * 32) >> 5);
            frame_cursor = quad_link(&polygon, screen, bucket_at(depth_buckets(), gte.depth[3], 4), frame_cursor);
        }
        if (draw_only()) continue;
        vec_add(&m->pos, &m->v);
        if (++m->age >= 64) m->owner = 0;
    }
    if (draw_only()) return 0;
    for (Mote *m = RECORDS->cinders; m < RECORDS->cinders + CINDERS && wanted; m++) {
        if (m->owner) continue;
        *m = (Mote){1, 0, 0, 0x600 + roll(0x600)}, oracle_birth(m), wanted--;
        vec_random(&m->pos, 9000, 5000, 11000), m->pos.z += 6000, vec_random(&m->v, 24, 24, 24);
    }
    return n->c++ && !alive ? TASK_END : 0;
}

/* `index` is its side. The arm falls for 20 frames, and then rocks each way in turn. */
CODE u32 doomtrain_gate(Node *n) {
    Matrix m = identity;
    matrix_move_to(&m, &n->pos), matrix_compose(&frame, &m, &m), gte_matrix(&m), mesh_with_fade(&post_mesh, 0, &frame_cursor);
    matrix_zyx(&(Vec){0, 0, n->angle * n->index}, &m), matrix_move_to(&m, &(Vec){n->pos.x, -900, n->pos.z});
    matrix_compose(&frame, &m, &m), gte_matrix(&m), mesh_with_fade(&gate_mesh, 0, &frame_cursor);
    if (draw_only()) return 0;
    if (n->c >= 10 && n->c < 30) n->angle -= 51;
    if (n->c >= 30 && n->c < 36) n->angle += (n->c & 1 ? -10 : 10) * (36 - n->c);
    return ++n->c >= 44 ? TASK_END : 0;
}

/* The second of a pair takes the next record, in use or not. */
INLINE void pair_start(const Node *n, s32 gap) {
    Mote *m = RECORDS->puffs;
    while (m < RECORDS->puffs + PUFFS && m->owner) m++;
    for (s32 side = 0; side < 2 && m < RECORDS->puffs + PUFFS; side++) {
        m[side] = (Mote){n->index, 0, 0, n->scale, n->pos, {0, 0, n->step}}, oracle_birth(&m[side]);
        m[side].pos.x += side ? gap : -gap;
    }
}

/* `index` is its bit in the records, and `extra[0]` its life. Steam dies one by one; the other puffs loop until it ends. */
CODE u32 doomtrain_puffs(Node *n) {
    s32 ends = n->c + 1 >= n->extra[0];
    SpriteHeader *header = sprite_begin(&puff_sequence, 0, SPRITE_ADDITIVE);
    for (Mote *m = RECORDS->puffs; m <= RECORDS->puffs + PUFFS; m++) {
        if (!(m->owner & n->index)) continue;
        face_camera(&frame, &m->pos, m->size), header->frame = m->age % 8;
        oracle_object(m, 0), sprite_draw(header, &frame_cursor);
        if (draw_only()) continue;
        vec_add(&m->pos, &m->v), m->age++;
        if (n->index == STEAM) m->pos.y -= 70, m->size += 260;
        if (ends || (n->index == STEAM && m->age >= 8)) m->owner = 0;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    s32 pairs = n->index == LAMPS ? n->c <= 11 : n->index == WAKE ? 20 * !n->c : !ends;
    for (s32 k = 0; k < pairs; k++) {
        if (n->index == STEAM) vec_set(&n->pos, either_way(200), -1500, CREATURE->entity.pos.z - origin.z);
        pair_start(n, n->index == LAMPS ? 900 : n->index == WAKE ? 2000 : 200 + roll(200)), n->pos.z += n->spin;
    }
    return n->c++, ends ? TASK_END : 0;
}

INLINE void puffs_add(s32 bit, s32 z, s32 spacing, s32 drift, s32 size, s32 life) {
    Node *n = add(doomtrain_puffs, bit, (Vec){0, -200, z});
    n->spin = spacing, n->step = drift, n->scale = size, n->extra[0] = life;
}

/* It is put back at the cut, and comes on faster. */
CODE u32 doomtrain_train(Node *n) {
    Vec at = vec_sum(origin, (Vec){0, -700, n->c < 32 ? 19000 - 200 * n->c : 17000 - 520 * (n->c - 32)});
    creature_place(CREATURE, &at, 0), matrix_scale(&CREATURE->entity.matrix, &(Vec32){ONE, ONE, 2 * ONE});
    frame_cursor = creature_draw(CREATURE, frame_cursor);
    if (draw_only()) return 0;
    creature_advance(CREATURE);
    if (n->c == 1) puffs_add(STEAM, 0, 0, 60, 0xA00, 72);
    return ++n->c >= 80 ? TASK_END : 0;
}

CODE u32 doomtrain_timeline(Node *n) {
    frame = identity, matrix_move_to(&frame, &origin), matrix_compose(&view, &frame, &frame);
    if (draw_only()) return 0;
    s32 c = n->c++;
    camera_follow(shots, c, origin), darken(c, FRAMES, ONE);
    if (c >= 46 && c < 78) camera_zoom += 5 * (c - 46), camera_roll = 4 * (c - 46);
    if (c >= 110 && c < 120) camera_shake[0] = either_way(90), camera_shake[1] = either_way(90);
    for (s32 k = 0; k < 2 && c == 2; k++) {
        Node *sky = add(doomtrain_sky, k, (Vec){0});
        vec_random(&sky->pos, 2048, 2048, 2048), sky->spin = (k ? 1 : -1) * (4 + roll(8)), sky->extra[0] = 2 + roll(4);
        sky->scale = 0xB80 + 0x80 * k, sky->step = 36 + 24 * k + roll(24);
        add(doomtrain_gate, k ? 1 : -1, (Vec){k ? 1600 : -1600, 0, 3500});
    }
    if (c == 4) add(doomtrain_cinders, 0, origin), sound_play(SOUND, 0, 128);
    if (c == 24) puffs_add(LAMPS, 2000, 1500, 0, ONE, 66);
    if (c == 46) add(doomtrain_train, 0, origin);
    if (c == 84) puffs_add(WAKE, 17000, -1400, 500, 0x1400, 26);
    if (c == 110) screen_fade(0, 1, 4, 128);
    if (c == 0 || c == FRAMES - 1) summon_hide_party(!c);
    if (c == 130) damage_targets(cast);
    return n->c >= FRAMES ? TASK_END : 0;
}

CODE u32 doomtrain_root(Root *root) {
    summon_view(), root->counter++;
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *doomtrain_init(Cast *context) {
    u8 *memory = MESH_MEMORY;
    cast = context, origin = summon_origin(cast);
    for (s32 i = 0; i < 3; i++) shapes[i] = lathe_build(&domes[i & 1], &memory);
    memset(RECORDS, 0, sizeof *RECORDS), creature_build(CREATURE, 8, 240, 260, clips), camera_follow(shots, 0, origin);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    spawn(&root_queue, doomtrain_root), spawn(&queue, doomtrain_timeline);
    return &root_queue;
}

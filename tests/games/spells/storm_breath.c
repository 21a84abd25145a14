/* The shape of Storm Breath (11). Family B. A sheet's static vertices are rewritten as a wave while its texture scrolls,
   gusts are keyframe players that travel, and leaves hang on a linked list whose newest comes first. */
#include "player.h"
#define CODE FUNCTION(0x6F4000)

enum { COLUMNS = 10, ROWS = 6 };
typedef struct Leaf { struct Leaf *next; s16 age, phase; Vec pos; s16 speed, size; } Leaf;
typedef struct { Task task; s16 c, action; Vec from, to; } Breath;
typedef struct { Task task; Vec pos, v; u8 player[0x560]; } Gust;

static const Sequence leaf_sequence = {8, 1, 0x1D, 80, 0};

static CycleRoot root_pool[1];
static Queue root_queue, breaths, gusts;
static Vec sheet[ROWS + 1][COLUMNS + 1];
static Leaf leaf_pool[48], *leaves, *spare_leaves;
static Cast *cast;
static u32 *cursor;

CODE u32 storm_breath_gust(Gust *g) {
    PartArgs args = {identity, {2048, 2048, 2048}, 1, (Skirt *)(magic_buffer + 0x3800), &cursor};
    matrix_move_to(&args.m, &g->pos), matrix_compose(&view, &args.m, &args.m);
    g->pos.x += g->v.x, g->pos.z += g->v.z;
    return player_play((Player *)g->player, player_draw_part, &args, 0) > 20 ? 0 : TASK_END;
}

CODE void storm_breath_sheet(const Breath *b) {
    s32 reach = min(b->c, 12) * ONE / 12, level = min(min(b->c, 44 - b->c), 8) << 4;
    for (s32 row = 0; row <= ROWS; row++)
        for (s32 column = 0; column <= COLUMNS; column++) {
            s32 t = reach * column / COLUMNS;
            vec_set(&sheet[row][column], b->from.x + ((b->to.x - b->from.x) * t >> 12) + (row - ROWS / 2) * (60 + 30 * column),
                    b->from.y + (sine(500 * column + 300 * row - 380 * b->c) * column >> 7), b->from.z + ((b->to.z - b->from.z) * t >> 12));
        }
    gte_matrix(&view);
    for (s32 n = 0; n < ROWS * COLUMNS; n++) {
        const Vec *v = &sheet[n / COLUMNS][n % COLUMNS];
        u32 uv = (n % COLUMNS * 16 + 5 * b->c) % 192 | n / COLUMNS * 32 << 8;
        if (!gte_triangle(v, v + 1, v + COLUMNS + 1)) continue;
        for (s32 i = 0; i < 3; i++) cursor[2 + 2 * i] = gte.screen[i];
        gte_load(v + COLUMNS + 2), gte_project();
        cursor[1] = 0x2E000000 | grey(level), cursor[8] = gte.screen[2];
        cursor[3] = uv | 0x3C00 << 16, cursor[5] = (uv + 16) | 0x3B << 16, cursor[7] = uv + 0x2000, cursor[9] = uv + 0x2010;
        link_projected(bucket_at(depth_buckets(), gte_order_four(), 2), cursor);
        cursor = packet_end(cursor, 9);
    }
}

CODE u32 storm_breath_breath(Breath *b) {
    storm_breath_sheet(b);
    Gust *g = b->c % 12 == 1 && b->c < 30 ? add_zeroed(&gusts, storm_breath_gust) : NULL;
    if (g) {
        g->pos = b->from, vec_set(&g->v, (b->to.x - b->from.x) / 36, 0, (b->to.z - b->from.z) / 36);
        ((Player *)g->player)->animation = &hoops_animation;
    }
    for (s32 n = 0; n < 2 && b->c < 34 && spare_leaves; n++) {
        Leaf *l = spare_leaves;
        spare_leaves = l->next;
        *l = (Leaf){leaves, 0, rand() & 0xFFF, b->from, -200 - (rand() & 127), 3000 + (rand() & 2047)};
        scatter(&l->pos, 900), leaves = l;
    }
    if (b->c == 0) sound_play(&leaf_sequence, 0, 128);
    if (b->c == 36) damage_all(cast->actions[b->action].targets, cast->actions[b->action].target_count);
    return ++b->c >= 44 ? TASK_END : 0;
}

CODE void storm_breath_leaves(void) {
    for (Leaf **link = &leaves, *l; (l = *link);) {
        billboard(&(Vec){l->pos.x, l->pos.y + (sine(l->phase + 300 * l->age) >> 4), l->pos.z}, l->size, 0);
        sprite_end(sprite_begin(&leaf_sequence, l->age & 7, 0), &cursor);
        l->pos.z += l->speed;
        if (++l->age < 18 + (l->phase & 7)) link = &l->next;
        else *link = l->next, l->next = spare_leaves, spare_leaves = l;
    }
}

CODE u32 storm_breath_root(CycleRoot *r) {
    cursor = (u32 *)(magic_buffer + (r->toggle ? 0x4000 : 0x24000));
    r->toggle = !r->toggle;
    if (!r->started) {
        queue_init(&breaths, magic_buffer, sizeof(Breath), 3);
        queue_init(&gusts, magic_buffer + 0x100, sizeof(Gust), 8);
        leaves = spare_leaves = NULL, r->started = 1;
        for (Leaf *l = leaf_pool; l < leaf_pool + COUNT(leaf_pool); l++) l->next = spare_leaves, spare_leaves = l;
    }
    if (r->c == 1 && r->action <= last_action(cast)) {
        Breath *b = add_zeroed(&breaths, storm_breath_breath);
        b->action = r->action++;
        entity_centre(&entities[cast->caster], &b->from), centre_of_targets(&cast->actions[b->action], &b->to);
    }
    s32 alive = queue_run(&breaths) + queue_run(&gusts);
    storm_breath_leaves();
    if (!alive && !leaves && r->action > last_action(cast)) return TASK_END;
    if (++r->c >= 50) r->c = 0;
    return 0;
}

CODE Queue *storm_breath_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool);
    queue_add(&root_queue, storm_breath_root);
    return &root_queue;
}

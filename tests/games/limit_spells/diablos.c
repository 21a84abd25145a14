/* The shape of Diablos (325). One node draws all. Puffs are drawn into a growing ball, and are run ahead or moved at the cuts.
   The ball turns into a flipbook of meshes. Bolts then take the puffs' memory, and a falling well squashes the targets. */
#include "common.h"
#define CODE FUNCTION(0x654210)
#define DATA static AT(0xFD6B6C)
#define STATE static AT(0x250517C)
#define SOUND ((const void *)0xFD6B6C)

enum { HIGH = 20, LOW = 40, HATCHES = 58, BOLTS = 76, FALLS = 108, LANDS = 136, FRAMES = 148 };
enum { PUFFS = 160, JOINTS = 512, CHAINS = 64, PAGES = 9 };
typedef struct { s16 life, age, radius, angle; Vec pos; } Puff;
typedef struct Joint { struct Joint *older; s16 light; Vec pos; } Joint;
typedef struct { Joint *newest; s16 budget; Vec pos, v; } Chain;
typedef union { Puff puffs[PUFFS]; struct { Joint joints[JOINTS]; Chain chains[CHAINS]; }; } Records;
#define RECORDS ((Records *)RECORD_MEMORY)

DATA Sequence puff_sequence = {4, 1, 0x1A, 150, 25};
DATA Clip clips[] = {{{260, 140, -110, 90}, 24, SWAY(35)}};
DATA Lathe ball = {0x34, 10, 7, 1, 0x503040, {{20, -800}, {400, -690}, {690, -400}, {800, 0}, {690, 400}, {400, 690}, {20, 800}}};
DATA Shot shots[] = {
    {0, 0, {{0, -1800, 6500}, {0, -1800, 6500}}, {{0, -3000, 0}, {0, -3000, 0}}},
    {HIGH, 0, {{0, -13000, 4600}, {0, -13000, 4600}}, {{0, -12000, 0}, {0, -12000, 0}}},
    {LOW, 0, {{-1400, -8500, 3200}, {2300, -8700, 2600}}, {{500, -5600, -300}, {-500, -6000, 0}}},
    {HATCHES, 1, {{0, -5800, 2400}, {0, -4900, 4400}}, {{0, -6000, 0}, {0, -6100, 0}}},
    {BOLTS + 14, 0, {{-2400, -4200, 3300}, {-1200, -4400, 3900}}, {{0, -6300, 0}, {0, -6500, 0}}},
    {FALLS, 1, {{0, -500, 9500}, {0, -900, 5500}}, {{0, -4500, 0}, {0, -900, 0}}},
    {FRAMES},
};

STATE Root root_pool[1];
STATE Node pool[1];
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE Vec origin;
STATE Mesh *pages[PAGES];
STATE s32 next_joint;
STATE u32 *cursor;

/* Starts `count` puffs, and winds all towards the axis. */
CODE void diablos_puffs_step(s32 count, s32 y, s32 rise) {
    for (Puff *p = RECORDS->puffs; p < RECORDS->puffs + PUFFS; p++) {
        if (!p->life && count) {
            count--, oracle_birth(p);
            p->life = 24 + roll(16), p->age = roll(4), p->radius = 2200 + roll(1500), p->angle = roll(ONE), p->pos.y = y + either_way(900);
        }
        if (!p->life) continue;
        p->life--, p->age++, p->radius -= p->radius / 14, p->angle += 190 - p->radius / 24;
        p->pos = vec_sum(origin, on_circle(p->angle, p->radius, p->pos.y - rise));
    }
}

CODE void diablos_puffs_draw(void) {
    for (Puff *p = RECORDS->puffs; p < RECORDS->puffs + PUFFS; p++)
        if (p->life) oracle_object(p, 0), flipbook(&puff_sequence, p->age % 4, &p->pos, min(p->life * 600, ONE), &cursor);
}

/* A chain's head wanders, and leaves two joints a frame in a ring. Joints drift up and dim. */
CODE void diablos_bolts_step(s32 count, const Vec *from) {
    for (Joint *j = RECORDS->joints; j < RECORDS->joints + JOINTS; j++) j->light = max(j->light - 20, 0), j->pos.y -= 12;
    for (Chain *c = RECORDS->chains; c < RECORDS->chains + CHAINS; c++) {
        if (c->newest && !c->newest->light) c->newest = NULL;
        if (!c->newest && count) count--, c->budget = 10 + roll(8), c->pos = *from, vec_random(&c->v, 170, 130, 170);
        for (s32 k = 0; k < 2 && c->budget; k++, c->budget--) {
            Joint *j = &RECORDS->joints[next_joint++ % JOINTS];
            *j = (Joint){c->newest, 200, c->pos}, oracle_birth(j), c->newest = j;
            scatter(&c->v, 110), vec_add(&c->pos, &c->v);
        }
    }
}

/* A piece belongs to the newer of its two joints. Its width is laid out on the screen. */
CODE void diablos_bolts_draw(void) {
    gte_matrix(&view);
    for (Chain *c = RECORDS->chains; c < RECORDS->chains + CHAINS; c++) {
        for (Joint *j = c->newest; j && j->older; j = j->older) {
            if (!j->older->light) {
                j->older = NULL;
                break;
            }
            u32 a, b;
            s32 near = project_point(&j->pos, &a), far = project_point(&j->older->pos, &b);
            if (near <= 0 || far <= 0) continue;
            s32 dx = (s16)b - (s16)a, dy = (s16)(b >> 16) - (s16)(a >> 16), length = max(isqrt(dx * dx + dy * dy), 1);
            s32 width = min(70000 / near, 80), x = -dy * width / length, y = dx * width / length;
            Polygon polygon = {0x3A};
            u32 screen[4];
            for (s32 i = 0; i < 4; i++) {
                s32 end = i < 2 ? a : b, sign = i & 1 ? 1 : -1;
                screen[i] = (u16)(end + sign * x) | ((end >> 16) + sign * y) << 16;
                polygon.colours[i] = (i < 2 ? j : j->older)->light * 0x010001;
            }
            s32 words = polygon_write(cursor, &polygon, screen, 0);
            oracle_object(j, 0), link_with_depths(bucket_at(depth_buckets(), near, 4), cursor, near, near, far, far);
            cursor = packet_end(cursor, words);
        }
    }
}

INLINE void ball_draw(s32 part, s32 page, s32 y, s32 yaw, s32 width, s32 height) {
    place_turned(matrix_zyx, 0, yaw, &(Vec){origin.x, y, origin.z}, width, height, width);
    oracle_object(NULL, part), mesh_end(mesh_begin(pages[page], part > 1 ? MESH_TRANSLUCENT | MESH_TWO_SIDED : 0), &cursor);
}

/* Three shells of one mesh, and below them the targets, drawn flatter in the engine's place. */
CODE void diablos_well(s32 c) {
    s32 y = mix(-6000, -300, sine(sine(c * 1024 / (LANDS - FALLS)) / 4));
    for (s32 k = 0; k < 3; k++) ball_draw(2 + k, 0, y, c * (k & 1 ? -130 : 70 + 40 * k), 6000 + 2200 * k, 5000 + 600 * k);
    for (s32 i = 0; i < cast->actions[0].target_count; i++) {
        Entity *target = &entities[first_target(cast, 0)[i].slot], flat = *target;
        target->flags = c < LANDS - FALLS - 1 ? target->flags | ENTITY_HIDDEN : target->flags & ~ENTITY_HIDDEN;
        matrix_scale(&flat.matrix, &(Vec32){ONE, clamp(-2 * y, 700, ONE), ONE});
        oracle_object(target, 0), frame_cursor = draw_model(&flat, flat.anim.model, depth_buckets(), 4, frame_cursor);
    }
}

CODE u32 diablos_timeline(Node *n) {
    s32 c = n->c++;
    Vec heart = {origin.x, -6000, origin.z};
    darken(c, FRAMES, ONE);
    if (c >= HIGH && c < HATCHES) ball_draw(1, 0, c < LOW ? -12000 : -6000, 0, (c - HIGH) * 107 + 34, (c - HIGH) * 107 + 34);
    if (c >= HATCHES && c < BOLTS) ball_draw(1, (c - HATCHES) % PAGES, -6000, 0, ONE, ONE);
    if (c >= BOLTS - 6 && c < FALLS) {
        creature_place(CREATURE, &(Vec){heart.x, -6000 + 25 * min(c - BOLTS + 6, 20), heart.z}, 12 * c);
        frame_cursor = creature_draw(CREATURE, frame_cursor), creature_advance(CREATURE);
    }
    if (c < HATCHES) diablos_puffs_draw();
    if (c >= BOLTS && c < FALLS) diablos_bolts_step(2, &heart), diablos_bolts_draw();
    if (c >= FALLS && c < LANDS) diablos_well(c - FALLS);
    oracle_object(NULL, 5);
    if (c >= LANDS - 4) cursor = tile(0xFFFFFF, c < LANDS ? (c - LANDS + 5) * 1024 : (FRAMES - 1 - c) * 340, cursor);

    /* The camera's code also moves the puffs, so that both change on the same frame. */
    camera_follow(shots, c, origin);
    if (c >= BOLTS + 14 && c < FALLS) camera_roll = -256;
    if (c == HIGH || c == HATCHES) memset(RECORDS, 0, sizeof *RECORDS);
    for (s32 k = 0; k < 19 && c == HIGH; k++) diablos_puffs_step(4, -12000, 0);
    for (s32 i = 0; i < PUFFS && c == LOW; i++) RECORDS->puffs[i].pos.y += 6000;
    if (c < HATCHES) diablos_puffs_step(c < LOW ? 4 : 0, c < HIGH ? -1800 : -12000, c < HIGH ? 110 : 0);
    if (c == 0 || c == FALLS) sound_play(SOUND, 0, 128);
    if (c == LANDS) damage_targets(cast);
    return n->c >= FRAMES ? TASK_END : 0;
}

CODE u32 diablos_root(Root *root) {
    summon_view(), cursor = arena(root->counter);
    if (root->counter == 2) spawn(&queue, diablos_timeline);
    return root->counter++ < 2 || queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *diablos_init(Cast *context) {
    u8 *memory = MESH_MEMORY;
    cast = context, origin = summon_origin(cast), next_joint = 0;
    for (s32 page = 0; page < PAGES; page++) {
        pages[page] = lathe_build(&ball, &memory);
        for (s32 i = 0; i < ball.sides * ball.rings; i++) pages[page]->vertices[i].y += (sine(i * 900 + page * ONE / PAGES) - sine(i * 900)) / 50;
    }
    memset(RECORDS, 0, sizeof *RECORDS), creature_build(CREATURE, 7, 280, 120, clips), camera_follow(shots, 0, origin);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    spawn(&root_queue, diablos_root);
    return &root_queue;
}

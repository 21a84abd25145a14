/* The shape of Sand Storm (155). Family A. A funnel of 288 alike quads is drawn twice, one inside the other, and spins by
   most of a side a frame, while another task bends its vertices. It wanders, then races round a loop. Two arrays of dust. */
#include "common.h"
#define CODE FUNCTION(0x606CF0)
#define DATA static AT(0xDB7DC4)
#define STATE static AT(0x23F07F0)
#define SOUND ((const void *)0xDBA8F8)

enum { RINGS = 19, SIDES = 16, SAMPLES = 34, FRAMES = 60 };
typedef struct { Task task; s16 c, unused[2], height, unused_14, growth, angle, spin, sway, swaying, phase, pace; } Funnel;
SIZE_IS(Funnel, sizeof(Node));

DATA Sequence skirt_sequence = {14, 1, 0x1B, 240, 14}, grain_sequence = {10, 1, 0x1C, 150, 4};

STATE Root root_pool[1];
STATE Node pool[100];
STATE Mote skirt[MOTES], grains[MOTES];
STATE Vec start, goal, foot, flanks[2], behind, loop[SAMPLES], straight[RINGS][SIDES];
STATE TUBE_OF(RINGS, SIDES) funnel;
STATE u32 arenas[2][0x2000];
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 *cursor;

/* It draws nothing, and rewrites the vertices even under draw-only. */
CODE u32 sand_storm_wave(Node *n) {
    for (s32 ring = 0; ring < RINGS; ring++) {
        Vec offset = {0};
        vec_step(&offset, &(Vec){cosine(n->angle + 300 * ring), 0, sine(n->angle + 300 * ring)}, 15 * ring);
        for (s32 i = 0; i < SIDES; i++) funnel.vertices[ring][i] = straight[ring][i], vec_add(&funnel.vertices[ring][i], &offset);
    }
    if (draw_only()) return 0;
    n->angle += n->spin;
    return ++n->c >= FRAMES ? TASK_END : 0;
}

CODE void sand_storm_plan_loop(void) {
    s32 far = magnitude(flanks[1].x - foot.x) > magnitude(flanks[0].x - foot.x);
    Vec controls[6] = {foot, {0}, flanks[!far], behind, flanks[far], foot};
    vec_mix(&controls[1], &foot, &flanks[far], ONE / 2);
    for (s32 i = 0; i < SAMPLES; i++) curve_point(controls, 6, i * ONE / (SAMPLES - 1), &loop[i]);
}

CODE u32 sand_storm_funnel(Funnel *f) {
    s32 fade = max(max(ONE - 682 * f->c, (f->c - 52) * 512), 0);
    if (f->c < 30) {
        Vec aside = {sine(f->phase) * f->sway >> 12};
        matrix_rotate(&entities[cast->caster].matrix, &aside, &aside);
        vec_mix(&foot, &start, &goal, f->c * ONE / 29), vec_add(&foot, &aside), foot.y = 0;
    } else foot = loop[f->c - 30];
    for (s32 inner = 0; inner < 2; inner++) {
        s32 width = inner ? 6600 : 2 * ONE;
        place_turned(matrix_zyx, 0, f->angle, &foot, width, f->height, width);
        oracle_object(NULL, inner), mesh_with_fade(&funnel, inner ? (ONE + fade) / 2 : fade, &cursor);
    }
    if (draw_only()) return 0;
    if (f->c < 10) f->height += f->growth, f->growth -= f->growth >> 4;
    f->angle += f->spin, f->sway += f->swaying, f->phase += f->pace, f->pace -= f->pace >> 5;
    if (f->c == 29) sand_storm_plan_loop();
    return ++f->c >= FRAMES ? TASK_END : 0;
}

CODE u32 sand_storm_skirt(Node *n) {
    s32 alive = 0;
    EACH_MOTE(m, skirt, 1) {
        flipbook(&skirt_sequence, m->age, &m->pos, m->size, &cursor);
        if (lives_on(m, skirt_sequence.frames)) vec_add(&m->pos, &m->v), vec_drag(&m->v, 3), alive++;
    }
    if (draw_only()) return 0;
    NEW_MOTES(m, skirt, 1, n->c <= 52 ? 3 : 0) {
        s32 angle = roll(ONE);
        Vec out = {cosine(angle), 0, sine(angle)};
        m->size = 0x700 + roll(0xA00), m->pos = foot, vec_step(&m->pos, &out, 150 + roll(200)), vec_step(&m->v, &out, 60 + roll(150));
    }
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

/* A grain circles the place of its birth. `v` is its radius, the radius's growth, its angle and its spin; `pos.pad` is its climb. */
CODE u32 sand_storm_grains(Node *n) {
    s32 alive = 0;
    EACH_MOTE(m, grains, 1) {
        Vec pos = m->pos;
        vec_step(&pos, &(Vec){cosine(m->v.z), 0, sine(m->v.z)}, m->v.x), flipbook(&grain_sequence, m->age / 2, &pos, m->size, &cursor);
        if (!lives_on(m, 2 * grain_sequence.frames)) continue;
        m->pos.y += m->pos.pad, m->pos.pad += m->pos.pad >> 4, m->v.x += m->v.y, m->v.y -= m->v.y >> 3, m->v.z += m->v.pad, alive++;
    }
    if (draw_only()) return 0;
    NEW_MOTES(m, grains, 1, n->c <= 40 ? 5 : 0) {
        m->size = 0x400 + roll(0x600), m->pos = foot, m->pos.y = -50 - roll(400), m->pos.pad = -50 - roll(120);
        m->v.x = m->v.y = 120 + roll(240), m->v.z = roll(ONE), m->v.pad = -20 - roll(110);
    }
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

CODE u32 sand_storm_director(Node *d) {
    if (draw_only()) return 0;
    if (d->c == 0) entity_centre(&entities[cast->caster], &start), targets_centre(cast, &goal), start.y = goal.y = 0;
    if (d->c == 1) {
        Node *wave = spawn(&queue, sand_storm_wave);
        wave->angle = roll(ONE), wave->spin = -70 - roll(70);
        Funnel *f = spawn(&queue, sand_storm_funnel);
        f->height = f->growth = 1024, f->angle = roll(ONE), f->spin = 140 + 2 * roll(70), f->sway = either_way(50);
        f->swaying = (20 + roll(40)) * (f->sway < 0 ? -1 : 1), f->pace = 190 + roll(150);
        for (s32 i = 0; i < 2; i++) flanks[i] = goal, flanks[i].x += (4000 + roll(2600)) * (2 * i - 1), flanks[i].z += either_way(650);
        behind = goal, behind.x += either_way(1300), behind.z += 600 + roll(1300), sound_play(SOUND, 0, 128);
    }
    if (d->c == 3) spawn(&queue, sand_storm_skirt);
    if (d->c == 4) spawn(&queue, sand_storm_grains);
    if (d->c == 50) damage_all(first_target(cast, 0), target_count(cast));
    return ++d->c > FRAMES ? TASK_END : 0;
}

CODE u32 sand_storm_root(Root *root) {
    cursor = arenas[root->counter++ & 1];
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *sand_storm_init(Cast *context) {
    cast = context, TUBE_JOIN(funnel, 0x2C, 0x507890);
    for (s32 ring = 0; ring < RINGS; ring++) ring_fill(straight[ring], SIDES, 110 + 8 * ring + ring * ring, -90 * ring);
    memset(skirt, 0, sizeof skirt), memset(grains, 0, sizeof grains);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, sand_storm_root), queue_add(&queue, sand_storm_director);
    return &root_queue;
}

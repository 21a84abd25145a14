/* The shape of Dark Mist (13). Family C. A swirl at the caster's mouth is rebuilt and scrolled in the exe's data, and drawn
   twice. Then alike puffs follow each other to the target, half a step apart, and the target is redrawn wobbling. */
#include "families.h"
#define CODE FUNCTION(0x8BE1F0)
#define DATA static AT(0x16309F8)
#define STATE static AT(0x27428A8)
#define SOUND ((const void *)0x16309F8)

enum { EMITTERS, CONTROLS, PUFFS, MODELS, QUEUES };
enum { SIDES = 12, RINGS = 4 };
typedef struct { Actor a; s16 fades[2], spin, wave, size, growth, reach, fade_step; u8 unused[0x20]; } Veil;
typedef struct { Actor a; const Sequence *sequence; Vec v; s16 frame, nearer, level, life, rank, height, bob; u8 unused[0x1E]; } Puff;

DATA Lathe swirl_shape = {POLYGON | POLYGON_SHADED | POLYGON_TEXTURED | POLYGON_QUAD | POLYGON_TRANSLUCENT, SIDES, RINGS, 0, 0x904070,
                          {{420, -700}, {260, -420}, {130, -180}, {30, 0}}};
DATA u32 swirl_memory[0x200];
DATA Vec swirl_rest[SIDES * RINGS];
DATA Skirt cloud_mesh = SKIRT(0x803060, 240, -260, 60);
DATA Sequence mist_sequence = {24, 1, 0x1B, 110, 9}, haze_sequence = {2, 1, 0x1B, 70, 0}, boil_sequence = {9, 3, 0x1C, 150, 10, 14},
              wisp_sequence = {10, 1, 0x1C, 120, 12};

STATE ActorRoot root_pool[2];
STATE Emitter emitters[4];
STATE Actor controls[20];
STATE Puff puffs[150];
STATE Veil veils[40];
STATE Queue root_queue, queues[QUEUES];
STATE u32 *cursor;

INLINE void find_mouth(Actor *a, s32 reach) { entity_anchor(&entities[a->caster], 0xF0, reach, &a->pos), a->pos.y -= 700; }

CODE void dark_mist_draw_veil(const Veil *v, const void *mesh, s32 width, s32 length, s32 fade) {
    Matrix facing, m;
    matrix_xyz(&(Vec){1024, v->spin, 0}, &m);
    facing = identity, matrix_xyz(&(Vec){0, entities[v->a.caster].angles.y, 0}, &facing);
    matrix_move_to(&m, &(Vec){0}), matrix_compose(&facing, &m, &m);
    place(&m, &v->a.pos, width, length, width);
    mesh_with_fade(mesh, fade, &cursor);
}

CODE u32 dark_mist_swirl(Veil *v) {
    if (v->a.c == 0) v->fades[0] = v->fades[1] = ONE;
    else if (v->a.c <= 4) v->fades[0] -= 0x400, v->fades[1] -= 0x200;
    else if (v->a.c > 12) v->fades[0] += 0x200, v->fades[1] += 0x100;
    if (v->a.c > 12 && v->fades[0] >= ONE) v->a.flags |= ACTOR_DONE;
    find_mouth(&v->a, 0x400), v->wave += 0x80, v->spin += 0x60;

    Mesh *mesh = (Mesh *)swirl_memory;
    for (s32 i = 0; i < COUNT(swirl_rest); i++) {
        const Vec *rest = &swirl_rest[i];
        mesh->vertices[i].x = rest->x + magnitude(rest->x) * cosine(rest->pad + v->wave) / ONE;
        mesh->vertices[i].z = rest->z + magnitude(rest->z) * sine(rest->pad + v->wave) / ONE;
    }
    /* Each face wraps by itself, when one of its corners would leave the texture. */
    PolygonList *list = (PolygonList *)mesh->polygons;
    for (Polygon *p = list->polygons; p < list->polygons + list->count; p++) {
        s32 step = p->uv[0] < 0x400 ? 0x3C00 : -0x400;
        for (s32 i = 0; i < 4; i++) p->uv[i] += step;
    }
    oracle_object(NULL, 0), dark_mist_draw_veil(v, mesh, ONE, ONE, v->fades[0]);
    oracle_object(NULL, 1), dark_mist_draw_veil(v, mesh, 2 * ONE, 0xC00, v->fades[1]);
    return actor_finish(&v->a);
}

CODE u32 dark_mist_cloud(Veil *v) {
    if (v->a.c == 0) v->reach = 0x400, v->fade_step = 0x2C0, v->growth = 0x800;
    else v->fades[0] += v->fade_step, v->fade_step = max(v->fade_step - 0x40, 0x40);
    if (v->fades[0] >= ONE) v->a.flags |= ACTOR_DONE;
    v->size += v->growth, v->growth = max(v->growth - 0x80, 0);
    find_mouth(&v->a, v->reach += 0x400);
    dark_mist_draw_veil(v, &cloud_mesh, v->size, v->size, v->fades[0]);
    return actor_finish(&v->a);
}

CODE u32 dark_mist_show(Puff *p) {
    if (p->a.c >= p->life) p->a.flags |= ACTOR_DONE;
    billboard(&p->a.pos, ONE, -p->nearer);
    SpriteHeader *header = sprite_begin(p->sequence, (p->frame + p->a.c) % p->sequence->frames, p->level ? SPRITE_TINTED : 0);
    set_grey(header->rgb, p->level), sprite_end(header, &cursor);
    return actor_finish(&p->a);
}

/* It covers a twelfth of the way in a frame. The second of each pair starts half a step ahead. */
CODE u32 dark_mist_flier(Puff *p) {
    Vec *at = &p->a.pos, goal;
    if (p->a.c == 0) {
        actor_anchor(&p->a, &goal), goal.y -= 0xC0 + roll(0x100);
        if (p->level) scatter(&goal, 0x200);
        vec_set(&p->v, (goal.x - at->x) / 12, (goal.y - at->y) / 12, (goal.z - at->z) / 12);
        if (p->rank) vec_add(at, &(Vec){p->v.x / 2, p->v.y / 2, p->v.z / 2}), p->bob = p->level ? 0x15 : 0x155;
        p->height = at->y;
    } else {
        at->x += p->v.x, at->z += p->v.z, p->height += p->v.y, at->y = p->height + sine(p->bob) / 16;
        p->bob += 0x155, p->nearer += p->level ? 0x30 : 0x20;
        if (p->level > 0x10 && p->a.c >= 4) p->level -= 0x10;
    }
    return dark_mist_show(p);
}

CODE u32 dark_mist_drifter(Puff *p) {
    if (p->a.c) vec_add(&p->a.pos, &p->v);
    return dark_mist_show(p);
}

CODE u32 dark_mist_still(Puff *p) {
    if (!p->a.c) actor_anchor(&p->a, &p->a.pos), p->a.pos.y -= 0x200, scatter(&p->a.pos, p->rank);
    return dark_mist_show(p);
}

CODE Puff *dark_mist_puff(void *tick, Actor *parent, const Sequence *sequence, s32 life, s32 rank) {
    Puff *p = child(&queues[PUFFS], tick, parent);
    p->sequence = sequence, p->life = life, p->rank = rank;
    return p;
}

/* Ten puffs leave the target one after another, each later in the flipbook, so that all end together. */
CODE u32 dark_mist_stream(Actor *a) {
    if (a->c < 10) {
        Puff *p = dark_mist_puff(dark_mist_drifter, a, &mist_sequence, 20 - a->c, 0);
        Vec way = on_circle(a->c * 1590, 900, -500 - 90 * a->c);
        actor_anchor(a, &p->a.pos), p->frame = 3 + a->c, p->nearer = 0x200;
        vec_set(&p->v, way.x / p->life, way.y / p->life, way.z / p->life);
    } else a->flags |= ACTOR_DONE;
    return actor_finish(a);
}

CODE u32 dark_mist_boil(Actor *a) {
    if (a->c <= 16) dark_mist_puff(dark_mist_still, a, &boil_sequence, 8, 0x300);
    else a->flags |= ACTOR_DONE;
    return actor_finish(a);
}

CODE u32 dark_mist_wisps(Actor *a) {
    for (s32 k = 0; k < 2 && a->c <= 8; k++) dark_mist_puff(dark_mist_still, a, &wisp_sequence, 9, 0x200);
    if (a->c > 16) a->flags |= ACTOR_DONE;
    return actor_finish(a);
}

CODE u32 dark_mist_wobble(Actor *a) {
    Entity *target = &entities[a->slot];
    if (a->c == 32) {
        target->flags &= ~ENTITY_HIDDEN, a->root->busy = 0, retire(a);
        return actor_finish(a);
    }
    target->flags |= ENTITY_HIDDEN;
    frame_cursor = draw_shadow(target, depth_buckets(), 2, frame_cursor);
    for (s32 bone = 0, amount = sine(a->c * 64) / 32; bone < DRAWN_BONES; bone++) {
        Vec v[4];
        for (s32 i = 0; i < 4; i++) body_vertex(target, bone, i, &v[i]), v[i].x += sine(a->c * 0xA0 + v[i].y * 6) * amount >> 12;
        gte_matrix(&view), limb_draw(target, bone, v, 0);
    }
    return actor_finish(a);
}

CODE u32 dark_mist_control(Actor *a) {
    Queue *own = &queues[CONTROLS];
    find_mouth(a, 0x400);
    if (a->c == 0) child(&queues[MODELS], dark_mist_cloud, a);
    for (s32 k = 0; k < 2 && a->c <= 12; k++) dark_mist_puff(dark_mist_flier, a, &mist_sequence, 12, k);
    for (s32 k = 0; k < 2 && a->c <= 12; k++) dark_mist_puff(dark_mist_flier, a, &haze_sequence, 12, k)->level = 0x80;
    if (a->c == 16 || a->c == 23) child(own, dark_mist_stream, a);
    if (a->c == 16) child(own, dark_mist_boil, a), child(own, dark_mist_wobble, a);
    if (a->c == 30) child(own, dark_mist_wisps, a), a->flags |= ACTOR_DONE;
    return actor_finish(a);
}

CODE u32 dark_mist_emitter(Emitter *e) {
    Actor *a = &e->actor;
    emitter_track_anchor(e), emitter_track_bounds(e);
    if (a->c == 0) child(&queues[MODELS], dark_mist_swirl, a), sound_play(SOUND, 0, 128);
    if (a->c == 25) child(&queues[CONTROLS], dark_mist_control, a);
    if (a->c == 70) damage(first_target(a->cast, a->action)), a->flags |= ACTOR_DONE;
    return actor_finish(a);
}

CODE u32 dark_mist_root(ActorRoot *root) {
    cursor = (u32 *)(magic_buffer + (root->parity & 1) * 0x4000);
    return tree_step(root, queues, QUEUES, dark_mist_emitter);
}

CODE Queue *dark_mist_init(Cast *cast) {
    Mesh *mesh = lathe_build(&swirl_shape, &(u8 *){(u8 *)swirl_memory});
    for (s32 i = 0; i < COUNT(swirl_rest); i++) swirl_rest[i] = mesh->vertices[i], swirl_rest[i].pad = i * 683 + i / SIDES * 400;
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[EMITTERS], emitters), QUEUE_INIT(queues[CONTROLS], controls);
    QUEUE_INIT(queues[PUFFS], puffs), QUEUE_INIT(queues[MODELS], veils);
    return tree_start(&root_queue, dark_mist_root, cast);
}

/* The particle system of the actor library. Each effect has its own copy of this code, so define CODE and STATE first.
   One node runs a list of records from a pool that is handed out in turn. It moves them all, then draws the sprites, then the
   meshes. A record is drawn up to four times, by changing the translation of its matrix. Nothing calls `billboard`. */
#pragma once
#include "common.h"

enum { AS_SPRITE, AS_MESH, AS_STREAM };
enum { AT_ORIGIN, AT_GOAL, UNDER_GOAL };
enum { MOST_COPIES = 4 };

/* `count` records are born on each of the frames `first`, `first + period`, and so on up to `last`. */
typedef struct {
    const void *look; /* a sequence, or the place where a mesh's address is kept */
    u8 kind, where, copies, first, last, period, count, life;
    s16 spread, forward, outward, gravity, drag, size, growth, spin; /* a negative `outward` draws them in; `drag` is in 256ths */
} Rule;

typedef struct Particle {
    struct Particle *next;
    const Rule *rule;
    Vec32 pos[MOST_COPIES], v[MOST_COPIES]; /* 16.16 */
    Matrix seen;
    Vec places[MOST_COPIES], turn;
    s16 age, size, fade, scroll;
    u8 unused[0x1E8];
} Particle;
SIZE_IS(Particle, 0x2A0);

typedef struct { Actor a; Particle *first; const Rule *rules; s16 rule_count, start; Vec origin, goal; } System;

STATE System systems[3];
STATE u32 *cursor;
STATE s32 particle_room, particle_turn;

INLINE void particles_reset(s32 room) { memset(PARTICLE_MEMORY, 0, room * sizeof(Particle)), particle_room = room, particle_turn = 0; }

static CODE Particle *particle_new(const System *s, const Rule *rule) {
    for (s32 tries = particle_room; tries > 0; tries--) {
        Particle *p = (Particle *)PARTICLE_MEMORY + particle_turn;
        particle_turn = (particle_turn + 1) % particle_room;
        if (p->rule) continue;
        memset(p, 0, sizeof *p), oracle_birth(p);
        p->rule = rule, p->size = rule->size, p->turn.z = roll(ONE);
        Vec home = rule->where == AT_ORIGIN ? s->origin : s->goal, ahead;
        if (rule->where == UNDER_GOAL) home.y = 0;
        heading(&s->origin, &s->goal, rule->forward, &ahead);
        for (s32 i = 0; i < rule->copies; i++) {
            Vec way = any_direction(ONE);
            if (rule->where == UNDER_GOAL) way.y = 0;
            p->pos[i] = (Vec32){home.x * 65536 + way.x * rule->spread * 16, home.y * 65536 + way.y * rule->spread * 16,
                                home.z * 65536 + way.z * rule->spread * 16};
            p->v[i] = (Vec32){ahead.x * 65536 + way.x * rule->outward * 16, ahead.y * 65536 + way.y * rule->outward * 16,
                              ahead.z * 65536 + way.z * rule->outward * 16};
        }
        return p;
    }
    return NULL;
}

static CODE void particle_move(const System *s, Particle *p) {
    const Rule *rule = p->rule;
    for (s32 i = 0; i < rule->copies; i++) {
        Vec32 *pos = &p->pos[i], *v = &p->v[i];
        v->x -= v->x / 256 * rule->drag, v->y += rule->gravity * 65536 - v->y / 256 * rule->drag, v->z -= v->z / 256 * rule->drag;
        pos->x += v->x, pos->y += v->y, pos->z += v->z;
        matrix_apply(&actor_camera, &(Vec){pos->x / 65536, pos->y / 65536, pos->z / 65536}, &p->places[i]);
    }
    p->size += rule->growth, p->turn.z += rule->spin, p->fade = max(p->age * 3 - rule->life * 2, 0) * ONE / rule->life;

    Vec32 scale = {p->size, p->size, p->size};
    Matrix m = identity;
    if (rule->kind == AS_SPRITE) matrix_zyx(&p->turn, &p->seen);
    else {
        matrix_zyx(&(Vec){0, p->turn.z, 0}, &m);
        if (rule->where == AT_ORIGIN) {
            Matrix along;
            s32 length = aim_upright(&s->origin, &s->goal, &along);
            matrix_compose(&along, &m, &m);
            if (rule->kind == AS_STREAM) scale.y = length * min(s->a.c - s->start + 1, 12) / 12, p->scroll -= 24;
        }
        matrix_compose(&actor_camera, &m, &p->seen);
    }
    matrix_scale(&p->seen, &scale);
}

static CODE void particles_draw(const System *s, s32 sprites) {
    for (Particle *p = s->first; p; p = p->next) {
        const Rule *rule = p->rule;
        if ((rule->kind == AS_SPRITE) != sprites) continue;
        for (s32 i = 0; i < rule->copies; i++) {
            matrix_move_to(&p->seen, &p->places[i]), gte_matrix(&p->seen), oracle_object(p, i);
            if (rule->kind == AS_STREAM) scrolled_draw(*(Mesh *const *)rule->look, p->scroll, p->fade, &cursor);
            else if (rule->kind == AS_MESH) mesh_copy_draw(*(Mesh *const *)rule->look, 0x33, p->fade, &cursor);
            else {
                const Sequence *sequence = rule->look;
                SpriteHeader *header = sprite_begin(sequence, p->age * sequence->frames / rule->life, SPRITE_TINTED);
                set_grey(header->rgb, 128 - p->fade / 32);
                cursor = draw_sprite_first_copy(header, depth_buckets(), 2, cursor), scratch_free(sizeof *header);
            }
        }
    }
}

static CODE u32 particles_tick(System *s) {
    s32 now = s->a.c - s->start, pending = 0;
    Particle **end = &s->first;
    while (*end) {
        Particle *p = *end;
        if (++p->age < p->rule->life) end = &p->next;
        else p->rule = NULL, *end = p->next;
    }
    for (const Rule *rule = s->rules; rule < s->rules + s->rule_count; rule++) {
        pending |= now < rule->last;
        if (now < rule->first || now > rule->last || (now - rule->first) % rule->period) continue;
        for (s32 k = 0; k < rule->count; k++)
            if ((*end = particle_new(s, rule))) end = &(*end)->next;
    }
    for (Particle *p = s->first; p; p = p->next) particle_move(s, p);
    particles_draw(s, 1), particles_draw(s, 0);
    if (!pending && !s->first) retire(&s->a);
    return actor_finish(&s->a);
}

INLINE void particles_start(Queue *queue, Actor *parent, const Rule *rules, s32 count, s32 start, Vec origin, Vec goal) {
    System *s = child(queue, particles_tick, parent);
    if (s) s->rules = rules, s->rule_count = count, s->start = start, s->origin = origin, s->goal = goal;
}

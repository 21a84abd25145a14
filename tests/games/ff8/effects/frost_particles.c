/* Two arrays of particles, which the tasks share by an owner mask. A birth takes the first free slot, which may have
   been freed in the same frame. */
#include "frost.h"
#define CODE FUNCTION(0x5C6040)

TABLE Sequence puff = {12, 1, 0x0D, 110, 8}, mist = {14, 1, 0x0E, 200, 4}, flake = {24, 1, 0x0C, 50, 0};
TABLE Sequence glitter = {10, 4, 0x0F, 50, 2, .drift = 9, .sets_mode = 1};

TABLE struct Kind {
    const Sequence *sequence;
    s16 births, frames, radius, y, outwards, rise;
} kinds[] = {
    [PUFFS] = {&puff, 12, 9, 500, -100, 90, 30},        [MIST] = {&mist, 6, 31, 600, -100, 60, 0},
    [SPARKLES] = {&glitter, 2, 40, 700, -1300, 30, 10}, [ORBITING_SNOW] = {&flake, 3, 36, 900, -600, 12, 36},
    [GALE] = {&flake, 5, 30, 900, -900, 20, 0},         [DUST] = {&glitter, 5, 6, 400, -500, 150, 40},
};

/* Orbiting snow keeps its radius in x and its angle in z. */
INLINE Vec position(const FrostParticle *p, s32 kind) {
    return kind == ORBITING_SNOW ? vec_sum(frost.origin, on_circle(p->pos.z, p->pos.x, p->pos.y)) : p->pos;
}

/* Most pass the record's position to billboard. The snow passes a copy, and the lit kinds build their own matrix. */
INLINE void load_transform(const FrostParticle *p, s32 kind) {
    Vec pos = position(p, kind);
    if (kind == SPARKLES || kind == GALE) {
        matrix_apply(&view, &pos, &pos);
        gte_matrix(&(Matrix){{{p->size, 0, 0}, {0, p->size, 0}, {0, 0, p->size}}, 0, {pos.x, pos.y, pos.z}});
    } else {
        billboard(kind == ORBITING_SNOW ? &pos : &p->pos, p->size, -(p->size >> 4));
    }
}

INLINE void move(FrostParticle *p, s32 kind) {
    p->pos = vec_sum(p->pos, p->speed);
    if (kind == ORBITING_SNOW || kind == GALE) return;
    p->size += p->size >> 6;
    p->speed.x -= p->speed.x >> 3, p->speed.z -= p->speed.z >> 3;
}

INLINE void give_birth(FrostParticle *p, s32 kind) {
    const struct Kind *k = &kinds[kind];
    s32 angle = roll(ONE), radius = k->radius / 2 + roll(k->radius), y = k->y + roll(k->radius) - k->radius / 2;
    *p = (FrostParticle){1 << kind, 0, 2400 + roll(2400)};
    p->pos = vec_sum(frost.origin, on_circle(angle, radius, y));
    p->speed = on_circle(angle, k->outwards / 2 + roll(k->outwards), -k->rise);
    if (kind == ORBITING_SNOW) p->pos = (Vec){radius, y, angle}, p->speed = (Vec){k->outwards, -k->rise, 70 + roll(60)};
    if (kind == GALE) p->pos.z += 2600, p->speed.z -= 260;
    oracle_birth(p);
}

CODE u32 frost_particles_tick(FrostNode *node) {
    s32 kind = node->kind, alive = 0;
    const struct Kind *k = &kinds[kind];
    FrostParticle *first = kind == PUFFS ? frost.few : frost.many;
    FrostParticle *end = first + (kind == PUFFS ? COUNT(frost.few) : COUNT(frost.many));

    SpriteHeader *header = sprite_begin(k->sequence, 0, SPRITE_ADDITIVE | SPRITE_TINTED);
    for (FrostParticle *p = first; p < end; p++) {
        if (!(p->owner >> kind & 1)) continue;
        oracle_object(p, 0);
        header->frame = p->age;
        set_grey(header->rgb, 128 - 96 * p->age / k->sequence->frames);
        load_transform(p, kind);
        sprite_draw(header, &frame_cursor);
        if (draw_only()) continue;
        if (++p->age >= k->sequence->frames) p->owner = 0;
        else move(p, kind), alive++;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;

    s32 wanted = node->c < k->frames ? k->births : 0;
    for (FrostParticle *p = first; wanted && p < end; p++)
        if (!p->owner) give_birth(p, kind), wanted--;
    return ++node->c > k->frames && !alive ? TASK_END : 0;
}

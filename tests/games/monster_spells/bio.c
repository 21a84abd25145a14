/* The shape of Bio (22). Family C. Six pools share one mesh, which is morphed anew for each. They close in on the target and
   give way to a blob, which boils between shapes picked at random, turns by random steps, and bursts from its vertices. */
#include "common.h"
#define CODE FUNCTION(0x89A6B0)
#define DATA static AT(0x16146E4)
#define STATE static AT(0x2704568)
#define SOUND ((const void *)0x16146E4)

enum { EMITTERS, CONTROLS, SPRITES, MODELS, FLASHES, QUEUES };
enum { POOL_SIDES = 10, POOL_POINTS = 4 * POOL_SIDES, BLOB_SIDES = 12, BLOB_POINTS = 9 * BLOB_SIDES };
enum { SHAPES = 4, REST = SHAPES, SEED, SPLAT = SEED, KEYS };
typedef struct { Emitter e; Vec centre; s16 spin, burst; } Acid;
typedef struct { Actor a; const Sequence *sequence; Vec v, pull; s16 size, angle, spin; u8 unused[0x26]; } Sprite;
typedef struct { Actor a; Vec turn, wobble; s16 from, to, t, cycles, number; u8 unused[0x4E]; } Morph;

STATE ActorRoot root_pool[2];
STATE Acid emitters[4];
STATE Actor controls[10], flashes[2];
STATE Sprite sprites[300];
STATE Morph morphs[20];
STATE Queue root_queue, queues[QUEUES];
STATE u32 *cursor;

DATA Lathe pool_shape = {GT4, POOL_SIDES, 4, 1, 0x30C060, {{20, -170}, {150, -130}, {260, -50}, {340, 0}}};
DATA Lathe blob_shape = {GT3, BLOB_SIDES, 9, 1, 0x40D070,
                         {{30, -700}, {270, -650}, {495, -495}, {650, -270}, {700, 0}, {650, 270}, {495, 495}, {270, 650}, {30, 700}}};
DATA u32 pool_memory[0x1A0], blob_memory[0x880];
DATA Vec pool_keys[KEYS][POOL_POINTS], blob_keys[KEYS][BLOB_POINTS];
DATA u16 palette[16];
DATA Sequence bubble_sequences[2] = {{13, 1, 0x1A, 40, 9}, {13, 2, 0x1A, 30, 7}}, splash_sequence = {16, 1, 0x1B, 70, -2},
              droplet_sequence = {13, 1, 0x1B, 150, -6}, mist_sequence = {16, 1, 0x1C, 160, 9}, fume_sequence = {12, 2, 0x1C, 110, 8, 8};

INLINE Acid *acid_of(const Actor *a) { return (Acid *)a->emitter; }

INLINE Sprite *sprite_start(void *tick, Actor *parent, const Sequence *sequence, s32 size) {
    Sprite *s = child(&queues[SPRITES], tick, parent);
    if (s) s->sequence = sequence, s->size = size;
    return s;
}

/* Droplets and mist, and the splashes that circle as they rise. */
CODE u32 bio_sprite(Sprite *s) {
    if (s->spin) s->v = on_circle(s->angle += s->spin, 32, -0x40);
    if (s->a.c) vec_add(&s->v, &s->pull), vec_add(&s->a.pos, &s->v);
    if (s->a.c >= s->sequence->frames || s->a.pos.y > 0) retire(&s->a);
    else flipbook(s->sequence, s->a.c, &s->a.pos, s->size, &cursor);
    return actor_finish(&s->a);
}

/* It lies on the ground, and pops into a splash. */
CODE u32 bio_bubble(Sprite *s) {
    if (s->a.c < s->sequence->frames) {
        place_turned(matrix_xyz, 1024, 0, &s->a.pos, s->size, s->size, s->size);
        sprite_end(sprite_begin(s->sequence, s->a.c, 0), &cursor);
    } else if (is_shown(&s->a)) {
        Sprite *splash = sprite_start(bio_sprite, &s->a, &splash_sequence, s->size);
        if (splash) splash->angle = roll(ONE), splash->spin = 0x1C0 + 0x80 * roll(2);
        retire(&s->a);
    }
    return actor_finish(&s->a);
}

CODE u32 bio_bubbles(Actor *a) {
    for (s32 k = 0; k < 2 && a->c < 24; k++) {
        Sprite *s = sprite_start(bio_bubble, a, &bubble_sequences[k], 0xC00 + roll(0x1000));
        s32 angle = roll(ONE);
        if (s) s->a.pos = vec_sum(a->pos, on_circle(angle, 200 + roll(1100), -a->pos.y));
    }
    if (a->c == 24) retire(a);
    return actor_finish(a);
}

CODE u32 bio_mists(Actor *a) {
    for (s32 k = 0; k < 4 && a->c < 24; k++) {
        Vec out = any_direction(k ? 1280 : roll(768));
        Sprite *s = sprite_start(bio_sprite, a, k ? &fume_sequence : &mist_sequence, ONE);
        if (s) vec_add(&s->a.pos, &out);
        if (s && k) vec_step(&s->v, &out, 12 + roll(8)), vec_step(&s->pull, &s->v, -12);
    }
    if (a->c == 24) retire(a);
    return actor_finish(a);
}

CODE void bio_morph(Mesh *mesh, const Vec *from, const Vec *to, s32 t) {
    for (s32 i = 0; i < vertex_count(mesh); i++) vec_mix(&mesh->vertices[i], &from[i], &to[i], t);
}

INLINE void next_shape(Morph *m) { m->from = m->to, m->to = (m->to + 1 + roll(3)) % SHAPES, m->t = 0, m->cycles++; }

/* It bubbles until the emitter's frame 20, and then flattens as it slides to the middle. */
CODE u32 bio_pool(Morph *m) {
    const Acid *acid = acid_of(&m->a);
    s32 closing = clamp(acid->e.actor.c - 20, 0, 10), size = min(0x400 * (m->a.c + 1), 0x1400);
    if (m->a.c == 0) m->from = REST, m->to = m->number % SHAPES;
    else if (m->t < ONE) m->t += 0x400;
    if (m->t == ONE && m->to != SPLAT) {
        next_shape(m);
        if (closing) m->to = SPLAT;
    }
    m->a.pos = vec_sum(acid->centre, on_circle(acid->spin + 683 * m->number + 70 * closing, 95 * (10 - closing), -acid->centre.y));
    bio_morph((Mesh *)pool_memory, pool_keys[m->from], pool_keys[m->to], m->t);
    place_turned(matrix_xyz, 0, acid->spin, &m->a.pos, size, size, size), mesh_end(mesh_begin(pool_memory, MESH_TRANSLUCENT), &cursor);
    if (closing == 10) retire(&m->a);
    return actor_finish(&m->a);
}

CODE u32 bio_flash(Actor *a) {
    if (a->c < 3) tint_draw(dimmed(0x40C060, a->c * ONE / 3), &cursor);
    else retire(a);
    return actor_finish(a);
}

CODE void bio_burst(Morph *m, const Matrix *world, s32 first) {
    for (s32 i = first; i < BLOB_POINTS - 8; i += 8) {
        Vec out;
        Sprite *s = sprite_start(bio_sprite, &m->a, &droplet_sequence, 0x200 * (1 + roll(8)));
        if (!s) return;
        matrix_rotate(world, &((Mesh *)blob_memory)->vertices[i], &out), vec_add(&s->a.pos, &out);
        vec_step(&s->v, &out, 8), vec_step(&s->pull, &s->v, -16), s->pull.y -= 6;
    }
}

/* It grows in phase 0 and boils in phase 1. Phases 2 to 4 throw droplets. */
CODE u32 bio_blob(Morph *m) {
    Actor *a = &m->a;
    Matrix world, seen;
    if (a->c == 0) m->from = SEED, m->to = REST, m->turn.y = acid_of(a)->spin;
    if (a->phase < 2 && (m->t += 0x400) == ONE) next_shape(m), a->phase = 1;
    matrix_xyz(&m->turn, &world), matrix_move_to(&world, &a->pos);
    matrix_scale(&world, &(Vec32){ONE + sine(m->wobble.x) / 4, ONE + sine(m->wobble.y) / 4, ONE + sine(m->wobble.z) / 4});
    if (a->phase < 2) {
        Mesh *mesh = (Mesh *)blob_memory;
        bio_morph(mesh, blob_keys[m->from], blob_keys[m->to], m->t);
        matrix_compose(&view, &world, &seen), gte_matrix(&seen), mesh_end(mesh_begin(mesh, MESH_TRANSLUCENT), &cursor);
        if (m->cycles > 5) a->phase = 2, acid_of(a)->burst = 1, child(&queues[FLASHES], bio_flash, a);
    }
    if (a->phase >= 2 && a->phase <= 4) bio_burst(m, &world, 2 * (a->phase - 2)), a->phase++;
    else if (a->phase > 4) retire(a);
    m->wobble.x = (m->wobble.x + 0x80 + roll(0x80)) & 0x7FF, m->wobble.y = (m->wobble.y + 0x40 + roll(0x40)) & 0x7FF;
    m->wobble.z = (m->wobble.z + 0x10 + roll(0x40)) & 0x7FF, m->turn.x += 0x20 + roll(0x20), m->turn.y += 0x20 + roll(0x20);
    return actor_finish(a);
}

CODE u32 bio_palette(Actor *a) {
    for (s32 i = 0; i < COUNT(palette); i++) palette[i] = 0x8000 | (2 * i) << 5 | (i * (ONE + sine(a->c * 340)) >> 13);
    vram_upload(&(Rect){320, 240, COUNT(palette), 1}, palette);
    if (acid_of(a)->burst) retire(a);
    return actor_finish(a);
}

CODE u32 bio_overlay(Actor *a) {
    Entity *target = &entities[a->slot];
    s32 amount = 12 * min(min(a->c, 8), 30 - a->c);
    if (a->c == 30) {
        target->flags &= ~ENTITY_HIDDEN, a->root->busy = 0, retire(a);
        return actor_finish(a);
    }
    target->flags |= ENTITY_HIDDEN, frame_cursor = draw_shadow(target, depth_buckets(), 2, frame_cursor);
    for (s32 bone = 0; bone < DRAWN_BONES; bone++) {
        Vec v[4];
        for (s32 i = 0; i < 4; i++) {
            body_vertex(target, bone, i, &v[i]);
            v[i] = vec_sum(v[i], on_circle(0xA0 * a->c + 5 * v[i].y, amount, 0));
        }
        gte_matrix(&view), limb_draw(target, bone, v, 0);
    }
    return actor_finish(a);
}

CODE u32 bio_emitter(Acid *acid) {
    Actor *a = &acid->e.actor;
    Queue *own = &queues[CONTROLS];
    emitter_track_anchor(&acid->e), emitter_track_bounds(&acid->e), acid->spin -= 0x40;
    if (a->c == 0) entity_centre(&entities[a->slot], &a->pos), a->pos.y -= 400, acid->centre = a->pos, sound_play(SOUND, 0, 128);
    Morph *pool = a->c <= 10 && !(a->c & 1) ? child(&queues[MODELS], bio_pool, a) : NULL;
    if (pool) pool->number = a->c / 2;
    if (a->c == 2) child(own, bio_bubbles, a);
    if (a->c == 30) child(own, bio_palette, a), child(&queues[MODELS], bio_blob, a);
    if (a->c == 32) child(own, bio_mists, a);
    if (a->c == 34) child(own, bio_overlay, a);
    if (acid->burst && is_shown(a)) damage(first_target(a->cast, a->action)), retire(a);
    return actor_finish(a);
}

CODE u32 bio_root(ActorRoot *root) {
    cursor = frame_begin(root);
    return tree_step(root, queues, QUEUES, bio_emitter);
}

/* Makes up the key shapes: four lumpy ones, the plain one, and one that is squashed. */
CODE void bio_keys(const Mesh *mesh, Vec *keys, s32 sides, s32 squashed_width) {
    for (s32 key = 0; key < KEYS; key++)
        for (s32 i = 0; i < vertex_count(mesh); i++, keys++) {
            s32 lump = sine(i % sides * (2 + key % 2) * ONE / sides + 1100 * key) * cosine(i / sides * 900 + 700 * key) >> 14;
            vec_mix(keys, &(Vec){0}, &mesh->vertices[i], key < SHAPES ? ONE + lump : key == REST ? ONE : squashed_width);
            if (key == SEED) keys->y /= 8;
        }
}

CODE Queue *bio_init(Cast *cast) {
    bio_keys(lathe_build(&pool_shape, &(u8 *){(u8 *)pool_memory}), pool_keys[0], POOL_SIDES, 0x1600);
    bio_keys(lathe_build(&blob_shape, &(u8 *){(u8 *)blob_memory}), blob_keys[0], BLOB_SIDES, 0x900);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[EMITTERS], emitters), QUEUE_INIT(queues[CONTROLS], controls);
    QUEUE_INIT(queues[SPRITES], sprites), QUEUE_INIT(queues[MODELS], morphs), QUEUE_INIT(queues[FLASHES], flashes);
    return tree_start(&root_queue, bio_root, cast);
}

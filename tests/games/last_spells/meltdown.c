/* The shape of Meltdown (148). Family A. All but the target is drawn in one space, which runs from the caster to the target
   and which the director composes with the camera. Its meshes scroll their textures, and a beam runs far past the target. */
#include "lathe.h"
#define CODE FUNCTION(0x6120D0)
#define DATA static AT(0xDCAA24)
#define STATE static AT(0x2464BA8)
#define SOUND ((const void *)0xDCAA24)

enum { SPECKS = 60, FREE = -1 };
typedef struct { s16 frame, size; Vec pos, v; } Speck;

DATA Sequence inward_sequence = {17, 1, 0x1E, 420, -14}, beam_sequence = {17, 2, 0x1E, 460, 0};
DATA Lathe disc_mesh = {5, 0x4070C0, {CIRCLE(60, 500), CIRCLE(350, 380), CIRCLE(700, 150), CIRCLE(950, -150), CIRCLE(1100, -500)}};
DATA Lathe beam_mesh = {7, 0x5080E0, {CIRCLE(90, 0), CIRCLE(330, 350), CIRCLE(420, 1200), CIRCLE(440, 2400), CIRCLE(440, 3600),
                                      CIRCLE(440, 4800), CIRCLE(400, 6000)}};
DATA Lathe halo_mesh = {4, 0x80A0F0, {CIRCLE(250, 100), CIRCLE(600, 0), CIRCLE(900, -200), CIRCLE(1200, -550)}};

STATE Root root_pool[1];
STATE Node pool[100];
STATE Speck inward[SPECKS], along[SPECKS];
STATE Matrix spaces[MAX_ACTIONS], sized;
STATE Vec goals[MAX_ACTIONS], source;
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 *cursor;

/* In every node, `index` is the action. */
CODE void meltdown_mesh(const Node *n, const Lathe *lathe, s32 length, s32 u, s32 v, s32 fade) {
    Matrix m;
    sized.m[0][0] = sized.m[1][1] = n->scale, sized.m[2][2] = length;
    matrix_compose(&spaces[n->index], &sized, &m), gte_matrix(&m);
    lathe_scrolled(lathe, u, v, fade, &cursor);
}

CODE u32 meltdown_disc(Node *n) {
    meltdown_mesh(n, &disc_mesh, n->scale, 0, -12 * n->c, max(8 - n->c, n->c - 65) * 512);
    if (draw_only()) return 0;
    n->scale += n->step;
    return ++n->c >= 73 ? TASK_END : 0;
}

CODE u32 meltdown_beam(Node *n) {
    s32 fade = max(ONE - 682 * n->c, (n->c - 32) * 512);
    meltdown_mesh(n, &beam_mesh, 4 * ONE, 24 * n->c, 0, fade);
    meltdown_mesh(n, &halo_mesh, n->scale, 0, 8 * n->c, fade);
    if (draw_only()) return 0;
    n->scale += n->step, n->step -= n->step >> 3;
    return ++n->c >= 40 ? TASK_END : 0;
}

/* Specks do not go through the billboard routine. */
INLINE void speck_draw(const Node *n, const Speck *s, SpriteHeader *header) {
    Vec at;
    matrix_apply(&spaces[n->index], &s->pos, &at);
    gte_matrix(&(Matrix){{{s->size}, {0, s->size}, {0, 0, s->size}}, 0, {at.x, at.y, at.z}});
    header->frame = s->frame, oracle_object(s, 0), sprite_draw(header, &cursor);
}

/* Also picks a direction for it, with its z between the bounds. */
INLINE Speck *speck_take(Speck *specks, s32 size, s32 low, s32 high, Vec *direction) {
    for (Speck *s = specks; s < specks + SPECKS; s++) {
        if (s->frame != FREE) continue;
        direction->x = either_way(2048), direction->y = either_way(2048), direction->z = low + roll(high - low);
        normalise_short(direction, direction);
        return s->frame = 0, s->size = size + roll(size), oracle_birth(s), s;
    }
    return NULL;
}

INLINE void vec_times(Vec *out, const Vec *unit, s32 length) { vec_mix(out, &(Vec){0}, unit, length); }

CODE u32 meltdown_inward(Node *n) {
    SpriteHeader *header = sprite_begin(&inward_sequence, 0, 0);
    for (Speck *s = inward; s < inward + SPECKS; s++) {
        if (s->frame == FREE) continue;
        speck_draw(n, s, header);
        if (draw_only()) continue;
        vec_add(&s->pos, &s->v);
        if (++s->frame >= 17) s->frame = FREE;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    for (s32 k = 0; k < 3 && n->c >= 1 && n->c <= 28; k++) {
        Vec direction;
        Speck *s = speck_take(inward, 1024, -2048, 0, &direction);
        if (!s) break;
        s32 distance = 4200 + roll(2800);
        vec_times(&s->pos, &direction, distance), s->pos.z += 500, vec_times(&s->v, &direction, -distance / 17);
    }
    return ++n->c >= 60 ? TASK_END : 0;
}

/* They hang along the beam's path and never die. When it fires they all turn back, 16 times as fast. */
CODE u32 meltdown_along(Node *n) {
    SpriteHeader *header = sprite_begin(&beam_sequence, 0, 0);
    for (Speck *s = along; s < along + SPECKS; s++) {
        if (s->frame == FREE) continue;
        speck_draw(n, s, header);
        if (draw_only()) continue;
        s->frame = s->frame % 16 + 1;
        if (n->c == 35) vec_times(&s->v, &s->v, -16 * ONE);
        vec_add(&s->pos, &s->v);
        if (n->c >= 35) vec_drag(&s->v, 3);
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    for (s32 k = 0; k < 3 && n->c >= 1 && n->c <= 18; k++) {
        Vec direction;
        Speck *s = speck_take(along, 512, -512, 512, &direction);
        if (!s) break;
        s32 distance = 700 + roll(500), station = 2 * n->c + k - 6 + roll(24), speed = 15 + roll(40);
        vec_times(&s->pos, &direction, distance), s->pos.z += 550 * station, vec_times(&s->v, &direction, speed & 1 ? -speed : speed);
    }
    return ++n->c >= 60 ? TASK_END : 0;
}

/* Vertices near the target's centre are blown down the beam and come back. None goes through the floor. */
CODE u32 meltdown_melt(Node *n) {
    Entity *target = target_of(cast, n->index);
    const Vec *goal = &goals[n->index];
    Vec wind = {goal->x - source.x, goal->y - source.y, goal->z - source.z}, v[4], push;
    s32 strength = n->c < 26 ? sine(n->c * 1024 / 26) : (34 - n->c) * 512;
    normalise_short(&wind, &wind), target->flags |= ENTITY_HIDDEN;
    frame_cursor = draw_shadow(target, depth_buckets(), 2, frame_cursor);
    for (s32 bone = 0; bone < DRAWN_BONES; bone++) {
        for (Vec *p = v; p < v + 4; p++) {
            body_vertex(target, bone, p - v, p);
            s32 x = p->x - goal->x, y = p->y - goal->y, z = p->z - goal->z, nearness = max(2500 - isqrt(x * x + y * y + z * z), 0);
            vec_times(&push, &wind, nearness * nearness / 2500 * strength >> 12), vec_add(p, &push), p->y = min(p->y, 0);
        }
        gte_matrix(&view), limb_draw(target, bone, v, 0);
    }
    if (draw_only() || ++n->c < 34) return 0;
    target->flags &= ~ENTITY_HIDDEN;
    return TASK_END;
}

INLINE Node *add(void *tick, s32 action, s32 scale, s32 step) {
    Node *n = spawn(&queue, tick);
    return n->index = action, n->scale = scale, n->step = step, n;
}

/* It builds the space even under draw-only. */
CODE u32 meltdown_director(Node *d) {
    Matrix *space = &spaces[d->index];
    Vec origin;
    if (d->c == 0) entity_centre(target_of(cast, d->index), &goals[d->index]), entity_centre(&entities[cast->caster], &source);
    aim(&source, &goals[d->index], space), matrix_apply(space, &(Vec){0, 0, 900}, &origin), matrix_move_to(space, &origin);
    matrix_scale(space, &(Vec32){0x600, 0x600, 0x600}), matrix_compose(&view, space, space);
    if (draw_only()) return 0;
    if (d->c == 1) {
        for (s32 i = 0; i < SPECKS; i++) inward[i].frame = along[i].frame = FREE;
        add(meltdown_disc, d->index, 0xC00, 0x80), add(meltdown_inward, d->index, 0, 0), add(meltdown_along, d->index, 0, 0);
        sound_play(SOUND, 0, 128);
    }
    if (d->c == 35) add(meltdown_beam, d->index, 0x300, 0x600), screen_fade(0, 1, 8, 255);
    if (d->c == 40) add(meltdown_melt, d->index, 0, 0);
    if (d->c == 80) damage(first_target(cast, d->index));
    if (d->c == 85 && d->index < last_action(cast)) add(meltdown_director, d->index + 1, 0, 0);
    return ++d->c > 90 ? TASK_END : 0;
}

CODE u32 meltdown_root(Root *root) {
    cursor = (u32 *)(magic_buffer + (root->counter++ & 1) * 0x8000);
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *meltdown_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, meltdown_root), queue_add(&queue, meltdown_director);
    return &root_queue;
}

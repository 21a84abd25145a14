/* The shape of Melt-Eye (158). Family A. Fifteen alike beams follow curves of 48 samples. A beam is seven sprites on
   neighbouring samples, and moves by about its own length in a frame. It sheds still sparks, which last one or two frames. */
#include "common.h"
#define CODE FUNCTION(0x602EB0)
#define DATA static AT(0xDAFBF8)
#define STATE static AT(0x23D7B08)
#define SOUND ((const void *)0xDB07B8)

enum { BEAMS = 15, SAMPLES = 48, BEADS = 7 };
typedef MESH_OF(17, 24) Crown;

DATA Sequence bead_sequence = {8, 1, 0x1A, 190, -12}, splash_sequence = {12, 3, 0x1B, 150, 9, 14}, drop_sequence = {16, 1, 0x1C, 80, -2};
DATA Skirt ring_mesh = SKIRT(0x50C0E0, 700, -60, 950);
DATA Crown crown_mesh = {17 * 8, 0, {RING(260, -200), RING(120, 0), {0, -40, 0}}, 24, {BAND(0x40A0D0, 0, 8), TOP(0x60C0F0, 16, 8)}};
DATA Vec eyes[8] = {{-260, -120, -200}, {260, -120, -200}, {-150, -300, -160}, {150, -300, -160},
                    {-330, 60, -120},   {330, 60, -120},   {-200, -60, -260},  {200, -60, -260}};

STATE Root root_pool[1];
STATE Node pool[100];
STATE Mote drops[MOTES], sparks[MOTES];
STATE Vec paths[BEAMS][SAMPLES];
STATE u32 arenas[2][0x2000];
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 *cursor;

/* In all but the drops' nodes, `index` is the beam. */
CODE u32 melt_eye_ring(Node *n) {
    Matrix m, upright;
    aim(&paths[n->index][0], &paths[n->index][2], &m);
    matrix_zyx(&(Vec){1024, 0, 0}, &upright), upright.t = (Vec32){0}, matrix_compose(&m, &upright, &m);
    place(&m, &paths[n->index][0], n->scale, n->scale, n->scale), mesh_with_fade(&ring_mesh, (n->c - 8) * 682, &cursor);
    if (draw_only()) return 0;
    n->scale -= n->step, n->step -= n->step / 8;
    return ++n->c >= 14 ? TASK_END : 0;
}

/* `angle` is the head's sample. Sparks are born between the two draws, already part of the way through their flipbook. */
CODE u32 melt_eye_trail(Node *n) {
    const Vec *path = paths[n->index];
    SpriteHeader *header = sprite_begin(&bead_sequence, n->c & 3, 0);
    s32 alive = 0, flying = n->angle < SAMPLES + BEADS;
    for (s32 k = 0; k < BEADS && k <= n->angle; k++) {
        s32 size = n->scale - 48 * k;
        if (n->angle - k >= SAMPLES) continue;
        billboard(&path[n->angle - k], size, -(size >> 3)), oracle_object(NULL, k), sprite_draw(header, &cursor);
    }
    for (s32 k = 0; k < 4 && flying && n->angle - BEADS - k >= 0 && !draw_only(); k++) {
        Mote *m = mote_take(sparks, 1 << n->index);
        if (m) m->age = 4 + k, m->size = n->scale - 48 * BEADS, m->pos = path[n->angle - BEADS - k];
    }
    for (Mote *m = sparks; m < sparks + MOTES; m++) {
        if (!(m->owner >> n->index & 1)) continue;
        billboard(&m->pos, m->size, -(m->size >> 4)), header->frame = m->age, oracle_object(m, 0), sprite_draw(header, &cursor);
        if (draw_only()) continue;
        if ((m->age += 2) >= 8) m->owner = 0;
        else alive++;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    n->angle += n->step, n->step = max(n->step - 1, 5), n->c++;
    return n->angle >= SAMPLES + BEADS && !alive ? TASK_END : 0;
}

CODE u32 melt_eye_splash(Node *n) {
    flipbook(&splash_sequence, n->c, &n->pos, n->scale, &cursor);
    return !draw_only() && ++n->c >= splash_sequence.frames ? TASK_END : 0;
}

CODE u32 melt_eye_crown(Node *n) {
    place_turned(matrix_zyx, 0, n->angle, &n->pos, n->scale, n->scale, n->scale), mesh_with_fade(&crown_mesh, (n->c - 6) * 512, &cursor);
    if (draw_only()) return 0;
    n->angle += n->spin, n->spin -= n->spin >> 4, n->scale += n->step, n->step -= n->step / 8;
    return ++n->c >= 14 ? TASK_END : 0;
}

INLINE void eye_point(s32 eye, Vec *out) {
    Vec offset;
    entity_anchor(&entities[cast->caster], 0xF0, 0, out), matrix_rotate(&entities[cast->caster].matrix, &eyes[eye], &offset);
    vec_add(out, &offset);
}

/* `index` is its bit in the drops' owners. */
CODE u32 melt_eye_drops(Node *n) {
    s32 alive = 0;
    for (Mote *m = drops; m < drops + MOTES; m++) {
        if (!(m->owner & n->index)) continue;
        oracle_object(m, 0), flipbook(&drop_sequence, m->age, &m->pos, m->size, &cursor);
        if (draw_only()) continue;
        m->size -= 4, vec_add(&m->pos, &m->v), vec_drag(&m->v, 5);
        if (++m->age >= drop_sequence.frames) m->owner = 0;
        else alive++;
    }
    if (draw_only()) return 0;
    for (s32 k = 0; k < 2 && n->c <= 16; k++) {
        Mote *m = mote_take(drops, n->index);
        if (!m) break;
        m->size = 0x700 + roll(0x600), eye_point(5 + n->index, &m->pos);
        heading(&n->pos, &m->pos, 30 + roll(75), &m->v), scatter(&m->v, 40);
    }
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

INLINE Node *add(void *tick, const Node *parent, s32 scale, s32 step) {
    Node *n = spawn(&queue, tick);
    return n->index = parent->index, n->pos = parent->pos, n->scale = scale, n->step = step, n;
}

/* It draws nothing. */
CODE u32 melt_eye_beam(Node *b) {
    if (draw_only()) return 0;
    if (b->c == 0) {
        Vec controls[4];
        eye_point(roll(6), &controls[0]), targets_centre(cast, &b->pos);
        b->pos.x += either_way(2600), b->pos.z += either_way(1000), controls[3] = b->pos;
        vec_mix(&controls[1], &controls[0], &b->pos, ONE / 3), controls[1].y = controls[0].y - 500 - roll(2800);
        vec_mix(&controls[2], &controls[0], &b->pos, 2 * ONE / 3), controls[2].y = controls[1].y - 50 - roll(600);
        for (s32 i = 0; i < SAMPLES; i++) curve_point(controls, 4, i * ONE / (SAMPLES - 1), &paths[b->index][i]);
    }
    if (b->c == 1) {
        s32 size = 0x600 + roll(0x400);
        add(melt_eye_ring, b, size, size / 7);
    }
    if (b->c == 7) add(melt_eye_trail, b, 0x900 + roll(0x200), 7);
    if (b->c == 16) {
        b->pos.y = -100 - roll(400), add(melt_eye_splash, b, 0xE00 + roll(0x600), 0);
        s32 growth = (0x2000 + roll(0x800)) / 6;
        Node *crown = add(melt_eye_crown, b, growth, growth);
        crown->angle = roll(ONE), crown->spin = (120 + roll(100)) * (crown->angle & 1 ? -1 : 1);
    }
    return ++b->c >= 30 ? TASK_END : 0;
}

CODE u32 melt_eye_director(Node *d) {
    if (draw_only()) return 0;
    if (d->c >= 1 && d->c <= BEAMS) add(melt_eye_beam, d, 0, 0)->index = d->c - 1;
    if (d->c == 1) {
        entity_anchor(&entities[cast->caster], 0xF0, 0, &d->pos), sound_play(SOUND, 0, 128);
        add(melt_eye_drops, d, 0, 0)->index = 1, add(melt_eye_drops, d, 0, 0)->index = 2;
    }
    if (d->c == 40) damage_all(first_target(cast, 0), target_count(cast));
    return ++d->c > 42 ? TASK_END : 0;
}

CODE u32 melt_eye_root(Root *root) {
    cursor = arenas[root->counter++ & 1];
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *melt_eye_init(Cast *context) {
    cast = context;
    memset(drops, 0, sizeof drops), memset(sparks, 0, sizeof sparks);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, melt_eye_root), queue_add(&queue, melt_eye_director);
    return &root_queue;
}

/* The shape of Sleeping Gas (168). Family A. Twelve alike strips of 60 quads wave out from the caster. A strip grows because
   its unborn vertices lie on one point, and its renderer drops the quads that have no area. */
#include "common.h"
#define CODE FUNCTION(0x5E1740)
#define DATA static AT(0xD6BDE8)
#define STATE static AT(0x23B3C10)
#define SOUND ((const void *)0xD6F77C)

enum { STRIPS = 12, RUNGS = 61, LENGTH = 1600 };
typedef struct { s16 grown, phase, pitch, flare; Vec vertices[2 * RUNGS]; } Strip;

DATA Sequence sparkle_sequence = {20, 2, 0x17, 130, -3};

STATE Root root_pool[1];
STATE Node pool[100];
STATE Strip strips[STRIPS];
STATE Mote at_targets[MOTES], at_caster[MOTES];
STATE Vec source, centre;
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 *cursor;

/* The wave moves on even under draw-only. Its pitch decays from rung to rung and is not put back, so that a new strip
   uncoils within two frames. */
CODE void sleeping_gas_wave(Strip *s) {
    Vec *v = s->vertices;
    for (s32 rung = 0, angle = s->phase; rung < RUNGS; rung++, v += 2) {
        s32 sway = sine(angle) * rung * s->flare >> 12, half = 30 + 5 * rung, z = rung * LENGTH / (RUNGS - 1);
        angle += s->pitch, s->pitch -= s->pitch >> 5;
        if (rung >= s->grown) v[0] = v[1] = v[-1];
        else vec_set(&v[0], sway - half, sway / 2 - half / 2, z), vec_set(&v[1], sway + half, sway / 2 + half / 2, z);
    }
    s->phase += 100;
    if (!draw_only()) s->grown = min(s->grown + 2, RUNGS);
}

CODE u32 sleeping_gas_strip(Node *n) {
    Strip *s = &strips[n->index];
    Matrix m;
    sleeping_gas_wave(s);
    s32 reach = min(aim(&source, &n->pos, &m), 12000), fade = clamp(max(ONE - 170 * n->c, (n->c - 52) * 512), 0, ONE);
    place(&m, &source, n->scale, n->scale * 3 / 2, reach * ONE / LENGTH);
    for (s32 q = 0; q < RUNGS - 1; q++) {
        const Vec *v = &s->vertices[2 * q];
        u32 screen[4], top = q % 4 * 32 << 8, bottom = top + (31 << 8);
        oracle_face(strips, q);
        if (!gte_triangle(&v[0], &v[1], &v[2])) continue;
        gte_winding(), memcpy(screen, gte.screen, 12);
        if (!gte.area || project_point(&v[3], &screen[3]) < 0 || polygon_is_off_screen(screen, 4)) continue;
        Polygon quad = {0x2E, {0}, {top, top + 63, bottom, bottom + 63}, 0x3C40, 0x37, {dimmed(0x804070, fade)}};
        polygon_link(link_projected, bucket_at(depth_buckets(), gte_order_four(), 2), &quad, screen, &cursor);
    }
    oracle_face(NULL, 0);
    return !draw_only() && ++n->c >= 60 ? TASK_END : 0;
}

/* Draws and steps a task's sparkles, and returns how many are left. One whose `colour` is above the task's age is dimmed. */
CODE s32 sleeping_gas_sparkles(const Node *n, Mote *motes, s32 mode) {
    s32 alive = 0;
    SpriteHeader *header = sprite_begin(&sparkle_sequence, 0, mode);
    for (Mote *m = motes; m < motes + MOTES; m++) {
        if (!(m->owner & n->index)) continue;
        header->frame = m->age, header->mode = mode;
        if (n->c < m->colour) header->mode |= SPRITE_TINTED, set_grey(header->rgb, 128 / m->colour * n->c);
        billboard(&m->pos, m->size, -(m->size >> 4)), oracle_object(m, 0), sprite_draw(header, &cursor);
        if (draw_only()) continue;
        vec_add(&m->pos, &m->v);
        if (motes == at_targets) m->v.y -= m->v.y >> 5;
        if (++m->age >= sparkle_sequence.frames) m->owner = 0;
        else alive++;
    }
    scratch_free(sizeof *header);
    return alive;
}

CODE u32 sleeping_gas_target(Node *n) {
    s32 alive = sleeping_gas_sparkles(n, at_targets, 0);
    if (draw_only()) return 0;
    Mote *m = n->c >= 2 && n->c <= 34 ? mote_take(at_targets, n->index) : NULL;
    if (m) {
        m->size = 0x600 + roll(0xA00), m->colour = 16 - n->c, m->pos = n->pos;
        m->pos.x += either_way(500), m->pos.y -= roll(300), m->pos.z += either_way(500);
        heading(&source, &n->pos, 20 + roll(20), &m->v), m->v.y = -50 - roll(70);
    }
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

CODE u32 sleeping_gas_caster(Node *n) {
    s32 alive = sleeping_gas_sparkles(n, at_caster, SPRITE_ADDITIVE);
    if (draw_only()) return 0;
    Mote *m = n->c <= 50 ? mote_take(at_caster, n->index) : NULL;
    if (m) {
        m->size = 0x600 + roll(0x800), m->pos = source, scatter(&m->pos, 100);
        heading(&source, &centre, 15 + roll(25), &m->v), m->v.y = -1;
    }
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

CODE u32 sleeping_gas_director(Node *d) {
    if (draw_only()) return 0;
    s32 c = d->c++;
    if (c == 0) {
        entity_anchor(&entities[cast->caster], 0xF0, ONE, &source), source.y -= 160;
        targets_centre(cast, &centre), vec_mix(&centre, &source, &centre, 13 * 256);
    }
    if (c == 1) sound_play(SOUND, 0, 128);
    if (c == 4) ((Node *)spawn(&queue, sleeping_gas_caster))->index = 1;
    for (s32 k = 0; k < 2 && c >= 6 && c <= 11; k++) {
        Node *n = spawn(&queue, sleeping_gas_strip);
        Strip *s = &strips[n->index = d->index++];
        n->pos.x = centre.x + either_way(2500), n->pos.y = -200 - roll(1700), n->pos.z = centre.z + either_way(1250);
        n->scale = 0x500 + roll(0xD00);
        s->grown = 2, s->phase = roll(ONE), s->pitch = 150 + roll(160), s->flare = 5 + roll(20);
    }
    for (s32 i = 0; c == 23 && i < target_count(cast); i++) {
        Node *n = spawn(&queue, sleeping_gas_target);
        n->index = 1 << i, entity_anchor(nth_target(cast, i), 0xF1, 0, &n->pos);
    }
    if (c == 60) damage_all(first_target(cast, 0), target_count(cast));
    if ((c >= 4 && c <= 12) || c >= 62) screen_flash(min(c - 4, 70 - c) * 192, 0x302060);
    return c >= 70 ? TASK_END : 0;
}

CODE u32 sleeping_gas_root(Root *root) {
    cursor = (u32 *)(magic_buffer + (root->counter++ & 1) * 0x14000);
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *sleeping_gas_init(Cast *context) {
    cast = context;
    memset(at_targets, 0, sizeof at_targets), memset(at_caster, 0, sizeof at_caster);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, sleeping_gas_root), queue_add(&queue, sleeping_gas_director);
    return &root_queue;
}

/* The shape of Double (4). Family C. Five runes stand on a circle, each with a column, a glow and motes. The last column
   signals the emitter, and everything answers in the next frame. Every piece is a node of its own. */
#include "families.h"
#define CODE FUNCTION(0x8D2000)
#define DATA static AT(0x163E92C)
#define STATE static AT(0x276FB00)
#define SOUND ((const void *)0x163E92C)

enum { EMITTERS, SEQUENCERS, SPRITES, MODELS, LABELS, QUEUES };
enum { QUIET, RAISED, ANSWERED };
typedef struct { Emitter emitter; s32 signal; } Herald;
typedef struct { Actor a; Vec32 scale; Vec turn; s16 fade, white, last, morph; u8 unused[0x20]; } Figure;
typedef struct { Actor a; Vec centre; s16 level, frame, angle, radius; u8 unused[0x28]; } Light;
typedef struct { Actor a; s16 speed, floor; u8 unused[0x1C]; } Label;

DATA Cone rune_mesh = CONE(0xE080F0, -20, 260, 0), seal_mesh = CONE(0xF0A0F0, -10, 1000, 0);
DATA Spindle column_mesh = SPINDLE(0xC060E0, 120, 420), shine_mesh = SPINDLE(0xFFFFFF, 150, 460);
DATA Skirt ring_mesh = SKIRT(0xF080C0, 900, -30, 1000);
DATA Vec ring_keys[2][16] = {{RING(900, -30), RING(1000, 0)}, {RING(1700, -500), RING(1300, 0)}};
DATA Sequence mote_sequence = {13, 1, 0x18, 60, 0}, glow_sequence = {1, 1, 0x18, 420, 0}, crackle_sequence = {8, 1, 0x19, 240, 0};

STATE ActorRoot root_pool[2];
STATE Herald heralds[4];
STATE Actor sequencers[40];
STATE Figure figures[200];
STATE Light lights[200];
STATE Label labels[4];
STATE Queue root_queue, queues[QUEUES];
STATE u32 *cursor;

INLINE s32 *signal_of(Actor *a) { return &((Herald *)a->emitter)->signal; }

/* While `white` lasts, the figure fades towards white and not towards black. */
CODE void double_draw(const Figure *f, const void *mesh) {
    if (!is_shown(&f->a)) return;
    place_turned(matrix_xyz, 0, f->turn.y, &f->a.pos, f->scale.x, f->scale.y, f->scale.z);
    MeshHeader *header = mesh_begin(mesh, MESH_TWO_SIDED | MESH_FADED);
    set_grey(header->rgb, f->white ? 255 : 0), header->fade = f->white ? f->white : f->fade;
    mesh_end(header, &cursor);
}

CODE void double_lay(const Light *l, const Sequence *sequence, s32 pitch) {
    if (!is_shown(&l->a)) return;
    place_turned(matrix_zyx, pitch, l->angle, &l->a.pos, ONE, ONE, ONE);
    SpriteHeader *header = sprite_begin(sequence, l->frame, SPRITE_TINTED);
    set_grey(header->rgb, l->level), sprite_end(header, &cursor);
}

CODE Figure *double_figure(void *tick, void *parent, s32 size, s32 fade) {
    Figure *f = child(&queues[MODELS], tick, parent);
    f->scale = (Vec32){size, size, size}, f->fade = fade;
    return f;
}

CODE u32 double_mote(Light *l) {
    l->angle += 0x60, l->radius -= 0x60;
    if (l->radius <= 0) l->a.flags |= ACTOR_DONE;
    l->a.pos = vec_sum(l->centre, on_circle(l->angle, l->radius, 0));
    flipbook(&mote_sequence, l->a.c % 13, &l->a.pos, ONE, &cursor);
    return actor_finish(&l->a);
}

CODE u32 double_glow(Light *l) {
    if (l->a.phase == 0) l->a.phase += (l->level += 4) >= 0x20;
    else if (l->a.phase == 1 && *signal_of(&l->a) == ANSWERED) l->level = 0x40, l->a.phase++;
    else if (l->a.phase == 2 && !(l->level -= 4)) retire(&l->a), l->a.phase++;
    double_lay(l, &glow_sequence, 1024);
    return actor_finish(&l->a);
}

/* It stays where it is, and takes another picture and another pitch on every frame. */
CODE u32 double_crackle(Light *l) {
    static const u8 levels[7] = {0x18, 0x30, 0x40, 0x40, 0x30, 0x18};
    if (!(l->level = levels[l->a.c])) l->a.flags |= ACTOR_DONE;
    s32 pitch = roll(ONE);
    l->frame = (l->frame + 1 + roll(7)) % 8;
    oracle_birth(l), oracle_object(l, 0), double_lay(l, &crackle_sequence, pitch);
    return actor_finish(&l->a);
}

/* Both rings write their vertices into the one mesh. */
CODE u32 double_ring(Figure *f) {
    f->fade = f->morph += 0x200;
    if (f->fade >= ONE) f->a.flags |= ACTOR_DONE;
    for (s32 i = 0; i < 16; i++) vec_mix(&ring_mesh.vertices[i], &ring_keys[0][i], &ring_keys[1][i], f->morph);
    double_draw(f, &ring_mesh);
    return actor_finish(&f->a);
}

CODE u32 double_seal(Figure *f) {
    if (f->white) f->white -= 0x200;
    else if (is_shown(&f->a) && (f->fade += 0x300) >= ONE) retire(&f->a);
    double_draw(f, &seal_mesh);
    for (s32 k = 0; k < 5 && f->a.c >= 2 && f->a.c <= 4; k++) {
        Light *l = child(&queues[SPRITES], double_crackle, f);
        l->angle = k * 0x333;
        l->a.pos = vec_sum(vec_sum(l->a.pos, on_circle(-l->angle, either_way(0x180), 0)), on_circle(-l->angle - 1024, 0x2C0, 0));
    }
    if (f->a.c == 0 || f->a.c == 2) double_figure(double_ring, f, ONE, 0);
    return actor_finish(&f->a);
}

/* It widens, shoots up too far, settles, and waits for the signal. */
CODE u32 double_column(Figure *f) {
    Vec32 *s = &f->scale;
    if (f->white) f->white -= f->a.phase == 3 ? 0x100 : 0x200;
    switch (f->a.phase) {
    case 0: s->x = s->z += 0x200, f->a.phase += !(f->fade -= 0x400); break;
    case 1: f->a.phase += (s->y += 0x400) >= 0x1800; break;
    case 2:
        s->x = s->z += 0x400, s->y -= 0x400;
        if (s->y > 0x1010) break;
        if (f->last) *signal_of(&f->a) = RAISED;
        else f->white = 0x400;
        f->a.phase++;
        break;
    case 3: if (*signal_of(&f->a) == ANSWERED) f->white = 0x800, f->a.phase++; break;
    case 4: if (!f->white && (f->fade += 0x200) >= ONE) f->a.flags |= ACTOR_DONE; break;
    }
    f->turn.y += 0x140;
    if (f->white) double_draw(f, &shine_mesh);
    double_draw(f, &column_mesh);
    return actor_finish(&f->a);
}

CODE u32 double_rune(Figure *f) {
    if (f->a.phase == 0) f->a.phase += !(f->fade -= 0x200);
    else if (is_shown(&f->a)) {
        f->scale.x = f->scale.y = f->scale.z -= 0x200;
        if ((f->fade += 0x200) >= ONE) retire(&f->a);
    }
    f->turn.y += 0x140;
    double_draw(f, &rune_mesh);
    if (f->a.c == 3) double_figure(double_column, f, 0x10, ONE)->last = f->last;
    if (f->a.c <= 6) {
        Light *l = child(&queues[SPRITES], double_mote, f);
        l->centre = f->a.pos, l->radius = 0x200 + roll(0x200), l->angle = roll(ONE);
    }
    return actor_finish(&f->a);
}

CODE u32 double_sequencer(Actor *a) {
    if (a->c < 5) {
        actor_anchor(a, &a->pos), a->pos = vec_sum(a->pos, on_circle(a->c * 0x333, 0x400, -0x280));
        double_figure(double_rune, a, ONE, ONE)->last = a->c == 4;
        ((Actor *)child(&queues[SPRITES], double_glow, a))->pos.y = 0;
    } else a->flags |= ACTOR_DONE;
    return actor_finish(a);
}

/* A word that hops above the target, in whole pixels and in a header bucket. */
CODE u32 double_label(Label *l) {
    if (!l->a.c) actor_midpoint(&l->a, &l->a.pos), l->floor = l->a.pos.y -= 900, l->speed = -150;
    l->a.pos.y = min(l->a.pos.y + l->speed, l->floor), l->speed += 30;
    if (l->a.c == 14) l->a.flags |= ACTOR_DONE;
    u32 at;
    gte_matrix(&view);
    if (project_point(&l->a.pos, &at) < 0) return actor_finish(&l->a);
    Polygon word = {POLYGON | POLYGON_QUAD | POLYGON_TEXTURED, {0}, {0x2000, 0x2028, 0x3000, 0x3028}, 0x3D14, 0x19, {grey(128)}};
    u32 corners[4];
    for (s32 i = 0; i < 4; i++) corners[i] = (u16)(((s16)at >> 3) + (i & 1 ? 20 : -20)) | (((s32)at >> 19) + (i & 2 ? 8 : -8)) << 16;
    s32 words = polygon_write(cursor, &word, corners, 0);
    link_in_pixels(ot, cursor), cursor = packet_end(cursor, words);
    return actor_finish(&l->a);
}

CODE u32 double_emitter(Herald *h) {
    Actor *a = &h->emitter.actor;
    emitter_track_anchor(&h->emitter), emitter_track_bounds(&h->emitter);
    if (a->c == 0) child(&queues[SEQUENCERS], double_sequencer, a), sound_play(SOUND, 0, 128);
    if (a->c == 19) child(&queues[LABELS], double_label, a), a->root->busy = 0;
    if (a->c == 40) damage(first_target(a->cast, a->action)), a->flags |= ACTOR_DONE;
    if (h->signal == RAISED) {
        actor_anchor(a, &a->pos), a->pos.y -= 0x280;
        double_figure(double_seal, a, ONE, 0)->white = 0x800;
        screen_fade(0, 1, 2, 96);
    }
    h->signal = h->signal == RAISED ? ANSWERED : QUIET;
    return actor_finish(a);
}

CODE u32 double_root(ActorRoot *root) {
    cursor = (u32 *)(magic_buffer + (root->parity & 1) * 0x6000);
    return tree_step(root, queues, QUEUES, double_emitter);
}

CODE Queue *double_init(Cast *cast) {
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[EMITTERS], heralds), QUEUE_INIT(queues[SEQUENCERS], sequencers);
    QUEUE_INIT(queues[SPRITES], lights), QUEUE_INIT(queues[MODELS], figures), QUEUE_INIT(queues[LABELS], labels);
    return tree_start(&root_queue, double_root, cast);
}

/* The shape of Cura (25). Family C. Every sprite is a node, and many have a twin on the ground. One keyframed aura is played
   four times, a frame apart and ever dimmer, among alike spinning rings. The target is redrawn with a copy that slides. */
#include "common.h"
#define CODE FUNCTION(0x889D60)
#define DATA static AT(0x1610798)
#define STATE static AT(0x26E5908)
#define SOUND ((const void *)0x1610798)

enum { EMITTERS, PLAYERS, SPRITES, QUEUES };
typedef struct { Actor a; Vec turn, spin; s32 dimming; struct { const TrackSet *set; s32 frame, state[32]; } player; } Show;
typedef struct { Actor a; const Sequence *sequence; s16 frame, angle, speed, fall; u8 unused[0x48]; } Sprite;

STATE ActorRoot root_pool[1];
STATE Emitter emitters[4];
STATE Show shows[64];
STATE Sprite sprites[500];
STATE Queue root_queue, queues[QUEUES];
STATE Mesh *meshes[2];
STATE u32 *cursor;

DATA Lathe shapes[2] = {{GT4, 16, 3, 1, 0xE0F070, {{640, -700}, {520, -300}, {560, 0}}}, {G4, 12, 2, 1, 0xF0E0A0, {{560, 0}, {500, 0}}}};
DATA ElementTrack aura_track = {0, {3, 2, 3, 2}, KEY_LIST(KEY(0, POSITION, SPEED, 0, -10, 0), KEY(0, POSITION, ACCELERATION, 0, -5, 0),
    KEY(0, TURN, SPEED, 0, 210, 0), KEY(0, SCALE, VALUE, 1500, 400, 1500), KEY(0, SCALE, SPEED, 520, 430, 520),
    KEY(0, SCALE, ACCELERATION, -42, -12, -42), KEY(12, FADE, SPEED, 380, 0, 0))};
DATA ElementTrack ring_track = {1, {0, 0, 3, 2}, KEY_LIST(KEY_ALL(0, SCALE, VALUE, 1200), KEY_ALL(0, SCALE, SPEED, 800),
    KEY_ALL(0, SCALE, ACCELERATION, -60), KEY(4, FADE, SPEED, 520, 0, 0))};
DATA TrackSet aura_set = {1, 24, &aura_track}, ring_set = {1, 12, &ring_track};
DATA Sequence glow_sequence = {4, 2, 0x1A, 300, 90}, swirl_sequence = {3, 1, 0x1A, 110, 0}, last_sequence = {6, 1, 0x1A, 110, -16},
              mote_sequence = {10, 1, 0x1B, 60, -4}, sparkle_sequences[2] = {{16, 2, 0x1B, 90, -3}, {16, 3, 0x1C, 60, 1, 5}};

/* The same picture again, lying on the ground. It is dimmer for a sprite that is high. */
CODE void cura_draw_pair(const Sprite *s, s32 yaw, s32 size) {
    Matrix m = identity, flat = identity;
    oracle_object(NULL, 0), flipbook(s->sequence, s->frame, &s->a.pos, ONE, &cursor);
    matrix_zyx(&(Vec){0, yaw, 0}, &m), matrix_zyx(&(Vec){1024, 0, 0}, &flat), matrix_compose(&m, &flat, &m);
    place(&m, &(Vec){s->a.pos.x, 0, s->a.pos.z}, size, size, size);
    SpriteHeader *header = sprite_begin(s->sequence, s->frame, SPRITE_TINTED);
    set_grey(header->rgb, clamp(96 + s->a.pos.y / 24, 16, 96));
    oracle_object(NULL, 1), sprite_end(header, &cursor);
}

INLINE Sprite *sprite_start(void *tick, Actor *parent, const Sequence *sequence, s32 spread) {
    Sprite *s = child(&queues[SPRITES], tick, parent);
    if (s) s->sequence = sequence, scatter(&s->a.pos, spread);
    return s;
}

/* Returns 0 once its flipbook is over or it is under the ground. */
INLINE s32 sprite_lives(Sprite *s) {
    if (s->frame >= s->sequence->frames || s->a.pos.y > 0) retire(&s->a);
    return is_shown(&s->a);
}

/* `speed` is what it loses of its fall on each frame. */
CODE u32 cura_mote(Sprite *s) {
    s->a.pos.y += s->fall, s->fall = max(s->fall - s->speed, 2), s->frame = s->a.c;
    if (sprite_lives(s)) flipbook(s->sequence, s->frame, &s->a.pos, ONE, &cursor);
    return actor_finish(&s->a);
}

CODE u32 cura_swirl(Sprite *s) {
    s32 c = s->a.c;
    Vec step = on_circle(s->angle, s->speed, s->fall);
    vec_add(&s->a.pos, &step), s->speed -= s->speed / 8, s->fall += 10;
    if (c > 16) s->sequence = &last_sequence;
    s->frame = c > 16 ? c - 17 : c % swirl_sequence.frames;
    if (!sprite_lives(s)) return actor_finish(&s->a);
    Sprite *mote = c & 1 ? sprite_start(cura_mote, &s->a, &mote_sequence, 0x80) : NULL;
    if (mote) mote->fall = 0x20 + roll(8), mote->speed = 4;
    cura_draw_pair(s, 0, ONE);
    return actor_finish(&s->a);
}

CODE u32 cura_glow(Sprite *s) {
    for (s32 k = 0; k < 8 && s->a.c == 0; k++) {
        Sprite *spark = sprite_start(cura_swirl, &s->a, &swirl_sequence, 1);
        if (spark) spark->angle = 512 * k, spark->speed = 150, spark->fall = -50;
    }
    s->frame = s->a.c;
    if (sprite_lives(s)) cura_draw_pair(s, 0, ONE);
    return actor_finish(&s->a);
}

CODE u32 cura_sparkle(Sprite *s) {
    s->frame = s->a.c, s->angle += 0x100;
    if (sprite_lives(s)) cura_draw_pair(s, s->angle, 0x1800 + 0x100 * s->frame);
    return actor_finish(&s->a);
}

CODE void cura_element(TrackPlayer *player, ElementPose *pose, void *show) {
    const Show *s = show;
    Matrix frame;
    matrix_xyz(&s->turn, &frame), load_seen(&frame, &s->a.pos);
    pose->fade = mix(s->dimming, ONE, pose->fade), element_draw(pose, &frame, meshes[pose->mesh], &cursor);
}

CODE u32 cura_show(Show *s) {
    vec_add(&s->turn, &s->spin);
    if (!tracks_play((TrackPlayer *)&s->player, cura_element, s, 0)) retire(&s->a);
    return actor_finish(&s->a);
}

CODE u32 cura_rings(Actor *a) {
    Show *ring = a->c <= 18 && a->c % 3 != 2 ? child(&queues[PLAYERS], cura_show, a) : NULL;
    if (ring) ring->player.set = &ring_set, ring->a.pos.y -= 700, ring->turn = any_angles(), scatter(&ring->spin, 400);
    if (a->c == 18) retire(a);
    return actor_finish(a);
}

CODE u32 cura_sparkles(Actor *a) {
    a->pos.y -= 64;
    for (s32 k = 0; k < 2 && a->c <= 20; k++) sprite_start(cura_sparkle, a, &sparkle_sequences[roll(2)], 0x400);
    if (a->c == 20) retire(a);
    return actor_finish(a);
}

CODE u32 cura_rain(Actor *a) {
    a->pos.y -= 80;
    for (s32 k = 0; k < 4 && a->c <= 20; k++) {
        Sprite *mote = sprite_start(cura_mote, a, &mote_sequence, 0x500);
        if (mote) mote->fall = 4 + roll(8);
    }
    if (a->c == 20) retire(a);
    return actor_finish(a);
}

CODE u32 cura_overlay(Actor *a) {
    Entity *target = &entities[a->slot];
    if (a->c == 18) {
        target->flags &= ~ENTITY_HIDDEN, a->root->busy = 0, retire(a);
        return actor_finish(a);
    }
    Overlay overlay;
    memset(&overlay, 0, sizeof overlay), target->flags |= ENTITY_HIDDEN;
    overlay_setup(&overlay, a->slot, &cursor), overlay_aim(&overlay, &a->pos, 500, 900, 640, 240, 120, 120);
    overlay.height = actor_feet(a) + 300 - a->c * (actor_height(a) + 600) / 18;
    overlay_draw(&overlay);
    return actor_finish(a);
}

CODE u32 cura_emitter(Emitter *e) {
    Actor *a = &e->actor;
    Queue *players = &queues[PLAYERS];
    emitter_track_anchor(e), emitter_track_bounds(e), a->pos = e->anchor, a->pos.y = min(a->pos.y, 0);
    Show *aura = a->c < 4 ? child(players, cura_show, a) : NULL;
    if (aura) aura->player.set = &aura_set, aura->dimming = ONE - (ONE >> a->c);
    if (a->c == 0) {
        Sprite *glow = sprite_start(cura_glow, a, &glow_sequence, 1);
        if (glow) glow->a.pos.y -= 0x600;
        child(players, cura_rings, a), child(players, cura_sparkles, a), sound_play(SOUND, 0, 128);
    }
    if (a->c == 1) child(players, cura_overlay, a);
    if (a->c == 12) child(players, cura_rain, a);
    if (a->c == 31) damage(first_target(a->cast, a->action)), retire(a);
    return actor_finish(a);
}

CODE u32 cura_root(ActorRoot *root) {
    cursor = frame_begin(root);
    return tree_step(root, queues, QUEUES, cura_emitter);
}

CODE Queue *cura_init(Cast *cast) {
    u8 *memory = MESH_MEMORY;
    for (s32 i = 0; i < COUNT(meshes); i++) meshes[i] = lathe_build(&shapes[i], &memory);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[EMITTERS], emitters);
    QUEUE_INIT(queues[PLAYERS], shows), QUEUE_INIT(queues[SPRITES], sprites);
    return tree_start(&root_queue, cura_root, cast);
}

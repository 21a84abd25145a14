/* The shape of Psycho Blast (23). Family C. Particles gather above the caster. A keyframed orb with a scrolling shell then
   crosses to the target in three frames and is flattened there, under a keyframed burst and debris of four sprites a node. */
#define CODE FUNCTION(0x893020)
#define DATA static AT(0x17EA4F0)
#define STATE static AT(0x27011B8)
#define SOUND ((const void *)0x1614288)
#include "particles.h"

enum { EMITTERS, DIRECTORS, SYSTEMS, MODELS, DEBRIS, QUEUES };
enum { CORE, SHELL, HOOP, SPIKE, MESHES };
enum { APPEARS = 35, PIECES = 4 };
typedef struct { Actor a; Vec goal; s16 hit; } Director;
typedef struct { Actor a; Director *director; Matrix frame; s16 flown, flatness; Player player; } Show;
typedef struct { Actor a; Vec pos[PIECES], v[PIECES]; } Debris;

STATE ActorRoot root_pool[1];
STATE Emitter emitters[4];
STATE Director directors[3];
STATE Show shows[3];
STATE Debris debris[50];
STATE Queue root_queue, queues[QUEUES];
STATE Mesh *meshes[MESHES];

#define BALL(mesh, size, spin) {mesh, {0, 2, 2, 2}, KEY_LIST(KEY(0, TURN, VALUE, 300, 0, 0), KEY(0, TURN, SPEED, 0, spin, 0), \
    KEY_ALL(0, SCALE, SPEED, size / 8), KEY_ALL(8, SCALE, SPEED, 0), KEY(17, FADE, SPEED, 600, 0, 0))}
#define RIPPLE(start, speed, spin) {HOOP, {2, 2, 3, 2}, KEY_LIST(KEY(start, POSITION, SPEED, 0, speed, 0), KEY(start, TURN, SPEED, 0, spin, 0), \
    KEY_ALL(start, SCALE, SPEED, 1100), KEY_ALL(start, SCALE, ACCELERATION, -55), KEY(start + 4, FADE, SPEED, 420, 0, 0))}
#define RAY(start, pitch, roll) {SPIKE, {0, 1, 2, 2}, KEY_LIST(KEY(0, TURN, VALUE, pitch, 0, roll), KEY(start, SCALE, VALUE, 4096, 1500, 4096), \
    KEY(start, SCALE, SPEED, -300, 1300, -300), KEY(start + 3, FADE, SPEED, 600, 0, 0))}
DATA ElementTrack orb_tracks[] = {BALL(CORE, 3200, 310), BALL(SHELL, 4600, -190)};
DATA ElementTrack ring_tracks[] = {RIPPLE(0, 0, 120), RIPPLE(4, -30, -120), RIPPLE(9, -70, 200)};
DATA ElementTrack burst_tracks[] = {RIPPLE(0, 20, 90), RIPPLE(2, 70, -150), RIPPLE(5, 130, 60), RAY(0, 500, 0), RAY(0, -700, 400),
                                    RAY(1, 200, -800), RAY(2, 900, 700), RAY(3, -400, -500), RAY(4, 0, 950)};
DATA TrackSet orb_set = {COUNT(orb_tracks), 25, orb_tracks}, ring_set = {COUNT(ring_tracks), 24, ring_tracks},
              burst_set = {COUNT(burst_tracks), 20, burst_tracks};
DATA Lathe shapes[MESHES] = {
    {GT3, 8, 5, 1, 0xF0A0E0, {{30, -400}, {290, -280}, {400, 0}, {290, 280}, {30, 400}}},
    {GT4, 10, 6, 1, 0xC040A0, {{40, -400}, {240, -320}, {380, -120}, {380, 120}, {240, 320}, {40, 400}}},
    {GT4, 16, 2, 1, 0xE060C0, {{520, -40}, {380, 40}}},
    {G3, 3, 2, 1, 0xFFC0F0, {{2, -600}, {60, 0}}},
};
DATA Sequence mote_sequence = {8, 1, 0x1A, 50, 5}, glow_sequence = {6, 2, 0x1B, 240, 10}, debris_sequence = {14, 1, 0x1C, 90, -4};
DATA Rule rules[] = {
    {&mote_sequence, AS_SPRITE, AT_ORIGIN, 4, 0, 28, 1, 2, 11, 1300, 0, -70, 0, -20, ONE, 0, 160},
    {&meshes[HOOP], AS_MESH, AT_ORIGIN, 1, 4, 28, 6, 1, 10, .size = 0x2800, .growth = -900, .spin = 170},
    {&glow_sequence, AS_SPRITE, AT_ORIGIN, 1, 10, 34, 3, 1, 6, .size = ONE, .growth = 200, .spin = -110},
};

CODE u32 psycho_blast_debris(Debris *d) {
    if (d->a.c >= debris_sequence.frames) retire(&d->a);
    for (s32 i = 0; i < PIECES && is_shown(&d->a); i++) {
        if (d->a.c == 0) d->pos[i] = d->a.pos, d->v[i] = any_direction(1200 + roll(2400));
        vec_drag(&d->v[i], 3), vec_step(&d->pos[i], &d->v[i], 16);
        oracle_object(NULL, i), flipbook(&debris_sequence, d->a.c, &d->pos[i], ONE, &cursor);
    }
    return actor_finish(&d->a);
}

CODE u32 psycho_blast_spawner(Actor *a) {
    for (s32 k = is_shown(a) ? 8 >> a->c : 0; k > 0; k--) child(&queues[DEBRIS], psycho_blast_debris, a);
    if (a->c == 1) retire(a);
    return actor_finish(a);
}

CODE void psycho_blast_element(TrackPlayer *player, ElementPose *pose, void *frame) {
    if (pose->fade >= ONE || !pose->scale.y) return;
    Matrix m;
    matrix_zyx(&pose->turn, &m), matrix_move_to(&m, &pose->pos), matrix_scale(&m, &(Vec32){pose->scale.x, pose->scale.y, pose->scale.z});
    matrix_compose(frame, &m, &m), gte_matrix(&m);
    if (pose->mesh == SHELL) scrolled_draw(meshes[SHELL], 12 * player->frame, pose->fade, &cursor);
    else mesh_copy_draw(meshes[pose->mesh], pose->mesh == CORE ? MESH_TRANSLUCENT : 0x33, pose->fade, &cursor);
}

CODE u32 psycho_blast_show(Show *s) {
    if (s->player.set == &burst_set || s->a.c >= APPEARS) {
        Matrix frame = s->frame;
        place(&frame, &s->a.pos, ONE, ONE >> s->flatness, ONE);
        if (!play(&s->player, psycho_blast_element, &frame)) retire(&s->a);
    }
    return actor_finish(&s->a);
}

INLINE void show_start(void *tick, Director *d, const TrackSet *set, const Vec *pos) {
    Show *s = child(&queues[MODELS], tick, d);
    if (s) s->director = d, s->player.set = set, s->a.pos = *pos, aim_upright(&d->a.pos, &d->goal, &s->frame);
}

CODE u32 psycho_blast_orb(Show *s) {
    Director *d = s->director;
    if (s->flown == ONE) s->flatness = min(s->flatness + 1, 2);
    else if (s->a.c >= APPEARS + 10) {
        Vec stop;
        heading(&d->goal, &d->a.pos, 0x200, &stop), vec_add(&stop, &d->goal);
        s->flown = min(s->flown + 0x556, ONE), vec_mix(&s->a.pos, &d->a.pos, &stop, s->flown);
        if (s->flown == ONE) show_start(psycho_blast_show, d, &burst_set, &stop), child(&queues[DEBRIS], psycho_blast_spawner, s), d->hit = 1;
    }
    if (is_shown(&s->a)) return psycho_blast_show(s);
    return actor_finish(&s->a);
}

CODE u32 psycho_blast_director(Director *d) {
    Actor *a = &d->a;
    if (a->c == 0) {
        a->pos = vec_sum(entities[a->caster].pos, (Vec){0, -1500, -700}), entity_centre(&entities[a->slot], &d->goal);
        particles_start(&queues[SYSTEMS], a, rules, COUNT(rules), 0, a->pos, d->goal);
        show_start(psycho_blast_show, d, &ring_set, &a->pos), show_start(psycho_blast_orb, d, &orb_set, &a->pos);
    }
    if (a->c == 4) sound_play(SOUND, 0, 128);
    if (d->hit && is_shown(a)) damage(first_target(a->cast, a->action)), retire(a);
    return actor_finish(a);
}

/* The three players of one action fill their pool, so the next waits for the end. */
CODE u32 psycho_blast_emitter(Emitter *e) {
    Actor *a = &e->actor;
    if (a->c == 0) child(&queues[DIRECTORS], psycho_blast_director, a);
    if (!a->children) a->root->busy = 0, retire(a);
    return actor_finish(a);
}

CODE u32 psycho_blast_root(ActorRoot *root) {
    cursor = frame_begin(root);
    return tree_step(root, queues, QUEUES, psycho_blast_emitter);
}

CODE Queue *psycho_blast_init(Cast *cast) {
    u8 *memory = MESH_MEMORY;
    for (s32 i = 0; i < MESHES; i++) meshes[i] = lathe_build(&shapes[i], &memory);
    particles_reset(80);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[EMITTERS], emitters), QUEUE_INIT(queues[DIRECTORS], directors);
    QUEUE_INIT(queues[SYSTEMS], systems), QUEUE_INIT(queues[MODELS], shows), QUEUE_INIT(queues[DEBRIS], debris);
    return tree_start(&root_queue, psycho_blast_root, cast);
}

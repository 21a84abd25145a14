/* The shape of Counter Laser-Eye (30). Family C. One task draws three meshes: a beam that shoots out in a few frames and is
   then drawn in at the target, its head, and a flash that faces the camera. Alike sparks are born all along the beam. */
#define CODE FUNCTION(0x8735F0)
#define DATA static AT(0x160D3E8)
#define STATE static AT(0x26D40B8)
#define SOUND ((const void *)0x160D3E8)
#include "particles.h"

enum { EMITTERS, SYSTEMS, LASERS, SPARKS, QUEUES };
enum { BEAM_LENGTH = 4864 };
typedef struct { Actor a; Vec goal; s16 head, tail, roll; u8 unused[0x52]; } Laser;
typedef struct { Actor a; Vec v; u8 unused[0x28]; } Spark;

STATE ActorRoot root_pool[1];
STATE Emitter emitters[4];
STATE Laser lasers[10];
STATE Spark sparks[60];
STATE Queue root_queue, queues[QUEUES];
STATE Mesh *beam, *head, *flash, *hoop;

DATA Lathe beam_shape = {GT4, 8, 5, 1, 0xF08040, {{12, 0}, {70, 300}, {70, 2400}, {70, 4560}, {30, BEAM_LENGTH}}};
DATA Lathe head_shape = {G3, 6, 3, 1, 0xFFC080, {{30, -260}, {170, -40}, {10, 120}}};
DATA Lathe flash_shape = {G4, 8, 2, 1, 0xFFE0C0, {{380, 0}, {20, 0}}};
DATA Lathe hoop_shape = {GT4, 12, 2, 1, 0xE07030, {{260, -50}, {200, 50}}};
DATA Sequence spark_sequence = {7, 1, 0x1A, 70, -7}, glow_sequence = {8, 2, 0x1B, 160, 22}, mote_sequence = {4, 1, 0x1B, 40, 0};
DATA Rule rules[] = {
    {&mote_sequence, AS_SPRITE, AT_ORIGIN, 4, 0, 3, 1, 2, 5, 650, 0, -120, .size = ONE},
    {&hoop, AS_MESH, AT_ORIGIN, 1, 5, 13, 2, 1, 9, 0, 420, 0, 0, 30, 0x800, 500, 200},
    {&glow_sequence, AS_SPRITE, AT_GOAL, 1, 9, 18, 3, 1, 8, 120, .size = 0x1800, .spin = 130},
    {&mote_sequence, AS_SPRITE, AT_GOAL, 3, 9, 20, 1, 2, 11, 60, -50, 150, 8, 26, ONE},
};

CODE u32 laser_eye_spark(Spark *s) {
    if (s->a.c == 0) scatter(&s->v, 0x400);
    else vec_drag(&s->v, 4), vec_step(&s->a.pos, &s->v, 16);
    if (s->a.c < spark_sequence.frames) flipbook(&spark_sequence, s->a.c, &s->a.pos, ONE, &cursor);
    else retire(&s->a);
    return actor_finish(&s->a);
}

CODE void laser_eye_wait(Laser *l) { l->a.phase += l->a.c >= 4; }
CODE void laser_eye_grow(Laser *l) { l->a.phase += (l->head += 0x400) >= ONE; }
CODE void laser_eye_hold(Laser *l) { l->a.phase += l->a.c >= 14; }
CODE void laser_eye_shrink(Laser *l) {
    if ((l->tail += 0x340) >= ONE) retire(&l->a);
}

INLINE void find_eye(Actor *a) { entity_anchor(&entities[a->caster], 0xF1, 0, &a->pos), a->pos.y -= 600; }

CODE u32 laser_eye_laser(Laser *l) {
    void (*phases[])(Laser *) = {laser_eye_wait, laser_eye_grow, laser_eye_hold, laser_eye_shrink};
    Actor *a = &l->a;
    find_eye(a);
    if (!is_shown(a)) return actor_finish(a);
    phases[a->phase](l), l->roll += 0x160;
    if (!is_shown(a)) return actor_finish(a);

    Matrix along, m;
    Vec from, to;
    s32 length = aim_upright(&a->pos, &l->goal, &along) * (l->head - l->tail) / BEAM_LENGTH;
    vec_mix(&from, &a->pos, &l->goal, l->tail), vec_mix(&to, &a->pos, &l->goal, l->head);
    if (l->head) {
        m = along, place(&m, &from, ONE, length, ONE), mesh_with_fade(beam, 0, &cursor);
        m = along, place(&m, &to, ONE, ONE, ONE), mesh_with_fade(head, 0, &cursor);
    }
    if (l->head != ONE) {
        Vec seen;
        s32 size = 0x600 + 0x300 * a->c;
        matrix_xyz(&(Vec){1024, l->roll, 0}, &m), matrix_scale(&m, &(Vec32){size, size, size});
        matrix_apply(&actor_camera, &a->pos, &seen), matrix_move_to(&m, &seen), gte_matrix(&m), mesh_with_fade(flash, l->head, &cursor);
    }
    for (s32 k = 1 + (l->head - l->tail) / 0x300; k > 0; k--) {
        Spark *s = child(&queues[SPARKS], laser_eye_spark, a);
        if (s) vec_mix(&s->a.pos, &from, &to, roll(ONE));
    }
    return actor_finish(a);
}

CODE u32 laser_eye_emitter(Emitter *e) {
    Actor *a = &e->actor;
    emitter_track_anchor(e), emitter_track_bounds(e);
    if (a->c == 0) {
        Laser *l = child(&queues[LASERS], laser_eye_laser, a);
        find_eye(a), entity_centre(&entities[a->slot], &l->goal), sound_play(SOUND, 0, 128);
        particles_start(&queues[SYSTEMS], a, rules, COUNT(rules), 0, a->pos, l->goal);
    }
    if (a->c == 10) a->root->busy = 0;
    if (a->c == 11) damage(first_target(a->cast, a->action)), retire(a);
    return actor_finish(a);
}

CODE u32 laser_eye_root(ActorRoot *root) {
    cursor = frame_begin(root);
    return tree_step(root, queues, QUEUES, laser_eye_emitter);
}

CODE Queue *laser_eye_init(Cast *cast) {
    u8 *memory = MESH_MEMORY;
    beam = lathe_build(&beam_shape, &memory), head = lathe_build(&head_shape, &memory);
    flash = lathe_build(&flash_shape, &memory), hoop = lathe_build(&hoop_shape, &memory);
    particles_reset(50);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[EMITTERS], emitters), QUEUE_INIT(queues[SYSTEMS], systems);
    QUEUE_INIT(queues[LASERS], lasers), QUEUE_INIT(queues[SPARKS], sparks);
    return tree_start(&root_queue, laser_eye_root, cast);
}

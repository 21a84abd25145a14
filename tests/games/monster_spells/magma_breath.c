/* The shape of Magma Breath (48). Family C. One node's particle system draws everything but the tint: a stream that grows
   towards the target while its texture scrolls, flames that run along it, and lumps and smoke where it lands. */
#define CODE FUNCTION(0x824CF0)
#define DATA static AT(0x15ADC28)
#define STATE static AT(0x26480F0)
#define SOUND ((const void *)0x15ADC68)
#include "particles.h"

enum { EMITTERS, TINTS, SYSTEMS, QUEUES };

STATE ActorRoot root_pool[1];
STATE Emitter emitters[4];
STATE Actor tints[3];
STATE Queue root_queue, queues[QUEUES];
STATE Mesh *stream, *lump, *wave;

DATA Lathe stream_shape = {GT4, 8, 8, 1, 0x2060F0, {{40, 0}, {110, 400}, {150, 1000}, {170, 1600}, {210, 2300}, {240, 3000}, {330, 3700}, {520, 4096}}};
DATA Lathe lump_shape = {FT3, 3, 3, 1, 0x1840C0, {{10, -90}, {80, 0}, {20, 70}}};
DATA Lathe wave_shape = {G4, 12, 2, 1, 0x1050E0, {{620, -240}, {480, 0}}};
DATA Sequence flame_sequence = {12, 1, 0x1A, 130, 12}, smoke_sequence = {16, 2, 0x1B, 170, 9, 6}, ember_sequence = {4, 1, 0x1A, 36, 0};
DATA Rule rules[] = {
    {&stream, AS_STREAM, AT_ORIGIN, 1, 0, 0, 1, 1, 42, .size = ONE, .spin = 150},
    {&stream, AS_STREAM, AT_ORIGIN, 1, 2, 2, 1, 1, 38, .size = 0x1600, .spin = -230},
    {&flame_sequence, AS_SPRITE, AT_ORIGIN, 3, 0, 30, 1, 1, 12, 60, 500, 26, .size = ONE, .spin = 90},
    {&lump, AS_MESH, AT_GOAL, 2, 11, 36, 1, 1, 12, 150, 30, 120, 14, 8, ONE, -150, 420},
    {&ember_sequence, AS_SPRITE, AT_GOAL, 4, 11, 38, 1, 2, 10, 100, 0, 170, 9, 24, ONE},
    {&wave, AS_MESH, UNDER_GOAL, 1, 12, 36, 4, 1, 12, .size = 0x600, .growth = 620, .spin = 60},
    {&smoke_sequence, AS_SPRITE, UNDER_GOAL, 2, 14, 40, 1, 1, 16, 500, 0, 30, -7, 16, ONE, 90, -40},
};

CODE u32 magma_breath_tint(Actor *a) {
    s32 red = min(min(5 + 5 * a->c, 50), 50 - 5 * (a->c - 50));
    if (red > 0) tint_draw(red, &cursor);
    else retire(a);
    return actor_finish(a);
}

CODE u32 magma_breath_emitter(Emitter *e) {
    Actor *a = &e->actor;
    emitter_track_anchor(e), emitter_track_bounds(e);
    if (a->c == 0) {
        entity_anchor(&entities[a->caster], 0x15, 0, &a->pos), a->pos.y -= 600, sound_play(SOUND, 0, 128);
        particles_start(&queues[SYSTEMS], a, rules, COUNT(rules), 15, a->pos, vec_sum(e->midpoint, (Vec){0, -400, 0}));
    }
    if (a->c == 4) child(&queues[TINTS], magma_breath_tint, a);
    if (a->c == 28) a->root->busy = 0;
    if (a->c == 55) damage(first_target(a->cast, a->action)), retire(a);
    return actor_finish(a);
}

CODE u32 magma_breath_root(ActorRoot *root) {
    cursor = frame_begin(root);
    return tree_step(root, queues, QUEUES, magma_breath_emitter);
}

CODE Queue *magma_breath_init(Cast *cast) {
    u8 *memory = MESH_MEMORY;
    stream = lathe_build(&stream_shape, &memory), lump = lathe_build(&lump_shape, &memory), wave = lathe_build(&wave_shape, &memory);
    particles_reset(100);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[EMITTERS], emitters);
    QUEUE_INIT(queues[TINTS], tints), QUEUE_INIT(queues[SYSTEMS], systems);
    return tree_start(&root_queue, magma_breath_root, cast);
}

/* The shape of Thundara (102). Family B. One node draws nine flipbooks on nearly one spot, and four meshes whose size is a sine
   of its counter. It keeps pointers to 20 sparks, and throws them outwards by writing into their nodes. */
#include "common.h"
#define CODE FUNCTION(0x6DC2D0)
#define DATA static AT(0x131E760)
#define STATE static AT(0x2543F18)
#define SOUND ((const void *)0x1321BD8)

enum { SPARKS = 20, BOLT_QUEUE = 0, SPARK_QUEUE, CRACKLE_QUEUE, QUEUES };
typedef struct { Task task; s16 c; u8 delay, picture; Vec pos, v, pull; s16 light, lighting; } Spark;
typedef struct { Strike strike; Spark *sparks[SPARKS]; } Bolt;
typedef struct { Task task; s16 c, unused; Vec pos; } Crackle;
typedef struct { s16 first, drop; Sequence sequence; } Layer;
SIZE_IS(Spark, 0x2C);
SIZE_IS(Bolt, 0x6C);

DATA Layer layers[] = {
    {0, 0, {8, 4, 0x14, 700, 10, 30}}, {2, 200, {8, 3, 0x14, 380, 25, 18}}, {2, 0, {8, 3, 0x14, 360, 30, 22}},
    {2, 0, {9, 1, 0x15, 300, 40}},     {5, 0, {9, 2, 0x15, 420, 12, 35}},   {5, 200, {8, 3, 0x15, 400, 14, 28}},
    {8, 0, {9, 1, 0x16, 520, -30}},    {11, 0, {9, 5, 0x16, 260, 20, 24}},  {9, 0, {10, 5, 0x16, 300, 16, 40}},
};
DATA Sequence spark_sequence = {20, 1, 0x17, 70, 0}, crackle_sequence = {8, 2, 0x17, 180, 6, 12};
DATA Skirt halo_mesh = SKIRT(0xE08060, 1100, -30, 1500), column_mesh = SKIRT(0xF0A080, 1500, -1800, 1900);
DATA Spindle ball_mesh = SPINDLE(0xE0B090, 1300, 1100);

STATE Bolt bolt_pool[3];
STATE Crackle crackle_pool[32];
STATE Spark spark_pool[60];
STATE Master root_pool[1];
STATE Queue root_queue, queues[QUEUES];
STATE Cast *cast;
STATE u32 *cursor;

INLINE void lit_flipbook(const Sequence *sequence, s32 frame, const Vec *pos, s32 light) {
    SpriteHeader *header = sprite_begin(sequence, frame, light < 0 ? 0 : SPRITE_TINTED);
    if (light >= 0) set_grey(header->rgb, light);
    billboard(pos, ONE, -0x400), sprite_end(header, &cursor);
}

/* Its speed is in sixteenths. */
CODE u32 thundara_spark(Spark *s) {
    if (s->c >= s->delay) {
        lit_flipbook(&spark_sequence, s->picture++ % 20, &s->pos, s->light);
        vec_add(&s->v, &s->pull), vec_step(&s->pos, &s->v, ONE / 16), s->light = clamp(s->light + s->lighting, 0, 128);
    }
    return ++s->c >= 32 ? TASK_END : 0;
}

CODE u32 thundara_crackle(Crackle *k) {
    flipbook(&crackle_sequence, k->c, &k->pos, 0xC00, &cursor);
    return ++k->c >= 8 ? TASK_END : 0;
}

CODE void thundara_halo(const Vec *pos, s32 tilt, s32 age) {
    s32 t = age * ONE / 12, size = sine(t / 4);
    place_turned(matrix_xyz, tilt, 0, pos, size, size, size), mesh_with_fade(&halo_mesh, (t - 1024) * 4 / 3, &cursor);
}

CODE void thundara_strike(const Strike *s, s32 age) {
    Vec foot = {s->pos.x, s->entity->ground, s->pos.z};
    for (s32 i = 0; i < COUNT(layers); i++) {
        const Layer *layer = &layers[i];
        s32 frame = age - layer->first, light = i == COUNT(layers) - 1 ? 128 - (sine(frame * 1024 / 10) >> 7) : -1;
        if (!during(frame, 0, layer->sequence.frames)) continue;
        oracle_object(layer, 0), lit_flipbook(&layer->sequence, frame, &(Vec){s->pos.x, s->pos.y + layer->drop, s->pos.z}, light);
    }
    if (during(age, 1, 12)) oracle_object(NULL, 1), thundara_halo(&s->pos, 512, age - 1);
    if (during(age, 3, 12)) oracle_object(NULL, 2), thundara_halo(&s->pos, -512, age - 3);
    if (age < 12) {
        s32 t = sine(age * 1024 / 12), width = 512 + t / 4;
        place_turned(matrix_xyz, 0, 0, &foot, width, 256 + t * 13 / 8, width);
        oracle_object(NULL, 3), mesh_with_fade(&column_mesh, t, &cursor);
    }
    if (during(age, 4, 16)) {
        s32 t = sine((age - 4) * 64);
        place_turned(matrix_xyz, 0, 0, &foot, t, t, t), oracle_object(NULL, 4), mesh_with_fade(&ball_mesh, t, &cursor);
    }
}

INLINE Vec around(const Strike *s, s32 radius) {
    s32 angle = rand();
    return (Vec){s->pos.x + (sine(angle) * radius >> 12), s->pos.y, s->pos.z + (cosine(angle) * radius >> 12)};
}

CODE u32 thundara_bolt(Bolt *bolt) {
    Strike *b = &bolt->strike;
    s32 radius = b->entity->size / 2;
    for (s32 i = 0; b->c == 0 && i < SPARKS; i++) {
        Spark *s = bolt->sparks[i] = spawn(&queues[SPARK_QUEUE], thundara_spark);
        s->pos = around(b, radius + 200), s->pos.y += 500, s->delay = roll(8);
        s->v.y = -512 - roll(1024), s->pull.y = -s->v.y >> 4, s->lighting = 24 + roll(16), s->picture = rand();
    }
    for (s32 i = 0; b->c == 12 && i < SPARKS; i++) {
        Spark *s = bolt->sparks[i];
        vec_set(&s->v, 16 * (s->pos.x - b->pos.x), 0, 16 * (s->pos.z - b->pos.z));
        s->pull.x = s->v.x / -10, s->pull.z = s->v.z / -10, s->lighting = -10 - roll(8);
    }
    if (b->c == 12 || b->c == 23) {
        const u32 screen[4] = {0, screen_point(320, 0), screen_point(0, 216), screen_point(320, 216)};
        polygon_link(link_in_pixels, ot + 8, &(Polygon){0x2A, .colours = {0x806060}}, screen, &cursor);
    }
    if (b->c >= 11) thundara_strike(b, b->c - 11);
    for (s32 i = 0; i < 2 && during(b->c, 15, 16) && b->c & 1; i++) {
        Crackle *k = spawn(&queues[CRACKLE_QUEUE], thundara_crackle);
        if (k) k->pos = around(b, radius + 300), k->pos.y += either_way(radius / 2 + 150);
    }
    if (b->c == 4) sound_play_at(SOUND, 0x101, &b->pos);
    if (b->c == 26) damage(first_target(cast, b->action));
    return ++b->c > 31 ? TASK_END : 0;
}

CODE u32 thundara_root(Master *root) {
    cursor = (u32 *)(magic_buffer + (root->odd ^= 1) * 0x8000);
    Strike *b = strike_start(root, cast, &queues[BOLT_QUEUE], thundara_bolt);
    if (b) entity_anchor(b->entity, 0xF1, 0, &b->pos), root->started = 1;
    return strikes_run(root, cast, queues, QUEUES, 15);
}

CODE Queue *thundara_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[BOLT_QUEUE], bolt_pool);
    QUEUE_INIT(queues[SPARK_QUEUE], spark_pool), QUEUE_INIT(queues[CRACKLE_QUEUE], crackle_pool);
    queue_add(&root_queue, thundara_root);
    return &root_queue;
}

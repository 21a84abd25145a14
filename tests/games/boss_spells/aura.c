/* The shape of Aura (111). Family B. A keyframe player draws alike veils, each morphed into the one buffer that all share.
   Sixteen alike rays, a node each, stand on one point and roll in the screen's plane, four to a cross. */
#include "common.h"
#define CODE FUNCTION(0x6CD920)
#define DATA static AT(0x12DB75C)
#define STATE static AT(0x2521970)
#define SOUND ((const void *)0x12E0618)

enum { RINGS = 4, SIDES = 12, HOOP_MESH = 1, ORB_MESH, TARGET_QUEUE = 0, RAY_QUEUE, QUEUES };
typedef struct { Strike strike; const TrackSet *set; s32 frame, state[209]; } Aura;
typedef struct { Task task; s16 c, unused; Vec pos; s16 angle, spin, strength, size; } Ray;
typedef struct { Aura auras[3]; Ray rays[32]; } Pools;
_Static_assert(sizeof(Pools) <= 0xE80, "the pools lie below the packets");

#define VEIL(start, spin, rise) {0, {2, 2, 3, 2, 2}, KEY_LIST(KEY(start, POSITION, SPEED, 0, rise, 0), KEY(start, TURN, SPEED, 0, spin, 0), \
    KEY_ALL(start, SCALE, VALUE, 3000), KEY_ALL(start, SCALE, SPEED, 420), KEY_ALL(start, SCALE, ACCELERATION, -24),                        \
    KEY(start, FADE, VALUE, 3600, 0, 0), KEY(start, FADE, SPEED, -600, 0, 0), KEY(start + 12, FADE, SPEED, 512, 0, 0),                      \
    KEY(start + 3, MORPH, SPEED, 300, 0, 0))}
#define HOOP(start, y) {HOOP_MESH, {2, 2, 2, 2}, KEY_LIST(KEY(start, POSITION, VALUE, 0, y, 0), KEY(start, POSITION, SPEED, 0, -70, 0), \
    KEY(start, TURN, SPEED, 0, 230, 0), KEY_ALL(start, SCALE, VALUE, 9000), KEY_ALL(start, SCALE, SPEED, -480), KEY(start + 9, FADE, SPEED, 700, 0, 0))}
DATA ElementTrack tracks[] = {
    VEIL(0, 110, -10), VEIL(4, -150, -25), VEIL(8, 190, -40), VEIL(12, -90, -55), VEIL(15, 140, -30), HOOP(2, 0), HOOP(10, -200),
    {ORB_MESH | UNTURNED, {1, 2, 3, 2}, KEY_LIST(KEY(0, POSITION, VALUE, 0, -600, 0), KEY(20, TURN, SPEED, 0, 0, 60), KEY_ALL(20, SCALE, SPEED, 150),
                                                 KEY_ALL(20, SCALE, ACCELERATION, 70), KEY(28, FADE, SPEED, 690, 0, 0))},
};
DATA TrackSet track_set = {COUNT(tracks), 35, tracks};
DATA s16 veil_radii[2][RINGS] = {{1300, 1050, 900, 850}, {500, 1150, 950, 200}}, veil_heights[2] = {-260, -900};
DATA Skirt hoop_mesh = SKIRT(0x40C0F0, 800, -140, 860);
DATA Spindle orb_mesh = SPINDLE(0x80E0F0, 600, 600);
DATA MESH_OF(4, 2) ray_mesh = {4 * 8, 0, {{0, 0, 0}, {-330, -2600, 0}, {330, -2600, 0}, {0, -5200, 0}}, 2,
                               {FACE(0x50D0F0, 0, 1, 2), FACE(0x2070A0, 3, 2, 1)}};
DATA Sequence glow_sequence = {6, 2, 0x18, 500, 120};

STATE Master root_pool[1];
STATE Queue root_queue, queues[QUEUES];
STATE Cast *cast;
STATE u32 *cursor;
STATE TUBE_OF(RINGS, SIDES) veil;

CODE void aura_element(TrackPlayer *player, ElementPose *pose, void *frame) {
    for (s32 i = 0; !pose->mesh && i < RINGS; i++)
        ring_fill(veil.vertices[i], SIDES, mix(veil_radii[0][i], veil_radii[1][i], pose->morph), i * mix(veil_heights[0], veil_heights[1], pose->morph));
    element_draw(pose, frame, pose->mesh == HOOP_MESH ? &hoop_mesh : pose->mesh ? &orb_mesh : (void *)&veil, &cursor);
}

/* The matrix is built by hand, and takes only its place from the camera. */
CODE u32 aura_ray(Ray *r) {
    s32 s = sine(r->angle) * r->size >> 12, c = cosine(r->angle) * r->size >> 12, eighths = min(min(r->c, 20 - r->c), 8);
    Matrix m = {{{c, -s, 0}, {s, c, 0}, {0, 0, ONE}}};
    Vec seen;
    matrix_apply(&view, &r->pos, &seen), seen.z -= 256, matrix_move_to(&m, &seen), gte_matrix(&m);
    mesh_with_fade(&ray_mesh, ONE - r->strength * eighths / 8, &cursor);
    r->angle += r->spin;
    return ++r->c > 20 ? TASK_END : 0;
}

CODE u32 aura_target(Aura *aura) {
    Strike *t = &aura->strike;
    Matrix frame = identity;
    s32 size = isqrt(t->entity->size << 12);
    entity_anchor(t->entity, 0xF1, 0, &t->pos), t->pos.y = t->entity->ground;
    place(&frame, &t->pos, size, size, size), tracks_play((TrackPlayer *)&aura->set, aura_element, &frame, 0);

    Vec heart = {t->pos.x, t->pos.y - 600, t->pos.z};
    if (during(t->c, 15, 4)) {
        s32 angle = rand(), spin = 16 + roll(16);
        if (roll(2)) spin = -spin;
        for (s32 i = 0; i < 4; i++) {
            Ray *r = spawn(&queues[RAY_QUEUE], aura_ray);
            if (r) r->pos = heart, r->angle = angle + 1024 * i, r->spin = spin, r->size = 800 + roll(1024), r->strength = 2048 + roll(2048);
        }
    }
    if (during(t->c, 28, 6)) flipbook(&glow_sequence, t->c - 28, &heart, ONE, &cursor);
    if (t->c == 0) sound_play_at(SOUND, 0x101, &t->pos);
    if (t->c == 28) screen_fade(0, 1, 1, 128);
    if (t->c == 29) damage(first_target(cast, t->action));
    return ++t->c > 34 ? TASK_END : 0;
}

CODE u32 aura_root(Master *root) {
    cursor = (u32 *)(magic_buffer + 0xE80 + (root->odd ^= 1) * 0x18000);
    Aura *aura = strike_start(root, cast, &queues[TARGET_QUEUE], aura_target);
    if (aura) aura->set = &track_set, root->started = 1;
    return strikes_run(root, cast, queues, QUEUES, 10);
}

CODE Queue *aura_init(Cast *context) {
    Pools *pools = (Pools *)magic_buffer;
    cast = context, TUBE_JOIN(veil, 0x3C, 0x40B0E0);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[TARGET_QUEUE], pools->auras), QUEUE_INIT(queues[RAY_QUEUE], pools->rays);
    queue_add(&root_queue, aura_root);
    return &root_queue;
}

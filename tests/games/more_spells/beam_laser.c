/* The shape of Beam Laser (134). Family B. One node holds five keyframe players and a beam, which is a mesh stretched from
   the caster to a point that sweeps along the floor and up the target. Each frame on the floor leaves a player behind. */
#include "idioms.h"
#define CODE FUNCTION(0x6AC000)
#define DATA static AT(0x1201EBC)
#define STATE static AT(0x2520E00)
#define SOUND ((const void *)0x1201EBC)

enum { BEAMS, GLOWS, SPARKS, HITS, QUEUES };
enum { BALL, HOOP, NEEDLE, MORPHING };
typedef struct { Task task; s16 c, action; Entity *entity; Vec chest; u32 charges[2][0x28], muzzle[0x88], ray[0x30], impact[0xB0]; } Beam;
typedef struct { Task task; Matrix frame; u32 player[0x20]; } Hit;
typedef struct { Task task; Vec pos, v; s16 c, unused; } Spark;

DATA Sequence spark_sequence = {16, 1, 0x1A, 70, -3}, glow_sequence = {16, 2, 0x1A, 160, 14};
DATA Spindle ball_mesh = SPINDLE(0xF0C060, 160, 160);
DATA Skirt hoop_mesh = SKIRT(0xF09040, 300, -50, 340), tube_mesh = SKIRT(0xFFE0A0, 800, 4096, 1000);
DATA Cone needle_mesh = CONE(0xFFF0C0, -900, 30, 0);
DATA Vec crown[16] = {RING(700, -600), RING(120, 0)};

#define SIZED(from, speed, push) KEY_ALL(0, SCALE, VALUE, from), KEY_ALL(0, SCALE, SPEED, speed), KEY_ALL(0, SCALE, ACCELERATION, push)
#define SHOWN(from, fading, rate) KEY_ALL(0, FADE, VALUE, 4096), KEY_ALL(from, FADE, VALUE, 0), KEY_ALL(fading, FADE, SPEED, rate)
/* It runs down the beam, and jumps back to start again. */
#define PULSE(t) {HOOP, {2, 1, 0, 2}, KEY_LIST(KEY(0, TURN, VALUE, 1024, 0, 0), KEY(t, POSITION, SPEED, 0, 0, 170), \
    KEY_ALL(t + 9, POSITION, VALUE, 0), SHOWN(t, t + 12, 700))}
#define RAY(z) {NEEDLE | UNTURNED, {0, 2, 2, 2}, KEY_LIST(KEY(0, TURN, VALUE, 0, 0, z), KEY(0, TURN, SPEED, 0, 0, 25), \
    KEY(0, SCALE, VALUE, 4096, 300, 4096), KEY(0, SCALE, SPEED, 0, 900, 0), KEY(7, SCALE, SPEED, -200, -350, -200), SHOWN(0, 12, 400))}
static const ElementTrack charge_tracks[] = {
    {BALL, {0, 2, 3, 0}, KEY_LIST(KEY(0, TURN, SPEED, 130, 310, 0), SIZED(400, 620, -45))},
    {HOOP | UNTURNED, {0, 1, 2, 0}, KEY_LIST(KEY(0, TURN, VALUE, 1024, 0, 0), KEY_ALL(0, SCALE, VALUE, 7000), KEY_ALL(0, SCALE, SPEED, -900),
                                             KEY_ALL(7, SCALE, VALUE, 7000))},
};
static const ElementTrack muzzle_tracks[] = {{BALL | UNTURNED, {0, 2, 3, 2}, KEY_LIST(KEY(0, TURN, SPEED, 0, 0, -200), SIZED(1000, 1100, -90), SHOWN(0, 17, 512))},
                                             RAY(0), RAY(1365), RAY(2730)};
static const ElementTrack ray_tracks[] = {PULSE(3), PULSE(6), PULSE(9)};
static const ElementTrack impact_tracks[] = {
    {MORPHING, {0, 2, 0, 2, 3}, KEY_LIST(KEY(0, TURN, VALUE, -1024, 0, 0), KEY(0, TURN, SPEED, 0, 0, 60), KEY_ALL(0, MORPH, SPEED, 520),
                                        KEY_ALL(0, MORPH, ACCELERATION, -30), SHOWN(0, 12, 340))},
    RAY(300), RAY(1100), RAY(1900), RAY(2700), RAY(3500),
};
static const ElementTrack hit_tracks[] = {{MORPHING, {0, 0, 3, 2, 2}, KEY_LIST(SIZED(1200, 500, -40), KEY_ALL(0, MORPH, SPEED, 400), SHOWN(0, 2, 512))}};
#define SET(name, frames) static const TrackSet name##_set = {COUNT(name##_tracks), frames, name##_tracks}
SET(charge, 14); SET(muzzle, 25); SET(ray, 25); SET(impact, 24); SET(hit, 10);

STATE Master root_pool[1];
STATE Queue root_queue, queues[QUEUES];
STATE Cast *cast;
STATE u32 *cursor;

/* Every morph, of every player, goes through one buffer. */
CODE void beam_laser_element(TrackPlayer *player, ElementPose *pose, void *frame) {
    const void *mesh = pose->mesh == BALL ? (void *)&ball_mesh : pose->mesh == HOOP ? (void *)&hoop_mesh : &needle_mesh;
    if (pose->mesh == MORPHING) {
        Skirt *blend = memcpy(magic_buffer + 0x3000, &hoop_mesh, sizeof hoop_mesh);
        for (s32 i = 0; i < 16; i++) vec_mix(&blend->vertices[i], &hoop_mesh.vertices[i], &crown[i], pose->morph);
        mesh = blend;
    }
    element_draw(pose, frame, mesh, &cursor);
}

INLINE void begin(u32 *player, const TrackSet *set) { ((TrackPlayer *)player)->set = set, oracle_birth(player); }
INLINE s32 play(u32 *player, const Matrix *turn, const Vec *at) {
    Matrix m = *turn;
    if (at) matrix_move_to(&m, at);
    matrix_compose(&view, &m, &m);
    return tracks_play((TrackPlayer *)player, beam_laser_element, &m, 0);
}

CODE u32 beam_laser_hit(Hit *h) { return play(h->player, &h->frame, NULL) ? 0 : TASK_END; }
CODE u32 beam_laser_glow(Spark *s) { return flipbook(&glow_sequence, s->c, &s->pos, ONE, &cursor), ++s->c >= 16 ? TASK_END : 0; }

/* A sprite with a shaded line for a tail. */
CODE u32 beam_laser_spark(Spark *s) {
    flipbook(&spark_sequence, s->c, &s->pos, 0xC00, &cursor);
    gte_matrix(&view);
    s32 head = project_point(&s->pos, &cursor[2]);
    s32 tail = project_point(&(Vec){s->pos.x - 2 * s->v.x, s->pos.y - 2 * s->v.y, s->pos.z - 2 * s->v.z}, &cursor[4]);
    if ((head | tail) >= 0) {
        cursor[1] = 0x52000000 | grey(250 - 15 * s->c), cursor[3] = 0;
        link_with_depths(bucket_at(depth_buckets(), head >> 2, 2), cursor, head, tail, 0, 0);
        cursor = packet_end(cursor, 4);
    }
    vec_add(&s->pos, &s->v);
    return ++s->c >= 16 ? TASK_END : 0;
}

CODE u32 beam_laser_beam(Beam *b) {
    s32 c = b->c++;
    Vec from, to, at;
    Matrix level, along;
    entity_anchor(&entities[cast->caster], 0xD, 0x800, &from), from.y -= 900;
    entity_centre(b->entity, &to);
    aim(&from, &(Vec){to.x, from.y, to.z}, &level);
    for (s32 k = 0; k < 2 && c < 14; k++) {
        s32 angle = c * 2048 / 14;
        matrix_apply(&level, &(Vec){0, (k ? 500 : -500) * sine(angle) >> 12, -500 * cosine(angle) >> 12}, &at);
        play(b->charges[k], &identity, &at);
    }
    if (c >= 9 && c < 34) {
        matrix_apply(&level, &(Vec){0, 0, 500}, &from);
        play(b->muzzle, &level, &from);
        s32 ease = c < 14 ? 0 : (ONE - cosine(min(c - 14, 16) * 128)) / 2;
        to.y += mix(2600, -b->entity->size, ease);
        s32 on_floor = to.y >= 0;
        if (on_floor) vec_mix(&to, &from, &to, -from.y * ONE / max(to.y - from.y, 1));
        s32 length = aim(&from, &to, &along);
        play(b->ray, &along, NULL);
        if (c >= 14) {
            Matrix m;
            s32 width = sine(min(c - 13, 34 - c) * 100) / 8;
            matrix_about_x(1024, &m), matrix_compose(&along, &m, &m);
            place(&m, &from, width, on_floor ? length : length * 9 / 8, width);
            mesh_with_fade(&tube_mesh, (c - 26) * 0x200, &cursor);
            Hit *h = on_floor ? spawn(&queues[HITS], beam_laser_hit) : NULL;
            if (h) h->frame = level, matrix_move_to(&h->frame, &to), begin(h->player, &hit_set);
            Spark *glow = !on_floor && to.y > -1100 ? spawn(&queues[GLOWS], beam_laser_glow) : NULL;
            if (glow) glow->pos = to;
        }
    }
    if (c >= 22) play(b->impact, &level, &b->chest);
    for (s32 n = 0; n < 4 && c >= 22 && c < 26; n++) {
        Spark *s = spawn(&queues[SPARKS], beam_laser_spark);
        if (s) s->pos = b->chest, s->v.y = -40, scatter(&s->v, 190);
    }
    if (c == 2) sound_play(SOUND, 0, 128);
    if (c == 26) damage(first_target(cast, b->action));
    return c >= 46 ? TASK_END : 0;
}

CODE u32 beam_laser_root(Master *r) {
    static const s16 sizes[QUEUES][2] = {{sizeof(Beam), 1}, {sizeof(Spark), 16}, {sizeof(Spark), 16}, {sizeof(Hit), 8}};
    cursor = (u32 *)(magic_buffer + ((r->odd ^= 1) ? 0x4000 : 0x14000));
    if (r->c++ == 0) return 0;
    for (s32 i = 0, at = 0; i < QUEUES && !r->started; at += sizes[i][0] * sizes[i][1], i++) queue_init(&queues[i], magic_buffer + at, sizes[i][0], sizes[i][1]);
    r->started = 1;
    Beam *b = r->action <= last_action(cast) ? spawn(&queues[BEAMS], beam_laser_beam) : NULL;
    if (b) {
        b->action = r->action++, b->entity = target_of(cast, b->action), entity_centre(b->entity, &b->chest);
        begin(b->charges[0], &charge_set), begin(b->charges[1], &charge_set);
        begin(b->muzzle, &muzzle_set), begin(b->ray, &ray_set), begin(b->impact, &impact_set);
    }
    s32 alive = r->action <= last_action(cast);
    for (s32 i = 0; i < QUEUES; i++) alive += queue_run(&queues[i]);
    return alive ? 0 : TASK_END;
}

CODE Queue *beam_laser_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool);
    queue_add(&root_queue, beam_laser_root);
    return &root_queue;
}

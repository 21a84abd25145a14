/* The shape of Reflect Beam (135). Family B. One thin mesh is stretched into every beam: five shots that grow until the floor
   cuts them short, then a sweep with two after-images, each where the one before it was a frame ago. Four kinds of keyframe player. */
#include "common.h"
#define CODE FUNCTION(0x6ADEA0)
#define DATA static AT(0x11FA208)
#define STATE static AT(0x2520DD0)
#define SOUND ((const void *)0x1201D88)

enum { SWEEP_QUEUE, SHOT_QUEUE, ECHO_QUEUE, SPRITE_QUEUE, QUEUES, ORB_MESH = 1 };
typedef struct { Task task; s16 c, next; u8 order[MAX_TARGETS]; Vec centre; Player muzzle; } Sweep;
typedef struct { Task task; s16 c, landed, bone, yaw; Vec spot; Player muzzle, scorch; } Shot;
typedef struct { Task task; s16 c, target; Vec pos; Player flare; } Echo;
typedef struct { Task task; const Sequence *sequence; s16 c, size; Vec pos, v, pull; } Sprite;
typedef struct { Sprite sprites[96]; Echo echoes[MAX_TARGETS]; Shot shots[8]; Sweep sweeps[1]; } Pools;
_Static_assert(sizeof(Pools) <= 0x5000, "the pools lie below the packets");

#define WAVE(start, growth, tilt) {UNTURNED, {0, 2, 3, 2}, KEY_LIST(KEY(start, TURN, VALUE, tilt, 0, 0), KEY(start, TURN, SPEED, 0, 140, 0), \
    KEY_ALL(start, SCALE, SPEED, growth), KEY_ALL(start, SCALE, ACCELERATION, -(growth) / 12), KEY(start + 3, FADE, SPEED, 600, 0, 0))}
#define ORB(growth, peak) {ORB_MESH, {0, 2, 2}, KEY_LIST(KEY(0, TURN, SPEED, 90, 310, 0), KEY_ALL(0, SCALE, SPEED, growth), \
    KEY_ALL(peak, SCALE, SPEED, -(growth) / 2))}
DATA ElementTrack sweep_tracks[] = {ORB(700, 7), WAVE(0, 900, 1024), WAVE(3, 900, 1024), WAVE(6, 900, 1024), WAVE(9, 900, 1024)};
DATA ElementTrack shot_tracks[] = {ORB(500, 4), WAVE(0, 450, 900), WAVE(3, 380, 1150)};
DATA ElementTrack scorch_tracks[] = {WAVE(0, 800, 200)};
DATA ElementTrack flare_tracks[] = {ORB(1100, 7), WAVE(0, 1500, 600), WAVE(2, 1300, -500), WAVE(6, 1700, 1024), WAVE(10, 1200, 300)};
DATA TrackSet sweep_set = {COUNT(sweep_tracks), 20, sweep_tracks}, shot_set = {COUNT(shot_tracks), 12, shot_tracks};
DATA TrackSet scorch_set = {COUNT(scorch_tracks), 10, scorch_tracks}, flare_set = {COUNT(flare_tracks), 21, flare_tracks};
DATA Skirt wave_mesh = SKIRT(0xF09050, 380, -20, 520);
DATA Spindle orb_mesh = SPINDLE(0xF0D0A0, 260, 260);
DATA Sequence burst_sequence = {16, 2, 0x19, 170, 12, 10}, glint_sequence = {7, 1, 0x1A, 220, -20}, spark_sequence = {8, 1, 0x1A, 110, -6};

STATE Master root_pool[1];
STATE Queue root_queue, queues[QUEUES];
STATE Cast *cast;
STATE u32 *cursor;
STATE TUBE_OF(5, 6) beam;

CODE void reflect_beam_element(TrackPlayer *player, ElementPose *pose, void *frame) {
    element_draw(pose, frame, pose->mesh ? (void *)&orb_mesh : &wave_mesh, &cursor);
}

CODE s32 reflect_beam_play(Player *player, const Vec *pos) {
    Matrix frame = identity;
    load_seen(&frame, pos);
    return play(player, reflect_beam_element, &frame);
}

/* `reach` is the share of the way that it covers. */
CODE void reflect_beam_draw(const Vec *from, const Vec *to, s32 width, s32 reach, s32 fade) {
    Matrix m;
    s32 length = aim(from, to, &m) * reach >> 12;
    place(&m, from, width, width, length), mesh_with_fade(&beam, fade, &cursor);
}

CODE u32 reflect_beam_sprite(Sprite *s) {
    flipbook(s->sequence, s->c, &s->pos, s->size, &cursor);
    vec_add(&s->v, &s->pull), vec_add(&s->pos, &s->v);
    return ++s->c >= s->sequence->frames ? TASK_END : 0;
}

CODE void reflect_beam_shed(const Vec *pos, const Sequence *sequence, s32 size, s32 spread, s32 speeds) {
    Sprite *s = spawn(&queues[SPRITE_QUEUE], reflect_beam_sprite);
    if (!s) return;
    s->sequence = sequence, s->size = size, s->pos = point_in(pos, spread), scatter(&s->v, speeds), vec_step(&s->pull, &s->v, -ONE / 16);
}

CODE u32 reflect_beam_echo(Echo *e) {
    if (e->c < 16 && !(e->c & 1)) reflect_beam_shed(&e->pos, &glint_sequence, 0x800, 512, 1);
    if (during(e->c, 16, 16) && !(e->c & 3)) reflect_beam_shed(&e->pos, &burst_sequence, 6000, 700, 1);
    for (s32 i = 0; i < 4 && during(e->c, 16, 4); i++) reflect_beam_shed(&e->pos, &spark_sequence, 0x800, 1, 512);
    if (e->c == 25) damage(first_target(cast, 0) + e->target);
    return e->c++ >= 16 && !reflect_beam_play(&e->flare, &e->pos) ? TASK_END : 0;
}

INLINE void muzzle_point(s32 bone, Vec *out) { entity_anchor(&entities[cast->caster], bone, ONE, out), out->y -= 1100; }

CODE u32 reflect_beam_shot(Shot *s) {
    if (s->c <= 12) {
        s32 t = (s->c + 1) * ONE / 13, yaw = s->yaw + 28 * s->c, reach = ONE;
        Vec from, to;
        muzzle_point(s->bone, &from), reflect_beam_play(&s->muzzle, &from);
        to = from, vec_step(&to, &(Vec){sine(yaw), 1100 - 30 * s->c, cosine(yaw)}, 4 * t);
        if (from.y < 0 && to.y >= 0) vec_mix(&to, &from, &to, -from.y * ONE / (to.y - from.y)), s->spot = to, s->landed = 1, reach += ONE / 16;
        reflect_beam_draw(&from, &to, sine(t / 2) / 8, reach, 0);
    }
    if (s->landed) s->landed = reflect_beam_play(&s->scorch, &s->spot) != 0;
    return ++s->c > 12 && !s->landed ? TASK_END : 0;
}

CODE u32 reflect_beam_sweep(Sweep *w) {
    s32 age = w->c - 15;
    Shot *shot = w->c <= 16 && !(w->c & 3) ? spawn(&queues[SHOT_QUEUE], reflect_beam_shot) : NULL;
    if (shot) shot->bone = 29 + w->c / 4 % 3, shot->yaw = 1300 + w->c * 3 % 20 * 70, shot->muzzle.set = &shot_set, shot->scorch.set = &scorch_set;
    if (during(age, 0, 20)) {
        Vec from, to = w->centre;
        muzzle_point(31, &from);
        for (s32 rank = 2; rank >= 0; rank--) {
            s32 step = age - rank, swell = sine(512 + step * 1024 / 10);
            if (!during(step, 0, 10)) continue;
            to.x = w->centre.x + 2500 - 500 * step;
            oracle_object(NULL, rank), reflect_beam_draw(&from, &to, (swell + 2048) / 2, 2 * swell, rank ? 512 * (rank + 4) : 0);
        }
        reflect_beam_play(&w->muzzle, &from);
        const Entity *next = w->next < target_count(cast) ? nth_target(cast, w->order[w->next]) : NULL;
        if (next && (age >= 9 || to.x < next->pos.x)) {
            Echo *e = spawn(&queues[ECHO_QUEUE], reflect_beam_echo);
            e->target = w->order[w->next++], e->flare.set = &flare_set, entity_anchor(next, 0xF1, 0, &e->pos), e->pos.y += 128;
        }
    }
    if (age >= 0) screen_flash(clamp(min(age * 512, (57 - w->c) * 170), 0, 2048), 0);
    if (w->c == 0) sound_play(SOUND, 0, 128);
    return ++w->c > 57 ? TASK_END : 0;
}

/* The sweep meets the targets in the order of falling x. */
CODE u32 reflect_beam_root(Master *root) {
    cursor = (u32 *)(magic_buffer + 0x5000 + (root->odd ^= 1) * 0x18000);
    if (root->c++ == 0) return 0;
    if (!root->started) {
        Sweep *w = spawn(&queues[SWEEP_QUEUE], reflect_beam_sweep);
        root->started = 1, w->muzzle.set = &sweep_set, targets_centre(cast, &w->centre);
        for (s32 i = 0; i < target_count(cast); i++) {
            s32 at = i;
            for (; at && nth_target(cast, w->order[at - 1])->pos.x < nth_target(cast, i)->pos.x; at--) w->order[at] = w->order[at - 1];
            w->order[at] = i;
        }
    }
    return run_all(queues, QUEUES) ? 0 : TASK_END;
}

CODE Queue *reflect_beam_init(Cast *context) {
    Pools *pools = (Pools *)magic_buffer;
    cast = context, TUBE_JOIN(beam, 0x38, 0xF0C080);
    for (s32 ring = 0; ring < 5; ring++)
        for (s32 i = 0; i < 6; i++) vec_set(&beam.vertices[ring][i], cosine(i * ONE / 6) / 16, sine(i * ONE / 6) / 16, ring * 1024);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queues[SWEEP_QUEUE], pools->sweeps), QUEUE_INIT(queues[SHOT_QUEUE], pools->shots);
    QUEUE_INIT(queues[ECHO_QUEUE], pools->echoes), QUEUE_INIT(queues[SPRITE_QUEUE], pools->sprites);
    queue_add(&root_queue, reflect_beam_root);
    return &root_queue;
}

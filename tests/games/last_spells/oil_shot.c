/* The shape of Oil Shot (136). Family B. After 30 empty frames a jet flies along an arc, rolling and sagging in a vertex
   buffer. Each drop is a node with a keyframe player of its own, which a falling drop replaces when it lands. */
#include "lathe.h"
#define CODE FUNCTION(0x6AD1A0)
#define DATA static AT(0x11F2390)
#define STATE static AT(0x2520D28)
#define SOUND ((const void *)0x11F2390)

enum { SHOT, SPRAYS, DRIPS, SPLATS, FALLS, QUEUES };
enum { BLOB, CROWN, SLICK, PUFF };
typedef struct { Task task; s16 c, unused; Vec mouth, goal, last; u32 muzzle[0x32], hit[0x7D], pool[0x61]; } Shot;
typedef struct { Task task; Vec pos, v; u32 landed, player[0x2A]; } Drop;
typedef struct { Task task; s16 c, size, roll, spin; Vec pos, v; } Spray;

DATA Sequence spray_sequence = {9, 1, 0x1B, 150, 22}, splat_sequence = {16, 3, 0x1B, 120, 4, 9};
DATA Lathe jet_mesh = {7, 0x404850, {CIRCLE(10, -1900), CIRCLE(40, -1450), CIRCLE(60, -1000), CIRCLE(105, -600), CIRCLE(170, -280),
                                     CIRCLE(140, -80), CIRCLE(20, 0)}};
DATA Lathe shapes[] = {[BLOB] = {3, 0x384048, {CIRCLE(6, -110), CIRCLE(60, 0), CIRCLE(12, 55)}},
                       [CROWN] = {3, 0x505860, {CIRCLE(90, 0), CIRCLE(130, -140), CIRCLE(250, -260)}},
                       [SLICK] = {4, 0x606060, {CIRCLE(20, -30), CIRCLE(300, -25), CIRCLE(520, -10), CIRCLE(600, 0)}}};
DATA Skirt puff_mesh = SKIRT(0x606870, 260, -300, 70);
DATA Matrix stretch = {{{ONE}, {0, ONE}, {0, 0, ONE}}};

#define UPRIGHT KEY(0, TURN, VALUE, -1024, 0, 0)
#define SIZED(t, from, speed, push) KEY_ALL(t, SCALE, VALUE, from), KEY_ALL(t, SCALE, SPEED, speed), KEY_ALL(t, SCALE, ACCELERATION, push)
#define FLUNG(x, y) {BLOB, {3, 0, 2, 0}, KEY_LIST(KEY(0, POSITION, SPEED, x, y, -25), KEY(0, POSITION, ACCELERATION, 0, 9, 0), \
    KEY_ALL(0, SCALE, VALUE, 7500), KEY_ALL(0, SCALE, SPEED, -290))}
#define SPREAD(t) {SLICK, {0, 1, 3, 2}, KEY_LIST(KEY(0, TURN, VALUE, -1024, 0, 90 * t), SIZED(t, 900, 420, -11), KEY_ALL(t + 14, FADE, SPEED, 300))}
static const ElementTrack muzzle_tracks[] = {{PUFF, {0, 1, 3, 2}, KEY_LIST(UPRIGHT, SIZED(0, 1500, 1100, -120), KEY_ALL(2, FADE, SPEED, 700))}};
static const ElementTrack hit_tracks[] = {{CROWN, {0, 2, 3, 2}, KEY_LIST(KEY(0, TURN, SPEED, 0, 0, 40), SIZED(0, 2000, 1300, -60), KEY_ALL(9, FADE, SPEED, 256))},
                                          FLUNG(55, -70), FLUNG(-60, -55), FLUNG(15, -105), FLUNG(-25, -20)};
static const ElementTrack pool_tracks[] = {SPREAD(0), SPREAD(5), SPREAD(10)};
static const ElementTrack drip_tracks[] = {{BLOB, {3, 1, 2, 0}, KEY_LIST(UPRIGHT, KEY(0, POSITION, ACCELERATION, 0, 7, 0),
                                                                        KEY_ALL(0, SCALE, VALUE, 4000), KEY(0, SCALE, SPEED, -300, -300, 200))}};
static const ElementTrack fall_tracks[] = {{BLOB, {0, 2}, KEY_LIST(KEY(0, TURN, SPEED, 170, 0, 60))}};
static const ElementTrack splash_tracks[] = {{CROWN, {0, 1, 3, 2}, KEY_LIST(UPRIGHT, SIZED(0, 1200, 800, -80), KEY_ALL(4, FADE, SPEED, 600))},
                                             SPREAD(0)};
#define SET(name, frames) static const TrackSet name##_set = {COUNT(name##_tracks), frames, name##_tracks}
SET(muzzle, 8); SET(hit, 26); SET(pool, 38); SET(drip, 12); SET(fall, 60); SET(splash, 12);

STATE Master root_pool[1];
STATE Queue root_queue, queues[QUEUES];
STATE Cast *cast;
STATE u32 *cursor;

/* The effect's own renderer. A slick has shaded quads, which sink in the ordering table as they fade. */
CODE void oil_shot_quads(const Lathe *lathe, const Vec *vertices, s32 scroll, s32 fade) {
    u32 screen[4], shaded = lathe == &shapes[SLICK];
    for (s32 quad = 0; quad < lathe_quads(lathe); quad++) {
        if (!lathe_project(lathe, vertices, quad, screen)) continue;
        Polygon p = {POLYGON | POLYGON_QUAD | POLYGON_TRANSLUCENT | (shaded ? POLYGON_SHADED : POLYGON_TEXTURED), .palette = 0x3980, 0x5B};
        for (s32 i = 0; i < 4; i++) {
            p.uv[i] = lathe_uv(quad, i) + scroll;
            p.colours[i] = dimmed(lathe->colour, shaded ? mix(fade, ONE, (quad / SIDES + i / 2) * 1365) : fade);
        }
        s32 order = gte_order_four(), words = polygon_write(cursor, &p, screen, 0);
        link_projected(bucket_at(depth_buckets(), order + (shaded ? fade : 0), 2), cursor);
        cursor = packet_end(cursor, words);
    }
    oracle_face(NULL, 0);
}

CODE void oil_shot_element(TrackPlayer *player, ElementPose *pose, void *frame) {
    if (pose->mesh == PUFF) return element_draw(pose, frame, &puff_mesh, &cursor);
    if (pose->fade >= ONE || !pose->scale.x) return;
    Matrix m;
    matrix_xyz(&pose->turn, &m), matrix_move_to(&m, &pose->pos), matrix_compose(frame, &m, &m);
    matrix_scale(&m, &(Vec32){pose->scale.x, pose->scale.y, pose->scale.z}), gte_matrix(&m);
    oil_shot_quads(&shapes[pose->mesh], shapes[pose->mesh].vertices, 0, pose->fade);
}

INLINE void begin(u32 *player, const TrackSet *set) { ((TrackPlayer *)player)->set = set, oracle_birth(player); }
INLINE s32 play(u32 *player, const Vec *at) {
    Matrix m = identity;
    matrix_move_to(&m, at), matrix_compose(&view, &m, &m);
    return tracks_play((TrackPlayer *)player, oil_shot_element, &m, 0);
}

CODE u32 oil_shot_spray(Spray *s) {
    Matrix m;
    Vec seen;
    matrix_apply(&view, &s->pos, &seen), matrix_zyx(&(Vec){0, 0, s->roll}, &m), matrix_move_to(&m, &seen);
    matrix_scale(&m, &(Vec32){s->size, s->size, s->size}), gte_matrix(&m);
    sprite_end(sprite_begin(&spray_sequence, s->c, 0), &cursor);
    vec_add(&s->pos, &s->v), s->roll += s->spin;
    return ++s->c >= spray_sequence.frames ? TASK_END : 0;
}

CODE u32 oil_shot_splat(Spray *s) { return flipbook(&splat_sequence, s->c, &s->pos, ONE, &cursor), ++s->c >= 16 ? TASK_END : 0; }

CODE u32 oil_shot_drip(Drop *d) {
    s32 left = play(d->player, &d->pos);
    vec_add(&d->pos, &d->v);
    return left ? 0 : TASK_END;
}

CODE u32 oil_shot_fall(Drop *d) {
    s32 left = play(d->player, &d->pos);
    if (d->landed) return left ? 0 : TASK_END;
    vec_add(&d->pos, &d->v), d->v.y += 16;
    if (d->pos.y >= 0) d->pos.y = 0, d->landed = 1, memset(d->player, 0, sizeof d->player), begin(d->player, &splash_set);
    return 0;
}

/* The jet points away from where it was in the last frame. A vertex's fourth word says how far along the jet it lies. */
CODE void oil_shot_jet(Shot *s, s32 step) {
    Vec *bent = (Vec *)(magic_buffer + 0x3E0C), head;
    Matrix m;
    s32 t = step * ONE / 12, arc = sine(t / 2);
    matrix_zyx(&(Vec){0, 0, step * 256}, &m);
    for (s32 i = 0; i < jet_mesh.rings * SIDES; i++) {
        matrix_rotate(&m, &jet_mesh.vertices[i], &bent[i]);
        bent[i].y += (ONE - sine(jet_mesh.vertices[i].pad / 4)) * arc >> 16;
    }
    vec_mix(&head, &s->mouth, &s->goal, t), head.y -= arc / 8;
    aim(&s->last, &head, &m), matrix_move_to(&m, &head), s->last = head;
    Drop *d = spawn(&queues[DRIPS], oil_shot_drip);
    if (d) {
        s32 angle = rand() & 0xFFF, x = cosine(angle), y = sine(angle);
        matrix_apply(&m, &(Vec){x / 64, y / 64, 0}, &d->pos), matrix_rotate(&m, &(Vec){x / 256, y / 256, 50}, &d->v);
        begin(d->player, &drip_set);
    }
    stretch.m[2][2] = 2048 + arc - cosine(t / 4) / 2;
    matrix_compose(&m, &stretch, &m), matrix_compose(&view, &m, &m), gte_matrix(&m);
    oil_shot_quads(&jet_mesh, bent, step % 8 * 16, 0);
}

CODE u32 oil_shot_shot(Shot *s) {
    s32 c = s->c++;
    if (c >= 30) screen_flash(clamp(min((c - 30) * 450, (82 - c) * 150), 0, 1800), 0xF0F0F0);
    if (c >= 30 && c < 38) {
        Vec mouth;
        entity_anchor(&entities[cast->caster], 27, 0x800, &mouth), mouth.y -= 700;
        if (c == 30) s->mouth = s->last = mouth, sound_play(SOUND, 0, 128);
        Spray *p = spawn(&queues[SPRAYS], oil_shot_spray);
        if (p) {
            p->pos = mouth, p->roll = roll(ONE), p->spin = either_way(128), p->size = 3000 + roll(2000);
            vec_set(&p->v, (s->goal.x - mouth.x) / 50, -70, (s->goal.z - mouth.z) / 50), scatter(&p->v, 110);
        }
        play(s->muzzle, &mouth);
    }
    if (c > 30 && c <= 42) oil_shot_jet(s, c - 30);
    if (c >= 38) play(s->hit, &s->goal);
    Drop *d = c >= 38 && c <= 52 && c % 2 == 0 ? spawn(&queues[FALLS], oil_shot_fall) : NULL;
    if (d) {
        s32 angle = rand() & 0xFFF, speed = 30 + roll(50);
        d->pos = s->goal, vec_set(&d->v, cosine(angle) * speed >> 12, -50 - roll(70), sine(angle) * speed >> 12), begin(d->player, &fall_set);
    }
    Spray *splat = c >= 42 && c < 58 ? spawn(&queues[SPLATS], oil_shot_splat) : NULL;
    if (splat) splat->pos = s->goal, scatter(&splat->pos, 700);
    if (c >= 44) play(s->pool, &(Vec){s->goal.x, s->goal.y - 250, s->goal.z});
    if (c == 62) damage_all(cast->actions->targets, cast->actions->target_count);
    return c >= 82 ? TASK_END : 0;
}

/* It ends with the shot, whatever is left in the other queues. */
CODE u32 oil_shot_root(Master *r) {
    static const s16 sizes[QUEUES][2] = {{sizeof(Shot), 1}, {sizeof(Spray), 8}, {sizeof(Drop), 16}, {sizeof(Spray), 8}, {sizeof(Drop), 16}};
    cursor = (u32 *)(magic_buffer + ((r->odd ^= 1) ? 0x41C0 : 0x1C1C0));
    if (r->c++ == 0) return 0;
    if (!r->started) {
        for (s32 i = 0, at = 0; i < QUEUES; at += sizes[i][0] * sizes[i][1], i++) queue_init(&queues[i], magic_buffer + at, sizes[i][0], sizes[i][1]);
        for (Vec *v = jet_mesh.vertices; v < jet_mesh.vertices + jet_mesh.rings * SIDES; v++) v->pad = (v->z + 1900) * ONE / 1900;
        Shot *s = spawn(&queues[SHOT], oil_shot_shot);
        entity_centre(target_of(cast, 0), &s->goal);
        begin(s->muzzle, &muzzle_set), begin(s->hit, &hit_set), begin(s->pool, &pool_set), r->started = 1;
    }
    s32 alive = queue_run(&queues[SHOT]);
    for (s32 i = SPRAYS; i < QUEUES; i++) queue_run(&queues[i]);
    return alive ? 0 : TASK_END;
}

CODE Queue *oil_shot_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool);
    queue_add(&root_queue, oil_shot_root);
    return &root_queue;
}

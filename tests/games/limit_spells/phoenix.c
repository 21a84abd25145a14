/* The shape of Phoenix (140). One node draws nearly all. Fires run along a path and its mirror image, while the timeline takes
   two steps a frame; three flame meshes, each face drawn twice, light up vertex by vertex; a haze shifts the screen's rows. */
#include "common.h"
#define CODE FUNCTION(0x6A6300)
#define DATA static AT(0x11D003C)
#define STATE static AT(0x2517AA0)
#define SOUND ((const void *)0x11D003C)

enum { RISES = 101, STRIKES = 141, HAZE = 163, END = 183, POINTS = 88, FIRES = 26, FLAMES = 3, PANES = 22 };
typedef struct { Task task; s16 c, unused; u32 player[0x100]; } Timeline;

DATA Sequence fire_sequence = {13, 1, 0x18, 520, -18}, spark_sequence = {16, 1, 0x19, 70, -2};
DATA Spindle ember_mesh = SPINDLE(0x3080F0, 60, 220);
DATA Skirt halo_mesh = SKIRT(0x2070F0, 800, -500, 600);
DATA Clip clips[] = {{{120, 160, -60, -140}, 24, SWAY(40)}};
#define HALO(t, tilt) {0, {2, 2, 2, 2}, KEY_LIST(KEY(t, POSITION, SPEED, 0, -70, 0), KEY(0, TURN, VALUE, tilt, 0, 0), \
    KEY(0, TURN, SPEED, 0, 90 + tilt, 0), KEY_ALL(t, SCALE, VALUE, 1500), KEY_ALL(t, SCALE, SPEED, 330), KEY_ALL(t + 6, FADE, SPEED, 300))}
static const ElementTrack halo_tracks[] = {HALO(0, 0), HALO(5, 110), HALO(10, -140), HALO(15, 60), HALO(20, -40)};
static const TrackSet halo_set = {COUNT(halo_tracks), 40, halo_tracks};

STATE Root root_pool[1];
STATE Timeline timeline_pool[1];
STATE Node spark_pool[64], ember_pool[4];
STATE Queue root_queue, queue, sparks, embers;
STATE Vec path[POINTS], base;
STATE Cast *cast;
STATE u32 *cursor;

/* Each fire keeps its picture and its distance behind the first. */
CODE void phoenix_fires(s32 step) {
    for (s32 i = 0; i < FIRES; i++) {
        s32 along = 86 * step - 43 * i;
        if (along < 0 || along >= 96 * (POINTS - 1)) continue;
        Vec p, at;
        vec_mix(&p, &path[along / 96], &path[along / 96 + 1], along % 96 * ONE / 96);
        for (s32 side = 0; side < 2; side++, p.x = -p.x) {
            at = vec_sum(base, p), oracle_object(path, 2 * i + side), flipbook(&fire_sequence, i / 2, &at, 0x640, &cursor);
            if (!i && step == 20 + 20 * side) camera_target = at, camera_eye.z = base.z + 2000;
        }
    }
}

INLINE void window_link(u32 word, u32 *bucket) {
    cursor[1] = word, cursor[2] = 0, link_projected(bucket, cursor), cursor = packet_end(cursor, 2);
}

/* A wall of flame along the path. Corners that the fires have not reached are black, and are drawn all the same. */
CODE void phoenix_flame(s32 layer, s32 step, s32 scroll) {
    for (s32 pane = 0; pane < PANES - 1; pane++) {
        Polygon polygon = {0x3E, .palette = 0x3B80, .page = 0x3A};
        Vec v[4];
        u32 screen[4];
        for (s32 i = 0; i < 4; i++) {
            s32 point = 4 * (pane + (i & 1)), top = i < 2;
            v[i] = path[point], v[i].x += top * 90 * (layer - 1), v[i].y = top * (-260 - 170 * layer);
            polygon.colours[i] = dimmed(top ? 0x102060 : 0x4090F0, ONE - clamp((step - point * 96 / 86) * 600, 0, ONE));
            polygon.uv[i] = ((pane % 4 + (i & 1)) * 31 + (scroll & 127)) | !top * 63 << 8;
        }
        for (s32 side = 0; side < 2; side++) {
            oracle_object(path, 2 * (FIRES + layer) + side), oracle_face(path, pane);
            if (quad_project(v, screen) && !polygon_is_off_screen(screen, 4)) {
                u32 *bucket = bucket_at(depth_buckets(), gte_order_four(), 2);
                window_link(0xE2000000, bucket), cursor = quad_link(&polygon, screen, bucket, cursor), window_link(0xE2000010, bucket);
            }
            for (s32 i = 0; i < 4; i++) v[i].x = -v[i].x;
        }
    }
}

INLINE void row_move(s32 x, s32 y, s32 width, s32 to_x, s32 to_y) {
    cursor[1] = 0x80000000, cursor[2] = x | y << 16, cursor[3] = to_x | to_y << 16, cursor[4] = width | 1 << 16, cursor[5] = 0;
    link_projected(depth_buckets(), cursor), cursor = packet_end(cursor, 5);
}

/* A shift to the right goes through a spare row. */
CODE void phoenix_haze(s32 strength, s32 phase) {
    for (s32 y = 8; y < 220; y++) {
        s32 shift = sine(phase + 128 * y) * strength * (y - 8) >> 20;
        oracle_object(&base, 2 * y + (shift > 0));
        if (shift < 0) row_move(-shift, y, 320 + shift, 0, y);
        if (shift > 0) row_move(320, 251, 320 - shift, shift, y), row_move(0, y, 320, 320, 251);
    }
}

/* `extra` is its speed over the ground, in sixteenths, which it brakes by a fixed step. */
CODE u32 phoenix_spark(Node *n) {
    flipbook(&spark_sequence, n->c, &n->pos, ONE, &cursor);
    n->pos.x += n->extra[0] >> 4, n->pos.z += n->extra[1] >> 4, n->pos.y -= 30;
    for (s32 i = 0; i < 2; i++) n->extra[i] += n->extra[i] > 0 ? -256 : 256;
    return ++n->c >= 16 ? TASK_END : 0;
}

CODE u32 phoenix_ember(Node *n) {
    place_turned(matrix_zyx, 0, n->angle, &n->pos, ONE, ONE, ONE), mesh_with_fade(&ember_mesh, n->c * 256, &cursor);
    n->pos.y -= 25, n->angle += n->spin;
    return ++n->c >= 16 ? TASK_END : 0;
}

INLINE void particle_add(Queue *to, void *tick, s32 z, s32 spread) {
    Node *n = spawn(to, tick);
    if (!n) return;
    vec_random(&n->pos, spread, 500, 500), vec_add(&n->pos, &(Vec){base.x, -700, base.z + z});
    n->extra[0] = either_way(ONE), n->extra[1] = either_way(ONE), n->spin = either_way(512);
}

CODE void phoenix_element(TrackPlayer *player, ElementPose *pose, void *frame) { element_draw(pose, frame, &halo_mesh, &cursor); }

INLINE void cut(Vec eye, Vec target) { camera_eye = vec_sum(base, eye), camera_target = vec_sum(base, target); }

/* Each move adds to the camera's old words. */
INLINE void camera_step(s32 c) {
    if (c > 20 && c < 61) camera_eye.z += 200, camera_target.z += 100;
    if (c == 61) cut((Vec){0, -2000, 2000}, (Vec){0});
    if (c > 80 && c < 100) camera_eye.y -= 50, camera_eye.z += 125, camera_target.y += 14;
    if (c == 100) cut((Vec){3400, -970, 40}, (Vec){-400, -800, -120});
    if (c > 100 && c < STRIKES - 1) {
        Matrix turn;
        Vec arm = {camera_eye.x - camera_target.x, camera_eye.y - camera_target.y, camera_eye.z - camera_target.z};
        if (c > 120) vec_drag(&arm, 6);
        matrix_xyz(&(Vec){0, 8, 0}, &turn), matrix_rotate(&turn, &arm, &arm), camera_eye = vec_sum(camera_target, arm);
    }
    if (c == STRIKES - 1) cut((Vec){0, -350, -8700}, (Vec){0, -1100, -5000});
    if (c >= STRIKES) camera_eye.y -= cosine((c - STRIKES) * 23) / 190, camera_eye.z -= 4, camera_target.y = -1100 - sine((c - STRIKES) * 46) / 8;
}

CODE u32 phoenix_timeline(Timeline *t) {
    s32 c = t->c;
    Matrix frame = identity;
    load_seen(&frame, &base), darken(c, END, 2600);
    if (c < RISES) {
        phoenix_fires(c - 1), gte_matrix(&frame);
        for (s32 layer = 0; layer < FLAMES; layer++) phoenix_flame(layer, c - 1, layer == 2 ? -c : c << layer);
    } else if (c < HAZE) {
        creature_advance(CREATURE), creature_place(CREATURE, &(Vec){base.x, -900 + 32 * max(RISES + 20 - c, 0), base.z}, 0);
        frame_cursor = creature_draw(CREATURE, frame_cursor);
    }
    if (c == RISES) *(TrackPlayer *)t->player = (TrackPlayer){&halo_set}, sound_play(SOUND, 1, 128);
    if (c >= RISES) tracks_play((TrackPlayer *)t->player, phoenix_element, &frame, 0);
    if (c >= RISES && c < STRIKES && c % 4 == 1) particle_add(&sparks, phoenix_spark, 0, 500), particle_add(&embers, phoenix_ember, 0, 250);
    for (s32 k = 0; k < 4 && c >= STRIKES; k++) particle_add(&sparks, phoenix_spark, -4700, 1000);
    oracle_object(NULL, 1);
    if (c >= 93 && c < 117) cursor = tile(0x8CC8FF, c < 101 ? (c - 93) * 512 : (117 - c) * 256, cursor);
    if (c >= HAZE) phoenix_haze(sine((c - HAZE) * 2048 / 20) / 440, c << 7);
    if (c == 175) damage_targets(cast);
    camera_step(c);
    t->c = c == 61 ? 82 : c < 61 ? c + 2 : c + 1;
    return t->c >= END ? TASK_END : 0;
}

CODE u32 phoenix_root(Root *root) {
    summon_view(), cursor = arena(root->counter);
    if (root->counter++ < 2) return 0;
    if (root->counter == 3) ((Timeline *)spawn(&queue, phoenix_timeline))->c = 1;
    s32 left = queue_run(&queue);
    left += queue_run(&sparks), queue_run(&embers);
    return left ? 0 : TASK_END;
}

CODE Queue *phoenix_init(Cast *context) {
    cast = context, base = vec_sum(summon_origin(cast), (Vec){0, 0, 3690});
    for (s32 i = 0; i < POINTS; i++) path[i] = (Vec){(sine(i * 23) * 1700 >> 12) + (sine(i * 190) * 330 >> 12), -100, 38 * i - 1900};
    creature_build(CREATURE, 6, 330, 110, clips);
    cut((Vec){0, -1000, 2000}, (Vec){0}), camera_zoom = 0x120, camera_roll = 0;
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, timeline_pool), QUEUE_INIT(sparks, spark_pool), QUEUE_INIT(embers, ember_pool);
    spawn(&root_queue, phoenix_root);
    return &root_queue;
}

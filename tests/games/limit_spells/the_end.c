/* The shape of Selphie's The End (85), an actor effect: tasks move first and draw after. Meteors of one mesh fall and burst,
   a meadow of alike quads fades in under a moving camera, groups of petals swing down, and black bars close in. */
#include "common.h"
#define CODE FUNCTION(0x7844A0)
#define DATA static AT(0x156C7F0)
#define STATE static AT(0x25BC390)
#define SOUND ((const void *)0x156C7F0)

enum { MEADOW = 44, PETALS = 60, BARS = 112, FRAMES = 144, CELLS = 18, CELL = 600, GROUP = 4 };
typedef struct { Vec pos, turn; s16 phase, pace, reach, fall; } Petal;
typedef struct { Task task; s16 c, angle; Vec pos, v; union { Petal petals[GROUP]; u32 player[0x60]; }; } Actor;
typedef MESH_OF(4, 2) Leaf;

DATA Spindle meteor_mesh = SPINDLE(0x60C0F0, 110, 520);
DATA Skirt ring_mesh = SKIRT(0x70D0A0, 420, -160, 300);
DATA Leaf petal_mesh = {4 * 8, 0, {{0, 0, -90}, {-55, -20, 0}, {55, -20, 0}, {0, 0, 110}}, 2, {FACE(0xC0A0F0, 0, 1, 2), FACE(0xC0A0F0, 3, 2, 1)}};
#define RIPPLE(t, speed) {0, {0, 2, 3, 2}, KEY_LIST(KEY(0, TURN, SPEED, 0, speed / 8, 0), KEY_ALL(t, SCALE, VALUE, 1200), \
    KEY_ALL(t, SCALE, SPEED, speed), KEY_ALL(t, SCALE, ACCELERATION, -speed / 14), KEY_ALL(t + 3, FADE, SPEED, 500))}
#define WREATH(tilt) {0, {0, 2, 1, 2}, KEY_LIST(KEY(0, TURN, VALUE, tilt, 0, 0), KEY(0, TURN, SPEED, 25, 140, 0), KEY_ALL(0, SCALE, VALUE, 3000), \
    KEY_ALL(0, FADE, VALUE, 4096), KEY_ALL(0, FADE, SPEED, -400), KEY_ALL(50, FADE, SPEED, 420))}
static const ElementTrack impact_tracks[] = {RIPPLE(0, 1500), RIPPLE(2, 900)}, wreath_tracks[] = {WREATH(0), WREATH(1024)};
static const TrackSet impact_set = {2, 13, impact_tracks}, wreath_set = {2, 60, wreath_tracks};
DATA Shot shots[] = {
    {0, 0, {{1500, -1500, 7000}, {600, -1900, 6400}}, {{0, -1500, 0}, {0, -1000, 0}}},
    {MEADOW, 1, {{-3800, -600, 3600}, {2600, -1500, 4200}}, {{0, -300, 0}, {0, -900, 0}}},
    {104, 1, {{2600, -1500, 4200}, {900, -4800, 3600}}, {{0, -900, 0}, {0, -700, 0}}},
    {FRAMES},
};

STATE Root root_pool[1];
STATE Actor pool[64];
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE Vec origin;
STATE s32 now;
STATE u32 *cursor;

CODE void the_end_element(TrackPlayer *player, ElementPose *pose, void *frame) { element_draw(pose, frame, &ring_mesh, &cursor); }

/* A wreath also circles the target. */
CODE u32 the_end_play(Actor *a) {
    TrackPlayer *player = (TrackPlayer *)a->player;
    Matrix frame = identity;
    if (player->set == &wreath_set) a->angle += 75, a->pos = vec_sum(origin, on_circle(a->angle, 1500, -900 + sine(2 * a->angle) / 16));
    load_seen(&frame, &a->pos);
    return tracks_play(player, the_end_element, &frame, 0) ? 0 : TASK_END;
}

INLINE void play_add(const TrackSet *set, Vec pos, s32 angle) {
    Actor *a = spawn(&queue, the_end_play);
    if (a) a->pos = pos, a->angle = angle, ((TrackPlayer *)a->player)->set = set;
}

INLINE void copy_draw(const void *mesh, const Vec *turn, const Vec *pos, u32 flags) {
    Matrix m;
    matrix_zyx(turn, &m), load_seen(&m, pos);
    MeshHeader *header = mesh_begin(mesh, flags);
    cursor = draw_mesh_copy(header, depth_buckets(), 2, cursor), scratch_free(sizeof *header);
}

CODE u32 the_end_meteor(Actor *a) {
    vec_add(&a->pos, &a->v), a->v.y += 25, a->angle += 330;
    if (a->pos.y >= 0) return a->pos.y = 0, play_add(&impact_set, a->pos, 0), camera_shake[1] = 40, TASK_END;
    copy_draw(&meteor_mesh, &(Vec){0, a->angle, 200}, &a->pos, MESH_TRANSLUCENT);
    return 0;
}

/* All its quads have the same texture. It is brightest in the middle. */
CODE u32 the_end_meadow(Actor *a) {
    s32 level = min(min(++a->c, FRAMES - now), 16) * 8;
    Polygon polygon = {0x3C, .uv = {0, 0x3F, 0x3F00, 0x3F3F}, 0x3D00, 0x1C};
    Matrix m = identity;
    load_seen(&m, &origin);
    for (s32 cell = 0; cell < CELLS * CELLS; cell++) {
        Vec v[4];
        u32 screen[4];
        for (s32 i = 0; i < 4; i++) {
            s32 x = cell % CELLS + (i & 1) - CELLS / 2, z = cell / CELLS + i / 2 - CELLS / 2;
            vec_set(&v[i], x * CELL, (sine(x * 500) + sine(z * 730)) / 70, z * CELL);
            polygon.colours[i] = grey(level * max(100 - x * x - z * z, 0) / 100);
        }
        oracle_face(&origin, cell);
        if (quad_project(v, screen) && !polygon_is_off_screen(screen, 4))
            frame_cursor = quad_link(&polygon, screen, bucket_at(depth_buckets(), gte_order_four() + 256, 2), frame_cursor);
    }
    return now >= FRAMES - 1 ? TASK_END : 0;
}

/* Each petal swings like a pendulum, and is gone when it lands. */
CODE u32 the_end_petals(Actor *a) {
    s32 alive = 0;
    for (Petal *p = a->petals; p < a->petals + GROUP; p++) {
        p->phase += p->pace, p->pos.y += p->fall, p->turn.y += 40, p->turn.z = sine(p->phase) / 7;
        if (p->pos.y >= 0) continue;
        Vec at = {p->pos.x + (sine(p->phase) * p->reach >> 12), p->pos.y + (cosine(2 * p->phase) * p->reach >> 14), p->pos.z};
        oracle_object(p, 0), copy_draw(&petal_mesh, &p->turn, &at, MESH_TWO_SIDED), alive++;
    }
    return alive && now < FRAMES - 1 ? 0 : TASK_END;
}

/* In whole pixels. */
CODE u32 the_end_bars(Actor *a) {
    s32 height = min(++a->c * 3, 44);
    for (s32 i = 0; i < 2; i++) oracle_object(NULL, i), cursor = draw_rectangle(ot + 5, 0, (Vec){0, i ? 216 - height : 0}, 320, height, cursor);
    oracle_object(NULL, 2), cursor = tile(0xA0D0E0, sine(a->c * 64) / 2, cursor);
    return now >= FRAMES - 1 ? TASK_END : 0;
}

CODE u32 the_end_director(Actor *d) {
    Actor *a;
    now = d->c++, camera_follow(shots, now, origin), darken(now, FRAMES, ONE);
    if (now >= 4 && now < 28 && (a = spawn(&queue, the_end_meteor))) {
        vec_random(&a->pos, 2600, 600, 2200), vec_add(&a->pos, &(Vec){origin.x + 1200, -5000, origin.z});
        vec_random(&a->v, 40, 90, 40), a->v.x -= 130, a->v.y += 380;
    }
    if (now == MEADOW - 4) screen_fade(4, 2, 10, 255), sound_play(SOUND, 0, 128);
    if (now == MEADOW + 1) spawn(&queue, the_end_meadow);
    if (now == 54) play_add(&wreath_set, origin, 0), play_add(&wreath_set, origin, 2048);
    if (now >= PETALS && now < 124 && (a = spawn(&queue, the_end_petals))) {
        for (Petal *p = a->petals; p < a->petals + GROUP; p++) {
            oracle_birth(p), vec_random(&p->pos, 2400, 400, 2400), vec_add(&p->pos, &(Vec){origin.x, -2800, origin.z});
            p->phase = roll(ONE), p->pace = 130 + roll(150), p->reach = 150 + roll(300), p->fall = 55 + roll(50), p->turn.y = roll(ONE);
        }
    }
    if (now == BARS) spawn(&queue, the_end_bars);
    if (now == FRAMES - 6) damage_targets(cast);
    return d->c >= FRAMES ? TASK_END : 0;
}

CODE u32 the_end_root(Root *root) {
    summon_view(), cursor = arena(root->counter++);
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *the_end_init(Cast *context) {
    cast = context, origin = summon_origin(cast), camera_follow(shots, 0, origin);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    spawn(&root_queue, the_end_root), spawn(&queue, the_end_director);
    return &root_queue;
}

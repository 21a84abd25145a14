/* The storm bird's timeline. One node draws the creature and all the keyframe players, so the node names nothing. */
#include "storm_bird.h"
#include "engine/streams.h"
#include "engine/tracks.h"
#define CODE FUNCTION(0x6C3940)

enum { FRAMES = 355, FILES = 23, FILE_PERIOD = 14, PLAYERS = 4, DARKNESS = 2400, HOVER = -1500 };
enum { FIRST_CUT = 117, SECOND_CUT = 207, ORBIT_FROM = 257, ORBIT_TO = 277, APPEARS = 86 };
enum { HOOP, CLOUD, DOME, STONE, GLOW, SPARKS };

typedef struct {
    const TrackSet *set;
    s32 frame, state[132];
    Vec pos;
} Player;
typedef struct {
    Task task;
    s16 c, files, loading;
    Vec beak;
    Player players[PLAYERS];
} Timeline;
typedef union {
    Timeline timeline;
    u8 bytes[0x8D0];
} Node;
SIZE_IS(Node, 0x8D0);

AT(0x25216DC) s32 storm_bird_paused;
AT(0x25217A0) u32 storm_bird_seed;
AT(0x1298000) const u32 storm_bird_sound = 116;

static Cast *cast;
static Root root_pool[1];
static Node pool[1];
static Queue root_queue, queue;

TABLE Lathe lathes[] = {
    [HOOP] = {0x3C, 12, 2, 1, 0x60F0F0, {{700, -50}, {600, 50}}},
    [CLOUD] = {0x38, 10, 3, 0, 0x806060, {{200, -250}, {1100, 0}, {300, 200}}},
    [DOME] = {0x34, 8, 4, 1, 0x70F0FF, {{30, -1000}, {500, -860}, {860, -500}, {1000, 0}}},
    [STONE] = {0x24, 3, 2, 1, 0x506070, {{20, -70}, {80, 50}}},
};
TABLE Sequence glow = {16, 2, 0x1D, 260, 6}, sparks = {16, 6, 0x1E, 90, 0, .drift = 30};
TABLE Clip clips[] = {
    {{0, 100, 100, 100}, 8, {0, 10, 20, 10, 0, -10, -20, -10}},
    {{100, 60, -80, -120}, 122, SWAY(20)},
    {{300, 200, 100, 0}, 24, SWAY(30)},
};

#define SHOWN(from, to) KEY_ALL(0, FADE, VALUE, ONE), KEY_ALL(from, FADE, SPEED, -1024), KEY_ALL(to - 6, FADE, SPEED, 700)
#define RISING_HOOP(t)                                                                                                    \
    {HOOP, {3, 2, 2, 2}, KEY_LIST(KEY(t, POSITION, SPEED, 0, -30, 0), KEY(t, POSITION, ACCELERATION, 0, -4.5, 0),           \
                                  KEY(0, TURN, SPEED, 0, 90 + t, 0), KEY_ALL(0, SCALE, VALUE, 5000), KEY_ALL(t, SCALE, SPEED, -120.5), \
                                  SHOWN(t, t + 22))}
#define DRIFTING_CLOUD(x, z, spin)                                                                    \
    {CLOUD, {2, 2, 0, 2, 2}, KEY_LIST(KEY(0, POSITION, VALUE, x, 0, z), KEY(0, POSITION, SPEED, -x / 90.0, 0, -z / 90.0), \
                                      KEY(0, TURN, SPEED, 0, spin, 0), KEY_ALL(0, MORPH, SPEED, 40), SHOWN(0, 90))}
#define FLARE(mesh, t, x) {mesh, {2, 0, 2, 2}, KEY_LIST(KEY(t, POSITION, SPEED, x, -20, 0), KEY_ALL(0, SCALE, VALUE, 3000), \
                                                        KEY_ALL(t, SCALE, SPEED, 110), SHOWN(t, t + 16))}

TABLE ElementTrack hoop_tracks[] = {RISING_HOOP(1), RISING_HOOP(5), RISING_HOOP(9), RISING_HOOP(13)};
TABLE ElementTrack cloud_tracks[] = {DRIFTING_CLOUD(1400, 0, 30), DRIFTING_CLOUD(-900, 1100, -24), DRIFTING_CLOUD(-700, -1200, 36)};
TABLE ElementTrack flare_tracks[] = {FLARE(GLOW, 1, 0), FLARE(SPARKS, 2, 30), FLARE(SPARKS, 5, -30)};
TABLE ElementTrack dome_tracks[] = {
    {DOME, {0, 2, 3, 2}, KEY_LIST(KEY(0, TURN, SPEED, 0, 110, 0), KEY_ALL(0, SCALE, VALUE, 600), KEY_ALL(0, SCALE, SPEED, 380),
                                  KEY_ALL(0, SCALE, ACCELERATION, -11.5), SHOWN(0, 44))},
};
TABLE TrackSet hoops = {COUNT(hoop_tracks), 36, hoop_tracks}, clouds = {COUNT(cloud_tracks), 90, cloud_tracks};
TABLE TrackSet flare = {COUNT(flare_tracks), 22, flare_tracks}, dome = {COUNT(dome_tracks), 44, dome_tracks};

/* A player may start again while it plays, and two may play the same tracks. */
TABLE struct Cue {
    s16 frame, player, y;
    const TrackSet *set;
} cues[] = {
    {0, 0, -2300, &clouds},  {20, 1, 0, &hoops},      {44, 2, 0, &hoops},      {70, 1, -500, &hoops},  {84, 3, HOVER, &flare},
    {100, 3, HOVER, &flare}, {120, 0, -2600, &clouds}, {150, 1, -900, &hoops},  {180, 3, HOVER, &flare}, {215, 1, -600, &hoops},
    {224, 2, -600, &hoops},  {262, 3, HOVER, &flare},  {296, 0, 0, &dome},      {302, 3, -300, &flare},  {330, 1, -300, &flare},
};

static void draw_sprite_element(const Player *player, const ElementPose *pose, const Vec *pos) {
    billboard(pos, pose->scale.x, 0);
    SpriteHeader *header = sprite_begin(pose->mesh == GLOW ? &glow : &sparks, player->frame, SPRITE_TINTED | SPRITE_ADDITIVE);
    set_grey(header->rgb, (ONE - pose->fade) >> 5);
    bird.cursor = (pose->mesh == GLOW ? draw_sprite_first_copy : draw_sprite_last_copy)(header, depth_buckets(), 2, bird.cursor);
    scratch_free(sizeof *header);
}

CODE void storm_bird_draw_element(TrackPlayer *tracks, ElementPose *pose, void *unused) {
    if (pose->fade >= ONE) return;
    const Player *player = (const Player *)tracks;
    Vec pos = vec_sum(player->pos, pose->pos);
    if (pose->mesh >= GLOW) return draw_sprite_element(player, pose, &pos);

    /* The clouds take turns to morph one set of vertices. */
    Mesh *mesh = (Mesh *)bird.shapes[pose->mesh];
    const Lathe *lathe = &lathes[pose->mesh];
    for (s32 i = 0; pose->mesh == CLOUD && i < lathe->sides; i++)
        mesh->vertices[lathe->sides + i].y = sine(3 * i * ONE / lathe->sides + 2 * pose->morph) >> 5;
    Matrix m;
    matrix_zyx(&pose->turn, &m);
    place(&m, &pos, pose->scale.x, pose->scale.y, pose->scale.z);
    MeshHeader *header = mesh_begin(mesh, MESH_TRANSLUCENT | (pose->mesh == HOOP ? MESH_TWO_SIDED : 0));
    mesh_fade_to_black(header, pose->fade);
    bird.cursor = draw_mesh_copy(header, depth_buckets(), 2, bird.cursor);
    scratch_free(sizeof *header);
}

static void cut_to(Vec eye, s32 y, s32 zoom) {
    camera_eye = vec_sum(bird.origin, eye), camera_target = vec_sum(bird.origin, (Vec){0, y, 0});
    camera_zoom = zoom, camera_roll = 0;
}

/* Between cuts it adds to what it finds in the camera's words. */
static void move_camera(const Timeline *t) {
    s32 c = t->c;
    if (c == FIRST_CUT) cut_to((Vec){-2600, -700, -3000}, HOVER, 420);
    else if (c == SECOND_CUT) cut_to((Vec){3600, -3200, -1500}, HOVER, 460);
    else if (c < FIRST_CUT) camera_eye.x -= 22, camera_eye.z -= 14, camera_target.y -= 4;
    else if (c < SECOND_CUT) camera_eye.y -= 12, camera_eye.x += 20, camera_roll += 2;
    else if (c < ORBIT_FROM) camera_target.x += (t->beak.x - camera_target.x) / 16, camera_target.y += (t->beak.y - camera_target.y) / 16;
    else if (c < ORBIT_TO) {
        Matrix turn = {};
        Vec arm = {camera_eye.x - bird.origin.x, camera_eye.y, camera_eye.z - bird.origin.z};
        matrix_xyz(&(Vec){0, 90, 0}, &turn);
        matrix_rotate(&turn, &arm, &arm);
        camera_eye = vec_sum(bird.origin, arm);
    } else {
        camera_target.x += (bird.origin.x - camera_target.x) / 12, camera_target.y += (-800 - camera_target.y) / 12;
        camera_eye.y += 16, camera_zoom -= 1;
    }
    if (c >= 303 && c < 319) camera_shake[1] = c & 1 ? 30 : -30;
}

/* It takes shape from the top down, through the summon's own renderer, and is then an ordinary model. */
static void creature_tick(Timeline *t) {
    Creature *creature = &bird.creature;
    s32 age = t->c - APPEARS;
    Vec pos = vec_sum(bird.origin, (Vec){0, HOVER + (sine(60 * age) >> 5), 0});
    creature_place(creature, &pos, 11 * age);
    bone_point(&creature->entity, &creature->skeleton.bones[LIMB_BONES - 1], ONE, &t->beak);
    if (t->c < ORBIT_FROM) bird.cursor = creature_draw_above(creature, HOVER - 300 + 20 * age, grey(60 + age), bird.cursor);
    else frame_cursor = creature_draw(creature, frame_cursor);
    if (!storm_bird_paused) creature_advance(creature);
}

static void events(Timeline *t) {
    s32 c = t->c;
    for (const struct Cue *cue = cues; cue < cues + COUNT(cues); cue++) {
        if (cue->frame != c) continue;
        t->players[cue->player] = (Player){cue->set, .pos = vec_sum(bird.origin, (Vec){0, cue->y, 0})};
        oracle_birth(&t->players[cue->player]);
        sound_play(&storm_bird_sound, cue->player, 0x80);
    }
    if (c <= 8 || c >= FRAMES - 9) screen_flash(min(c, FRAMES - 1 - c) * DARKNESS / 8, 0);
    if (c == 0 || c == FRAMES - 1) summon_hide_party(c == 0);
    if (c == APPEARS - 1) creature_build(&bird.creature, 7, 300, 130, clips);
    if (c == 110 || c == 280) creature_play(&bird.creature, c == 110 ? 1 : 2);
    if (c >= 50 && c < 80 && c % 5 == 0) lightning_start(&(Vec){bird.origin.x, -2200, bird.origin.z}, own_roll(ONE), 120);
    if (c >= 230 && c < 300 && c % 3 == 0) lightning_start(&t->beak, own_roll(ONE), 90);
    if (c >= 303 && c < 319) debris_throw(), debris_throw();
    if (c == 345) damage_all(first_target(cast, 0), cast->actions[0].target_count);
}

/* Returns 1 while a file that is due has not come. The timeline then repeats its frame, and its parts go on. */
static s32 wait_for_file(Timeline *t) {
    if (t->loading && !stream_is_busy()) t->loading = 0, vram_upload_tim(bird.file);
    s32 is_due = t->files < FILES && t->c >= (t->files & ~1) * FILE_PERIOD + (t->files & 1) * (t->files % 8 == 5 ? 1 : FILE_PERIOD);
    if (is_due && t->loading) return 1;
    if (is_due) stream_request(t->files++, bird.file), t->loading = 1;
    return 0;
}

CODE u32 storm_bird_tick(Timeline *t) {
    s32 is_waiting = wait_for_file(t);
    if (!is_waiting) events(t);
    if (t->c >= APPEARS) creature_tick(t);
    for (Player *player = t->players; player < t->players + PLAYERS; player++)
        if (player->set) tracks_play((TrackPlayer *)player, storm_bird_draw_element, NULL, storm_bird_paused);
    lightning_tick();
    if (t->c >= 290 && t->c < 306) bolt_draw(&t->beak, &bird.origin);
    debris_tick();
    if (is_waiting) return 0;
    move_camera(t);
    return ++t->c >= FRAMES ? TASK_END : 0;
}

FUNCTION(0x6C3760) u32 storm_bird_root_tick(Root *root) {
    summon_view();
    bird.cursor = bird.arenas[root->counter & 1];
    if (root->counter == 2) summon_task(&queue, storm_bird_tick);
    return root->counter++ < 2 || queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *storm_bird_init(Cast *context) {
    cast = context;
    memset(&bird, 0, sizeof bird);
    bird.origin = summon_origin(cast);
    storm_bird_seed = rand();
    u8 *memory = bird.meshes;
    for (s32 i = 0; i < COUNT(lathes); i++) bird.shapes[i] = lathe_build(&lathes[i], &memory);
    cut_to((Vec){4200, -1200, 5200}, -1100, 500);
    QUEUE_INIT(root_queue, root_pool);
    QUEUE_INIT(queue, pool);
    summon_task(&root_queue, storm_bird_root_tick);
    return &root_queue;
}

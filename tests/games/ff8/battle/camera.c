/* The camera, the view matrix, and screen feedback. The driver prepares the view for the next frame. */
#include "battle.h"
#include "engine/model.h"

typedef struct {
    s16 x, y, z, frames;
} Track;
typedef struct {
    Task task;
    u8 c, frames;
} Return;

enum { HOME_ZOOM = 0x140, OPENING_CUT = 30, RETURN_FRAMES = 8, TIME_STEP = 16 };
static const Vec home_eye = {4200, -2200, 3600}, home_target = {0, -400, 0};

AT(0xB8B7F0) Vec camera_eye;
AT(0xB8B7F8) Vec camera_target;
AT(0x1CFF6F4) s32 feedback_mode;
AT(0x1D8E038) s16 camera_zoom;
AT(0x1D9771E) s16 camera_homing; /* how far the view is from the camera's words towards home, of 4096 */
AT(0x1D977A2) s16 camera_roll;

s32 view_is_aimed;
static const Track *track;
static s32 track_time, script_frame;
static struct {
    Vec eye, target;
    s16 zoom, roll, homing, shake[3];
} in_view;

u32 camera_return_tick(Return *task);

FUNCTION(0x5099A0) void camera_play(const void *new_track) { track = new_track, track_time = 0; }

static void cut_to(const Vec *eye) {
    camera_eye = *eye, camera_target = home_target;
    camera_zoom = HOME_ZOOM, camera_roll = camera_homing = 0;
    trace_timeline("camera-cut");
}

void camera_cut_away(void) { cut_to(&(Vec){-4600, -1400, 1000}); }

FUNCTION(0x509610) void camera_script(void) {
    if (++script_frame == OPENING_CUT) cut_to(&home_eye);
}

FUNCTION(0x503A80) void camera_advance(void) { track_time += TIME_STEP; }

/* Moves on from wherever the camera is, so values left in its words are carried forward. */
FUNCTION(0x5035E0) void camera_player(void) {
    if (!track) return;
    s32 left = track->frames - track_time / TIME_STEP;
    camera_eye.x += (track->x - camera_eye.x) / left;
    camera_eye.y += (track->y - camera_eye.y) / left;
    camera_eye.z += (track->z - camera_eye.z) / left;
    camera_target.z -= 24;
    camera_zoom += 4;
    camera_roll += 4;
    camera_advance();
    if (track_time != track->frames * TIME_STEP) return;
    track = NULL;
    trace_timeline("camera-move-end");
}

FUNCTION(0x504060) void camera_tick(void) {
    if (battle_phase != PHASE_RUNNING) return;
    if (camera_homing == ONE) cut_to(&home_eye);
    camera_script();
    camera_player();
}

u32 camera_return_tick_body(Return *task) {
    camera_homing = sine(++task->c * (ONE / 4) / task->frames);
    return task->c >= task->frames ? TASK_END : 0;
}

void camera_return(void) {
    ((Return *)start_task(&sequence_queue, camera_return_tick, "camera-return"))->frames = RETURN_FRAMES;
    track = NULL;
}

static s16 homed(s32 from, s32 home) { return from + (home - from) * camera_homing / ONE; }

static Vec vec_homed(const Vec *from, const Vec *home) {
    return (Vec){homed(from->x, home->x), homed(from->y, home->y), homed(from->z, home->z)};
}

__attribute__((noinline)) void build_view(void) {
    Vec from = vec_homed(&camera_eye, &home_eye), to = vec_homed(&camera_target, &home_target);
    Vec32 rows[3] = {[2] = {to.x - from.x, to.y - from.y, to.z - from.z}};
    normalise(&rows[2], &rows[2]);
    cross(&(Vec32){0, ONE, 0}, &rows[2], &rows[0]);
    normalise(&rows[0], &rows[0]);
    cross(&rows[2], &rows[0], &rows[1]);

    Matrix look = {0}, roll = {0};
    for (s32 i = 0; i < 3; i++) look.m[i][0] = rows[i].x, look.m[i][1] = rows[i].y, look.m[i][2] = rows[i].z;
    Vec eye;
    matrix_rotate(&look, &from, &eye);
    look.t = (Vec32){camera_shake[0] - eye.x, camera_shake[1] - eye.y, camera_shake[2] - eye.z};
    matrix_xyz(&(Vec){0, 0, camera_roll}, &roll);
    matrix_compose(&roll, &look, &view);
    view_is_aimed = 1;

    in_view.eye = camera_eye, in_view.target = camera_target;
    in_view.roll = camera_roll, in_view.homing = camera_homing;
    memcpy(in_view.shake, camera_shake, sizeof in_view.shake);
}

/* Shake lasts for one view. */
FUNCTION(0x5033E0) void view_update(void) {
    if (battle_phase == PHASE_RUNNING) build_view();
    memset(camera_shake, 0, sizeof camera_shake);
}

/* The driver's tail does this, after the view has been built. */
void zoom_load(void) {
    if (battle_phase == PHASE_RUNNING) gte_set(in_view.zoom = camera_zoom, GTE_ZOOM);
}

void camera_report(void) {
    trace_screen("eye=%d,%d,%d", in_view.eye.x, in_view.eye.y, in_view.eye.z);
    trace_screen("target=%d,%d,%d", in_view.target.x, in_view.target.y, in_view.target.z);
    trace_screen("zoom=%d roll=%d homing=%d", in_view.zoom, in_view.roll, in_view.homing);
    trace_screen("shake=%d,%d,%d", in_view.shake[0], in_view.shake[1], in_view.shake[2]);
}

void camera_start(void) {
    static const Track opening = {-1500, -2600, 5200, 24};
    camera_eye = (Vec){-5000, -3600, 2000}, camera_target = home_target;
    camera_zoom = HOME_ZOOM, camera_roll = camera_homing = 0;
    script_frame = 0;
    camera_play(&opening);
    build_view();
    gte_set(in_view.zoom = camera_zoom, GTE_ZOOM);
}

FUNCTION(0x47CF50) void screen_feedback(s32 mode) { feedback_mode = mode; }

/* Feedback lasts for one picture. */
void feedback_draw(void) {
    static s32 shown;
    trace_screen("feedback=%d", feedback_mode);
    if (feedback_mode != shown) trace_timeline("feedback %d", feedback_mode);
    shown = feedback_mode;
    feedback_mode = 0;
}

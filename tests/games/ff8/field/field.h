/* The field module: characters who walk about in front of a scrolling background, 30 times a second. */
#pragma once
#include "battle/battle.h"

enum { KEY_RIGHT = 0x20, KEY_UP = 0x40, KEY_CONFIRM = 0x80, KEY_MENU = 0x100 };
enum { FLOW_LOADING = 1, FLOW_RUNNING = 4, FLOW_LEAVING = 5 };
enum { EXIT_NONE, EXIT_TO_FIELD, EXIT_TO_BATTLE };
enum { SCROLL_TRACK = 0, SCROLL_DIRECT = 3, SCROLL_LINEAR = 4 };
enum { CLIP_STAND, CLIP_WALK, CLIP_WAVE, CLIPS };
enum { UNIT = 0x1000, MAX_CHARACTERS = 5, BACKGROUNDS = 3, RIBBONS = 8, SCROLLS = 8 };

typedef struct {
    u8 unused_0[0x190];
    s32 x, y, z;
    s32 speed, turning, counter_step; /* made up */
    u8 unused_1A8[0x80];
    s16 head[8];
    u8 unused_238[9], facing, unused_242[0x22];
} Character;
OFFSET_IS(Character, head, 0x228);
OFFSET_IS(Character, facing, 0x241);
SIZE_IS(Character, 0x264);

typedef struct {
    u8 unused_0[0x19C];
    s16 shade_length, shade_step;
    u8 unused_1A0[0x14];
} Background;
SIZE_IS(Background, 0x1B4);

typedef struct {
    u8 mode, tracked, state, unused;
    s16 length, step, x, y, from[2], to[2], base[2], parallax[2];
} Scroll;
SIZE_IS(Scroll, 0x1C);

typedef struct {
    u8 left, age, size;
    s8 offset;
    u8 unused[10];
} Shake;

typedef struct {
    s16 unused[16], x, y;
} FieldCamera;

typedef struct {
    s16 edges[2][8][4], length, progress, unused[2];
} FieldRibbon;
SIZE_IS(FieldRibbon, 0x88);

typedef struct {
    u32 held, before, pressed, unused;
} Keys;

/* What the sheet gives no address for. Each logic function steps some of it. */
typedef struct {
    s32 frame, touches, talk_checks, layer_steps, in_gateway;
    s32 window, window_age, window_asks, blinks[MAX_CHARACTERS], sparks[4];
} FieldState;

/* field_state.c */
extern Character *characters;
extern Background *backgrounds;
extern u8 character_count, background_count, camera_number, exit_timer, exit_mode, ribbon_flags[RIBBONS];
extern Scroll scrolls[SCROLLS];
extern Shake shakes[2];
extern FieldCamera *field_camera;
extern FieldRibbon field_ribbons[RIBBONS];
extern Keys field_keys[2];
extern s32 field_flow, music_frames, movie_frames, screen_centre[2];
extern s16 field_fade[2], ribbons_shown, draw_buffer_index;
extern u16 field_id;
extern u8 draw_buffer[];
extern FieldState field;
void state_report(void);

/* field_poses.c */
void poses_load(void), poses_step(void);
void pose_play(s32 slot, s32 clip), pose_hold_bone(s32 slot, s32 bone), pose_hide(s32 slot, s32 hidden);

/* field_scenes.c */
void scene_load(s32 index), scene_script(void), scene_talk(void), scene_leave(s32 mode);

/* field_logic.c */
void window_open(s32 asks);

/* field_walk.c */
void cues_start(s32 part);

/* field_ffnx.c */
void ffnx_load(void);

/* field_loop.S and the battle's limiter */
void field_init(void), field_loop(void), limiter_set(double fps), flip(void);

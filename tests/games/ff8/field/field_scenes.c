/* The scenes of the walk, and their scripts. Each `cut` line names what the game means to jump. */
#include "field.h"

enum { STREET, SQUARE, AFTER_BATTLE, ALLEY };
enum { LOADING_PASSES = 4, MOVIE_FRAMES = 12 };

static Character tables[2][MAX_CHARACTERS];
static Background layers[BACKGROUNDS];
static FieldCamera cameras[2] = {{.x = 10, .y = 20}, {.x = 14, .y = 26}};
static s32 scene, next_scene, time, waited, awaits_music;

OUT_OF_LINE void cut(const char *what) { trace_timeline("cut %s", what); }

OUT_OF_LINE void scroll_to(Scroll *scroll, s32 x, s32 y, s32 frames) {
    scroll->mode = SCROLL_LINEAR, scroll->step = 0, scroll->length = frames;
    scroll->from[0] = scroll->x, scroll->from[1] = scroll->y, scroll->to[0] = x, scroll->to[1] = y;
}

OUT_OF_LINE void scroll_by(Scroll *scroll, s32 x, s32 y) { scroll->mode = SCROLL_DIRECT, scroll->x += x, scroll->y += y; }

/* Every scene puts its characters near where the last one had them, so that no distance gives the cut away. */
void scene_load(s32 index) {
    scene = index, time = 0;
    field_id = 100 + (index == AFTER_BATTLE ? SQUARE : index);
    trace_timeline("scene %d", field_id);
    cut("all");
    characters = memset(tables[0], 0, sizeof tables[0]);
    character_count = 4;
    for (s32 i = 0; i < MAX_CHARACTERS; i++) {
        Character *it = &characters[i];
        it->x = (i ? 600 : 0) * UNIT + index * 60 * UNIT, it->y = i / 2 * 400 * UNIT, it->facing = 200 + 30 * i + 20 * index;
        it->speed = i < 2 ? 0 : 6 * i, it->turning = i < 2 ? 0 : i & 1 ? -9 : 11;
        it->counter_step = i == 1 ? 8 : i == 3 ? 24 : 16;
    }
    backgrounds = memset(layers, 0, sizeof layers);
    background_count = BACKGROUNDS;
    memset(scrolls, 0, sizeof scrolls);
    for (s32 i = 1; i < SCROLLS; i++) scrolls[i].mode = SCROLL_DIRECT;
    scrolls[2].parallax[0] = 96, scrolls[2].parallax[1] = 512;
    camera_number = 0, field_camera = &cameras[0];
    screen_centre[0] = 160, screen_centre[1] = 112;
    field_fade[0] = 255, field_fade[1] = 9;
    memset(ribbon_flags, 0, sizeof ribbon_flags);
    ribbons_shown = ribbon_flags[0] = index == SQUARE;
    poses_load();
    next_scene = index + 1;
    field_flow = FLOW_RUNNING;
}

/* The director's other states. */
void field_wait(void) {
    if (field_flow == FLOW_LOADING && ++waited % LOADING_PASSES == 0) scene_load(next_scene);
}

/* The scene stops for a door, but goes on under the fade into a battle. */
void scene_leave(s32 mode) {
    trace_timeline(mode == EXIT_TO_FIELD ? "door" : "encounter");
    exit_mode = mode, exit_timer = 0, hud_state = 1;
    if (mode == EXIT_TO_FIELD) field_flow = FLOW_LEAVING;
}

void scene_talk(void) {
    trace_timeline("talk");
    window_open(0);
    pose_play(1, CLIP_WAVE);
    memcpy(characters[1].head, (s16[]){20, 0, 900, 0}, 8);
}

static void street(void) {
    if (time == 20) scroll_to(&scrolls[2], 300, -120, 50);
    if (time == 30) pose_hold_bone(0, 1), pose_hold_bone(1, 0), pose_hold_bone(2, 2);
    if (time == 45) pose_hold_bone(0, -1), pose_hold_bone(1, -1), pose_hold_bone(2, 0);
    if (time == 50) pose_play(3, CLIP_WAVE), memcpy(characters[3].head, (s16[]){30, 0, -700, 0}, 8);
    if (time == 110) pose_hide(2, 1);
    if (time == 114) pose_hide(2, 0);
}

static void square(void) {
    if (field_keys->pressed & KEY_CONFIRM && !field.window) trace_timeline("draw-point"), window_open(1);
    if (time == 5) music_frames = 0, awaits_music = 1, layers[2].shade_length = 40;
    if (awaits_music && music_frames >= 25) awaits_music = 0, trace_timeline("music-cue");
    if (time == 10) shakes[0] = (Shake){24, .size = 30}, shakes[1] = (Shake){18, .size = 20};
    if (time == 40) characters[2].x += 300 * UNIT, cut("character2");
    if (time == 45) camera_number = 1, scrolls[1] = scrolls[0], scroll_to(&scrolls[1], 200, 90, 14), scrolls[1].from[0] += 40, cut("scroll");
    if (time == 50) field_camera = &cameras[1], scrolls[1].from[1] += 60, cut("scroll");
    if (time >= 62 && time < 72) scroll_by(&scrolls[1], 8, -4);
    if (time == 74) scroll_by(&scrolls[1], 20, 0), cut("scroll");
    if (time == 76) scroll_by(&scrolls[1], 0, -12), cut("scroll");
    if (time == 78) scroll_to(&scrolls[1], scrolls[1].x + 170, scrolls[1].y, 1), cut("scroll");
    if (time == 80) scroll_to(&scrolls[1], scrolls[1].x, scrolls[1].y + 130, 1), cut("scroll");
    if (time == 82) scroll_to(&scrolls[1], scrolls[1].x - 140, scrolls[1].y - 100, 1);
    if (time == 85) {
        /* A newcomer takes a slot, and all move up by one. */
        characters[4] = characters[3], characters[3] = characters[2], characters[2].x += 90 * UNIT;
        character_count = 5, pose_hide(4, 0), cut("characters");
    }
    if (time == 90) {
        characters = memcpy(tables[1], characters, sizeof tables[1]);
        characters[2].y += 70 * UNIT, cut("characters");
    }
    if (time == 100) movie_frames = MOVIE_FRAMES, limiter_set(15), trace_timeline("movie-start");
    else if (movie_frames && !--movie_frames) limiter_set(30.5), trace_timeline("movie-end");
    if (time == 101 + MOVIE_FRAMES) cues_start(ALLEY + 1);
    if (time == 140) scene_leave(EXIT_TO_BATTLE);
}

void scene_script(void) {
    if (time++ == 0) cues_start(scene);
    if (scene == STREET) street();
    else if (scene == SQUARE) square();
    else if (scene == AFTER_BATTLE && time == 12) scene_load(ALLEY); /* a door that never stops the updater */
    else if (scene == ALLEY && time == 30) module_over = 1;
}

/* What the field steps once a frame. Each function changes something on every call. */
#include "field.h"

enum { REACH = 150 * UNIT, GATEWAY_X = 1500 * UNIT, WALK = 12 * UNIT, WINDOW_OPEN_STEPS = 17 };

OUT_OF_LINE s32 is_near(const Character *a, const Character *b) {
    return a->x - b->x < REACH && b->x - a->x < REACH && a->y - b->y < REACH && b->y - a->y < REACH;
}

void menu_key_test(void) {
    if (field_keys[0].pressed & KEY_MENU) trace_timeline("menu-key 0");
    if (field_keys[1].pressed & KEY_MENU) trace_timeline("menu-key 1");
    if (field_keys[1].held & KEY_MENU) trace_screen("second-pad=1");
}

FUNCTION(0x529FF0) void scripts_run(u8 *buffer) {
    field.frame++;
    state_report();
    scene_script();
    poses_step();
}

FUNCTION(0x4789A0) void characters_move(Character *all, const Keys *keys) {
    s32 right = !field.window && keys->held & KEY_RIGHT, up = !field.window && keys->held & KEY_UP;
    all->x += right * WALK;
    all->y += up * WALK;
    if (right || up) all->facing += clamp((s8)((up ? 64 : 0) - all->facing), -12, 12);
    pose_play(0, right || up ? CLIP_WALK : CLIP_STAND);
    for (Character *it = all + 1; it < all + character_count; it++) {
        it->facing += it->turning;
        it->x += it->speed * cosine(it->facing * 16);
        it->y += it->speed * sine(it->facing * 16);
        it->z += it->speed * sine(it->facing * 32) / 2;
    }
}

FUNCTION(0x4777F0) void characters_push(Character *player, Character *all) {
    if (is_near(player, all + 1) && ++field.touches == 10) trace_timeline("touched");
}

/* It finds its own edge, from the two words that the updater keeps. */
FUNCTION(0x4796E0) void characters_talk(void) {
    field.talk_checks++;
    if (field_keys->held & ~field_keys->before & KEY_CONFIRM && !field.window && is_near(characters, characters + 1)) scene_talk();
}

FUNCTION(0x4765C0) void shake_step(Shake *shake) {
    if (!shake->left) return;
    shake->offset = --shake->left ? shake->size * sine(++shake->age * 500) >> 12 : 0;
    if (!shake->left) trace_timeline("shaken");
}

FUNCTION(0x475DF0) void layers_step(void) { field.layer_steps++; }

FUNCTION(0x475E60) void scrolls_step(void) {
    for (Scroll *scroll = scrolls; scroll < scrolls + SCROLLS; scroll++) {
        if (scroll->mode == SCROLL_TRACK) {
            scroll->x = characters[scroll->tracked].x / UNIT / 2;
            scroll->y = characters[scroll->tracked].y / UNIT / 2;
        } else if (scroll->mode == SCROLL_LINEAR && scroll->step < scroll->length) {
            scroll->step++;
            scroll->x = scroll->from[0] + (scroll->to[0] - scroll->from[0]) * scroll->step / scroll->length;
            scroll->y = scroll->from[1] + (scroll->to[1] - scroll->from[1]) * scroll->step / scroll->length;
            if (scroll->step == scroll->length) trace_timeline("scrolled %d", scroll - scrolls);
        }
    }
}

FUNCTION(0x473DE0) void emitters_step(void *camera, u8 *buffer, void *emitters) {
    for (s32 i = 0; i < COUNT(field.sparks); i++) field.sparks[i] = field.sparks[i] ? field.sparks[i] - 1 : 5 + rand() % 20;
}

FUNCTION(0x532930) void eyes_blink(s32 slot) {
    if (field.blinks[slot]--) return;
    field.blinks[slot] = 40 + rand() % 60;
    trace_timeline("eyes %d", slot);
}

void window_open(s32 asks) {
    field.window = 1;
    field.window_age = 0;
    field.window_asks = asks;
}

/* A window closes on a press that the scripts have already seen, and so does not open again. */
void windows_advance(u32 pressed, s32 steps) {
    if (field.window && field.window_age >= WINDOW_OPEN_STEPS && pressed & KEY_CONFIRM) {
        field.window = 0;
        trace_timeline(field.window_asks ? "drawn" : "window-closed");
    }
    for (; field.window && steps; steps--)
        if (++field.window_age == WINDOW_OPEN_STEPS) trace_timeline("window-open");
}

FUNCTION(0x47BD20) void exits_test(Character *player, void *gateways) {
    field.in_gateway = player->x >= GATEWAY_X ? field.in_gateway + 1 : 0;
    if (field.in_gateway == 3) scene_leave(EXIT_TO_FIELD);
}

/* The parts of the battle that a still scene does not need. */
#include "battle.h"

#define IDLE(name) s32 name(void) { return 0; }
IDLE(cards_tick) IDLE(director_take_input) IDLE(scene_begin) IDLE(pause_test) IDLE(music_tick) IDLE(music_start)
IDLE(battle_open) IDLE(logic_take_command) IDLE(logic_check_victory) IDLE(logic_actions) IDLE(logic_end_count)
IDLE(logic_status_timers) IDLE(logic_gilgamesh) IDLE(logic_ai_waits) IDLE(feedback_draw)
FUNCTION(0x4701B0) IDLE(play_clock)
FUNCTION(0x4A8E30) IDLE(input_latch)
FUNCTION(0x4A84E0) IDLE(hud_tick)
FUNCTION(0x45B2E0) IDLE(input_poll)
FUNCTION(0x4A9220) IDLE(latch_arm)
FUNCTION(0x504060) IDLE(camera_tick)
FUNCTION(0x5033E0) IDLE(view_update)
FUNCTION(0x508F90) IDLE(animation_step)
FUNCTION(0x5099A0) void camera_play(const void *track) {}
FUNCTION(0x47CF50) void screen_feedback(s32 mode) {}
s32 hud_visible;
void battle_hit(s32 slot) {}
void run_battle(void) {}

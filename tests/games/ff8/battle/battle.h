/* The battle module around the effects. */
#pragma once
#include "host/host.h"

/* module.c */
enum { MODULE_BATTLE = 3, MODULE_CARDS = 8 };
enum { HUD_OFF = 0, HUD_ACTIVE = 3 };
enum { PHASE_STARTING, PHASE_RUNNING, PHASE_STILL };
extern u16 game_module, hud_state;
extern s32 battle_phase;
extern Queue logic_queue, sequence_queue, slot_queue, marker_queue, entity_queue, stage_queue;
void battle_enter(s32 phase);
void run_pass(void);

void battle_hit(s32 slot);

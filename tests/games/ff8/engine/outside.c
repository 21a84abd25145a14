/* What effects ask of the rest of the game. Most of it only reports that it was called. */
#include "battle/battle.h"

FUNCTION(0x501330) void sound_play(const void *sound, s32 mode, s32 volume) {
    trace_event("sound %x %d %d", sound, mode, volume);
}

FUNCTION(0x5013A0) void sound_play_at(const void *sound, s32 mode, const Vec *pos) {
    trace_event("sound %x %d", sound, mode);
}

FUNCTION(0x506690) void damage(const Target *target) {
    trace_event("damage %d", target->slot);
    if (battle_phase == PHASE_RUNNING) battle_hit(target->slot);
}

void damage_all_body(const Target *targets, s32 count) {
    for (s32 i = 0; i < count; i++) damage(&targets[i]);
}

FUNCTION(0x501860) void sound_stream(s32 stream, u8 *ready) { *ready = 1; }
FUNCTION(0x46BB40) s32 sound_is_idle(void) { return 1; }
FUNCTION(0x4A29A0) s32 voice_play(s32 voice, s32 channel, s32 volume) { return 0x100 + channel; }

/* No effect here needs these, but an emulator's set-up expects a function at each address. */
#define UNUSED(address) \
    FUNCTION(address) s32 unused_##address(void) { return 0; }

/* Sound */
UNUSED(0x46B3A0) UNUSED(0x46B3E0) UNUSED(0x46B450) UNUSED(0x46BBC0) UNUSED(0x46BD40) UNUSED(0x47E3C0)
UNUSED(0x4A2900) UNUSED(0x4A2940) UNUSED(0x501460) UNUSED(0x5018C0)
/* Reactions */
UNUSED(0x505C00) UNUSED(0x505CE0)
/* Pads */
UNUSED(0x49F0A0) UNUSED(0x4A2D60)
/* The rest */
UNUSED(0x403D99) UNUSED(0x4A8480) UNUSED(0x501E40) UNUSED(0x501F30) UNUSED(0x504270) UNUSED(0x50A730)
UNUSED(0x512AA0) UNUSED(0x512AC0)

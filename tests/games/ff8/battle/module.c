/* Entering the battle module, and running it one pass at a time. */
#include "battle.h"

typedef struct {
    s32 passes;
} Game;

void battle_init(void), battle_loop(Game *game);

AT(0x1CD8FC6) u16 game_module;
AT(0x1CDBFE0) u16 hud_state;
AT(0x1CFF848) s32 battle_phase;
AT(0x1D96A90) s32 hit_effects_alive;

Queue logic_queue, sequence_queue, slot_queue, marker_queue, entity_queue, stage_queue;
Queue *driver_queues[] = {&logic_queue, &sequence_queue, &hit_queue, &slot_queue, &marker_queue, &entity_queue, &stage_queue};

static Game game;

void queues_init(void) {
    static u32 logic[8][8], sequence[48][12], slots[20][8], marker[1][4], entity[ENTITIES][4], stage[4][8];
    QUEUE_INIT(logic_queue, logic);
    QUEUE_INIT(sequence_queue, sequence);
    QUEUE_INIT(slot_queue, slots);
    QUEUE_INIT(marker_queue, marker);
    QUEUE_INIT(entity_queue, entity);
    QUEUE_INIT(stage_queue, stage);
    hit_queue_init();
    effect_root = NULL;
}

void projection_init(void) {
    gte_set(160 << 16, GTE_CENTRE_X);
    gte_set(112 << 16, GTE_CENTRE_Y);
    gte_set(0x280, GTE_ZOOM);
    gte_set(0x155, GTE_THIRD);
    gte_set(0x100, GTE_QUARTER);
}

void battle_enter(s32 phase) {
    game_module = MODULE_BATTLE;
    hud_state = HUD_ACTIVE;
    battle_phase = phase;
    battle_flags = 0;
    battle_init();
}

FUNCTION(0x41DF0C) void flip(void) { trace_pass_ended(); }

void run_pass(void) {
    battle_loop(&game);
    flip();
    game.passes++;
}

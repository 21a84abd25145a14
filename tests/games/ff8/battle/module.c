/* Entering the battle module, and running it one pass at a time. */
#include "battle.h"

typedef struct {
    u32 signature, buttons;
} Game;
enum { SIGNATURE = 0x454D4147 };

extern double frame_ms;
void battle_init(void), battle_loop(Game *game);

AT(0x1CD8FC6) u16 game_module;
AT(0x1CDBFE0) u16 hud_state;
AT(0x1CFF848) s32 battle_phase;
AT(0x1D96A90) s32 hit_effects_alive;

Queue logic_queue, sequence_queue, slot_queue, entity_queue, stage_queue;
Queue *driver_queues[] = {&logic_queue, &sequence_queue, &hit_queue, &slot_queue, &entity_queue};

s32 module_over;
static Game game = {SIGNATURE};
static double music_left_ms;
static s32 sixtieths;

void queues_init(void) {
    static u32 logic[8][8], sequence[48][12], slots[20][8], entity[ENTITIES][4], stage[4][8];
    QUEUE_INIT(logic_queue, logic);
    QUEUE_INIT(sequence_queue, sequence);
    QUEUE_INIT(slot_queue, slots);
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

/* So that a module's short last pass does not shift the clock for good. */
void play_clock_round(void) { sixtieths -= sixtieths % 60; }

void battle_enter(s32 phase) {
    game_module = MODULE_BATTLE;
    hud_state = HUD_ACTIVE;
    battle_phase = phase;
    battle_flags = 0;
    module_over = 0;
    end_count = NOT_ENDING;
    play_clock_round();
    hud_start();
    battle_init();
}

/* Fails loudly if the director was called without its registers. */
void director_note(Game *from_ebp, u32 buttons) {
    if (from_ebp->signature != SIGNATURE) __builtin_trap();
    from_ebp->buttons = buttons;
}

void battle_open(void) {
    logic_start();
    camera_start();
    stage_start();
    entities_start();
    fade_in();
    battle_phase = PHASE_RUNNING;
}

FUNCTION(0x506C10) void *engine_task(void *tick) { return queue_add(&sequence_queue, tick); }

/* Adds a task with a zeroed payload, whose end shows in the timeline as NAME-end. */
void *start_task(Queue *queue, void *tick, const char *name) {
    Task *task = queue == &sequence_queue ? engine_task(tick) : queue_add(queue, tick);
    memset(task + 1, 0, queue->node_size - sizeof *task);
    if (name) watch_task(task, name);
    return task;
}

/* Stands for any two-dimensional drawing. */
void draw_panel(s32 x, s32 y, s32 level) {
    frame_cursor = draw_rectangle(ot + 4, grey(level), (Vec){x, y}, 16, 16, frame_cursor);
}

/* Called four times a pass: it counts sixtieths of a second. */
FUNCTION(0x4701B0) void play_clock(void) {
    if (++sixtieths % 60 == 0) trace_timeline("clock %d", sixtieths / 60);
}

void music_start(void) { trace_timeline("music-start"); }
void music_fade_out(void) { music_left_ms = 990; }

/* Fades go by the frame time that the limiter leaves behind. */
void music_tick(void) {
    if (music_left_ms <= 0) return;
    music_left_ms -= frame_ms;
    if (music_left_ms <= 0) trace_timeline("music-faded");
}

void pause_draw(void) { trace_screen("paused"); }

FUNCTION(0x41DF0C) void flip(void) { trace_pass_ended(); }

void run_pass(void) {
    battle_loop(&game);
    flip();
}

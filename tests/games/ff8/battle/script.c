/* `battle`: two battles with a card game between them. The player's part goes by the clock. */
#include "battle.h"
#include "host/windows.h"

static const Command first_commands[] = {
    {.actor = 0, .target = 3, .effect = 144},
    {.actor = 3, .target = 1, .effect = ATTACK},
    {.actor = 1, .target = 1, .effect = 1},
    {.actor = 2, .target = 4, .effect = 2, .kills = FADE_SINK, .duel = 1},
    {.actor = 0, .target = 3, .effect = ATTACK},
    {.actor = 1, .target = 3, .effect = SUMMON, .kills = FADE_DEATH},
};
static const Command second_commands[] = {
    {.actor = 0, .target = 3, .effect = 125},
    {.actor = 1, .target = 3, .effect = 3, .kills = FADE_DEATH},
};
static const Encounter encounters[] = {
    {147, 2, first_commands, COUNT(first_commands)},
    {1, 1, second_commands, COUNT(second_commands)},
};

/* Each falls just before a frame, so that it is seen at the same time at any rate. */
static const struct Press {
    s32 from_ms, to_ms;
    u32 buttons;
} presses[] = {
    {1195, 1795, PAD_DOWN}, {4995, 5995, PAD_PAUSE}, {7995, 9395, PAD_ESCAPE}, {10995, 11195, PAD_TRIGGER},
};
enum { DISC_CHECK_AT_MS = 2030, STALL_AT_MS = 3995, CARD_FRAMES = 24 };
/* Boost's presses are 13 sixtieths apart, so they start on each of a frame's four HUD ticks in turn. */
enum { MASH_DELAY_MS = 308, MASH_PERIOD_MS = 217, MASH_HELD_MS = 108, MASH_COUNT = 12 };

const Encounter *encounter;
s32 paused;
static s32 script_ms, stalled_ms, card_frames, mash_from_ms;

void script_mash(void) { mash_from_ms = script_ms + MASH_DELAY_MS; }

u32 script_pad(void) {
    u32 buttons = 0;
    for (const struct Press *press = presses; press < presses + COUNT(presses); press++)
        if (script_ms >= press->from_ms && script_ms < press->to_ms) buttons |= press->buttons;
    u32 mashing = script_ms - mash_from_ms;
    if (mash_from_ms && mashing < MASH_COUNT * MASH_PERIOD_MS && mashing % MASH_PERIOD_MS < MASH_HELD_MS) buttons |= PAD_BOOST;
    return buttons;
}

/* Stands for the director's states that lie outside the battle's own step, and may come on any pass. */
void disc_check(void) {
    static u32 sector[0x200], checked;
    if (checked || !encounter || script_ms < DISC_CHECK_AT_MS) return;
    checked = 1;
    enum TraceMode mode = trace_mode;
    trace_mode = TRACE_OFF;
    file_request(0, sector, 0, NULL);
    file_wait();
    trace_mode = mode;
    trace_timeline("disc-checked");
}

/* A stall stands for a window being dragged. The player's cues wait for it. */
void scene_begin(void) {
    if (!encounter) return;
    script_ms = clock_ms() - stalled_ms;
    if (options.stall && !stalled_ms && script_ms >= STALL_AT_MS) {
        trace_timeline("stall %d", options.stall);
        kernel32.Sleep(stalled_ms = options.stall);
    }
}

s32 pause_test(void) {
    s32 wanted = (script_pad() & PAD_PAUSE) != 0;
    if (wanted != paused) trace_timeline(wanted ? "pause" : "resume");
    return paused = wanted;
}

void cards_tick(void) {
    trace_screen("cards=%d", card_frames);
    if (++card_frames % 8 == 0) trace_timeline("card %d", card_frames / 8);
    module_over = card_frames == CARD_FRAMES;
}

static s32 run_module(void) {
    s32 passes = 0;
    for (; !module_over; passes++) run_pass();
    watch_clear();
    return passes;
}

/* Modules change on a whole second, so that the length of a last pass does not shift all that follows. */
static void change_module(void) { kernel32.Sleep(1000 - (clock_ms() - stalled_ms) % 1000); }

s32 fight(s32 index) {
    encounter = &encounters[index];
    stage_number = options.train && index == 1 ? TRAIN_STAGE : encounter->stage;
    trace_timeline("battle-start %d", index + 1);
    battle_enter(PHASE_STARTING);
    return run_module();
}

static s32 play_cards(void) {
    trace_timeline("cards-start");
    battle_enter(PHASE_STARTING);
    game_module = MODULE_CARDS;
    hud_state = HUD_OFF;
    return run_module();
}

void run_battle(void) {
    trace_mode = TRACE_BATTLE;
    file_latency = 6;
    s32 passes = fight(0);
    change_module();
    passes += play_cards();
    change_module();
    passes += fight(1);
    print("done passes=%d ms=%d\n", passes, clock_ms());
}

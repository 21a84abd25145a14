/* `field`: a walk through three scenes, with a battle on the way. The player's part goes by the clock. */
#include "field.h"

/* In quarters of a frame since a part of the walk began. Presses start on each of the four quarters in turn. */
static const struct Cue {
    u8 part, port;
    s16 from, length;
    u32 keys;
} cues[] = {
    {0, 0, 10, 172, KEY_RIGHT},   {0, 0, 60, 6, KEY_MENU},      {0, 0, 81, 6, KEY_MENU},     {0, 0, 102, 6, KEY_MENU},
    {0, 0, 123, 6, KEY_MENU},     {0, 1, 140, 6, KEY_MENU},     {0, 1, 161, 6, KEY_MENU},    {0, 0, 200, 8, KEY_CONFIRM},
    {0, 0, 261, 30, KEY_CONFIRM}, {0, 0, 302, 8, KEY_CONFIRM},  {0, 0, 363, 8, KEY_CONFIRM}, {0, 0, 380, 500, KEY_RIGHT},
    {1, 0, 9, 80, KEY_UP},        {1, 0, 100, 7, KEY_CONFIRM},  {1, 0, 161, 7, KEY_CONFIRM}, {1, 0, 202, 7, KEY_CONFIRM},
    {1, 0, 260, 7, KEY_CONFIRM},  {2, 0, 5, 200, KEY_RIGHT},    {3, 0, 2, 90, KEY_UP},       {3, 0, 41, 6, KEY_MENU},
    {4, 0, 12, 60, KEY_RIGHT},    {4, 0, 33, 6, KEY_MENU},
};
/* A player who has lost a press may never reach the door. */
enum { MODULE_FIELD = 1, GIVES_UP_AT_MS = 40000 };

static s32 part = -1, part_ms;

void cues_start(s32 next) { part = next, part_ms = clock_ms(); }

/* A cue changes in the middle of a quarter, so that every rate sees it in the same frame. The second pad has the top half. */
static u32 walk_pad(void) {
    s32 quarter = ((clock_ms() - part_ms) * 120 - 500) / 1000;
    u32 keys = 0;
    for (const struct Cue *cue = cues; cue < cues + COUNT(cues); cue++)
        if (cue->part == part && quarter >= cue->from && quarter < cue->from + cue->length) keys |= cue->keys << 16 * cue->port;
    return field_flow == FLOW_RUNNING ? keys : 0;
}

static s32 walk(void) {
    s32 passes = 0;
    game_module = MODULE_FIELD;
    hud_state = module_over = 0;
    field_flow = FLOW_LOADING;
    part = -1;
    pad_source = walk_pad;
    play_clock_round();
    field_init();
    for (; !module_over && clock_ms() < GIVES_UP_AT_MS; passes++) field_loop(), flip();
    pad_source = NULL;
    return passes;
}

void run_field(void) {
    trace_mode = TRACE_BATTLE;
    file_latency = 6;
    if (options.ffnx) ffnx_load();
    s32 passes = walk();
    passes += fight(1);
    /* How many random numbers a battle takes is not the field's business. */
    thread_data()->seed = options.seed;
    trace_timeline("field-again");
    passes += walk();
    print("done passes=%d ms=%d\n", passes, clock_ms());
}

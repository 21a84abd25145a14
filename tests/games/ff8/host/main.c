/* The entry point and the command line. */
#include "host.h"
#include "windows.h"

Options options = {.effect = 144, .seed = 1, .actions = 1, .targets = 1, .summon = 185};

static void usage(void) {
    static const char text[] =
        "usage: standin [cast] [--effect ID] [--seed N] [--actions 1..3] [--targets 1..4] [--fast] [--ticks] [--packets]\n"
        "       standin battle [--seed N] [--stall MS] [--summon ID] [--train] [--fast] [--ticks]\n"
        "       standin field [--seed N] [--ffnx] [--fast] [--ticks]\n";
    u32 written;
    kernel32.WriteFile(kernel32.GetStdHandle(STD_ERROR), text, sizeof text - 1, &written, NULL);
    kernel32.ExitProcess(2);
}

static const char *skip_spaces(const char *text) {
    while (*text == ' ' || *text == '\t') text++;
    return text;
}

static s32 take_word(const char **line, const char *word) {
    const char *text = *line;
    while (*word && *text == *word) text++, word++;
    if (*word || *text > ' ') return 0;
    *line = skip_spaces(text);
    return 1;
}

static s32 take_number(const char **line, u32 low, u32 high) {
    const char *text = *line;
    s64 value = 0;
    while (*text >= '0' && *text <= '9' && value <= high) value = value * 10 + *text++ - '0';
    if (text == *line || *text > ' ' || value < low || value > high) usage();
    *line = skip_spaces(text);
    return value;
}

static void parse(const char *line) {
    for (s32 quoted = 0; *line && (quoted || *line != ' '); line++) quoted ^= *line == '"';
    line = skip_spaces(line);
    if (take_word(&line, "field")) options.field = 1;
    else if (!take_word(&line, "cast")) options.battle = take_word(&line, "battle");
    while (*line) {
        if (take_word(&line, "--fast")) options.fast = 1;
        else if (take_word(&line, "--ticks")) options.ticks = 1;
        else if (!options.battle && take_word(&line, "--packets")) options.packets = 1;
        else if (take_word(&line, "--effect")) options.effect = take_number(&line, 1, COUNT(effect_inits));
        else if (take_word(&line, "--seed")) options.seed = take_number(&line, 0, 0xFFFFFFFF);
        else if (take_word(&line, "--actions")) options.actions = take_number(&line, 1, MAX_ACTIONS);
        else if (take_word(&line, "--targets")) options.targets = take_number(&line, 1, MAX_TARGETS);
        else if (take_word(&line, "--stall")) options.stall = take_number(&line, 0, 60000);
        else if (take_word(&line, "--summon")) options.summon = take_number(&line, 1, COUNT(effect_inits));
        else if (take_word(&line, "--train")) options.train = 1;
        else if (options.field && take_word(&line, "--ffnx")) options.ffnx = 1;
        else usage();
    }
    if (!effect_inits[options.effect - 1] || !effect_inits[options.summon - 1]) usage();
}

/* Not beside rand, where clang would fold the address into its caller. */
FUNCTION(0x560578) ThreadData *thread_data(void) {
    static ThreadData only_thread;
    return &only_thread;
}

FUNCTION(0x55ADB7) void start(void) {
    parse(kernel32.GetCommandLineA());
    winmm.timeBeginPeriod(1);
    clock_start(options.fast);
    thread_data()->seed = options.seed;
    if (options.field) run_field();
    else if (options.battle) run_battle();
    else run_cast();
    trace_flush();
    winmm.timeEndPeriod(1);
    kernel32.ExitProcess(0);
}

/* The stock frame limiter. Its entry, limiter_wait, is in loop.S. */
#include "battle.h"
#include "host/windows.h"

AT(0x1A78BE0) double frame_ms;

static s64 frequency, deadline, last_frame;
static s32 period, per_ms;

/* The fraction is dropped, so 15.5 gives 15 frames a second. */
OUT_OF_LINE void set_rate(const double *fps) {
    kernel32.QueryPerformanceFrequency(&frequency);
    kernel32.QueryPerformanceCounter(&deadline);
    last_frame = deadline;
    period = (u32)frequency / (s32)*fps;
    per_ms = (u32)frequency / 1000;
}

FUNCTION(0x4020C0) void limiter_set(double fps) { set_rate(&fps); }

/* A late frame is not made up for. */
void limiter_sleep(s64 *now) {
    deadline += period;
    kernel32.QueryPerformanceCounter(now);
    if (*now >= deadline) deadline = *now;
    else if (deadline - *now > per_ms) kernel32.Sleep((u32)(deadline - *now) / per_ms);
    while (*now < deadline) kernel32.QueryPerformanceCounter(now);
}

void limiter_note(const s64 *now) {
    frame_ms = (long double)(*now - last_frame) * 1000 / frequency;
    last_frame = *now;
}

/* Wall time, or a virtual clock that replaces it for everything that calls through the import slots. */
#include "host.h"
#include "windows.h"

enum { VIRTUAL_HZ = 1000000, QUERY_COST = 4 };

/* A real counter is seldom near zero, so this one carries into its top half after a second. */
static s64 virtual_now = 0xFFF00000;
static s64 origin, frequency;

static s32 ms_between(s64 from, s64 to, s64 hz) { return (long double)(to - from) * 1000 / hz; }

static s32 WINAPI virtual_counter(s64 *count) {
    *count = virtual_now += QUERY_COST;
    return 1;
}

static s32 WINAPI virtual_frequency(s64 *hz) {
    *hz = VIRTUAL_HZ;
    return 1;
}

static void WINAPI virtual_sleep(u32 ms) { virtual_now += (s64)ms * (VIRTUAL_HZ / 1000); }

static u32 WINAPI virtual_time(void) { return ms_between(0, virtual_now += QUERY_COST, VIRTUAL_HZ); }

void clock_start(s32 virtual) {
    if (virtual) {
        u32 protection, size = (u8 *)(&winmm + 1) - (u8 *)&kernel32;
        kernel32.VirtualProtect(&kernel32, size, PAGE_READWRITE, &protection);
        kernel32.QueryPerformanceCounter = virtual_counter;
        kernel32.QueryPerformanceFrequency = virtual_frequency;
        kernel32.Sleep = virtual_sleep;
        winmm.timeGetTime = virtual_time;
        kernel32.VirtualProtect(&kernel32, size, protection, &protection);
    }
    kernel32.QueryPerformanceFrequency(&frequency);
    kernel32.QueryPerformanceCounter(&origin);
}

s32 clock_ms(void) {
    s64 now;
    kernel32.QueryPerformanceCounter(&now);
    return ms_between(origin, now, frequency);
}

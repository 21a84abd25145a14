#include "timer.h"
#include "windows.h"

Timer timer;

void Timer::start(bool pretend) {
    long long perSecond = 1200000;
    if (!pretend) QueryPerformanceFrequency(&perSecond);
    pretending = pretend;
    frequency = u32(perSecond);
    origin = now();
}

u32 Timer::now() {
    long long count = pretended += 20;
    if (!pretending) QueryPerformanceCounter(&count);
    return u32(count) - origin;
}

void Timer::sleep(u32 milliseconds) {
    if (pretending) pretended += milliseconds * (frequency / 1000);
    else Sleep(milliseconds);
}

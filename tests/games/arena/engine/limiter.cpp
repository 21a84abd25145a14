#include "timer.h"

constexpr u32 FRAMES_PER_SECOND = 30;

void Limiter::wait() {
    due += timer.frequency / FRAMES_PER_SECOND;
    int left = due - timer.now();
    // A late frame is not made up for.
    if (left < 0) due -= left;
    for (; left > 0; left = due - timer.now()) timer.sleep(u32(left) > timer.frequency / 500);
}

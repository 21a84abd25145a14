#include "windows.h"

void *operator new(u32 size) { return HeapAlloc(GetProcessHeap(), 0, size); }
void operator delete(void *block) noexcept { HeapFree(GetProcessHeap(), 0, block); }
void operator delete(void *block, u32) noexcept { operator delete(block); }

// Compilers call these of their own accord.
extern "C" void __cxa_pure_virtual() { ExitProcess(3); }

extern "C" void *memcpy(void *to, const void *from, u32 size) {
    for (u32 i = 0; i < size; i++) ((volatile u8 *)to)[i] = ((const u8 *)from)[i];
    return to;
}

extern "C" void *memset(void *to, int byte, u32 size) {
    for (u32 i = 0; i < size; i++) ((volatile u8 *)to)[i] = byte;
    return to;
}

float wrapAngle(float angle) {
    while (angle > PI) angle -= 2 * PI;
    while (angle < -PI) angle += 2 * PI;
    return angle;
}

float sine(float angle) {
    float x = wrapAngle(angle);
    if (x > PI / 2) x = PI - x;
    if (x < -PI / 2) x = -PI - x;
    float square = x * x;
    return x * (1 - square / 6 * (1 - square / 20 * (1 - square / 42 * (1 - square / 72))));
}

float cosine(float angle) { return sine(angle + PI / 2); }

Vec3 heading(float angle, float length) { return {sine(angle) * length, 0, cosine(angle) * length}; }

/* The import slots, as image.S lays them out. */
#pragma once
#include "base.h"

#define WINAPI __attribute__((stdcall))

extern struct Kernel32 {
    void (WINAPI *ExitProcess)(u32 status);
    char *(WINAPI *GetCommandLineA)(void);
    void *(WINAPI *GetStdHandle)(s32 which);
    s32 (WINAPI *QueryPerformanceCounter)(s64 *count);
    s32 (WINAPI *QueryPerformanceFrequency)(s64 *frequency);
    void (WINAPI *Sleep)(u32 ms);
    s32 (WINAPI *VirtualProtect)(void *address, u32 size, u32 protection, u32 *old);
    s32 (WINAPI *WriteFile)(void *file, const void *data, u32 size, u32 *written, void *overlapped);
} kernel32;

extern struct Winmm {
    u32 (WINAPI *timeBeginPeriod)(u32 ms);
    u32 (WINAPI *timeEndPeriod)(u32 ms);
    u32 (WINAPI *timeGetTime)(void);
} winmm;

enum { STD_OUTPUT = -11, STD_ERROR = -12, PAGE_READWRITE = 4 };

// The imports, all from kernel32.
#pragma once
#include "base.h"

#define IMPORT extern "C" __declspec(dllimport)

IMPORT void __stdcall ExitProcess(u32 status);
IMPORT const char *__stdcall GetCommandLineA();
IMPORT void *__stdcall GetProcessHeap();
IMPORT void *__stdcall GetStdHandle(int which);
IMPORT void *__stdcall HeapAlloc(void *heap, u32 flags, u32 size);
IMPORT int __stdcall HeapFree(void *heap, u32 flags, void *block);
IMPORT int __stdcall QueryPerformanceCounter(long long *count);
IMPORT int __stdcall QueryPerformanceFrequency(long long *frequency);
IMPORT void __stdcall Sleep(u32 milliseconds);
IMPORT int __stdcall WriteFile(void *file, const void *bytes, u32 size, u32 *written, void *overlapped);

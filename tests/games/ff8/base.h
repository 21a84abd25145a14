/* Integer types, and the attributes that pin things to their addresses. */
#pragma once

typedef signed char s8;
typedef unsigned char u8;
typedef short s16;
typedef unsigned short u16;
typedef int s32;
typedef unsigned u32;
typedef long long s64;

#define NULL ((void *)0)
#define COUNT(array) ((s32)(sizeof(array) / sizeof *(array)))
#define SIZE_IS(type, size) _Static_assert(sizeof(type) == (size), #type)
#define OFFSET_IS(type, field, offset) _Static_assert(__builtin_offsetof(type, field) == (offset), #field)

/* build.sh turns these section names into a linker script. */
#define AT(address) __attribute__((section(".at$" #address), used))

/* A function at a fixed address. It is never inlined or cloned, and keeps cdecl even within one file. */
#ifdef __clang__
#define FUNCTION(address) AT(address) __attribute__((noinline))
#else
#define FUNCTION(address) AT(address) __attribute__((noipa))
#endif

/* For the few functions that, optimised for speed, would run into the next address. */
#ifdef __clang__
#define COMPACT __attribute__((minsize))
#else
#define COMPACT __attribute__((cold))
#endif

/* For helpers that stand for code the game has in line: their calls must come from the task itself. */
#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))

INLINE s32 min(s32 a, s32 b) { return a < b ? a : b; }
INLINE s32 max(s32 a, s32 b) { return a > b ? a : b; }
INLINE s32 clamp(s32 value, s32 low, s32 high) { return max(low, min(value, high)); }

void *memset(void *to, int byte, u32 size);
void *memcpy(void *to, const void *from, u32 size);

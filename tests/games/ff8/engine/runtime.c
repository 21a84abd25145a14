/* The little C runtime that the game needs, and its scratch stack. */
#include "engine.h"

void *memset(void *to, int byte, u32 size) {
    void *at = to;
    __asm__ volatile("rep stosb" : "+D"(at), "+c"(size) : "a"(byte) : "memory");
    return to;
}

void *memcpy(void *to, const void *from, u32 size) {
    void *at = to;
    __asm__ volatile("rep movsb" : "+D"(at), "+S"(from), "+c"(size) : : "memory");
    return to;
}

FUNCTION(0x55CBD2) s32 rand(void) {
    ThreadData *thread = thread_data();
    thread->seed = thread->seed * 0x343FD + 0x269EC3;
    return thread->seed >> 16 & 0x7FFF;
}

AT(0x1A77238) u8 scratch_stack[0x1000];
AT(0x1D999C4) u8 *scratch_cursor;

/* Never cleared: a block holds what its last user left. */
FUNCTION(0x5082B0) void *scratch_alloc(s32 size) {
    u8 *block = scratch_cursor;
    scratch_cursor += size;
    return block;
}

FUNCTION(0x5082D0) void scratch_free(s32 size) { scratch_cursor -= size; }

void scratch_reset(void) { scratch_cursor = scratch_stack; }

/* The queue of VRAM commands. Nothing checks its bounds: a 33rd command overwrites the count. */
#include "host/host.h"

typedef struct {
    u32 kind;
    Rect rect;
    u32 source;
} VramCommand;
enum { UPLOAD_TIM = 0x100, UPLOAD, COPY };

AT(0x1D98220) VramCommand vram_queue[32];
AT(0x1D98420) s32 vram_count;

OUT_OF_LINE void enqueue(u32 kind, const Rect *rect, u32 source) {
    VramCommand *command = vram_queue + vram_count++;
    *command = (VramCommand){kind, *rect, source};
}

FUNCTION(0x505DF0) void vram_upload(const Rect *rect, const void *pixels) { enqueue(UPLOAD, rect, (u32)pixels); }
FUNCTION(0x505E30) void vram_upload_tim(const void *tim) { enqueue(UPLOAD_TIM, &(Rect){640, 256, 64, 256}, (u32)tim); }
FUNCTION(0x505EB0) void vram_copy(const Rect *rect, s32 x, s32 y) { enqueue(COPY, rect, x | y << 16); }

FUNCTION(0x505D20) void vram_flush(void) {
    const VramCommand *command = vram_queue;
    for (s32 left = vram_count; left > 0; left--, command++)
        if (command->kind < UPLOAD_TIM || command->kind > COPY) __builtin_trap();
    if (vram_count) trace_screen("vram=%d", vram_count);
    vram_count = 0;
}

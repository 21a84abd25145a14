/* Files. Every one reads as zeros, so no effect depends on what it loads. */
#include "host/host.h"
#include "streams.h"

enum { STREAM_POLLS = 4 };
/* A contrary build's textures are large enough to hold Cure's packets with no extra room. */
enum { FILE_SIZE = 0x800, TEXTURE_SIZE = CONTRARY ? 0x20800 : FILE_SIZE };

AT(0xB84CCC) const char *file_names[] = {"snow0.dat", "snow1.dat"};
AT(0x21DFABC) s32 file_count;
AT(0x21DFAC0) void *file_buffers[16];

s32 file_latency; /* frames that a request takes */
static u8 heap[0x80000];
static s32 heap_used, stream_polls;
static struct {
    s32 file, delay;
    void *to, (*done)(void);
} request;

FUNCTION(0x40A0F0) void heap_free(void *block) { heap_used = min(heap_used, (u8 *)block - heap); }

void files_free(void) {
    while (file_count) heap_free(file_buffers[--file_count]);
}

FUNCTION(0x571900) void *file_load(const char *name, void *to, s32 extra, s32 *size) {
    if (!to) {
        to = file_buffers[file_count++] = memset(heap + heap_used, 0, TEXTURE_SIZE + extra);
        heap_used += TEXTURE_SIZE + extra;
    }
    if (size) *size = FILE_SIZE;
    return memset(to, 0, FILE_SIZE);
}

static void file_read(s32 file, void *to) { file_load(file_names[file], to, 0, NULL); }

OUT_OF_LINE void remember(s32 file, void *to, void (*done)(void)) {
    request.file = file, request.to = to, request.done = done;
    request.delay = file_latency;
    trace_timeline("load-start %d", file);
}

FUNCTION(0x48D0A0) void file_request(s32 file, void *to, s32 unused, void (*done)(void)) { remember(file, to, done); }

FUNCTION(0x508480) void file_start(s32 file, void *to) { remember(file, to, NULL); }
FUNCTION(0x508500) s32 file_state(void) { return request.to ? -1 : 0; }

/* A stream goes by its polls, so that it makes a summon wait in an emulator too. */
FUNCTION(0x5341D0) void stream_request(s32 file, void *to) { stream_polls = STREAM_POLLS; }
FUNCTION(0x534270) s32 stream_is_busy(void) { return stream_polls && --stream_polls; }

FUNCTION(0x482870) void file_delay_tick(void) {
    if (request.delay) request.delay--;
}

FUNCTION(0x48D0C0) void file_poll(void) {
    file_delay_tick();
    if (!request.to || request.delay) return;
    file_read(request.file, request.to);
    request.to = NULL;
    trace_timeline("load-done %d", request.file);
    if (request.done) request.done();
}

/* Waits within one call. The stand-in stops where the game would hang. */
void file_wait(void) {
    for (s32 polls = 0; request.to; polls++) {
        if (polls == 1000) __builtin_trap();
        file_poll();
    }
}

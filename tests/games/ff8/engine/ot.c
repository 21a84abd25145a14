/* The ordering table and the frame's packet memory. */
#include "battle/battle.h"

enum { END_OF_CHAIN = 0xFFFFFF, SMALL_AREA = 0x1C000 / 4, LARGE_AREA = 0x24000 / 4 };

static u32 table[OT_HEADER + OT_DEPTHS], packets[LARGE_AREA];

AT(0xB6D070) u32 *small_packet_area = packets;
AT(0xB6D094) u32 *large_packet_area = packets;
AT(0x1C48828) Link link_arena[MAX_LINKS];
AT(0x1CA8828) Link *link_cursor;
AT(0x1D8E04C) u32 *ot;
AT(0x1D8E054) u32 *frame_cursor;
AT(0x1D969A8) u32 *frame_limit;

/* An empty bucket points to the one below. */
FUNCTION(0x45D530) void ot_clear(u32 *buckets, s32 count) {
    buckets[0] = END_OF_CHAIN;
    for (s32 i = 1; i < count; i++) buckets[i] = (u32)&buckets[i - 1];
}

void packets_reset(void) {
    s32 large = battle_flags & FLAG_LARGE_PACKETS;
    frame_cursor = large ? large_packet_area : small_packet_area;
    frame_limit = frame_cursor + (large ? LARGE_AREA : SMALL_AREA);
    link_cursor = link_arena;
    ot_clear(ot = table, COUNT(table));
}

/* Stands for rasterising: counts the packets that the table reaches, far to near. */
void ot_walk(const u32 *at) {
    static s32 shown;
    if (at == (const u32 *)-1) {
        trace_screen("again=%d", shown);
        return;
    }
    for (shown = 0; at != (const u32 *)END_OF_CHAIN;) {
        const Link *link = (const Link *)at;
        if (link < link_arena || link >= link_arena + COUNT(link_arena)) {
            at = (const u32 *)*at;
            continue;
        }
        /* A packet that was linked twice closes a loop. The game crashes there. */
        if (++shown > COUNT(link_arena)) __builtin_trap();
        const u32 *packet = link->packet;
        if (stage_number == TRAIN_STAGE && packet[1] >> 24 == 0x24 && packet[3] >> 16 == TRAIN_PALETTE)
            trace_screen("train=%d,%d", (s16)packet[2], (s32)packet[2] >> 16);
        at = (const u32 *)((*link->packet & 0xFFFFFF) | (u32)link->next_top << 24);
    }
    trace_screen("shown=%d", shown);
}

/* A translucent quad in 320 x 216 pixel space. */
u32 *draw_rectangle(u32 *bucket, u32 colour, Vec corner, s32 width, s32 height, u32 *cursor) {
    cursor[1] = 0x2A000000 | (colour & 0xFFFFFF);
    for (s32 i = 0; i < 4; i++) cursor[2 + i] = (u16)(corner.x + (i & 1) * width) | (corner.y + i / 2 * height) << 16;
    link_in_pixels(bucket, cursor);
    return packet_end(cursor, 5);
}

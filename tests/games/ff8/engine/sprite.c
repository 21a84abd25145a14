/* Flipbook sprites: textured quads in the XY plane of the loaded transform. */
#include "draw.h"

FUNCTION(0x5710B0) const Sequence *shared_sprite(s32 index) {
    static const Sequence shared[] = {
        {8, 1, 0x10, 90, 8},  {8, 1, 0x11, 100, 6}, {8, 2, 0x12, 120, 10},
        {8, 1, 0x13, 140, 0}, {8, 1, 0x14, 60, 12}, {10, 1, 0x15, 110, -6},
    };
    return &shared[index];
}

FUNCTION(0x571C80) u32 *draw_sprite(SpriteHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    const Sequence *sequence = header->sequence;
    s32 frame = min(header->frame, sequence->frames - 1), half = sequence->size + sequence->growth * frame;
    u32 colour = header->mode & SPRITE_TINTED ? *(u32 *)header->rgb & 0xFFFFFF : grey(128);
    u32 palette = 0x3800 + (header->mode & SPRITE_PALETTE ? header->palette_row << 6 : 0);
    u32 page = sequence->page | (header->mode & SPRITE_ADDITIVE ? 0x20 : 0);
    u32 uv = frame % 8 * 32 | frame / 8 * 32 << 8;
    Vec *corners = header->corners;

    for (s32 quad = 0; quad < sequence->quads; quad++, half /= 2) {
        for (s32 i = 0; i < 4; i++) vec_set(&corners[i], i & 1 ? half : -half, i & 2 ? half : -half, 0);
        if (!gte_triangle(&corners[0], &corners[1], &corners[2])) continue;
        cursor[2] = gte.screen[0];
        gte_load(&corners[3]);
        gte_project();
        if (gte_overflowed()) continue;
        cursor[1] = 0x2E000000 | colour;
        cursor[3] = uv | palette << 16;
        cursor[4] = gte.screen[0];
        cursor[5] = (uv + 31) | page << 16;
        cursor[6] = gte.screen[1];
        cursor[7] = (uv + (31 << 8)) | (u32)header->stale << 16;
        cursor[8] = gte.screen[2];
        cursor[9] = uv + (31 << 8) + 31;
        link_projected(bucket_at(buckets, gte_order_four(), shift), cursor);
        cursor = packet_end(cursor, 9);
    }
    return cursor;
}

/* Flipbook sprites: textured quads in the XY plane of the loaded transform. */
#include "oracle.h"
#include "polygons.h"

void sprite_link(u32 *bucket, u32 *packet);

FUNCTION(0x5710B0) const Sequence *shared_sprite(s32 index) {
    static const Sequence shared[] = {
        {8, 1, 0x10, 90, 8},  {8, 1, 0x11, 100, 6}, {8, 2, 0x12, 120, 10},
        {8, 1, 0x13, 140, 0}, {8, 1, 0x14, 60, 12}, {10, 1, 0x15, 110, -6},
    };
    return &shared[index];
}

/* A drifting quad is absent for two frames in eight, so a picture's list of quads changes in the middle. */
INLINE s32 is_absent(const Sequence *sequence, s32 frame, s32 quad) { return sequence->drift && (frame + 3 * quad) % 8 >= 6; }

OUT_OF_LINE void place_quad(const Sequence *sequence, s32 frame, s32 quad, Vec *corners) {
    s32 half = (sequence->size + sequence->growth * frame) / (sequence->drift ? 2 : 1 << quad), x = 0, y = 0;
    if (sequence->drift) {
        s32 angle = quad * ONE / sequence->quads, reach = half + sequence->drift * frame;
        x = cosine(angle) * reach >> 12, y = sine(angle) * reach >> 12;
    }
    for (s32 i = 0; i < 4; i++) vec_set(&corners[i], x + (i & 1 ? half : -half), y + (i & 2 ? half : -half), 0);
}

INLINE u32 *draw_quads(SpriteHeader *header, u32 *buckets, s32 shift, u32 *cursor, void (*link)(u32 *, u32 *)) {
    const Sequence *sequence = header->sequence;
    s32 frame = min(header->frame, sequence->frames - 1);
    u32 colour = header->mode & SPRITE_TINTED ? *(u32 *)header->rgb & 0xFFFFFF : grey(128);
    u32 palette = 0x3800 + (header->mode & SPRITE_PALETTE ? header->palette_row << 6 : 0);
    u32 page = sequence->page | (header->mode & SPRITE_ADDITIVE ? 0x20 : 0);
    u32 uv = frame % 8 * 32 | frame / 8 * 32 << 8, screen[4];
    Vec *corners = header->corners;

    for (s32 quad = 0; quad < sequence->quads; quad++) {
        if (is_absent(sequence, frame, quad)) continue;
        oracle_face(sequence, quad);
        place_quad(sequence, frame, quad, corners);
        if (!gte_triangle(&corners[0], &corners[1], &corners[2])) continue;
        screen[0] = gte.screen[0];
        gte_load(&corners[3]);
        gte_project();
        for (s32 i = 0; i < 3; i++) screen[1 + i] = gte.screen[i];
        if (gte_overflowed() || polygon_is_off_screen(screen, 4)) continue;
        u32 *bucket = bucket_at(buckets, gte_order_four(), shift);
        cursor[1] = 0x2E000000 | colour;
        for (s32 i = 0; i < 4; i++) cursor[2 + 2 * i] = screen[i];
        cursor[3] = uv | palette << 16;
        cursor[5] = (uv + 31) | page << 16;
        cursor[7] = (uv + (31 << 8)) | (u32)header->stale << 16;
        cursor[9] = (uv + (31 << 8) + 31) | gte.order << 16;
        link(bucket, cursor);
        cursor = packet_end(cursor, 9);
        if (!sequence->sets_mode) continue;
        cursor[1] = 0xE1000200 | page, cursor[2] = 0;
        link(bucket, cursor);
        cursor = packet_end(cursor, 2);
    }
    oracle_face(NULL, 0);
    return cursor;
}

FUNCTION(0x571DC0) u32 *sprite_draw_frame(SpriteHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    return draw_quads(header, buckets, shift, cursor, sprite_link);
}

FUNCTION(0x571C80) u32 *draw_sprite(SpriteHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    return sprite_draw_frame(header, buckets, shift, cursor);
}

FUNCTION(0x7435E0) u32 *draw_sprite_first_copy(SpriteHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    return draw_quads(header, buckets, shift, cursor, link_projected);
}

FUNCTION(0x8DD260) u32 *draw_sprite_last_copy(SpriteHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    return draw_quads(header, buckets, shift, cursor, link_projected);
}

/* Writing a polygon as a GPU command. */
#include "polygons.h"

/* Writes from packet[1] on, and returns the count of words. `stale` goes into the bits that the GPU ignores. */
s32 polygon_write(u32 *packet, const Polygon *polygon, const u32 *screen, u32 stale) {
    u32 *at = packet + 1, command = polygon->command;
    for (s32 i = 0; i < corner_count(command); i++) {
        if (!i || command & POLYGON_SHADED) *at++ = polygon->colours[i] | (i ? stale : command) << 24;
        *at++ = screen[i];
        if (command & POLYGON_TEXTURED) *at++ = polygon->uv[i] | (i == 0 ? polygon->palette : i == 1 ? polygon->page : stale) << 16;
    }
    return at - packet - 1;
}

/* Whether all corners lie beyond one edge. */
s32 polygon_is_off_screen(const u32 *screen, s32 corners) {
    u32 beyond = view_is_aimed ? 15 : 0;
    for (s32 i = 0; beyond && i < corners; i++) {
        s16 x = screen[i], y = screen[i] >> 16;
        beyond &= (x < 0) | (x > SCREEN_RIGHT) << 1 | (y < 0) << 2 | (y > SCREEN_BOTTOM) << 3;
    }
    return beyond != 0;
}

/* What the field draws. Several of these also step a counter on every call. */
#include "field.h"

enum { HEAD_LENGTH, HEAD_STEP, HEAD_TO, HEAD_ANGLE };
enum { SECOND_BUFFER = 0x100 };

u8 *buffer_swap(void) { return draw_buffer + (draw_buffer_index ^= 1) * SECOND_BUFFER; }

FUNCTION(0x476450) void offset_draw(u8 *buffer, void *environment, s32 camera) {
    s16 *offset = (s16 *)buffer;
    offset[0] = field_camera->x - scrolls[camera].x + screen_centre[0] + shakes[0].offset + (buffer == draw_buffer ? 0 : 0x200);
    offset[1] = field_camera->y - scrolls[camera].y + screen_centre[1] + shakes[1].offset;
}

void field_present(void) {
    const s16 *offset = (s16 *)(draw_buffer + draw_buffer_index * SECOND_BUFFER);
    if (field_flow == FLOW_RUNNING) trace_screen("offset=%d,%d", offset[0] - draw_buffer_index * 0x200, offset[1]);
}

void models_place(Character *all) {
    for (s32 i = 0; i < character_count; i++) {
        s16 *head = all[i].head;
        if (head[HEAD_STEP] < head[HEAD_LENGTH]) head[HEAD_ANGLE] = head[HEAD_TO] * ++head[HEAD_STEP] / head[HEAD_LENGTH];
        trace_screen("place%d=%d,%d,%d turn%d=%d head%d=%d", i, all[i].x >> 12, all[i].y >> 12, all[i].z >> 12, i,
                     all[i].facing * 16, i, head[HEAD_ANGLE]);
    }
}

FUNCTION(0x472F20) void shadows_draw(s32 a, s32 b, s32 c, s32 d, const Character *all) {
    for (s32 i = 0; i < character_count; i++) trace_screen("shadow%d=%d,%d", i, all[i].x >> 12, all[i].y >> 12);
}

/* Starts every dead ribbon again, aimed at random, and then adds a point to this one's ring. */
FUNCTION(0x474AC0) void ribbon_update(FieldRibbon *ribbon, void *curve) {
    for (s32 i = 0; i < RIBBONS; i++) {
        if (ribbon_flags[i] || !ribbons_shown) continue;
        ribbon_flags[i] = 1;
        field_ribbons[i] = (FieldRibbon){.length = 6 + rand() % 8};
    }
    ribbon->edges[0][ribbon->progress & 7][1] = ribbon->progress * ribbon->length;
}

FUNCTION(0x474D90) void ribbon_draw(const FieldRibbon *ribbon, void *table, void *quads, void *caps) {
    trace_screen("ribbon%d=%d", ribbon - field_ribbons, ribbon->edges[0][ribbon->progress & 7][1]);
}

FUNCTION(0x475170) void ribbons_run(void *transform, void *table, void *quads, void *caps) {
    for (s32 i = 0; i < RIBBONS; i++) {
        FieldRibbon *ribbon = &field_ribbons[i];
        if (!ribbon_flags[i]) continue;
        ribbon_update(ribbon, NULL);
        ribbon_draw(ribbon, table, quads, caps);
        if (++ribbon->progress > ribbon->length + 4) ribbon_flags[i] = 0;
    }
}

FUNCTION(0x475480) void tiles_draw(void *a, void *b, void *sprites, void *d) {
    const Scroll *camera = &scrolls[camera_number], *layer = &scrolls[2];
    trace_screen("layer=%d,%d", camera->x - layer->parallax[0] * camera->x / 256 - layer->x,
                 camera->y - layer->parallax[1] * camera->y / 256 - layer->y);
    for (s32 i = 0; i < background_count; i++) {
        Background *it = &backgrounds[i];
        if (it->shade_step < it->shade_length) trace_screen("shade%d=%d", i, it->shade_step++);
    }
}

void particles_draw(void) { trace_screen("particles=%d", field.sparks[0]); }

void windows_draw(void) {
    if (field.window) trace_screen("window=%d", field.window_age);
}

FUNCTION(0x47B980) void field_fade_draw(u8 *buffer) {
    field_fade[0] = max(0, field_fade[0] - field_fade[1]);
    trace_screen("fade=%d", field_fade[0]);
}

FUNCTION(0x472990) void exit_fade(void) {
    if (!exit_mode) return;
    trace_screen("exit=%d", ++exit_timer);
    if (exit_timer != (exit_mode == EXIT_TO_FIELD ? 90 : 34)) return;
    trace_timeline("faded-out");
    module_over = exit_mode == EXIT_TO_BATTLE;
    field_flow = FLOW_LOADING;
    exit_mode = hud_state = 0;
}

/* The calls that FFNx follows and the stand-in has no other use for. */
void field_idle(void) { __asm__ volatile(""); }

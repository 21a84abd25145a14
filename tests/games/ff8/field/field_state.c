/* The field's globals, and a checksum of all that its logic keeps. */
#include "field.h"

AT(0x1CD2FC0) u16 field_id;
AT(0x1CDBFEA) s16 ribbons_shown;
AT(0x1CDC618) u8 exit_timer;
AT(0x1CDC6F0) s16 draw_buffer_index;
AT(0x1CDC74C) u8 exit_mode;
AT(0x1CE0750) u8 ribbon_flags[RIBBONS];
AT(0x1CE4780) Scroll scrolls[SCROLLS];
AT(0x1CE486A) s16 field_fade[2];
AT(0x1CE4882) Shake shakes[2];
AT(0x1CE48A0) Keys field_keys[2];
AT(0x1CE4906) u8 camera_number;
AT(0x1CE4A64) s32 field_flow;
AT(0x1CE4C80) FieldCamera *field_camera;
AT(0x1CE4C88) FieldRibbon field_ribbons[RIBBONS];
AT(0x1CE50D0) u8 draw_buffer[0x200];
AT(0x1CF3D50) s32 screen_centre[2];
AT(0x1D9CDCC) s32 music_frames;
AT(0x1D9CF88) Character *characters;
AT(0x1D9CF8C) Background *backgrounds;
AT(0x1D9D019) u8 character_count;
AT(0x1D9D0E8) u8 background_count;
AT(0x209A798) s32 movie_frames;
FieldState field;

static u32 hash;

OUT_OF_LINE void add(const void *memory, u32 size) {
    for (const u8 *byte = memory; size; size--) hash = (hash ^ *byte++) * 16777619;
}
#define ADD(variable) add(&(variable), sizeof(variable))

void state_report(void) {
    hash = thread_data()->seed;
    for (s32 i = 0; i < character_count; i++) add(&characters[i].x, 24), ADD(characters[i].head), ADD(characters[i].facing);
    for (s32 i = 0; i < background_count; i++) ADD(backgrounds[i].shade_step);
    ADD(field), ADD(scrolls), ADD(shakes), ADD(field_fade), ADD(exit_timer), ADD(music_frames);
    ADD(ribbon_flags), ADD(field_ribbons), ADD(field_keys[0].held), ADD(field_keys[0].before), ADD(field_keys[0].pressed);
    trace_timeline("frame %d state=%x", field.frame, hash);
}

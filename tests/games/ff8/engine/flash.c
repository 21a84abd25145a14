/* The hit-effect queue, and the screen flashes that effects ask for. */
#include "host/host.h"

typedef struct {
    Task task;
    s16 c, rise, hold, fall, grey;
    u8 unused[0xE];
} Fade;

u32 flash_tick(Fade *fade);

static Fade hit_pool[24];
AT(0x209FAA8) Queue hit_queue;
s32 flash_level;

FUNCTION(0x56F9A0) Queue *hit_queue_init(void) {
    QUEUE_INIT(hit_queue, hit_pool);
    return &hit_queue;
}

OUT_OF_LINE void set_flash(s32 level, u32 colour) {
    flash_level = level;
    trace_event("flash %d %x", level, colour);
}

FUNCTION(0x5713E0) void screen_flash(s32 level, u32 colour) { set_flash(level, colour); }

OUT_OF_LINE void fade_draw(const Fade *fade) {
    s32 left = fade->rise + fade->hold + fade->fall - fade->c, level = fade->grey;
    if (fade->c < fade->rise) level = level * fade->c / fade->rise;
    else if (left <= fade->fall) level = level * left / (fade->fall + 1);
    frame_cursor = draw_rectangle(ot + 8, grey(level), (Vec){0}, 320, 216, frame_cursor);
    trace_screen("flash=%d", level);
}

/* Unlike the queue's other tasks, this one draws nothing while frozen. */
u32 flash_tick_body(Fade *fade) {
    if (draw_only()) return 0;
    fade_draw(fade);
    return ++fade->c >= fade->rise + fade->hold + fade->fall ? TASK_END : 0;
}

OUT_OF_LINE void fade_add(s32 rise, s32 hold, s32 fall, s32 grey) {
    Fade *fade = queue_add(&hit_queue, flash_tick);
    if (!fade) return;
    fade->c = 0, fade->rise = rise, fade->hold = hold, fade->fall = fall, fade->grey = grey;
    watch_task(&fade->task, "flash");
}

FUNCTION(0x5712C0) void screen_fade(s32 rise, s32 hold, s32 fall, s32 grey) { fade_add(rise, hold, fall, grey); }

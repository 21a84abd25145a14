/* Tasks that frame the action: damage numbers, captions, screen fades, the texture restore and the fanfare. */
#include "battle.h"

typedef struct {
    Task task;
    s16 c, amount;
    Vec pos;
    s16 lift, lift_vel;
} Number;
typedef struct {
    Task task;
    s16 text, left;
} Caption;
typedef struct {
    Task task;
    s16 c, unused;
    const void *texture;
    u8 *done;
} Counter;

AT(0x1D96EBC) s32 fade_out_level;

u32 number_tick(Number *), caption_tick(Caption *), fade_in_tick(Counter *), fade_out_tick(Counter *);
void fanfare_play(void);

u32 number_tick_body(Number *number, Vec *scratch) {
    vec_set(scratch, number->pos.x, number->pos.y - number->lift, number->pos.z);
    matrix_apply(&view, scratch, scratch);
    draw_panel(scratch->x >> 4, scratch->y >> 4, number->amount);
    trace_screen("number=%d", number->lift);
    number->lift = max(number->lift + number->lift_vel, 0);
    number->lift_vel -= 20;
    return ++number->c >= 16 ? TASK_END : 0;
}

void show_number(const Entity *entity, s32 amount) {
    Number *number = start_task(&sequence_queue, number_tick, "number");
    number->amount = amount, number->pos = entity->pos, number->lift_vel = 100;
}

u32 caption_tick_body(Caption *caption) {
    draw_panel(120, 8, caption->text);
    trace_screen("caption=%d", caption->left);
    return --caption->left ? 0 : TASK_END;
}

void show_caption(s32 text) {
    Caption *caption = start_task(&sequence_queue, caption_tick, "caption");
    caption->text = text, caption->left = 20;
}

/* The cue fires on every call that finds the counter at 5. */
u32 fade_in_tick_body(Counter *fade) {
    draw_panel(0, 0, 255 - 16 * fade->c);
    trace_screen("fade-in=%d", fade->c);
    if (fade->c == 5) trace_timeline("fade-in-cue");
    return ++fade->c >= 15 ? TASK_END : 0;
}

void fade_in(void) { start_task(&sequence_queue, fade_in_tick, "fade-in"); }

u32 fade_out_tick_body(Counter *fade) {
    draw_panel(0, 0, min(fade_out_level, 255));
    trace_screen("fade-out=%d", fade_out_level);
    fade_out_level += 20;
    return ++fade->c >= 12 ? TASK_END : 0;
}

void fade_out(void) {
    fade_out_level = 0;
    start_task(&sequence_queue, fade_out_tick, "fade-out");
}

/* Uploads four strips a frame. */
FUNCTION(0x508660) u32 texture_restore_tick(Counter *task) {
    for (s32 i = 0; i < 4; i++) vram_upload(&(Rect){640, 256 + 32 * task->c + 8 * i, 64, 8}, task->texture);
    if (++task->c < 8) return 0;
    *task->done = 0xFF;
    return TASK_END;
}

OUT_OF_LINE void texture_restore_add(const void *texture, u8 *done) {
    Counter *task = start_task(&slot_queue, texture_restore_tick, "texture-restore");
    task->texture = texture, task->done = done;
    *done = 0;
}

FUNCTION(0x508630) void texture_restore(const void *texture, u8 *done) { texture_restore_add(texture, done); }

void fanfare_announce(void) { trace_timeline("fanfare"); }

FUNCTION(0x501A70) u32 fanfare_tick(Counter *task) {
    if (++task->c < 10) return 0;
    fanfare_play();
    return TASK_END;
}

void fanfare_start(void) { start_task(&slot_queue, fanfare_tick, NULL); }

/* Tasks that move or mark a combatant: running up, and the reactions to being hit. */
#include "battle.h"

typedef struct {
    Task task;
    Entity *entity;
    s16 c, level, level_vel, unused;
} Blink;
typedef struct {
    Task task;
    s16 size, unused[2], c;
} Shake;
typedef struct {
    Task task;
    Entity *entity;
    s16 from_x, from_z, frames, c, to_x, to_z;
} RunUp;
typedef struct {
    Task task;
    Entity *entity;
    Vec from;
    s16 c;
} Drag;
typedef struct {
    Task task;
    Entity *entity;
    u8 unused[3], c;
    s16 height, height_vel;
} Part;
typedef struct {
    Task task;
    s16 c, unused;
    Vec pos;
} Counter;
OFFSET_IS(Blink, c, 0x10);
OFFSET_IS(Shake, c, 0x12);
OFFSET_IS(RunUp, c, 0x16);
OFFSET_IS(Drag, c, 0x18);
OFFSET_IS(Part, c, 0x13);

u32 colour_blink_tick(Blink *), shake_tick(Shake *), run_up_tick(RunUp *), footsteps_tick(Counter *), drag_tick(Drag *);
u32 part_hide_tick(Part *), part_fly_tick(Part *), ribbon_tick(Part *);

AT(0x209D790) s16 ribbon_anchor[3];

u32 colour_blink_tick_body(Blink *blink) {
    blink->level += blink->level_vel;
    if (++blink->c % 3 == 0) blink->level_vel = -blink->level_vel;
    blink->entity->shadow_colour = grey(128 + blink->level);
    trace_screen("colour=%d", blink->level);
    return blink->c >= 12 ? TASK_END : 0;
}

u32 shake_tick_body(Shake *shake) {
    camera_shake[0] = (shake->c & 1 ? -shake->size : shake->size) * (8 - shake->c);
    return ++shake->c >= 8 ? TASK_END : 0;
}

u32 run_up_tick_body(RunUp *run) {
    s32 c = ++run->c;
    run->entity->pos.x = run->from_x + (run->to_x - run->from_x) * c / run->frames;
    run->entity->pos.z = run->from_z + (run->to_z - run->from_z) * c / run->frames;
    return c >= run->frames ? TASK_END : 0;
}

u32 footsteps_tick_body(Counter *task) {
    if (++task->c % 4 == 0) trace_timeline("footstep");
    return task->c >= 12 ? TASK_END : 0;
}

u32 drag_tick_body(Drag *drag) {
    s32 c = ++drag->c;
    drag->entity->pos.z = drag->from.z + (drag->from.z < 0 ? -12 : 12) * c * (10 - c);
    return c >= 10 ? TASK_END : 0;
}

u32 part_hide_tick_body(Part *part) {
    part->entity->hidden_parts = ++part->c < 14 ? 1 << 3 : 0;
    return part->c >= 14 ? TASK_END : 0;
}

/* Its flight obeys draw-only, but its counter does not. */
u32 part_fly_tick_body(Part *part) {
    draw_panel(160, 100 - part->height / 8, 128);
    trace_screen("part=%d", part->height);
    if (!draw_only()) {
        part->height += part->height_vel;
        part->height_vel -= 16;
    }
    return ++part->c >= 13 ? TASK_END : 0;
}

static u32 hit_spark_tick(Counter *spark) {
    SpriteHeader *header = scratch_alloc(sizeof *header);
    header->sequence = shared_sprite(2), header->frame = spark->c, header->mode = 0;
    billboard(&spark->pos, ONE, 0);
    frame_cursor = draw_sprite(header, depth_buckets(), 2, frame_cursor);
    scratch_free(sizeof *header);
    trace_screen("spark=%d", spark->c);
    if (draw_only()) return 0;
    spark->pos.y -= 30;
    return ++spark->c >= 8 ? TASK_END : 0;
}

/* At 15 it takes its anchor, even when frozen. */
u32 ribbon_tick_body(Part *ribbon) {
    if (ribbon->c == 15) {
        Vec anchor;
        entity_anchor(ribbon->entity, 3, 0, &anchor);
        memcpy(ribbon_anchor, &anchor, sizeof ribbon_anchor);
    }
    draw_panel(180, 40 + ribbon->c, ribbon_anchor[2]);
    trace_screen("ribbon=%d", ribbon->c);
    if (draw_only()) return 0;
    return ++ribbon->c >= 20 ? TASK_END : 0;
}

void run_to(Entity *entity, const Vec *to) {
    RunUp *run = start_task(&sequence_queue, run_up_tick, "run-up");
    *run = (RunUp){run->task, entity, entity->pos.x, entity->pos.z, 12, 0, to->x, to->z};
    start_task(&sequence_queue, footsteps_tick, NULL);
}

void react_to_hit(Entity *entity) {
    Blink *blink = start_task(&sequence_queue, colour_blink_tick, "colour-blink");
    blink->entity = entity, blink->level_vel = 40;
    entity_centre(entity, &((Counter *)start_task(&hit_queue, hit_spark_tick, "hit-effect"))->pos);
    ((Part *)start_task(&hit_queue, ribbon_tick, "ribbon"))->entity = entity;
}

void react_to_blow(Entity *entity) {
    ((Shake *)start_task(&sequence_queue, shake_tick, "shake"))->size = 10;
    Drag *drag = start_task(&sequence_queue, drag_tick, "drag");
    drag->entity = entity, drag->from = entity->pos;
    ((Part *)start_task(&sequence_queue, part_hide_tick, "part-hide"))->entity = entity;
    ((Part *)start_task(&sequence_queue, part_fly_tick, "part-fly"))->height_vel = 96;
    screen_fade(2, 2, 4, 160);
}

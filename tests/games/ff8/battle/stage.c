/* The stage: its sky, light, animated texture and windmill, and stage 147's script. */
#include "battle.h"

typedef struct {
    Task task;
    s16 c;
} Counter;
typedef struct {
    s16 frame, unused;
} TextureAnimation;

enum { FULL_LIGHT = 128, DIM_FRAMES = 16 };

AT(0x1D96DA4) s16 sky_angle;

static s32 light, lightning;
static TextureAnimation water;
static Skeleton windmill_skeleton;
static Model windmill_model = {&windmill_skeleton};
static Entity windmill;

u32 stage_light_tick(Counter *task);
void stage_texture_step(const Rect *rect, TextureAnimation *animation);

u32 stage_light_tick_body(Counter *task) {
    s32 c = ++task->c;
    light = FULL_LIGHT - 8 * min(c, DIM_FRAMES - c);
    return c >= DIM_FRAMES ? TASK_END : 0;
}

void stage_dim(void) { start_task(&sequence_queue, stage_light_tick, "stage-light"); }

void stage_texture_step_body(const Rect *rect, TextureAnimation *animation) {
    vram_copy(rect, 768, animation->frame % 8 * 32);
    if (++animation->frame % 56 == 0) trace_timeline("stage-texture %d", animation->frame / 56);
}

FUNCTION(0x511EF0) u32 stage_147_tick(Counter *task) {
    lightning = ++task->c % 70 < 2 ? 100 : 0;
    return 0;
}

static u32 stage_tick(Task *task) {
    camera_report();
    draw_panel(sky_angle >> 4 & 0xFF, 0, light + lightning + (flash_level >> 7));
    frame_cursor = draw_model(&windmill, &windmill_model, depth_buckets(), 2, frame_cursor);
    trace_screen("sky=%d light=%d", sky_angle, light + lightning);
    trace_screen("stage=%d,%d", windmill_skeleton.bones[2].angles[0], windmill_skeleton.bones[3].matrix.t.z);

    sky_angle += 8;
    stage_texture_step(&(Rect){832, 0, 32, 32}, &water);
    bones_spoil(&windmill.anim);
    if (animate(&windmill.anim, &windmill.anim_state)) trace_timeline("stage-pose-loop");
    return 0;
}

void stage_start(void) {
    sky_angle = water.frame = lightning = 0;
    light = FULL_LIGHT;
    skeleton_build(&windmill_skeleton);
    windmill = (Entity){.colour = grey(96), .matrix = identity, .anim.model = &windmill_model};
    windmill.matrix.t.x = -3000;
    animation_start(&windmill.anim, &windmill.anim_state, CLIP_IDLE);
    animation_step(&windmill.anim, &windmill.anim_state);

    queue_add(&stage_queue, stage_tick);
    watch_counter(&sky_angle, 512, "sky");
    if (encounter->stage == 147) watch_counter(&((Counter *)start_task(&stage_queue, stage_147_tick, NULL))->c, 70, "stage-script");
}

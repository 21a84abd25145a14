/* The stage: its sky, light, animated texture and windmill, and stage 147's script. */
#include "battle.h"
#include "engine/model.h"

typedef struct {
    Task task;
    s16 c;
} Counter;
typedef struct {
    s16 frame, unused;
} TextureAnimation;
typedef struct {
    Task task;
    s16 state, step, frames;
} Script;
enum { SCRIPT_STARTING, SCRIPT_RUNNING, SCRIPT_OVER };

enum { GROUP_SHOWN = 2 };
enum { FULL_LIGHT = 128, DIM_FRAMES = 16, SCRIPT_STEPS = 6, STEP_FRAMES = 70 };

AT(0x1D287DC) u8 stage_number; /* the first byte of the encounter's record */
AT(0x1D98991) u8 stage_group_flags; /* the first group's */
AT(0x1D96DA4) s16 sky_angle;

static s32 light;
static TextureAnimation textures[2];
static Skeleton windmill_skeleton;
static Model windmill_model = {&windmill_skeleton, TETRAHEDRA};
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

FUNCTION(0x51B0D0) void stage_texture_tick(s32 index) { stage_texture_step(&(Rect){832, 32 * index, 32, 32}, &textures[index]); }

void stage_show(s32 shown) { stage_group_flags = shown ? stage_group_flags | GROUP_SHOWN : stage_group_flags & ~GROUP_SHOWN; }

/* A summon that has hidden the stage may draw it itself. Outside a battle there is none. */
u32 *stage_draw_model(u32 *cursor) {
    return windmill.anim.model ? draw_model(&windmill, &windmill_model, depth_buckets(), 4, cursor) : cursor;
}

FUNCTION(0x500FD0) void stage_draw(void) {
    draw_panel(sky_angle >> 4 & 0xFF, 0, light + (flash_level >> 7));
    if (stage_group_flags & GROUP_SHOWN) frame_cursor = stage_draw_model(frame_cursor);
    trace_screen("view=%d,%d,%d,%d,%d,%d", view.t.x, view.t.y, view.t.z, view.m[0][0], view.m[0][2], gte_control.control[GTE_ZOOM]);
    trace_screen("sky=%d light=%d", sky_angle, light);
    trace_screen("stage=%d,%d", windmill_skeleton.bones[2].angles[0], windmill_skeleton.bones[3].matrix.t.z);

    sky_angle += 8;
    bones_spoil(&windmill.anim);
    if (animate(&windmill.anim, &windmill.anim_state)) trace_timeline("stage-pose-loop");
}

static u32 stage_tick(Task *task) {
    stage_texture_tick(0);
    stage_draw();
    return 0;
}

OUT_OF_LINE void script_act(Script *script) {
    if (++script->frames < STEP_FRAMES) return;
    script->frames = 0;
    entities[PARTY - 1].pos.x += 40;
    trace_timeline("stage-script %d", ++script->step);
    if (script->step == SCRIPT_STEPS) script->state = SCRIPT_OVER;
}

/* The script moves an entity, and then the same task draws the stage. */
FUNCTION(0x511EF0) u32 stage_147_tick(Script *script) {
    if (script->state == SCRIPT_STARTING) script->state = SCRIPT_RUNNING;
    else if (script->state == SCRIPT_RUNNING) script_act(script);
    stage_texture_tick(0);
    stage_texture_tick(1);
    stage_draw();
    return 0;
}

FUNCTION(0x506C30) void stage_run(void) { queue_run(&stage_queue); }

void stage_start(void) {
    sky_angle = textures[0].frame = textures[1].frame = 0;
    light = FULL_LIGHT;
    stage_show(1);
    skeleton_build(&windmill_skeleton);
    windmill = (Entity){.colour = grey(96), .matrix = identity, .anim.model = &windmill_model};
    windmill.matrix.t.x = -3000;
    animation_start(&windmill.anim, &windmill.anim_state, CLIP_IDLE);
    animation_step(&windmill.anim, &windmill.anim_state);

    void *tick = stage_number == 147 ? (void *)stage_147_tick : (void *)stage_tick;
    start_task(&stage_queue, stage_number == TRAIN_STAGE ? (void *)stage_19_tick : tick, NULL);
    watch_counter(&sky_angle, 512, "sky");
}

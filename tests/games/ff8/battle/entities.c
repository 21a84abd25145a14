/* The combatants, and the marker over the active one. entity_tick, in entries.S, calls the parts in order. */
#include "battle.h"
#include "engine/model.h"

typedef struct {
    Task task;
    Entity *entity;
} EntityTask;
typedef struct {
    s16 steps, speed;
} Choreography;
typedef struct StatusCounters {
    s16 counters[16];
} StatusCounters;
typedef struct {
    s16 angle, bob, bob_vel, unused, age;
} Marker;

/* Each battle's models are somewhere else, and the last one's are wiped. */
static struct Body {
    Model model;
    Skeleton skeleton;
    Choreography choreography;
    StatusCounters status;
    Weapon weapon;
    Model weapon_model;
    Skeleton weapon_skeleton;
} bodies[2][ENTITIES];

AT(0x1D76708) Marker marker;

u32 entity_tick(EntityTask *task);
void choreography(Entity *entity);

enum { FADE_FRAMES = 12, ARMED_SLOT = 1, POISONED_SLOT = 2, FLICKERING_SLOT = 4, NEUTRAL = 128 };

void entity_fade(Entity *entity, s32 mode) { entity->fade_mode = mode, entity->fade_step = 0; }

void entity_step(Entity *entity, s32 direction) {
    *(Choreography *)entity->sequence = (Choreography){6, -80 * direction};
    if (direction > 0) animation_start(&entity->anim, &entity->anim_state, CLIP_CAST);
}

void choreography_body(Entity *entity) {
    Choreography *script = entity->sequence;
    if (entity->weapon) animate(&entity->weapon->anim, &entity->weapon->anim_state);
    if (animate(&entity->anim, &entity->anim_state) && entity == entities) trace_timeline("pose-loop");
    if (!script->steps) return;
    entity->pos.z += script->speed;
    if (!--script->steps) trace_timeline("step-end %d", entity - entities);
}

/* It comes after the draw, so what an effect writes into the matrix lasts for one picture. */
void entity_place(Entity *entity) {
    matrix_xyz(&entity->angles, &entity->matrix);
    matrix_move_to(&entity->matrix, &entity->pos);
}

void entity_draw(Entity *entity) {
    if (!(entity->flags & ENTITY_PRESENT) || entity->flags & ENTITY_HIDDEN) return;
    if (entity->colour != grey(NEUTRAL)) trace_screen("tint=%d", entity->colour & 0xFF);
    frame_cursor = draw_shadow(entity, depth_buckets(), 2, frame_cursor);
    frame_cursor = draw_model(entity, entity->anim.model, depth_buckets(), 4, frame_cursor);
    const Bone *bones = entity->anim.model->skeleton->bones;
    const Vec32 *at = &entity->matrix.t;
    trace_screen("e%d=%d,%d,%d,%d,%d", entity - entities, at->x, at->y, at->z, bones[2].angles[0], bones[3].matrix.t.z);
    if (!entity->weapon) return;
    bones = entity->weapon->anim.model->skeleton->bones;
    trace_screen("weapon=0,0,0,%d,%d", bones[2].angles[0], bones[3].matrix.t.z);
}

void entity_animate(Entity *entity) {
    if (!(entity->flags & ENTITY_PRESENT)) return;
    bones_spoil(&entity->anim);
    if (entity->weapon) bones_spoil(&entity->weapon->anim);
    choreography(entity);
}

/* It resets the colour on every pass, so a fade shows only on the passes on which it runs. */
void status_visuals_body(Entity *entity) {
    s16 *counters = entity->status->counters;
    entity->colour = grey(NEUTRAL);
    if (entity != &entities[POISONED_SLOT]) return;
    draw_panel(200, counters[0] & 15, counters[15]);
    trace_screen("status=%d", counters[0]);
    counters[0]++;
    counters[15] += 8;
}

FUNCTION(0x50C410) void fade_out_step(Entity *entity) { entity->colour = grey(NEUTRAL - 10 * ++entity->fade_step); }

/* The step counts on under draw-only, and the fade may end. Sinking and flickering only change the entity, and their
   event and their rand() ignore the flag. */
FUNCTION(0x50C110) void entity_fade_tick(Entity *entity) {
    s32 mode = entity->fade_mode;
    if (mode == FADE_NONE) return;
    if (mode == FADE_SINK) {
        entity->pos.y += 60;
        if (entity->fade_step == 3) trace_timeline("splash");
        fade_out_step(entity);
    } else if (mode == FADE_FLICKER) {
        if (++entity->fade_step < FADE_FRAMES) entity->colour = grey(192 + (rand() & 63));
    } else {
        draw_panel(40, 100, 20 * (mode == FADE_APPEAR ? FADE_FRAMES - entity->fade_step : entity->fade_step));
        trace_screen("veil%d=%d", entity - entities, entity->fade_step++);
    }
    if (entity->fade_step < FADE_FRAMES) return;
    entity->fade_mode = FADE_NONE;
    s32 stays = mode == FADE_APPEAR || mode == FADE_FLICKER;
    if (!stays) entity->flags &= ~ENTITY_PRESENT;
    trace_timeline(stays ? "appeared %d" : mode == FADE_SINK ? "sank %d" : "died %d", entity - entities);
}

FUNCTION(0x4BB090) void marker_tick(void) {
    if (battle_phase != PHASE_RUNNING) return;
    camera_report();
    draw_panel(100, 60 + marker.bob, marker.angle >> 4);
    trace_screen("marker=%d", marker.angle);
    marker.angle = (marker.angle + 192) & 0xFFF;
    marker.bob += marker.bob_vel;
    marker.bob_vel += marker.bob > 0 ? -1 : 1;
    marker.age++;
}

static void arm(Entity *entity, struct Body *body) {
    skeleton_build(&body->weapon_skeleton);
    body->weapon_model.skeleton = &body->weapon_skeleton;
    body->weapon.anim.model = &body->weapon_model;
    animation_start(&body->weapon.anim, &body->weapon.anim_state, CLIP_IDLE);
    animation_step(&body->weapon.anim, &body->weapon.anim_state);
    entity->weapon = &body->weapon;
}

void entities_start(void) {
    static s32 bank;
    memset(bodies[bank], 0xDD, sizeof *bodies);
    bank ^= 1;
    memset(bodies[bank], 0, sizeof *bodies);
    memset(entities, 0, sizeof entities);

    for (s32 slot = 0; slot < PARTY + encounter->enemies; slot++) {
        struct Body *body = &bodies[bank][slot];
        Entity *entity = &entities[slot];
        skeleton_build(&body->skeleton);
        body->model = (Model){&body->skeleton, TETRAHEDRA, .shadow_size = 300};
        entity->flags = ENTITY_PRESENT;
        entity->pos = slot < PARTY ? (Vec){(slot - 1) * 1200, 0, 2000} : (Vec){(slot - PARTY) * 1500 - 700, 0, -2000};
        entity->size = 900;
        entity_place(entity);
        entity->anim.model = &body->model;
        entity->sequence = &body->choreography;
        entity->status = &body->status;
        animation_start(&entity->anim, &entity->anim_state, CLIP_IDLE);
        animation_step(&entity->anim, &entity->anim_state);
        if (slot == ARMED_SLOT) arm(entity, body);
        if (slot >= PARTY) entity_fade(entity, slot == FLICKERING_SLOT ? FADE_FLICKER : FADE_APPEAR);
        ((EntityTask *)queue_add(&entity_queue, entity_tick))->entity = entity;
    }
    marker = (Marker){.bob_vel = 3};
    watch_counter(&marker.age, 40, "marker");
    watch_counter(entities[POISONED_SLOT].status->counters, 50, "status-visual");
}

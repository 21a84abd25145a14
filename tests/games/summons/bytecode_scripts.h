/* One copy of the bytecode engine's interpreter. The includer defines SCRIPT_CODE as its place. */
#include "battle/battle.h"
#include "bytecode.h"

TABLE Clip model_clips[] = {{{450, -200, 300, 300}, 48, SWAY(22)}};

INLINE s32 operand(void) { return *bytecode_cursor++; }
INLINE s32 scattered(s32 spread) { return (roll(spread) - spread / 2) << 16; }

INLINE void *arena_take(s32 size) {
    bytecode_context->arena += size;
    return memset(bytecode_context->arena - size, 0, size);
}

INLINE void publish_values(Object *object) {
    for (s32 i = 0; i < 3; i++) object->angles[i] = object->values[i] >> 16;
    object->pos = vec_sum(bytecode_context->origin, (Vec){object->values[X] >> 16, object->values[Y] >> 16, object->values[Z] >> 16});
}

SCRIPT_CODE static void file_arrived(void) { bytecode_loading = 0; }

/* Slots go round-robin, so a birth may take the place of a particle that is still alive. */
SCRIPT_CODE static void emit(const Object *object, s32 count) {
    ParticlePool *pool = object->block;
    for (; count > 0; count--, pool->next = (pool->next + 1) % pool->count) {
        Particle *particle = &pool->particles[pool->next];
        for (s32 i = 0; i < 3; i++) {
            particle->values[i] = object->values[X + i] + scattered(300);
            particle->speeds[i] = scattered(130);
        }
        particle->life = 10 + roll(10);
        particle->size = 40 + roll(50);
        oracle_birth(particle);
    }
}

SCRIPT_CODE static void aim_camera(const Object *object, s32 target_id) {
    const Object *target = bytecode_context->objects;
    while (target->id != target_id) target++;
    camera_eye = object->pos, camera_target = target->pos;
    camera_zoom = object->angles[0], camera_roll = object->angles[1];
}

/* A script's own draw: it comes before those of the draw list, and stops when the effect is paused. */
SCRIPT_CODE static void draw_script_shadow(const Object *object) {
    Polygon shadow = {POLYGON | POLYGON_TRANSLUCENT, .colours = {grey(40)}};
    Vec corners[3];
    for (s32 i = 0; i < 3; i++) corners[i] = vec_sum((Vec){object->pos.x, 0, object->pos.z}, on_circle(object->angles[YAW] + 1365 * i, 700, 0));
    oracle_object(object, OP_SHADOW);
    gte_matrix(&view);
    if (!gte_triangle(&corners[0], &corners[1], &corners[2])) return;
    u32 *packet = bytecode_context->cursor, words = polygon_write(packet, &shadow, gte.screen, 0);
    link_projected(bucket_at(depth_buckets(), gte_order_three(), 2), packet);
    bytecode_context->cursor = packet_end(packet, words);
}

SCRIPT_CODE static void set_motion(Object *object, s32 opcode) {
    s32 which = operand(), value = operand();
    if (opcode == OP_VALUE) object->values[which] = value << 16;
    if (opcode == OP_SPEED) object->speeds[which] = value << 16;
    if (opcode == OP_ACCELERATION) object->accelerations[which] = value;
    if (opcode == OP_SCATTER_VALUE) object->values[which] += scattered(value);
    if (opcode == OP_SCATTER_SPEED) object->speeds[which] += scattered(value);
    publish_values(object);
}

/* The opcodes that do not steer the script. */
SCRIPT_CODE static void act(Object *object, s32 opcode) {
    Context *context = bytecode_context;
    const Action *action = context->cast->actions;
    const s16 *operands = bytecode_cursor;
    switch (opcode) {
    case OP_VALUE ... OP_SCATTER_SPEED: return set_motion(object, opcode);
    case OP_FIELD: *(s16 *)((u8 *)object + operands[0]) = operands[1], bytecode_cursor += 2; return;
    case OP_COLOUR: object->colour = operands[0] | operands[1] << 8 | operands[2] << 16, bytecode_cursor += 3; return;
    case OP_DRAW: bytecode_set_draw(object, operands[0]), object->mesh = context->meshes[operands[1]], bytecode_cursor += 2; return;
    case OP_FORK: object->scripts[1] = (u32)context->scripts[operands[0]] | (operands[1] ? EARLY_SCRIPT : 0), bytecode_cursor += 2; return;
    case OP_SPAWN: return publish_values(bytecode_spawn(operand(), object));
    case OP_LOAD: bytecode_loading = 1; return file_request(operand(), loaded.file, 0, file_arrived);
    case OP_SOUND: return sound_play(&bytecode_depth_scale, operand(), 0x80);
    case OP_DAMAGE: return damage_all(action->targets, action->target_count);
    case OP_CAMERA: return aim_camera(object, operand());
    case OP_SHAKE: camera_shake[1] = operand(); return;
    case OP_MOVE_TARGET: entities[action->targets->slot].pos.y = object->pos.y; return;
    case OP_HIDE: return summon_hide_party(operand());
    case OP_STAGE: return stage_show(operand());
    case OP_SHADOW: return draw_script_shadow(object);
    case OP_CAPTURE: return bytecode_set_draw(object, DRAW_CAPTURE);
    case OP_EMIT: return emit(object, operand());
    case OP_FINISH: bytecode_sequence->flags &= ~RUNNING; return;
    case OP_MODEL:
        creature_build(object->block = arena_take(sizeof(Creature)), operand(), 340, 190, model_clips);
        return bytecode_set_draw(object, DRAW_MODEL);
    case OP_POOL:
        object->block = arena_take(sizeof(ParticlePool) + operands[0] * sizeof(Particle));
        ((ParticlePool *)object->block)->count = operand();
        return bytecode_set_draw(object, DRAW_PARTICLES);
    default: __builtin_trap();
    }
}

/* Runs one of the current object's scripts until it waits, or ends the object. */
SCRIPT_CODE static void run_script(s32 index) {
    Object *object = bytecode_object;
    if (object->waits[index] && --object->waits[index]) return;
    bytecode_cursor = (const s16 *)(object->scripts[index] & ~EARLY_SCRIPT);
    while (!object->waits[index]) {
        s32 opcode = operand() & 0x1FF;
        if (opcode == OP_END) return bytecode_remove(object);
        else if (opcode == OP_WAIT) object->waits[index] = operand();
        else if (opcode == OP_JUMP) bytecode_cursor += *bytecode_cursor - 1;
        else if (opcode == OP_REPEAT) object->repeats[index] = operand();
        else if (opcode == OP_AGAIN) bytecode_cursor += --object->repeats[index] ? -*bytecode_cursor - 1 : 1;
        else if (opcode != OP_AWAIT_LOAD) act(object, opcode);
        else if (bytecode_loading) object->waits[index] = 1, bytecode_cursor--;
    }
    object->scripts[index] = (u32)bytecode_cursor | (object->scripts[index] & EARLY_SCRIPT);
}

/* Objects that are spawned on the way run in the same pass. */
SCRIPT_CODE static void run_scripts(u32 early) {
    for (const u8 *entry = bytecode_updates; *entry != LIST_END;) {
        Object *object = bytecode_object = &bytecode_context->objects[*entry];
        for (s32 i = 0; i < COUNT(object->scripts) && object->id; i++)
            if (object->scripts[i] && (object->scripts[i] & EARLY_SCRIPT) == early) run_script(i);
        if (object->id) entry++;
    }
}

SCRIPT_CODE static void integrate(void) {
    for (const u8 *entry = bytecode_updates; *entry != LIST_END; entry++) {
        Object *object = &bytecode_context->objects[*entry];
        for (s32 i = 0; i < 6; i++) object->values[i] += object->speeds[i] += object->accelerations[i] << 12;
        object->uv_offset += object->uv_speed, object->scale += object->growth, object->age++;
        object->fade = clamp(object->fade + object->fade_speed, 0, ONE);
        publish_values(object);
    }
}

/* The bytecode engine's state, and the helpers of which the game has only one copy. */
#include "bytecode.h"
#define CODE FUNCTION(0xB65160)

AT(0x1877DA8) float bytecode_depth_scale = 16;
AT(0x27973C0) SequenceState *bytecode_sequence;
AT(0x27973E8) Object *bytecode_object;
AT(0x27973EC) Context *bytecode_context;
AT(0x2797450) const s16 *bytecode_cursor;
AT(0x2797454) u8 bytecode_updates[0x100];
AT(0x2797554) u8 bytecode_draws[0xD0];
AT(0x2797624) Workspace *bytecode_workspace;
AT(0x2797628) SequenceState bytecode_sequence_state;
AT(0x2797690) Context bytecode_context_state;
AT(0x27979E8) Matrix bytecode_matrices[64];
AT(0x2798219) u8 bytecode_loading;

void ot_show(u32 *top);

static void list_add(u8 *list, const Object *object) {
    while (*list != LIST_END) list++;
    list[0] = object - loaded.objects, list[1] = LIST_END;
}

static void list_remove(u8 *list, const Object *object) {
    while (*list != LIST_END && *list != object - loaded.objects) list++;
    for (; *list != LIST_END; list++) list[0] = list[1];
}

/* It takes the lowest free slot, which may have been freed in this frame. */
CODE Object *bytecode_spawn(s32 script, const Object *parent) {
    Context *context = bytecode_context;
    Object *object = context->objects;
    while (object->id) object++;
    *object = (Object){{(u32)context->scripts[script]}, .id = context->next_id++, .scale = ONE, .colour = grey(128)};
    if (parent) memcpy(object->values, parent->values, sizeof object->values);
    list_add(bytecode_updates, object);
    oracle_birth(object);
    return object;
}

CODE void bytecode_remove(Object *object) {
    list_remove(bytecode_updates, object);
    list_remove(bytecode_draws, object);
    object->id = 0;
}

CODE void bytecode_set_draw(Object *object, s32 type) {
    list_remove(bytecode_draws, object);
    object->draw_type = type;
    if (type) list_add(bytecode_draws, object);
}

CODE void bytecode_reset(Cast *cast, const s16 *const *scripts, const Lathe *lathes, s32 lathe_count) {
    Context *context = bytecode_context = &bytecode_context_state;
    *context = (Context){.next_id = 0x8000, cast, summon_origin(cast), scripts, .arena = loaded.arena, .objects = loaded.objects};
    for (s32 i = 0; i < lathe_count; i++) context->meshes[i] = lathe_build(&lathes[i], &context->arena);
    memset(loaded.objects, 0, sizeof loaded.objects);
    bytecode_sequence = &bytecode_sequence_state;
    bytecode_sequence->flags = RUNNING;
    bytecode_updates[0] = bytecode_draws[0] = LIST_END;
    bytecode_spawn(0, NULL);
    camera_eye = vec_sum(context->origin, (Vec){3000, -2000, 5000});
    camera_target = vec_sum(context->origin, (Vec){0, -600, 0});
    camera_zoom = 480;
}

static void set_draw_area(u32 *bucket, u32 corner, u32 size) {
    u32 *packet = bytecode_context->cursor;
    packet[1] = 0xE3000000 | corner, packet[2] = 0xE4000000 | (corner + size), packet[3] = 0xE5000000 | (corner & 0x3FF);
    link_flat(bucket, packet);
    bytecode_context->cursor = packet_end(packet, 3);
}

/* Fills a table of its own and shows it at once, into a texture. The links stay in the arena, in no bucket of the
   game's table. */
FUNCTION(0xB65810) void bytecode_draw_off_screen(void (*draw)(u32 *buckets, s32 count)) {
    u32 *table = loaded.private_table, count = COUNT(loaded.private_table);
    ot_clear(table, count);
    set_draw_area(table, 0, 319 | 215 << 10);
    draw(table + 1, count - 2);
    oracle_face(NULL, 0);
    set_draw_area(table + count - 1, 640, 255 | 255 << 10);
    ot_show(table + count - 1);
}

/* One copy of the bytecode engine: its only task, which runs a whole frame. The includer defines the places
   TICK_CODE, LIST_CODE, SCRIPT_CODE, MESH_CODE and SPRITE_CODE. */
#include "bytecode_draws.h"
#include "bytecode_scripts.h"

static Task pool[1];
static Queue queue;

LIST_CODE static void draw_list(void) {
    for (const u8 *entry = bytecode_draws; *entry != LIST_END; entry++) {
        bytecode_object = &bytecode_context->objects[*entry];
        draw_object();
    }
}

/* It updates before it draws. Under draw-only it still counts the frame and calls rand. */
TICK_CODE static u32 frame_tick(Task *task) {
    Context *context = bytecode_context;
    summon_view();
    bytecode_workspace = scratch_alloc(sizeof(Workspace) + 0x80);
    context->frame++;
    rand();
    context->paused = battle_flags & FLAG_FROZEN;
    bytecode_matrices[0] = view;
    context->cursor = frame_cursor;
    context->second_cursor = loaded.second_pools[context->frame & 1];
    if (context->flags & CLEARS_TABLE) ot_clear(ot, 4096);
    if (!context->paused) run_scripts(EARLY_SCRIPT), integrate(), run_scripts(0);
    draw_list();
    frame_cursor = context->cursor;
    scratch_free(sizeof(Workspace) + 0x80);
    return bytecode_sequence->flags & RUNNING ? 0 : TASK_END;
}

INLINE Queue *begin(void) {
    QUEUE_INIT(queue, pool);
    queue_add(&queue, frame_tick);
    return &queue;
}

/* Task queues. queue_run is in queue_run.S. */
#include "tasks.h"

AT(0x1D96A9C) u32 battle_flags;

FUNCTION(0x508300) void queue_init(Queue *queue, void *pool, s32 node_size, s32 capacity) {
    *queue = (Queue){NULL, NULL, pool, node_size, capacity};
    memset(pool, 0, node_size * capacity);
}

/* The payload keeps whatever the slot last held. */
FUNCTION(0x508360) void *queue_add(Queue *queue, void *tick) {
    static u16 next_id;
    Task *task = queue->pool;
    for (s32 left = queue->capacity; left > 0; left--, task = (Task *)((u8 *)task + queue->node_size)) {
        if (task->flags & TASK_IN_USE) continue;
        *task = (Task){TASK_IN_USE, next_id++, NULL, tick};
        if (queue->tail) queue->tail->next = task;
        else queue->head = task;
        return queue->tail = task;
    }
    return NULL;
}

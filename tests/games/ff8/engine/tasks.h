/* Task queues over fixed pools. */
#pragma once
#include "base.h"

typedef struct Task {
    u16 flags, id;
    struct Task *next;
    u32 (*tick)(struct Task *);
} Task;
enum { TASK_IN_USE = 1, TASK_END = 2 };

typedef struct {
    Task *head, *tail;
    void *pool;
    s16 node_size, capacity;
} Queue;

void queue_init(Queue *queue, void *pool, s32 node_size, s32 capacity);
void *queue_add(Queue *queue, void *tick);
s32 queue_run(Queue *queue);
#define QUEUE_INIT(queue, pool) queue_init(&(queue), pool, sizeof *(pool), COUNT(pool))

extern u32 battle_flags;
enum { FLAG_FROZEN = 1, FLAG_EFFECT_CAMERA = 0x10, FLAG_LARGE_PACKETS = 0x80 };
INLINE s32 draw_only(void) { return battle_flags & 0x201; }

/* Timeline lines for subsystems that have no events of their own. They are sampled once a pass, so they report
   the state that lasts, however often a function was called in between. */
#include "host.h"

static struct Watch {
    const char *name;
    const Task *task;
    const s16 *counter;
    s32 period, seen;
} watches[32];

static void add(struct Watch watch) {
    if (trace_mode != TRACE_BATTLE) return;
    for (s32 i = 0; i < COUNT(watches); i++) {
        if (watches[i].name) continue;
        watches[i] = watch;
        return;
    }
}

void watch_task(const Task *task, const char *name) { add((struct Watch){name, .task = task, .seen = task->id}); }

void watch_counter(const s16 *counter, s32 period, const char *name) {
    add((struct Watch){name, .counter = counter, .period = period, .seen = (u16)*counter / period});
}

void watch_report(void) {
    for (struct Watch *watch = watches; watch < watches + COUNT(watches); watch++) {
        if (!watch->name) continue;
        if (watch->counter) {
            s32 now = (u16)*watch->counter / watch->period;
            if (now != watch->seen) trace_timeline("%s %d", watch->name, now);
            watch->seen = now;
        } else if (!(watch->task->flags & TASK_IN_USE) || watch->task->id != watch->seen) {
            trace_timeline("%s-end", watch->name);
            watch->name = NULL;
        }
    }
}

void watch_clear(void) { memset(watches, 0, sizeof watches); }

/* What surrounds the game: the command line, the clock and the trace. */
#pragma once
#include "engine/engine.h"

typedef struct {
    s32 battle, fast, ticks, effect, seed, actions, targets, stall, packets, summon, train, field, ffnx;
} Options;
extern Options options;

void run_cast(void);
void run_battle(void);
void run_field(void);

void clock_start(s32 virtual);
s32 clock_ms(void);

/* TRACE_OFF is zero, so that code run without start-up writes nothing here. Formats take %d, %x (8 digits) and %s. */
extern enum TraceMode { TRACE_OFF, TRACE_CAST, TRACE_BATTLE } trace_mode;
void print(const char *format, ...);
void trace_event(const char *format, ...);    /* in both modes */
void trace_timeline(const char *format, ...); /* in battles only */
void trace_screen(const char *format, ...);   /* one more item on this pass's `screen` line */
void trace_pass_ended(void);
void trace_flush(void);

/* oracle.c */
void packets_print(void), packets_skip(void);

/* watch.c */
void watch_task(const Task *task, const char *name);
void watch_counter(const s16 *counter, s32 period, const char *name);
void watch_report(void);
void watch_clear(void);

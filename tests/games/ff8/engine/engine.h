/* The engine as effects see it. Scale 4096 is 1.0, angle 4096 is one turn, and +Y is down. */
#pragma once
#include "draw.h"
#include "geometry.h"
#include "scene.h"
#include "tasks.h"

typedef struct {
    u32 unused[5], seed, rest[58];
} ThreadData;
ThreadData *thread_data(void);

/* runtime.c */
s32 rand(void);
void *scratch_alloc(s32 size);
void scratch_free(s32 size);
void scratch_reset(void);

/* effect_table.c */
typedef Queue *EffectInit(Cast *);
extern EffectInit *effect_inits[400];
extern Queue *effect_root;
extern u8 magic_buffer[0x100000];
void cast_prepare(s32 effect, s32 caster, s32 first_slot, s32 targets, s32 actions);
void cast_start(s32 effect);

/* outside.c */
void sound_play(const void *sound, s32 mode, s32 volume);
void sound_play_at(const void *sound, s32 mode, const Vec *pos);
void damage(const Target *target);
void damage_all(const Target *targets, s32 count);

/* files.c */
void *file_load(const char *name, void *to, s32 extra, s32 *size);
void files_free(void);
void file_request(s32 file, void *to, s32 unused, void (*done)(void));
void file_wait(void);
extern s32 file_latency;

/* vram.c */
typedef struct {
    s16 x, y, w, h;
} Rect;
void vram_upload_tim(const void *tim);
void vram_upload(const Rect *rect, const void *pixels);
void vram_copy(const Rect *rect, s32 x, s32 y);

/* flash.c */
extern Queue hit_queue;
extern s32 flash_level;
Queue *hit_queue_init(void);
void screen_flash(s32 level, u32 colour);
void screen_fade(s32 rise, s32 hold, s32 fall, s32 grey);

/* keyframes.c */
typedef struct {
    s16 frame, turn, scale, fade;
    Vec pos;
} Key;
typedef struct {
    s16 frames, parts, keys_per_part;
    const Key *keys;
} KeyLayout;
typedef struct {
    const KeyLayout *layout;
    s32 frame;
} KeyPlayer;
s32 keyframes_play(KeyPlayer *player, void (*draw)(const Key *pose, void *arg), void *arg, s32 paused);

/* The battle's camera and screen. */
void camera_play(const void *track);
void screen_feedback(s32 mode);

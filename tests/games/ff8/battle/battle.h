/* The battle module around the effects. */
#pragma once
#include "host/host.h"

/* module.c */
enum { MODULE_BATTLE = 3, MODULE_CARDS = 8 };
enum { HUD_OFF = 0, HUD_ACTIVE = 3 };
enum { PHASE_STARTING, PHASE_RUNNING, PHASE_STILL };
extern u16 game_module, hud_state;
extern s32 battle_phase, module_over;
extern Queue logic_queue, sequence_queue, slot_queue, entity_queue, stage_queue;
void battle_enter(s32 phase);
void run_pass(void), play_clock_round(void);
void *engine_task(void *tick);
void *start_task(Queue *queue, void *tick, const char *name);
void draw_panel(s32 x, s32 y, s32 level);
void music_fade_out(void);

/* script.c */
enum { PAD_DOWN = 1, PAD_ESCAPE = 2, PAD_TRIGGER = 4, PAD_PAUSE = 8, PAD_BOOST = 16 };
enum { ATTACK = 0, SUMMON = 185 };
typedef struct {
    u8 actor, target, kills, duel;
    s16 effect;
} Command;
typedef struct {
    s32 stage, enemies;
    const Command *commands;
    s32 command_count;
} Encounter;
extern const Encounter *encounter;
extern s32 paused;
u32 script_pad(void);
void script_mash(void);
s32 fight(s32 index);

/* logic.c */
enum { NOT_ENDING = 255 };
extern u8 end_count;
void logic_start(void);
void battle_hit(s32 slot);

/* hud.c */
extern u32 (*pad_source)(void); /* in place of the battle's script */
void hud_start(void);
s32 atb_take(s32 slot);
void boost_start(void), renzokuken_start(void), duel_start(void);
s32 boost_is_running(void);

/* entities.c */
enum { FADE_NONE, FADE_APPEAR, FADE_DEATH, FADE_SINK = 5, FADE_FLICKER = 8 };
enum { CLIP_IDLE, CLIP_CAST };
void entities_start(void);
void entity_step(Entity *entity, s32 direction);
void entity_fade(Entity *entity, s32 mode);

/* animation.c */
void skeleton_build(Skeleton *skeleton);
void animation_start(AnimHeader *header, AnimState *state, s32 clip);
void bones_spoil(AnimHeader *header);
s32 animate(AnimHeader *header, AnimState *state);

/* camera.c */
void camera_start(void), camera_cut_away(void), camera_return(void), camera_report(void);
void build_view(void);

/* stage.c */
extern u8 stage_number;
void stage_start(void), stage_dim(void), stage_draw(void), stage_texture_tick(s32 index), stage_show(s32 shown);
u32 *stage_draw_model(u32 *cursor);

/* train.c */
enum { TRAIN_STAGE = 19, TRAIN_PALETTE = 0x3D13 };
typedef struct {
    Task task;
    s16 frames;
} Train;
u32 stage_19_tick(Train *train);

/* notices.c */
void show_number(const Entity *entity, s32 amount);
void show_caption(s32 text);
void fade_in(void), fade_out(void), fanfare_start(void);
void texture_restore(const void *texture, u8 *done);

/* reactions.c */
void run_to(Entity *entity, const Vec *to);
void react_to_hit(Entity *entity);
void react_to_blow(Entity *entity);

/* The director's rules, and the task that stages one command. All of it counts frames. */
#include "battle.h"

typedef struct {
    Task task;
    s16 c;
} Runner;

enum { WIND_UP = 8, CAST_TIMEOUT = 200, LONG_TIMEOUT = 600, COOL_DOWN = 10, AI_WAIT = 100, END_COUNT = 30 };

AT(0x1D27B0C) u8 end_count;

static struct {
    const Command *command;
    s32 next, started, cool_down, won, poison, gilgamesh, ai_wait;
    Vec home;
    u8 texture_restored;
} logic;

void logic_start(void) {
    memset(&logic, 0, sizeof logic);
    logic.ai_wait = AI_WAIT;
    logic.texture_restored = 0xFF;
}

/* A summon that lands before Boost has finished deals nothing. */
void battle_hit(s32 slot) {
    s32 amount = boost_is_running() ? 0 : 100 + logic.command->effect;
    trace_timeline("hit %d %d", slot, amount);
    show_number(&entities[slot], amount);
    react_to_hit(&entities[slot]);
}

static u32 command_end(void) {
    trace_timeline("action-end %d", logic.command->actor);
    if (logic.command->kills) entity_fade(&entities[logic.command->target], logic.command->kills);
    logic.command = NULL;
    logic.cool_down = COOL_DOWN;
    return TASK_END;
}

static u32 cast_tick(Runner *runner) {
    const Command *command = logic.command;
    s32 c = runner->c++;
    if (c == 0) {
        show_caption(command->effect);
        entity_step(&entities[command->actor], 1);
        stage_dim();
    }
    if (c == WIND_UP) {
        s32 effect = command->effect == SUMMON ? options.summon : command->effect;
        trace_timeline("cast %d", effect);
        if (command->effect == SUMMON) {
            camera_cut_away();
            boost_start();
        }
        cast_prepare(effect, command->actor, command->target, 1, 1);
        cast_start(effect);
    }
    if (c == (options.summon == SUMMON ? CAST_TIMEOUT : LONG_TIMEOUT)) trace_timeline("cast-timeout");
    if (c <= WIND_UP || effect_root) return 0;

    entity_step(&entities[command->actor], -1);
    camera_return();
    texture_restore(magic_buffer, &logic.texture_restored);
    return command_end();
}

static u32 attack_tick(Runner *runner) {
    Entity *actor = &entities[logic.command->actor], *target = &entities[logic.command->target];
    switch (runner->c++) {
    case 0:
        logic.home = actor->pos;
        run_to(actor, &(Vec){target->pos.x, 0, target->pos.z * 2 / 3});
        if (logic.command->actor < PARTY) renzokuken_start();
        break;
    case 14:
        damage(&(Target){logic.command->target});
        react_to_blow(target);
        break;
    case 20:
        run_to(actor, &logic.home);
        break;
    case 34:
        return command_end();
    }
    return 0;
}

static s32 is_idle(void) { return !logic.command && !logic.cool_down && logic.texture_restored; }

void logic_take_command(void) {
    if (!is_idle() || logic.next == encounter->command_count) return;
    const Command *command = &encounter->commands[logic.next];
    if (command->actor < PARTY ? !atb_take(command->actor) : logic.ai_wait) return;
    logic.command = command;
    logic.started = 0;
    logic.next++;
}

void logic_check_victory(void) {
    if (logic.won || !is_idle() || logic.next < encounter->command_count) return;
    logic.won = 1;
    end_count = END_COUNT;
    trace_timeline("victory");
    fanfare_start();
}

void logic_actions(void) {
    if (logic.cool_down && !--logic.cool_down) trace_timeline("action-ready");
    if (!logic.command || logic.started) return;
    logic.started = 1;
    trace_timeline("action %d", logic.command->actor);
    if (logic.command->duel) duel_start();
    start_task(&logic_queue, logic.command->effect == ATTACK ? attack_tick : cast_tick, NULL);
}

void logic_end_count(void) {
    if (end_count == NOT_ENDING) return;
    if (--end_count == 14) fade_out();
    if (end_count) return;
    trace_timeline("battle-end");
    module_over = 1;
}

void logic_status_timers(void) {
    if (++logic.poison % 45 == 0) trace_timeline("status-timer %d", logic.poison / 45);
}

void logic_gilgamesh(void) {
    if (++logic.gilgamesh % 64 == 0) trace_timeline("gilgamesh %d", logic.gilgamesh / 64);
}

void logic_ai_waits(void) {
    if (logic.ai_wait && !--logic.ai_wait) trace_timeline("ai-ready");
}

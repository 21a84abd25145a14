/* The dispatch tables, and starting an effect. */
#include "engine.h"

EffectInit cure_init, fire_init, thunder_entry, dial_entry, firaga_init, blizzard_init, snowstorm_init, frost_init;
void cure_load(void), fire_load(void), thunder_load(void), firaga_load(void), blizzard_load(void), snowstorm_load(void);

AT(0xC81774) EffectInit *effect_inits[400] = {
    [1 - 1] = cure_init,     [2 - 1] = fire_init,       [3 - 1] = thunder_entry,    [125 - 1] = dial_entry,
    [143 - 1] = firaga_init, [144 - 1] = blizzard_init, [185 - 1] = snowstorm_init, [187 - 1] = frost_init,
};
AT(0xC81DB8) void (*effect_loaders[400])(void) = {
    [1 - 1] = cure_load,     [2 - 1] = fire_load,       [3 - 1] = thunder_load,
    [143 - 1] = firaga_load, [144 - 1] = blizzard_load, [185 - 1] = snowstorm_load,
};

AT(0x1D96AAC) Queue *effect_root;
AT(0x1D97728) u16 camera_track_mask;
AT(0x1D99A50) Action *current_action;
AT(0x1D99A68) s32 effect_index;
AT(0x1D99A78) Cast current_cast;
AT(0x20DFAB8) u8 magic_buffer[0x100000];

FUNCTION(0x50AF20) void effect_select(s32 id, EffectInit **init) {
    files_free();
    effect_index = id - 1;
    if (effect_loaders[id - 1]) effect_loaders[id - 1]();
    *init = effect_inits[id - 1];
}

/* Every action has the same targets, in consecutive slots. */
void cast_prepare(s32 effect, s32 caster, s32 first_slot, s32 target_count, s32 action_count) {
    static Action actions[MAX_ACTIONS];
    static Target targets[MAX_TARGETS];
    for (s32 i = 0; i < target_count; i++) targets[i].slot = first_slot + i;
    for (s32 i = 0; i < action_count; i++) {
        actions[i] = (Action){.caster = caster, .command = 2, .effect = effect, .targets = targets,
                              .target_count = target_count, .last_action = action_count - 1};
    }
    current_cast = (Cast){.caster = caster, .target_mask = ((1 << target_count) - 1) << first_slot, .actions = actions};
    current_action = actions;
}

void cast_start(s32 effect) {
    EffectInit *init;
    effect_select(effect, &init);
    camera_track_mask = 0xFFFF;
    effect_root = init(&current_cast);
}

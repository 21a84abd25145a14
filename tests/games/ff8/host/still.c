/* `cast`: one effect in a scene where nothing else moves or draws, so that an emulator can repeat it. */
#include "battle/battle.h"
#include "host.h"

static Skeleton skeletons[ENTITIES];
static Model models[ENTITIES];
static Weapon weapons[ENTITIES];
static u8 sequence_states[ENTITIES][0x100];

static void place_entity(s32 slot) {
    Skeleton *skeleton = models[slot].skeleton = &skeletons[slot];
    skeleton->count = COUNT(skeleton->bones);
    skeleton->scale = 0x100;
    skeleton->anchors[0] = 3;
    skeleton->anchors[1] = 0x85;
    for (s32 i = 0; i < skeleton->count; i++) {
        /* Limbs of five bones, along each of the three axes. */
        Bone *bone = &skeleton->bones[i];
        bone->length = 200;
        if (i / 3 % 5) bone->parent = i - 3 + 1;
        else if (i % 3) bone->angles[i % 3 - 1] = 1024;
    }

    Entity *entity = &entities[slot];
    entity->flags = ENTITY_PRESENT;
    entity->pos.x = slot < PARTY ? (slot - 1) * 1500 : (slot - 4) * 1500;
    entity->pos.z = slot < PARTY ? 3000 : -3000;
    entity->ground = -1200;
    entity->size = 900;
    entity->matrix = identity;
    matrix_move_to(&entity->matrix, &entity->pos);
    entity->anim.model = &models[slot];
    entity->weapon = &weapons[slot];
    entity->weapon->anim.model = &models[slot];
    entity->sequence = sequence_states[slot];
    bones_build(&entity->anim);
}

void run_cast(void) {
    trace_mode = TRACE_CAST;
    battle_enter(PHASE_STILL);
    for (s32 slot = 0; slot < ENTITIES; slot++) place_entity(slot);
    view = (Matrix){{{3547, 0, 2048}, {700, 3849, -1213}, {-1924, 1401, 3333}}, 0, {0, 600, 7000}};

    cast_prepare(options.effect, 0, PARTY, options.targets, options.actions);
    cast_start(options.effect);
    while (effect_root) run_pass();
}

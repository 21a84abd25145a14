/* The characters' skeletons, and the decoder that reads their clips. */
#include "field.h"

/* The sheet leaves it open whether the count of bones takes in the root. If not, the last bone overlaps the next frame. */
enum { COUNTED = 6, BONES = CONTRARY ? COUNTED : COUNTED - 1, STRIDE = 4 + 4 * COUNTED, FRAMES = 16 };
enum { HIDDEN = 1, RAW = 4, BONE_SKIPPED = 1, SLOTS = 32 };

typedef struct {
    s16 values[4];
    u8 unused_8[0x2C], flags, unused_35[11];
} FieldBone;
SIZE_IS(FieldBone, 0x40);

typedef struct {
    s32 id;
    FieldBone *bones;
    const u8 *clip;
    u16 length, bone_count;
    u8 unused_10[0x42];
    u16 counter;
    u8 unused_54[0xC], state, unused_61[0xF], held_a, held_b, format, held_c;
} Instance;
OFFSET_IS(Instance, counter, 0x52);
OFFSET_IS(Instance, state, 0x60);
OFFSET_IS(Instance, format, 0x72);

AT(0x1DCB340) Instance *instances[SLOTS];
static Instance pool[MAX_CHARACTERS + 2];
static FieldBone skeletons[COUNT(pool)][COUNTED + 1];
static u8 clips[CLIPS][FRAMES * STRIDE + 4];
static const s16 statue[4 * (COUNTED + 1)] = {1, 2, 3, 0, 100, 200, 300, 0, 400, 500, 600};

/* Bone 1 turns through a whole turn. In a wave, bone 2 also flips by half a turn for four frames. */
OUT_OF_LINE void clip_build(s32 clip) {
    for (s32 frame = 0; frame < FRAMES; frame++) {
        u8 *data = clips[clip] + frame * STRIDE;
        s32 swing = sine(frame * 4096 / FRAMES) * (1 + 2 * clip) >> 7;
        memcpy(data, (s16[]){0, 0, swing, 0}, 8);
        for (s32 bone = 0; bone < COUNTED - 1; bone++) {
            s32 x = 40 * bone + swing, y = bone == 1 ? frame * 1024 / FRAMES : 900 - swing, z = 300 + swing / 2;
            if (clip == CLIP_WAVE && bone == 2 && frame / 4 == 2) x += 512;
            memcpy(data + 8 + 4 * bone, (u8[]){x, y, z, (x >> 8 & 3) | (y >> 8 & 3) << 2 | (z >> 8 & 3) << 4}, 4);
        }
    }
}

/* After the characters come a statue, whose clip is raw, and a free instance with wild pointers. */
void poses_load(void) {
    for (s32 clip = 0; clip < CLIPS; clip++) clip_build(clip);
    memset(skeletons, 0, sizeof skeletons);
    for (s32 i = 0; i < COUNT(pool); i++) {
        pool[i] = (Instance){i, skeletons[i], clips[CLIP_WALK], FRAMES * 16, COUNTED, .counter = i * 48};
        pool[i].state = i >= character_count && i < MAX_CHARACTERS ? HIDDEN : 0;
        instances[i < MAX_CHARACTERS ? i : SLOTS - COUNT(pool) + i] = &pool[i];
    }
    skeletons[2][1 + 3].flags = BONE_SKIPPED;
    Instance *still = &pool[MAX_CHARACTERS];
    still->clip = (const u8 *)statue, still->format = RAW, still->counter = 0;
    still[1] = (Instance){-1, (FieldBone *)0x10, (u8 *)0x10, 0xFFFF, 0xFFFF};
}

void pose_play(s32 slot, s32 clip) {
    if (pool[slot].clip != clips[clip]) pool[slot].clip = clips[clip], pool[slot].counter = 0;
}

void pose_hide(s32 slot, s32 hidden) { pool[slot].state = (pool[slot].state & ~HIDDEN) | hidden; }

/* Each character is held by another of the three means. A bone below 0 lets go. */
void pose_hold_bone(s32 slot, s32 bone) {
    Instance *it = &pool[slot];
    it->held_a = it->held_b = it->held_c = bone;
    it->state = (it->state & HIDDEN) | (bone < 0 ? 0 : (u8[]){2, 4, 0x20}[slot % 3]);
}

void poses_step(void) {
    for (s32 i = 0; i < character_count; i++) pool[i].counter = (pool[i].counter + characters[i].counter_step) % pool[i].length;
}

OUT_OF_LINE s32 is_skipped(const Instance *it, s32 bone) {
    return it->bones[1 + bone].flags & BONE_SKIPPED || (it->state & 2 && it->held_a == bone) ||
           (it->state & 4 && it->held_b == bone) || (it->state & 0x20 && it->held_c == bone);
}

/* A skipped bone takes four bytes, even in a raw frame. */
void poses_decode(s32 first, s32 second) {
    if (first != 5 || second != 7) __builtin_trap();
    for (s32 slot = 0; slot < SLOTS; slot++) {
        const Instance *it = instances[slot];
        if (!it || it->id == -1 || it->state & HIDDEN) continue;
        s32 raw = it->format & RAW;
        const u8 *data = it->clip + (it->counter >> 4) * (raw ? 2 * STRIDE : STRIDE);
        memcpy(it->bones->values, data, 8);
        trace_screen("root%d=%d", slot, it->bones->values[2]);
        data += 8;
        for (s32 bone = 0; bone < BONES; bone++) {
            s16 *angles = it->bones[1 + bone].values;
            if (is_skipped(it, bone)) {
                data += 4;
                continue;
            }
            if (raw) memcpy(angles, data, 8);
            else for (s32 axis = 0; axis < 3; axis++) angles[axis] = ((data[3] >> 2 * axis & 3) << 8 | data[axis]) * 4;
            data += raw ? 8 : 4;
            if (bone < COUNTED - 1) trace_screen("bone%d.%d=%d,%d,%d", slot, bone, angles[0] & 4095, angles[1] & 4095, angles[2] & 4095);
        }
    }
}

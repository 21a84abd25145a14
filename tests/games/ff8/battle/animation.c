/* Skeletal animation. Frame 0 sets a pose and the others are deltas, so a pose that is disturbed stays disturbed. */
#include "battle.h"
#include "engine/model.h"

enum { BONES = 4 };

static const Clip clips[] = {
    [CLIP_IDLE] = {{1024, 100, -200, 300}, 24, {0,   20,  40,  50,  40,  30,  10,  -10, -30, -40, -50, -40,
                                                -20, -20, -40, -50, -40, -30, -10, 10,  30,  50,  60,  30}},
    [CLIP_CAST] = {{1024, 100, -200, 300}, 12, {0, 60, 90, 120, 90, 40, -40, -80, -100, -80, -60, -30}},
};

/* A chain that stands upright. */
void skeleton_build(Skeleton *skeleton) {
    memset(skeleton, 0, sizeof *skeleton);
    skeleton->count = BONES;
    skeleton->scale = 0x100;
    skeleton->anchors[0] = 2, skeleton->anchors[1] = 0x81;
    for (s32 i = 0; i < BONES; i++) skeleton->bones[i].parent = i, skeleton->bones[i].length = 260;
}

s32 animation_step_body(AnimHeader *header, AnimState *state) {
    if (state->frame >= state->total) return 1;
    Skeleton *skeleton = header->model->skeleton;
    s32 delta = header->clip->deltas[state->frame % COUNT(header->clip->deltas)];
    for (s32 i = 0; i < skeleton->count; i++) {
        s16 *angle = &skeleton->bones[i].angles[0];
        *angle = state->frame ? *angle + delta * (i % BONES) / 2 : header->clip->pose[i % BONES];
    }
    skeleton->root.y = state->frame ? skeleton->root.y + delta / 10 : 0;
    state->frame++;
    bones_build(header);
    return 0;
}

FUNCTION(0x509440) void animation_start(AnimHeader *header, AnimState *state, s32 clip) {
    header->clip = (header->model->clips ? header->model->clips : clips) + clip;
    *state = (AnimState){.id = clip, .total = header->clip->frames};
}

/* Drawing uses up the bone matrices, so they have to be built again before the next picture. */
void bones_spoil(AnimHeader *header) {
    for (s32 i = 0; i < BONES; i++) header->model->skeleton->bones[i].matrix = view;
}

/* Steps a model that has just been drawn, and returns 1 if its clip ended. */
s32 animate(AnimHeader *header, AnimState *state) {
    if (!animation_step(header, state)) return 0;
    animation_start(header, state, CLIP_IDLE);
    animation_step(header, state);
    return 1;
}

/* The scene's shared state, and the points on an entity that effects attach to. */
#include "scene.h"

AT(0x1D972C0) Entity entities[ENTITIES];
AT(0x1D97710) s16 camera_shake[3];
AT(0x1D97778) Matrix view;

/* `along` runs from 0 at the bone's joint to 4096 at its tip. */
void bone_point(const Entity *entity, const Bone *bone, s32 along, Vec *out) {
    vec_set(out, 0, 0, bone->length * along >> 12);
    matrix_apply(&bone->matrix, out, out);
    matrix_apply(&entity->matrix, out, out);
}

/* Bones from 0xF0 up are aliases that each skeleton resolves. */
FUNCTION(0x502170) void entity_anchor(const Entity *entity, s32 bone, s32 along, Vec *out) {
    const Skeleton *skeleton = entity->anim.model->skeleton;
    if (bone >= 0xF0) bone = skeleton->anchors[bone & 3] & 0x7F;
    bone_point(entity, &skeleton->bones[bone], along, out);
}

/* The fourth word is the ground's y. */
FUNCTION(0x571400) void entity_centre(const Entity *entity, Vec *out) {
    entity_anchor(entity, 0xF1, 0, out);
    out->y -= entity->size >> 1;
    out->pad = entity->ground;
}

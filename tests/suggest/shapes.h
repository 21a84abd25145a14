/* What the tasks of shapes.rs share. */
#include "engine/tracks.h"

static const Skirt morph_ends[2] = {SKIRT(0x90A0C0, 200, -200, 300), SKIRT(0x90A0C0, 600, -700, 450)};
static Skirt morphed;

/* Draws a mesh that is `mix` of the way from one shape to another, with the transform that is loaded. */
CODE void draw_morph(s32 mix, s32 fade, u32 **at) {
    morphed = morph_ends[0];
    for (s32 i = 0; i < 16 * 4; i++) {
        s16 *word = (s16 *)morphed.vertices + i;
        *word += (((const s16 *)morph_ends[1].vertices)[i] - *word) * mix >> 12;
    }
    MeshHeader *header = mesh_begin(&morphed, MESH_TWO_SIDED);
    mesh_fade_to_black(header, fade);
    mesh_end(header, at);
}

typedef struct {
    Vec at;
    u32 **cursor;
} Stage;

CODE void draw_element(TrackPlayer *player, ElementPose *pose, void *argument) {
    const Stage *stage = argument;
    if (pose->fade >= ONE) return;
    Vec at = {stage->at.x + pose->pos.x, stage->at.y + pose->pos.y, stage->at.z + pose->pos.z};
    place_turned(matrix_zyx, pose->turn.x, pose->turn.y, &at, pose->scale.x, pose->scale.y, pose->scale.z);
    draw_morph(pose->morph, pose->fade, stage->cursor);
}

/* Draws a figure of the effect's own over an entity's bones, as an effect that has hidden its target does. */
CODE void draw_over_bones(const Entity *entity, s32 lift, s32 turn, s32 fade, u32 **at) {
    for (s32 bone = 0; bone < 6; bone++) {
        Vec joint;
        bone_point(entity, &entity->anim.model->skeleton->bones[bone], 0, &joint);
        joint.y -= lift;
        place_turned(matrix_xyz, 0, turn + 600 * bone, &joint, 2000, 2000, 2000);
        MeshHeader *header = mesh_begin(&cone, 0);
        mesh_fade_to_black(header, fade);
        mesh_end(header, at);
    }
}

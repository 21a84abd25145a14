/* Entities, their skeletons, and the description of a cast. */
#pragma once
#include "geometry.h"

typedef struct {
    s16 parent; /* counted from 1; 0 hangs the bone on the root */
    s16 length, angles[3], scale[3];
    Matrix matrix;
} Bone;
typedef struct {
    u8 count, unused_01;
    s16 scale;
    u8 anchors[4];
    Vec root;
    Bone bones[32];
} Skeleton;
SIZE_IS(Bone, 0x30);
OFFSET_IS(Skeleton, bones, 0x10);

typedef struct {
    Skeleton *skeleton;
    const struct Geometry *geometry; /* NULL draws a tetrahedron on each of the first bones */
    const struct Clip *clips;        /* NULL plays the combatants' */
    s32 shadow_size;
} Model;

typedef struct {
    const struct Clip *clip;
    Model *model;
    u32 unused;
} AnimHeader;
typedef struct {
    u16 id, cursor, unused;
    u8 frame, total;
} AnimState;
typedef struct {
    AnimHeader anim;
    AnimState anim_state;
} Weapon;

typedef struct {
    u16 flags, unused_02;
    u8 model_id, fade_mode, fade_step, unused_07[5];
    Vec angles, unused_14, pos;
    s16 ground, size;
    u32 colour, shadow_colour;
    u8 unused_30[0x10];
    Matrix matrix;
    AnimHeader anim;
    AnimState anim_state;
    void *sequence;
    Weapon *weapon;
    u32 hidden_parts, unused_80[2];
    struct StatusCounters *status;
    u8 unused_8C[0x10];
} Entity;
SIZE_IS(Entity, 0x9C);
OFFSET_IS(Entity, pos, 0x1C);
OFFSET_IS(Entity, anim, 0x60);
OFFSET_IS(Entity, status, 0x88);
enum { ENTITY_PRESENT = 2, ENTITY_HIDDEN = 4, ENTITY_NO_SHADOW = 0x20 };
enum { PARTY = 3, ENTITIES = 7, MAX_ACTIONS = 3, MAX_TARGETS = 4 };

typedef struct {
    u8 slot, rest[23];
} Target;
typedef struct {
    u8 caster, command, sequence, camera;
    u16 ability, effect;
    Target *targets;
    const char *text;
    u8 target_count, last_action;
} Action;
typedef struct {
    u8 caster, flags;
    u16 target_mask;
    Action *actions;
    u8 mode, done, submode;
} Cast;
SIZE_IS(Action, 20);
SIZE_IS(Cast, 12);
enum { CAST_QUIET = 1 };

extern Entity entities[ENTITIES];
extern Cast current_cast;
extern Matrix view;
extern s16 camera_shake[3];

/* anchors.c */
void bone_point(const Entity *entity, const Bone *bone, s32 along, Vec *out);
void entity_anchor(const Entity *entity, s32 bone, s32 along, Vec *out);
void entity_centre(const Entity *entity, Vec *out);

/* model.c */
enum { DRAWN_BONES = 6, LIMB_FACES = 4 };
void bones_build(AnimHeader *header);
s32 animation_step(AnimHeader *header, AnimState *state); /* 1 at the end */
s32 limb_project(const Bone *bone, s32 face);
u32 *draw_model(const Entity *entity, const Model *model, u32 *buckets, s32 shift, u32 *cursor);
u32 *draw_shadow(const Entity *entity, u32 *buckets, s32 shift, u32 *cursor);

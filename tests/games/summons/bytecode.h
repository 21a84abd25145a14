/* The bytecode engine. Each effect has its own copy of the code (bytecode_*.h), and all share this state.
   The layout, the order of a frame and the known opcodes are the game's. The operands are made up. */
#pragma once
#include "effects/summon.h"

/* The six values of an object. A mesh takes the first three as angles, a sprite the first as its scale. */
enum { PITCH, YAW, ROLL, X, Y, Z };

typedef struct {
    u32 scripts[3]; /* EARLY_SCRIPT marks those that run before the objects move */
    s16 waits[3];
    u16 id; /* 0 is a free slot */
    s16 repeats[2];
    u8 position_type, unused_19[3], draw_type, unused_1D[0x2B];
    s32 bucket_offset;
    u32 flags;
    s32 values[6], speeds[6]; /* 16.16 */
    s16 accelerations[6];
    s16 angles[3], page;
    Vec pos;
    s16 parent, uv_offset, uv_speed, scale, growth, fade, fade_speed, age;
    u8 unused_AC[0x10];
    void *block; /* its model or its particles */
    u8 unused_C0[0xC];
    u32 colour, unused_D0[2];
    const Mesh *mesh;
    u16 unused_DC, options;
    u8 unused_E0[0x20];
} Object;
SIZE_IS(Object, 0x100);
OFFSET_IS(Object, id, 0x12);
OFFSET_IS(Object, draw_type, 0x1C);
OFFSET_IS(Object, values, 0x50);
OFFSET_IS(Object, pos, 0x94);
OFFSET_IS(Object, colour, 0xCC);
OFFSET_IS(Object, options, 0xDE);
#define EARLY_SCRIPT 0x80000000u
enum { SECOND_POOL = 1, NO_CULLING = 0x10 };

typedef struct {
    s32 values[3], speeds[3];
    s16 life, size;
    u8 unused[0x34];
} Particle;
typedef struct {
    s32 count, next, unused[2];
    Particle particles[];
} ParticlePool;
SIZE_IS(Particle, 0x50);

typedef struct {
    u16 flags, next_id;
    Cast *cast;
    Vec origin;
    const s16 *const *scripts;
    const Mesh *meshes[7];
    u16 unused_30, frame;
    u8 unused_34, paused, unused_36[0x3E];
    u8 *arena;
    u32 unused_78, *cursor, unused_80[4];
    Object *objects;
    u8 unused_94[0x44];
    u32 *second_cursor;
} Context;
OFFSET_IS(Context, frame, 0x32);
OFFSET_IS(Context, cursor, 0x7C);
OFFSET_IS(Context, second_cursor, 0xD8);
enum { CLEARS_TABLE = 0x8000 };

typedef struct {
    u8 unused_00[0x44];
    Particle *particle;
    u8 unused_48[0xB8];
} Workspace;
typedef struct {
    u16 unused[5], flags;
} SequenceState;
enum { RUNNING = 0x8000, LIST_END = 0xFF, MAX_OBJECTS = 128, ROWS = 300 };

/* What the game loads into the magic buffer. */
typedef struct {
    u8 file[0x800];
    Object objects[MAX_OBJECTS];
    u32 second_pools[2][0x2000], private_table[256];
    SkinVertex projected[256];
    u8 arena[0x20000];
} BytecodeMemory;
#define loaded (*(BytecodeMemory *)magic_buffer)

extern Context *bytecode_context;
extern Object *bytecode_object;
extern Workspace *bytecode_workspace;
extern SequenceState *bytecode_sequence;
extern const s16 *bytecode_cursor;
extern u8 bytecode_updates[0x100], bytecode_draws[0xD0], bytecode_loading;
extern Matrix bytecode_matrices[64];
extern float bytecode_depth_scale;

/* bytecode.c */
void bytecode_reset(Cast *cast, const s16 *const *scripts, const Lathe *lathes, s32 lathe_count);
Object *bytecode_spawn(s32 script, const Object *parent);
void bytecode_remove(Object *object);
void bytecode_set_draw(Object *object, s32 type);
void bytecode_draw_off_screen(void (*draw)(u32 *buckets, s32 count));

enum {
    OP_END, OP_FINISH, OP_JUMP, OP_REPEAT = 4, OP_AGAIN, OP_LOAD, OP_AWAIT_LOAD = 8, OP_WAIT,
    OP_VALUE, OP_SPEED, OP_ACCELERATION, OP_SCATTER_VALUE, OP_SCATTER_SPEED, OP_FIELD,
    OP_COLOUR = 0x1F, OP_DRAW = 0x21, OP_DAMAGE, OP_FORK, OP_SOUND = 0x2B, OP_SPAWN = 0x32, OP_CAMERA = 0x39, OP_MODEL = 0x3F,
    OP_SHAKE = 0x47, OP_MOVE_TARGET, OP_POOL = 0x58, OP_EMIT, OP_STAGE = 0x6D, OP_SHADOW = 0x71, OP_CAPTURE = 0x96, OP_HIDE = 0x13D,
};
enum {
    DRAW_MESH = 1, DRAW_SCROLLING_MESH, DRAW_MODEL, DRAW_TINT, DRAW_FLIPBOOK, DRAW_PARTICLES, DRAW_UPLOAD = 16, DRAW_CAPTURE = 26,
    DRAW_RIBBON = 37, DRAW_STARS = 39, DRAW_ROWS = 58, DRAW_GRID, DRAW_OFF_SCREEN = 61, DRAW_STAGE,
};

/* For writing scripts. JUMP counts words from its own start; a script has one REPEAT at a time. */
#define WAIT(frames) OP_WAIT, frames
#define SPAWN(script) OP_SPAWN, script
#define VALUE(which, value) OP_VALUE, which, value
#define SPEED(which, value) OP_SPEED, which, value
#define ACCELERATE(which, sixteenths) OP_ACCELERATION, which, sixteenths
#define SCATTER_VALUE(which, spread) OP_SCATTER_VALUE, which, spread
#define SCATTER_SPEED(which, spread) OP_SCATTER_SPEED, which, spread
#define AT_POINT(x, y, z) VALUE(X, x), VALUE(Y, y), VALUE(Z, z)
#define SET(field, value) OP_FIELD, __builtin_offsetof(Object, field), value
#define COLOUR(red, green, blue) OP_COLOUR, red, green, blue
#define DRAW(type, mesh) OP_DRAW, DRAW_##type, mesh
#define WORDS(...) (sizeof((s16[]){__VA_ARGS__}) / sizeof(s16))
#define REPEAT(times, ...) OP_REPEAT, times, __VA_ARGS__, OP_AGAIN, WORDS(__VA_ARGS__)
#define FOREVER(...) __VA_ARGS__, OP_JUMP, -(s16)WORDS(__VA_ARGS__)
#define FORK(script, is_early) OP_FORK, script, is_early
#define SCRIPT(...) (const s16[]){__VA_ARGS__}

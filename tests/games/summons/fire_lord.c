/* A summon (201) in bytecode, with its copy of the engine where Ifrit's is. Its scripts are made up. */
#define TICK_CODE FUNCTION(0xB25DF0)
#define MESH_CODE FUNCTION(0xB27440)
#define SPRITE_CODE FUNCTION(0xB29A40)
#define LIST_CODE FUNCTION(0xB2ABE0)
#define SCRIPT_CODE FUNCTION(0xB2FCF0)
#include "bytecode_frame.h"

enum { GROUND, PILLAR, METEOR, BLAST, HALO };
TABLE Lathe lathes[] = {
    [GROUND] = {0x2C, 12, 4, 0, 0x304060, {{10, 0}, {900, 0}, {1800, 0}, {2800, 0}}},
    [PILLAR] = {0x3E, 10, 4, 0, 0x2080F0, {{420, -2100}, {330, -1400}, {380, -700}, {620, 0}}},
    [METEOR] = {0x24, 10, 7, 1, 0x2050C0, {{20, -480}, {240, -410}, {410, -240}, {480, 0}, {410, 240}, {240, 410}, {20, 480}}},
    [BLAST] = {0x32, 12, 4, 0, 0x40A0FF, {{30, -600}, {300, -520}, {520, -300}, {600, 0}}},
    [HALO] = {0x36, 16, 2, 1, 0x30C0FF, {{900, -90}, {700, 0}}},
};

enum { MAIN, FOCUS, CAMERA, FOLLOW, STAGE, COLUMN, LORD, SHADOW, EMBERS, EMBER, EMBER_LIFE, SMOKE, ROCK, TRAIL, BURST, RING, TINT, SHOT, LIFT };
enum { FOCUS_ID = 1, EMBER_ID = 2 };

static const s16 *const scripts[] = {
    [MAIN] = SCRIPT(SPAWN(FOCUS), SPAWN(CAMERA), OP_HIDE, 1, OP_STAGE, 0, SPAWN(STAGE), OP_SOUND, 0, SPAWN(TINT), WAIT(6), SPAWN(COLUMN),
                    SPAWN(EMBERS), OP_LOAD, 0, OP_AWAIT_LOAD, WAIT(20), SPAWN(LORD), OP_SOUND, 1, REPEAT(3, SPAWN(RING), WAIT(9)),
                    OP_LOAD, 1, OP_AWAIT_LOAD, WAIT(14), SPAWN(ROCK), WAIT(44), SPAWN(SHOT), SPAWN(BURST), SPAWN(TINT), SPAWN(LIFT),
                    OP_SOUND, 2, REPEAT(4, SPAWN(RING), OP_SHAKE, 40, WAIT(1), OP_SHAKE, -40, WAIT(2)), OP_DAMAGE, WAIT(20),
                    OP_HIDE, 0, OP_STAGE, 1, OP_FINISH, OP_END),
    [FOCUS] = SCRIPT(SET(id, FOCUS_ID), VALUE(Y, -600), SPEED(Y, -12), WAIT(70), SPEED(Y, 0), WAIT(24), SPEED(Y, 28), WAIT(24), SPEED(Y, 0),
                     FOREVER(WAIT(100))),
    /* It cuts twice. The second cut is a short one. */
    [CAMERA] = SCRIPT(VALUE(PITCH, 480), AT_POINT(3000, -2000, 5000), SPEED(X, -70), ACCELERATE(Z, -12), FORK(FOLLOW, 0), WAIT(56),
                      AT_POINT(-4200, -700, -2600), SPEED(X, 30), SPEED(Y, -22), SPEED(Z, -40), ACCELERATE(Z, 0), WAIT(38),
                      AT_POINT(-2000, -2300, -5000), SPEED(PITCH, -1), FOREVER(WAIT(100))),
    [FOLLOW] = SCRIPT(FOREVER(OP_CAMERA, FOCUS_ID, WAIT(1))),
    [STAGE] = SCRIPT(SET(bucket_offset, 200), SET(options, NO_CULLING), DRAW(STAGE, GROUND), FOREVER(WAIT(100))),
    /* Its id changes in mid-life. */
    [COLUMN] = SCRIPT(DRAW(SCROLLING_MESH, PILLAR), SET(uv_speed, 6), SPEED(YAW, 110), SET(scale, 600), SET(growth, 250), WAIT(14),
                      SET(growth, 10), SET(id, 3), WAIT(20), SET(fade_speed, 300), WAIT(14), OP_END),
    [LORD] = SCRIPT(OP_MODEL, 6, VALUE(Y, -300), SPEED(Y, -70), ACCELERATE(Y, 30), SPEED(YAW, 14), FORK(SHADOW, 0), SPAWN(SMOKE), WAIT(37),
                    ACCELERATE(Y, 0), SPEED(Y, 0), WAIT(40), SPEED(Z, 60), ACCELERATE(Y, -90), WAIT(26), OP_END),
    [SHADOW] = SCRIPT(FOREVER(OP_SHADOW, WAIT(1))),
    /* An ember ends early in a frame and its slot is filled later in that frame, by an ember with the same id. */
    [EMBERS] = SCRIPT(REPEAT(70, SPAWN(EMBER), SPAWN(EMBER), WAIT(1)), OP_END),
    [EMBER] = SCRIPT(SET(id, EMBER_ID), SET(flags, SECOND_POOL), SCATTER_VALUE(X, 1800), SCATTER_VALUE(Z, 1800), SPEED(Y, -60),
                     SCATTER_SPEED(X, 70), SCATTER_SPEED(Y, 60), COLOUR(255, 140, 40), SET(fade_speed, 280), DRAW(FLIPBOOK, 0),
                     FORK(EMBER_LIFE, 1), FOREVER(WAIT(100))),
    [EMBER_LIFE] = SCRIPT(WAIT(12), OP_END),
    [SMOKE] = SCRIPT(VALUE(Y, -1200), OP_POOL, 48, REPEAT(60, OP_EMIT, 3, WAIT(1)), WAIT(20), OP_END),
    [ROCK] = SCRIPT(AT_POINT(0, -2300, 900), DRAW(MESH, METEOR), SPEED(YAW, 150), SPEED(PITCH, 60), SET(scale, 800), SET(growth, 140),
                    WAIT(24), SET(growth, 0), SPAWN(TRAIL), SPEED(Z, -45), ACCELERATE(Y, 160), WAIT(20), OP_END),
    [TRAIL] = SCRIPT(COLOUR(255, 200, 90), DRAW(RIBBON, 0), SPEED(Z, -45), ACCELERATE(Y, 160), WAIT(20), OP_END),
    [BURST] = SCRIPT(DRAW(MESH, BLAST), SPEED(YAW, -70), SET(scale, 2000), SET(growth, 420), SET(fade_speed, 170), WAIT(24), OP_END),
    [RING] = SCRIPT(SET(options, NO_CULLING), DRAW(MESH, HALO), SPEED(YAW, 200), SPEED(Y, -50), SET(scale, 1500), SET(growth, 330),
                    SET(fade_speed, 256), WAIT(16), OP_END),
    [TINT] = SCRIPT(COLOUR(200, 90, 30), SET(fade_speed, 400), DRAW(TINT, 0), WAIT(10), DRAW(UPLOAD, 0), WAIT(8), OP_END),
    [SHOT] = SCRIPT(OP_CAPTURE, WAIT(1), OP_END),
    [LIFT] = SCRIPT(SPEED(Y, -100), ACCELERATE(Y, 160), REPEAT(19, OP_MOVE_TARGET, WAIT(1)), VALUE(Y, 0), OP_MOVE_TARGET, OP_END),
};

FUNCTION(0xB25780) Queue *fire_lord_init(Cast *cast) {
    bytecode_reset(cast, scripts, lathes, COUNT(lathes));
    return begin();
}

/* A second summon (206) in bytecode, with its copy of the engine where Eden's is. It has the odd draw types, and it
   clears the ordering table on every frame. */
#define TICK_CODE FUNCTION(0xAE3470)
#define MESH_CODE FUNCTION(0xAE5000)
#define SPRITE_CODE FUNCTION(0xAE8000)
#define LIST_CODE FUNCTION(0xAEEC40)
#define SCRIPT_CODE FUNCTION(0xAF0000)
#include "bytecode_frame.h"

enum { GLOBE, SPIRE };
TABLE Lathe lathes[] = {
    [GLOBE] = {0x2C, 12, 6, 1, 0xC08040, {{30, -700}, {410, -570}, {670, -220}, {670, 220}, {410, 570}, {30, 700}}},
    [SPIRE] = {0, 6, 9, 0, 0xE0E0A0, {{20, -900}, {90, -700}, {150, -500}, {320, -300}, {520, -100}, {320, 100}, {150, 300}, {90, 500}, {20, 700}}},
};

enum { MAIN, FOCUS, CAMERA, FOLLOW, SKY, FLOOR, WORLD, MIRROR, TOWER, COMET, WAVE };
enum { FOCUS_ID = 1 };

static const s16 *const scripts[] = {
    [MAIN] = SCRIPT(SPAWN(FOCUS), SPAWN(CAMERA), OP_HIDE, 1, OP_STAGE, 0, OP_SOUND, 0, SPAWN(SKY), SPAWN(FLOOR), WAIT(8), SPAWN(WORLD),
                    SPAWN(MIRROR), WAIT(10), SPAWN(TOWER), REPEAT(4, SPAWN(COMET), WAIT(8)), SPAWN(WAVE), OP_SOUND, 1, WAIT(16),
                    OP_DAMAGE, WAIT(8), OP_HIDE, 0, OP_STAGE, 1, OP_FINISH, OP_END),
    [FOCUS] = SCRIPT(SET(id, FOCUS_ID), VALUE(Y, -600), FOREVER(WAIT(100))),
    [CAMERA] = SCRIPT(VALUE(PITCH, 480), AT_POINT(3000, -2000, 5000), SPEED(X, -50), SPEED(Z, -20), SPEED(YAW, 4), FORK(FOLLOW, 0), WAIT(34),
                      AT_POINT(-4000, -3000, 1000), SPEED(X, 10), VALUE(YAW, 0), SPEED(YAW, 0), FOREVER(WAIT(100))),
    [FOLLOW] = SCRIPT(FOREVER(OP_CAMERA, FOCUS_ID, WAIT(1))),
    [SKY] = SCRIPT(COLOUR(220, 220, 255), DRAW(STARS, 0), FOREVER(WAIT(100))),
    [FLOOR] = SCRIPT(COLOUR(60, 255, 120), DRAW(GRID, 0), SPEED(YAW, 30), SET(growth, 40), WAIT(50), OP_END),
    [WORLD] = SCRIPT(VALUE(Y, -900), VALUE(ROLL, 260), DRAW(SCROLLING_MESH, GLOBE), SET(uv_speed, 3), SPEED(YAW, 190), WAIT(42), OP_END),
    [MIRROR] = SCRIPT(VALUE(Y, -900), DRAW(OFF_SCREEN, SPIRE), SPEED(PITCH, 80), WAIT(20), OP_END),
    [TOWER] = SCRIPT(AT_POINT(1200, -900, 0), DRAW(MESH, SPIRE), SPEED(YAW, -120), SPEED(Z, 30), WAIT(32), OP_END),
    [COMET] = SCRIPT(AT_POINT(-1600, -1600, 0), SCATTER_VALUE(Z, 1600), COLOUR(255, 240, 160), DRAW(RIBBON, 0), SPEED(X, 150), SPEED(Y, 30),
                     WAIT(22), OP_END),
    [WAVE] = SCRIPT(OP_CAPTURE, WAIT(1), SET(flags, SECOND_POOL), DRAW(ROWS, 0), SET(fade_speed, 150), WAIT(20), OP_END),
};

FUNCTION(0xAE2E00) Queue *garden_init(Cast *cast) {
    bytecode_reset(cast, scripts, lathes, COUNT(lathes));
    bytecode_context->flags |= CLEARS_TABLE;
    return begin();
}

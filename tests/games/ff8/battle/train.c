/* Stage 19's script, made up and at a made-up address: a train rolls past, and whistles. It ignores draw-only. */
#include "battle.h"
#include "effects/effect.h"
#include "effects/shapes.h"
#include "engine/oracle.h"

enum { WAGONS = 3, WAGON_GAP = 900, SPEED = 12, WHISTLE_FRAMES = 20 };

static const Spindle wagon = SPINDLE(0x607080, 400, 300);

/* Its palette lets ot_walk find it among all that is shown. */
static const Cone lamp = {9 * 8, 0, {RING(80, -500), {0, -700, 0}}, 1, {{0x80FFFF, {0, 8, 16}, {0}, TRAIN_PALETTE, 0x19}}};

FUNCTION(0x5134B0) u32 stage_19_tick(Train *train) {
    if (++train->frames % WHISTLE_FRAMES == 0) trace_timeline("whistle %d", train->frames / WHISTLE_FRAMES);
    stage_texture_tick(0);
    stage_draw();
    for (s32 i = 0; i < WAGONS; i++) {
        oracle_object(train, i);
        Vec pos = {train->frames * SPEED - 900 - i * WAGON_GAP, -100, 0};
        place_turned(matrix_xyz, 0, train->frames * 40, &pos, ONE, ONE, ONE);
        mesh_end(mesh_begin(&wagon, 0), &frame_cursor);
        if (i == 0) mesh_end(mesh_begin(&lamp, MESH_TWO_SIDED), &frame_cursor);
    }
    return 0;
}

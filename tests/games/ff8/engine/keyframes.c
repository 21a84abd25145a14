/* A made-up keyframe player, which works each pose out from the frame. tracks.c has the game's. */
#include "engine.h"
#include "oracle.h"

static s16 between(s32 from, s32 to, s32 part) { return from + (to - from) * part / ONE; }

/* Calls `draw` for each part whose keys span this frame. Returns the frames left. */
s32 keyframes_play(KeyPlayer *player, void (*draw)(const Key *, void *), void *arg, s32 paused) {
    const KeyLayout *layout = player->layout;
    Key *pose = scratch_alloc(sizeof *pose);
    for (s32 i = 0; i < layout->parts * layout->keys_per_part; i++) {
        const Key *a = &layout->keys[i], *b = a + 1;
        if ((i + 1) % layout->keys_per_part == 0 || player->frame < a->frame || player->frame >= b->frame) continue;
        s32 part = (player->frame - a->frame) * ONE / (b->frame - a->frame);
        for (s32 field = 0; field < 7; field++)
            ((s16 *)pose)[field] = between(((const s16 *)a)[field], ((const s16 *)b)[field], part);
        oracle_object(player, i / layout->keys_per_part);
        draw(pose, arg);
    }
    oracle_object(NULL, 0);
    scratch_free(sizeof *pose);
    if (!paused) player->frame++;
    return layout->frames - player->frame;
}

/* The game's keyframe player, which advances as it draws. */
#include "tracks.h"
#include "oracle.h"

/* Returns the state of the next channel. */
OUT_OF_LINE s32 *play_channel(const ElementTrack *track, s32 channel, s32 *state, s32 frame, s16 *out, s32 paused) {
    s32 orders = track->orders[channel], width = channel < CHANNEL_FADE ? 3 : 1;
    if (!orders) return state;
    for (s32 i = width * (orders - 1) - 1; !paused && i >= 0; i--) state[i] += state[i + width];
    if (width == 1) state[0] = clamp(state[0], 0, ONE << 16);
    for (const ElementKey *key = track->keys; key->frame >= 0; key++)
        if (key->frame == frame && key->channel == channel) memcpy(state + width * key->order, key->value, 4 * width);
    for (s32 i = 0; i < width; i++) out[i] = state[i] >> 16;
    return state + width * orders;
}

FUNCTION(0x701970)
s32 tracks_play(TrackPlayer *player, void (*draw)(TrackPlayer *, ElementPose *, void *), void *arg, s32 paused) {
    const TrackSet *set = player->set;
    if (player->frame >= set->frames) return 0;
    s32 *state = player->state;
    for (s32 i = 0; i < set->count; i++) {
        const ElementTrack *track = &set->tracks[i];
        ElementPose pose = {i, track->flags & 0xFF, track->flags, .scale = {ONE, ONE, ONE}};
        s16 *outs[CHANNEL_COUNT] = {&pose.pos.x, &pose.turn.x, &pose.scale.x, &pose.fade, &pose.morph};
        for (s32 channel = 0; channel < CHANNEL_COUNT; channel++)
            state = play_channel(track, channel, state, player->frame, outs[channel], paused);
        oracle_object(player, i);
        draw(player, &pose, arg);
    }
    oracle_object(NULL, 0);
    if (!paused) player->frame++;
    return set->frames - player->frame;
}

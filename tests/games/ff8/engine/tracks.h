/* The game's keyframe player. Its state is packed, element after element, and holds only the channels that each has:
   16.16 values, speeds and accelerations. A play integrates, lets this frame's keys overwrite, and calls back. */
#pragma once
#include "geometry.h"

enum { CHANNEL_POSITION, CHANNEL_TURN, CHANNEL_SCALE, CHANNEL_FADE, CHANNEL_MORPH, CHANNEL_COUNT };
enum { KEY_VALUE, KEY_SPEED, KEY_ACCELERATION };

typedef struct {
    s16 frame; /* -1 ends the list */
    u8 channel, order;
    s32 value[3];
} ElementKey;
typedef struct {
    u32 flags; /* the low byte picks a mesh */
    u8 orders[CHANNEL_COUNT];
    const ElementKey *keys;
} ElementTrack;
typedef struct {
    s32 count, frames;
    const ElementTrack *tracks;
} TrackSet;
typedef struct {
    const TrackSet *set;
    s32 frame, state[];
} TrackPlayer;

typedef struct {
    u16 index, mesh;
    u32 flags;
    Vec pos, turn, scale;
    u8 rgb[4];
    s16 fade, morph, shapes[2];
} ElementPose;
SIZE_IS(ElementPose, 44);

/* Calls `draw` for every element, seen or not. Returns the frames left. */
s32 tracks_play(TrackPlayer *player, void (*draw)(TrackPlayer *, ElementPose *, void *), void *arg, s32 paused);

#define KEY(frame, channel, order, x, y, z) {frame, CHANNEL_##channel, KEY_##order, {(x) * 65536, (y) * 65536, (z) * 65536}}
#define KEY_ALL(frame, channel, order, value) KEY(frame, channel, order, value, value, value)
#define KEY_LIST(...) (const ElementKey[]){__VA_ARGS__, {-1}}

/* Skinned models in the game's format, and their animation clips. */
#pragma once
#include "polygons.h"
#include "scene.h"

/* Frame 0 sets the pose. Later frames add deltas, which repeat. */
typedef struct Clip {
    s16 pose[4];
    u8 frames;
    s8 deltas[24];
} Clip;

/* A count of parts and their offsets. A part is a u16 count of VertexGroups, the groups, padding to 4 bytes,
   FaceCounts and the four lists of faces. */
typedef struct Geometry {
    u32 parts, offsets[];
} Geometry;
typedef struct {
    u16 bone, count;
    s16 vertices[][3];
} VertexGroup;
typedef struct {
    u16 lists[4]; /* triangles, quads, and both again with a colour word after each record */
    u32 unused;
} FaceCounts;

/* The top four bits of corners[0] are a bias of the bucket, plus 8. */
typedef struct {
    u16 corners[3], last_uv, first_uv, palette, second_uv, page;
} SkinTriangle;
typedef struct {
    u16 corners[4], first_uv, palette, second_uv, page, later_uvs[2];
} SkinQuad;
enum { NO_BIAS = 0x8000, PAGE_DISABLED = 0xFE00 };

typedef struct {
    u32 screen;
    u16 depth, clipped;
} SkinVertex;
typedef struct {
    const void *data;
    SkinVertex *workspace;
    SkinVertex *next_vertex;
    u32 unused_0C, *limit;
    s16 left, top, right, bottom;
    u32 colour, shown_parts, unused_24[2];
} SkinHeader;
OFFSET_IS(SkinHeader, shown_parts, 0x20);
SIZE_IS(SkinHeader, 0x2C);

extern const struct Limbs limb_tetrahedra;
#define TETRAHEDRA ((const Geometry *)&limb_tetrahedra)

/* Turns the bones' matrices into the camera's space, in place. They have to be built again afterwards. */
void bones_transform(AnimHeader *header, const Matrix *root);
void skin_header_fill(SkinHeader *header, SkinVertex *workspace, u32 colour, u32 shown_parts);
u32 *draw_skin(const Model *model, SkinHeader *header, u32 *buckets, s32 shift, u32 *cursor);

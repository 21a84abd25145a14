/* Packets, the ordering table (OT), and the routines that draw sprites and meshes. */
#pragma once
#include "geometry.h"

/* A packet's word 0 has its length in the top byte; the rest, with `next_top`, is the address that follows it. */
typedef struct {
    u32 *packet;
    s32 depth[4];
    u16 mode;
    u8 next_top, pad;
} Link;
SIZE_IS(Link, 24);

enum { OT_HEADER = 17, OT_DEPTHS = 4386 };
extern u32 *ot, *frame_cursor, *frame_limit;
enum { MAX_LINKS = 0x4000 };
extern Link link_arena[MAX_LINKS], *link_cursor;

/* links.S */
void link_flat(u32 *bucket, u32 *packet);
void link_projected(u32 *bucket, u32 *packet);
void link_with_depths(u32 *bucket, u32 *packet, s32 a, s32 b, s32 c, s32 d);
void link_in_pixels(u32 *bucket, u32 *packet);
void link_set_mode(s32 mode);

/* ot.c */
void ot_clear(u32 *buckets, s32 count);
void packets_reset(void);
u32 *draw_rectangle(u32 *bucket, u32 colour, Vec corner, s32 width, s32 height, u32 *cursor);

INLINE u32 *depth_buckets(void) { return ot + OT_HEADER; }
INLINE u32 *bucket_at(u32 *buckets, s32 order, s32 shift) { return buckets + min(order >> shift, OT_DEPTHS - 1); }
INLINE u32 grey(u8 level) { return level * 0x010101; }

/* Lengths are set after linking. Returns the cursor for the next packet. */
INLINE u32 *packet_end(u32 *packet, s32 words) {
    ((u8 *)packet)[3] = words;
    return packet + 1 + words;
}

/* sprite.c: a flipbook whose pictures grow by a fixed step. Without `drift`, its quads lie one inside the other. */
typedef struct {
    s16 frames, quads, page, size, growth;
    u8 drift;     /* the quads fly apart by this much a frame, and come and go */
    u8 sets_mode; /* each quad has a packet that sets the draw mode */
} Sequence;
typedef struct {
    const Sequence *sequence;
    u16 frame, unused_06[11];
    u8 rgb[4];
    u16 palette_row, unused_22, mode;
    u16 stale; /* no caller sets it, yet it is copied into each packet's padding */
    Vec corners[4];
    u8 unused_48[0x6C];
} SpriteHeader;
SIZE_IS(SpriteHeader, 0xB4);
OFFSET_IS(SpriteHeader, mode, 0x24);
enum { SPRITE_TINTED = 4, SPRITE_ADDITIVE = 8, SPRITE_PALETTE = 0x10 };
u32 *draw_sprite(SpriteHeader *header, u32 *buckets, s32 shift, u32 *cursor);
const Sequence *shared_sprite(s32 index);

/* mesh.c. A mesh is its vertices' size in bytes, the vertices from +8, a face count and the faces. */
typedef struct {
    u32 colour;
    u16 corners[3]; /* in units of 4 bytes */
    u16 uv[3], palette, page;
} Face;
typedef struct {
    s32 count;
    Face faces[];
} FaceBlock;
typedef struct {
    s32 vertex_bytes;
    union {
        s32 unused;
        const struct PolygonList *polygons; /* faces of the other kinds, or NULL */
    };
    Vec vertices[];
} Mesh;
INLINE const FaceBlock *mesh_faces(const Mesh *mesh) { return (const void *)((u8 *)mesh->vertices + mesh->vertex_bytes); }
INLINE const Vec *face_corner(const Vec *vertices, const Face *face, s32 i) {
    return (const Vec *)((const u32 *)vertices + face->corners[i]);
}

typedef struct {
    const Mesh *mesh;
    u32 unused_04;
    u8 rgb[4];
    s32 fade;
    u32 unused_10[3], flags;
    u16 unused_20[3];
    u16 drawn; /* left behind, where the next sprite header has `stale` */
    u8 unused_28[0x30];
} MeshHeader;
SIZE_IS(MeshHeader, 0x58);
enum { MESH_TRANSLUCENT = 3, MESH_TWO_SIDED = 0x30, MESH_FADED = 0xC0 };
u32 *draw_mesh(MeshHeader *header, u32 *buckets, s32 shift, u32 *cursor);
u32 fade_colour(u32 colour, const u8 towards[3], s32 fade);
u32 *emit_triangle(const Face *face, u32 command_and_colour, u32 *bucket, u32 *cursor);

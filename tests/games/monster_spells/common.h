/* What these six share, beyond the idioms of the earlier sets. All are of family C, and all of this is in line. */
#pragma once
#include "../enemy_spells/common.h"
#include "../late_spells/families.h"

enum { FT3 = 0x24, G3 = 0x30, GT3 = 0x34, G4 = 0x38, GT4 = 0x3C };

/* The effect's file holds two packet arenas, the particles and the meshes. */
#define PARTICLE_MEMORY (magic_buffer + 0x20000)
#define MESH_MEMORY (magic_buffer + 0x40000)
INLINE u32 *frame_begin(const ActorRoot *root) {
    actor_camera = view;
    return (u32 *)(magic_buffer + (root->parity & 1) * 0x10000);
}

INLINE s32 vertex_count(const Mesh *mesh) { return mesh->vertex_bytes / sizeof(Vec); }
INLINE void vec_step(Vec *pos, const Vec *v, s32 divisor) { pos->x += v->x / divisor, pos->y += v->y / divisor, pos->z += v->z / divisor; }

INLINE Vec any_direction(s32 length) {
    Matrix m;
    Vec angles = any_angles(), out = {0, 0, length};
    matrix_zyx(&angles, &m), matrix_rotate(&m, &out, &out);
    return out;
}

/* Like `aim`, for meshes that lie along their y axis. */
INLINE s32 aim_upright(const Vec *from, const Vec *to, Matrix *m) {
    Matrix lying = {{{ONE, 0, 0}, {0, 0, -ONE}, {0, ONE, 0}}};
    s32 length = aim(from, to, m);
    matrix_compose(m, &lying, m);
    return length;
}

INLINE void mesh_copy_draw(const void *mesh, u32 flags, s32 fade, u32 **cursor) {
    MeshHeader *header = mesh_begin(mesh, flags);
    if (fade > 0) mesh_fade_to_black(header, min(fade, ONE));
    *cursor = draw_mesh_copy(header, depth_buckets(), 2, *cursor);
    scratch_free(sizeof *header);
}

/* A two-sided mesh of quads whose texture scrolls. Each quad is linked between two texture windows, and wraps by itself. */
INLINE void scrolled_draw(const Mesh *mesh, s32 scroll, s32 fade, u32 **cursor) {
    const Vec *v = mesh->vertices;
    for (s32 i = 0; i < mesh->polygons->count; i++) {
        Polygon quad = mesh->polygons->polygons[i];
        u32 screen[4];
        oracle_face(mesh, i);
        if (!quad_project(&v[quad.corners[0]], &v[quad.corners[1]], &v[quad.corners[2]], &v[quad.corners[3]], screen)) continue;
        s32 top = (i * 21 + scroll) & 127;
        for (s32 k = 0; k < 4; k++) quad.uv[k] = (k & 1) * 63 | (top + k / 2 * 31) << 8, quad.colours[k] = dimmed(quad.colours[k], fade);
        quad.command |= POLYGON_TRANSLUCENT;
        u32 *bucket = bucket_at(depth_buckets(), gte_order_four(), 2);
        state_link(bucket, (const u32[]){0xE2000000, 0}, 2, cursor);
        polygon_link(link_projected, bucket, &quad, screen, cursor);
        state_link(bucket, (const u32[]){0xE2000218, 0}, 2, cursor);
    }
    oracle_face(NULL, 0);
}

/* A tint over the whole screen, and its draw mode. */
INLINE void tint_draw(u32 colour, u32 **cursor) {
    *cursor = draw_rectangle(ot + 7, colour, (Vec){0}, 320, 216, *cursor);
    state_link(ot + 7, (const u32[]){0xE100002A, 0}, 2, cursor);
}

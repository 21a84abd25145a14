/* Building the shard table, and the draw that also steps it. */
#include "shards.h"
#include "effect.h"
#include "engine/oracle.h"

/* Leaves header->shards pointing past the last shard. */
FUNCTION(0x61B190) COMPACT void build_shards(CrystalHeader *header) {
    const Face *face = header->block->faces;
    for (s32 left = header->block->count; left > 0; left--, face++) {
        Shard *shard = header->shards++;
        Vec32 sum = {0};
        for (s32 i = 0; i < 3; i++) {
            const Vec *corner = face_corner(header->vertices, face, i);
            sum.x += corner->x, sum.y += corner->y, sum.z += corner->z;
        }
        shard->x = sum.x / 3, shard->y = sum.y / 3, shard->z = sum.z / 3;

        s32 r = rand(), steps = 12 + r % 8, distance = 3500 + r % 5000;
        shard->delay = r % 3 - (8 * sum.y + 18304) / 3958 + 8;
        shard->step = 0;
        shard->steps = steps;
        shard->spin_x = (r & 0x800 ? -32 : 32) * (r & 7);
        shard->spin_z = (r & 0x4080 ? -16 : 16) * (r >> 3 & 7);
        shard->angle_x = shard->spin_x * steps;
        shard->angle_y = 1000 + r % 1000;
        shard->angle_z = shard->spin_z * steps;
        shard->spin_y = shard->angle_y / steps;

        Vec dir;
        vec_set(&dir, shard->x, 0, shard->z);
        normalise_short(&dir, &dir);
        shard->dir_x = dir.x, shard->dir_z = dir.z;
        shard->radius_vel = distance / steps;
        shard->radius = distance + isqrt(distance);
    }
}

INLINE void find_faces(CrystalHeader *header) {
    header->block = mesh_faces(header->mesh);
    header->vertices = header->mesh->vertices;
}

FUNCTION(0x61B160) void shatter_prep(CrystalHeader *header) {
    find_faces(header);
    build_shards(header);
}

INLINE u32 faded(const CrystalHeader *header, u32 colour) {
    return header->flags & MESH_FADED ? fade_colour(colour, header->rgb, header->fade) : colour;
}

/* The shard's place comes from the values before its step, its turn and grey from those after. */
INLINE u32 *draw_flying(CrystalHeader *header, Shard *shard, const Face *face, u32 *buckets, s32 shift, u32 *cursor) {
    Matrix *m = &header->shard_matrix;
    s32 s = sine(shard->angle_y), c = cosine(shard->angle_y);
    m->t.x = ((shard->dir_x * c + shard->dir_z * s) >> 12) * shard->radius >> 12;
    m->t.y = shard->y;
    m->t.z = ((shard->dir_z * c - shard->dir_x * s) >> 12) * shard->radius >> 12;
    if (!draw_only()) {
        shard->angle_x -= shard->spin_x;
        shard->angle_y -= shard->spin_y;
        shard->angle_z -= shard->spin_z;
        shard->radius -= shard->radius_vel;
        shard->step++;
    }
    matrix_xyz((const Vec *)&shard->angle_x, m);
    matrix_compose(&header->matrix, m, m);
    gte_matrix(m);

    Vec *corners = header->corners;
    for (s32 i = 0; i < 3; i++) {
        const Vec *corner = face_corner(header->vertices, face, i);
        vec_set(&corners[i], corner->x - shard->x, corner->y - shard->y, corner->z - shard->z);
    }
    if (!gte_triangle(&corners[0], &corners[1], &corners[2])) return cursor;
    header->drawn++;
    oracle_face(face, 0);
    u32 colour = grey(128 / shard->steps * shard->step);
    return emit_triangle(face, 0x26000000 | colour, bucket_at(buckets, gte_order_three(), shift), cursor);
}

OUT_OF_LINE u32 *draw_settled(CrystalHeader *header, const Face *face, u32 *buckets, s32 shift, u32 *cursor) {
    const Vec *vertices = header->vertices;
    gte_matrix(&header->matrix);
    if (!gte_triangle(face_corner(vertices, face, 0), face_corner(vertices, face, 1), face_corner(vertices, face, 2)))
        return cursor;
    header->drawn++;
    oracle_face(face, 1);
    u32 *bucket = bucket_at(buckets, gte_order_three(), shift);
    u32 command = header->flags & MESH_TRANSLUCENT ? 0x26000000 : 0x24000000;
    cursor = emit_triangle(face, command | faded(header, face->colour), bucket, cursor);

    for (s32 i = 0; i < 3; i++) {
        cursor[1 + 3 * i] = (i ? 0 : 0x36000000) | faded(header, grey(96 + 48 * i));
        cursor[2 + 3 * i] = gte.screen[i];
        cursor[3 + 3 * i] = header->glint_uvs[i] + (header->scroll << 8);
    }
    link_projected(bucket, cursor);
    return packet_end(cursor, 9);
}

FUNCTION(0x61B9A0) u32 *crystal_core(CrystalHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    const Face *face = header->block->faces;
    header->drawn = 0;
    for (s32 left = header->block->count; left > 0; left--, face++) {
        Shard *shard = header->shards++;
        if (shard->delay > header->limit) continue;
        if (shard->step < shard->steps) cursor = draw_flying(header, shard, face, buckets, shift, cursor);
        if (shard->step >= shard->steps) cursor = draw_settled(header, face, buckets, shift, cursor);
    }
    return cursor;
}

FUNCTION(0x61B900) u32 *crystal_render(CrystalHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    find_faces(header);
    header->scroll %= 128;
    return crystal_core(header, buckets, shift, cursor);
}

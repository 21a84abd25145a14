/* Rigid meshes. Each source face is loaded and projected before anything can drop it. */
#include "oracle.h"
#include "polygons.h"

u32 fade_colour(u32 colour, const u8 towards[3], s32 fade) {
    u32 result = 0;
    for (s32 i = 0; i < 3; i++) {
        s32 from = colour >> 8 * i & 0xFF;
        result |= clamp(from + ((towards[i] - from) * fade >> 12), 0, 255) << 8 * i;
    }
    return result;
}

/* Writes and links the triangle that was just projected. The last word's high half, which the GPU ignores, is a leftover. */
u32 *emit_triangle(const Face *face, u32 command_and_colour, u32 *bucket, u32 *cursor) {
    cursor[1] = command_and_colour;
    cursor[2] = gte.screen[0];
    cursor[3] = face->uv[0] | face->palette << 16;
    cursor[4] = gte.screen[1];
    cursor[5] = face->uv[1] | face->page << 16;
    cursor[6] = gte.screen[2];
    cursor[7] = face->uv[2] | gte.depth[3] << 16;
    link_projected(bucket, cursor);
    return packet_end(cursor, 7);
}

INLINE u32 faded(const MeshHeader *header, u32 colour) {
    return header->flags & MESH_FADED ? fade_colour(colour, header->rgb, header->fade) : colour;
}

INLINE s32 project_face(const MeshHeader *header, const Vec *a, const Vec *b, const Vec *c) {
    return gte_triangle(a, b, c) && (gte_faces_front() || header->flags & MESH_TWO_SIDED);
}

INLINE u32 *draw_polygon(MeshHeader *header, const Polygon *source, u32 *buckets, s32 shift, u32 *cursor) {
    const Vec *vertices = header->mesh->vertices;
    const u16 *corner = source->corners;
    if (!project_face(header, &vertices[corner[0]], &vertices[corner[1]], &vertices[corner[2]])) return cursor;
    u32 screen[4] = {gte.screen[0], gte.screen[1], gte.screen[2]};
    s32 corners = corner_count(source->command);
    if (corners == 4) {
        gte_load(&vertices[corner[3]]);
        gte_project();
        screen[3] = gte.screen[2];
    }
    if (gte_overflowed() || polygon_is_off_screen(screen, corners)) return cursor;

    Polygon polygon = *source;
    if (header->flags & MESH_TRANSLUCENT) polygon.command |= POLYGON_TRANSLUCENT;
    for (s32 i = 0; i < corners; i++) polygon.colours[i] = faded(header, polygon.colours[i]);
    s32 order = corners == 4 ? gte_order_four() : gte_order_three(), words = polygon_write(cursor, &polygon, screen, order);
    link_projected(bucket_at(buckets, order, shift), cursor);
    header->drawn++;
    return packet_end(cursor, words);
}

INLINE u32 *draw_lists(MeshHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    const Mesh *mesh = header->mesh;
    const Vec *vertices = mesh->vertices;
    const FaceBlock *block = mesh_faces(mesh);
    u32 command = header->flags & MESH_TRANSLUCENT ? 0x26000000 : 0x24000000;

    header->drawn = 0;
    for (const Face *face = block->faces; face < block->faces + block->count; face++) {
        oracle_face(mesh, face - block->faces);
        if (!project_face(header, face_corner(vertices, face, 0), face_corner(vertices, face, 1), face_corner(vertices, face, 2)))
            continue;
        if (polygon_is_off_screen(gte.screen, 3)) continue;
        cursor = emit_triangle(face, command | faded(header, face->colour), bucket_at(buckets, gte_order_three(), shift), cursor);
        header->drawn++;
    }
    for (s32 i = 0; mesh->polygons && i < mesh->polygons->count; i++) {
        oracle_face(mesh, block->count + i);
        cursor = draw_polygon(header, &mesh->polygons->polygons[i], buckets, shift, cursor);
    }
    oracle_face(NULL, 0);
    return cursor;
}

FUNCTION(0x572200) u32 *draw_mesh(MeshHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    return draw_lists(header, buckets, shift, cursor);
}

FUNCTION(0x7355E0) u32 *draw_mesh_copy(MeshHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    return draw_lists(header, buckets, shift, cursor);
}

/* Rigid meshes of textured triangles. */
#include "draw.h"

u32 fade_colour(u32 colour, const u8 towards[3], s32 fade) {
    u32 result = 0;
    for (s32 i = 0; i < 3; i++) {
        s32 from = colour >> 8 * i & 0xFF;
        result |= clamp(from + ((towards[i] - from) * fade >> 12), 0, 255) << 8 * i;
    }
    return result;
}

/* Writes and links the triangle that was just projected. */
u32 *emit_triangle(const Face *face, u32 command_and_colour, u32 *bucket, u32 *cursor) {
    cursor[1] = command_and_colour;
    cursor[2] = gte.screen[0];
    cursor[3] = face->uv[0] | face->palette << 16;
    cursor[4] = gte.screen[1];
    cursor[5] = face->uv[1] | face->page << 16;
    cursor[6] = gte.screen[2];
    cursor[7] = face->uv[2];
    link_projected(bucket, cursor);
    return packet_end(cursor, 7);
}

FUNCTION(0x572200) u32 *draw_mesh(MeshHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    const Vec *vertices = header->mesh->vertices;
    const FaceBlock *block = mesh_faces(header->mesh);
    u32 command = header->flags & MESH_TRANSLUCENT ? 0x26000000 : 0x24000000;

    header->drawn = 0;
    for (const Face *face = block->faces; face < block->faces + block->count; face++) {
        if (!gte_triangle(face_corner(vertices, face, 0), face_corner(vertices, face, 1), face_corner(vertices, face, 2)))
            continue;
        if (!(header->flags & MESH_TWO_SIDED) && !gte_faces_front()) continue;
        u32 colour = header->flags & MESH_FADED ? fade_colour(face->colour, header->rgb, header->fade) : face->colour;
        cursor = emit_triangle(face, command | colour, bucket_at(buckets, gte_order_three(), shift), cursor);
        header->drawn++;
    }
    return cursor;
}

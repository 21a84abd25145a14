/* The skeletal draw. It projects each part's vertices once, and links its faces in line, through no inserter. */
#include "model.h"
#include "oracle.h"

FUNCTION(0x50F900) void skin_project_group(SkinHeader *header) {
    const VertexGroup *group = header->data;
    for (s32 i = 0; i < group->count; i++) {
        gte_load(&(Vec){group->vertices[i][0], group->vertices[i][1], group->vertices[i][2]});
        gte_project();
        s32 x = (s16)gte.screen[2] >> 3, y = (s32)gte.screen[2] >> 19;
        s32 outside = x < header->left || x > header->right || y < header->top || y > header->bottom;
        *header->next_vertex++ = (SkinVertex){gte.screen[2], gte.depth[3], gte_overflowed() || outside};
    }
    header->data = group->vertices[group->count];
}

FUNCTION(0x510680) s32 skin_faces_front(const u32 *screen) {
    const s16 *p = (const s16 *)screen;
    return (p[2] - p[0]) * (p[5] - p[1]) - (p[4] - p[0]) * (p[3] - p[1]) > 0;
}

INLINE void link_in_line(u32 *bucket, u32 *packet, const s32 *depths) {
    Link *link = link_cursor;
    if (link >= link_arena + MAX_LINKS) return;
    *link = (Link){packet, {depths[0], depths[1], depths[2], depths[3]}, 0, *bucket >> 24};
    *packet = *bucket & 0xFFFFFF;
    *bucket = (u32)link;
    link_cursor = link + 1;
}

/* The third UV of a triangle comes first. The high halves that the GPU ignores take whatever lay beside the UV. */
INLINE u32 *draw_face(const SkinHeader *header, const u16 *face, s32 list, u32 *buckets, s32 shift, u32 *cursor) {
    s32 corners = 3 + list % 2, nearest = 0xFFFF, depths[4] = {0};
    u32 screen[4];
    for (s32 i = 0; i < corners; i++) {
        const SkinVertex *vertex = &header->workspace[face[i] & 0xFFF];
        if (vertex->clipped) return cursor;
        screen[i] = vertex->screen, depths[i] = vertex->depth;
        nearest = min(nearest, vertex->depth);
    }
    if (!skin_faces_front(screen) || face[7] & PAGE_DISABLED || cursor + 10 > header->limit) return cursor;

    cursor[1] = list >= 2 ? *(const u32 *)(face + 2 + 2 * corners) : header->colour | (corners == 4 ? 0x2C000000 : 0x24000000);
    for (s32 i = 0; i < corners; i++) cursor[2 + 2 * i] = screen[i];
    cursor[3] = *(const u32 *)(face + 4);
    cursor[5] = *(const u32 *)(face + 6);
    cursor[7] = face[corners == 4 ? 8 : 3] | nearest << 16;
    if (corners == 4) cursor[9] = face[9] | nearest << 16;
    link_in_line(buckets + clamp((nearest >> shift) + (face[0] >> 12) - 8, 0, OT_DEPTHS - 1), cursor, depths);
    return packet_end(cursor, 1 + 2 * corners);
}

FUNCTION(0x50FDF0) u32 *skin_draw_faces(SkinHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    const FaceCounts *counts = header->data;
    const u16 *face = (const u16 *)(counts + 1);
    for (s32 list = 0, index = 0; list < 4; list++) {
        for (s32 left = counts->lists[list]; left > 0; left--, face += 8 + 2 * (list % 2 + list / 2)) {
            oracle_face(counts, index++);
            cursor = draw_face(header, face, list, buckets, shift, cursor);
        }
    }
    oracle_face(NULL, 0);
    return cursor;
}

FUNCTION(0x5099D0) u32 *draw_skin(const Model *model, SkinHeader *header, u32 *buckets, s32 shift, u32 *cursor) {
    const Geometry *geometry = model->geometry;
    for (u32 part = 0; part < geometry->parts; part++) {
        if (!(header->shown_parts >> part & 1)) continue;
        const u16 *groups = (const u16 *)((const u8 *)geometry + geometry->offsets[part]);
        header->data = groups + 1;
        header->next_vertex = header->workspace;
        for (s32 left = *groups; left > 0; left--) {
            gte_matrix(&model->skeleton->bones[((const VertexGroup *)header->data)->bone].matrix);
            skin_project_group(header);
        }
        header->data = (const void *)(((u32)header->data + 3) & ~3);
        cursor = skin_draw_faces(header, buckets, shift, cursor);
    }
    return cursor;
}

void skin_header_fill(SkinHeader *header, SkinVertex *workspace, u32 colour, u32 shown_parts) {
    s32 margin = view_is_aimed ? 0 : 1024;
    header->workspace = workspace;
    header->limit = frame_limit;
    header->left = header->top = -margin;
    header->right = 320 + margin, header->bottom = 216 + margin;
    header->colour = colour;
    header->shown_parts = shown_parts;
}

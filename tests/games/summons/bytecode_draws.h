/* One copy of the bytecode engine's draw types. The includer defines MESH_CODE and SPRITE_CODE as their places.
   Each takes no arguments and draws the current object. */
#include "battle/battle.h"
#include "bytecode.h"

enum { MODE = 0xE1000220, LINE = 0x40, SHADED_LINE = 0x50, POLYLINE = 0x48, RECTANGLE = 0x60, POLYLINE_END = 0x55555555 };
enum { STARS = 24, GRID = 7, RIBBON_POINTS = 10 };

INLINE u32 **packet_cursor(void) {
    return bytecode_object->flags & SECOND_POOL ? &bytecode_context->second_cursor : &bytecode_context->cursor;
}

INLINE u32 faded(u32 colour) { return fade_colour(colour, (u8[3]){0}, bytecode_object->fade); }
INLINE u32 point(s32 x, s32 y) { return (u16)x | y << 16; }

INLINE u32 *bucket_for(s32 depth) { return depth_buckets() + clamp((depth >> 4) + bytecode_object->bucket_offset, 0, 4095); }

/* Links the packet at the cursor, and only then gives it its length. */
MESH_CODE static void link_packet(u32 *bucket, const s32 *depths, s32 words) {
    u32 **cursor = packet_cursor();
    float scale = bytecode_depth_scale;
    link_with_depths(bucket, *cursor, depths[0] * scale, depths[1] * scale, depths[2] * scale, depths[3] * scale);
    *cursor = packet_end(*cursor, words);
}

MESH_CODE static void link_pixels(u32 *bucket, s32 words) {
    link_packet(bucket, (s32[4]){0}, words);
    link_set_mode(1);
}

MESH_CODE static SkinVertex project(const Vec *vertex) {
    gte_load(vertex);
    gte_project();
    s32 x = (s16)gte.screen[2], y = (s32)gte.screen[2] >> 16;
    u16 clipped = (x < 0) | (x > SCREEN_RIGHT) << 1 | (y < 0) << 2 | (y > SCREEN_BOTTOM) << 3 | (gte_overflowed() ? 0x10 : 0);
    return (SkinVertex){gte.screen[2], gte.depth[3], clipped};
}

MESH_CODE static void load_object_matrix(void) {
    const Object *object = bytecode_object;
    Matrix m;
    matrix_xyz((const Vec *)object->angles, &m);
    matrix_move_to(&m, &object->pos);
    matrix_scale(&m, &(Vec32){object->scale, object->scale, object->scale});
    matrix_compose(&bytecode_matrices[object->parent], &m, &m);
    gte_matrix(&m);
}

/* An untextured polygon has no texture page to say how it blends, so its packet starts by setting the mode. */
MESH_CODE static void draw_face(const Polygon *source, u32 *buckets, s32 bucket_count) {
    const Object *object = bytecode_object;
    s32 corners = corner_count(source->command), depths[4] = {0}, sum = 0;
    u32 screen[4], any = 0, all = ~0u;
    for (s32 i = 0; i < corners; i++) {
        const SkinVertex *vertex = &loaded.projected[source->corners[i]];
        screen[i] = vertex->screen, sum += depths[i] = vertex->depth;
        any |= vertex->clipped, all &= vertex->clipped;
    }
    memcpy(gte.screen, screen, 3 * sizeof *screen);
    if (!(object->options & NO_CULLING) && !gte_faces_front()) return;
    if (all || any & 0x10) return;

    Polygon polygon = *source;
    for (s32 i = 0; i < corners; i++) polygon.colours[i] = faded(polygon.colours[i]), polygon.uv[i] += (u8)object->uv_offset << 8;
    u32 *packet = *packet_cursor(), before = polygon.command & POLYGON_TEXTURED ? 0 : 2;
    packet[1] = MODE, packet[2] = 0;
    s32 words = before + polygon_write(packet + before, &polygon, screen, sum);
    link_packet(buckets ? buckets + min(sum / corners >> 6, bucket_count - 1) : bucket_for(sum / corners), depths, words);
}

/* It projects every vertex once, so the only call for each source face is the test of its winding. */
MESH_CODE static void draw_mesh_into(u32 *buckets, s32 bucket_count) {
    const Mesh *mesh = bytecode_object->mesh;
    load_object_matrix();
    for (u32 i = 0; i < mesh->vertex_bytes / sizeof(Vec); i++) loaded.projected[i] = project(&mesh->vertices[i]);
    for (s32 i = 0; i < mesh->polygons->count; i++) {
        oracle_face(mesh, i);
        draw_face(&mesh->polygons->polygons[i], buckets, bucket_count);
    }
}

/* It steps the animation as it draws. */
MESH_CODE static void draw_attached_model(void) {
    Creature *creature = bytecode_object->block;
    if (!bytecode_context->paused) creature_advance(creature);
    creature_place(creature, &bytecode_object->pos, bytecode_object->angles[YAW]);
    bytecode_context->cursor = creature_draw(creature, bytecode_context->cursor);
}

/* A textured quad about a projected point, and then a word that sets the mode. It is never culled. */
SPRITE_CODE static void draw_quad(SkinVertex centre, s32 x, s32 y, s32 size, s32 picture, u32 colour) {
    Polygon quad = {POLYGON | POLYGON_QUAD | POLYGON_TEXTURED | POLYGON_TRANSLUCENT, .palette = 0x3E00, .page = 0x3D, .colours = {colour}};
    u32 screen[4], *packet = *packet_cursor();
    s32 depth = max(centre.depth, 400), zoom = 8 * gte_control.control[GTE_ZOOM];
    for (s32 i = 0; i < 4; i++) {
        screen[i] = point((s16)centre.screen + (x + (i & 1 ? size : -size)) * zoom / depth,
                          ((s32)centre.screen >> 16) + (y + (i & 2 ? size : -size)) * zoom / depth);
        quad.uv[i] = (picture % 8 * 32 + (i & 1) * 31) | i / 2 * 31 << 8;
    }
    packet[10] = MODE;
    link_packet(bucket_for(depth), (s32[]){depth, depth, depth, depth}, polygon_write(packet, &quad, screen, depth) + 1);
}

/* Its pictures have one, two or three quads. */
SPRITE_CODE static void draw_flipbook(void) {
    const Object *object = bytecode_object;
    gte_matrix(&bytecode_matrices[0]);
    SkinVertex centre = project(&object->pos);
    for (s32 i = 0; i <= object->age / 3 % 3; i++) {
        oracle_face(object, i);
        draw_quad(centre, 70 * i - 105 * (i & 2), -50 * i, object->scale / (40 + 16 * i), object->age + i, faded(object->colour));
    }
}

/* It steps them as it draws, with a random push. */
SPRITE_CODE static void draw_particles(void) {
    ParticlePool *pool = bytecode_object->block;
    gte_matrix(&bytecode_matrices[0]);
    for (Particle *particle = pool->particles; particle < pool->particles + pool->count; particle++) {
        if (!particle->life) continue;
        bytecode_workspace->particle = particle;
        oracle_object(particle, 0);
        for (s32 i = 0; i < 3 && !bytecode_context->paused; i++) particle->values[i] += particle->speeds[i] += (roll(9) - 4 - 3 * (i == 1)) << 16;
        Vec pos = vec_sum(bytecode_context->origin, (Vec){particle->values[0] >> 16, particle->values[1] >> 16, particle->values[2] >> 16});
        draw_quad(project(&pos), 0, 0, particle->size, particle->life, grey(12 * particle->life));
        if (!bytecode_context->paused) particle->life--;
    }
}

/* The mode comes in a packet of its own, in the same bucket. */
SPRITE_CODE static void draw_tint(void) {
    u32 **cursor = packet_cursor();
    *cursor = draw_rectangle(ot + 8, faded(bytecode_object->colour), (Vec){0}, 320, 216, *cursor);
    (*cursor)[1] = MODE;
    link_in_pixels(ot + 8, *cursor);
    *cursor = packet_end(*cursor, 1);
}

/* Copies the screen into a texture, once. */
SPRITE_CODE static void draw_capture(void) {
    for (s32 i = 0; i < 7; i++) {
        u32 *packet = *packet_cursor();
        if (i % 6 == 0) packet[1] = 0xE6000000 | (i == 6);
        else packet[1] = 0x80000000, packet[2] = 64 * (i - 1), packet[3] = point(576 + 64 * i, 256), packet[4] = point(64, 224), packet[5] = 0;
        link_packet(ot + 2, (s32[4]){0}, i % 6 ? 5 : 1);
    }
}

/* A polyline through where the object would have been, had it kept its speed, and shaded lines across it. */
SPRITE_CODE static void draw_ribbon(void) {
    const Object *object = bytecode_object;
    SkinVertex points[RIBBON_POINTS];
    gte_matrix(&bytecode_matrices[0]);
    for (s32 i = 0; i < RIBBON_POINTS; i++) {
        Vec back = {-i * object->speeds[X] >> 16, (-i * object->speeds[Y] >> 16) + (sine(300 * (object->age - i)) >> 5), -i * object->speeds[Z] >> 16};
        back = vec_sum(object->pos, back);
        points[i] = project(&back);
    }
    u32 *packet = *packet_cursor();
    packet[1] = POLYLINE << 24 | faded(object->colour), packet[2 + RIBBON_POINTS] = POLYLINE_END;
    for (s32 i = 0; i < RIBBON_POINTS; i++) packet[2 + i] = points[i].screen;
    link_packet(bucket_for(points[0].depth), (s32[4]){points[0].depth, points[1].depth}, 2 + RIBBON_POINTS);
    for (s32 i = 1; i < RIBBON_POINTS; i++) {
        packet = *packet_cursor();
        packet[1] = SHADED_LINE << 24 | faded(object->colour), packet[2] = points[i].screen;
        packet[3] = points[i].depth << 24, packet[4] = points[i].screen + point(0, 12 * i);
        link_packet(bucket_for(points[i].depth), (s32[4]){points[i].depth, points[i].depth}, 4);
    }
}

/* Rectangles of three kinds, in whole pixels, that drift across the screen and come back on its other side. */
SPRITE_CODE static void draw_stars(void) {
    for (s32 i = 0; i < STARS; i++) {
        u32 *packet = *packet_cursor(), *at = packet + 1, x = 97 * i + bytecode_object->age * (4 + i % 5);
        oracle_face(bytecode_object, i + STARS * (x / 320));
        *at++ = (u8[]){RECTANGLE, RECTANGLE | 4, RECTANGLE | 0x10}[i % 3] << 24 | faded(bytecode_object->colour);
        *at++ = point(x % 320, 53 * i % 216);
        if (i % 3 == 1) *at++ = 0x3E400000;
        if (i % 3 != 2) *at++ = point(3, 3);
        link_pixels(depth_buckets() + 4000, at - packet - 1);
    }
}

/* The captured screen as rows one pixel high. They are linked straight, and bent into a wave afterwards. */
SPRITE_CODE static void draw_rows(void) {
    u32 *first = *packet_cursor();
    for (s32 row = 0; row < ROWS; row++) {
        s32 left = row % 2 * 160, y = 33 + row / 2;
        Polygon strip = {POLYGON | POLYGON_QUAD | POLYGON_TEXTURED, {0}, {y << 8, 160 | y << 8, y << 8, 160 | y << 8}, 0, 0x11A, {faded(grey(128))}};
        u32 screen[4] = {point(left, y), point(left + 160, y), point(left, y + 1), point(left + 160, y + 1)};
        link_pixels(ot + 12, polygon_write(*packet_cursor(), &strip, screen, row));
    }
    for (s32 i = 0; i < 4 * ROWS; i++) *(s16 *)&first[i / 4 * 10 + 2 + i % 4 * 2] += sine(i / 8 * 60 + 260 * bytecode_object->age) / 200;
}

SPRITE_CODE static void draw_grid(void) {
    load_object_matrix();
    for (s32 i = 0; i < GRID * GRID; i++) loaded.projected[i] = project(&(Vec){(i % GRID - GRID / 2) * 500, 0, (i / GRID - GRID / 2) * 500});
    for (s32 i = 0; i < 2 * GRID * GRID; i++) {
        const SkinVertex *from = &loaded.projected[i / 2], *to = from + (i & 1 ? GRID : 1);
        if ((i & 1 ? i / 2 / GRID : i / 2 % GRID) == GRID - 1 || from->clipped & to->clipped || (from->clipped | to->clipped) & 0x10) continue;
        oracle_face(bytecode_object, i);
        u32 *packet = *packet_cursor();
        packet[1] = LINE << 24 | faded(bytecode_object->colour), packet[2] = from->screen, packet[3] = to->screen;
        link_packet(bucket_for(from->depth), (s32[4]){from->depth, to->depth}, 3);
    }
}

SPRITE_CODE static void draw_object(void) {
    const Object *object = bytecode_object;
    oracle_object(object, object->draw_type);
    switch (object->draw_type) {
    case DRAW_MESH:
    case DRAW_SCROLLING_MESH: return draw_mesh_into(NULL, 0);
    case DRAW_MODEL: return draw_attached_model();
    case DRAW_TINT: return draw_tint();
    case DRAW_FLIPBOOK: return draw_flipbook();
    case DRAW_PARTICLES: return draw_particles();
    case DRAW_UPLOAD: return vram_upload(&(Rect){704, object->age % 64, 32, 64}, loaded.file);
    case DRAW_CAPTURE: return draw_capture();
    case DRAW_RIBBON: return draw_ribbon();
    case DRAW_STARS: return draw_stars();
    case DRAW_ROWS: return draw_rows();
    case DRAW_GRID: return draw_grid();
    case DRAW_OFF_SCREEN: return bytecode_draw_off_screen(draw_mesh_into);
    case DRAW_STAGE: bytecode_context->cursor = stage_draw_model(bytecode_context->cursor); return draw_mesh_into(NULL, 0);
    }
}

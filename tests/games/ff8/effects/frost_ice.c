/* The ice: meshes that spin and grow, and meshes that break into their faces. */
#include "frost.h"
#define CODE FUNCTION(0x5C26A0)

enum { SHAPE_FRAMES = 16, FADE_FROM = 8 };
enum { FT3 = POLYGON | POLYGON_TEXTURED, GT4 = FT3 | POLYGON_QUAD | POLYGON_SHADED };

TABLE Lathe ring = {GT4, 16, 2, 1, 0xF0C080, {{1100, -160}, {800, 0}}};
TABLE Lathe floor = {FT3, 10, 4, 1, 0xE0B090, {{60, -260}, {420, -200}, {800, -90}, {1200, 0}}};
TABLE Lathe block = {FT3, 8, 6, 1, 0xFFD8B0, {{40, -1700}, {420, -1450}, {640, -1000}, {700, -600}, {620, -250}, {760, 0}}};
TABLE Lathe icicle = {0, 4, 9, 0, 0xFFE0C0,
                      {{8, -1200}, {50, -1050}, {80, -900}, {110, -750}, {130, -600}, {150, -450}, {160, -300}, {150, -150}, {120, 0}}};

CODE void frost_build_meshes(void) {
    u8 *memory = frost.meshes;
    frost.ring = lathe_build(&ring, &memory);
    frost.floor = lathe_build(&floor, &memory);
    frost.block = lathe_build(&block, &memory);
    frost.icicle = lathe_build(&icicle, &memory);
}

CODE u32 frost_shape_tick(FrostNode *node) {
    oracle_object(node, 0);
    place_turned(matrix_zyx, 0, node->yaw, &node->pos, node->scale, node->scale, node->scale);
    MeshHeader *header = mesh_begin(node->mesh, MESH_TRANSLUCENT | (node->mesh == frost.ring ? MESH_TWO_SIDED : 0));
    if (node->c >= FADE_FROM) mesh_fade_to_black(header, (node->c - FADE_FROM) * ONE / (SHAPE_FRAMES - FADE_FROM));
    mesh_end(header, &frame_cursor);
    if (draw_only()) return 0;
    node->yaw += node->spin, node->spin -= node->spin >> 3;
    node->scale += node->growth, node->growth -= node->growth / 5;
    return ++node->c >= SHAPE_FRAMES ? TASK_END : 0;
}

INLINE Vec face_centre(const Mesh *mesh, const Polygon *face) {
    Vec sum = vec_sum(mesh->vertices[face->corners[0]], vec_sum(mesh->vertices[face->corners[1]], mesh->vertices[face->corners[2]]));
    return (Vec){sum.x / 3, sum.y / 3, sum.z / 3};
}

INLINE void make_shards(const FrostNode *node) {
    for (s32 i = 0; i < node->mesh->polygons->count; i++) {
        FrostShard *shard = &frost.shards[i];
        Vec centre = face_centre(node->mesh, &node->mesh->polygons->polygons[i]);
        *shard = (FrostShard){.offset = centre, .speed = {centre.x / 10, -60, centre.z / 10}};
        shard->delay = node->kind + roll(6);
        shard->life = 8 + roll(12);
        scatter(&shard->speed, 60), scatter(&shard->spin, 400);
    }
}

/* It moves the record as it draws. The vertices that it projects are copies. */
INLINE u32 *draw_shard(const FrostNode *node, FrostShard *shard, const Polygon *face, u32 *cursor) {
    Vec centre = face_centre(node->mesh, face), corners[3], pos = vec_sum(node->pos, shard->offset);
    for (s32 i = 0; i < 3; i++) corners[i] = vec_sum(node->mesh->vertices[face->corners[i]], (Vec){-centre.x, -centre.y, -centre.z});
    Matrix m;
    matrix_xyz(&shard->turn, &m);
    place(&m, &pos, ONE, ONE, ONE);

    s32 is_flying = node->c >= shard->delay;
    Polygon polygon = *face;
    polygon.command |= POLYGON_TRANSLUCENT;
    polygon.colours[0] = fade_colour(face->colours[0], (u8[3]){0}, max(8 - shard->life, 0) * 512);
    if (is_flying && !draw_only()) {
        shard->offset = vec_sum(shard->offset, shard->speed), shard->turn = vec_sum(shard->turn, shard->spin);
        shard->speed.y += 9;
        shard->life--;
    }
    if (!gte_triangle(&corners[0], &corners[1], &corners[2]) || (!is_flying && !gte_faces_front())) return cursor;
    s32 order = gte_order_three(), words = polygon_write(cursor, &polygon, gte.screen, order);
    link_projected(bucket_at(depth_buckets(), order, 2), cursor);
    return packet_end(cursor, words);
}

/* The faces appear from the ground up, stand until frame `kind`, and fly. Those that are not there yet, or are gone,
   are never projected. Only the block uses the summon's own arena. */
CODE u32 frost_ice_tick(FrostNode *node) {
    const PolygonList *faces = node->mesh->polygons;
    u32 **cursor = node->mesh == frost.block ? &frost.cursor : &frame_cursor;
    if (node->c == 0 && !draw_only()) make_shards(node);
    s32 left = 0;
    oracle_object(node, 0);
    for (s32 i = 0; i < faces->count; i++) {
        if (frost.shards[i].life <= 0) continue;
        left++;
        if (faces->count - i > 8 * node->c) continue;
        oracle_face(faces, i);
        *cursor = draw_shard(node, &frost.shards[i], &faces->polygons[i], *cursor);
    }
    if (draw_only()) return 0;
    node->c++;
    return left ? 0 : TASK_END;
}

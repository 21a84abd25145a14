/* The summons' view, tasks and meshes. */
#include "summon.h"
#include "battle/battle.h"

/* Outside a battle nothing builds the view from the camera, so a summon does it as each of its frames starts. */
void summon_view(void) {
    if (battle_phase == PHASE_RUNNING) return;
    build_view();
    gte_set(camera_zoom, GTE_ZOOM);
    memset(camera_shake, 0, sizeof camera_shake);
}

void summon_hide_party(s32 hidden) {
    for (Entity *entity = entities; entity < entities + PARTY; entity++)
        entity->flags = hidden ? entity->flags | ENTITY_HIDDEN : entity->flags & ~ENTITY_HIDDEN;
}

/* Adds a task with a zeroed payload. Like the game's summons, it does not expect the pool to be full. */
void *summon_task(Queue *queue, void *tick) {
    Task *task = queue_add(queue, tick);
    memset(task + 1, 0, queue->node_size - sizeof *task);
    oracle_birth(task);
    return task;
}

static void add_polygon(PolygonList *list, const Lathe *lathe, u32 command, const u16 *corners) {
    Polygon *polygon = &list->polygons[list->count++];
    *polygon = (Polygon){command, .palette = 0x3B00, .page = 0x3B};
    for (s32 i = 0; i < corner_count(command); i++) {
        s32 ring = corners[i] / lathe->sides, side = corners[i] % lathe->sides;
        polygon->corners[i] = corners[i];
        polygon->uv[i] = lathe->equal_uvs ? (i & 1) * 31 | i / 2 * 31 << 8 : side * 8 | ring * 16 << 8;
        polygon->colours[i] = lathe->colour - grey(command & POLYGON_SHADED ? 4 * ring : 0);
    }
}

Mesh *lathe_build(const Lathe *lathe, u8 **memory) {
    Mesh *mesh = (Mesh *)*memory;
    s32 sides = lathe->sides;
    mesh->vertex_bytes = lathe->rings * sides * sizeof(Vec);
    for (s32 i = 0; i < lathe->rings * sides; i++)
        mesh->vertices[i] = on_circle(i % sides * ONE / sides, lathe->profile[i / sides][0], lathe->profile[i / sides][1]);

    FaceBlock *triangles = (FaceBlock *)mesh_faces(mesh);
    PolygonList *list = (PolygonList *)triangles->faces;
    triangles->count = list->count = 0;
    mesh->polygons = list;
    for (s32 i = 0; i < (lathe->rings - 1) * sides; i++) {
        u32 command = lathe->command ? lathe->command : POLYGON + i / sides % 8 * 4;
        u16 next = i - i % sides + (i + 1) % sides;
        add_polygon(list, lathe, command, (u16[]){i, next, i + sides, next + sides});
        if (!(command & POLYGON_QUAD)) add_polygon(list, lathe, command, (u16[]){next, next + sides, i + sides});
    }
    *memory = (u8 *)(list->polygons + list->count);
    return mesh;
}

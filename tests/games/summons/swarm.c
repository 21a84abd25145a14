/* A sheet of triangles that are all alike. It turns and ripples, and then its triangles fly apart. */
#include "effects/summon.h"
#define CODE FUNCTION(0x5E8000)

enum { WIDTH = 1800, HEIGHT = 1200, MAX_COLUMNS = 100, MAX_ROWS = 85, MAX_FACES = 2 * MAX_COLUMNS * MAX_ROWS };

typedef struct {
    Task task;
    s16 c, frames, columns, rows;
    Vec pos;
} Sheet;

AT(0x1E00000) struct {
    u32 arenas[2][8 * MAX_FACES];
    u32 mesh[3 + 2 * (MAX_COLUMNS + 1) * (MAX_ROWS + 1) + MAX_FACES * sizeof(Face) / 4];
} swarm_memory;
#define MESH ((Mesh *)swarm_memory.mesh)

static Cast *cast;
static Sheet pool[1];
static Queue queue;

static void ripple(const Sheet *sheet) {
    Vec *vertex = MESH->vertices;
    for (s32 row = 0; row <= sheet->rows; row++) {
        for (s32 column = 0; column <= sheet->columns; column++) {
            s32 x = column * WIDTH / sheet->columns - WIDTH / 2, y = row * HEIGHT / sheet->rows - HEIGHT / 2;
            vec_set(vertex++, x, y, sine(3 * x + 2 * y + 300 * sheet->c) >> 5);
        }
    }
}

/* A triangle that is gone is not projected, and the others are projected from copies of their vertices. */
static u32 *scatter_faces(const Sheet *sheet, s32 age, u32 *cursor) {
    const FaceBlock *block = mesh_faces(MESH);
    s32 longest = sheet->frames / 2;
    for (s32 i = 0; i < block->count; i++) {
        u32 luck = (i + 1) * 0x9E3779B1u;
        luck = (luck ^ luck >> 15) * 0x85EBCA6Bu;
        if (age > longest / 3 + (s32)(luck % longest)) continue;
        Vec shift = {(s8)(luck >> 8) * age / 3, (s8)(luck >> 16) * age / 3 + age * age, (s8)(luck >> 24) * age / 3}, corners[3];
        for (s32 k = 0; k < 3; k++) corners[k] = vec_sum(*face_corner(MESH->vertices, &block->faces[i], k), shift);
        oracle_face(MESH, i);
        if (!gte_triangle(&corners[0], &corners[1], &corners[2])) continue;
        u32 colour = grey(160 - 120 * age / longest);
        cursor = emit_triangle(&block->faces[i], 0x26000000 | colour, bucket_at(depth_buckets(), gte_order_three(), 2), cursor);
    }
    return cursor;
}

CODE u32 swarm_tick(Sheet *sheet) {
    u32 *cursor = swarm_memory.arenas[sheet->c & 1];
    s32 age = sheet->c - sheet->frames / 2;
    oracle_object(sheet, 0);
    place_turned(matrix_xyz, 200, 45 * sheet->c - 300, &sheet->pos, ONE, ONE, ONE);
    if (age <= 0) {
        ripple(sheet);
        mesh_end(mesh_begin(MESH, MESH_TWO_SIDED | MESH_TRANSLUCENT), &cursor);
    } else {
        scatter_faces(sheet, age, cursor);
    }
    if (age == 0) damage(first_target(cast, 0));
    return ++sheet->c >= sheet->frames ? TASK_END : 0;
}

static Queue *begin(Cast *context, s32 columns, s32 rows, s32 frames) {
    cast = context;
    QUEUE_INIT(queue, pool);
    Sheet *sheet = summon_task(&queue, swarm_tick);
    sheet->frames = frames, sheet->columns = columns, sheet->rows = rows;
    entity_centre(&entities[first_target(cast, 0)->slot], &sheet->pos);

    *MESH = (Mesh){(columns + 1) * (rows + 1) * sizeof(Vec)};
    FaceBlock *block = (FaceBlock *)mesh_faces(MESH);
    block->count = 2 * columns * rows;
    for (s32 i = 0; i < block->count; i++) {
        s32 above = 2 * (i / 2 + i / 2 / columns), below = above + 2 * (columns + 1);
        block->faces[i] = (Face){grey(160), {i & 1 ? below + 2 : above, above + 2, below}, {0x0000, 0x000F, 0x0F00}, 0x3A40, 0x39};
    }
    return &queue;
}

CODE Queue *swarm_900_init(Cast *context) { return begin(context, 30, 15, 36); }
CODE Queue *swarm_2000_init(Cast *context) { return begin(context, 40, 25, 16); }
CODE Queue *swarm_8000_init(Cast *context) { return begin(context, 80, 50, 16); }
CODE Queue *swarm_17000_init(Cast *context) { return begin(context, MAX_COLUMNS, MAX_ROWS, 16); }

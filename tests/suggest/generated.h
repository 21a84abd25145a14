/* What the effects that these tests add to the stand-in share: a root, a director for each action, and a mesh. */
#include "effects/effect.h"
#include "effects/shapes.h"
#include "engine/oracle.h"

/* The stand-in's own code and constants leave no room for hundreds of effects, so they go where it has none. */
#define CODE FUNCTION(0x900000)
#define DATA AT(0x1000000)

typedef void Script(s32 c, const Vec *at, s32 action);
typedef struct {
    Task task;
    s16 c, action;
} Director;

const Cone cone = CONE(0x80C0F0, -500, 300, 0);
static Cast *the_cast;
static Script *the_script;
/* What the root draws itself, once its queue has run. It tells whether any of that is left. */
static s32 (*root_draws)(void);
static Root root_pool[1];
static Queue root_queue, queue;
static u8 pool[48][0x400];
static u32 *cursor, *cursor_limit;

CODE void own_triangle(const Vec *pos, s32 size, u32 **at) {
    if (at == &cursor && cursor + 8 > cursor_limit) return;
    Vec corners[3];
    for (s32 i = 0; i < 3; i++) vec_set(&corners[i], pos->x + (i - 1) * size, pos->y - (i & 1) * size, pos->z);
    gte_matrix(&view);
    if (!gte_triangle(&corners[0], &corners[1], &corners[2])) return;
    u32 *packet = *at;
    packet[1] = 0x20000000 | grey(200);
    for (s32 i = 0; i < 3; i++) packet[2 + i] = gte.screen[i];
    link_projected(bucket_at(depth_buckets(), gte_order_three(), 2), packet);
    *at = packet_end(packet, 4);
}

CODE u32 shared_director_tick(Director *director) {
    if (draw_only()) return 0;
    Vec at;
    entity_centre(&entities[first_target(the_cast, director->action)->slot], &at);
    the_script(director->c, &at, director->action);
    if (++director->c < 8) return 0;
    director->c = 0;
    return director->action++ < last_action(the_cast) ? 0 : TASK_END;
}

CODE u32 shared_root_tick(Root *root) {
    cursor = (u32 *)(magic_buffer + (root->counter++ & 1 ? 0x10000 : 0));
    cursor_limit = cursor + 0x4000;
    s32 alive = queue_run(&queue);
    if (root_draws) alive += root_draws();
    return alive ? 0 : TASK_END;
}

CODE Queue *begin(Cast *cast, Script *script, s32 node_size) {
    the_cast = cast, the_script = script, root_draws = NULL;
    QUEUE_INIT(root_queue, root_pool);
    queue_add(&root_queue, shared_root_tick);
    queue_init(&queue, pool, node_size, COUNT(pool));
    queue_add(&queue, shared_director_tick);
    return &root_queue;
}

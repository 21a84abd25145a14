/* A made-up effect (125) in Thunder's family: a keyframed dial. It ignores draw-only, plays its sound and deals its
   damage while drawing, and takes its packets from the frame's arena. */
#include "battle/battle.h"
#include "effect.h"
#include "shapes.h"

typedef struct {
    Task task;
    s16 c, action;
    Vec pos;
    KeyPlayer player;
} Dial;

static const Key keys[] = {
    {0, 0, 512, ONE, {0, -900, 0}},      {10, 600, 4096, 0, {0, -300, 0}},
    {24, 3000, 4096, 0, {0, -300, 0}},   {32, 3400, 7000, ONE, {0, -300, 0}},
    {4, 0, 1024, ONE, {-700, 0, 0}},     {12, -1500, 2048, 0, {0, -500, 600}},
    {20, -3000, 2048, 0, {700, -900, 0}}, {30, -4096, 600, 3000, {0, -1400, -600}},
};
static const KeyLayout layout = {32, 2, 4, keys};

AT(0x1400000) const Skirt dial_mesh = SKIRT(0x60D0F0, 500, -120, 700);
AT(0x1400400) const u32 dial_sound = 125;

AT(0x2530000) Cast *dial_cast;
AT(0x2530010) Root dial_root_pool[1];
AT(0x2530020) Queue dial_root_queue;
AT(0x2530030) Queue dial_queue;
AT(0x2530040) Dial dial_pool[MAX_ACTIONS];

FUNCTION(0x6B0400) void dial_draw_part(const Key *pose, void *arg) {
    const Dial *dial = arg;
    Vec pos;
    vec_set(&pos, dial->pos.x + pose->pos.x, dial->pos.y + pose->pos.y, dial->pos.z + pose->pos.z);
    place_turned(matrix_xyz, 0, pose->turn, &pos, pose->scale, pose->scale, pose->scale);
    MeshHeader *header = mesh_begin(&dial_mesh, MESH_TWO_SIDED);
    mesh_fade_to_black(header, pose->fade);
    mesh_end(header, &frame_cursor);
}

/* A VRAM-to-VRAM copy (command 0x80) that scrolls the texture. Repeating it would scroll twice. */
INLINE void scroll_texture(s32 c) {
    u32 *packet = frame_cursor;
    packet[1] = 0x80000000, packet[2] = 640 | (256 + c) << 16, packet[3] = 704 | 256 << 16, packet[4] = 64 | 32 << 16;
    link_flat(ot + 16, packet);
    frame_cursor = packet_end(packet, 4);
}

/* The entity's own task builds the matrix again after drawing it. */
INLINE void hoist(Entity *target) { target->matrix.t.y = -600; }

FUNCTION(0x6B0200) u32 dial_tick(Dial *dial) {
    if (dial->c == 2) sound_play(&dial_sound, 0, 0x80);
    s32 left = keyframes_play(&dial->player, dial_draw_part, dial, 0);
    scroll_texture(dial->c);
    if (dial->c >= 20 && dial->c < 26)
        frame_cursor = draw_rectangle(ot + 8, grey(26 - dial->c) * 24, (Vec){0}, 320, 216, frame_cursor);
    if (dial->c == 22) damage(first_target(dial_cast, dial->action));
    if (battle_phase == PHASE_RUNNING && dial->c >= 4 && dial->c < 12) hoist(&entities[first_target(dial_cast, dial->action)->slot]);
    dial->c++;
    return left > 0 ? 0 : TASK_END;
}

FUNCTION(0x6B0100) u32 dial_root_tick(Root *root) {
    s32 action = root->counter / 16;
    if (root->counter % 16 == 0 && action <= last_action(dial_cast)) {
        Dial *dial = queue_add(&dial_queue, dial_tick);
        dial->c = 0;
        dial->action = action;
        dial->player = (KeyPlayer){&layout, 0};
        entity_centre(&entities[first_target(dial_cast, action)->slot], &dial->pos);
    }
    root->counter++;
    return queue_run(&dial_queue) ? 0 : TASK_END;
}

FUNCTION(0x6B0020) Queue *dial_init(Cast *cast) {
    dial_cast = cast;
    QUEUE_INIT(dial_root_queue, dial_root_pool);
    QUEUE_INIT(dial_queue, dial_pool);
    queue_add(&dial_root_queue, dial_root_tick);
    return &dial_root_queue;
}

/* Thunder (3): layers of flipbooks. Nothing here tests draw-only. */
#include "effect.h"

typedef struct {
    Task task;
    s16 c;
    u8 next_action, started;
    u32 toggle;
} ThunderRoot;
typedef struct {
    Task task;
    s16 c, action;
    const Entity *target;
    s16 x, y, z, offset;
} Bolt;

AT(0x14FA790) const u8 thunder_texture[0x20] = {0x10};
AT(0x1522FB0) const Sequence thunder_strike = {7, 2, 0x1D, 700, -30};
AT(0x1523204) const Sequence thunder_impact = {7, 1, 0x1D, 380, 40};
AT(0x1523458) const Sequence thunder_arc_1 = {9, 1, 0x1E, 300, 20};
AT(0x1523578) const Sequence thunder_arc_2 = {9, 1, 0x1E, 340, 16};
AT(0x1523684) const Sequence thunder_arc_3 = {9, 1, 0x1E, 380, 12};
AT(0x15237A4) const Sequence thunder_halo = {9, 1, 0x1F, 500, 30};
AT(0x1523928) const Sequence thunder_smoke = {19, 2, 0x1F, 260, 18};
AT(0x1523DE0) const Sequence thunder_scorch = {13, 1, 0x1F, 520, 24};
AT(0x15244D0) const u32 thunder_sound = 3;
AT(0x15244D4) u32 thunder_flash_colour = 0x2A604040;

AT(0x2557000) Bolt thunder_bolts[3];
AT(0x2557054) u8 *thunder_arena;
AT(0x2557058) Cast *thunder_cast;
AT(0x2557060) ThunderRoot thunder_root_pool[1];
AT(0x2557074) u32 *thunder_cursor;
AT(0x2557078) Queue thunder_root_queue;
AT(0x2557088) Queue thunder_queue;

static const struct Layer {
    const Sequence *sequence;
    s16 first, last, drop;
} layers[] = {
    {&thunder_strike, 1, 7}, {&thunder_impact, 3, 9, 200}, {&thunder_arc_1, 2, 10},  {&thunder_arc_2, 4, 12},
    {&thunder_arc_3, 7, 15}, {&thunder_halo, 2, 10},       {&thunder_scorch, 2, 14}, {&thunder_smoke, 6, 24},
};

FUNCTION(0x7011A0) void thunder_flash(void) {
    u32 *packet = thunder_cursor;
    packet[1] = thunder_flash_colour;
    packet[2] = 0, packet[3] = 320, packet[4] = 216 << 16, packet[5] = 320 | 216 << 16;
    link_in_pixels(ot + 8, packet);
    thunder_cursor = packet_end(packet, 5);
}

/* The scorch mark's tilt is fixed on screen; only its position goes through the camera. */
INLINE void load_ground_transform(const Bolt *bolt) {
    Matrix m;
    Vec pos;
    matrix_about_x(90, &m);
    vec_set(&pos, bolt->x, bolt->target->ground, bolt->z);
    matrix_apply(&view, &pos, &pos);
    matrix_move_to(&m, &pos);
    m.t.z += 500;
    gte_matrix(&m);
}

FUNCTION(0x700DE0) u32 thunder_bolt_tick(Bolt *bolt) {
    if (bolt->c == 1) sound_play_at(&thunder_sound, 0x101, (Vec *)&bolt->x);
    if (bolt->c == 0) {
        thunder_flash();
    } else {
        SpriteHeader *header = sprite_begin(NULL, 0, 0);
        for (const struct Layer *layer = layers; layer < layers + COUNT(layers); layer++) {
            if (bolt->c < layer->first || bolt->c > layer->last) continue;
            Vec pos;
            vec_set(&pos, bolt->x, bolt->y + layer->drop, bolt->z);
            if (layer->sequence == &thunder_scorch) load_ground_transform(bolt);
            else billboard(&pos, ONE, bolt->offset);
            header->sequence = layer->sequence;
            header->frame = bolt->c - layer->first;
            sprite_draw(header, &thunder_cursor);
        }
        scratch_free(sizeof *header);
    }
    if (bolt->c == 5) damage(first_target(thunder_cast, bolt->action));
    return ++bolt->c >= 25 ? TASK_END : 0;
}

/* Looks at the pool, not the queue. */
OUT_OF_LINE s32 is_being_struck(const Entity *target) {
    for (const Bolt *bolt = thunder_bolts; bolt < thunder_bolts + COUNT(thunder_bolts); bolt++)
        if (bolt->task.flags & TASK_IN_USE && bolt->target == target && bolt->c <= 15) return 1;
    return 0;
}

FUNCTION(0x700CA0) u32 thunder_root_tick(ThunderRoot *root) {
    thunder_cursor = (u32 *)(thunder_arena + (root->toggle ? 0 : 0x8000));
    root->toggle = !root->toggle;
    if (root->c == 1) root->started = 1;
    if (root->c == 1 && root->next_action <= last_action(thunder_cast)) {
        const Entity *target = &entities[first_target(thunder_cast, root->next_action)->slot];
        if (is_being_struck(target)) {
            root->c = 0;
        } else {
            Bolt *bolt = queue_add(&thunder_queue, thunder_bolt_tick);
            bolt->c = 0;
            bolt->action = root->next_action++;
            bolt->target = target;
            entity_anchor(target, 0xF1, 0, (Vec *)&bolt->x);
            bolt->offset = (-4096 - target->size) >> 2;
        }
    }
    if (!queue_run(&thunder_queue) && root->started) return TASK_END;
    if (++root->c == 5) root->c = 0;
    return 0;
}

FUNCTION(0x575610) void thunder_load(void) {}

FUNCTION(0x700C20) Queue *thunder_init(Cast *cast) {
    thunder_cast = cast;
    thunder_arena = magic_buffer;
    QUEUE_INIT(thunder_root_queue, thunder_root_pool);
    QUEUE_INIT(thunder_queue, thunder_bolts);
    queue_add(&thunder_root_queue, thunder_root_tick);
    if (!(cast->flags & CAST_QUIET)) vram_upload_tim(thunder_texture);
    return &thunder_root_queue;
}

/* The summon's timeline, its camera script and its creature. */
#include "frost.h"
#include "engine/streams.h"
#define CODE FUNCTION(0x5C4AD0)

enum { FRAMES = 276, FLASH_FRAMES = 16, DARKNESS = 2048, CREATURE_FRAMES = 199 };

/* The camera moves evenly from one shot to the next. Two shots on successive frames make a cut. */
TABLE struct Shot {
    s16 frame, angle, distance, height, aim, zoom;
} shots[] = {
    {0, 300, 7000, -2600, -300, 520},    {40, 620, 5600, -1800, -400, 520},   {41, 2300, 5200, -900, -900, 480},
    {100, 2750, 4600, -1700, -1300, 480}, {101, 900, 3400, -2200, -1400, 440}, {190, 100, 5600, -1500, -1200, 440},
    {191, 3300, 7000, -2400, -800, 500}, {FRAMES, 3800, 5800, -1600, -700, 500},
};
TABLE Clip clips[] = {
    {{500, 250, 250, 200}, 1},
    {{500, 250, 250, 200}, 86, SWAY(14)},
    {{350, 150, 100, 100}, 6, {0, 40, 20, 0, -20, -40}},
};
AT(0xD32000) const u32 frost_sound = 187;

static Cast *cast;
static Root root_pool[1];
static Queue root_queue, queue;
static FrostNode pool[100];

static s16 between(s32 from, s32 to, s32 part) { return from + (to - from) * part / ONE; }

static void aim_camera(s32 frame) {
    const struct Shot *a = shots, *b = a + 1;
    while (b->frame <= frame) a++, b++;
    s32 part = (frame - a->frame) * ONE / (b->frame - a->frame);
    Vec eye = on_circle(between(a->angle, b->angle, part), between(a->distance, b->distance, part), between(a->height, b->height, part));
    camera_eye = vec_sum(frost.origin, eye);
    camera_target = vec_sum(frost.origin, (Vec){0, between(a->aim, b->aim, part), 0});
    camera_zoom = between(a->zoom, b->zoom, part);
}

/* It goes on while the timeline waits for a file. */
CODE u32 frost_camera_tick(FrostNode *node) {
    if (draw_only()) return 0;
    aim_camera(node->c);
    return ++node->c >= FRAMES ? TASK_END : 0;
}

static FrostNode *add(void *tick, s32 kind, const Mesh *mesh) {
    FrostNode *node = summon_task(&queue, tick);
    node->kind = kind, node->mesh = mesh, node->pos = frost.origin;
    return node;
}

static void add_shape(const Mesh *mesh, Vec offset, s32 spin) {
    FrostNode *node = add(frost_shape_tick, 0, mesh);
    node->pos = vec_sum(node->pos, offset);
    node->yaw = roll(ONE), node->spin = spin, node->scale = 1200, node->growth = 800;
}

static void creature_events(s32 c) {
    if (c == 59) creature_play(&frost.creature, 1), add(frost_particles_tick, SPARKLES, NULL);
    if (c == 60) screen_fade(0, 1, 8, 255);
    if (c == 109) add(frost_particles_tick, ORBITING_SNOW, NULL);
    if (c >= 102 && c < 140 && c % 12 == 6) add_shape(frost.ring, (Vec){0, -1300, 0}, 200);
    if (c == 120 || c == 130) frost.creature.entity.hidden_parts ^= 1 << 2;
    if (c == 150) creature_play(&frost.creature, 2);
    if (c == 163) add(frost_particles_tick, GALE, NULL);
    if (c == 168) add(frost_ice_tick, 40, frost.block);
}

/* It rises in a shell of ice, stands still, and from frame 59 is drawn and then advanced. */
CODE u32 frost_creature_tick(FrostNode *node) {
    Creature *creature = &frost.creature;
    s32 c = node->c, retreat = max(c - 150, 0);
    Vec pos = vec_sum(frost.origin, (Vec){0, -900 + 250 * max(5 - c, 0) - 10 * retreat, 50 * retreat});
    creature_place(creature, &pos, 6 * max(c - 59, 0));
    if (c < 5) frame_cursor = creature_draw_above(creature, 0, 0xFFD0A0, frame_cursor);
    else frame_cursor = creature_draw(creature, frame_cursor);
    if (c >= 53 && c < 59) vram_copy(&(Rect){512, 16 * (c - 53), 32, 16}, 544, 0);
    if (draw_only()) return 0;
    creature_events(c);
    if (c >= 59 && (c < 139 || c > 144)) creature_advance(creature);
    return ++node->c >= CREATURE_FRAMES ? TASK_END : 0;
}

/* A wait for a file repeats the frame, while all other tasks go on. */
CODE u32 frost_timeline_tick(FrostNode *node) {
    s32 c = node->c;
    if (draw_only() || ((c == 15 || c == 18 || c == 41) && file_state() < 0)) return 0;

    if (c == 0) add(frost_camera_tick, 0, NULL), summon_hide_party(1);
    if (c <= FLASH_FRAMES || c >= FRAMES - 1 - FLASH_FRAMES) screen_flash(min(c, FRAMES - 1 - c) * DARKNESS / FLASH_FRAMES, 0);
    if (c == 1 || c == 102 || c == 147 || c == 249) sound_play(&frost_sound, c, 0x80);
    if (c == 1 || c == 9) add_shape(frost.ring, (Vec){0}, 120);
    if (c == 15) vram_upload_tim(frost.file);
    if (c == 1 || c == 15) file_start(c == 15, frost.file);
    if (c == 19) add(frost_particles_tick, PUFFS, NULL);
    if (c == 22) add(frost_ice_tick, 18, frost.floor);
    if (c == 41) {
        creature_build(&frost.creature, 6, 330, 150, clips);
        add(frost_creature_tick, 0, NULL);
    }
    for (s32 i = 0; c == 42 && i < 4; i++) add_shape(frost.icicle, on_circle(1024 * i + 300, 1000, 0), 300);
    if (c == 43) add(frost_particles_tick, MIST, NULL);
    if (c == 249) add(frost_particles_tick, DUST, NULL);
    if (c == 265) damage_all(first_target(cast, 0), cast->actions[0].target_count);
    if (++node->c < FRAMES) return 0;
    summon_hide_party(0);
    return TASK_END;
}

FUNCTION(0x5C7F50) u32 frost_root_tick(Root *root) {
    summon_view();
    frost.cursor = frost.arenas[root->counter++ & 1];
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *frost_init(Cast *context) {
    cast = context;
    frost.origin = summon_origin(cast);
    memset(frost.many, 0, sizeof frost.many), memset(frost.few, 0, sizeof frost.few);
    frost_build_meshes();
    aim_camera(0);
    QUEUE_INIT(root_queue, root_pool);
    QUEUE_INIT(queue, pool);
    summon_task(&root_queue, frost_root_tick);
    add(frost_timeline_tick, 0, NULL);
    return &root_queue;
}

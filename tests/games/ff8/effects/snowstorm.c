/* A made-up summon (185). It waits for two files, hides the scene for a while, and fills the air with snow.
   Its tasks obey draw-only, except for one spawn and one VRAM copy. */
#include "effect.h"
#include "shapes.h"

typedef struct {
    Task task;
    s16 c, loading;
} Director;
typedef struct {
    Task task;
    s16 c, unused;
    Vec pos;
    s16 yaw, spin, rise;
} Spirit;
typedef struct {
    Task task;
    s16 c, scale;
    Vec pos, vel;
} Snow;

AT(0xD00000) const s16 snowstorm_camera[] = {-2800, -3000, 3000, 80};
AT(0xD00100) const Sequence snowstorm_flake = {24, 1, 0x0C, 90, -2};
AT(0xD00200) const Spindle snowstorm_spirit = SPINDLE(0xFFE8D0, 420, 1100);
AT(0xD00600) const u32 snowstorm_sound = 185;

AT(0x2300000) Cast *snowstorm_cast;
AT(0x2300004) void *snowstorm_texture;
AT(0x2300008) u32 *snowstorm_cursor;
AT(0x230000C) s32 snowstorm_loaded;
AT(0x2300010) Vec snowstorm_centre;
AT(0x2300020) Root snowstorm_root_pool[1];
AT(0x2300030) Queue snowstorm_root_queue;
AT(0x2300040) Queue snowstorm_queue;
AT(0x2300050) u8 snowstorm_pool[360][0x20];

FUNCTION(0x5C1800) u32 snowstorm_snow_tick(Snow *snow) {
    billboard(&snow->pos, snow->scale, 0);
    sprite_end(sprite_begin(&snowstorm_flake, snow->c, SPRITE_ADDITIVE), &snowstorm_cursor);
    if (draw_only()) return 0;
    snow->pos.x += snow->vel.x, snow->pos.y += snow->vel.y, snow->pos.z += snow->vel.z;
    snow->vel.x -= snow->vel.x >> 4;
    snow->vel.y += 3;
    return ++snow->c >= 24 ? TASK_END : 0;
}

static void spawn_snow(const Vec *from) {
    Snow *snow = queue_add(&snowstorm_queue, snowstorm_snow_tick);
    if (!snow) return;
    snow->c = 0;
    snow->scale = 3000 + roll(3000);
    snow->pos = *from;
    scatter(&snow->pos, 2400);
    vec_set(&snow->vel, 60, 0, 0);
    scatter(&snow->vel, 80);
}

FUNCTION(0x5C1400) u32 snowstorm_spirit_tick(Spirit *spirit) {
    place_turned(matrix_xyz, 0, spirit->yaw, &spirit->pos, ONE, ONE, ONE);
    MeshHeader *header = mesh_begin(&snowstorm_spirit, 0);
    if (spirit->c >= 64) mesh_fade_to_black(header, 256 * (spirit->c - 64));
    mesh_end(header, &snowstorm_cursor);
    if (spirit->c == 8) spawn_snow(&spirit->pos);
    if (spirit->c % 4 == 0) vram_copy(&(Rect){512, spirit->c, 32, 16}, 544, 0);
    if (draw_only()) return 0;
    spirit->yaw += spirit->spin;
    spirit->pos.y -= spirit->rise;
    spirit->rise -= spirit->rise / 12;
    return ++spirit->c >= 80 ? TASK_END : 0;
}

FUNCTION(0x5C0F00) void snowstorm_file_arrived(void) { snowstorm_loaded = 1; }

FUNCTION(0x5C1000) u32 snowstorm_director_tick(Director *director) {
    s32 c = director->c;
    if (c >= 24 && c < 40) ot_clear(ot, 4096);
    if (draw_only()) return 0;

    if (c == 2 || c == 50) {
        if (!director->loading) {
            snowstorm_loaded = 0;
            file_request(c == 50, magic_buffer + 0x80000, 0, snowstorm_file_arrived);
        }
        director->loading = !snowstorm_loaded;
        if (director->loading) return 0;
    }
    if (c == 4) {
        Spirit *spirit = queue_add(&snowstorm_queue, snowstorm_spirit_tick);
        spirit->c = spirit->yaw = 0;
        spirit->pos = snowstorm_centre;
        spirit->spin = 90, spirit->rise = 110;
    }
    if (c == 4 || c == 52) sound_play(&snowstorm_sound, c == 52, 0x80);
    for (s32 i = 0; c >= 30 && c < 76 && i < min(c - 28, 13); i++) spawn_snow(&snowstorm_centre);
    if (c >= 60 && c < 68) screen_feedback(1);
    if (c == 72) damage_all(first_target(snowstorm_cast, 0), snowstorm_cast->actions[0].target_count);
    return ++director->c >= 100 ? TASK_END : 0;
}

FUNCTION(0x5C0E80) u32 snowstorm_root_tick(Root *root) {
    snowstorm_cursor = (u32 *)(magic_buffer + (root->counter & 1 ? 0x10000 : 0));
    s32 alive = queue_run(&snowstorm_queue);
    root->counter++;
    return alive ? 0 : TASK_END;
}

FUNCTION(0x5C0D00) void snowstorm_load(void) { snowstorm_texture = file_load("mag184.tim", NULL, 0, NULL); }

FUNCTION(0x5C0D50) Queue *snowstorm_init(Cast *cast) {
    snowstorm_cast = cast;
    entity_centre(&entities[first_target(cast, 0)->slot], &snowstorm_centre);
    QUEUE_INIT(snowstorm_root_queue, snowstorm_root_pool);
    QUEUE_INIT(snowstorm_queue, snowstorm_pool);
    queue_add(&snowstorm_root_queue, snowstorm_root_tick);
    queue_add(&snowstorm_queue, snowstorm_director_tick);
    camera_play(snowstorm_camera);
    vram_upload_tim(snowstorm_texture);
    return &snowstorm_root_queue;
}

/* Firaga (143): rays gather into a fireball, which bursts. */
#include "effect.h"
#include "shapes.h"

typedef struct {
    Task task;
    s16 c, action, unused[8], slot;
} Director;
typedef struct {
    Task task;
    s16 c, action, dir_x, dir_y, dir_z, angle, axis_x, axis_y, axis_z, spin, unused, size;
} Spark;
typedef struct {
    Task task;
    s16 c, action;
    Vec pos;
    s16 yaw, spin, scale, scale_vel;
} Blast; /* the fireball, the burst and the swirls */

AT(0xDD9A4C) const s16 firaga_camera[] = {3000, -2600, 2400, 50};
AT(0xDDA594) const Sequence firaga_flame = {16, 1, 0x1C, 340, 12};
AT(0xDDA740) const Skirt firaga_swirl = SKIRT(0x50A0F8, 1500, -400, 1100);
AT(0xDDC578) const Spindle firaga_fireball = SPINDLE(0x60C0FF, 600, 600);
AT(0xDDCE48) const Cone firaga_ray = CONE(0xA0E0FF, 0, 30, -1900);
AT(0xDDD208) const Skirt firaga_burst = SKIRT(0x4080F0, 300, -60, 450);
AT(0xDDD8F0) const u32 firaga_sound = 143;

AT(0x24BECC8) s32 firaga_slot;
AT(0x24BECD0) Root firaga_root_pool[1];
AT(0x24BECE0) Queue firaga_root_queue;
AT(0x24BECF0) Queue firaga_queue;
AT(0x24BED00) u8 firaga_pool[100][0x24];
AT(0x24BFB10) Cast *firaga_cast;
AT(0x24BFB14) s32 firaga_caster;
AT(0x24BFB18) void *firaga_texture;
AT(0x24BFB20) Vec firaga_anchors[MAX_ACTIONS]; /* pad says that the fireball is alive */
AT(0x24BFB38) u8 *firaga_arena;
AT(0x24BFB3C) u32 *firaga_cursor;

FUNCTION(0x61CBB0) u32 firaga_spark_tick(Spark *spark) {
    static const Vec32 up = {0, -ONE, 0};
    Matrix m;
    Vec dir;
    Vec32 axis = {spark->axis_x, spark->axis_y, spark->axis_z};
    matrix_about_axis(spark->angle, &m, &axis);
    matrix_rotate(&m, (Vec *)&spark->dir_x, &dir);
    s32 angle = angle_between(&up, &(Vec32){dir.x, dir.y, dir.z}, &axis);
    matrix_about_axis(angle, &m, &axis);
    place(&m, &firaga_anchors[spark->action], 8192, spark->size, 8192);

    MeshHeader *header = mesh_begin(&firaga_ray, MESH_TWO_SIDED);
    if (spark->c < 6 || spark->c >= 14)
        mesh_fade_to_black(header, spark->c < 6 ? ONE - 682 * spark->c : 682 * (spark->c - 14));
    mesh_end(header, &firaga_cursor);
    if (draw_only()) return 0;
    spark->angle += spark->spin;
    return ++spark->c >= 20 ? TASK_END : 0;
}

FUNCTION(0x61CB10) COMPACT u32 firaga_fireball_tick(Blast *ball) {
    billboard(&ball->pos, ball->scale, -(ball->scale >> 5));
    mesh_end(mesh_begin(&firaga_fireball, MESH_TWO_SIDED), &firaga_cursor);
    if (draw_only()) return 0;
    ball->scale += ball->scale_vel;
    ball->scale_vel += ball->scale_vel >> 6;
    ball->c++;
    return firaga_anchors[ball->action].pad ? 0 : TASK_END;
}

FUNCTION(0x61C870) u32 firaga_burst_tick(Blast *burst) {
    place_turned(matrix_zyx, 1024, burst->yaw, &burst->pos, burst->scale, burst->scale, burst->scale);
    MeshHeader *header = mesh_begin(&firaga_burst, MESH_TWO_SIDED | MESH_TRANSLUCENT);
    if (burst->c >= 10) mesh_fade_to_black(header, 409 * (burst->c - 10));
    mesh_end(header, &firaga_cursor);
    if (draw_only()) return 0;
    burst->scale += burst->scale_vel;
    burst->scale_vel -= burst->scale_vel / 12;
    return ++burst->c >= 20 ? TASK_END : 0;
}

FUNCTION(0x61C9C0) u32 firaga_swirl_tick(Blast *swirl) {
    place_turned(matrix_zyx, 0, swirl->yaw, &swirl->pos, swirl->scale, swirl->scale, swirl->scale);
    MeshHeader *header = mesh_begin(&firaga_swirl, MESH_TWO_SIDED);
    if (swirl->c >= 14) mesh_fade_to_black(header, 409 * (swirl->c - 14));
    mesh_end(header, &firaga_cursor);
    if (draw_only()) return 0;
    swirl->yaw += swirl->spin;
    swirl->scale += swirl->scale_vel;
    swirl->scale_vel -= swirl->scale_vel / 4;
    return ++swirl->c >= 24 ? TASK_END : 0;
}

FUNCTION(0x61C6B0) COMPACT u32 firaga_flame_tick(Flame *flame) {
    if (still_waiting(&flame->delay)) return 0;
    flame_draw(flame, &firaga_flame, &firaga_flame, &firaga_cursor);
    if (draw_only()) return 0;
    return ++flame->frame >= 16 ? TASK_END : 0;
}

INLINE void random_direction(Vec32 *dir) {
    dir->x = roll(4096) - 2048;
    dir->y = roll(4096) - 2048;
    dir->z = roll(4096) - 2048;
    normalise(dir, dir);
}

OUT_OF_LINE void spawn_spark(s32 action) {
    Spark *spark = queue_add(&firaga_queue, firaga_spark_tick);
    Vec32 dir, axis;
    random_direction(&dir);
    random_direction(&axis);
    cross(&dir, &axis, &axis);
    spark->c = spark->angle = 0;
    spark->action = action;
    spark->dir_x = dir.x, spark->dir_y = dir.y, spark->dir_z = dir.z;
    spark->axis_x = axis.x, spark->axis_y = axis.y, spark->axis_z = axis.z;
    spark->spin = 20 + roll(30);
    spark->size = (1500 + roll(2500)) * ONE / 1900;
}

INLINE Blast *spawn_blast(void *tick, const Vec *anchor, s32 scale, s32 scale_vel) {
    Blast *blast = queue_add(&firaga_queue, tick);
    blast->c = 0;
    blast->pos = *anchor;
    blast->scale = scale, blast->scale_vel = scale_vel;
    return blast;
}

INLINE void spawn_flame(const Entity *target, const Vec *anchor, s32 k) {
    Flame *flame = queue_add(&firaga_queue, firaga_flame_tick);
    flame->frame = 0;
    flame->delay = roll(6) + k;
    flame->pos = *anchor;
    scatter(&flame->pos, min(target->size * 3400 >> 12, 1800));
    flame->pos.pad = target->ground;
    if (flame->pos.y > target->ground - 450) flame->pos.y += -350 - roll(200);
    flame->scale = 2816 + roll(3072);
}

u32 firaga_director_tick(Director *director);

INLINE void add_director(s32 action) {
    Director *director = queue_add(&firaga_queue, firaga_director_tick);
    director->c = 0;
    director->action = action;
    director->slot = first_target(firaga_cast, action)->slot;
}

FUNCTION(0x61C0A0) u32 firaga_director_tick(Director *director) {
    if (draw_only()) return 0;
    const Entity *target = &entities[director->slot];
    s32 c = director->c, action = director->action, last = action == last_action(firaga_cast);
    Vec *anchor = &firaga_anchors[action];

    if (c == 0) {
        entity_centre(target, anchor);
        anchor->pad = 1;
    }
    for (s32 i = 0; c >= 1 && c <= 14 && i <= c / 6; i++) spawn_spark(action);
    if (c == 4) spawn_blast(firaga_fireball_tick, anchor, 0, 128)->action = action;
    if (c == 32) screen_fade(0, 1, 2, 255);
    if (c == 33) {
        anchor->pad = 0;
        Blast *swirl = spawn_blast(firaga_swirl_tick, anchor, 853, 853);
        swirl->yaw = roll(4096);
        swirl->spin = 60 + roll(30);
        swirl = spawn_blast(firaga_swirl_tick, anchor, 682, 682);
        swirl->yaw = roll(4096);
        swirl->spin = -40 - roll(20);
        spawn_blast(firaga_burst_tick, anchor, 1365, 1365); /* its yaw is whatever the slot last held */
    }
    for (s32 k = 0; c >= 36 && c <= 48 && k < 2; k++) spawn_flame(target, anchor, k);
    if (c == 48) damage(first_target(firaga_cast, action));
    if (c == 44 && !last) add_director(action + 1);
    if (c <= 8 && action == 0) screen_flash(256 * c, 0x101060);
    if (c >= 52 && last) screen_flash(256 * (60 - c), 0x101080);
    if (c == 1) {
        Vec centre;
        entity_centre(target, &centre);
        sound_play_at(&firaga_sound, 0, &centre);
    }
    if (++director->c <= 60) return 0;
    if (last) screen_flash(0, 0);
    return TASK_END;
}

FUNCTION(0x61CDA0) u32 firaga_root_tick(Root *root) {
    firaga_cursor = (u32 *)(firaga_arena + (root->counter & 1 ? 0x10000 : 0));
    s32 alive = queue_run(&firaga_queue);
    root->counter++;
    return alive ? 0 : TASK_END;
}

FUNCTION(0x61BFC0) void firaga_load(void) { firaga_texture = file_load("mag142.tim", NULL, 0, NULL); }

FUNCTION(0x61BFE0) Queue *firaga_init(Cast *cast) {
    firaga_cast = cast;
    firaga_slot = first_target(cast, 0)->slot;
    firaga_caster = cast->caster;
    firaga_arena = magic_buffer;
    QUEUE_INIT(firaga_root_queue, firaga_root_pool);
    queue_add(&firaga_root_queue, firaga_root_tick);
    QUEUE_INIT(firaga_queue, firaga_pool);
    ((Director *)queue_add(&firaga_queue, firaga_director_tick))->slot = firaga_slot;
    if (!(cast->flags & CAST_QUIET)) {
        camera_play(firaga_camera);
        vram_upload_tim(firaga_texture);
    }
    return &firaga_root_queue;
}

/* Fire (2): flames that throw embers and sparks. */
#include "effect.h"

typedef struct {
    Task task;
    s16 c, action, unused[8], slot, age;
} Director;
typedef struct {
    Task task;
    s16 frame, delay, x, y, z, vy, unused[2], scale;
} Ember;
typedef struct {
    Task task;
    s16 life, delay, x, y, z, unused_16, vx, vy, vz, unused_1E, scale;
} Spark;

AT(0xDED5FC) const s16 fire_camera[] = {-3400, -1800, 1200, 24};
AT(0xDEDC2C) const Sequence fire_flame = {16, 2, 0x1A, 300, 14};
AT(0xDEDDD8) const Sequence fire_glow = {16, 1, 0x1A, 420, 8};
AT(0xDEDF84) const Sequence fire_ember = {16, 1, 0x1B, 220, 4};
AT(0xDEE130) const u32 fire_sound = 2;
AT(0xDEE360) u32 fire_slot_free[ENTITIES];

AT(0x24CA810) void *fire_texture;
AT(0x24CA818) Root fire_root_pool[1];
AT(0x24CA828) Queue fire_root_queue;
AT(0x24CA838) Queue fire_queue;
AT(0x24CA848) u8 fire_pool[150][0x24];
AT(0x24CBD60) Cast *fire_cast;
AT(0x24CBD6C) u32 fire_arenas[2][0xA000 / 4];
AT(0x24DFD6C) u32 *fire_cursor;

FUNCTION(0x62A0A0) u32 fire_ember_tick(Ember *ember) {
    if (still_waiting(&ember->delay)) return 0;
    billboard((Vec *)&ember->x, ember->scale, -(ember->scale >> 3));
    sprite_end(sprite_begin(&fire_ember, ember->frame, 0), &fire_cursor);
    if (draw_only()) return 0;
    ember->y += ember->vy;
    ember->vy += ember->vy >> 5;
    ember->scale -= ember->scale >> 6;
    return ++ember->frame >= 16 ? TASK_END : 0;
}

FUNCTION(0x629F90) COMPACT u32 fire_spark_tick(Spark *spark) {
    if (still_waiting(&spark->delay)) return 0;
    billboard((Vec *)&spark->x, spark->scale, -(spark->scale >> 3));
    SpriteHeader *header = sprite_begin(shared_sprite(5), 9 - spark->life, SPRITE_PALETTE);
    header->palette_row = 4;
    sprite_end(header, &fire_cursor);
    if (draw_only()) return 0;
    spark->scale -= 64;
    spark->x += spark->vx, spark->y += spark->vy, spark->z += spark->vz;
    spark->vx -= spark->vx >> 4;
    spark->vz -= spark->vz >> 4;
    spark->vy += spark->vy >> 4;
    return --spark->life < 0 ? TASK_END : 0;
}

OUT_OF_LINE void throw_particles(const Flame *flame) {
    for (s32 k = 0; k < 4; k++) {
        Ember *ember = queue_add(&fire_queue, fire_ember_tick);
        ember->frame = 0;
        ember->delay = roll(6) + k;
        ember->x = flame->pos.x + roll(300) - 150;
        ember->y = flame->pos.y - roll(100);
        ember->z = flame->pos.z + roll(300) - 150;
        ember->vy = -20 - roll(30);
        ember->scale = 2560 + roll(1280);
    }
    for (s32 k = 0; k < 10; k++) {
        Spark *spark = queue_add(&fire_queue, fire_spark_tick);
        spark->life = 5 + roll(4);
        spark->delay = roll(4) + k;
        spark->x = flame->pos.x + roll(400) - 200;
        spark->y = flame->pos.y - roll(200);
        spark->z = flame->pos.z + roll(400) - 200;
        spark->vx = roll(80) - 40;
        spark->vy = -20 - roll(50);
        spark->vz = roll(80) - 40;
        spark->scale = 2304 + roll(1536);
    }
}

FUNCTION(0x629C10) u32 fire_flame_tick(Flame *flame) {
    if (still_waiting(&flame->delay)) return 0;
    flame_draw(flame, &fire_flame, &fire_glow, &fire_cursor);
    if (draw_only()) return 0;
    if (flame->frame == 0) throw_particles(flame);
    return ++flame->frame >= 16 ? TASK_END : 0;
}

INLINE void spawn_flame(const Entity *target, s32 k) {
    Flame *flame = queue_add(&fire_queue, fire_flame_tick);
    flame->frame = 0;
    flame->delay = roll(6) + 2 * k;
    entity_centre(target, &flame->pos);
    scatter(&flame->pos, min(target->size * 2800 >> 12, 1000));
    if (flame->pos.y > target->ground - 550) flame->pos.y += -500 - roll(300);
    flame->scale = 3328 + roll(1536);
}

u32 fire_single_tick(Director *director), fire_multi_tick(Director *director);

OUT_OF_LINE void add_director(s32 action) {
    s32 multi = fire_cast->actions[action].target_count > 1;
    Director *director = queue_add(&fire_queue, multi ? fire_multi_tick : fire_single_tick);
    director->c = director->age = 0;
    director->action = action;
    if (!multi) director->slot = first_target(fire_cast, action)->slot;
}

/* Age keeps running while a director waits for its target. */
INLINE void grow_older(Director *director) {
    if (director->age == 12 && director->action < last_action(fire_cast)) add_director(director->action + 1);
    director->age++;
}

FUNCTION(0x62A380) u32 fire_single_tick(Director *director) {
    if (draw_only()) return 0;
    grow_older(director);
    const Entity *target = &entities[director->slot];
    if (director->c == 0) {
        if (!fire_slot_free[director->slot]) return 0;
        fire_slot_free[director->slot] = 0;
    }
    for (s32 k = 0; director->c == 1 && k < 4; k++) spawn_flame(target, k);
    if (director->c == 6) {
        Vec centre;
        entity_centre(target, &centre);
        sound_play_at(&fire_sound, 0x100, &centre);
    }
    if (director->c == 8) damage(first_target(fire_cast, director->action));
    if (++director->c < 22) return 0;
    fire_slot_free[director->slot] = 1;
    return TASK_END;
}

FUNCTION(0x629990) u32 fire_multi_tick(Director *director) {
    if (draw_only()) return 0;
    grow_older(director);
    const Action *action = &fire_cast->actions[director->action];
    for (s32 i = 0; director->c == 1 && i < action->target_count; i++) spawn_flame(&entities[action->targets[i].slot], 0);
    if (director->c == 6) sound_play(&fire_sound, 0x100, 0x80);
    if (director->c == 8) damage_all(action->targets, action->target_count);
    return ++director->c >= 22 ? TASK_END : 0;
}

FUNCTION(0x62A610) u32 fire_root_tick(Root *root) {
    fire_cursor = fire_arenas[root->counter & 1];
    s32 alive = queue_run(&fire_queue);
    root->counter++;
    return alive ? 0 : TASK_END;
}

FUNCTION(0x629880) void fire_load(void) { fire_texture = file_load("mag001.tim", NULL, 0, NULL); }

FUNCTION(0x6298A0) Queue *fire_init(Cast *cast) {
    fire_cast = cast;
    for (s32 slot = 0; slot < ENTITIES; slot++) fire_slot_free[slot] = 1;
    QUEUE_INIT(fire_root_queue, fire_root_pool);
    queue_add(&fire_root_queue, fire_root_tick);
    QUEUE_INIT(fire_queue, fire_pool);
    add_director(0);
    if (!(cast->flags & CAST_QUIET)) {
        camera_play(fire_camera);
        vram_upload_tim(fire_texture);
    }
    return &fire_root_queue;
}

/* Blizzard (144): a crystal assembles above the target, lifts, and slams down. */
#include "effect.h"
#include "shapes.h"
#include "shards.h"

/* In every node pos is at +0x10, and its fourth word is a field of its own. */
typedef struct {
    Task task;
    s16 c, action, x, y, z, ground, unused[4], slot;
} Director;
typedef struct {
    Task task;
    s16 c, action, x, y, z, slam, yaw, yaw_vel, scale, unused, lift;
} Crystal;
typedef struct {
    Task task;
    s16 c, unused_0E, x, y, z, unused_16[3], scale, scale_vel;
} Shockwave;
typedef struct {
    Task task;
    s16 c, unused_0E, x, y, z, unused_16, vx, unused_1A, vz, unused_1E, scale;
} Debris;
typedef struct {
    Task task;
    s16 c, delay, x, y, z, vy, unused[2], scale;
} Flake; /* falling ice and mist */
#define POS(node) ((Vec *)&(node)->x)

#define ICE 0xF8E0C0
AT(0xDD7918) const s16 blizzard_camera[] = {3600, -2200, 1500, 40};
AT(0xDD82F0) const Sequence blizzard_mist = {5, 1, 0x19, 420, 50};
AT(0xDD83E4) const Sequence blizzard_ice = {16, 1, 0x19, 130, -4};
AT(0xDD8590) const MESH_OF(42, SHARDS) blizzard_crystal = {
    42 * 8, 0,
    {RING(260, -600), RING(430, -350), RING(500, -80), RING(440, 160), RING(270, 380), {0, -762, 0}, {0, 549, 0}},
    SHARDS,
    {TOP(ICE, 40, 0), BAND(ICE, 0, 8), BAND(ICE, 8, 16), BAND(ICE, 16, 24), BAND(ICE, 24, 32), BOTTOM(ICE, 41, 32)},
};
AT(0xDD8D48) const Skirt blizzard_ring = SKIRT(ICE, 900, -250, 1300);
AT(0xDD9280) const u16 blizzard_glint_uvs[] = {0x0080, 0x00BF, 0x3F80};
AT(0xDD9A38) const u32 blizzard_sound = 144;

AT(0x24BB960) s32 blizzard_slot;
AT(0x24BB968) Shard blizzard_shards[MAX_ACTIONS][SHARDS];
AT(0x24BD768) Root blizzard_root_pool[1];
AT(0x24BD778) Queue blizzard_root_queue;
AT(0x24BD788) Queue blizzard_queue;
AT(0x24BD798) u8 blizzard_pool[150][0x24];
AT(0x24BECB0) Cast *blizzard_cast;
AT(0x24BECB8) void *blizzard_texture;
AT(0x24BECBC) u8 *blizzard_arena;
AT(0x24BECC0) u32 *blizzard_cursor;

FUNCTION(0x61B740) u32 blizzard_crystal_tick(Crystal *crystal) {
    Vec angles;
    Matrix m;
    vec_set(&angles, 0, crystal->yaw, 0);
    matrix_xyz(&angles, &m);
    matrix_move_to(&m, POS(crystal));
    matrix_scale(&m, &(Vec32){crystal->scale, crystal->scale, crystal->scale});

    CrystalHeader *header = scratch_alloc(sizeof *header);
    matrix_compose(&view, &m, &header->matrix);
    header->mesh = (const Mesh *)&blizzard_crystal;
    header->glint_uvs = blizzard_glint_uvs;
    header->limit = crystal->c;
    header->flags = 0;
    header->shards = blizzard_shards[crystal->action];
    header->scroll = 8 * crystal->c;
    if (crystal->c >= 40) {
        header->flags = MESH_FADED | MESH_TRANSLUCENT;
        set_grey(header->rgb, 0);
        header->fade = 512 * (crystal->c - 40);
    }
    blizzard_cursor = crystal_render(header, depth_buckets(), 2, blizzard_cursor);
    scratch_free(sizeof *header);
    if (draw_only()) return 0;

    if (crystal->c < 28) {
        crystal->yaw += crystal->yaw_vel;
        crystal->yaw_vel -= crystal->yaw_vel / 10;
    } else if (crystal->c <= 32) {
        crystal->y -= crystal->lift;
        crystal->lift -= crystal->lift / 10;
    } else if (crystal->c == 35 || crystal->c == 36) {
        crystal->y -= crystal->slam;
    } else if (crystal->c == 37) {
        camera_shake[1] += 32;
    }
    return ++crystal->c >= 48 ? TASK_END : 0;
}

FUNCTION(0x61B3A0) u32 blizzard_shockwave_tick(Shockwave *wave) {
    place_turned(matrix_xyz, 0, 0, POS(wave), wave->scale, ONE, wave->scale);
    MeshHeader *header = mesh_begin(&blizzard_ring, MESH_TRANSLUCENT);
    if (wave->c >= 8) mesh_fade_to_black(header, 682 * (wave->c - 8));
    mesh_end(header, &blizzard_cursor);
    if (draw_only()) return 0;
    wave->scale += wave->scale_vel;
    wave->scale_vel -= wave->scale_vel >> 3;
    return ++wave->c >= 14 ? TASK_END : 0;
}

FUNCTION(0x61B4F0) u32 blizzard_debris_tick(Debris *debris) {
    billboard(POS(debris), debris->scale, -(debris->scale >> 3));
    sprite_end(sprite_begin(&blizzard_ice, debris->c, 0), &blizzard_cursor);
    if (draw_only()) return 0;
    debris->x += debris->vx;
    debris->z += debris->vz;
    debris->vx -= debris->vx >> 4;
    debris->vz -= debris->vz >> 4;
    return ++debris->c >= 16 ? TASK_END : 0;
}

FUNCTION(0x61B5B0) u32 blizzard_ice_tick(Flake *ice) {
    billboard(POS(ice), ice->scale, -(ice->scale >> 3));
    sprite_end(sprite_begin(&blizzard_ice, ice->c, 0), &blizzard_cursor);
    if (draw_only()) return 0;
    ice->y += ice->vy;
    ice->vy += ice->vy >> 6;
    return ++ice->c >= 16 ? TASK_END : 0;
}

FUNCTION(0x61B660) COMPACT u32 blizzard_mist_tick(Flake *mist) {
    if (still_waiting(&mist->delay)) return 0;
    billboard(POS(mist), mist->scale, -(mist->scale >> 5));
    SpriteHeader *header = sprite_begin(&blizzard_mist, min(mist->c, 4), SPRITE_ADDITIVE);
    if (mist->c >= 4) {
        header->mode |= SPRITE_TINTED;
        set_grey(header->rgb, 224 * mist->c);
    }
    sprite_end(header, &blizzard_cursor);
    if (draw_only()) return 0;
    return ++mist->c >= 8 ? TASK_END : 0;
}

/* Adds a node at the director's anchor, but at height y. */
INLINE void *spawn(const Director *director, void *tick, s32 y) {
    Flake *node = queue_add(&blizzard_queue, tick);
    node->c = 0;
    vec_set(POS(node), director->x, y, director->z);
    return node;
}

OUT_OF_LINE void spawn_debris(const Director *director) {
    Debris *debris = spawn(director, blizzard_debris_tick, director->ground);
    Vec32 dir = {0};
    dir.x = roll(4096) - 2048;
    dir.z = roll(4096) - 2048;
    normalise(&dir, &dir);
    s32 distance = 400 + roll(350), speed = 30 + roll(40);
    debris->x += dir.x * distance >> 12;
    debris->z += dir.z * distance >> 12;
    debris->vx = dir.x * speed >> 12;
    debris->vz = dir.z * speed >> 12;
    debris->scale = 2304 + roll(1536);
}

u32 blizzard_director_tick(Director *director);

INLINE void add_director(s32 action) {
    Director *director = queue_add(&blizzard_queue, blizzard_director_tick);
    director->c = 0;
    director->action = action;
    director->slot = first_target(blizzard_cast, action)->slot;
}

FUNCTION(0x61AC70) u32 blizzard_director_tick(Director *director) {
    if (draw_only()) return 0;
    const Entity *target = &entities[director->slot];
    s32 c = director->c;

    if (c == 0) {
        entity_anchor(target, 0xF0, ONE, POS(director));
        director->ground = target->ground;
        CrystalHeader *header = scratch_alloc(sizeof *header);
        header->mesh = (const Mesh *)&blizzard_crystal;
        header->shards = blizzard_shards[director->action];
        shatter_prep(header);
        scratch_free(sizeof *header);
    }
    if (c == 1) {
        Crystal *crystal = spawn(director, blizzard_crystal_tick, director->y - 900);
        crystal->action = director->action;
        crystal->yaw = roll(4096);
        crystal->yaw_vel = 600 + roll(300);
        crystal->scale = 1462;
        crystal->lift = 80;
        crystal->slam = (crystal->y - director->ground + 196) / 2;
    }
    if (c >= 3 && c <= 27 && c & 1) {
        Flake *mist = spawn(director, blizzard_mist_tick, director->y - 1000);
        mist->delay = roll(4);
        scatter(POS(mist), 1000);
        mist->scale = 1024 + roll(1024);
    }
    for (s32 i = 0; c >= 18 && c <= 32 && i <= c / 16; i++) {
        Flake *ice = spawn(director, blizzard_ice_tick, director->y - 600);
        scatter(POS(ice), 1000);
        ice->vy = 25 + roll(30);
        ice->scale = 1536 + roll(2304);
    }
    for (s32 i = 0; c >= 37 && c <= 39 && i < 20; i++) spawn_debris(director);
    if (c == 37) {
        Shockwave *wave = spawn(director, blizzard_shockwave_tick, director->ground);
        wave->scale = wave->scale_vel = 637;
        damage(first_target(blizzard_cast, director->action));
    }
    if (c == 28 && director->action < last_action(blizzard_cast)) add_director(director->action + 1);
    if (c == 1) {
        Vec centre;
        entity_centre(target, &centre);
        sound_play_at(&blizzard_sound, 0x100, &centre);
    }
    return ++director->c > 44 ? TASK_END : 0;
}

FUNCTION(0x61BF70) u32 blizzard_root_tick(Root *root) {
    blizzard_cursor = (u32 *)(blizzard_arena + (root->counter & 1 ? 0xC000 : 0));
    s32 alive = queue_run(&blizzard_queue);
    root->counter++;
    return alive ? 0 : TASK_END;
}

FUNCTION(0x61AB80) void blizzard_load(void) { blizzard_texture = file_load("mag143.tim", NULL, 0, NULL); }

FUNCTION(0x61ABA0) Queue *blizzard_init(Cast *cast) {
    blizzard_cast = cast;
    blizzard_slot = first_target(cast, 0)->slot;
    blizzard_arena = magic_buffer;
    QUEUE_INIT(blizzard_root_queue, blizzard_root_pool);
    ((Root *)queue_add(&blizzard_root_queue, blizzard_root_tick))->counter = 0;
    QUEUE_INIT(blizzard_queue, blizzard_pool);
    add_director(0);
    if (!(cast->flags & CAST_QUIET)) {
        camera_play(blizzard_camera);
        vram_upload_tim(blizzard_texture);
    }
    return &blizzard_root_queue;
}

/* The shape of Junk (44). Family B. One controller stamps, bounces the targets and drops things on them. The things fall
   fast, bounce, and may change their mesh on every frame. The root ends by waiting for two files. */
#include "families.h"
#include "engine/streams.h"
#define CODE FUNCTION(0x6E5000)
#define DATA static AT(0x1354B7C)
#define STATE static AT(0x2545100)
#define SOUND ((const void *)0x1354B7C)

enum { CONTROL, SMOKE, ITEMS, STARS, QUEUES };
enum { BIG = 6 };
typedef struct { const void *meshes[3]; s16 count, puffs, spread, size; } Kind;
typedef struct { Task task; s16 c, first_kind; struct { Entity *entity; s16 rest, hop; } victims[MAX_TARGETS]; Vec middle; } Control;
typedef struct { Task task; Vec pos, v; s16 life, size; } Smoke;
typedef struct { Task task; Vec pos, v, turn, spin; const Kind *kind; s16 life, victim; } Item;
typedef struct { Task task; Vec pos; s16 delay, angle, speed, unused; u32 player[0x18]; } Star;
SIZE_IS(Star, 0x7C);

DATA Spindle plate = SPINDLE(0xB0B0C0, 260, 30), bone = SPINDLE(0xD0E0E0, 60, 300), ball = SPINDLE(0x4060D0, 170, 170);
DATA Skirt bucket = SKIRT(0x909090, 200, -300, 140), tub = SKIRT(0x60B0D0, 620, -260, 500);
DATA Cone fish[3] = {CONE(0xC09060, -420, 110, 0), CONE(0xC09060, -380, 130, 0), CONE(0xC09060, -340, 150, 0)};
DATA Cone clock[2] = {CONE(0x40A0C0, -200, 200, 0), CONE(0x40C0E0, -240, 190, 0)}, star_mesh = CONE(0x40F0F0, -20, 90, 0);
DATA Vec star_open[9] = {{220}, {50, 0, 50}, {0, 0, 220}, {-50, 0, 50}, {-220}, {-50, 0, -50}, {0, 0, -220}, {50, 0, -50}, {0, -40}};
DATA Kind kinds[7] = {
    {{&plate}, 1, 3, 0x400, 0x800},  {{&bone}, 1, 2, 0x400, 0x600}, {{fish, fish + 1, fish + 2}, 3, 2, 0x400, 0x600},
    {{&bucket}, 1, 4, 0x600, 0x800}, {{&ball}, 1, 3, 0x400, 0x800}, {{clock, clock + 1}, 2, 3, 0x600, 0x800},
    {{&tub}, 1, 8, 0x800, 0xC00},
};
DATA Sequence smoke_sequence = {13, 2, 0x15, 180, 14};
static const ElementTrack star_track = {0, {3, 2, 0, 2, 2}, KEY_LIST(
    KEY(0, POSITION, SPEED, 0, -130, 110), KEY(0, POSITION, ACCELERATION, 0, 15, -5), KEY(0, TURN, VALUE, 1024, 0, 0),
    KEY(0, TURN, SPEED, 0, 0, 330), KEY_ALL(0, MORPH, SPEED, 700), KEY_ALL(11, FADE, SPEED, 600))};
static const TrackSet star_set = {1, 18, &star_track};

STATE Master root_pool[1];
STATE Queue root_queue, queues[QUEUES];
STATE Cast *cast;
STATE u32 *cursor;

CODE u32 junk_smoke(Smoke *s) {
    billboard(&s->pos, s->size, -(s->size >> 2));
    sprite_end(sprite_begin(&smoke_sequence, 13 - s->life, 0), &cursor);
    vec_add(&s->pos, &s->v);
    return --s->life ? 0 : TASK_END;
}

/* The pool is small, and a burst takes what is left of it. */
CODE void junk_raise_smoke(const Vec *at, s32 count, s32 radius, s32 spread, s32 size) {
    for (Smoke *s; count-- && (s = spawn(&queues[SMOKE], junk_smoke));) {
        Vec out = on_circle(rand(), radius, 0);
        vec_set(&s->pos, at->x + out.x, 0, at->z + out.z), vec_set(&s->v, out.x / 8, -radius / 8, out.z / 8);
        s->life = 13, s->size = size + roll(spread);
    }
}

CODE void junk_star_element(TrackPlayer *player, ElementPose *pose, void *frame) {
    Cone *blend = memcpy(magic_buffer + 0x22000, &star_mesh, sizeof star_mesh);
    for (s32 i = 0; i < 9; i++) vec_mix(&blend->vertices[i], &star_mesh.vertices[i], &star_open[i], pose->morph);
    element_draw(pose, frame, blend, &cursor);
}

/* Eight alike players, in frames that turn about one point. */
CODE u32 junk_star(Star *s) {
    if (s->delay) return s->delay--, 0;
    Matrix frame;
    matrix_xyz(&(Vec){0, s->angle += s->speed, 0}, &frame), matrix_move_to(&frame, &s->pos), matrix_compose(&view, &frame, &frame);
    return tracks_play((TrackPlayer *)s->player, junk_star_element, &frame, 0) ? 0 : TASK_END;
}

CODE void junk_hit(Item *item) {
    Star *s;
    for (s32 k = 0; k < 8 && (s = spawn(&queues[STARS], junk_star)); k++) {
        s->pos = item->pos, s->delay = roll(4), s->angle = 512 * k + roll(200), s->speed = 30 + roll(50);
        ((TrackPlayer *)s->player)->set = &star_set;
    }
    damage(first_target(cast, 0) + item->victim);
    item->victim = -1, item->v.x = either_way(60), item->v.z = either_way(60), item->spin.x = either_way(160);
}

CODE u32 junk_item(Item *item) {
    const Kind *kind = item->kind;
    Matrix m;
    matrix_zyx(&item->turn, &m), load_seen(&m, &item->pos);
    MeshHeader *header = mesh_begin(kind->meshes[item->life % kind->count], item->life < 4 ? MESH_TRANSLUCENT : 0);
    if (item->life < 4) mesh_fade_to_black(header, (4 - item->life) << 10);
    mesh_end(header, &cursor);

    item->v.y += 50, vec_add(&item->pos, &item->v), vec_add(&item->turn, &item->spin);
    s32 floor = item->victim < 0 ? 0 : -entities[first_target(cast, 0)[item->victim].slot].size;
    if (item->pos.y > floor) {
        item->pos.y = floor, item->v.y /= -3;
        if (item->victim >= 0) junk_hit(item);
        else junk_raise_smoke(&item->pos, kind->puffs, 200, kind->spread, kind->size);
    }
    return --item->life ? 0 : TASK_END;
}

CODE void junk_drop(const Vec *above, s32 kind, s32 victim) {
    Item *item = spawn(&queues[ITEMS], junk_item);
    if (!item) return;
    vec_set(&item->pos, above->x, -4096, above->z);
    item->v.y = 800, item->life = 20, item->kind = &kinds[kind], item->victim = victim;
    if (kind != BIG) item->turn = any_angles(), item->spin.x = either_way(300), item->spin.y = either_way(300);
}

CODE u32 junk_control(Control *n) {
    s32 c = n->c++, count = cast->actions[0].target_count;
    if (c == 0) sound_play(SOUND, 0, 128);
    if (c < 30 && c % 7 == 1) {
        Vec foot;
        entity_anchor(&entities[cast->caster], c & 1 ? 0x17 : 0x15, 0, &foot);
        junk_raise_smoke(&foot, 4, 400, 0x800, ONE), camera_shake[1] = 150;
    }
    for (s32 i = 0, beat = (c + 4) % 7; i < count; i++) {
        Entity *entity = n->victims[i].entity;
        if (c == 62) junk_drop(&entity->pos, BIG, i);
        if (c < 3 || c > 37) continue;
        if (!beat) n->victims[i].hop = 150 + roll(250);
        entity->pos.y = n->victims[i].rest - (n->victims[i].hop * sine((beat + 1) * 2048 / 7) >> 12);
        if (beat == 6) junk_raise_smoke(&entity->pos, 3, 300, 0x400, 0x800);
    }
    if (c >= 15 && c <= 46 && c % 3 == 0) {
        Vec above = point_in(&n->middle, 2400);
        junk_drop(&above, (n->first_kind + c / 4) % 6, -1);
    }
    return c >= 100 ? TASK_END : 0;
}

CODE void junk_set_up(void) {
    queue_init(&queues[STARS], magic_buffer, sizeof(Star), 32), queue_init(&queues[ITEMS], magic_buffer + 0x1000, sizeof(Item), 16);
    queue_init(&queues[SMOKE], magic_buffer + 0x1400, sizeof(Smoke), 32);
    queue_init(&queues[CONTROL], magic_buffer + 0x1800, sizeof(Control), 1);
    Control *n = spawn(&queues[CONTROL], junk_control);
    n->first_kind = roll(6);
    for (s32 i = 0, count = cast->actions[0].target_count; i < count; i++) {
        Entity *entity = n->victims[i].entity = &entities[first_target(cast, 0)[i].slot];
        n->victims[i].rest = entity->pos.y, n->middle.x += entity->pos.x / count, n->middle.z += entity->pos.z / count;
    }
}

CODE u32 junk_root(Master *root) {
    s32 c = root->c++;
    cursor = (u32 *)(magic_buffer + 0x2000 + (root->odd ^= 1) * 0x10000);
    if (c == 1) junk_set_up();
    if (c >= 1 && c < 115) run_all(queues, QUEUES);
    if (c == 115) stream_request(0x168, magic_buffer + 0x2000), stream_request(0x169, magic_buffer + 0x2000);
    return c >= 115 && !stream_is_busy() ? TASK_END : 0;
}

CODE Queue *junk_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool), spawn(&root_queue, junk_root);
    return &root_queue;
}

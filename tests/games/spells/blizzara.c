/* The shape of Blizzara (103). Family B. One huge node is a state machine, and holds the shards that its pillars break
   into. They fly by floats, and bounce. Small nodes are glints that move first. Nothing tests draw-only. */
#include "real.h"
#define CODE FUNCTION(0x6D8000)

typedef struct { float x, y, z, vx, vy, vz; Vec turn, spin; s16 life, size; } Splinter;
typedef struct { Task task; s16 c, state, action, since; Vec pos; s16 heights[5], yaws[5]; Splinter splinters[50]; } Ice;
typedef struct { Task task; s16 c, size; Vec pos; float angle, radius; } Twinkle;

static const Cone pillar_mesh = CONE(0xF0D0A0, -1500, 260, 0);
static const Spindle splinter_mesh = SPINDLE(0xF0E0C0, 60, 130);
static const Sequence twinkle_sequence = {10, 1, 0x1C, 90, 0};

static CycleRoot root_pool[1];
static Queue root_queue, ices, twinkles;
static Cast *cast;
static u32 *cursor;

CODE u32 blizzara_twinkle(Twinkle *t) {
    t->angle += 170.5f, t->radius *= 0.9f, t->pos.y -= 45;
    Vec at = {t->pos.x + (s32)(cosine((s32)t->angle) * t->radius) / ONE, t->pos.y, t->pos.z + (s32)(sine((s32)t->angle) * t->radius) / ONE};
    billboard(&at, t->size, 0);
    SpriteHeader *header = sprite_begin(&twinkle_sequence, t->c >> 1, SPRITE_TINTED);
    set_grey(header->rgb, sine(t->c * 2048 / 20) >> 5);
    sprite_end(header, &cursor);
    return ++t->c >= 20 ? TASK_END : 0;
}

INLINE Vec foot_of(const Ice *ice, s32 k) { return (Vec){ice->pos.x + (cosine(819 * k) >> 3), 0, ice->pos.z + (sine(819 * k) >> 3)}; }

CODE void blizzara_draw_pillars(const Ice *ice, s32 fade, s32 shiver) {
    for (s32 k = 0; k < 5; k++) {
        Vec foot = foot_of(ice, k);
        if (ice->heights[k] <= 0) continue;
        foot.x += shiver;
        place_turned(matrix_zyx, 150, ice->yaws[k], &foot, ONE, ice->heights[k], ONE);
        MeshHeader *header = mesh_begin(&pillar_mesh, 3);
        mesh_fade_to_black(header, fade);
        mesh_end(header, &cursor);
    }
}

CODE s32 blizzara_splinters(Ice *ice) {
    s32 alive = 0;
    for (Splinter *s = ice->splinters; s < ice->splinters + COUNT(ice->splinters); s++) {
        if (s->life <= 0) continue;
        Matrix m;
        matrix_xyz(&s->turn, &m);
        place(&m, &(Vec){s->x, s->y, s->z}, s->size, s->size, s->size);
        mesh_end(mesh_begin(&splinter_mesh, 0), &cursor);
        s->x += s->vx, s->y += s->vy, s->z += s->vz, s->vy += 19.5f;
        if (s->y > 0) s->y = 0, s->vy *= -0.5f, s->vx *= 0.7f, s->vz *= 0.7f;
        s->turn.x += s->spin.x, s->turn.y += s->spin.y, s->turn.z += s->spin.z;
        if (--s->life < 6) s->size -= s->size >> 2;
        alive++;
    }
    return alive;
}

CODE u32 blizzara_ice(Ice *ice) {
    s32 state = ice->state;
    switch (state) {
    case 0:
        for (s32 k = 0; k < 5; k++) ice->heights[k] = -900 * k, ice->yaws[k] = rand() & 0xFFF;
        sound_play_at(&twinkle_sequence, 0, &ice->pos), ice->state++;
        break;
    case 1:
        for (s32 k = 0; k < 5; k++) ice->heights[k] += ice->heights[k] < 0 ? 900 : (5000 - ice->heights[k]) / 3;
        blizzara_draw_pillars(ice, 2400 - 150 * ice->since, 0);
        ice->state += ice->since == 15;
        break;
    case 2:
        blizzara_draw_pillars(ice, 0, 0);
        ice->state += ice->since == 4;
        break;
    case 3:
        blizzara_draw_pillars(ice, 0, (ice->since & 1 ? 6 : -6) * ice->since);
        ice->state += ice->since == 6;
        break;
    case 4:
        for (s32 i = 0; i < COUNT(ice->splinters); i++) {
            Vec foot = foot_of(ice, i % 5);
            ice->splinters[i] = (Splinter){foot.x, -150 * (i / 5) - 60, foot.z, (rand() & 255) - 128, -(rand() & 127), (rand() & 255) - 128,
                                           .life = 16 + (rand() & 15), .size = ONE + (rand() & 2047)};
            scatter(&ice->splinters[i].spin, 400);
        }
        screen_fade(0, 1, 4, 128), damage(first_target(cast, ice->action)), ice->state++;
        /* fall through */
    case 5:
        if (!blizzara_splinters(ice)) return TASK_END;
    }
    Twinkle *t = ice->c < 20 ? add_zeroed(&twinkles, blizzara_twinkle) : NULL;
    if (t) t->pos = ice->pos, t->pos.y = -(rand() & 511), t->size = 3000 + (rand() & 2047), t->angle = rand() & 0xFFF, t->radius = 1500;
    ice->c++, ice->since = state == ice->state ? ice->since + 1 : 0;
    return 0;
}

CODE u32 blizzara_root(CycleRoot *r) {
    cursor = (u32 *)(magic_buffer + (r->toggle ? 0x4000 : 0x24000));
    r->toggle = !r->toggle;
    if (!r->started) {
        queue_init(&ices, magic_buffer, sizeof(Ice), 3);
        queue_init(&twinkles, magic_buffer + 0x2000, sizeof(Twinkle), 40);
        r->started = 1;
    }
    if (r->c == 1 && r->action <= last_action(cast)) {
        Ice *ice = add_zeroed(&ices, blizzara_ice);
        ice->action = r->action++;
        entity_centre(&entities[first_target(cast, ice->action)->slot], &ice->pos);
    }
    s32 alive = queue_run(&ices) + queue_run(&twinkles);
    if (!alive && r->action > last_action(cast)) return TASK_END;
    if (++r->c >= 40) r->c = 0;
    return 0;
}

CODE Queue *blizzara_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool);
    queue_add(&root_queue, blizzara_root);
    return &root_queue;
}

/* The shape of Blizzaga (104). Family B, with six queues. An ice block of 320 triangles grows around the target, which is
   redrawn frozen, and then breaks from the bottom up: each triangle leaves the mesh and falls as a shard. */
#include "idioms.h"
#define CODE FUNCTION(0x6E0000)
#define DATA static AT(0x1312690)
#define STATE static AT(0x2543DF0)
#define SOUND ((const void *)0x1312690)

enum { AROUND = 20, LEVELS = 8, SHARDS = 2 * AROUND * LEVELS, TRAIL = 30, HEIGHT = 1700 };
enum { FREEZES, RIBBONS, SPIRALS, SPARKLES, MISTS, FLAKES, QUEUES };
enum { IN_BLOCK, FALLING, GONE };
typedef struct { Vec pos, v, turn, spin, corners[3]; s16 state, fade; } Shard;
typedef struct { Task task; s16 c, action; Entity *entity; Vec pos, block[(LEVELS + 1) * AROUND]; Shard shards[SHARDS]; } Freeze;
typedef struct { Vec edge[2]; u32 screen[2]; s32 depth[2]; s16 level, rise; } Rung;
typedef struct { Task task; s16 c, angle, speed, tilt, radius, count; Vec pos; Matrix m; Rung trail[TRAIL]; } Swirl;
typedef struct { Task task; s16 c, size; Vec pos, v, push; const void *parent; } Speck;

DATA Sequence mist_sequence = {16, 1, 0x1B, 260, 12}, flake_sequence = {8, 1, 0x1C, 40, 0}, sparkle_sequence = {10, 1, 0x1C, 50, -3};
DATA Skirt ring_mesh = SKIRT(0xF0D0B0, 500, -120, 420);
DATA Spindle flash_mesh = SPINDLE(0xFFF0E0, 600, 1300);
DATA Matrix sparkle_matrix = {{{ONE, 0, 0}, {0, ONE, 0}, {0, 0, ONE}}};

STATE Master root_pool[1];
STATE Queue root_queue, queues[QUEUES];
STATE Cast *cast;
STATE s32 flash;
STATE u32 *cursor;

INLINE u32 speck_move(Speck *s, s32 life) {
    vec_add(&s->v, &s->push), vec_add(&s->pos, &s->v);
    return ++s->c >= life ? TASK_END : 0;
}

/* It lives in its ribbon's space, and goes on reading that node after the ribbon has ended. */
CODE u32 blizzaga_sparkle(Speck *s) {
    Vec at;
    matrix_apply(s->parent, &s->pos, &at), matrix_move_to(&sparkle_matrix, &at), gte_matrix(&sparkle_matrix);
    sprite_end(sprite_begin(&sparkle_sequence, s->c, 0), &cursor);
    return speck_move(s, 10);
}

CODE u32 blizzaga_mist(Speck *s) { return flipbook(&mist_sequence, s->c, &s->pos, s->size, &cursor), speck_move(s, 16); }

CODE u32 blizzaga_flake(Speck *s) {
    const Freeze *f = s->parent;
    flipbook(&flake_sequence, s->c & 7, &s->pos, s->size, &cursor);
    if (f->c == 60) vec_set(&s->v, (s->pos.x - f->pos.x) / 5, -40, (s->pos.z - f->pos.z) / 5);
    return speck_move(s, 28);
}

/* Shifts the whole trail down by one and puts the new rung first, so a rung never keeps its address. */
CODE s32 blizzaga_trail(Swirl *s, const Vec *edges) {
    for (s32 i = TRAIL - 1; i > 0; i--) s->trail[i] = s->trail[i - 1];
    s->trail[0] = edges ? (Rung){{edges[0], edges[1]}, .level = 40, .rise = 50} : (Rung){{s->trail[1].edge[0], s->trail[1].edge[1]}};
    s->count = min(s->count + 1, TRAIL);
    gte_matrix(&s->m);
    s32 lit = 0;
    for (s32 i = 0; i < s->count; i++) {
        Rung *r = &s->trail[i], *before = r - 1;
        for (s32 side = 0; side < 2; side++) r->depth[side] = project_point(&r->edge[side], &r->screen[side]);
        r->level = clamp(r->level + r->rise, 0, 255), r->rise = max(r->rise - 16, -14), lit |= r->level;
        if (!i || !(r->level | before->level) || (r->depth[0] | r->depth[1] | before->depth[0] | before->depth[1]) < 0) continue;
        for (s32 k = 0; k < 4; k++) {
            const Rung *end = k < 2 ? before : r;
            cursor[1 + 2 * k] = end->level * 0x010100 | end->level / 2, cursor[2 + 2 * k] = end->screen[k & 1];
        }
        cursor[1] |= 0x3A000000;
        oracle_face(s->trail, s->c - i);
        link_with_depths(bucket_at(depth_buckets(), r->depth[0] >> 2, 2), cursor, before->depth[0], before->depth[1], r->depth[0], r->depth[1]);
        cursor = packet_end(cursor, 8);
    }
    return lit;
}

CODE u32 blizzaga_ribbon(Swirl *s) {
    s->m = identity, matrix_move_to(&s->m, &s->pos), matrix_compose(&view, &s->m, &s->m);
    s32 x = cosine(s->angle) * s->radius >> 12, z = sine(s->angle) * s->radius >> 12, y = -55 * s->c + (sine(s->tilt + 300 * s->c) >> 5);
    Vec edges[2] = {{x, y - 60, z}, {x, y + 60, z}};
    s32 lit = blizzaga_trail(s, s->c < 28 ? edges : NULL);
    Speck *k = s->c < 28 ? spawn(&queues[SPARKLES], blizzaga_sparkle) : NULL;
    if (k) k->parent = &s->m, k->pos = edges[0], k->push.y = 4, scatter(&k->v, 40);
    s->angle += s->speed, s->speed += 9, s->c++;
    return lit ? 0 : TASK_END;
}

/* Its whole trail also turns and swells. */
CODE u32 blizzaga_spiral(Swirl *s) {
    matrix_xyz(&(Vec){0, s->tilt, 0}, &s->m), matrix_scale(&s->m, &(Vec32){s->radius, ONE, s->radius});
    matrix_move_to(&s->m, &s->pos), matrix_compose(&view, &s->m, &s->m);
    s32 x = cosine(s->angle) >> 3, z = sine(s->angle) >> 3;
    Vec edges[2] = {{x, -70 * s->c, z}, {x * 5 / 4, -70 * s->c - 50, z * 5 / 4}};
    s32 lit = blizzaga_trail(s, s->c < 24 ? edges : NULL);
    s->angle += s->speed, s->tilt -= 110, s->radius += 160 - 7 * s->c, s->c++;
    return lit ? 0 : TASK_END;
}

INLINE const Vec *block_corner(const Freeze *f, s32 face, s32 corner) {
    s32 column = face / 2 % AROUND, level = face / 2 / AROUND, k = face & 1 ? 3 - corner : corner;
    return &f->block[(level + (k >> 1)) * AROUND + (column + (k & 1)) % AROUND];
}

CODE void blizzaga_grow(Freeze *f, s32 t) {
    for (s32 i = 0; i < COUNT(f->block); i++) {
        s32 level = i / AROUND, angle = i % AROUND * ONE / AROUND, radius = mix(150, 760 - 9 * level * level + i * 37 % 11 * 16, t);
        vec_set(&f->block[i], cosine(angle) * radius >> 12, -mix(40 * level, HEIGHT * level / LEVELS + i * 13 % 7 * 14, t), sine(angle) * radius >> 12);
    }
}

INLINE void ice_emit(const Freeze *f, s32 face, s32 fade) {
    for (s32 i = 0; i < 3; i++) {
        cursor[1 + 3 * i] = dimmed(0xD0A070 + 0x101010 * i, fade), cursor[2 + 3 * i] = gte.screen[i];
        cursor[3 + 3 * i] = (i & 1) * 31 | (i >> 1) * 31 << 8 | (i ? 0x37 : 0x3D40) << 16;
    }
    cursor[1] |= 0x36000000;
    oracle_face(f->block, face);
    link_projected(bucket_at(depth_buckets(), gte_order_three(), 2), cursor);
    cursor = packet_end(cursor, 9);
}

CODE void blizzaga_block(Freeze *f) {
    Matrix m = identity;
    load_seen(&m, &f->pos);
    for (s32 i = 0; i < SHARDS; i++) {
        if (f->shards[i].state != IN_BLOCK || !gte_triangle(block_corner(f, i, 0), block_corner(f, i, 1), block_corner(f, i, 2))) continue;
        if (gte_faces_front() && !polygon_is_off_screen(gte.screen, 3)) ice_emit(f, i, 0);
    }
}

/* A shard's corners are turned on the processor, and projected under the block's matrix. */
CODE void blizzaga_shards(Freeze *f) {
    Matrix m = identity;
    load_seen(&m, &f->pos);
    for (s32 i = 0; i < SHARDS; i++) {
        Shard *s = &f->shards[i];
        if (s->state == FALLING) {
            Vec at[3];
            s->v.y += 5, vec_add(&s->pos, &s->v), vec_add(&s->turn, &s->spin);
            matrix_xyz(&s->turn, &m), matrix_move_to(&m, &s->pos);
            for (s32 k = 0; k < 3; k++) matrix_apply(&m, &s->corners[k], &at[k]);
            if (gte_triangle(at, at + 1, at + 2) && !polygon_is_off_screen(gte.screen, 3)) ice_emit(f, i, s->fade);
            if ((s->fade += 170 + i % 5 * 20) >= ONE) s->state = GONE;
        } else if (s->state == IN_BLOCK && f->c >= 33 + i / 8 + (i * 7 & 3)) {
            const Vec *a = block_corner(f, i, 0), *b = block_corner(f, i, 1), *c = block_corner(f, i, 2), *all[] = {a, b, c};
            vec_set(&s->pos, (a->x + b->x + c->x) / 3, (a->y + b->y + c->y) / 3, (a->z + b->z + c->z) / 3);
            for (s32 k = 0; k < 3; k++) vec_set(&s->corners[k], all[k]->x - s->pos.x, all[k]->y - s->pos.y, all[k]->z - s->pos.z);
            vec_set(&s->v, s->pos.x / 24, -25, s->pos.z / 24), scatter(&s->v, 24), scatter(&s->spin, 500);
            s->state = FALLING;
        }
    }
}

CODE u32 blizzaga_freeze(Freeze *f) {
    s32 c = f->c++;
    flash = max(flash, min(min(c, 98 - c), 4) << 8);
    if (c == 0) sound_play_at(SOUND, 0, &f->pos);
    Swirl *s = c < 3 ? spawn(&queues[RIBBONS], blizzaga_ribbon) : NULL;
    if (s) s->pos = f->pos, s->angle = 1365 * c, s->speed = 170, s->radius = 850, s->tilt = rand() & 0xFFF;
    s = c < 2 ? spawn(&queues[SPIRALS], blizzaga_spiral) : NULL;
    if (s) s->pos = f->pos, s->angle = 2048 * c, s->speed = -330, s->radius = 3500;

    if (c >= 8 && c < 68) {
        f->entity->flags |= ENTITY_HIDDEN;
        for (s32 bone = 0; bone < DRAWN_BONES; bone++) {
            Vec v[4];
            u32 iced = 0;
            for (s32 i = 0; i < 4; i++) body_vertex(f->entity, bone, i, &v[i]), iced |= (v[i].y > 300 - 30 * c) << i;
            gte_matrix(&view), limb_draw(f->entity, bone, v, iced);
        }
    }
    if (c == 68) f->entity->flags &= ~ENTITY_HIDDEN, damage(first_target(cast, f->action));
    if (c >= 28 && c <= 31) blizzaga_grow(f, (c - 27) << 10);
    if (c >= 28) blizzaga_block(f);
    if (c >= 33) blizzaga_shards(f);
    oracle_face(NULL, 0);
    if (c >= 31 && c <= 40) {
        s32 size = 3000 + sine((c - 31) * 110);
        place_turned(matrix_xyz, 0, 90 * c, &(Vec){f->pos.x, -HEIGHT / 2, f->pos.z}, size, ONE, size);
        mesh_with_fade(&flash_mesh, (c - 31) * 409, &cursor);
    }
    if (c >= 46 && c <= 70) {
        s32 size = ONE + 3 * sine((c - 46) * 42);
        place_turned(matrix_xyz, 0, -40 * c, &f->pos, size, ONE, size);
        mesh_with_fade(&ring_mesh, (c - 46) * 163, &cursor);
    }
    for (s32 n = 0; n < 2 && c >= 28 && c <= 43; n++) {
        Speck *k = spawn(&queues[MISTS], blizzaga_mist);
        if (!k) break;
        s32 angle = rand() & 0xFFF;
        k->pos = f->pos, k->size = 3000 + roll(2500);
        vec_set(&k->v, cosine(angle) >> 5, -8, sine(angle) >> 5), vec_set(&k->push, -k->v.x / 18, 0, -k->v.z / 18);
    }
    for (s32 n = 0; n < 2 && c >= 38 && c <= 68; n++) {
        Speck *k = spawn(&queues[FLAKES], blizzaga_flake);
        if (k) k->parent = f, k->pos = f->pos, k->pos.y -= 1200, k->size = 3000 + roll(3000), k->push.y = 2, scatter(&k->pos, 1300);
    }
    return c >= 98 ? TASK_END : 0;
}

CODE u32 blizzaga_root(Master *r) {
    static const s16 sizes[QUEUES][2] = {{sizeof(Freeze), 2}, {sizeof(Swirl), 6}, {sizeof(Swirl), 4}, {sizeof(Speck), 96}, {sizeof(Speck), 64}, {sizeof(Speck), 96}};
    cursor = (u32 *)(magic_buffer + ((r->odd ^= 1) ? 0x18928 : 0x28928)), flash = 0;
    if (r->c == 1 && !r->started) {
        for (s32 i = 0, at = 0; i < QUEUES; at += sizes[i][0] * sizes[i][1], i++) queue_init(&queues[i], magic_buffer + at, sizes[i][0], sizes[i][1]);
        r->started = 1;
    }
    if (r->c == 1 && r->action <= last_action(cast)) {
        Entity *entity = target_of(cast, r->action);
        s32 busy = 0;
        for (const Task *t = queues[FREEZES].head; t; t = t->next) busy |= ((const Freeze *)t)->entity == entity;
        Freeze *f = busy ? NULL : spawn(&queues[FREEZES], blizzaga_freeze);
        if (f) f->action = r->action++, f->entity = entity, entity_anchor(entity, 0xF1, 0, &f->pos), f->pos.y = 0;
        else r->c = 0;
    }
    s32 alive = r->action <= last_action(cast);
    for (s32 i = 0; i < QUEUES && r->started; i++) alive += queue_run(&queues[i]);
    screen_flash(flash, 0);
    if (++r->c >= 50) r->c = 0;
    return alive ? 0 : TASK_END;
}

CODE Queue *blizzaga_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool);
    queue_add(&root_queue, blizzaga_root);
    return &root_queue;
}

/* The shape of Blade Shot (12). Family B. The root flies a blade out and back and draws most of the impact itself.
   After-images stand still and fade, two born in each frame, so that they look like one thing that moves. */
#include "idioms.h"
#define CODE FUNCTION(0x6E8AE0)
#define DATA static AT(0x1362800)
#define STATE static AT(0x2545188)
#define SOUND ((const void *)0x1362800)

typedef struct { Task task; s16 c, t; u32 odd; Vec from, to, pos, last, swerve, hit, turn; } Blade;
typedef struct { Task task; s16 c, strength; Vec pos, turn; } Image;
typedef struct { Task task; s16 c, life; const Sequence *sequence; Vec pos, v, push, heading; } Chip;

DATA Spindle blade_mesh = SPINDLE(0xD0D0E0, 380, 40), image_mesh = SPINDLE(0xF09060, 380, 20);
DATA Skirt ring_mesh = SKIRT(0xE0C080, 300, -40, 420);
DATA Skirt wings[2] = {SKIRT(0xF0E0A0, 60, -100, 30), SKIRT(0xA0E0F0, 60, -100, 30)};
DATA Vec wing_keys[2][16] = {{RING(60, -100), RING(30, 0)}, {RING(520, -1300), RING(140, -200)}};
DATA Sequence hit_sequence = {5, 3, 0x16, 200, 60, 30}, spark_sequence = {15, 1, 0x16, 70, -3}, glint_sequence = {13, 2, 0x17, 90, 0},
              streak_sequence = {13, 1, 0x17, 60, 0};

STATE Blade root_pool[1];
STATE Image image_pool[16];
STATE Chip chip_pool[64];
STATE Queue root_queue, images, chips;
STATE Cast *cast;
STATE u32 arenas[2][0x2000], *cursor;

CODE void blade_shot_turn(const Vec *turn, Matrix *m) {
    s32 s = sine(turn->z), c = cosine(turn->z), sy = sine(turn->y), cy = cosine(turn->y);
    matrix_about_x(turn->x, m);
    matrix_compose(&(Matrix){{{c, -s, 0}, {s, c, 0}, {0, 0, ONE}}}, m, m);
    matrix_compose(&(Matrix){{{cy, 0, sy}, {0, ONE, 0}, {-sy, 0, cy}}}, m, m);
}

/* An ease that is fastest in the middle of the flight: a cube root, by Newton's method. */
CODE s32 blade_shot_ease(s32 t) {
    long double x = (t - 2048) / 2048.0L, root = x < 0 ? -1 : 1;
    for (s32 i = 0; i < 12; i++) root = (2 * root + x / (root * root)) / 3;
    return 2048 + (s32)(1536 * x + 512 * root);
}

/* Its own renderer: shaded triangles that fade towards blue. */
CODE u32 blade_shot_image(Image *image) {
    Matrix m;
    blade_shot_turn(&image->turn, &m), load_seen(&m, &image->pos);
    s32 fade = ONE - (image->strength * (8 - image->c) >> 3);
    for (s32 f = 0; f < image_mesh.count; f++) {
        const Face *face = &image_mesh.faces[f];
        const Vec *v = image_mesh.vertices;
        if (!gte_triangle(face_corner(v, face, 0), face_corner(v, face, 1), face_corner(v, face, 2))) continue;
        if (!gte_faces_front() || polygon_is_off_screen(gte.screen, 3)) continue;
        for (s32 i = 0; i < 3; i++)
            cursor[1 + 2 * i] = fade_colour(i == 2 ? 0 : face->colour, (const u8[3]){0, 0, 48}, fade), cursor[2 + 2 * i] = gte.screen[i];
        cursor[1] |= 0x32000000;
        oracle_face(&image_mesh, f);
        link_projected(bucket_at(depth_buckets(), gte_order_three(), 2), cursor);
        cursor = packet_end(cursor, 6);
    }
    return ++image->c >= 8 ? TASK_END : 0;
}

INLINE u32 chip_move(Chip *chip) {
    vec_add(&chip->v, &chip->push), vec_add(&chip->pos, &chip->v);
    return ++chip->c >= chip->life ? TASK_END : 0;
}

CODE u32 blade_shot_chip(Chip *chip) {
    flipbook(chip->sequence, chip->c, &chip->pos, chip->sequence == &spark_sequence ? 0xC00 : 0x800, &cursor);
    return chip_move(chip);
}

/* A sprite that is stretched, and rolled to point where it was thrown, as the camera sees that. */
CODE u32 blade_shot_streak(Chip *chip) {
    Vec seen, at;
    matrix_rotate(&view, &chip->heading, &seen), seen.z = 0, normalise_short(&seen, &seen);
    matrix_apply(&view, &chip->pos, &at);
    gte_matrix(&(Matrix){{{3 * seen.x, -seen.y / 3, 0}, {3 * seen.y, seen.x / 3, 0}, {0, 0, ONE}}, 0, {at.x, at.y, at.z}});
    sprite_end(sprite_begin(chip->sequence, chip->c, SPRITE_ADDITIVE), &cursor);
    return chip_move(chip);
}

CODE void blade_shot_throw(void *tick, const Sequence *sequence, const Vec *from, s32 bearing, s32 speed) {
    Chip *chip = spawn(&chips, tick);
    if (!chip) return;
    s32 polar = 500 + roll(787), out = sine(polar) * speed >> 12;
    chip->sequence = sequence, chip->life = sequence->frames, chip->pos = *from;
    vec_set(&chip->v, cosine(bearing) * out >> 12, sine(bearing) * out >> 12, cosine(polar) * speed >> 12);
    chip->heading = chip->v;
    vec_set(&chip->push, -chip->v.x / 16, 3 - chip->v.y / 16, -chip->v.z / 16);
}

CODE void blade_shot_impact(const Blade *b, s32 age) {
    Matrix m;
    oracle_object(NULL, 2);
    if (age < 4) flipbook(&hit_sequence, age, &b->hit, 0x1800, &cursor);
    for (s32 k = 0; k < 2; k++) {
        s32 own = age - 2 * k, size = 1000 + sine(own * 51) * 3;
        if (own < 0 || own >= 20) continue;
        oracle_object(NULL, 3 + k);
        blade_shot_turn(&(Vec){1024, b->turn.y, k ? 300 : -300}, &m);
        place(&m, &b->hit, size, ONE, size);
        mesh_with_fade(&ring_mesh, own * 204, &cursor);
    }
    for (s32 k = 0; k < 4 && age < 20; k++) {
        Skirt *wing = &wings[k >> 1];
        s32 t = sine(age * (k & 2 ? 40 : 51)), lean = k & 2 ? 0x11C : 0x71;
        for (s32 i = 0; i < 16 && !(k & 1); i++) vec_mix(&wing->vertices[i], &wing_keys[0][i], &wing_keys[1][i], t);
        oracle_object(NULL, 5 + k);
        blade_shot_turn(&(Vec){0, b->turn.y, k & 1 ? lean : -lean}, &m), load_seen(&m, &b->hit);
        mesh_with_fade(wing, (age - 10) * 409, &cursor);
    }
    for (s32 k = 0; k < 2 && age < 10; k++) {
        s32 bearing = rand() & 0xFFF;
        blade_shot_throw(blade_shot_chip, &spark_sequence, &b->hit, bearing, 60 + roll(80));
    }
    for (s32 k = 0; k < 5 && age <= 4 && !(age & 1); k++) {
        blade_shot_throw(blade_shot_chip, &glint_sequence, &b->hit, 787 * k + 200 * age, 130);
        blade_shot_throw(blade_shot_streak, &streak_sequence, &b->hit, 787 * k + 200 * age + 390, 210);
    }
}

CODE void blade_shot_fly(Blade *b) {
    Entity *caster = &entities[cast->caster];
    if (b->c == 32) {
        b->hit = b->from = b->pos, b->t = 0, caster->hidden_parts |= 0x80;
        vec_set(&b->swerve, b->pos.x - b->last.x, 0, b->pos.z - b->last.z);
        damage(first_target(cast, 0));
    }
    b->last = b->pos;
    if (b->c < 32) {
        u16 mode = x87_enter();
        s32 t = blade_shot_ease(b->t += 0x80);
        x87_leave(mode);
        vec_mix(&b->pos, &b->from, &b->to, t);
        b->pos.x += sine(b->t / 2) / 3, b->pos.y -= sine(b->t / 2) / 6;
        b->turn.x += 0x1A0, b->turn.z -= 0x20;
    } else {
        s32 age = b->c - 31, out = age * (30 - age);
        entity_anchor(caster, 7, 0, &b->to), b->to.y -= 600;
        vec_mix(&b->pos, &b->from, &b->to, b->t += ONE / 30);
        b->pos.x += b->swerve.x * out / 30, b->pos.z += b->swerve.z * out / 30;
        b->turn.x += 0x210;
    }
    Matrix m;
    blade_shot_turn(&b->turn, &m);
    Matrix flat = m;
    load_seen(&m, &b->pos);
    oracle_object(NULL, 0), mesh_end(mesh_begin(&blade_mesh, 0), &cursor);
    flat.m[1][0] = flat.m[1][1] = flat.m[1][2] = 0;
    load_seen(&flat, &(Vec){b->pos.x, 0, b->pos.z});
    oracle_object(NULL, 1), mesh_with_fade(&blade_mesh, 3400, &cursor);

    for (s32 k = 0; k < 2; k++) {
        Image *image = spawn(&images, blade_shot_image);
        if (!image) break;
        image->pos = b->pos, image->turn = b->turn, image->strength = min(b->c, 8) << 9;
        if (!k) image->turn.x -= 136;
    }
}

CODE u32 blade_shot_root(Blade *b) {
    cursor = arenas[b->odd ^= 1];
    if (b->c == 5 || b->c == 60) sound_play_at(SOUND, 0, &b->pos);
    if (b->c < 62) blade_shot_fly(b);
    if (b->c == 62) entities[cast->caster].hidden_parts &= ~0x80;
    if (b->c >= 32 && b->c < 54) blade_shot_impact(b, b->c - 32);
    oracle_object(NULL, 9);
    if (b->c >= 60 && b->c < 65) flipbook(&hit_sequence, b->c - 60, &(Vec){b->pos.x, b->pos.y + 100, b->pos.z}, ONE, &cursor);
    s32 alive = queue_run(&images);
    alive += queue_run(&chips);
    return b->c++ >= 65 && !alive ? TASK_END : 0;
}

CODE Queue *blade_shot_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(images, image_pool), QUEUE_INIT(chips, chip_pool);
    Blade *b = spawn(&root_queue, blade_shot_root);
    entity_anchor(&entities[cast->caster], 7, 0, &b->from), entity_centre(target_of(cast, 0), &b->to);
    b->pos = b->from;
    Vec32 way = {b->to.x - b->from.x, 0, b->to.z - b->from.z}, axis;
    normalise(&way, &way);
    b->turn.y = angle_between(&(Vec32){0, 0, ONE}, &way, &axis);
    if (axis.y < 0) b->turn.y = -b->turn.y;
    return &root_queue;
}

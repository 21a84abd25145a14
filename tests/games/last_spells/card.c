/* The shape of Card (182), when it succeeds. Family A. Twelve blades turn about the target; twelve glints rise and leave
   still trails in one array; a card spins up fast, and is drawn again through each of its last five matrices. */
#include "../more_spells/idioms.h"
#define CODE FUNCTION(0x5C9FE0)
#define DATA static AT(0xD3ABC0)
#define STATE static AT(0x2304220)
#define SOUND ((const void *)0xD3ABC0)

enum { IMAGES = 5, GLINTS = 12 };
typedef MESH_OF(8, 12) Slab;
typedef MESH_OF(6, 4) Blade;
typedef struct { s32 used; Matrix matrix; } Image;

#define QUAD(colour, a, b, c, d) FACE(colour, a, b, c), FACE(colour, d, c, b)
#define SHEET(z) {-300, -400, z}, {300, -400, z}, {-300, 400, z}, {300, 400, z}
#define BLADE(x, z, h) {6 * 8, 0, {{x, 0, z}, {x - z / 5, 0, z + x / 5}, {x, -h / 2, z}, {x - z / 6, -h / 2, z + x / 6}, {x, -h, z}, \
    {x - z / 16, -h, z + x / 16}}, 4, {QUAD(0x60A0C0, 0, 1, 2, 3), QUAD(0x305060, 2, 3, 4, 5)}}
#define FOUR_BLADES(x, z, h) BLADE((x), (z), (h)), BLADE(-(z), (x), (h + 250)), BLADE(-(x), -(z), (h - 150)), BLADE((z), -(x), (h + 90))
DATA Sequence glint_sequence = {14, 2, 0x12, 210, -11}, sparkle_sequence = {16, 1, 0x13, 90, -3};
DATA Slab card_mesh = {8 * 8, 0, {SHEET(-12), SHEET(12)}, 12,
                       {QUAD(0x909090, 0, 1, 2, 3), QUAD(0x507090, 5, 4, 7, 6), QUAD(0x707070, 4, 5, 0, 1), QUAD(0x707070, 2, 3, 6, 7),
                        QUAD(0x707070, 4, 0, 6, 2), QUAD(0x707070, 1, 5, 3, 7)}};
DATA Blade blade_meshes[12] = {FOUR_BLADES(1500, 0, 1400), FOUR_BLADES(1200, 700, 1900), FOUR_BLADES(800, 1400, 1100)};
DATA Skirt ring_mesh = SKIRT(0x70B0D0, 1300, -20, 1900);
DATA u32 twinkle[8] = {0x808080, 0x4080A0, 0x206080, 0x80A0A0, 0xA08040, 0x806020, 0x6040A0, 0x404040};

STATE Root root_pool[1];
STATE Node pool[100];
STATE Mote trails[120], sparkles[MOTES];
STATE Image images[IMAGES];
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 *cursor;

/* Their colours jump through a table. */
CODE u32 card_sparkles(Node *n) {
    s32 alive = 0;
    SpriteHeader *header = sprite_begin(&sparkle_sequence, 0, SPRITE_TINTED);
    for (Mote *m = sparkles; m < sparkles + MOTES; m++) {
        if (!m->owner) continue;
        billboard(&m->pos, m->size, -(m->size >> 4));
        header->frame = m->age, *(u32 *)header->rgb = twinkle[m->age % 8];
        oracle_object(m, 0), sprite_draw(header, &cursor);
        if (draw_only()) continue;
        vec_add(&m->pos, &m->v), vec_drag(&m->v, 4);
        if (++m->age >= sparkle_sequence.frames) m->owner = 0;
        else alive++;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    for (s32 k = 0; k < 3 && n->c <= 14; k++) {
        Mote *m = mote_take(sparkles, 1);
        if (m) m->pos = n->pos, scatter(&m->pos, n->scale), m->size = 2000 + roll(2400), m->v.y = -30 - roll(70);
    }
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

CODE u32 card_ring(Node *n) {
    place_turned(matrix_zyx, 0, n->angle, &n->pos, n->scale, n->scale, n->scale);
    mesh_with_fade(&ring_mesh, max(n->c < 8 ? 16 - n->c : n->c - 18, 8) * 256, &cursor);
    if (draw_only()) return 0;
    n->angle += n->spin, n->scale += n->step, n->step += n->step / 32;
    return ++n->c >= 34 ? TASK_END : 0;
}

/* It grows upwards, and later closes on the axis. `extra` is its height and its wait. */
CODE u32 card_blade(Node *n) {
    if (still_waiting(&n->extra[1])) return 0;
    place_turned(matrix_zyx, 0, n->angle, &n->pos, n->scale, n->extra[0], n->scale);
    mesh_with_fade(&blade_meshes[n->index], 0, &cursor);
    if (draw_only()) return 0;
    n->angle += n->spin;
    if (n->c < 10) n->extra[0] += 400;
    if (n->c >= 14) n->scale -= n->step;
    return ++n->c >= 24 ? TASK_END : 0;
}

/* `index` is its bit in the trails' owners, and `extra` its wait and the last frame on which it leaves a trail. */
CODE u32 card_glint(Node *n) {
    if (still_waiting(&n->extra[0])) return 0;
    s32 alive = 0;
    SpriteHeader *header = sprite_begin(&glint_sequence, n->c, SPRITE_ADDITIVE);
    if (n->c < 8) billboard(&n->pos, n->scale, -(n->scale >> 3)), sprite_draw(header, &cursor);
    for (Mote *m = trails; m < trails + COUNT(trails); m++) {
        if (!(m->owner & n->index)) continue;
        billboard(&m->pos, m->size, -(m->size >> 4));
        header->frame = m->age, oracle_object(m, 0), sprite_draw(header, &cursor);
        if (draw_only()) continue;
        if (++m->age >= glint_sequence.frames) m->owner = 0;
        else alive++;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    s32 wanted = n->c <= n->extra[1] ? 3 : 0;
    for (Mote *m = trails; m < trails + COUNT(trails) && wanted; m++) {
        if (m->owner) continue;
        *m = (Mote){n->index, 0, 6, n->scale / 2 + roll(n->scale / 2), n->pos}, oracle_birth(m);
        scatter(&m->pos, 80), m->pos.y -= --wanted * n->step / 3, alive++;
    }
    n->pos.y -= n->step, n->step -= n->step / 10;
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

/* It records its matrix first, even under draw-only, so the fifth image lies on the card itself. */
CODE u32 card_card(Node *n) {
    Image *now = &images[n->c % IMAGES];
    Matrix m;
    matrix_zyx(&(Vec){0, n->angle, 0}, &now->matrix), matrix_move_to(&now->matrix, &n->pos);
    matrix_scale(&now->matrix, &(Vec32){n->scale, n->scale, n->scale}), now->used = 1;
    MeshHeader *header = mesh_begin(&card_mesh, 0);
    if (n->c >= 22) header->flags = MESH_TRANSLUCENT, mesh_fade_to_black(header, (n->c - 22) * 512);
    matrix_compose(&view, &now->matrix, &m), gte_matrix(&m);
    if (n->c < 30) cursor = draw_mesh(header, depth_buckets(), 2, cursor);
    header->flags = MESH_TRANSLUCENT;
    for (s32 k = 0; k < min(IMAGES, 35 - n->c); k++) {
        const Image *image = &images[(max(n->c - 1, 0) + IMAGES - k) % IMAGES];
        if (!image->used) break;
        matrix_compose(&view, &image->matrix, &m), gte_matrix(&m), mesh_fade_to_black(header, 0xC00 + 16 * k * (k + 1));
        oracle_object(NULL, 1 + k), cursor = draw_mesh(header, depth_buckets(), 2, cursor);
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    n->angle += n->spin, n->spin -= n->spin / 16;
    if (n->c >= 16) n->pos.y -= n->step;
    return ++n->c >= 35 ? TASK_END : 0;
}

/* It draws nothing. `extra` holds the target's colour. */
CODE u32 card_vanish(Node *n) {
    Entity *target = target_of(cast, 0);
    u32 colour = *(u32 *)n->extra;
    target->colour = (colour & 0xFF000000) | dimmed(colour, sine(n->c * 1024 / 6));
    if (draw_only() || ++n->c < 6) return 0;
    target->colour = colour, target->flags |= ENTITY_HIDDEN;
    return TASK_END;
}

INLINE Node *add(void *tick, const Vec *pos, s32 spin, s32 scale, s32 step) {
    Node *n = spawn(&queue, tick);
    return n->pos = *pos, n->spin = spin, n->scale = scale, n->step = step, n;
}

CODE u32 card_director(Node *d) {
    if (draw_only()) return 0;
    Entity *target = target_of(cast, 0);
    s32 c = d->c++, size = clamp(target->size, 0x600, 0x1100);
    if (c == 0) entity_centre(target, &d->pos);
    Vec feet = {d->pos.x, 0, d->pos.z};
    if (c == 1) {
        add(card_sparkles, &d->pos, 0, size, 0), add(card_ring, &feet, 50, size, 14), add(card_ring, &feet, -80, size * 3 / 4, 0);
        for (s32 k = 0; k < COUNT(blade_meshes); k++) {
            Node *n = add(card_blade, &feet, 70 + roll(90), size, size / 11);
            n->index = k, n->extra[0] = 200, n->extra[1] = roll(8);
        }
        sound_play_at(SOUND, 0, &d->pos);
    }
    if (c == 20) *(u32 *)add(card_vanish, &feet, 0, 0, 0)->extra = target->colour;
    for (s32 k = 0; k < GLINTS && c == 24; k++) {
        Node *n = add(card_glint, &d->pos, 0, 3000 + roll(1500), 0);
        scatter(&n->pos, size * 2 / 3), n->index = 1 << k, n->step = 130 + roll(120), n->extra[0] = roll(6), n->extra[1] = n->extra[0] + 5;
    }
    if (c == 26) memset(images, 0, sizeof images), add(card_card, &d->pos, 900, ONE, 70);
    if (c <= 8 || c >= 57) screen_flash(min(c, 65 - c) * 256, 0);
    if (c == 64) damage(first_target(cast, 0)), target->flags &= ~ENTITY_HIDDEN;
    return c >= 65 ? TASK_END : 0;
}

CODE u32 card_root(Root *root) {
    cursor = (u32 *)(magic_buffer + (root->counter++ & 1) * 0xC000);
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *card_init(Cast *context) {
    cast = context;
    memset(trails, 0, sizeof trails), memset(sparkles, 0, sizeof sparkles);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, card_root), queue_add(&queue, card_director);
    return &root_queue;
}

/* The shape of Acid (170). Family A. A blob steps along the samples of a curve; where it lands a mesh morphs, puddles spread
   and the target is redrawn melting. Two tasks share the drops, whose flipbooks run at half speed. */
#include "idioms.h"
#define CODE FUNCTION(0x5DC930)
#define DATA static AT(0xD68DF8)
#define STATE static AT(0x23AF820)
#define SOUND ((const void *)0xD68DF8)

enum { SAMPLES = 28, DRIPS = 1, SPLASH = 2 };
typedef MESH_OF(33, 56) Mound;

DATA Sequence blob_sequence = {10, 2, 0x1D, 420, 0}, drip_sequence = {10, 1, 0x1D, 110, -4};
DATA Mound mound = {33 * 8, 0, {RING(90, -620), RING(200, -480), RING(260, -220), RING(340, 0), {0, -680, 0}}, 56,
                    {TOP(0x40D080, 32, 0), BAND(0x40C070, 0, 8), BAND(0x40B060, 8, 16), BAND(0x40A050, 16, 24)}};
DATA Vec slumped[33] = {RING(260, -40), RING(520, -190), RING(700, -90), RING(820, 0), {0, -20, 0}};
DATA Cone puddle_mesh = CONE(0x30B060, -10, 380, 0);
DATA u8 drip_counts[13] = {9, 7, 6, 5, 4, 4, 3, 3, 2, 2, 1, 1, 1};

STATE Root root_pool[1];
STATE Node pool[100];
STATE Mote drops[MOTES];
STATE Vec curve[SAMPLES], landing;
STATE Mound blended;
STATE Matrix mouth;
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 *cursor;

/* `angle` is the sample it has reached, and `spin` its speed. Four sprites trail one sample apart. */
CODE u32 acid_blob(Node *n) {
    for (s32 k = 0; k < 4 && n->angle >= k; k++) {
        oracle_object(NULL, k);
        if (n->angle - k < SAMPLES) flipbook(&blob_sequence, n->c % 6, &curve[n->angle - k], 2 * (n->scale - 0x70 * k), &cursor);
    }
    if (draw_only()) return 0;
    n->c++, n->angle += n->spin;
    if (n->spin > 2) n->spin--;
    return n->angle > 31 ? TASK_END : 0;
}

/* Half way through its life it changes to the effect's own renderer, which scrolls the texture inside a window. */
CODE u32 acid_mound(Node *n) {
    blended = mound;
    for (s32 i = 0; i < COUNT(slumped); i++) vec_mix(&blended.vertices[i], &mound.vertices[i], &slumped[i], sine(32 * n->c));
    place_turned(matrix_xyz, 0, n->angle, &n->pos, n->scale, n->scale, n->scale);
    if (n->c < 16) mesh_with_fade(&blended, (n->c - 8) * 300, &cursor);
    for (s32 f = 0; n->c >= 16 && f < blended.count; f++) {
        const Face *face = &blended.faces[f];
        const Vec *v = blended.vertices;
        if (!gte_triangle(face_corner(v, face, 0), face_corner(v, face, 1), face_corner(v, face, 2)) || polygon_is_off_screen(gte.screen, 3)) continue;
        cursor[1] = 0xE2000210, cursor[2] = 0x26000000 | dimmed(face->colour, 2400 + (n->c - 16) * 105), cursor[9] = 0xE2000000;
        for (s32 i = 0; i < 3; i++) cursor[3 + 2 * i] = gte.screen[i], cursor[4 + 2 * i] = (u16)(face->uv[i] + (14 * n->c % 128 << 8));
        cursor[4] |= face->palette << 16, cursor[6] |= (face->page + 0x20) << 16;
        oracle_face(&blended, f);
        link_projected(bucket_at(depth_buckets(), gte_order_three(), 2), cursor);
        cursor = packet_end(cursor, 9);
    }
    if (draw_only()) return 0;
    if (n->c < 8) n->scale += n->step, n->step >>= 1;
    return ++n->c >= 32 ? TASK_END : 0;
}

CODE u32 acid_puddle(Node *n) {
    if (still_waiting(&n->index)) return 0;
    place_turned(matrix_xyz, 0, n->angle, &n->pos, n->scale, ONE, n->scale);
    mesh_with_fade(&puddle_mesh, max(n->c, 8) << 8, &cursor);
    if (draw_only()) return 0;
    n->scale += n->step, n->step -= n->step / 6;
    return ++n->c >= 16 ? TASK_END : 0;
}

CODE u32 acid_drips(Node *n) {
    s32 alive = 0;
    for (Mote *d = drops; d < drops + MOTES; d++) {
        if (!(d->owner & DRIPS)) continue;
        oracle_object(d, 0), flipbook(&drip_sequence, d->age / 2, &d->pos, d->size, &cursor);
        if (draw_only()) continue;
        d->v.y += 14, vec_add(&d->pos, &d->v);
        if (d->pos.y > 0) d->pos.y = 0, d->v.y = -d->v.y * 5 / 8, d->v.x = either_way(30), d->v.z = either_way(30);
        if (++d->age >= 20) d->owner = 0;
        else alive++;
    }
    if (draw_only()) return 0;
    for (s32 k = 0; n->c < COUNT(drip_counts) && k < drip_counts[n->c]; k++) {
        Mote *d = mote_take(drops, DRIPS);
        if (!d) break;
        d->size = 0x700 + roll(0xA00), d->pos = landing;
        d->pos.x += either_way(700), d->pos.y -= 100 + roll(300), d->pos.z += either_way(700), d->v.y = 20 + roll(50);
    }
    return n->c++ >= 4 && !alive ? TASK_END : 0;
}

/* Its drops live in the space of the caster's mouth, and do not go through the billboard routine. */
CODE u32 acid_splash(Node *n) {
    s32 alive = 0;
    SpriteHeader *header = sprite_begin(&blob_sequence, 0, SPRITE_TINTED);
    for (Mote *d = drops; d < drops + MOTES; d++) {
        if (!(d->owner & SPLASH)) continue;
        Vec at;
        matrix_apply(&mouth, &d->pos, &at), matrix_apply(&view, &at, &at);
        gte_matrix(&(Matrix){{{d->size}, {0, d->size}, {0, 0, d->size}}, 0, {at.x, at.y, at.z}});
        header->frame = 4 + d->age / 2, set_grey(header->rgb, min(128, (11 - d->age) * 16));
        oracle_object(d, 0), sprite_draw(header, &cursor);
        if (draw_only()) continue;
        vec_add(&d->pos, &d->v), vec_drag(&d->v, 2);
        if (++d->age >= 11) d->owner = 0;
        else alive++;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    for (s32 k = 0; k < 16 && !n->c; k++) {
        Mote *d = mote_take(drops, SPLASH);
        if (!d) break;
        s32 angle = rand() & 0xFFF, speed = 50 + roll(70);
        vec_set(&d->v, cosine(angle) * speed >> 12, sine(angle) * speed >> 12, 60 + roll(80)), d->size = 500 + roll(400);
    }
    return n->c++ >= 4 && !alive ? TASK_END : 0;
}

/* Vertices sink by their nearness to the landing point, and spread once they reach the floor. */
CODE u32 acid_melt(Node *n) {
    Entity *target = target_of(cast, 0);
    s32 amount = n->c <= 28 ? 81 * n->c : max(2268 - 364 * (n->c - 28), 0);
    target->flags |= ENTITY_HIDDEN;
    frame_cursor = draw_shadow(target, depth_buckets(), 2, frame_cursor);
    for (s32 bone = 0; bone < DRAWN_BONES; bone++) {
        Vec v[4];
        for (Vec *p = v; p < v + 4; p++) {
            body_vertex(target, bone, p - v, p);
            s32 y = p->y + amount * max(1400 - magnitude(p->x - landing.x) - magnitude(p->z - landing.z), 100) / 4000;
            if (y > 0) p->x += (p->x - target->pos.x) * y / 400, p->z += (p->z - target->pos.z) * y / 400;
            p->y = min(y, max(p->y, 0));
        }
        gte_matrix(&view), limb_draw(target, bone, v, 0);
    }
    if (draw_only() || ++n->c < 35) return 0;
    target->flags &= ~ENTITY_HIDDEN;
    return TASK_END;
}

CODE void acid_lay_curve(void) {
    Vec control[4];
    entity_anchor(&entities[cast->caster], 0xF0, 0x600, control), control->y -= 700;
    entity_centre(target_of(cast, 0), &landing);
    landing.x += either_way(350), landing.y = 0, landing.z += either_way(350), control[3] = landing;
    for (s32 k = 1; k < 3; k++) vec_mix(&control[k], control, &landing, k * ONE / 3), control[k].y -= 650 + roll(400);
    for (s32 i = 0; i < SAMPLES; i++) {
        Vec p[4] = {control[0], control[1], control[2], control[3]};
        for (s32 left = 3; left > 0; left--)
            for (s32 k = 0; k < left; k++) vec_mix(&p[k], &p[k], &p[k + 1], i * ONE / (SAMPLES - 1));
        curve[i] = p[0];
    }
    aim(&control[0], &control[1], &mouth);
}

CODE u32 acid_director(Node *d) {
    if (draw_only()) return 0;
    Node *n;
    if (d->c == 1) acid_lay_curve(), spawn(&queue, acid_splash), sound_play(SOUND, 0, 128);
    if (d->c == 2) n = spawn(&queue, acid_blob), n->spin = 5, n->scale = 0x300 + roll(0x50);
    for (s32 k = 0; k < 4 && d->c == 13; k++) {
        n = spawn(&queue, acid_puddle), n->pos = landing, n->index = roll(6) + k;
        n->pos.x += either_way(800), n->pos.z += either_way(800), n->angle = roll(ONE), n->scale = 0xA00 + roll(0x600), n->step = n->scale / 4;
    }
    if (d->c == 13) spawn(&queue, acid_melt);
    if (d->c == 14) {
        n = spawn(&queue, acid_mound), n->pos = landing, n->angle = roll(ONE), n->scale = 0xB00 + roll(0x400), n->step = n->scale / 2;
        spawn(&queue, acid_drips);
    }
    if (d->c == 46) damage(first_target(cast, 0));
    return ++d->c > 55 ? TASK_END : 0;
}

CODE u32 acid_root(Root *root) {
    cursor = (u32 *)(magic_buffer + (root->counter++ & 1) * 0x8000);
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *acid_init(Cast *context) {
    cast = context;
    memset(drops, 0, sizeof drops);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, acid_root), queue_add(&queue, acid_director);
    return &root_queue;
}

/* The shape of Degenerator (174). Family A, and long. The caster is drawn five more times through its past poses; rings turn
   in the camera's own space; two vortices open, and the target is spun and pulled into them. */
#include "idioms.h"
#define CODE FUNCTION(0x5D45A0)
#define DATA static AT(0xD59460)
#define STATE static AT(0x2394208)
#define SOUND ((const void *)0xD59460)

enum { GHOSTS = 5, SPARKLE = 1, DEBRIS = 2 };
typedef struct { s32 valid; Matrix bones[DRAWN_BONES]; } Pose;
typedef MESH_OF(32, 48) Funnel;

DATA Sequence flicker_sequence = {4, 2, 0x1F, 260, 0}, mote_sequence = {12, 1, 0x1F, 70, -3};
DATA Spindle core_mesh = SPINDLE(0x803060, 900, 900);
DATA Skirt pulse_mesh = SKIRT(0xC06090, 800, -60, 950), band_mesh = SKIRT(0x904070, 1500, -10, 2100);
DATA Funnel vortex_mesh = {32 * 8, 0, {RING(1500, 0), RING(900, 120), RING(450, 420), RING(90, 1100)}, 48,
                           {BAND(0x603050, 0, 8), BAND(0x503048, 8, 16), BAND(0x402838, 16, 24)}};
DATA u32 ghost_colours[GHOSTS] = {0x705060, 0x604050, 0x483040, 0x302030, 0x201020};

STATE Root root_pool[1];
STATE Node pool[100];
STATE Mote motes[MOTES];
STATE Pose poses[GHOSTS];
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 *cursor;

/* It records a pose even under draw-only. The caster sways, since the still scene's does not move by itself. */
CODE u32 degenerator_ghosts(Node *n) {
    Entity *caster = &entities[cast->caster];
    Bone *bones = caster->anim.model->skeleton->bones;
    Pose kept, *now = &poses[n->c % GHOSTS];
    Matrix sway;
    matrix_xyz(&(Vec){0, sine(130 * n->c) / 6, 0}, &sway), sway.t = (Vec32){sine(190 * n->c) / 9, -magnitude(sine(95 * n->c)) / 14, 0};
    for (s32 i = 0; i < DRAWN_BONES; i++) kept.bones[i] = bones[i].matrix, matrix_compose(&sway, &bones[i].matrix, &now->bones[i]);
    now->valid = 1;
    u32 colour = caster->colour;
    for (s32 k = 0; k < min(GHOSTS, 66 - n->c); k++) {
        const Pose *pose = &poses[(n->c + GHOSTS - k) % GHOSTS];
        if (!pose->valid) continue;
        for (s32 i = 0; i < DRAWN_BONES; i++) bones[i].matrix = pose->bones[i];
        caster->colour = ghost_colours[k], oracle_object(NULL, k);
        frame_cursor = draw_model(caster, caster->anim.model, depth_buckets(), 4, frame_cursor);
    }
    for (s32 i = 0; i < DRAWN_BONES; i++) bones[i].matrix = kept.bones[i];
    caster->colour = colour;
    return !draw_only() && ++n->c >= 66 ? TASK_END : 0;
}

CODE u32 degenerator_sparkles(Node *n) {
    s32 alive = 0;
    for (Mote *m = motes; m < motes + MOTES; m++) {
        if (m->owner != SPARKLE) continue;
        oracle_object(m, 0), flipbook(&mote_sequence, m->age, &m->pos, m->size, &cursor);
        if (draw_only()) continue;
        m->pos.y += m->v.y, m->v.y -= m->v.y / 4;
        if (++m->age >= mote_sequence.frames) m->owner = 0;
        else alive++;
    }
    if (draw_only()) return 0;
    for (s32 k = 0; k < 3 && n->c <= 56; k++) {
        Mote *m = mote_take(motes, SPARKLE);
        if (m) m->pos = n->pos, scatter(&m->pos, 500), m->size = 2000 + roll(2500), m->v.y = -60 - roll(90);
    }
    return n->c++ >= 4 && !alive ? TASK_END : 0;
}

/* It spirals inwards: v holds an angle, a radius and a height. It is drawn far to near, so the order changes as it turns. */
CODE u32 degenerator_debris(Node *n) {
    Mote *order[MOTES];
    s32 count = 0;
    for (Mote *m = motes; m < motes + MOTES; m++) {
        if (m->owner != DEBRIS) continue;
        Vec seen;
        vec_set(&m->pos, cosine(m->v.x) * m->v.y >> 12, m->v.z, sine(m->v.x) * m->v.y >> 12), vec_add(&m->pos, &n->pos);
        matrix_apply(&view, &m->pos, &seen), m->pos.pad = seen.z;
        s32 at = count++;
        for (; at && order[at - 1]->pos.pad < seen.z; at--) order[at] = order[at - 1];
        order[at] = m;
    }
    for (s32 i = 0; i < count; i++) {
        Mote *m = order[i];
        oracle_object(m, 0), flipbook(&mote_sequence, m->age, &m->pos, m->size, &cursor);
        if (draw_only()) continue;
        m->v.x += 120 + 25 * m->age, m->v.y -= m->v.y / 7, m->v.z -= m->v.z / 5;
        if (++m->age >= mote_sequence.frames) m->owner = 0;
    }
    if (draw_only()) return 0;
    for (s32 k = 0; k < 8 && n->c < 8; k++) {
        Mote *m = mote_take(motes, DEBRIS);
        if (m) m->v.x = roll(ONE), m->v.y = 900 + roll(700), m->v.z = either_way(600), m->size = 3000 + roll(2000);
    }
    return n->c++ >= 4 && !count ? TASK_END : 0;
}

CODE u32 degenerator_core(Node *n) {
    place_turned(matrix_xyz, 0, n->angle, &n->pos, n->scale, n->scale, n->scale);
    mesh_with_fade(&core_mesh, (4 - n->c) << 10, &cursor);
    if (draw_only()) return 0;
    n->scale -= 0x1E;
    return ++n->c >= 30 ? TASK_END : 0;
}

/* A new size and place on every frame. */
CODE u32 degenerator_flicker(Node *n) {
    Vec at = n->pos;
    vec_add(&at, &(Vec){n->angle, n->spin, 0});
    oracle_birth(n), oracle_object(n, 0), flipbook(&flicker_sequence, n->c & 3, &at, n->scale, &cursor);
    if (draw_only()) return 0;
    n->scale = 2500 + roll(4000), n->angle = either_way(120), n->spin = either_way(120);
    return ++n->c >= 30 ? TASK_END : 0;
}

CODE u32 degenerator_pulse(Node *n) {
    Matrix m;
    Vec seen;
    matrix_about_x(1024, &m), matrix_scale(&m, &(Vec32){n->scale, n->scale, n->scale});
    matrix_apply(&view, &n->pos, &seen), matrix_move_to(&m, &seen), gte_matrix(&m);
    mesh_with_fade(&pulse_mesh, n->c * 409, &cursor);
    if (draw_only()) return 0;
    n->scale += n->step;
    return ++n->c >= 10 ? TASK_END : 0;
}

INLINE s32 faded_ends(s32 c, s32 life) { return ONE - (min(min(c + 1, life - c), 8) << 9); }

/* Fixed to the screen: the view plays no part. */
CODE u32 degenerator_screen_ring(Node *n) {
    Matrix m;
    matrix_zyx(&(Vec){1024, 0, n->angle}, &m), matrix_scale(&m, &(Vec32){n->scale, n->scale, n->scale});
    m.t = (Vec32){0, 0, 1400}, gte_matrix(&m);
    mesh_with_fade(&band_mesh, faded_ends(n->c, 80), &cursor);
    if (draw_only()) return 0;
    n->angle += n->spin;
    return ++n->c >= 80 ? TASK_END : 0;
}

CODE u32 degenerator_target_ring(Node *n) {
    s32 size = 3 * n->scale + (sine(n->c * 260) >> 4);
    place_turned(matrix_xyz, 10 * n->spin, n->angle, &n->pos, size, size, size);
    mesh_with_fade(&band_mesh, faded_ends(n->c, 60), &cursor);
    if (draw_only()) return 0;
    n->angle += n->spin;
    return ++n->c >= 60 ? TASK_END : 0;
}

/* Its colour steps through a cycle, and every face has the same UVs. */
CODE u32 degenerator_vortex(Node *n) {
    s32 size = n->scale * sine(min(min(n->c + 1, 54 - n->c), 16) << 6) >> 11;
    place_turned(matrix_xyz, n->index, n->angle, &n->pos, size, size, size);
    Face look = {0, {0}, {0x0000, 0x003F, 0x3F00}, 0x3B00, 0x5F};
    for (s32 f = 0; f < vortex_mesh.count; f++) {
        const Face *face = &vortex_mesh.faces[f];
        const Vec *v = vortex_mesh.vertices;
        if (!gte_triangle(face_corner(v, face, 0), face_corner(v, face, 1), face_corner(v, face, 2))) continue;
        if (!gte_faces_front() || polygon_is_off_screen(gte.screen, 3)) continue;
        oracle_face(&vortex_mesh, f);
        cursor = emit_triangle(&look, 0x26402040 + n->c % 12 * 0x080004, bucket_at(depth_buckets(), gte_order_three(), 2), cursor);
    }
    if (draw_only()) return 0;
    n->angle += n->spin;
    return ++n->c >= 54 ? TASK_END : 0;
}

/* Redraws the hidden target, wrung about the vortex's axis and shrinking into its middle. */
CODE u32 degenerator_swallow(Node *n) {
    Entity *target = target_of(cast, 0);
    target->flags |= ENTITY_HIDDEN;
    s32 t = n->c * n->c * 2;
    for (s32 bone = 0; bone < DRAWN_BONES; bone++) {
        Vec v[4];
        for (Vec *p = v; p < v + 4; p++) {
            body_vertex(target, bone, p - v, p);
            s32 x = p->x - n->pos.x, z = p->z - n->pos.z, angle = t * (n->spin + p->y - n->pos.y) >> 10;
            s32 s = sine(angle), c = cosine(angle);
            vec_set(p, n->pos.x + ((x * c + z * s) >> 12), p->y, n->pos.z + ((z * c - x * s) >> 12));
            vec_mix(p, p, &n->pos, t);
        }
        gte_matrix(&view), limb_draw(target, bone, v, 0);
    }
    if (draw_only() || ++n->c < 45) return 0;
    target->flags &= ~ENTITY_HIDDEN;
    return TASK_END;
}

INLINE Node *part(const Node *parent, void *tick, s32 scale, s32 spin) {
    Node *n = spawn(&queue, tick);
    n->pos = parent->pos, n->scale = n->step = scale, n->spin = spin;
    return n;
}

CODE u32 degenerator_director(Node *d) {
    if (draw_only()) return 0;
    const Entity *target = target_of(cast, 0);
    s32 c = d->c++;
    if (c <= 32 || c >= 172) screen_flash(c <= 32 ? c << 6 : max(180 - c, 0) << 8, 0);
    if (c == 1) sound_play(SOUND, 0, 128), entity_centre(&entities[cast->caster], &d->pos);
    if (c == 9) memset(poses, 0, sizeof poses), part(d, degenerator_ghosts, 0, 0);
    if (c == 10) part(d, degenerator_sparkles, 0, 0);
    if (c == 68) d->pos.y -= 0x50, part(d, degenerator_core, 0x700, 0), part(d, degenerator_flicker, ONE, 0);
    if (c >= 68 && c <= 98 && c % 3 == 1) part(d, degenerator_pulse, 0x1C0, 0);
    if (c == 90) part(d, degenerator_screen_ring, 0x2E0, 0x10), part(d, degenerator_screen_ring, 0x360, -0x20);
    if (c == 100) entity_centre(target, &d->pos);
    for (s32 k = 0; k < 2; k++) {
        if (c == 100) part(d, degenerator_target_ring, target->size / 2, k ? -0x14 : 0x14);
        if (c == 120) part(d, degenerator_vortex, target->size * 2, k ? 0x3C : 0x28)->index = 0x800 * k;
    }
    if (c == 130) part(d, degenerator_swallow, 0, rand() & 1 ? 0x400 : 0x800);
    if (c == 159) part(d, degenerator_debris, 0, 0);
    if (c == 175) damage(first_target(cast, 0));
    return c >= 181 ? TASK_END : 0;
}

CODE u32 degenerator_root(Root *root) {
    cursor = (u32 *)(magic_buffer + (root->counter++ & 1) * 0xC000);
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *degenerator_init(Cast *context) {
    cast = context;
    memset(motes, 0, sizeof motes);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, degenerator_root), queue_add(&queue, degenerator_director);
    return &root_queue;
}

/* The shape of Suicide (180). Family A. Four tasks share one array by type. Streaks rush into the caster, which is redrawn with
   a flat copy over each face, and then bursts into three shells, sparks and smoke. */
#include "common.h"
#define CODE FUNCTION(0x5CC840)
#define DATA static AT(0xD413B8)
#define STATE static AT(0x2307D98)
#define SOUND ((const void *)0xD445B4)

enum { STREAK = 1, SPARK = 2, SMOKE = 4, FUSE = 8 };

DATA Sequence spark_sequence = {12, 1, 0x1D, 130, -5}, smoke_sequence = {12, 2, 0x1E, 330, 22};
DATA Cone streak_mesh = CONE(0x60C0F0, -700, 40, 0);

STATE Root root_pool[1];
STATE Node pool[100];
STATE Mote motes[MOTES];
STATE TUBE_OF(8, 16) ball;
STATE TUBE_OF(3, 24) disc;
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 *cursor;

/* The copy goes one bucket nearer. Both come from the frame's packets. */
CODE u32 suicide_glow(Node *n) {
    static const u8 faces[LIMB_FACES][3] = {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}};
    Entity *caster = &entities[cast->caster];
    caster->flags |= ENTITY_HIDDEN;
    for (s32 bone = 0; bone < DRAWN_BONES && n->c < 24; bone++) {
        Vec corners[4];
        for (s32 i = 0; i < 4; i++) body_vertex(caster, bone, i, &corners[i]);
        gte_matrix(&view);
        for (s32 f = 0; f < LIMB_FACES; f++) {
            if (!gte_triangle(&corners[faces[f][0]], &corners[faces[f][1]], &corners[faces[f][2]]) || !gte_faces_front()) continue;
            s32 uv = 16 * f | 32 * bone << 8, order = gte_order_three();
            Polygon layers[2] = {{0x24, {0}, {uv, uv + 15, uv + 0x1F00}, 0x3C00, 0x0A, {caster->colour & 0xFFFFFF}},
                                 {0x22, .colours = {grey(12 * min(n->c, 16))}}};
            for (s32 i = 0; i < 2; i++) {
                oracle_object(caster, bone), oracle_face(faces, 2 * f + i);
                polygon_link(link_projected, bucket_at(depth_buckets(), max(order - 4 * i, 0), 2), &layers[i], gte.screen, &frame_cursor);
            }
        }
    }
    return !draw_only() && ++n->c > 24 ? TASK_END : 0;
}

CODE u32 suicide_streaks(Node *n) {
    MeshHeader *header = mesh_begin(&streak_mesh, 0x33);
    s32 alive = 0;
    EACH_MOTE(m, motes, STREAK) {
        streak_draw(header, m, ONE, (m->age - 2) * 1024, &cursor);
        if (lives_on(m, 6)) m->size -= m->size >> 4, vec_add(&m->pos, &m->v), vec_drag(&m->v, 2), alive++;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    NEW_MOTES(m, motes, STREAK, n->c <= 4 ? 6 : 0) m->size = 0xE00 + roll(0x600), launch(m, &n->pos, 1200, 2000, -400, 240);
    return ++n->c >= 6 && !alive ? TASK_END : 0;
}

/* Draws and moves the sprites of one type. Returns how many are left. */
INLINE s32 sprites_run(s32 type, const Sequence *sequence) {
    s32 alive = 0;
    EACH_MOTE(m, motes, type) {
        flipbook(sequence, m->age, &m->pos, m->size, &cursor);
        if (lives_on(m, sequence->frames)) vec_add(&m->pos, &m->v), vec_drag(&m->v, 2), alive++;
    }
    return alive;
}

CODE u32 suicide_sparks(Node *n) {
    s32 alive = sprites_run(SPARK, &spark_sequence);
    if (draw_only()) return 0;
    NEW_MOTES(m, motes, SPARK, n->c <= 7 ? 7 : 0) m->size = 0x800 + roll(0x1000), launch(m, &n->pos, 400, 600, 290, 250);
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

CODE u32 suicide_smoke(Node *n) {
    s32 alive = sprites_run(SMOKE, &smoke_sequence);
    if (draw_only()) return 0;
    NEW_MOTES(m, motes, SMOKE, n->c <= 13 ? 2 : 0) m->size = 0xA00 + roll(0xF00), m->pos = point_in(&n->pos, 1200);
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

CODE u32 suicide_fuse(Node *n) {
    const Entity *caster = &entities[cast->caster];
    s32 alive = sprites_run(FUSE, &spark_sequence);
    if (draw_only()) return 0;
    NEW_MOTES(m, motes, FUSE, n->c <= 12 ? 3 : 0) {
        s32 along = roll(ONE), bone = roll(caster->anim.model->skeleton->count);
        m->size = 0x500 + 8 * n->c + roll(0x500), entity_anchor(caster, bone, along, &m->pos), scatter(&m->pos, 200);
    }
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

/* `index` is 1 for the disc, which lasts two frames longer than the balls. */
CODE u32 suicide_shell(Node *n) {
    s32 age = n->c - 2 * n->index;
    place_turned(matrix_zyx, 0, n->angle, &n->pos, n->scale, n->scale, n->scale);
    mesh_with_fade(n->index ? (void *)&disc : &ball, (age - 8) * 512, &cursor);
    if (draw_only()) return 0;
    n->angle += n->spin, n->spin -= n->spin >> 4, n->scale += n->step, n->step -= n->step / 7, n->c++;
    return age >= 15 ? TASK_END : 0;
}

INLINE Node *add(void *tick, const Node *parent) {
    Node *n = spawn(&queue, tick);
    return n->pos = parent->pos, n;
}

INLINE Node *add_shell(const Node *parent, s32 growth, s32 spin) {
    Node *n = add(suicide_shell, parent);
    return n->scale = n->step = growth, n->spin = spin, n->angle = roll(ONE), n;
}

CODE u32 suicide_director(Node *d) {
    if (draw_only()) return 0;
    if (d->c == 1) add(suicide_fuse, d), sound_play(SOUND, 0, 128);
    if (d->c == 15) entity_centre(&entities[cast->caster], &d->pos), add(suicide_streaks, d);
    if (d->c == 16) add(suicide_glow, d);
    if (d->c == 27) add_shell(d, 0x580, 0)->index = 1, add(suicide_sparks, d);
    if (d->c == 28) add_shell(d, 460, 60 + roll(110)), add_shell(d, 870, -80 - roll(130)), add(suicide_smoke, d);
    if (d->c == 38) damage(first_target(cast, 0));
    if (++d->c <= 50) return 0;
    entities[cast->caster].flags &= ~ENTITY_HIDDEN;
    return TASK_END;
}

CODE u32 suicide_root(Root *root) {
    cursor = (u32 *)(magic_buffer + (root->counter++ & 1) * 0xC000);
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *suicide_init(Cast *context) {
    cast = context, TUBE_JOIN(ball, 0x3C, 0x3080F0), TUBE_JOIN(disc, 0x3C, 0x70C0F0);
    for (s32 i = 0; i < 8; i++) ring_fill(ball.vertices[i], 16, sine(128 + 256 * i) / 4, cosine(128 + 256 * i) / 4);
    for (s32 i = 0; i < 3; i++) ring_fill(disc.vertices[i], 24, 800 + 220 * i, i == 1 ? -60 : 0);
    memset(motes, 0, sizeof motes);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, suicide_root), queue_add(&queue, suicide_director);
    return &root_queue;
}

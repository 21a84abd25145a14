/* The shape of Sticky Web (153). Family A. A thread swings from side to side as it climbs the target, and trails a sheet
   that is sampled anew from its last five places. A cocoon is cut off at the thread's height by a clipping renderer. */
#include "../more_spells/idioms.h"
#define CODE FUNCTION(0x609640)
#define DATA static AT(0xDBB190)
#define STATE static AT(0x243A4D8)
#define SOUND ((const void *)0xDBB190)

enum { HISTORY = 5, SAMPLES = 16, SPIT = 1, FLUFF = 2 };
typedef MESH_OF(50, 96) Cocoon;
typedef struct { s32 valid; Vec ends[2]; } Strand;

DATA Sequence puff_sequence = {12, 1, 0x18, 90, 9};
/* Its rings lean, as wound thread does. */
#define WINDING(r, y) {r, y - 70, 0}, {r * 7 / 10, y - 40, r * 7 / 10}, {0, y + 10, r}, {-r * 7 / 10, y + 55, r * 7 / 10}, {-r, y + 70, 0}, \
    {-r * 7 / 10, y + 35, -r * 7 / 10}, {0, y - 5, -r}, {r * 7 / 10, y - 50, -r * 7 / 10}
DATA Cocoon cocoon_mesh = {50 * 8, 0, {WINDING(330, -780), WINDING(560, -480), WINDING(680, -160), WINDING(700, 160), WINDING(590, 480),
                                       WINDING(380, 780), {0, -960, 0}, {0, 950, 0}}, 96,
                           {TOP(0x909898, 48, 0), BAND(0x909898, 0, 8), BAND(0x909898, 8, 16), BAND(0x909898, 16, 24), BAND(0x909898, 24, 32),
                            BAND(0x909898, 32, 40), BOTTOM(0x909898, 49, 40)}};
DATA Spindle burst_mesh = SPINDLE(0x708080, 1100, 1300);

STATE Root root_pool[1];
STATE Node pool[100];
STATE Mote motes[MOTES];
STATE Strand history[HISTORY];
STATE Vec samples[2][SAMPLES], mouth, centre, tip;
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 *cursor;

/* A Catmull-Rom spline through `count` points, at even steps. */
CODE void sticky_web_sample(const Vec *points, s32 count, Vec *out) {
    for (s32 k = 0; k < SAMPLES; k++) {
        s32 at = k * (count - 1) * ONE / (SAMPLES - 1), i = at >> 12, t = at & 0xFFF;
        for (s32 axis = 0; axis < 3; axis++) {
            s32 p[4];
            for (s32 j = 0; j < 4; j++) p[j] = (&points[clamp(i + j - 1, 0, count - 1)].x)[axis];
            s32 sum = (3 * (p[1] - p[2]) + p[3] - p[0]) * t >> 12;
            sum = (sum + 2 * p[0] - 5 * p[1] + 4 * p[2] - p[3]) * t >> 12;
            (&out[k].x)[axis] = p[1] + ((sum + p[2] - p[0]) * t >> 13);
        }
    }
}

/* Each piece of the sheet is drawn twice with the same corners, the second time black at the caster's side. */
CODE void sticky_web_sheet(void) {
    for (s32 k = 0; k < SAMPLES - 2; k++) {
        if (!gte_triangle(&samples[0][k], &samples[0][k + 1], &samples[1][k])) continue;
        u32 screen[4] = {gte.screen[0], gte.screen[1], gte.screen[2]};
        project_point(&samples[1][k + 1], &screen[3]);
        for (s32 layer = 0; layer < 2; layer++) {
            Polygon p = {POLYGON | POLYGON_QUAD | POLYGON_SHADED | POLYGON_TRANSLUCENT};
            for (s32 i = 2 * layer; i < 4; i++) p.colours[i] = dimmed(0x203040, max(k + (i & 1) - 1, 0) * ONE / 14);
            s32 words = polygon_write(cursor, &p, screen, 0x3A);
            oracle_object(NULL, 1 + layer), oracle_face(samples, k);
            link_projected(bucket_at(depth_buckets(), gte_order_four(), 2), cursor);
            cursor = packet_end(cursor, words);
        }
    }
}

/* It moves the tip, which the cocoon reads, and records it even under draw-only. `pos.y` is its height. */
CODE u32 sticky_web_thread(Node *n) {
    matrix_rotate(&entities[cast->caster].matrix, &(Vec){-600 * sine(n->angle) >> 12, 0, 0}, &tip);
    vec_add(&tip, &centre), tip.y = n->pos.y;
    history[n->c % HISTORY] = (Strand){1, {mouth, tip}};

    gte_matrix(&view), gte_triangle(&mouth, &tip, &tip);
    cursor[1] = 0x52808080, cursor[2] = gte.screen[0], cursor[3] = 0x808080, cursor[4] = gte.screen[1];
    link_projected(bucket_at(depth_buckets(), gte_order_three(), 2), cursor);
    cursor = packet_end(cursor, 4);

    Vec points[2][HISTORY];
    s32 count = 0;
    for (; count < min(HISTORY, 30 - n->c); count++) {
        const Strand *strand = &history[(n->c + HISTORY - count) % HISTORY];
        if (!strand->valid) break;
        points[0][count] = strand->ends[0], points[1][count] = strand->ends[1];
    }
    if (count > 1) sticky_web_sample(points[0], count, samples[0]), sticky_web_sample(points[1], count, samples[1]), sticky_web_sheet();
    if (draw_only()) return 0;
    if (n->c < 25) n->angle += 0x380, n->pos.y -= 60;
    return ++n->c >= 30 ? TASK_END : 0;
}

/* Where an edge meets the level. A vertex's fourth word is its UV. */
INLINE Vec crossing(const Vec *a, const Vec *b, s32 level) {
    Vec v;
    s32 t = (level - a->y) * ONE / (b->y - a->y);
    vec_mix(&v, a, b, t), v.pad = mix(a->pad & 0xFF, b->pad & 0xFF, t) | mix((u16)a->pad >> 8, (u16)b->pad >> 8, t) << 8;
    return v;
}

/* Draws what lies below the level, from both sides. A face grows from a tip through a quad into the whole triangle. */
CODE void sticky_web_clip(s32 level) {
    for (s32 f = 0; f < cocoon_mesh.count; f++) {
        const Face *face = &cocoon_mesh.faces[f];
        Vec v[3], kept[4];
        s32 cut = 0, count = 0;
        for (s32 i = 0; i < 3; i++) v[i] = *face_corner(cocoon_mesh.vertices, face, i), v[i].pad = face->uv[i], cut |= (v[i].y <= level) << i;
        if (!gte_triangle(&v[0], &v[1], &v[2]) || cut == 7) continue;
        for (s32 i = 0; i < 3; i++) {
            if (!(cut >> i & 1)) kept[count++] = v[i];
            if ((cut >> i ^ cut >> (i + 1) % 3) & 1) kept[count++] = crossing(&v[i], &v[(i + 1) % 3], level);
        }
        const Vec *corners[4] = {&kept[0], &kept[1], &kept[count - 1], &kept[2]};
        gte_triangle(corners[0], corners[1], corners[2]);
        u32 screen[4] = {gte.screen[0], gte.screen[1], gte.screen[2]};
        if (count == 4) project_point(corners[3], &screen[3]);
        Polygon p = {POLYGON | POLYGON_TEXTURED | (count == 4 ? POLYGON_QUAD : 0), .palette = face->palette, face->page, {face->colour}};
        for (s32 i = 0; i < count; i++) p.uv[i] = corners[i]->pad;
        s32 words = polygon_write(cursor, &p, screen, 0);
        oracle_object(NULL, cut), oracle_face(&cocoon_mesh, f);
        link_projected(bucket_at(depth_buckets(), count == 4 ? gte_order_four() : gte_order_three(), 2), cursor);
        cursor = packet_end(cursor, words);
    }
}

CODE u32 sticky_web_cocoon(Node *n) {
    place_turned(matrix_zyx, 0, n->angle, &n->pos, n->scale, n->scale, n->scale);
    if (n->c < 30) sticky_web_clip((tip.y - n->pos.y) * ONE / n->scale);
    else if (n->c < 37) mesh_end(mesh_begin(&cocoon_mesh, 0), &cursor);
    else mesh_with_fade(&cocoon_mesh, (n->c - 37) * 512, &cursor);
    return !draw_only() && ++n->c >= 45 ? TASK_END : 0;
}

CODE u32 sticky_web_burst(Node *n) {
    place_turned(matrix_zyx, 0, n->angle, &n->pos, n->scale, n->scale, n->scale);
    mesh_with_fade(&burst_mesh, (n->c - 6) * 512, &cursor);
    if (draw_only()) return 0;
    n->scale += n->step, n->step -= n->step / 7;
    return ++n->c >= 14 ? TASK_END : 0;
}

/* Draws and steps one owner's puffs. Returns how many live on. */
INLINE s32 puffs_run(s32 owner) {
    s32 alive = 0;
    SpriteHeader *header = sprite_begin(&puff_sequence, 0, SPRITE_ADDITIVE);
    for (Mote *m = motes; m < motes + MOTES; m++) {
        if (m->owner != owner) continue;
        billboard(&m->pos, m->size, -(m->size >> 4));
        header->frame = m->age, oracle_object(m, 0), sprite_draw(header, &cursor);
        if (draw_only()) continue;
        vec_add(&m->pos, &m->v);
        if (owner == FLUFF) vec_drag(&m->v, 4);
        if (++m->age >= puff_sequence.frames) m->owner = 0;
        else alive++;
    }
    scratch_free(sizeof *header);
    return alive;
}

CODE u32 sticky_web_spit(Node *n) {
    s32 alive = puffs_run(SPIT);
    if (draw_only()) return 0;
    Mote *m = n->c <= 22 ? mote_take(motes, SPIT) : NULL;
    if (m) {
        normalise_short(&(Vec){centre.x - mouth.x, 0, centre.z - mouth.z}, &m->v), vec_mix(&m->v, &(Vec){0}, &m->v, 5 + roll(5));
        m->size = 0xB00 + roll(0x500), m->pos = mouth, scatter(&m->pos, 50), m->v.y = either_way(10);
    }
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

CODE u32 sticky_web_fluff(Node *n) {
    s32 alive = puffs_run(FLUFF);
    if (draw_only()) return 0;
    for (s32 k = 0; k < 8 && n->c <= 8; k++) {
        Mote *m = mote_take(motes, FLUFF);
        if (m) m->size = 0xD00 + roll(0x900), m->pos = centre, scatter(&m->pos, 1000), m->v.y = -10 - roll(60);
    }
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

CODE u32 sticky_web_director(Node *d) {
    entity_anchor(&entities[cast->caster], 14, ONE, &mouth), mouth.y -= 100;
    if (draw_only()) return 0;
    Node *n;
    if (d->c == 0) entity_centre(target_of(cast, 0), &centre);
    if (d->c == 1) sound_play(SOUND, 0, 128);
    if (d->c == 10) spawn(&queue, sticky_web_spit);
    if (d->c == 13) {
        memset(history, 0, sizeof history), n = spawn(&queue, sticky_web_thread), n->pos.y = centre.y + 750;
        n = spawn(&queue, sticky_web_cocoon), n->pos = centre, n->angle = roll(ONE), n->scale = 0xC00;
    }
    if (d->c == 48) spawn(&queue, sticky_web_fluff);
    if (d->c == 50) n = spawn(&queue, sticky_web_burst), n->pos = centre, n->angle = roll(ONE), n->scale = n->step = 0x260 + roll(0x140);
    if (d->c == 55) damage(first_target(cast, 0));
    return ++d->c > 60 ? TASK_END : 0;
}

CODE u32 sticky_web_root(Root *root) {
    cursor = (u32 *)(magic_buffer + (root->counter++ & 1) * 0x8000);
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *sticky_web_init(Cast *context) {
    cast = context;
    memset(motes, 0, sizeof motes);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, sticky_web_root), queue_add(&queue, sticky_web_director);
    return &root_queue;
}

/* The shape of the enemy Odin's Zantetsuken (167). Family A. A sword's trail is fitted anew, on each frame, to its last ten
   places. Two slashes are drawn in the screen's space with a zoom of their own. Then each target is cut, and half slides off. */
#include "common.h"
#define CODE FUNCTION(0x5E2AD0)
#define DATA static AT(0xD6F8D0)
#define STATE static AT(0x23BD350)
#define SOUND ((const void *)0xD71564)

enum { PLACES = 10, PIECES = 30, SLASH_ZOOM = 288 };
typedef struct { Vec hilt, tip; } Place;
typedef MESH_OF(26, 48) Slash;

#define SLASH(colour, r, h) {26 * 8, 0, {RING(r / 2, -h / 2), RING(r, 0), RING(r / 2, h / 2), {0, -h, 0}, {0, h, 0}}, 48, \
    {TOP(colour, 24, 0), BAND(colour, 0, 8), BAND(colour, 8, 16), BOTTOM(colour, 25, 16)}}
DATA Sequence spark_sequence = {15, 1, 0x1D, 240, -6};
DATA Slash slash_meshes[2] = {SLASH(0xE0A080, 12, 260), SLASH(0xF0D0C0, 70, 90)};

STATE Root root_pool[1];
STATE Node pool[100];
STATE Mote sparks[MOTES];
STATE Place places[PLACES];
STATE Vec rails[2][PIECES + 2];
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 *cursor;

/* Records the blade in a ring of `kept` places, and samples a curve through each of its ends, newest first. Returns 0 while
   there is only one place. The stand-in's caster has no sword, so its turn is given. */
CODE s32 zantetsuken_rails(s32 c, s32 kept, s32 samples, s32 pitch, s32 yaw) {
    Matrix m;
    Vec hand, hilts[PLACES], tips[PLACES];
    s32 count = min(c + 1, kept);
    entity_anchor(&entities[cast->caster], 0xF0, 0, &hand), hand.y -= 900;
    matrix_zyx(&(Vec){pitch, yaw, 0}, &m), matrix_move_to(&m, &hand);
    matrix_apply(&m, &(Vec){0, 0, -500}, &places[c % kept].hilt), matrix_apply(&m, &(Vec){0, -200, -2600}, &places[c % kept].tip);
    if (count < 2) return 0;
    for (s32 i = 0; i < count; i++) hilts[i] = places[(c - i) % kept].hilt, tips[i] = places[(c - i) % kept].tip;
    for (s32 i = 0; i < 2 * samples; i++) curve_point(i & 1 ? tips : hilts, count, i / 2 * ONE / (samples - 1), &rails[i & 1][i / 2]);
    return 1;
}

/* They are strewn along the tip's last three places, and bypass the billboard routine. */
CODE u32 zantetsuken_sparks(Node *n) {
    s32 alive = 0;
    SpriteHeader *header = sprite_begin(&spark_sequence, 0, SPRITE_TINTED | SPRITE_ADDITIVE);
    *(u32 *)header->rgb = 0x483830;
    for (Mote *m = sparks; m < sparks + MOTES; m++) {
        if (!m->owner) continue;
        Vec at;
        matrix_apply(&view, &m->pos, &at), gte_matrix(&(Matrix){{{m->size}, {0, m->size}, {0, 0, m->size}}, 0, {at.x, at.y, at.z}});
        header->frame = m->age, oracle_object(m, 0), sprite_draw(header, &cursor);
        if (draw_only()) continue;
        m->size += m->size >> 5, vec_add(&m->pos, &m->v), vec_drag(&m->v, 3);
        if (++m->age >= spark_sequence.frames) m->owner = 0;
        else alive++;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    s32 wanted = n->c <= 11 && zantetsuken_rails(n->c, 3, 6, 200 - 70 * n->c, -60 * n->c) ? 5 : 0;
    for (s32 k = 0; k < wanted; k++) {
        Mote *m = mote_take(sparks, 1);
        if (!m) break;
        m->size = 640 + roll(896), m->pos = rails[1][k], scatter(&m->pos, 10);
        heading(&rails[0][k], &rails[1][k], 25 + roll(15), &m->v), scatter(&m->v, 10);
    }
    return ++n->c >= 4 && !alive ? TASK_END : 0;
}

/* Each piece is linked twice with the same corners: once evenly shaded, and once black along the hilt. */
CODE u32 zantetsuken_trail(Node *n) {
    s32 swing = ONE - cosine(min(n->c, 16) * 128);
    if (zantetsuken_rails(n->c, PLACES, PIECES + 2, -640 + swing / 9, -720 + swing * 3 / 8)) {
        gte_matrix(&view);
        for (s32 i = 0; i < PIECES; i++) {
            u32 screen[4], newer = dimmed(0x903030, i * ONE / PIECES), older = dimmed(0x903030, (i + 1) * ONE / PIECES);
            if (!quad_project(&rails[0][i], &rails[0][i + 1], &rails[1][i], &rails[1][i + 1], screen)) continue;
            u32 *bucket = bucket_at(depth_buckets(), gte_order_four(), 2);
            for (s32 layer = 0; layer < 2; layer++) {
                Polygon quad = {0x3A, .colours = {layer ? 0 : newer, layer ? 0 : older, newer, older}};
                oracle_face(rails, 2 * i + layer), polygon_link(link_projected, bucket, &quad, screen, &cursor);
            }
        }
        oracle_face(NULL, 0);
    }
    return !draw_only() && ++n->c >= 20 ? TASK_END : 0;
}

/* The first grows along its length only. */
CODE u32 zantetsuken_slash(Node *n) {
    Matrix m;
    s32 zoom = gte_control.control[GTE_ZOOM], width = n->index ? n->scale : 2048;
    matrix_zyx(&(Vec){0, 0, n->angle}, &m), matrix_move_to(&m, &n->pos), matrix_scale(&m, &(Vec32){width, n->scale, width});
    gte_matrix(&m), gte_set(SLASH_ZOOM, GTE_ZOOM), mesh_with_fade(&slash_meshes[n->index], 0, &cursor), gte_set(zoom, GTE_ZOOM);
    if (draw_only()) return 0;
    n->scale += n->step, n->step -= n->step / 3;
    return ++n->c >= (n->index ? 9 : 13) ? TASK_END : 0;
}

/* Draws what lies on one side of the cut: a triangle, a quad or nothing. `heights` are measured from the cut. */
CODE void zantetsuken_piece(const Vec *corners, const s32 *heights, s32 upper, const Vec *slide, s32 face, u32 colour) {
    Vec kept[4];
    Polygon polygon = {0x24, .palette = 0x3C00, .page = 0x0A, .colours = {colour}};
    u32 screen[4], uv[4];
    s32 count = 0, mask = 0;
    for (s32 i = 0; i < 3; i++) {
        s32 j = (i + 1) % 3, inside = (heights[i] > 0) == upper, u = 10 * face + 9 * (i == 1), v = 31 * (i == 2);
        if (inside) kept[count] = corners[i], uv[count++] = u | v << 8, mask |= 1 << i;
        if (inside == ((heights[j] > 0) == upper)) continue;
        s32 t = heights[i] * ONE / (heights[i] - heights[j]);
        vec_mix(&kept[count], &corners[i], &corners[j], t);
        uv[count++] = mix(u, 10 * face + 9 * (j == 1), t) | mix(v, 31 * (j == 2), t) << 8;
    }
    for (s32 i = 0; i < count; i++) {
        s32 from = count == 4 && i >= 2 ? 5 - i : i;
        if (upper) vec_add(&kept[from], slide);
        if (project_point(&kept[from], &screen[i]) < 0) return;
        polygon.uv[i] = uv[from];
    }
    if (!count || polygon_is_off_screen(screen, count) || screen_area(screen[0], screen[1], screen[2]) <= 0) return;
    if (count == 4) polygon.command |= POLYGON_QUAD;
    oracle_face(entities, 16 * face + 2 * mask + upper);
    polygon_link(link_projected, bucket_at(depth_buckets(), count == 4 ? gte_order_four() : gte_order_three(), 2), &polygon, screen, &frame_cursor);
}

/* The cut runs through `pos`, and leans by `angle`. The upper half has slid down it by `scale`. */
CODE u32 zantetsuken_cut(Node *n) {
    static const u8 faces[LIMB_FACES][3] = {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}};
    Entity *target = nth_target(cast, n->index);
    s32 s = sine(n->angle), c = cosine(n->angle), downhill = s < 0 ? -n->scale : n->scale;
    Vec slide = {c * downhill >> 12, s * downhill >> 12, 0}, corners[3];
    u32 colour = dimmed(target->colour, n->c < 32 ? 0 : sine((n->c - 32) * 128));
    target->flags |= ENTITY_HIDDEN;
    oracle_object(NULL, 0), frame_cursor = draw_shadow(target, depth_buckets(), 2, frame_cursor);
    for (s32 face = 0; face < DRAWN_BONES * LIMB_FACES; face++) {
        s32 heights[3];
        for (s32 i = 0; i < 3; i++) {
            body_vertex(target, face / LIMB_FACES, faces[face % LIMB_FACES][i], &corners[i]);
            heights[i] = ((corners[i].x - n->pos.x) * s - (corners[i].y - n->pos.y) * c) >> 12;
        }
        gte_matrix(&view), oracle_object(target, 0);
        for (s32 upper = 0; upper < 2; upper++) zantetsuken_piece(corners, heights, upper, &slide, face, colour);
    }
    if (draw_only()) return 0;
    if (n->c < 4) n->scale += 3 * n->step;
    else n->scale += n->step, n->step = max(n->step - n->step / 10, 2);
    return ++n->c >= 40 ? TASK_END : 0;
}

INLINE void add_slash(s32 index, Vec pos, s32 angle, s32 size) {
    Node *n = spawn(&queue, zantetsuken_slash);
    n->index = index, n->pos = pos, n->angle = angle, n->scale = n->step = size;
}

CODE u32 zantetsuken_director(Node *d) {
    if (draw_only()) return 0;
    s32 c = d->c++;
    if (c == 27) spawn(&queue, zantetsuken_sparks);
    if (c == 28) sound_play(SOUND, 0, 128);
    if (c == 44) spawn(&queue, zantetsuken_trail);
    if (c == 64) add_slash(0, (Vec){-60, -20, SLASH_ZOOM}, 1196, 0x700);
    if (c == 68) add_slash(1, (Vec){0, 0, SLASH_ZOOM}, 0, 0x500);
    if (c == 72) screen_fade(4, 3, 5, 255);
    for (s32 i = 0; c == 97 && i < target_count(cast); i++) {
        Node *n = spawn(&queue, zantetsuken_cut);
        body_vertex(nth_target(cast, i), 0, 3, &n->pos), scatter(&n->pos, 80);
        n->index = i, n->angle = either_way(640), n->step = (48 + roll(48)) * min(nth_target(cast, i)->size, 0xA00) >> 12;
    }
    if (c == 143) damage_all(first_target(cast, 0), target_count(cast));
    if (c < 145) return 0;
    for (s32 i = 0; i < target_count(cast); i++) nth_target(cast, i)->flags &= ~ENTITY_HIDDEN;
    return TASK_END;
}

CODE u32 zantetsuken_root(Root *root) {
    cursor = (u32 *)(magic_buffer + (root->counter++ & 1) * 0x8000);
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *zantetsuken_init(Cast *context) {
    cast = context;
    memset(sparks, 0, sizeof sparks);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, zantetsuken_root), queue_add(&queue, zantetsuken_director);
    return &root_queue;
}

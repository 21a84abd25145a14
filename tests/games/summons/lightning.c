/* The storm bird's hand-built parts: lightning that grows and retracts, a bolt that is random, and debris. */
#include "storm_bird.h"
#define CODE FUNCTION(0x6C8000)

enum { GROWING_FRAMES = 8, SEGMENT_FRAMES = 12, MAX_POINTS = 2 * GROWING_FRAMES + 1, BOLT_POINTS = 10, DEBRIS_FRAMES = 30 };

static Vec own_scatter(s32 sideways, s32 upright) {
    s32 x = own_roll(2 * sideways + 1), y = own_roll(2 * upright + 1), z = own_roll(2 * sideways + 1);
    return (Vec){x - sideways, y - upright, z - sideways};
}

static u32 project(const Vec *pos) {
    gte_load(pos);
    gte_project();
    return gte.screen[2];
}

/* All pieces have the same UVs. The depths are those of the last points projected, whichever piece this is, and the
   bytes that the GPU ignores keep what the arena held. */
static void draw_piece(u32 from, u32 to, s32 width, u32 from_colour, u32 to_colour) {
    u32 *packet = bird.cursor;
    for (s32 i = 0; i < 4; i++) {
        u32 point = i < 2 ? from : to, *corner = packet + 1 + 3 * i;
        corner[0] = (corner[0] & 0xFF000000) | (i < 2 ? from_colour : to_colour);
        corner[1] = (point & 0xFFFF0000) | (u16)(point + (i & 1 ? width : -width));
        *(u16 *)&corner[2] = (i & 1) * 15 | i / 2 * 15 << 8;
    }
    ((u8 *)packet)[7] = 0x3E, ((u16 *)packet)[7] = 0x3D00, ((u16 *)packet)[13] = 0x3C;
    link_projected(bucket_at(depth_buckets(), gte_order_four(), 2), packet);
    bird.cursor = packet_end(packet, 12);
}

static void grow(Branch *branch, Vec from) {
    Segment *segment = bird.segments;
    while (segment->in_use) segment++;
    *segment = (Segment){NULL, from, own_scatter(20, 10), 0, 1};
    if (branch->oldest) branch->newest->next = segment;
    else branch->oldest = segment;
    branch->newest = segment;
    oracle_birth(segment);
}

CODE void lightning_start(const Vec *from, s32 angle, s32 fall) {
    for (Branch *branch = bird.branches; branch < bird.branches + COUNT(bird.branches); branch++) {
        if (branch->oldest) continue;
        *branch = (Branch){.heading = on_circle(angle, 90, fall)};
        grow(branch, *from);
        return;
    }
}

static u32 glow(const Segment *segment) { return (SEGMENT_FRAMES - segment->age) * 0x101414; }

static void draw_branch(const Branch *branch) {
    u32 points[MAX_POINTS], count = 0, *point = points;
    for (const Segment *segment = branch->oldest; segment; segment = segment->next) points[count++] = project(&segment->pos);
    for (const Segment *segment = branch->oldest; segment->next; segment = segment->next, point++) {
        oracle_object(segment, 0);
        draw_piece(point[0], point[1], 20, glow(segment), glow(segment->next));
    }
}

/* It retracts from its root, so every piece's place in the list changes. */
static void move_branch(Branch *branch) {
    for (Segment *segment = branch->oldest; segment; segment = segment->next)
        segment->pos = vec_sum(segment->pos, segment->drift), segment->age++;
    for (; branch->oldest && branch->oldest->age >= SEGMENT_FRAMES; branch->oldest = branch->oldest->next) branch->oldest->in_use = 0;
    for (s32 i = 0; branch->c < GROWING_FRAMES && i < 2; i++) {
        Vec kink = own_scatter(80, 30);
        grow(branch, vec_sum(branch->newest->pos, vec_sum(branch->heading, kink)));
    }
    branch->c++;
}

CODE void lightning_tick(void) {
    gte_matrix(&view);
    for (Branch *branch = bird.branches; branch < bird.branches + COUNT(bird.branches); branch++) {
        if (!branch->oldest) continue;
        draw_branch(branch);
        if (!storm_bird_paused) move_branch(branch);
    }
}

/* Another shape on every frame, from the same code and with the same number of pieces. */
CODE void bolt_draw(const Vec *from, const Vec *to) {
    u32 points[BOLT_POINTS];
    gte_matrix(&view);
    for (s32 i = 0; i < BOLT_POINTS; i++) {
        Vec pos = {from->x + (to->x - from->x) * i / (BOLT_POINTS - 1), from->y + (to->y - from->y) * i / (BOLT_POINTS - 1), to->z};
        scatter(&pos, 500);
        points[i] = project(&pos);
    }
    oracle_birth(from);
    oracle_object(from, 0);
    for (s32 i = 0; i + 1 < BOLT_POINTS; i++) draw_piece(points[i], points[i + 1], 40, 0xC0FFFF, 0xC0FFFF);
}

CODE void debris_throw(void) {
    Debris *piece = bird.debris;
    while (piece->life) piece++;
    s32 turn = own_roll(ONE);
    *piece = (Debris){bird.origin, vec_sum(own_scatter(70, 45), (Vec){0, -155, 0}), DEBRIS_FRAMES, turn};
    oracle_birth(piece);
}

/* Every piece is the same mesh, and nothing but its matrix tells it from the others. */
CODE void debris_tick(void) {
    for (Debris *piece = bird.debris; piece < bird.debris + COUNT(bird.debris); piece++) {
        if (!piece->life) continue;
        oracle_object(piece, 0);
        place_turned(matrix_xyz, piece->turn, piece->turn / 2, &piece->pos, ONE, ONE, ONE);
        mesh_end(mesh_begin(bird.shapes[3], 0), &bird.cursor);
        if (storm_bird_paused) continue;
        piece->pos = vec_sum(piece->pos, piece->speed);
        piece->speed.y += 22, piece->turn += 170, piece->life--;
        if (piece->pos.y > 0) piece->pos.y = 0, piece->speed.y = -piece->speed.y / 2;
    }
}

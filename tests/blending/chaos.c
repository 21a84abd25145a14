/* An effect that keeps to no habit: its things are born, die, swap records, jump and change how they are drawn. */
#ifndef CHAOS
#define CHAOS
#include "engine/polygons.h"

enum { THINGS = 120, FRAMES = 40 };
enum { BILLBOARD = 1, PLACED = 2, MESH = 4, STRIP = 8, TEXTURED = 16, QUADS = 32, SHADED = 64, OWN_TEXELS = 128 };
typedef struct { Vec pos, v; u8 alive, look, faces, owner; } Thing;
typedef struct { Task task; s16 c, owner; } Owner;

extern Queue slot_queue;
static DATA Thing things[THINGS];
static DATA u32 chaos_seed, chaos_frame, usual_look, variety, unrest, arenas_of_chaos[2][0x10000], late_packet[8];

CODE u32 chance(u32 in) { return ((chaos_seed = chaos_seed * 69069 + 1) >> 8) % in; }

CODE void thing_draw(const Thing *t, u32 **at) {
    if (t->look & BILLBOARD) billboard(&t->pos, ONE, 0);
    else if (t->look & (PLACED | MESH)) place_turned(matrix_xyz, 0, 40 * chaos_frame, &t->pos, ONE, ONE, ONE);
    if (t->look & MESH && t->faces < 2) return mesh_end(mesh_begin(&cone, 0), at);
    Vec origin = t->look & (BILLBOARD | PLACED | MESH) ? (Vec){0} : t->pos;
    Polygon polygon = {POLYGON | (t->look & TEXTURED ? 4 : 0) | (t->look & QUADS ? 8 : 0) | (t->look & SHADED ? 16 : 0)};
    for (s32 face = 0; face < t->faces; face++) {
        Vec v[4];
        u32 screen[4];
        for (s32 i = 0; i < 4; i++) {
            vec_set(&v[i], origin.x + (t->look & STRIP ? 1 : 2) * 90 * face + i / 2 * 90, origin.y + i % 2 * 90, origin.z);
            polygon.uv[i] = i + (t->look & OWN_TEXELS ? 16 * (t - things) + face : 0), polygon.colours[i] = grey(4 * chaos_frame);
        }
        if (t->look & (BILLBOARD | PLACED)) {
            gte_triangle(v, v + 1, v + 2);
            for (s32 i = 0; i < 3; i++) screen[i] = gte.screen[i];
        }
        for (s32 i = t->look & (BILLBOARD | PLACED) ? 3 : 0; i < 4; i++) gte_load(v + i), gte_project(), screen[i] = gte.screen[2];
        s32 words = polygon_write(*at, &polygon, screen, 0);
        link_projected(depth_buckets() + chance(2000), *at), *at = packet_end(*at, words);
    }
}

CODE u32 chaos_tick(Owner *o) {
    static u32 *at;
    if (!o->owner) at = arenas_of_chaos[++chaos_frame & 1];
    gte_matrix(&view);
    for (Thing *t = things; t < things + THINGS; t++)
        if (t->alive && t->owner == o->owner) thing_draw(t, &at);
    s32 upset = chance(8) ? unrest : 2;
    for (Thing *t = things; !o->owner && t < things + THINGS; t++) {
        Thing *other = &things[chance(THINGS)], was = *t;
        t->pos.x += t->v.x, t->pos.y += t->v.y;
        if (chance(upset)) continue;
        switch (chance(6)) {
        case 0: t->alive = 0; break;
        case 1: *t = *other, *other = was; break;
        case 2: t->faces = chance(9); break;
        case 3: t->look ^= variety & 1 << chance(8); break;
        default:
            *t = (Thing){{chance(3000) - 1500, -chance(1500), chance(3000)}, {chance(90) - 45, chance(90) - 45}, 1};
            t->look = usual_look ^ (chance(256) & variety), t->faces = 1 + chance(8), t->owner = chance(8) / 6 + !chance(30);
        }
    }
    return ++o->c >= FRAMES ? TASK_END : 0;
}

/* As Eden's are, this packet is written over between the effect's call and the screen. */
CODE u32 overwrite_tick(Task *task) {
    late_packet[3] = chaos_frame;
    return chaos_frame >= FRAMES ? TASK_END : 0;
}

CODE s32 draw_late_packet(void) {
    late_packet[1] = 0x24808080, late_packet[2] = 8 * chaos_frame, late_packet[3] = 0, late_packet[4] = 400, late_packet[6] = 400 << 16;
    if (chaos_frame && chaos_frame < FRAMES) link_projected(depth_buckets(), late_packet), packet_end(late_packet, 7);
    return 0;
}

CODE void chaos_script(s32 c, const Vec *at, s32 action) {
    if (c || action) return;
    usual_look = chance(256), variety = chance(256) & chance(256), unrest = 4 << chance(5), root_draws = draw_late_packet;
    queue_add(&slot_queue, overwrite_tick);
    for (s32 owner = 0; owner < 3; owner++) {
        Owner *o = queue_add(&queue, chaos_tick);
        o->c = 0, o->owner = owner;
    }
}
#endif

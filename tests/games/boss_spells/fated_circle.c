/* The shape of Fated Circle (162). Family A. A blade's trail runs from start to end, while many short tasks come and go.
   Eight of them take turns in two small arrays. At the end a morphing wave scrolls its texture, and slabs of ground tumble away. */
#include "common.h"
#define CODE FUNCTION(0x5F90F0)
#define DATA static AT(0xDA1788)
#define STATE static AT(0x23CE588)
#define SOUND ((const void *)0xDA8C68)

enum { FRAMES = 152, PLACES = 7, SAMPLES = 32, PIECES = 30, SLABS = 8, WAVE_RINGS = 6, WAVE_SIDES = 15 };
enum { PUFF = 1, SHARD = 2, SCAR = 2, SPIKE = 4, RAIN = 8 };
typedef struct { Task task; s16 c, index; Vec pos; s16 slide, delay, pitch, pitching, yaw, yawing; } Slab;
SIZE_IS(Slab, sizeof(Node));

DATA Sequence dust_sequence = {14, 1, 0x10, 200, 10}, mote_sequence = {16, 1, 0x11, 300, 0}, ember_sequence = {16, 1, 0x12, 210, 8};
DATA Sequence spark_sequence = {12, 2, 0x13, 170, 6}, scar_sequence = {20, 1, 0x14, 420, -12};
DATA Skirt swipe_mesh = SKIRT(0xE09060, 700, -1500, 900), shock_mesh = SKIRT(0xC0A080, 1500, -220, 1100);
DATA Spindle glow_mesh = SPINDLE(0x60B0F0, 420, 420), slab_mesh = SPINDLE(0x607078, 520, 170);
DATA Cone shard_mesh = CONE(0x80D0F0, -1300, 90, 0), spike_mesh = CONE(0x50A0F0, -900, 45, -60);

STATE Root root_pool[1];
STATE Node pool[100];
STATE Mote few[40], many[80];
STATE Vec places[2][PLACES], rails[2][SAMPLES], wave_shapes[2][WAVE_RINGS][WAVE_SIDES];
STATE TUBE_OF(7, 24) shell;
STATE Queue root_queue, queue;
STATE Cast *cast;
STATE u32 *cursor;

/* The blade rises, is held, makes one full turn and sinks. */
INLINE void blade_points(s32 c, Vec *hilt, Vec *tip) {
    s32 yaw = 1700 + (sine(c * 90) >> 7) + (ONE - cosine(clamp(c - 52, 0, 16) * 128)) / 2;
    s32 pitch = sine(min(c, 14) * 73) / 5 - 55 * clamp(c - 40, 0, 12) - 20 * clamp(c - 75, 0, 20);
    Vec along = {sine(yaw) * cosine(pitch) >> 12, -sine(pitch), cosine(yaw) * cosine(pitch) >> 12};
    entity_centre(&entities[cast->caster], hilt), vec_step(hilt, &along, 450), *tip = *hilt, vec_step(tip, &along, 666);
}

/* Each piece is linked twice: once evenly shaded, and once black along the hilt. */
CODE u32 fated_circle_trail(Node *n) {
    s32 count = min(min(n->c + 1, FRAMES - n->c), PLACES);
    blade_points(n->c, &places[0][n->c % PLACES], &places[1][n->c % PLACES]);
    for (s32 side = 0; side < 2; side++) {
        Vec controls[PLACES];
        for (s32 i = 0; i < count; i++) controls[i] = places[side][(n->c - i) % PLACES];
        for (s32 i = 0; i < SAMPLES; i++) curve_point(controls, count, i * ONE / (SAMPLES - 1), &rails[side][i]);
    }
    gte_matrix(&view);
    for (s32 i = 0; i < PIECES && count > 1; i++) {
        u32 screen[4], near = dimmed(0x903030, max(i - 1, 0) * ONE / PIECES), far = dimmed(0x903030, i * ONE / PIECES);
        if (!quad_project(&rails[0][i], &rails[0][i + 1], &rails[1][i], &rails[1][i + 1], screen)) continue;
        u32 *bucket = bucket_at(depth_buckets(), gte_order_four(), 2);
        oracle_object(rails, 2 * i), polygon_link(link_projected, bucket, &(Polygon){0x3A, .colours = {near, far, near, far}}, screen, &cursor);
        oracle_object(rails, 2 * i + 1), polygon_link(link_projected, bucket, &(Polygon){0x3A, .colours = {0, 0, near, far}}, screen, &cursor);
    }
    return !draw_only() && ++n->c >= FRAMES - 1 ? TASK_END : 0;
}

CODE u32 fated_circle_swipe(Node *n) {
    place_turned(matrix_xyz, 0, n->angle, &n->pos, 0xD00, ONE, 0xD00), mesh_with_fade(&swipe_mesh, (n->c - 3) * 409, &cursor);
    if (draw_only()) return 0;
    n->angle += n->spin, n->spin -= n->spin >> 4;
    return ++n->c >= 13 ? TASK_END : 0;
}

CODE u32 fated_circle_shock(Node *n) {
    place_turned(matrix_xyz, 0, 0, &n->pos, n->scale, ONE, n->scale), mesh_with_fade(&shock_mesh, (n->c - 4) * 512, &cursor);
    if (draw_only()) return 0;
    n->scale += n->step, n->step -= n->step / 4;
    return ++n->c >= 12 ? TASK_END : 0;
}

CODE u32 fated_circle_glow(Node *n) {
    billboard(&n->pos, n->scale, -256), mesh_with_fade(&glow_mesh, (n->c - 28) * 512, &cursor);
    if (draw_only()) return 0;
    n->scale += n->step, n->step += n->step >> 6;
    return ++n->c >= 36 ? TASK_END : 0;
}

CODE u32 fated_circle_dust(Node *n) {
    s32 alive = 0;
    EACH_MOTE(m, many, PUFF) {
        flipbook(&dust_sequence, m->age, &m->pos, m->size, &cursor);
        if (lives_on(m, dust_sequence.frames)) vec_add(&m->pos, &m->v), vec_drag(&m->v, 3), alive++;
    }
    if (draw_only()) return 0;
    NEW_MOTES(m, many, PUFF, during(n->c, 1, 2) ? 10 : 0) {
        m->size = 0x900 + roll(0x500), m->pos = point_in(&n->pos, 400), m->pos.y = n->pos.y;
        heading(&n->pos, &m->pos, 30 + roll(90), &m->v);
    }
    return ++n->c >= 16 && !alive ? TASK_END : 0;
}

CODE u32 fated_circle_shards(Node *n) {
    MeshHeader *header = mesh_begin(&shard_mesh, MESH_TRANSLUCENT);
    s32 alive = 0;
    EACH_MOTE(m, many, SHARD) {
        streak_draw(header, m, 1024, (m->age - 4) * 1024, &cursor);
        if (lives_on(m, 8)) m->size -= m->size >> 4, vec_add(&m->pos, &m->v), alive++;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    NEW_MOTES(m, many, SHARD, n->c <= 14 ? 3 : 0) m->size = 0x400 + roll(0x600), launch(m, &n->pos, 800, 800, -50, 130);
    return ++n->c >= 8 && !alive ? TASK_END : 0;
}

/* `pos` is the axis of a record's orbit, and `v` its radius, the radius's loss, its angle and its spin. */
CODE u32 fated_circle_orbits(Node *n) {
    EACH_MOTE(m, few, PUFF) {
        Matrix turn;
        Vec pos = {0, 0, m->v.x};
        matrix_about_axis(m->v.z, &turn, &(Vec32){m->pos.x, m->pos.y, m->pos.z}), matrix_rotate(&turn, &pos, &pos), vec_add(&pos, &n->pos);
        flipbook(&mote_sequence, m->age, &pos, m->size, &cursor);
        if (lives_on(m, mote_sequence.frames)) m->v.x -= m->v.y, m->v.z += m->v.pad;
    }
    if (draw_only()) return 0;
    NEW_MOTES(m, few, PUFF, n->c <= 4 ? 6 : 0) {
        m->size = 0x180 + roll(0x200), m->pos = any_direction(), m->v.z = roll(ONE), m->v.pad = 30 + roll(50);
        m->v.x = 600 + roll(900), m->v.y = m->v.x / (16 + roll(10));
    }
    return ++n->c >= 23 ? TASK_END : 0;
}

/* All stand on one point. `pos` is a spike's direction, and it swings about a level axis by `v.x`. */
CODE u32 fated_circle_spikes(Node *n) {
    s32 alive = 0;
    EACH_MOTE(m, many, SPIKE) {
        Matrix leaning, swing;
        Vec32 axis = {m->pos.x, 0, m->pos.z | 1};
        lean(&m->pos, &leaning), normalise(&axis, &axis), matrix_about_axis(m->v.x, &swing, &axis);
        leaning.t = swing.t = (Vec32){0}, matrix_compose(&swing, &leaning, &leaning);
        place(&leaning, &n->pos, m->size, m->size, m->size), mesh_with_fade(&spike_mesh, (m->age - 4) * 1024, &cursor);
        if (lives_on(m, 8)) m->size += m->size / 6, m->v.x += m->v.y, alive++;
    }
    if (draw_only()) return 0;
    NEW_MOTES(m, many, SPIKE, n->c <= 1 ? 10 : 0)
        m->size = 0x400 + roll(0x600), m->pos = any_direction(), m->v.x = roll(ONE), m->v.y = 10 + roll(30);
    return ++n->c >= 8 && !alive ? TASK_END : 0;
}

/* Nearly parallel streaks that last three frames, in a small space. */
CODE u32 fated_circle_rain(Node *n) {
    MeshHeader *header = mesh_begin(&spike_mesh, 0x33);
    s32 alive = 0;
    EACH_MOTE(m, many, RAIN) {
        streak_draw(header, m, 0x580, (m->age - 1) * 2048, &cursor);
        if (lives_on(m, 3)) vec_add(&m->pos, &m->v), vec_step(&m->v, &m->v, ONE / 16), alive++;
    }
    scratch_free(sizeof *header);
    if (draw_only()) return 0;
    NEW_MOTES(m, many, RAIN, n->c <= 10 ? 8 : 0) {
        m->size = 0x800 + roll(0x1400), m->pos = point_in(&n->pos, 500), m->pos.z -= 2400;
        heading(&m->pos, &n->pos, 60 + roll(100), &m->v);
    }
    return ++n->c >= 3 && !alive ? TASK_END : 0;
}

/* From a half ball to a flat ring. */
CODE void fated_circle_draw_shell(const Node *n, s32 pitch, s32 morph, s32 fade) {
    for (s32 i = 0; i < 7; i++)
        ring_fill(shell.vertices[i], 24, mix(cosine(160 * i) / 2, 4200 - 260 * i, morph), mix(-sine(160 * i) / 2, -sine(341 * i) / 16, morph));
    place_turned(matrix_zyx, pitch, n->angle, &n->pos, n->scale, n->scale, n->scale), mesh_with_fade(&shell, fade, &cursor);
}

CODE u32 fated_circle_shell(Node *n) {
    fated_circle_draw_shell(n, 500, sine(max(n->c - 8, 0) * 56), max((8 - n->c) * 512, (n->c - 12) * 682));
    if (draw_only()) return 0;
    if (n->c < 8) n->scale += n->step >> 3;
    return ++n->c >= 18 ? TASK_END : 0;
}

CODE u32 fated_circle_dome(Node *n) {
    if (still_waiting(&n->index)) return 0;
    fated_circle_draw_shell(n, 41, ONE, (n->c - 14) * 512);
    if (draw_only()) return 0;
    n->scale += n->step, n->step += n->step >> 3;
    return ++n->c >= 22 ? TASK_END : 0;
}

/* Sprites that lie still on the ground and play backwards, two pictures a frame. */
CODE u32 fated_circle_scars(Node *n) {
    EACH_MOTE(m, many, SCAR) {
        Matrix flat;
        matrix_xyz(&(Vec){1024, 0, m->v.z}, &flat), place(&flat, &m->pos, m->size, m->size, ONE);
        sprite_end(sprite_begin(&scar_sequence, 19 - 2 * m->age, SPRITE_ADDITIVE), &cursor), lives_on(m, 10);
    }
    if (draw_only()) return 0;
    NEW_MOTES(m, many, SCAR, n->c <= 12 ? 2 + n->c / 7 : 0) {
        s32 spread = 300 + 30 * roll(70);
        spread += 8 * n->c * roll(190), m->size = 0x900 + roll(0x1400), m->v.z = roll(2048);
        m->pos.x = n->pos.x + either_way(spread / 2), m->pos.z = n->pos.z + 2200 + either_way(spread / 8);
    }
    n->pos.z -= 580;
    return ++n->c >= 18 ? TASK_END : 0;
}

/* Shaded triangles, each with two texture windows inside its packet. A face's V wraps as a whole. */
CODE u32 fated_circle_wave(Node *n) {
    Vec vertices[WAVE_RINGS * WAVE_SIDES];
    u32 colour = dimmed(0x4090F0, max(n->c - 32, 0) * 512);
    for (s32 i = 0; i < COUNT(vertices); i++)
        vec_mix(&vertices[i], (Vec *)wave_shapes[0] + i, (Vec *)wave_shapes[1] + i, max(n->c - 16, 0) * ONE / 24);
    place_turned(matrix_zyx, 0, 2048, &n->pos, n->scale, n->scale, n->scale);
    for (s32 face = 0; face < 2 * (WAVE_RINGS - 1) * WAVE_SIDES; face++) {
        s32 ring = face / 2 / WAVE_SIDES, side = face / 2 % WAVE_SIDES, top = 32 * ring + 10 * n->c % 128, corners[3];
        Polygon triangle = {0x36, .palette = 0x3B80, .page = 0x3C};
        if (top + 32 > 255) top -= 128;
        for (s32 i = 0; i < 3; i++) {
            s32 corner = face & 1 ? 3 - i : i, row = ring + corner / 2;
            corners[i] = row * WAVE_SIDES + (side + corner % 2) % WAVE_SIDES;
            triangle.uv[i] = (64 + corner % 2 * 63) | (top + corner / 2 * 32) << 8, triangle.colours[i] = row % (WAVE_RINGS - 1) ? colour : 0;
        }
        if (!gte_triangle(&vertices[corners[0]], &vertices[corners[1]], &vertices[corners[2]]) || polygon_is_off_screen(gte.screen, 3)) continue;
        s32 order = gte_order_three();
        polygon_write(cursor + 1, &triangle, gte.screen, order), cursor[1] = 0xE2002218, cursor[11] = 0xE2000000;
        oracle_face(wave_shapes, face), link_projected(bucket_at(depth_buckets(), order, 2), cursor), cursor = packet_end(cursor, 11);
    }
    if (draw_only()) return 0;
    n->scale += n->step, n->step -= n->step / 4;
    return ++n->c >= 40 ? TASK_END : 0;
}

/* Its own renderer, which builds the matrix again for every face. `pos.pad` is its climb. */
CODE u32 fated_circle_slab(Slab *s) {
    if (still_waiting(&s->delay)) return 0;
    for (s32 i = 0; i < slab_mesh.count; i++) {
        const Face *face = &slab_mesh.faces[i];
        const Vec *v = slab_mesh.vertices;
        Matrix m;
        matrix_xyz(&(Vec){s->pitch, s->yaw, 2 * s->c}, &m), load_seen(&m, &s->pos);
        if (!gte_triangle(face_corner(v, face, 0), face_corner(v, face, 1), face_corner(v, face, 2))) continue;
        if (!gte_faces_front() || polygon_is_off_screen(gte.screen, 3)) continue;
        oracle_face(&slab_mesh, i), cursor = emit_triangle(face, 0x24000000 | face->colour, bucket_at(depth_buckets(), gte_order_three(), 2), cursor);
    }
    if (draw_only()) return 0;
    s->pos.y += s->pos.pad, s->pos.pad -= s->pos.pad / 4, s->pos.z += s->slide;
    if (s->slide < -150) s->slide -= s->slide >> 5;
    s->pitch += s->pitching, s->pitching += s->pitching >> 4, s->yaw += s->yawing, s->yawing += s->yawing >> 4;
    return ++s->c >= 30 ? TASK_END : 0;
}

/* The slab's mesh, flattened where it lay, in a far bucket. */
CODE u32 fated_circle_hole(Slab *s) {
    if (still_waiting(&s->delay)) return 0;
    MeshHeader *header = mesh_begin(&slab_mesh, 0);
    place_turned(matrix_xyz, 0, 0, &s->pos, ONE, 0, ONE), mesh_fade_to_black(header, min(20 - s->c, 8) * 384);
    cursor = draw_mesh(header, depth_buckets() + 4105, 13, cursor), scratch_free(sizeof *header);
    return !draw_only() && ++s->c > 20 ? TASK_END : 0;
}

CODE u32 fated_circle_embers(Node *n) {
    s32 alive = 0;
    EACH_MOTE(m, few, PUFF) {
        flipbook(&ember_sequence, m->age, &m->pos, m->size, &cursor);
        if (lives_on(m, 16)) vec_add(&m->pos, &m->v), m->v.x -= m->v.x >> 3, m->v.y -= m->v.y >> 3, m->v.z -= m->v.z >> 4, alive++;
    }
    if (draw_only()) return 0;
    NEW_MOTES(m, few, PUFF, n->c <= 22 ? 2 : 0) {
        m->size = 0x900 + roll(0x1000), m->pos = n->pos, m->pos.x += either_way(1000), m->pos.y -= 200 + roll(125), m->pos.z -= 300 + roll(2000);
        heading(&n->pos, &m->pos, 180 + roll(120), &m->v);
    }
    return ++n->c >= 16 && !alive ? TASK_END : 0;
}

/* There is one for each target, and each draws and ages the sparks of all. */
CODE u32 fated_circle_sparks(Node *n) {
    s32 alive = 0;
    EACH_MOTE(m, many, PUFF) {
        flipbook(&spark_sequence, m->age, &m->pos, m->size, &cursor);
        if (lives_on(m, spark_sequence.frames)) m->size -= m->size >> 5, alive++;
    }
    if (draw_only()) return 0;
    NEW_MOTES(m, many, PUFF, n->c <= 6 ? 5 : 0) m->size = 0x800 + roll(0xE00), m->pos = point_in(&n->pos, 1400);
    return ++n->c >= 16 && !alive ? TASK_END : 0;
}

CODE Node *fated_circle_add(void *tick, const Vec *pos, s32 scale, s32 step) {
    Node *n = spawn(&queue, tick);
    return n->pos = *pos, n->scale = scale, n->step = step, n;
}

CODE void fated_circle_break_ground(const Vec *at) {
    fated_circle_add(fated_circle_wave, &(Vec){at->x, at->y, at->z + 2300}, 0x380, 0x380);
    for (s32 i = 0; i < SLABS; i++) {
        Slab *s = spawn(&queue, fated_circle_slab), *hole = spawn(&queue, fated_circle_hole);
        vec_set(&s->pos, at->x + i % 4 * 1100 - 1650, 41, at->z + 600 - i / 4 * 1200), s->pos.pad = -300 - roll(300);
        s->slide = -460 - roll(180), s->delay = i * roll(2), s->delay += roll(7), s->pitching = 20 + roll(25);
        s->yawing = (35 + roll(30)) * (s->pitching & 1 ? -1 : 1), hole->pos = s->pos, hole->delay = s->delay;
    }
    fated_circle_add(fated_circle_embers, &(Vec){at->x, at->y, at->z + 2700}, 0, 0);
}

CODE u32 fated_circle_director(Node *d) {
    if (draw_only()) return 0;
    Vec at;
    entity_centre(&entities[cast->caster], &at);
    if (d->c == 1 || d->c == 57) sound_play((const u8 *)SOUND + (d->c == 57) * 4, 0x8000, 128);
    if (d->c == 2) spawn(&queue, fated_circle_trail);
    if (d->c == 6) {
        at.y = at.pad;
        Node *swipe = fated_circle_add(fated_circle_swipe, &at, 0, 0);
        swipe->angle = roll(ONE), swipe->spin = -50 - roll(40);
        fated_circle_add(fated_circle_dust, &at, 0, 0), fated_circle_add(fated_circle_shock, &at, 1024, 1024);
    }
    if (d->c == 18) {
        vec_mix(&d->pos, &rails[0][0], &rails[1][0], 2 * ONE / 3), fated_circle_add(fated_circle_glow, &d->pos, 192, 96);
        fated_circle_add(fated_circle_shards, &d->pos, 0, 0), fated_circle_add(fated_circle_orbits, &d->pos, 0, 0);
    }
    if (d->c == 31) fated_circle_add(fated_circle_spikes, &d->pos, 0, 0);
    if (d->c == 40) fated_circle_add(fated_circle_rain, &at, 0, 0)->pos.z += 2600;
    if (d->c == 57) {
        fated_circle_add(fated_circle_shell, &at, 0x500, 213), targets_centre(cast, &d->pos);
        Node *dome = fated_circle_add(fated_circle_dome, &(Vec){d->pos.x, -1400, d->pos.z + 3000}, 0x500, 256);
        dome->index = 22, dome->angle = roll(ONE), d->pos.z -= 800;
    }
    if (d->c == 93) fated_circle_add(fated_circle_scars, &d->pos, 0, 0);
    if (d->c == 110) screen_fade(0, 1, 10, 255);
    if (d->c == 111) fated_circle_break_ground(&d->pos);
    for (s32 i = 0; d->c == 116 && i < target_count(cast); i++) entity_centre(nth_target(cast, i), &at), fated_circle_add(fated_circle_sparks, &at, 0, 0);
    if (d->c == 150) damage_all(first_target(cast, 0), target_count(cast));
    return ++d->c > FRAMES ? TASK_END : 0;
}

CODE u32 fated_circle_root(Root *root) {
    cursor = (u32 *)(magic_buffer + (root->counter++ & 1) * 0x10000);
    return queue_run(&queue) ? 0 : TASK_END;
}

CODE Queue *fated_circle_init(Cast *context) {
    cast = context, TUBE_JOIN(shell, 0x3C, 0x50A0F0);
    for (s32 i = 0; i < WAVE_RINGS; i++) {
        ring_fill(wave_shapes[0][i], WAVE_SIDES, 2400 - 70 * i * i, -330 * i);
        ring_fill(wave_shapes[1][i], WAVE_SIDES, 2600 + 45 * i * i, -520 * i);
    }
    memset(few, 0, sizeof few), memset(many, 0, sizeof many);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(queue, pool);
    queue_add(&root_queue, fated_circle_root), queue_add(&queue, fated_circle_director);
    return &root_queue;
}

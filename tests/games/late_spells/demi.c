/* The shape of Demi (107). Family B. Motes fall inwards in the plane of the screen, and a keyframed vortex opens. Its
   callback spawns the orbs and the sparks, and leaves its size for the orbs to read. The target is pulled in after projection. */
#include "families.h"
#define CODE FUNCTION(0x6D1310)
#define DATA static AT(0x12EC358)
#define STATE static AT(0x2521B30)
#define SOUND ((const void *)0x12EC358)

enum { WELLS, FALLING, ORBS, SPARKS, QUEUES };
enum { CORE, HALO, HOOP, MESHES };
typedef struct { Strike s; s16 radius, size; u32 player[0x9E]; } Well;
typedef struct { Task task; s32 frame; Well *well; s16 angle, radius, speed, push; } Faller;
typedef struct { Task task; Well *well; s16 angle, reach; Vec turn; u32 unused; } Orb;
typedef struct { Task task; s32 frame; const Sequence *sequence; Vec pos; } Spark;

#define SHADED_QUADS (POLYGON | POLYGON_SHADED | POLYGON_QUAD | POLYGON_TRANSLUCENT)
DATA Lathe shapes[MESHES] = {
    {SHADED_QUADS, 12, 7, 0, 0x80A080, {{20, -1000}, {500, -866}, {866, -500}, {1000, 0}, {866, 500}, {500, 866}, {20, 1000}}},
    {SHADED_QUADS, 16, 3, 0, 0x602040, {{1000, 0}, {1200, 0}, {1600, 0}}},
    {SHADED_QUADS | POLYGON_TEXTURED, 12, 2, 1, 0xC05090, {{1300, -40}, {1400, 40}}},
};
DATA Sequence mote_sequence = {11, 1, 0x12, 80, 0}, orb_sequence = {2, 1, 0x12, 45, 0}, burst_sequence = {6, 2, 0x13, 120, 50},
              ring_sequence = {6, 1, 0x13, 200, 110}, spark_sequences[2] = {{13, 2, 0x14, 120, 4, 9}, {13, 1, 0x14, 150, -6}};
DATA Matrix mote_frame = {{{ONE}, {0, ONE}, {0, 0, ONE}}};

#define SWELL KEY_ALL(0, SCALE, SPEED, 220), KEY_ALL(13, SCALE, SPEED, 14), KEY_ALL(50, SCALE, SPEED, -30), \
    KEY_ALL(66, SCALE, SPEED, -260), KEY_ALL(77, SCALE, SPEED, 0), KEY_ALL(77, SCALE, VALUE, 0)
/* It closes on the core, and starts again from outside. */
#define CLOSING(t, x, z) {HOOP, {0, 2, 2, 2}, KEY_LIST(KEY(0, TURN, VALUE, x, 0, z), KEY(0, TURN, SPEED, 20, 190, 0), \
    KEY_ALL(t, SCALE, VALUE, 6000), KEY_ALL(t, SCALE, SPEED, -240), KEY_ALL(t + 18, SCALE, VALUE, 6000), KEY_ALL(t + 30, FADE, SPEED, 700))}
static const ElementTrack tracks[] = {
    {CORE, {0, 2, 2}, KEY_LIST(KEY(0, TURN, SPEED, 0, 150, 0), SWELL)},
    {HALO | UNTURNED, {0, 2, 2}, KEY_LIST(KEY(0, TURN, VALUE, 1024, 0, 0), KEY(0, TURN, SPEED, 0, 0, -70), SWELL)},
    CLOSING(14, 300, 500), CLOSING(20, -400, 1200), CLOSING(26, 700, -600), CLOSING(32, 0, 100),
};
static const TrackSet vortex = {COUNT(tracks), 80, tracks};

STATE Master root_pool[1];
STATE Queue root_queue, queues[QUEUES];
STATE Mesh *meshes[MESHES];
STATE Cast *cast;
STATE u32 *cursor;

CODE u32 demi_mote(Faller *f) {
    Vec at, out = on_circle(f->angle, f->radius, 0);
    matrix_apply(&view, &f->well->s.pos, &at);
    matrix_zyx(&(Vec){0, 0, f->angle}, &mote_frame), mote_frame.t = (Vec32){at.x + out.x, at.y + out.z, at.z};
    gte_matrix(&mote_frame), sprite_end(sprite_begin(&mote_sequence, f->frame++ % 11, 0), &cursor);
    f->speed += f->push, f->radius += f->speed;
    return f->radius <= 0 ? TASK_END : 0;
}

CODE u32 demi_orb(Orb *o) {
    Matrix m;
    Vec at = on_circle(o->angle, o->reach * o->well->size >> 12, 0);
    matrix_zyx(&o->turn, &m), matrix_rotate(&m, &at, &at), vec_add(&at, &o->well->s.pos);
    billboard(&at, ONE, -0x400), sprite_end(sprite_begin(&orb_sequence, 1, 0), &cursor);
    o->angle += 8;
    return o->well->size < 0x200 ? TASK_END : 0;
}

CODE u32 demi_spark(Spark *s) {
    flipbook(s->sequence, s->frame, &s->pos, ONE, &cursor);
    return ++s->frame >= 13 ? TASK_END : 0;
}

CODE void demi_shed(Well *w, s32 frame) {
    Orb *o;
    for (s32 k = 0; k < 32 && frame == 14 && (o = spawn(&queues[ORBS], demi_orb)); k++)
        o->well = w, o->angle = roll(ONE), o->turn = any_angles(), o->reach = 1500 + roll(1024);
    for (s32 k = 0; k < 2 && frame >= 30 && frame <= 66; k++) {
        Spark *s = roll(8) < (frame > 48 ? 3 : 6) ? spawn(&queues[SPARKS], demi_spark) : NULL;
        if (!s) continue;
        Matrix m;
        Vec way = any_angles();
        matrix_zyx(&way, &m), matrix_move_to(&m, &w->s.pos), matrix_apply(&m, &(Vec){w->size / 4 + roll(w->size / 16 + 1)}, &s->pos);
        s->sequence = &spark_sequences[rand() & 1];
    }
}

/* Its own renderer. Each quad lies between two mode packets, so that it alone darkens what is behind it. */
CODE void demi_draw_dark(const Mesh *mesh, s32 two_sided) {
    for (s32 f = 0; f < mesh->polygons->count; f++) {
        const Polygon *p = &mesh->polygons->polygons[f];
        const Vec *v = mesh->vertices;
        if (!gte_triangle(&v[p->corners[0]], &v[p->corners[1]], &v[p->corners[2]]) || !(gte_faces_front() || two_sided)) continue;
        u32 screen[4] = {gte.screen[0], gte.screen[1], gte.screen[2]};
        if (project_point(&v[p->corners[3]], &screen[3]) < 0 || polygon_is_off_screen(screen, 4)) continue;
        u32 *bucket = bucket_at(depth_buckets(), gte_order_four(), 2), *quad = cursor;
        u32 *after = packet_end(quad, polygon_write(quad, p, screen, 0)), *before = packet_end(after, 1);
        after[1] = 0xE1000220, before[1] = 0xE1000240, cursor = packet_end(before, 1);
        oracle_face(mesh, f);
        link_projected(bucket, after), link_projected(bucket, quad), link_projected(bucket, before);
    }
    oracle_face(NULL, 0);
}

CODE void demi_element(TrackPlayer *player, ElementPose *pose, void *arg) {
    Well *w = arg;
    if (!pose->index) w->size = pose->scale.x;
    if (pose->scale.x <= 0 || pose->fade >= ONE) return;
    if (!pose->index) demi_shed(w, player->frame);
    Matrix m;
    Vec at;
    matrix_zyx(&pose->turn, &m), matrix_move_to(&m, &w->s.pos);
    if (pose->flags & UNTURNED) matrix_apply(&view, &w->s.pos, &at), matrix_move_to(&m, &at);
    else matrix_compose(&view, &m, &m);
    matrix_scale(&m, &(Vec32){pose->scale.x, pose->scale.y, pose->scale.z}), gte_matrix(&m);
    if (pose->mesh == HOOP) mesh_with_fade(meshes[HOOP], pose->fade, &cursor);
    else demi_draw_dark(meshes[pose->mesh], pose->mesh == HALO);
}

/* A pulled vertex lands on a whole pixel. The pull reaches as far as the last draw found the body to. */
CODE void demi_pull(Well *w, s32 strength) {
    Entity *target = w->s.entity;
    u32 centre;
    gte_matrix(&view);
    if (project_point(&w->s.pos, &centre) < 0) return;
    s32 cx = (s16)centre >> 3, cy = (s32)centre >> 19, widest = 0;
    target->flags |= ENTITY_HIDDEN;
    frame_cursor = draw_shadow(target, depth_buckets(), 2, frame_cursor);
    for (s32 bone = 0; bone < DRAWN_BONES; bone++) {
        Limb limb;
        limb_see(target, bone, &limb);
        for (u32 *p = limb.screen; p < limb.screen + 4; p++) {
            s32 dx = ((s16)*p >> 3) - cx, dy = ((s32)*p >> 19) - cy, distance = isqrt(dx * dx + dy * dy);
            widest = max(widest, max(magnitude(dx), magnitude(dy)));
            if (!distance || distance >= w->radius) continue;
            s32 kept = ONE - (strength * cosine(distance * 1024 / w->radius) >> 12);
            *p = (u16)((cx + (dx * kept >> 12)) * 8) | (cy + (dy * kept >> 12)) << 19;
        }
        limb_link(target, bone, &limb, 0);
    }
    w->radius = min(widest, 128);
}

CODE u32 demi_well(Well *w) {
    s32 c = w->s.c++, angle = c < 13 ? roll(ONE) : 0;
    Faller *f;
    for (s32 k = 0; k < 4 && c < 13 && (f = spawn(&queues[FALLING], demi_mote)); k++)
        f->well = w, f->angle = angle + 1024 * k, f->radius = 0x800 + roll(0x200), f->speed = -f->radius >> 4, f->push = f->radius >> 10;
    if (c >= 20 && c < 26) flipbook(&burst_sequence, c - 20, &w->s.pos, 2 * ONE, &cursor);
    if (c >= 23 && c < 29) flipbook(&ring_sequence, c - 23, &w->s.pos, 2 * ONE, &cursor);
    if (c == 23) screen_fade(0, 1, 1, 128);
    w->s.entity->flags &= ~ENTITY_HIDDEN;
    if (c >= 30 && c < 90) demi_pull(w, 250 * min(15, min(c - 30, 2 * (89 - c))));
    if (c >= 10) tracks_play((TrackPlayer *)w->player, demi_element, w, 0);
    if (c == 0) sound_play_at(SOUND, 0x101, &w->s.pos);
    if (c == 86) damage(first_target(cast, w->s.action));
    return c >= 91 ? TASK_END : 0;
}

CODE u32 demi_root(Master *root) {
    cursor = (u32 *)(magic_buffer + 0x8000 + (root->odd ^= 1) * 0x10000);
    if (root->c == 1 && !root->started) {
        root->started = 1;
        queue_init(&queues[WELLS], magic_buffer, sizeof(Well), 3), queue_init(&queues[FALLING], magic_buffer + 0x800, sizeof(Faller), 64);
        queue_init(&queues[ORBS], magic_buffer + 0xF00, sizeof(Orb), 64), queue_init(&queues[SPARKS], magic_buffer + 0x1700, sizeof(Spark), 64);
    }
    Well *w = strike_start(root, cast, &queues[WELLS], demi_well);
    if (w) {
        Vec head;
        entity_anchor(w->s.entity, 0xF1, 0, &w->s.pos), entity_anchor(w->s.entity, 0xF0, 0, &head);
        vec_mix(&w->s.pos, &w->s.pos, &head, ONE / 2), ((TrackPlayer *)w->player)->set = &vortex;
    }
    return strikes_run(root, cast, queues, QUEUES, 45);
}

CODE Queue *demi_init(Cast *context) {
    u8 *memory = magic_buffer + 0x2000;
    for (s32 i = 0; i < MESHES; i++) meshes[i] = lathe_build(&shapes[i], &memory);
    cast = context;
    QUEUE_INIT(root_queue, root_pool), spawn(&root_queue, demi_root);
    return &root_queue;
}

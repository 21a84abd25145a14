/* The shape of Break (117). Family B. One keyframe player pushes 28 alike spikes out of the ground. Its own renderer clips
   them there, so a face is a small triangle, then a quad, and then whole. The target turns to stone face by face. */
#include "families.h"
#define CODE FUNCTION(0x6C16A0)
#define DATA static AT(0x128E2D0)
#define STATE static AT(0x2521650)
#define SOUND ((const void *)0x128E2D0)

enum { SHELLS, PEBBLES, SPARKS, QUEUES };
enum { SPIKES = 28, SIDES = 5, RINGS = 3, HEIGHT = 1100, UNCUT_FROM = 50 };
typedef struct { Strike s; u32 player[0x555]; } Shell;
typedef struct { Task task; s32 c; Vec pos, v, turn, spin; } Pebble;
typedef struct { Task task; s32 c; Vec pos, v, push; } Spark;
typedef struct { Vec pos; u32 screen, colour; u16 uv; } Corner;
SIZE_IS(Shell, 0x1570);
#define DITHER ((u16 *)(magic_buffer + 0x5CF0))

DATA Lathe spike_shape = {POLYGON | POLYGON_SHADED | POLYGON_TEXTURED, SIDES, RINGS, 0, 0x8090A0, {{15, -HEIGHT}, {130, -700}, {190, 0}}};
DATA Spindle pebble_mesh = SPINDLE(0x708090, 70, 55);
DATA Sequence spark_sequence = {14, 1, 0x16, 150, 10};
DATA ElementKey keys[SPIKES][10];
DATA ElementTrack tracks[SPIKES];
DATA TrackSet shell_set = {SPIKES, 72, tracks};

STATE Master root_pool[1];
STATE Queue root_queue, queues[QUEUES];
STATE Mesh *spike;
STATE Cast *cast;
STATE u32 *cursor;

/* Each spike rises in its turn, stands, and is then thrown outwards. */
CODE void break_make_keys(void) {
    for (s32 i = 0; i < SPIKES; i++) {
        s32 angle = i * 1565, start = i * 3 / 4, frames = 8 + i % 5, burst = UNCUT_FROM + i % 7, size = 3000 + i * 370 % 2000;
        Vec at = on_circle(angle, 450 + i % 4 * 160, 0);
        memcpy(keys[i], (ElementKey[]){
            KEY(0, POSITION, VALUE, at.x, HEIGHT + 20, at.z), KEY(0, TURN, VALUE, 0, angle % ONE, 0), KEY(0, SCALE, VALUE, size, ONE, size),
            KEY(start, POSITION, SPEED, 0, -HEIGHT / frames, 0), KEY_ALL(start + frames, POSITION, SPEED, 0),
            KEY(burst, POSITION, SPEED, at.x / 9, -90, at.z / 9), KEY(burst, POSITION, ACCELERATION, 0, 14, 0),
            KEY(burst, TURN, SPEED, at.z / 8, 0, at.x / 8), KEY_ALL(burst + 5, FADE, SPEED, 450), {-1},
        }, sizeof keys[i]);
        tracks[i] = (ElementTrack){0, {3, 2, 1, 2}, keys[i]};
    }
}

/* Where the edge from a corner that is kept to one that is not meets the cut. */
CODE void break_cut_edge(const Corner *in, const Corner *out, s32 cut, Corner *at) {
    s32 t = (cut - in->pos.y) * ONE / (out->pos.y - in->pos.y);
    vec_mix(&at->pos, &in->pos, &out->pos, t), at->pos.y = cut;
    at->uv = mix(in->uv & 0xFF, out->uv & 0xFF, t) | mix(in->uv >> 8, out->uv >> 8, t) << 8;
    at->colour = fade_colour(in->colour, (const u8 *)&out->colour, t);
    project_point(&at->pos, &at->screen);
}

/* Vertices are projected once. A clipped face is linked with whatever depths its new corners left behind. */
CODE void break_draw_cut(s32 cut) {
    struct { u32 screen; s32 depth; } *seen = (void *)(magic_buffer + 0x4CF0);
    for (s32 i = 0; i < SIDES * RINGS; i++) seen[i].depth = project_point(&spike->vertices[i], &seen[i].screen);
    for (s32 f = 0; f < spike->polygons->count; f++) {
        Polygon face = spike->polygons->polygons[f];
        Corner kept[4], lost[3];
        s32 count = 0, gone = 0, lost_mask = 0, behind = 0;
        for (s32 i = 0; i < 3; i++) {
            s32 v = face.corners[i], is_lost = spike->vertices[v].y > cut;
            *(is_lost ? &lost[gone++] : &kept[count++]) = (Corner){spike->vertices[v], seen[v].screen, face.colours[i], face.uv[i]};
            gte.screen[i] = seen[v].screen, behind |= gte.depth[1 + i] = seen[v].depth, lost_mask |= is_lost << i;
        }
        if (!count || behind < 0 || !gte_faces_front() || polygon_is_off_screen(gte.screen, 3)) continue;
        s32 order = gte_order_three();
        for (s32 k = 0; k < 2 && gone; k++) break_cut_edge(&kept[k % count], &lost[k % gone], cut, &kept[count + k]);
        if (count == 2) face.command |= POLYGON_QUAD;
        u32 screen[4];
        for (s32 i = 0; i < corner_count(face.command); i++)
            screen[i] = kept[i].screen, face.uv[i] = kept[i].uv, face.colours[i] = kept[i].colour;
        s32 words = polygon_write(cursor, &face, screen, order);
        oracle_face(spike, f + lost_mask * spike->polygons->count);
        link_projected(bucket_at(depth_buckets(), order, 2), cursor), cursor = packet_end(cursor, words);
    }
    oracle_face(NULL, 0);
}

CODE void break_element(TrackPlayer *player, ElementPose *pose, void *arg) {
    const Strike *s = arg;
    if (pose->fade >= ONE) return;
    s32 size = s->entity->size * 2 + 0x900;
    Vec at = {s->pos.x + (pose->pos.x * size >> 12), s->pos.y + (pose->pos.y * size >> 12), s->pos.z + (pose->pos.z * size >> 12)};
    Matrix m;
    matrix_zyx(&pose->turn, &m), place(&m, &at, pose->scale.x * size >> 12, pose->scale.y * size >> 12, pose->scale.z * size >> 12);
    if (player->frame < UNCUT_FROM) return break_draw_cut(-pose->pos.y);
    MeshHeader *header = mesh_begin(spike, pose->fade ? MESH_TRANSLUCENT : 0);
    if (pose->fade) mesh_fade_to_black(header, pose->fade);
    mesh_end(header, &cursor);
}

CODE u32 break_pebble(Pebble *p) {
    Matrix m;
    matrix_zyx(&p->turn, &m), load_seen(&m, &p->pos), mesh_end(mesh_begin(&pebble_mesh, 0), &cursor);
    p->v.y += 10, vec_add(&p->pos, &p->v), vec_add(&p->turn, &p->spin);
    if (p->pos.y > 0) p->pos.y = 0, p->v.y /= -4;
    return ++p->c >= 30 ? TASK_END : 0;
}

CODE u32 break_spark(Spark *s) {
    flipbook(&spark_sequence, s->c, &s->pos, ONE, &cursor);
    vec_add(&s->v, &s->push), vec_add(&s->pos, &s->v);
    return ++s->c >= 14 ? TASK_END : 0;
}

/* A face is stone while the level is at least its word of the dither table. */
CODE void break_petrify(Entity *target, s32 level) {
    frame_cursor = draw_shadow(target, depth_buckets(), 2, frame_cursor);
    for (s32 bone = 0; bone < DRAWN_BONES; bone++) {
        Limb limb;
        u32 stone = 0;
        for (s32 f = 0; f < LIMB_FACES; f++) stone |= (DITHER[bone * LIMB_FACES + f] <= level) << f;
        limb_see(target, bone, &limb), limb_link(target, bone, &limb, stone);
    }
}

CODE u32 break_shell(Shell *shell) {
    Strike *s = &shell->s;
    s32 c = s->c++;
    if (c == 0) sound_play_at(SOUND, 0, &s->pos);
    tracks_play((TrackPlayer *)shell->player, break_element, s, 0);
    if (c >= 24 && c < 84) s->entity->flags |= ENTITY_HIDDEN, break_petrify(s->entity, min((c - 24) * 0x8000 / 9, (84 - c) * 0x8000 / 12));
    Pebble *p = c >= 50 && c < 80 && !(c & 1) ? spawn(&queues[PEBBLES], break_pebble) : NULL;
    if (p) p->pos = point_in(&s->pos, 900), p->pos.y -= 1300, p->v = point_in(&(Vec){0}, 40), p->spin = point_in(&(Vec){0}, 400);
    Spark *spark = c >= 50 && c < 70 ? spawn(&queues[SPARKS], break_spark) : NULL;
    if (spark) {
        spark->pos = s->pos, spark->v = on_circle(rand(), 130, -30);
        vec_set(&spark->push, -spark->v.x / 16, -spark->v.y / 16, -spark->v.z / 16);
    }
    if (c == 78) damage(first_target(cast, s->action));
    if (c < 84) return 0;
    s->entity->flags &= ~ENTITY_HIDDEN;
    return TASK_END;
}

CODE u32 break_root(Master *root) {
    cursor = (u32 *)(magic_buffer + 0x5EF0 + (root->odd ^= 1) * 0x18000);
    if (root->c == 1 && !root->started) {
        root->started = 1;
        queue_init(&queues[SPARKS], magic_buffer, sizeof(Spark), 32), queue_init(&queues[PEBBLES], magic_buffer + 0x500, sizeof(Pebble), 30);
        queue_init(&queues[SHELLS], magic_buffer + 0xAA0, sizeof(Shell), 3);
        for (s32 i = 0; i < 256; i++) DITHER[i] = rand();
    }
    Shell *shell = strike_start(root, cast, &queues[SHELLS], break_shell);
    if (shell) entity_anchor(shell->s.entity, 0xF1, 0, &shell->s.pos), shell->s.pos.y = 0, ((TrackPlayer *)shell->player)->set = &shell_set;
    return strikes_run(root, cast, queues, QUEUES, 20);
}

CODE Queue *break_init(Cast *context) {
    cast = context, spike = lathe_build(&spike_shape, &(u8 *){magic_buffer + 0x40000}), break_make_keys();
    QUEUE_INIT(root_queue, root_pool), spawn(&root_queue, break_root);
    return &root_queue;
}

/* The shape of Flare (124). Family B. Sparks, each a node, tumble on spheres about the target, fall into it and burst out
   again. One keyframe player has 21 elements. The target is redrawn through a lens, on the screen and in whole pixels. */
#include "../more_spells/idioms.h"
#define CODE FUNCTION(0x6BBDA0)
#define DATA static AT(0x1252BE4)
#define STATE static AT(0x25213D0)
#define SOUND ((const void *)0x1252BE4)

enum { BALL, HOOP, RAY, SHELL, RED = 0x2020FF };
typedef struct { Task task; s16 c, action; Entity *entity; Vec pos; u32 colour; s32 reach; u32 burst[0x29C], floor[0x2A]; } Victim;
typedef struct { Task task; s16 c, falls_at, radius, push, light; Vec centre, turn, tumble; } Spark;
typedef MESH_OF(34, 64) Globe;

DATA Sequence spark_sequence = {1, 2, 0x1C, 260, 0};
DATA Globe globe_mesh = {34 * 8, 0, {RING(280, -400), RING(470, -150), RING(470, 150), RING(280, 400), {0, -500, 0}, {0, 500, 0}}, 64,
                         {TOP(0x4080F0, 32, 0), BAND(0x3070F0, 0, 8), BAND(0x3060E0, 8, 16), BAND(0x3050D0, 16, 24), BOTTOM(0x3040C0, 33, 24)}};
DATA Vec squashed[34] = {RING(200, -90), RING(900, -40), RING(900, 40), RING(200, 90), {0, -700, 0}, {0, 700, 0}};
DATA Skirt hoop_mesh = SKIRT(0x3060E0, 520, -30, 640);
DATA Cone ray_mesh = CONE(0x80C0F0, -1200, 45, 0);

#define SIZED(t, from, speed, push) KEY_ALL(t, SCALE, VALUE, from), KEY_ALL(t, SCALE, SPEED, speed), KEY_ALL(t, SCALE, ACCELERATION, push)
#define GONE(t) SIZED(t, 0, 0, 0)
#define INWARD(t, tilt) {HOOP, {0, 2, 3, 2}, KEY_LIST(KEY(0, TURN, VALUE, tilt, 0, 300 - tilt), KEY(0, TURN, SPEED, 0, 70, 0), \
    SIZED(t, 14000, -300, -110), GONE(t + 13), KEY_ALL(t, FADE, VALUE, 4096), KEY_ALL(t, FADE, SPEED, -500))}
#define OUTWARD(t, tilt) {HOOP, {0, 1, 3, 2}, KEY_LIST(KEY(0, TURN, VALUE, tilt, 5 * tilt, 0), SIZED(t, 2000, 2300, -140), GONE(t + 16), \
    KEY_ALL(t + 6, FADE, SPEED, 420))}
#define BEAM(t, roll) {RAY | UNTURNED, {0, 2, 2, 2}, KEY_LIST(KEY(0, TURN, VALUE, 0, 0, roll), KEY(t, TURN, SPEED, 0, 0, roll % 7 * 6 - 18), \
    KEY(t, SCALE, VALUE, 6000, 900, 6000), KEY(t, SCALE, SPEED, 0, 1900, 0), KEY(t + 4, SCALE, SPEED, -260, 120, -260), \
    KEY_ALL(t + 12, FADE, SPEED, 400))}
static const ElementTrack burst_tracks[] = {
    INWARD(6, 200), INWARD(12, -450), INWARD(18, 700), INWARD(24, -100),
    {BALL, {0, 2, 3, 2}, KEY_LIST(KEY(0, TURN, SPEED, 30, 150, 0), SIZED(14, 300, 330, -18), SIZED(36, 3000, -800, 0),
                                  SIZED(40, 3000, 1500, -110), SIZED(53, 12500, 40, 0), KEY_ALL(60, FADE, SPEED, 210))},
    {SHELL, {0, 2, 3, 2, 2}, KEY_LIST(KEY(0, TURN, SPEED, 0, -110, 12), SIZED(41, 4000, 700, -16), KEY_ALL(48, MORPH, SPEED, 230),
                                      KEY_ALL(56, FADE, SPEED, 256))},
    OUTWARD(41, 0), OUTWARD(44, 380), OUTWARD(49, -520), OUTWARD(55, 150), OUTWARD(62, -200),
    BEAM(39, 100), BEAM(39, 1700), BEAM(40, 2900), BEAM(42, 600), BEAM(43, 2200), BEAM(45, 3500), BEAM(47, 1150), BEAM(50, 2550),
    BEAM(52, 3850), BEAM(55, 1400),
};
static const ElementTrack floor_tracks[] = {{HOOP, {0, 2, 3, 2}, KEY_LIST(KEY(0, TURN, SPEED, 0, 45, 0), SIZED(40, 3000, 1100, -28),
                                                                         KEY_ALL(60, FADE, SPEED, 220))}};
static const TrackSet burst_set = {COUNT(burst_tracks), 84, burst_tracks}, floor_set = {COUNT(floor_tracks), 80, floor_tracks};

STATE Master root_pool[1];
STATE Queue root_queue, victims, sparks;
STATE Cast *cast;
STATE s32 flash;
STATE u32 *cursor;

CODE void flare_element(TrackPlayer *player, ElementPose *pose, void *frame) {
    const void *mesh = pose->mesh == HOOP ? (void *)&hoop_mesh : pose->mesh == RAY ? (void *)&ray_mesh : &globe_mesh;
    if (pose->mesh == SHELL) {
        Globe *blend = memcpy(magic_buffer + 0x3800, &globe_mesh, sizeof globe_mesh);
        for (s32 i = 0; i < COUNT(squashed); i++) vec_mix(&blend->vertices[i], &globe_mesh.vertices[i], &squashed[i], pose->morph);
        mesh = blend;
    }
    element_draw(pose, frame, mesh, &cursor);
}

/* Its radius and light step before it draws, and its angles after. */
CODE u32 flare_spark(Spark *s) {
    s32 fallen = s->c - s->falls_at;
    if (fallen >= 0 && fallen <= 8) s->radius = s->push * (8 - fallen) / 8;
    if (s->c > 40) s->radius += s->push / 4, s->push = max(s->push * 3 / 4, 512);
    if (s->c >= 56 && (s->light -= 32) <= 0) return TASK_END;
    if (s->radius > 0) {
        if (s->c < 56) s->light = min(s->light + 8, 128);
        Matrix m;
        Vec at;
        matrix_xyz(&s->turn, &m), matrix_rotate(&m, &(Vec){0, 0, s->radius}, &at), vec_add(&at, &s->centre);
        billboard(&at, 1200, -300);
        SpriteHeader *header = sprite_begin(&spark_sequence, 0, s->light < 128 ? SPRITE_TINTED : 0);
        set_grey(header->rgb, s->light), sprite_end(header, &cursor);
    }
    vec_add(&s->turn, &s->tumble), s->c++;
    return 0;
}

/* The lens is as wide as the body was in the last draw, so each draw leaves something for the next. */
CODE void flare_lens(Victim *v, s32 c) {
    static const u8 faces[LIMB_FACES][3] = {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}};
    s32 bulge = min(c, 39 - c) * 190, sway = sine(c * 2048 / 40) / 4, reach = 0;
    u32 centre, screen[4];
    frame_cursor = draw_shadow(v->entity, depth_buckets(), 2, frame_cursor);
    gte_matrix(&view);
    if (project_point(&v->pos, &centre) < 0) return;
    s32 middle_x = (s16)centre >> 3, middle_y = (s32)centre >> 19, depth[4];
    for (s32 bone = 0; bone < DRAWN_BONES; bone++) {
        for (s32 i = 0; i < 4; i++) {
            Vec corner;
            body_vertex(v->entity, bone, i, &corner), depth[i] = project_point(&corner, &screen[i]) >> 2;
            s32 x = ((s16)screen[i] >> 3) - middle_x, y = ((s32)screen[i] >> 19) - middle_y, distance = isqrt(x * x + y * y);
            reach = max(reach, max(magnitude(x), magnitude(y)));
            if (distance && distance < v->reach) {
                s32 gain = ONE + bulge * (v->reach - distance) / v->reach;
                x = (x * gain >> 12) + ((sine(512 * c + 64 * y) * sway >> 12) * v->reach >> 14), y = y * gain >> 12;
            }
            screen[i] = (u16)((middle_x + x) * 8) | (middle_y + y) * 8 << 16;
        }
        oracle_object(v->entity, bone);
        for (s32 f = 0; f < LIMB_FACES; f++) {
            for (s32 i = 0; i < 3; i++) gte.screen[i] = screen[faces[f][i]], gte.depth[1 + i] = depth[faces[f][i]];
            if ((gte.depth[1] | gte.depth[2] | gte.depth[3]) < 0 || polygon_is_off_screen(gte.screen, 3)) continue;
            gte_winding();
            if (gte.area < 0) continue;
            u32 uv = 16 * f | 32 * bone << 8;
            Face face = {.uv = {uv, uv + 15, uv + 0x1F00}, 0x3C00, 0x0A};
            oracle_face(faces, f);
            frame_cursor = emit_triangle(&face, 0x24000000 | (v->entity->colour & 0xFFFFFF), bucket_at(depth_buckets(), gte_order_three(), 0),
                                         frame_cursor);
        }
    }
    oracle_face(NULL, 0), oracle_object(NULL, 0);
    v->reach = min(reach, 128), v->entity->flags |= ENTITY_HIDDEN;
}

CODE u32 flare_victim(Victim *v) {
    s32 c = v->c++, scale = 2048 + v->entity->size / 2;
    if (c == 0) sound_play_at(SOUND, 1, &v->pos);
    flash = max(flash, min(min(c * 256, (80 - c) * 512), 2048));
    if (c == 39) screen_fade(0, 1, 0, 0x60);
    if (c == 41) screen_fade(0, 1, 1, 0xC0), flash = 1024;
    s32 redness = clamp(min((c - 4) * 128, (80 - c) * 512), 0, ONE);
    v->entity->colour = (v->colour & 0xFF000000) | fade_colour(v->colour, (const u8 *)&(u32){RED}, redness);

    Matrix frame = {{{scale}, {0, scale}, {0, 0, scale}}}, ground = frame;
    matrix_move_to(&frame, &v->pos), matrix_compose(&view, &frame, &frame);
    matrix_move_to(&ground, &(Vec){v->pos.x, 0, v->pos.z}), matrix_compose(&view, &ground, &ground);
    s32 left = tracks_play((TrackPlayer *)v->burst, flare_element, &frame, 0);
    left |= tracks_play((TrackPlayer *)v->floor, flare_element, &ground, 0);

    if (c >= 40 && c < 80) flare_lens(v, c - 40);
    if (c == 80) v->entity->flags &= ~ENTITY_HIDDEN, damage(first_target(cast, v->action));
    for (s32 k = 0; k < 6 && c < 8; k++) {
        Spark *s = spawn(&sparks, flare_spark);
        if (!s) break;
        s->centre = v->pos, s->c = c, s->falls_at = 18 + roll(14), s->radius = s->push = v->entity->size + 300 + roll(900);
        scatter(&s->turn, ONE), scatter(&s->tumble, 128);
    }
    return left ? 0 : TASK_END;
}

/* An action waits until the last one on its target is 61 frames old. */
CODE u32 flare_root(Master *r) {
    cursor = (u32 *)(magic_buffer + ((r->odd ^= 1) ? 0x4000 : 0x1C000)), flash = 0;
    if (r->c == 1 && r->action <= last_action(cast)) {
        if (!r->started) queue_init(&victims, magic_buffer, sizeof(Victim), 3), queue_init(&sparks, magic_buffer + 0x2200, sizeof(Spark), 64);
        r->started = 1;
        Entity *entity = target_of(cast, r->action);
        u32 busy = 0, colour = entity->colour;
        for (Victim *v = (Victim *)victims.head; v; v = (Victim *)v->task.next)
            if (v->entity == entity) busy |= v->c < 61, colour = v->colour;
        Victim *v = busy ? NULL : spawn(&victims, flare_victim);
        if (v) {
            v->action = r->action++, v->entity = entity, v->colour = colour, entity_centre(entity, &v->pos);
            ((TrackPlayer *)v->burst)->set = &burst_set, ((TrackPlayer *)v->floor)->set = &floor_set;
        }
    }
    r->c = (r->c + 1) % 10;
    if (!r->started) return 0;
    s32 alive = queue_run(&victims);
    alive += queue_run(&sparks);
    screen_flash(flash, 0);
    return alive ? 0 : TASK_END;
}

CODE Queue *flare_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool);
    queue_add(&root_queue, flare_root);
    return &root_queue;
}

/* The shape of Sonic Wave (139). Family B. A disc of 380 triangles is placed by a flat matrix, in whole pixels, and is never
   projected. It is drawn twice: shaded and at rest, and then rippling, with the UVs of the screen behind it. */
#include "common.h"
#define CODE FUNCTION(0x6A8000)
#define DATA static AT(0x11D0000)
#define STATE static AT(0x2520C80)
#define SOUND ((const void *)0x11D0000)

enum { SPOKES = 20, RINGS = 10, POINTS = 1 + SPOKES * RINGS, TRIANGLES = SPOKES * (2 * RINGS - 1), SHAPES = 4 };
typedef struct { s16 x, y; } Flat;
typedef struct { Flat rest, moved; } Placed;
typedef struct { Task task; s16 c; Vec start, goal; Player mouth; } Main;
typedef struct { Task task; s16 c, index; u32 colour; Vec pos; Player rings; } Hit;
typedef struct { Main main[1]; Hit hits[MAX_TARGETS]; Flat shapes[SHAPES][POINTS]; u8 faces[TRIANGLES][3]; Placed placed[POINTS]; } Work;
#define WORK ((Work *)magic_buffer)
_Static_assert(sizeof(Work) <= 0x4000, "the work lies below the packets");

#define PULSE(start, speed, growth) {0, {2, 1, 2, 2}, KEY_LIST(KEY(0, TURN, VALUE, 1024, 0, 0), KEY(start, POSITION, SPEED, 0, 0, speed), \
    KEY_ALL(start, SCALE, SPEED, growth), KEY(start + 3, FADE, SPEED, 460, 0, 0))}
DATA Skirt ring_mesh = SKIRT(0xC09060, 420, -90, 520);
DATA ElementTrack mouth_tracks[] = {PULSE(0, -120, 330), PULSE(4, -120, 330), PULSE(8, -120, 330), PULSE(12, -120, 330),
                                    PULSE(16, -120, 330), PULSE(20, -120, 330), PULSE(24, -120, 330)};
DATA ElementTrack hit_tracks[] = {PULSE(0, 0, 700), PULSE(4, 30, 600), PULSE(9, -30, 800), PULSE(14, 0, 500)};
DATA TrackSet mouth_set = {COUNT(mouth_tracks), 36, mouth_tracks}, hit_set = {COUNT(hit_tracks), 26, hit_tracks};
DATA u8 tints[3][4] = {{200, 80, 60}, {60, 200, 90}, {70, 90, 220}};

STATE Master root_pool[1];
STATE Queue root_queue, main_queue, hits;
STATE Cast *cast;
STATE u32 *cursor;

INLINE s32 ring_of(s32 point) { return (point + SPOKES - 1) / SPOKES; }
INLINE s32 point_at(s32 ring, s32 spoke) { return ring ? 1 + (ring - 1) * SPOKES + spoke % SPOKES : 0; }

/* Each triangle is turned so that its leftmost corner comes first, since that one picks the texture page. */
CODE void sonic_wave_face(s32 face, s32 a, s32 b, s32 c) {
    const Flat *points = WORK->shapes[0];
    s32 corners[3] = {a, b, c}, first = 0;
    for (s32 i = 1; i < 3; i++)
        if (points[corners[i]].x < points[corners[first]].x) first = i;
    for (s32 i = 0; i < 3; i++) WORK->faces[face][i] = corners[(first + i) % 3];
}

CODE void sonic_wave_prepare(void) {
    for (s32 shape = 0; shape < SHAPES; shape++)
        for (s32 i = 0; i < POINTS; i++) {
            s32 angle = (i + SPOKES - 1) % SPOKES * ONE / SPOKES, bulge = shape ? sine((shape + 1) * angle + 700 * shape) / 7 : 0;
            s32 radius = ring_of(i) * (ONE + bulge) / RINGS;
            WORK->shapes[shape][i] = (Flat){cosine(angle) * radius >> 12, sine(angle) * radius >> 12};
        }
    for (s32 ring = 0, face = 0; ring < RINGS; ring++)
        for (s32 s = 0; s < SPOKES; s++) {
            sonic_wave_face(face++, point_at(ring, s), point_at(ring + 1, s), point_at(ring + 1, s + 1));
            if (ring) sonic_wave_face(face++, point_at(ring, s), point_at(ring + 1, s + 1), point_at(ring, s + 1));
        }
}

INLINE u32 flat_word(Flat f) { return screen_point(f.x, f.y); }

/* `morph` runs through the shapes, ONE to each. `t` runs from 0 to ONE over the disc's life. */
CODE void sonic_wave_disc(Flat centre, Flat size, s32 depth, s32 morph, s32 t, s32 strength) {
    const Flat *from = WORK->shapes[(morph >> 12) % SHAPES], *to = WORK->shapes[((morph >> 12) + 1) % SHAPES];
    u32 *bucket = bucket_at(depth_buckets(), max(depth / 4 - 512, 0), 2), screen[3];
    s32 swell = sine(t / 2);
    for (s32 i = 0; i < POINTS; i++) {
        s32 x = mix(from[i].x, to[i].x, morph & 4095), y = mix(from[i].y, to[i].y, morph & 4095), ring = ring_of(i);
        s32 push = (sine(ring * 1600 + t) * cosine(ring * 1024 / RINGS) >> 12) * (swell * strength) >> 14, reach = max(ring * ONE / RINGS, 1);
        WORK->placed[i].rest = (Flat){centre.x + (x * size.x >> 12), centre.y + (y * size.y >> 12)};
        x += x * push / reach / 4, y += y * push / reach / 4;
        WORK->placed[i].moved = (Flat){centre.x + (x * size.x >> 12), centre.y + (y * size.y >> 12)};
    }
    state_link(bucket, (const u32[]){0xE1000200, 0xE2000000}, 2, &cursor);
    for (s32 f = 0; f < TRIANGLES; f++) {
        Polygon shaded = {0x32};
        for (s32 i = 0; i < 3; i++) {
            s32 point = WORK->faces[f][i];
            screen[i] = flat_word(WORK->placed[point].rest), shaded.colours[i] = dimmed((RINGS - ring_of(point)) * 0x080604, ONE - swell);
        }
        oracle_face(WORK->faces, f), polygon_link(link_in_pixels, bucket, &shaded, screen, &cursor);
    }
    oracle_face(NULL, 0), state_link(bucket, (const u32[]){0xE1000220}, 1, &cursor);
    for (s32 f = 0; f < TRIANGLES; f++) {
        s32 left = clamp(WORK->placed[WORK->faces[f][0]].rest.x, 0, 319) & ~63;
        Polygon textured = {0x26, .page = 0x110 | (9 + left / 64), .colours = {grey(128)}};
        u32 eighths[3];
        for (s32 i = 0; i < 3; i++) {
            const Placed *p = &WORK->placed[WORK->faces[f][i]];
            screen[i] = flat_word(p->moved), eighths[i] = screen_point(8 * p->moved.x, 8 * p->moved.y);
            textured.uv[i] = (u8)(clamp(p->rest.x, 0, 319) - left) | clamp(p->rest.y, 0, 215) << 8;
        }
        if (polygon_is_off_screen(eighths, 3)) continue;
        oracle_face(WORK->faces, TRIANGLES + f), polygon_link(link_in_pixels, bucket, &textured, screen, &cursor);
    }
    /* All that lies behind the disc is drawn into a texture. */
    oracle_face(NULL, 0), state_link(bucket, (const u32[]){0xE3000000, 0xE4035D3F, 0xE5000000}, 3, &cursor);
    state_link(depth_buckets() + 4368, (const u32[]){0xE3040240, 0xE4075F7F, 0xE5080240}, 3, &cursor);
}

/* Returns the depth, as project_point does. */
INLINE s32 pixel_of(const Vec *point, Flat *out) {
    u32 screen;
    s32 depth = project_point(point, &screen);
    return *out = (Flat){screen_x(screen) >> 3, screen_y(screen) >> 3}, depth;
}

/* The second disc is stretched over the box that holds all the targets on the screen. */
CODE void sonic_wave_cover(s32 t) {
    Flat low = {9999, 9999}, high = {-9999, -9999}, at;
    s32 nearest = 0xFFFF;
    for (s32 i = 0; i < 2 * target_count(cast); i++) {
        const Entity *e = nth_target(cast, i / 2);
        s32 height = e->size + 256, depth = pixel_of(&(Vec){e->pos.x, e->pos.y - i % 2 * height, e->pos.z}, &at);
        if (depth <= 2048) return;
        s32 half = height * 216 / depth;
        low = (Flat){min(low.x, at.x - half), min(low.y, at.y)}, high = (Flat){max(high.x, at.x + half), max(high.y, at.y)};
        nearest = min(nearest, depth);
    }
    s32 least = 0x60000 / nearest;
    Flat size = {max(high.x - low.x, least), max(high.y - low.y, least)};
    sonic_wave_disc((Flat){(low.x + high.x) / 2, (low.y + high.y) / 2}, size, nearest, 0, t, 1);
}

CODE void sonic_wave_element(TrackPlayer *player, ElementPose *pose, void *frame) { element_draw(pose, frame, &ring_mesh, &cursor); }

CODE u32 sonic_wave_hit(Hit *h) {
    Entity *target = nth_target(cast, h->index);
    Matrix frame = identity;
    load_seen(&frame, &h->pos);
    if (!play(&h->rings, sonic_wave_element, &frame)) return target->colour = h->colour, damage(first_target(cast, 0) + h->index), TASK_END;
    target->colour = (h->colour & 0xFF000000) | fade_colour(h->colour, tints[h->c / 9], sine(h->c * 2048 / 26)), h->c++;
    return 0;
}

CODE u32 sonic_wave_main(Main *m) {
    Matrix frame = identity;
    Vec at;
    s32 c = m->c++;
    entity_anchor(&entities[cast->caster], 0xF0, 0, &at);
    if (c == 0) m->start = at, targets_centre(cast, &m->goal), sound_play(SOUND, 0, 128);
    load_seen(&frame, &at), play(&m->mouth, sonic_wave_element, &frame);
    gte_matrix(&view), oracle_object(NULL, c < 30 ? 1 : 2);
    if (c < 30) {
        Flat centre;
        vec_mix(&at, &m->start, &m->goal, c * ONE / 30);
        s32 depth = pixel_of(&at, &centre);
        if (depth > 256) sonic_wave_disc(centre, (Flat){0x60000 / depth, 0x60000 / depth}, depth, 512 * c, c * ONE / 30, 2);
    } else if (c < 70) sonic_wave_cover((c - 30) * ONE / 40);
    if (c >= 30 && c % 4 == 2 && (c - 30) / 4 < target_count(cast)) {
        Hit *h = spawn(&hits, sonic_wave_hit);
        h->index = (c - 30) / 4, h->rings.set = &hit_set;
        h->colour = nth_target(cast, h->index)->colour, entity_centre(nth_target(cast, h->index), &h->pos);
    }
    return c >= 70 && !hits.head ? TASK_END : 0;
}

CODE u32 sonic_wave_root(Master *root) {
    cursor = (u32 *)(magic_buffer + 0x4000 + (root->odd ^= 1) * 0x10000);
    if (root->c++ == 0) return 0;
    if (!root->started) {
        sonic_wave_prepare(), QUEUE_INIT(main_queue, WORK->main), QUEUE_INIT(hits, WORK->hits);
        ((Main *)spawn(&main_queue, sonic_wave_main))->mouth.set = &mouth_set, root->started = 1;
    }
    s32 left = queue_run(&main_queue);
    queue_run(&hits);
    return left ? 0 : TASK_END;
}

CODE Queue *sonic_wave_init(Cast *context) {
    cast = context;
    QUEUE_INIT(root_queue, root_pool), queue_add(&root_queue, sonic_wave_root);
    return &root_queue;
}

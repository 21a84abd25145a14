/* The shape of Berserk (108). Family B. Four ribbons spiral in from beside the camera; their points shift down an array
   and keep waving. One node holds 32 rays, which get their width on the screen and step inside the draw. */
#include "common.h"
#define CODE FUNCTION(0x6CFCD0)
#define DATA static AT(0x12E6C48)
#define STATE static AT(0x2521AC0)
#define SOUND ((const void *)0x12EC30C)

enum { RAYS = 32, KNOTS = 32, DARK = 16 };
typedef struct { s16 alive, tilt, spin, turn, length, lengthening, width, widening, light; } Ray;
typedef struct { s16 serial, angle, z, radius, phase, light, lighting, depth[2]; u32 edges[2]; } Knot;
typedef struct { Task task; s16 c, action; Vec pos; Ray rays[RAYS]; Player burst; } Main;
typedef struct { Task task; s16 c, angle, count; const Main *owner; Knot knots[KNOTS]; } Swirl;
typedef struct { Task task; const Sequence *sequence; Vec pos; s16 c; s8 speed, pull; } Ember;
typedef struct { Main mains[3]; Swirl swirls[12]; Ember embers[64]; } Pools;
_Static_assert(sizeof(Pools) <= 0x554C, "the pools lie below the packets");

#define HOOP(start, y, spin) {0, {2, 2, 3, 2}, KEY_LIST(KEY(start, POSITION, SPEED, 0, y, 0), KEY(start, TURN, SPEED, 0, spin, 0), \
    KEY_ALL(start, SCALE, SPEED, 520), KEY_ALL(start, SCALE, ACCELERATION, -14), KEY(start + 8, FADE, SPEED, 300, 0, 0))}
DATA Sequence flash_sequence = {6, 2, 0x14, 200, 50}, ember_sequence = {14, 1, 0x15, 160, -8}, spark_sequence = {15, 3, 0x16, 70, 2, 9};
DATA Spindle glow_mesh = SPINDLE(0x3040E0, 800, 800);
DATA Skirt hoop_mesh = SKIRT(0x2838C0, 620, -260, 500);
DATA ElementTrack burst_tracks[] = {HOOP(0, -30, 170), HOOP(4, -55, -210), HOOP(9, -20, 260), HOOP(14, -70, -130)};
DATA TrackSet burst_set = {COUNT(burst_tracks), 36, burst_tracks};

STATE Master root_pool[1];
STATE Queue root_queue, mains, swirls, embers;
STATE Cast *cast;
STATE u32 *cursor;

CODE u32 berserk_ember(Ember *e) {
    flipbook(e->sequence, e->c, &e->pos, e->pull ? 0x800 : ONE, &cursor);
    e->speed = max(e->speed + e->pull, -120), e->pos.y += e->speed;
    return ++e->c >= e->sequence->frames ? TASK_END : 0;
}

/* If the quad would be a bow tie, its far corners change places, and their UVs with them. */
INLINE void swirl_piece(const Knot *a, const Knot *b, s32 scroll) {
    if (min(min(a->depth[0], a->depth[1]), min(b->depth[0], b->depth[1])) <= 0) return;
    s32 front = screen_area(a->edges[0], a->edges[1], b->edges[0]) > 0;
    s32 swapped = front != (screen_area(a->edges[1], b->edges[1], b->edges[0]) > 0);
    u32 u = (scroll + (~a->serial & 7) * 16) & 127, v[2] = {0xC000, 0xFF00};
    u32 screen[4] = {a->edges[0], a->edges[1], b->edges[swapped], b->edges[!swapped]};
    Polygon quad = {0x3E, {0}, {u | v[0], u | v[1], (u + 15) | v[swapped], (u + 15) | v[!swapped]}, 0x3D94, 0xB9,
                    {grey(a->light), grey(a->light), grey(b->light), grey(b->light)}};
    u32 *bucket = bucket_at(depth_buckets(), a->depth[0] + a->depth[1] + b->depth[0] + b->depth[1], 6);
    oracle_object(NULL, a->serial), oracle_face(&swirls, swapped);
    state_link(bucket, (const u32[]){0xE2000000, 0}, 2, &cursor);
    polygon_link(link_projected, bucket, &quad, screen, &cursor);
    state_link(bucket, (const u32[]){0xE20C0310, 0}, 2, &cursor);
}

CODE u32 berserk_swirl(Swirl *s) {
    Vec seen;
    Matrix m;
    matrix_apply(&view, &s->owner->pos, &seen);
    for (s32 k = 0; k < 4 && s->c <= 6; k++) {
        s32 serial = 4 * s->c + k, out = ONE - serial * ONE / 24;
        for (s32 i = s->count++; i > 0; i--) s->knots[i] = s->knots[i - 1];
        s->knots[0] = (Knot){serial, s->angle += 32, -(seen.z * out >> 12) * 3 / 4, (out + sine(out / 2) / 2) / 4, out, DARK, 256};
    }
    aim(&(Vec){0}, &seen, &m), matrix_move_to(&m, &seen), gte_matrix(&m);
    for (Knot *k = s->knots; k < s->knots + s->count; k++) {
        k->lighting -= 40, k->light = clamp(k->light + (k->lighting >> 3), DARK, 255);
        for (s32 side = 0; side < 2; side++) {
            s32 angle = k->angle + 256 * side - 128;
            k->depth[side] = project_point(&(Vec){cosine(angle) * k->radius >> 12, sine(angle) * k->radius >> 12, k->z}, &k->edges[side]);
        }
        k->angle += sine(k->phase) >> 6, k->phase += 512;
    }
    if (s->count >= 2 && s->knots[s->count - 1].light == DARK && s->knots[s->count - 2].light == DARK) s->count--;
    for (s32 i = 0; i + 1 < s->count; i++) swirl_piece(&s->knots[i], &s->knots[i + 1], 32 * s->c);
    return ++s->c > 8 && s->count < 2 ? TASK_END : 0;
}

/* A triangle to half way, and a quad from there to the tip. */
CODE void berserk_ray(const Ray *r) {
    s32 across = sine(r->tilt) * (r->length >> 3) >> 12;
    Vec end = {-cosine(r->spin) * across >> 12, sine(r->spin) * across >> 12, -cosine(r->tilt) * (r->length >> 3) >> 12};
    u32 root, tip, screen[5];
    s32 root_depth = project_point(&(Vec){0}, &root), tip_depth = project_point(&end, &tip);
    s32 x = screen_x(tip) - screen_x(root), y = screen_y(tip) - screen_y(root), length = isqrt(x * x + y * y);
    if (root_depth < 4 || tip_depth < 4 || !length) return;
    s32 half = (r->width >> 3) * 5120 / tip_depth;
    screen[0] = root;
    for (s32 side = 0; side < 2; side++) {
        s32 signed_half = side ? -half : half, dx = x - y * signed_half / length, dy = y + x * signed_half / length;
        screen[1 + side] = screen_point(screen_x(root) + dx / 2, screen_y(root) + dy / 2);
        screen[3 + side] = screen_point(screen_x(root) + dx, screen_y(root) + dy);
    }
    u32 core = dimmed(0x80C0FF, ONE - r->light), middle = dimmed(0x1030C0, ONE - r->light);
    u32 *bucket = bucket_at(depth_buckets(), root_depth + tip_depth, 5);
    oracle_object(r, 0), polygon_link(link_projected, bucket, &(Polygon){0x32, .colours = {core, middle, middle}}, screen, &cursor);
    oracle_object(r, 1), polygon_link(link_projected, bucket, &(Polygon){0x3A, .colours = {middle, middle}}, screen + 1, &cursor);
}

CODE void berserk_element(TrackPlayer *player, ElementPose *pose, void *frame) { element_draw(pose, frame, &hoop_mesh, &cursor); }

CODE void berserk_spawn(Main *m) {
    s32 c = m->c;
    Swirl *s = c <= 3 ? spawn(&swirls, berserk_swirl) : NULL;
    if (s) s->owner = m, s->angle = 512 + 1024 * c;
    for (s32 k = 0, angle = c >= 17 && c <= 31 ? rand() : -1; angle >= 0 && k < 3; k++, angle += ONE / 3) {
        Ember *e = spawn(&embers, berserk_ember);
        if (!e) break;
        s32 reach = 150 + roll(256);
        vec_set(&e->pos, m->pos.x + (sine(angle) * reach >> 12), -roll(1024), m->pos.z + (cosine(angle) * reach >> 12));
        e->sequence = &ember_sequence, e->pull = -2 - roll(16);
    }
    Ember *spark = c >= 9 && c <= 16 && c & 1 ? spawn(&embers, berserk_ember) : NULL;
    if (spark) spark->sequence = &spark_sequence, spark->pos = m->pos, scatter(&spark->pos, 512);
    s32 wanted = c >= 10 && c <= 17 ? 8 : 0;
    for (Ray *r = m->rays; r < m->rays + RAYS && wanted; r++) {
        if (r->alive) continue;
        *r = (Ray){1, .length = 160, 2880, 160, 64, ONE}, oracle_birth(r), wanted--;
        r->tilt = roll(ONE), r->spin = either_way(1024), r->turn = roll(2) ? 100 : -100;
    }
}

CODE u32 berserk_main(Main *m) {
    Matrix frame = identity;
    s32 age = m->c - 17, alive = 0;
    berserk_spawn(m), load_seen(&frame, &m->pos);
    if (age >= 0 && age < 6) oracle_object(NULL, 1), flipbook(&flash_sequence, age, &m->pos, 2 * ONE, &cursor);
    if (age >= 0 && age < 15) {
        s32 size = 1024 + sine(age * 1024 / 15);
        place_turned(matrix_zyx, 0, 0, &m->pos, size, size, size);
        oracle_object(NULL, 2), mesh_with_fade(&glow_mesh, 2048 + age * 2048 / 15, &cursor);
    }
    if (age >= 0) play(&m->burst, berserk_element, &frame);
    gte_matrix(&frame);
    for (Ray *r = m->rays; r < m->rays + RAYS; r++) {
        if (!r->alive) continue;
        berserk_ray(r), alive++;
        r->spin += r->turn, r->light -= 380, r->length += r->lengthening -= 32, r->width += r->widening -= 20;
        r->alive = r->light > 0 && r->width > 0;
    }
    if (m->c == 0) sound_play_at(SOUND, 0x101, &m->pos);
    if (m->c == 17) screen_fade(0, 1, 1, 128);
    if (m->c == 43) damage(first_target(cast, m->action));
    return ++m->c > 53 && !alive ? TASK_END : 0;
}

/* The next action waits while its target is still being hit. */
CODE u32 berserk_root(Master *root) {
    cursor = (u32 *)(magic_buffer + 0x554C + (root->odd ^= 1) * 0x18000);
    s32 ready = root->c == 1 && root->action <= last_action(cast);
    for (const Task *t = mains.head; ready && t; t = t->next) {
        const Main *other = (const Main *)t;
        if (other->c <= 43 && target_of(cast, other->action) == target_of(cast, root->action)) ready = 0;
    }
    Main *m = ready ? spawn(&mains, berserk_main) : NULL;
    if (m) m->action = root->action++, m->burst.set = &burst_set, entity_centre(target_of(cast, m->action), &m->pos), root->started = 1;
    root->c = (root->c + 1) % 10;
    s32 left = queue_run(&mains);
    left += queue_run(&swirls), left += queue_run(&embers);
    return root->started && !left && root->action > last_action(cast) ? TASK_END : 0;
}

CODE Queue *berserk_init(Cast *context) {
    Pools *pools = (Pools *)magic_buffer;
    cast = context;
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(mains, pools->mains), QUEUE_INIT(swirls, pools->swirls), QUEUE_INIT(embers, pools->embers);
    queue_add(&root_queue, berserk_root);
    return &root_queue;
}

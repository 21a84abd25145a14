/* The shape of Ray-Bomb (10) and of the missiles. Family A. The root draws and moves the dust, which it keeps packed by
   moving the last entry into each gap. Each missile keeps a ring of its past positions, and draws a ribbon through them. */
#include "real.h"
#define CODE FUNCTION(0x645000)

enum { TRAIL = 8 };
typedef struct { Task task; s16 c, delay; Vec from, to; s16 arc, head, kept, unused; Vec trail[TRAIL]; } Missile;
typedef struct { s16 frame, size; Vec pos, v; } Dust;

static const Spindle shell_mesh = SPINDLE(0x90B0D0, 70, 220);
static const Skirt blast_mesh = SKIRT(0x3070F0, 250, -420, 600);
static const Sequence dust_sequence = {14, 2, 0x1A, 170, 9};

static Root root_pool[1];
static Queue root_queue, queue;
static Missile pool[40];
static Dust dust[90];
static s32 dust_count;
static u32 arenas[2][0x2400], *cursor;
static Cast *cast;

CODE u32 ray_bomb_blast(Part *p) {
    s32 pulse = p->s + (sine(p->c * 700) >> 4);
    place_turned(matrix_xyz, 0, p->yaw, &p->pos, pulse, p->sy, pulse);
    if (p->c < 5) mesh_end(mesh_begin(&blast_mesh, 0x33), &cursor);
    else faded_mesh(&blast_mesh, (p->c - 5) * 455, &cursor);
    if (draw_only()) return 0;
    p->s += p->sv, p->sv -= p->sv / 4, p->sy += p->syv, p->syv -= 90, p->yaw += 130;
    return ++p->c >= 14 ? TASK_END : 0;
}

INLINE void draw_ribbon(const Missile *m) {
    gte_matrix(&view);
    for (s32 k = 1; k < m->kept; k++) {
        const Vec *near = &m->trail[(m->head - k + 1) & (TRAIL - 1)], *far = &m->trail[(m->head - k) & (TRAIL - 1)];
        s32 width = 90 - 10 * k;
        Vec corners[4] = {{near->x, near->y - width - 10, near->z}, {near->x, near->y + width + 10, near->z},
                          {far->x, far->y - width, far->z}, {far->x, far->y + width, far->z}};
        if (!gte_triangle(corners, corners + 1, corners + 2)) continue;
        for (s32 i = 0; i < 3; i++) cursor[2 + 2 * i] = gte.screen[i];
        gte_load(corners + 3), gte_project();
        cursor[8] = gte.screen[2];
        cursor[1] = 0x3A000000 | grey(240 - 30 * k), cursor[3] = grey(240 - 30 * k), cursor[5] = cursor[7] = grey(210 - 30 * k);
        link_projected(bucket_at(depth_buckets(), gte_order_four(), 2), cursor);
        cursor = packet_end(cursor, 8);
    }
}

CODE u32 ray_bomb_missile(Missile *m) {
    if (still_waiting(&m->delay)) return 0;
    s32 t = min(m->c, 16) << 8;
    Vec at = {m->from.x + ((m->to.x - m->from.x) * t >> 12), m->from.y + ((m->to.y - m->from.y) * t >> 12) - (sine(t >> 1) * m->arc >> 12),
              m->from.z + ((m->to.z - m->from.z) * t >> 12)};
    if (!draw_only()) m->trail[m->head = (m->head + 1) & (TRAIL - 1)] = at, m->kept = min(m->kept + 1, TRAIL);
    if (m->c < 16) {
        place_turned(matrix_zyx, 512 + (t >> 2), 0, &at, ONE, ONE, ONE);
        mesh_end(mesh_begin(&shell_mesh, 0), &cursor);
    }
    draw_ribbon(m);
    if (draw_only()) return 0;
    if (m->c == 16) {
        Part *p = queue_add(&queue, ray_bomb_blast);
        if (p) p->c = 0, p->pos = m->to, p->yaw = roll(4096), p->s = 1500, p->sv = 1100, p->sy = 1000, p->syv = 900;
        for (s32 n = 0; n < 7 && dust_count < COUNT(dust); n++) {
            Dust *d = &dust[dust_count++];
            d->frame = roll(3), d->size = 3000 + roll(2000), d->pos = m->to, d->v = (Vec){0, -60, 0};
            scatter(&d->pos, 400), scatter(&d->v, 220);
        }
        sound_play_at(&dust_sequence, 0, &m->to);
    }
    return ++m->c >= 16 + TRAIL ? TASK_END : 0;
}

CODE u32 ray_bomb_director(Part *d) {
    if (draw_only()) return 0;
    const Action *action = &cast->actions[d->index];
    for (s32 n = 0; d->c == 2 && n < 10; n++) {
        Missile *m = add_zeroed(&queue, ray_bomb_missile);
        if (!m) break;
        entity_centre(&entities[cast->caster], &m->from), entity_centre(&entities[action->targets[n % action->target_count].slot], &m->to);
        scatter(&m->to, 1400), m->to.y = 0, m->arc = 900 + roll(1200), m->delay = 3 * n;
    }
    if (d->c == 48) damage_all(action->targets, action->target_count);
    if (d->c == 52 && d->index < last_action(cast)) ((Part *)add_zeroed(&queue, ray_bomb_director))->index = d->index + 1;
    return ++d->c > 62 ? TASK_END : 0;
}

CODE u32 ray_bomb_root(Root *root) {
    cursor = arenas[root->counter++ & 1];
    s32 alive = queue_run(&queue);
    SpriteHeader *header = sprite_begin(&dust_sequence, 0, 0);
    for (s32 i = 0; i < dust_count; i++) {
        header->frame = dust[i].frame;
        billboard(&dust[i].pos, dust[i].size, 0);
        sprite_draw(header, &cursor);
    }
    scratch_free(sizeof *header);
    for (s32 i = dust_count - 1; i >= 0 && !draw_only(); i--) {
        Dust *d = &dust[i];
        d->pos.x += d->v.x, d->pos.y += d->v.y, d->pos.z += d->v.z, d->v.x -= d->v.x >> 3, d->v.z -= d->v.z >> 3;
        if (++d->frame >= 14) *d = dust[--dust_count];
    }
    return alive || dust_count ? 0 : TASK_END;
}

CODE Queue *ray_bomb_init(Cast *context) {
    cast = context, dust_count = 0;
    QUEUE_INIT(root_queue, root_pool);
    queue_add(&root_queue, ray_bomb_root);
    QUEUE_INIT(queue, pool);
    queue_add(&queue, ray_bomb_director);
    return &root_queue;
}

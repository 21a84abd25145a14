/* The shape of Quistis's Aqua Breath (72), an actor effect: tasks move first and draw after, through copies of the engine's
   routines. A long orb is rewritten from a template on every frame. Many small tasks each own two or four alike drops. */
#include "common.h"
#define CODE FUNCTION(0x7D1E80)
#define DATA static AT(0x1589C28)
#define STATE static AT(0x25F4F68)
#define SOUND ((const void *)0x1589C28)

enum { STREAM, SPLASH, RAIN };
typedef struct { Vec pos, v; s16 wait, life, age, look; } Drop;
typedef struct { Task task; s16 c, kind, count, action; Entity *target; Drop drops[4]; } Actor;

DATA Sequence drop_sequences[4] = {{13, 1, 0x1B, 90, 9}, {13, 1, 0x1B, 130, 4}, {13, 3, 0x1B, 110, 3, 14}, {13, 2, 0x1B, 70, 12, 0, 1}};
DATA Lathe orb = {0x3E, 12, 9, 1, 0xE0A060, {{40, 0}, {230, 250}, {380, 700}, {470, 1250}, {520, 1900}, {540, 2600}, {480, 3250}, {320, 3800}, {40, 4096}}};

STATE Root root_pool[1];
STATE Actor director_pool[3], pool[0x32], orb_pool[4];
STATE Queue root_queue, directors, queue, orbs;
STATE Cast *cast;
STATE Mesh *template, *orb_mesh;
STATE u32 *cursor;

INLINE Actor *add(Queue *to, void *tick, s32 kind, Entity *target) {
    Actor *a = spawn(to, tick);
    if (a) a->kind = kind, a->target = target;
    return a;
}

/* The space from the caster's mouth to the target. Returns its length. */
INLINE s32 breath_space(const Entity *target, Matrix *space) {
    Vec from, to;
    entity_anchor(&entities[cast->caster], 0xF0, 0, &from), entity_centre(target, &to);
    return aim(&from, &to, space);
}

/* It turns about its axis by a twelfth of a turn less a little, so each face comes almost to its neighbour's old place. */
CODE u32 aqua_breath_orb(Actor *a) {
    Matrix space;
    s32 c = ++a->c, length = clamp(breath_space(a->target, &space), 0x1000, 0x2000), s = sine(300 * c), k = cosine(300 * c);
    for (s32 i = 0; i < orb.sides * orb.rings; i++) {
        const Vec *v = &template->vertices[i];
        vec_set(&orb_mesh->vertices[i], ((v->x * k - v->z * s) >> 12) + sine(2 * v->y - 420 * c) / 28, (v->x * s + v->z * k) >> 12, v->y);
    }
    matrix_scale(&space, &(Vec32){ONE, ONE, length * min(c, 6) / 6}), matrix_compose(&view, &space, &space), gte_matrix(&space);
    MeshHeader *header = mesh_begin(orb_mesh, MESH_TRANSLUCENT | MESH_TWO_SIDED);
    mesh_fade_to_black(header, clamp(max(8 - c, c - 23) * 512, 0, ONE));
    frame_cursor = draw_mesh_copy(header, depth_buckets(), 2, frame_cursor), scratch_free(sizeof *header);
    return c >= 31 ? TASK_END : 0;
}

CODE u32 aqua_breath_drops(Actor *a) {
    s32 alive = 0;
    for (Drop *d = a->drops; d < a->drops + a->count; d++) {
        if (d->age >= d->life) continue;
        alive++;
        if (d->wait-- > 0) continue;
        if (a->kind == STREAM) vec_drag(&d->v, 4);
        d->v.y += a->kind == SPLASH ? 34 : a->kind == RAIN ? 9 : 3, vec_add(&d->pos, &d->v);
        SpriteHeader *header = sprite_begin(&drop_sequences[d->look], d->age++, SPRITE_ADDITIVE);
        face_camera(&view, &d->pos, ONE), oracle_object(d, 0);
        cursor = draw_sprite_first_copy(header, depth_buckets(), 2, cursor), scratch_free(sizeof *header);
    }
    return alive ? 0 : TASK_END;
}

/* It draws nothing. A full pool loses the drops. */
CODE u32 aqua_breath_source(Actor *a) {
    s32 c = a->c++, first = a->kind == STREAM ? 0 : a->kind == SPLASH ? 4 : 20, last = a->kind == STREAM ? 15 : a->kind == SPLASH ? 18 : 28;
    Actor *group = c >= first && (a->kind == STREAM || !(c & 1)) ? add(&queue, aqua_breath_drops, a->kind, a->target) : NULL;
    if (group) {
        Matrix space;
        breath_space(a->target, &space), group->count = a->kind == SPLASH ? 2 : 4;
        for (Drop *d = group->drops; d < group->drops + group->count; d++) {
            oracle_birth(d), d->look = roll(4), d->life = 9 + roll(5), d->wait = roll(2);
            if (a->kind == STREAM) vec_set(&d->pos, space.t.x, space.t.y, space.t.z), vec_random(&d->v, 90, 90, 160), d->v.z += 620;
            else random_body_point(a->target, &d->pos);
            if (a->kind == SPLASH) vec_random(&d->v, 110, 60, 60), d->v.y -= 190, d->v.z += 130;
            if (a->kind == RAIN) scatter(&d->pos, 700);
            matrix_rotate(&space, &d->v, &d->v);
        }
    }
    return c >= last ? TASK_END : 0;
}

CODE u32 aqua_breath_director(Actor *a) {
    const Action *action = &cast->actions[a->action];
    s32 c = a->c++;
    darken(c, 50, 0x600);
    if (c == 4) {
        add(&orbs, aqua_breath_orb, 0, target_of(cast, a->action)), add(&queue, aqua_breath_source, STREAM, target_of(cast, a->action));
        for (s32 i = 0; i < 2 * action->target_count; i++) add(&queue, aqua_breath_source, SPLASH + i % 2, &entities[action->targets[i / 2].slot]);
        sound_play(SOUND, 0, 128);
    }
    if (c == 40) damage_all(action->targets, action->target_count);
    if (c < 49) return 0;
    if (a->action < last_action(cast)) add(&directors, aqua_breath_director, 0, NULL)->action = a->action + 1;
    return TASK_END;
}

CODE u32 aqua_breath_root(Root *root) {
    cursor = arena(root->counter++);
    s32 left = queue_run(&directors);
    left += queue_run(&queue), left += queue_run(&orbs);
    return left ? 0 : TASK_END;
}

CODE Queue *aqua_breath_init(Cast *context) {
    u8 *memory = MESH_MEMORY;
    cast = context, template = lathe_build(&orb, &memory), orb_mesh = lathe_build(&orb, &memory);
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(directors, director_pool), QUEUE_INIT(queue, pool), QUEUE_INIT(orbs, orb_pool);
    spawn(&root_queue, aqua_breath_root), spawn(&directors, aqua_breath_director);
    return &root_queue;
}

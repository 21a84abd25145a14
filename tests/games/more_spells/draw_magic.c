/* The shape of Draw (15). Family C: a tree of actors, each running one phase a tick and drawing afterwards. Five twisted
   ribbons run from the target to the caster and shed sparks, while one node's particle system swirls about the target. */
#include "idioms.h"
#include "effects/actor.h"
#define CODE FUNCTION(0x8B0910)
#define DATA static AT(0x162B520)
#define STATE static AT(0x2732BF8)
#define SOUND ((const void *)0x162B520)

enum { STEPS = 10, SLOTS = 40 };
typedef struct { Actor actor; Vec from, to, turn; Matrix frame; Vec history[STEPS + 1]; s16 number, step, twist, first, last, picture; } Ribbon;
typedef struct { s32 pos[3], v[3]; Vec turn, spin; s16 life, age, kind, size; } Slot; /* pos and v are 16.16 */
typedef struct { Actor actor; Slot *slots; s16 next; } System;

DATA Sequence head_sequence = {4, 3, 0x18, 150, 10, 0, 1}, spark_sequence = {6, 4, 0x18, 60, 8, 14}, wisp_sequence = {16, 1, 0x19, 110, 2};
DATA Cone petal_mesh = CONE(0xF080C0, -220, 60, 0);
DATA u8 brightness[16] = {20, 60, 110, 150, 170, 170, 160, 150, 135, 120, 100, 80, 60, 40, 24, 10};

STATE ActorRoot root_pool[1];
STATE Emitter emitter_pool[4];
STATE System system_pool[3];
STATE Ribbon ribbon_pool[100];
STATE Slot slot_pool[MAX_ACTIONS][SLOTS];
STATE Queue root_queue, emitters, systems, ribbons;
STATE u32 *cursor;

INLINE void load_actor_camera(Matrix *m, const Vec *pos) { matrix_move_to(m, pos), matrix_compose(&actor_camera, m, m), gte_matrix(m); }
INLINE void own_sprite(SpriteHeader *header) {
    cursor = draw_sprite_last_copy(header, depth_buckets(), 2, cursor);
    scratch_free(sizeof *header);
}

CODE u32 draw_magic_spark(Ribbon *s) {
    if (!s->actor.phase) s->turn.x = rand() & 0xFFF, s->turn.y = rand() & 0xFFF, s->turn.z = rand() & 0xFFF, s->actor.phase++;
    else if (++s->picture >= 6) s->actor.flags |= ACTOR_DONE | ACTOR_HIDDEN;
    if (!(s->actor.flags & ACTOR_HIDDEN)) {
        Matrix m;
        matrix_zyx(&s->turn, &m), load_actor_camera(&m, &s->actor.pos);
        own_sprite(sprite_begin(&spark_sequence, s->picture, 0));
    }
    return actor_finish(&s->actor);
}

CODE void draw_magic_ribbon_start(Ribbon *r) {
    Matrix rolled = identity;
    r->from = r->history[0] = r->actor.pos;
    entity_anchor(&entities[r->actor.caster], 0xF1, 0, &r->to);
    aim(&r->from, &r->to, &r->frame);
    matrix_zyx(&(Vec){0, 0, rand() & 0xFFF}, &rolled), matrix_compose(&r->frame, &rolled, &r->frame);
    r->actor.phase++;
}

CODE void draw_magic_ribbon_run(Ribbon *r) {
    Vec wobble = {sine(++r->step * 2048 / STEPS) * (5 + r->number) >> 6, sine(r->step * ONE / STEPS) >> 4, 0};
    matrix_rotate(&r->frame, &wobble, &wobble);
    vec_mix(&r->actor.pos, &r->from, &r->to, r->step * ONE / STEPS), vec_add(&r->actor.pos, &wobble);
    r->history[r->last = r->step] = r->actor.pos;
    r->first = max(r->last - 6, 0);
    actor_spawn(&ribbons, draw_magic_spark, sizeof *r, &r->actor);
    if (r->step == STEPS) r->actor.phase++;
}

CODE void draw_magic_ribbon_drain(Ribbon *r) {
    if (r->first < r->last) r->first++;
    else r->actor.flags |= ACTOR_DONE | ACTOR_HIDDEN;
}

CODE void draw_magic_ribbon_draw(const Ribbon *r) {
    u32 screen[STEPS + 1][2], colour[STEPS + 1];
    s32 depth[STEPS + 1][2];
    gte_matrix(&actor_camera);
    for (s32 i = r->first; i <= r->last; i++) {
        s32 angle = r->twist + 0x200 * i;
        colour[i] = dimmed(0xF060C0, ONE - ONE * (i - r->first) / max(r->last - r->first, 1));
        for (s32 side = 0; side < 2; side++, angle += 2048) {
            Vec edge = {cosine(angle) / 48, sine(angle) / 48, 0};
            matrix_rotate(&r->frame, &edge, &edge), vec_add(&edge, &r->history[i]);
            depth[i][side] = project_point(&edge, &screen[i][side]);
        }
    }
    for (s32 n = 2 * r->last - 1; n >= 2 * r->first; n--) {
        const s32 *z = &depth[0][0] + n;
        if ((z[0] | z[1] | z[2]) < 0 || polygon_is_off_screen(&screen[0][0] + n, 3)) continue;
        for (s32 i = 0; i < 3; i++) cursor[1 + 2 * i] = colour[(n + i) / 2], cursor[2 + 2 * i] = (&screen[0][0])[n + i];
        cursor[1] |= 0x32000000;
        u32 *bucket = bucket_at(depth_buckets(), z[0] >> 2, 2);
        oracle_face(r->history, n);
        link_with_depths(bucket, cursor, z[0], z[1], z[2], 0), cursor = packet_end(cursor, 6);
        cursor[1] = 0xE1000220, cursor[2] = 0;
        link_flat(bucket, cursor), cursor = packet_end(cursor, 2);
    }
    oracle_face(NULL, 0);
}

CODE u32 draw_magic_ribbon(Ribbon *r) {
    void (*phases[])(Ribbon *) = {draw_magic_ribbon_start, draw_magic_ribbon_run, draw_magic_ribbon_drain};
    phases[r->actor.phase](r);
    r->twist += 0x180;
    if (!(r->actor.flags & ACTOR_HIDDEN)) {
        billboard(&r->actor.pos, ONE, -256);
        own_sprite(sprite_begin(&head_sequence, r->actor.c & 3, SPRITE_ADDITIVE));
        draw_magic_ribbon_draw(r);
    }
    return actor_finish(&r->actor);
}

CODE u32 draw_magic_spawner(Ribbon *s) {
    actor_midpoint(&s->actor, &s->actor.pos);
    s32 since = s->actor.c - 14;
    for (s32 n = since < 0 || since > 6 || since & 1 ? 0 : 1 + (since == 6); n > 0; n--) {
        Ribbon *r = actor_spawn(&ribbons, draw_magic_ribbon, sizeof *r, &s->actor);
        if (r) scatter(&r->actor.pos, 500), r->number = s->number++;
    }
    if (since >= 6) s->actor.flags |= ACTOR_DONE;
    return actor_finish(&s->actor);
}

/* Slots go round-robin. All are moved first; then the meshes are drawn, and then the sprites from the last slot down. */
CODE u32 draw_magic_system(System *s) {
    s32 alive = 0;
    actor_midpoint(&s->actor, &s->actor.pos);
    for (s32 n = 0; n < (s->actor.c ? 2 : 12) && s->actor.c < 26; n++) {
        Slot *p = &s->slots[s->next++ % SLOTS];
        s32 angle = rand() & 0xFFF, radius = 500 + roll(300), x = cosine(angle) * radius << 4, z = sine(angle) * radius << 4;
        *p = (Slot){{x, 0, z}, {-z / 5, -(20 << 16), x / 5}, {0, angle, 0}, .life = 16, .kind = s->next % 3 == 0};
        p->pos[1] = either_way(300) << 16, p->spin.x = either_way(200), p->spin.z = either_way(200), p->size = 2500 + roll(2500);
        oracle_birth(p);
    }
    for (Slot *p = s->slots; p < s->slots + SLOTS; p++) {
        if (!p->life || (++p->age >= p->life && !(p->life = 0))) continue;
        for (s32 i = 0; i < 3; i++) p->v[i] -= (i == 1 ? 1 << 16 : p->pos[i] / 14) + p->v[i] / 12, p->pos[i] += p->v[i];
        vec_add(&p->turn, &p->spin), alive++;
    }
    for (s32 n = 0; n < 2 * SLOTS; n++) {
        const Slot *p = &s->slots[n < SLOTS ? n : 2 * SLOTS - 1 - n];
        if (!p->life || p->kind != (n < SLOTS)) continue;
        Vec at = {p->pos[0] / 65536, p->pos[1] / 65536, p->pos[2] / 65536};
        vec_add(&at, &s->actor.pos), oracle_object(p, 0);
        if (p->kind) {
            Matrix m;
            matrix_zyx(&p->turn, &m), load_actor_camera(&m, &at);
            MeshHeader *header = mesh_begin(&petal_mesh, MESH_TRANSLUCENT);
            mesh_fade_to_black(header, ONE - 24 * brightness[p->age]);
            cursor = draw_mesh_copy(header, depth_buckets(), 2, cursor), scratch_free(sizeof *header);
        } else {
            billboard(&at, p->size, 0);
            SpriteHeader *header = sprite_begin(&wisp_sequence, p->age, SPRITE_TINTED);
            set_grey(header->rgb, brightness[p->age]), own_sprite(header);
        }
    }
    if (!alive) s->actor.flags |= ACTOR_DONE;
    return actor_finish(&s->actor);
}

CODE u32 draw_magic_emitter(Emitter *e) {
    Actor *a = &e->actor;
    emitter_track_anchor(e), emitter_track_bounds(e);
    if (a->c == 0) {
        System *s = actor_spawn(&systems, draw_magic_system, sizeof *s, a);
        if (s) s->slots = memset(slot_pool[a->action], 0, sizeof *slot_pool);
        actor_spawn(&ribbons, draw_magic_spawner, sizeof(Ribbon), a);
        sound_play(SOUND, 0, 128);
    }
    if (a->c == 15) a->root->busy = 0;
    if (a->c == 32) damage(first_target(a->cast, a->action)), a->flags |= ACTOR_DONE;
    return actor_finish(a);
}

CODE u32 draw_magic_root(ActorRoot *root) {
    Actor *a = &root->actor;
    actor_camera = view;
    cursor = (u32 *)(magic_buffer + (root->parity++ & 1 ? 0x20000 : 0x9000));
    actor_track_caster(root);
    if (a->phase == 3) {
        root->busy = 1, a->slot = first_target(a->cast, a->action)->slot, a->phase++;
        Emitter *e = actor_spawn(&emitters, draw_magic_emitter, sizeof *e, a);
        e->actor.emitter = e;
    } else if (a->phase == 4) {
        if (!root->busy) a->phase += a->action++ < root->last_action ? -1 : 1;
    } else if (a->phase == 9) a->flags |= ACTOR_DONE;
    else if (a->phase != 6 || !root->alive) a->phase++;
    root->alive = queue_run(&emitters);
    root->alive += queue_run(&systems);
    root->alive += queue_run(&ribbons);
    return actor_finish(a);
}

CODE Queue *draw_magic_init(Cast *cast) {
    QUEUE_INIT(root_queue, root_pool), QUEUE_INIT(emitters, emitter_pool), QUEUE_INIT(systems, system_pool), QUEUE_INIT(ribbons, ribbon_pool);
    ActorRoot *root = actor_spawn(&root_queue, draw_magic_root, sizeof *root, NULL);
    root->actor.cast = cast, root->actor.root = root, root->actor.caster = cast->caster;
    root->last_action = last_action(cast);
    return &root_queue;
}

/* Cure (1): a ring climbs the target. Every task updates and then draws, and none tests draw-only. */
#include "actor.h"

typedef struct {
    Actor actor;
    s16 unused_30[9], angle, unused_44[4];
    const Sequence *sequence;
    s16 frame, last, offset, unused_56;
    Vec vel, centre;
    s16 radius, unused_6A;
} Particle;
SIZE_IS(Particle, 0x6C);
OFFSET_IS(Particle, vel, 0x58);

AT(0x16417C4) const u32 cure_sound = 1;
AT(0x16417C8) const s16 cure_camera[] = {2400, -1600, -2600, 36};
AT(0x1641F78) const Sequence cure_ring = {1, 2, 0x16, 200, 0};
AT(0x1641FCC) const Sequence cure_ring_end = {5, 1, 0x16, 200, -35};
AT(0x164205C) const Sequence cure_mote = {17, 1, 0x17, 90, -3};
AT(0x1642238) const Sequence cure_sparkle = {9, 1, 0x17, 110, -8};
AT(0x1642504) const Sequence cure_glow = {1, 1, 0x18, 480, 0};

AT(0x277AEC0) u8 *cure_file;
AT(0x277AEC4) u32 *cure_cursor;
AT(0x277AEEC) u32 *cure_limit;
AT(0x277AEF8) ActorRoot cure_root_pool[2];
AT(0x277AFC0) Queue cure_root_queue;
AT(0x277BF70) Queue cure_particles;
AT(0x277BF80) Particle cure_particle_pool[300];
AT(0x2783E18) u32 *cure_limits[2];
AT(0x278A228) Queue cure_emitters;
AT(0x278A238) Glint cure_glint_pool[100];
AT(0x278C628) Emitter cure_emitter_pool[4];
AT(0x278C788) Queue cure_glints;
AT(0x278C798) u32 *cure_arenas[2];
AT(0x278C7E8) Overlay cure_overlay;

FUNCTION(0x8D6F20) COMPACT void cure_draw(const Particle *particle) {
    if (particle->actor.flags & ACTOR_HIDDEN) return;
    billboard(&particle->actor.pos, ONE, particle->offset);
    sprite_end(sprite_begin(particle->sequence, particle->frame, 0), &cure_cursor);
}

OUT_OF_LINE void lay_on_floor(const Vec *pos) { place_turned(matrix_xyz, 1024, 0, &(Vec){pos->x, 0, pos->z}, ONE, ONE, ONE); }

FUNCTION(0x8D6F90) void cure_draw_glow(const Particle *ring, const Sequence *sequence, const u32 *colour) {
    lay_on_floor(&ring->actor.pos);
    SpriteHeader *header = sprite_begin(sequence, 0, SPRITE_TINTED);
    *(u32 *)header->rgb = *colour;
    sprite_end(header, &cure_cursor);
}

/* Returns 1 once the flipbook has run out. */
FUNCTION(0x8D8040) s32 cure_step(Particle *particle) {
    if (++particle->frame <= particle->last) return 0;
    particle->frame = particle->last;
    particle->actor.flags |= ACTOR_HIDDEN;
    return 1;
}

static void drift(Particle *particle) {
    Vec *pos = &particle->actor.pos;
    pos->x += particle->vel.x, pos->y += particle->vel.y, pos->z += particle->vel.z;
    if (cure_step(particle)) particle->actor.flags |= ACTOR_DONE;
}

static void sparkle_start(Particle *sparkle) {
    sparkle->sequence = &cure_sparkle, sparkle->last = 8;
    sparkle->vel.x = (rand() & 31) - 16;
    sparkle->vel.z = (rand() & 31) - 16;
    sparkle->vel.y = 16 + (rand() & 15);
    sparkle->actor.phase++;
}

static void mote_start(Particle *mote) {
    mote->sequence = &cure_mote, mote->last = 16;
    mote->vel.y = -8 - (rand() & 15);
    mote->actor.phase++;
}

FUNCTION(0x8D80B0) u32 cure_sparkle_tick(Particle *sparkle) {
    static void (*const phases[])(Particle *) = {sparkle_start, drift};
    phases[sparkle->actor.phase](sparkle);
    cure_draw(sparkle);
    return actor_finish(&sparkle->actor);
}

FUNCTION(0x8D7F60) u32 cure_mote_tick(Particle *mote) {
    static void (*const phases[])(Particle *) = {mote_start, drift};
    phases[mote->actor.phase](mote);
    cure_draw(mote);
    return actor_finish(&mote->actor);
}

static void ring_start(Particle *ring) {
    Actor *actor = &ring->actor;
    ring->sequence = &cure_ring;
    actor_anchor(actor, &ring->centre);
    ring->centre.y = actor_feet(actor);
    ring->radius = min(2 * actor_radius(actor), 1024);
    ring->vel.y = (actor_height(actor) + 256) / -20 / 4;
    overlay_setup(&cure_overlay, actor->slot, &cure_cursor);
    actor->flags |= ACTOR_SPAWNING | ACTOR_OVERLAY;
    entities[actor->slot].flags |= ENTITY_HIDDEN;
    actor->phase++;
}

static void ring_climb(Particle *ring) {
    if (ring->actor.c < 20) return;
    ring->sequence = &cure_ring_end, ring->last = 4;
    ring->actor.phase++;
}

static void ring_fade(Particle *ring) {
    Actor *actor = &ring->actor;
    if (!cure_step(ring)) return;
    actor->root->busy = 0;
    entities[actor->slot].flags &= ~ENTITY_HIDDEN;
    actor->flags = (actor->flags & ~(ACTOR_SPAWNING | ACTOR_OVERLAY)) | ACTOR_DONE;
    actor->phase++;
}

static void ring_linger(Particle *ring) {}

OUT_OF_LINE void spawn_motes(Actor *ring) {
    s32 c = ring->c, count = c < 2 || c > 24 ? 0 : c <= 6 ? 1 : c == 9 || c == 10 ? 3 : 2;
    while (count--) {
        Actor *mote = actor_spawn(&cure_particles, cure_mote_tick, sizeof(Particle), ring);
        s32 angle = rand() & 0xFFF, radius = min(3 * actor_radius(ring) / 2, 1024);
        actor_anchor(mote, &mote->pos);
        mote->pos.y = ring->pos.y + (ring->pos.y - actor_feet(ring)) * (rand() & 31) / -48;
        mote->pos.x += sine(angle) * radius / ONE;
        mote->pos.z += cosine(angle) * radius / ONE;
    }
}

OUT_OF_LINE void spawn_glints(Actor *ring) {
    s32 c = ring->c, count = c < 4 || c > 10 ? 0 : c <= 6 ? 2 : c <= 8 ? 3 : 4;
    while (count--) {
        Glint *glint = actor_spawn(&cure_glints, glint_tick, sizeof *glint, ring);
        glint_cursor = &cure_cursor;
        glint->grow_w = 256, glint->grow_h = 16;
        glint->shrink_w = 64, glint->shrink_h = 16;
        set_grey(glint->centre_step, 16);
        glint->tip_step[2] = 16;
        glint->steps = 8;
        glint->spin = rand() & 1 ? 64 : -64;
    }
}

/* The ring takes four steps a tick, and is drawn at the last. */
FUNCTION(0x8D6D80) COMPACT u32 cure_ring_tick(Particle *ring) {
    static void (*const phases[])(Particle *) = {ring_start, ring_climb, ring_fade, ring_linger};
    Actor *actor = &ring->actor;
    phases[actor->phase](ring);
    for (s32 n = 4 * actor->c; n < 4 * actor->c + 4; n++) {
        ring->angle = 128 * n & 0xFFF;
        actor->pos.x = ring->centre.x + sine(ring->angle) * ring->radius / ONE;
        actor->pos.y = ring->centre.y + ring->vel.y * n;
        actor->pos.z = ring->centre.z + cosine(ring->angle) * ring->radius / ONE;
        if (actor->flags & ACTOR_SPAWNING && actor->c >= 1 && actor->c <= 16)
            actor_spawn(&cure_particles, cure_sparkle_tick, sizeof(Particle), actor);
    }
    if (actor->flags & ACTOR_SPAWNING) {
        spawn_motes(actor);
        spawn_glints(actor);
    }
    if (actor->flags & ACTOR_OVERLAY) {
        cure_overlay.height = actor->pos.y;
        overlay_aim(&cure_overlay, &actor->pos, 512, 384, 320, 241, 128, 128);
        overlay_draw(&cure_overlay);
    }
    cure_draw(ring);
    if (actor->c < 20) cure_draw_glow(ring, &cure_glow, &(u32){grey(60 - 3 * actor->c)});
    return actor_finish(actor);
}

static void pass(Actor *actor) { actor->phase++; }
static void linger(Actor *actor) {}

static void emitter_start(Actor *emitter) {
    actor_spawn(&cure_particles, cure_ring_tick, sizeof(Particle), emitter);
    emitter->phase++;
}

static void emitter_heal(Actor *emitter) {
    if (emitter->c < 15) return;
    damage(first_target(emitter->cast, emitter->action) + emitter->target_index);
    emitter->flags |= ACTOR_DONE;
    emitter->phase++;
}

FUNCTION(0x8D6CC0) u32 cure_emitter_tick(Emitter *emitter) {
    static void (*const phases[])(Actor *) = {emitter_start, pass, emitter_heal, linger};
    emitter_track_anchor(emitter);
    emitter_track_bounds(emitter);
    phases[emitter->actor.phase](&emitter->actor);
    if (emitter->actor.c == 0) sound_play(&cure_sound, 0, 0x80);
    return actor_finish(&emitter->actor);
}

static void root_wait_for_children(Actor *root) { root->phase += !root->children; }
static void root_wait_for_queues(Actor *root) { root->phase += !root->root->alive; }
static void root_end(Actor *root) { root->flags |= ACTOR_DONE; }

static void root_emit(Actor *root) {
    root->root->busy = 1;
    root->slot = first_target(root->cast, root->action)->slot;
    Emitter *emitter = actor_spawn(&cure_emitters, cure_emitter_tick, sizeof *emitter, root);
    emitter->actor.emitter = emitter;
    root->phase++;
}

static void root_next_action(Actor *root) {
    if (root->root->busy) return;
    if (root->action < root->root->last_action) root->action++, root->round++, root->phase--;
    else root->phase++;
}

FUNCTION(0x8D6B30) u32 cure_root_tick(ActorRoot *root) {
    static void (*const phases[])(Actor *) = {
        pass, pass, root_wait_for_children, root_emit, root_next_action, pass, root_wait_for_queues, pass, pass, root_end,
    };
    actor_camera = view;
    cure_cursor = cure_arenas[root->parity & 1];
    cure_limit = cure_limits[root->parity & 1];
    actor_track_caster(root);
    phases[root->actor.phase](&root->actor);
    root->alive = queue_run(&cure_emitters);
    root->alive += queue_run(&cure_particles);
    root->alive += queue_run(&cure_glints);
    root->parity++;
    return actor_finish(&root->actor);
}

FUNCTION(0x8D69E0) void cure_load(void) { cure_file = file_load("mag000.tim", NULL, CONTRARY ? 0 : 0x20000, NULL); }

FUNCTION(0x8D6A00) Queue *cure_init(Cast *cast) {
    for (s32 i = 0; i < 2; i++) {
        cure_arenas[i] = (u32 *)(cure_file + i * 0x10000);
        cure_limits[i] = cure_arenas[i] + 0x10000 / 4;
    }
    QUEUE_INIT(cure_root_queue, cure_root_pool);
    QUEUE_INIT(cure_emitters, cure_emitter_pool);
    QUEUE_INIT(cure_particles, cure_particle_pool);
    QUEUE_INIT(cure_glints, cure_glint_pool);
    ActorRoot *root = actor_spawn(&cure_root_queue, cure_root_tick, sizeof *root, NULL);
    root->actor.cast = cast, root->actor.root = root, root->actor.caster = cast->caster;
    root->last_action = last_action(cast);
    camera_play(cure_camera);
    vram_upload_tim(cure_file);
    return &cure_root_queue;
}

/* Effects that cannot run, or cannot be wholly smoothed, and shapes that the generator does not make. */

typedef struct {
    Task task;
    s16 c, rare;
    Vec pos, vel;
} Mote;

static const Sequence awkward_sequence = {12, 1, 0x19, 200, 4};

INLINE Mote *add_mote(void *tick, const Vec *at) {
    Mote *mote = queue_add(&queue, tick);
    mote->c = 0, mote->pos = *at;
    vec_set(&mote->vel, 20 + roll(40), -20 - roll(40), 0);
    return mote;
}

INLINE void draw_at(const Vec *pos) {
    billboard(pos, ONE, 0);
    sprite_end(sprite_begin(&awkward_sequence, 0, 0), &cursor);
}

INLINE u32 drift(Mote *mote) {
    mote->pos.x += mote->vel.x, mote->pos.y += mote->vel.y;
    return ++mote->c >= 12 ? TASK_END : 0;
}

/* The effect NAME_init, which runs the statements after the name once for each action. */
#define EFFECT(name, ...)                                           \
    CODE void name##_script(s32 c, const Vec *at, s32 action) {     \
        if (c == 0) { __VA_ARGS__; }                                \
    }                                                               \
    CODE Queue *name##_init(Cast *cast) { return begin(cast, name##_script, sizeof(Mote)); }

CODE u32 plain_tick(Mote *mote) {
    draw_at(&mote->pos);
    return drift(mote);
}
EFFECT(plain, add_mote(plain_tick, at))

CODE u32 faulting_tick(Mote *mote) { return mote->c++ == 3 ? *(volatile u32 *)0x10000 : 0; }
EFFECT(faulting, add_mote(faulting_tick, at))

CODE u32 hanging_tick(volatile Mote *mote) {
    while (!mote->c) {}
    return 0;
}
EFFECT(hanging, add_mote(hanging_tick, at))

CODE u32 endless_tick(Mote *mote) { return 0; }
EFFECT(endless, add_mote(endless_tick, at))

/* It draws at random, beside a task that does not. */
CODE u32 shaking_tick(Mote *mote) {
    Vec pos = mote->pos;
    scatter(&pos, 300);
    draw_at(&pos);
    return drift(mote);
}
EFFECT(shaking, add_mote(shaking_tick, at), add_mote(plain_tick, at))

/* Its law changes with the seed 3, which no run that is learnt from has. */
static u32 first_seed;
CODE u32 fickle_tick(Mote *mote) {
    draw_at(&mote->pos);
    if (first_seed == 3) mote->pos.x += 7;
    return drift(mote);
}
EFFECT(fickle, first_seed = thread_data()->seed, add_mote(fickle_tick, at))

/* With that seed it counts in a global, which a redraw must not do. */
static u32 tally;
CODE u32 sly_tick(Mote *mote) {
    draw_at(&mote->pos);
    tally += first_seed == 3 ? 1 : 0;
    return drift(mote);
}
EFFECT(sly, first_seed = thread_data()->seed, add_mote(sly_tick, at), add_mote(plain_tick, at))

/* It builds its own packets, and stops when its buffer is full. */
CODE u32 handmade_tick(Mote *mote) {
    own_triangle(&mote->pos, 300, &cursor);
    return drift(mote);
}
EFFECT(handmade, add_mote(handmade_tick, at))

/* One task moves an array that another draws. */
static Mote dust[6];
CODE u32 dust_mover_tick(Mote *mover) {
    for (s32 i = 0; i < COUNT(dust) && !draw_only(); i++) drift(&dust[i]);
    return !draw_only() && ++mover->c >= 12 ? TASK_END : 0;
}
CODE u32 dust_drawer_tick(Mote *drawer) {
    for (s32 i = 0; i < COUNT(dust); i++) draw_at(&dust[i].pos);
    return !draw_only() && ++drawer->c >= 12 ? TASK_END : 0;
}
EFFECT(dusty, if (action) return; add_mote(dust_drawer_tick, at);
       Mote *mover = add_mote(dust_mover_tick, at);
       for (s32 i = 0; i < COUNT(dust); i++) dust[i] = *mover, scatter(&dust[i].vel, 30))

/* Its speed is the same in every run, but is a field all the same. */
EFFECT(steady, vec_set(&add_mote(plain_tick, at)->vel, 40, 40, 0))

/* It goes round a circle that it works out from its counter. */
CODE u32 circling_tick(Mote *mote) {
    Vec pos = mote->pos;
    pos.x += sine(mote->c * 100) / 4, pos.z += cosine(mote->c * 100) / 4;
    draw_at(&pos);
    return ++mote->c >= 16 ? TASK_END : 0;
}
EFFECT(circling, add_mote(circling_tick, at))

/* Its flipbook is a pointer that steps, and its frame counts in twos. */
static const Sequence pages[16] = {
    {12, 1, 0x01, 200, 4}, {12, 1, 0x19, 220, 4}, {12, 1, 0x02, 240, 4}, {12, 1, 0x1A, 260, 4},
    {12, 1, 0x03, 200, 4}, {12, 1, 0x1B, 220, 4}, {12, 1, 0x04, 240, 4}, {12, 1, 0x1C, 260, 4},
};
typedef struct {
    Task task;
    const Sequence *page;
    s16 frame, x;
} Book;
CODE u32 book_tick(Book *book) {
    billboard(&(Vec){book->x, -1000, 0}, ONE, 0);
    sprite_end(sprite_begin(book->page, book->frame, 0), &cursor);
    book->page++, book->frame += 2, book->x += 50;
    return book->frame >= 12 ? TASK_END : 0;
}
EFFECT(book, Book *book = queue_add(&queue, book_tick); book->page = pages, book->frame = book->x = 0)

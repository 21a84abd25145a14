/* Effects that cannot run or cannot be played ahead, and shapes that the generator does not make. */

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

/* It moves otherwise with the seed 3, which the trial that is watched does not have. */
static u32 first_seed;
CODE u32 fickle_tick(Mote *mote) {
    draw_at(&mote->pos);
    if (first_seed == 3) mote->pos.x += 7;
    return drift(mote);
}
EFFECT(fickle, first_seed = thread_data()->seed, add_mote(fickle_tick, at))

/* With that seed it counts in a global. */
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

/* It makes stores of every awkward kind, and each would show in the game's state if it outlived a look ahead. */
static struct {
    u8 odd, text[23], floats[108];
    double sum;
    long double product;
    u32 swapped;
} scribbles;
CODE u32 scribbling_tick(Mote *mote) {
    void *to = scribbles.text + 20, *from = scribbles.text + 18;
    u32 words = 9, turn = mote->c;
    scribbles.text[1] += 7, *(volatile u32 *)&scribbles.text[3] += 0x01010101, scribbles.odd++;
    __asm__ volatile("std; rep movsw; cld" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
    __asm__ volatile("xchg %0, %1" : "+r"(turn), "+m"(scribbles.swapped));
    __asm__ volatile("fnsave %0; frstor %0" : "=m"(scribbles.floats));
    memset(scribbles.floats, turn, sizeof scribbles.floats - 1), scribbles.floats[107]++;
    scribbles.sum += 0.3, scribbles.product = scribbles.product * 1.5L + 1;
    return plain_tick(mote);
}
EFFECT(scribbling, add_mote(scribbling_tick, at))

/* In its sixth frame, each of these does what cannot be played ahead. The first talks to another thread. */
static u32 shared_count;
CODE u32 locking_tick(Mote *mote) {
    if (mote->c == 5) __asm__ volatile("lock incl %0" : "+m"(shared_count));
    return plain_tick(mote);
}
EFFECT(locking, add_mote(locking_tick, at))

/* It waits for a sound, which is skipped. */
void sound_stream(s32 stream, u8 *ready);
CODE u32 waiting_tick(Mote *mote) {
    volatile u8 ready = mote->c != 5;
    if (!ready) sound_stream(1, (u8 *)&ready);
    while (!ready) {}
    return plain_tick(mote);
}
EFFECT(waiting, add_mote(waiting_tick, at))

/* It makes more stores than can be noted. */
CODE u32 flooding_tick(Mote *mote) {
    for (s32 pass = 0; mote->c == 5 && pass < 9; pass++) {
        void *to = magic_buffer + 0x80000;
        u32 count = 0x20000;
        __asm__ volatile("rep stosl" : "+D"(to), "+c"(count) : "a"(pass) : "memory");
    }
    return plain_tick(mote);
}
EFFECT(flooding, add_mote(flooding_tick, at))

/* It jumps across the screen in its sixth frame, and in its ninth sets off much faster. */
CODE u32 leaping_tick(Mote *mote) {
    if (mote->c == 5) mote->pos.x += 1200;
    if (mote->c == 8) mote->vel.y = -400;
    return plain_tick(mote);
}
EFFECT(leaping, add_mote(leaping_tick, at))

CODE u32 idle_tick(Mote *mote) { return drift(mote); }
EFFECT(blank, add_mote(idle_tick, at))

CODE u32 standing_tick(Mote *mote) {
    draw_at(&mote->pos);
    return ++mote->c >= 12 ? TASK_END : 0;
}
EFFECT(standing, add_mote(standing_tick, at))

/* It starts a task only for a caster that no trial has. */
CODE u32 rare_tick(Mote *mote) { return mote->pos.z += 30, plain_tick(mote); }
EFFECT(choosy, add_mote(plain_tick, at); if (the_cast->caster == 2) add_mote(rare_tick, at))

/* Played ahead, it gets no file and faults, after it has counted and taken a random number. Its sounds tell both. */
static u32 frames_played;
CODE u32 loading_tick(Mote *mote) {
    s32 volume = ++frames_played + roll(100);
    if (mote->c == 5) *(volatile u8 *)file_load("mag000.tim", NULL, 16, NULL) = 1;
    sound_play(&cone, frames_played, volume);
    return plain_tick(mote);
}
EFFECT(loading, add_mote(loading_tick, at))

/* Each of these draws a list that grows at one end and dies at the other, by one of the loops that compilers make. */
typedef struct Bead { Vec pos; struct Bead *next; } Bead;
static Bead beads[40];
CODE void draw_bead(Bead *bead) { oracle_object(bead, 0), draw_at(&bead->pos), bead->pos.y -= 20 + 3 * (bead - beads); }

#define WALK(name, loop)                                                                                  \
    CODE __attribute__((naked)) void name##_walk(Bead **first) {                                          \
        __asm__(".intel_syntax noprefix; push ebx; push esi; push ebp; push eax; mov ecx, [esp + 20];" loop \
                "; 9: pop eax; pop ebp; pop esi; pop ebx; ret; .att_syntax");                             \
    }                                                                                                     \
    CODE u32 name##_tick(Mote *mote) {                                                                    \
        Bead *first = &beads[max(mote->c - 3, 0)];                                                        \
        beads[mote->c + 1] = (Bead){{mote->pos.x + 12 * (mote->c % 5), mote->pos.y, mote->pos.z}};        \
        beads[mote->c].next = &beads[mote->c + 1];                                                        \
        name##_walk(&first->next);                                                                        \
        return ++mote->c >= 20 ? TASK_END : 0;                                                            \
    }                                                                                                     \
    EFFECT(name, if (!action) add_mote(name##_tick, at))

WALK(follows, "mov esi, [ecx]; 1: push esi; call _draw_bead; pop eax; mov esi, [esi + 8]; test esi, esi; jnz 1b")
WALK(fetches_first, "mov esi, [ecx]; 1: mov ebx, [esi + 8]; push esi; call _draw_bead; pop eax; mov esi, ebx; test ebx, ebx; jnz 1b")
WALK(keeps_link, "mov ebx, ecx; 1: mov esi, [ebx]; test esi, esi; jz 9f; push esi; call _draw_bead; pop eax; lea ebx, [esi + 8]; jmp 1b")
WALK(spills, "mov eax, [ecx]; mov [esp], eax; 1: push 0; mov edx, [esp + 4]; push edx; call _draw_bead; mov ecx, [esp + 8]; "
             "add esp, 8; mov eax, [ecx + 8]; test eax, eax; mov [esp], eax; jnz 1b")
WALK(spills_late, "mov eax, [ecx]; 1: mov [esp], eax; push eax; call _draw_bead; mov ecx, [esp + 4]; pop eax; "
                  "mov eax, [ecx + 8]; test eax, eax; jnz 1b")
WALK(has_frame, "mov ebp, esp; mov eax, [ecx]; mov [ebp], eax; jmp 2f; 1: push [ebp]; call _draw_bead; pop eax; "
                "mov eax, [ebp]; mov eax, [eax + 8]; mov [ebp], eax; 2: cmp dword ptr [ebp], 0; jnz 1b")

/* Runs a case for many calls from several starting states, and gives a hash of its events and of the object. */
#include "object.h"

int T[16] = {3, 1, 4, 15, 9, 2, 6, 5, 35, 8, 97, 93, 23, 84, 62, 64};
static unsigned hash, game_seed, state_seed;

static void mix(unsigned value) { hash = (hash ^ value) * 16777619u, hash ^= hash >> 13; }
void ev(int kind) { mix(kind + 77); }
void ev2(int a, int b) { mix(a), mix(b); }
unsigned urnd(void) { return game_seed ^= game_seed << 13, game_seed ^= game_seed >> 17, game_seed ^= game_seed << 5; }
int rnd(void) { return urnd() >> 8 & 0x7FFF; }
static int below(int limit) { return ((state_seed = state_seed * 1664525 + 1013904223) >> 8) % limit; }

/* The first start is all zeros and runs longest, so that a counter passes every threshold. */
#define ANY (start > 24 ? below(2000) - 1000 : start ? below(start * 10) : 0)

unsigned trial(void (*step)(S *)) {
    static S s;
    unsigned *words = (unsigned *)&s;
    hash = 1, game_seed = 12345, state_seed = 7;
    for (int start = 0; start < 48; start++) {
        s.a = ANY, s.b = ANY, s.c = ANY, s.d = ANY, s.t = ANY, s.u = ANY, s.v = ANY, s.w = ANY;
        s.p = ANY, s.q = ANY, s.r = ANY, s.sx = ANY, s.f = ANY, s.g = ANY, s.h = ANY, s.D = ANY;
        s.ua = start ? below(500) : 0;
        for (int i = 0; i < 16; i++) s.arr[i] = ANY, s.sa[i] = ANY;
        for (int call = 0; call < (start % 16 ? 12 : 300); call++) {
            step(&s);
            unsigned sum = s.ua;
#pragma GCC unroll 10
            for (int i = 0; i < 10; i++) sum = sum * 33 + words[i];
            mix(sum);
        }
        for (unsigned i = 0; i < sizeof s / 4; i++) mix(words[i]);
    }
    return hash;
}

float fminf(float a, float b) { return a < b ? a : b; }
float fmaxf(float a, float b) { return a > b ? a : b; }
void start(void) {}

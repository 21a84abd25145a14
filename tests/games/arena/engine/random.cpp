#include "random.h"

BattleRandom battleRandom;
FieldRandom fieldRandom;

int BattleRandom::next() {
    calls++;
    state = state * 1103515245 + 12345;
    return state >> 16 & 0x7FFF;
}

float FieldRandom::next() {
    calls++;
    state = state * 1664525 + 1013904223;
    return int(state >> 8) * (1.0f / (1 << 24));
}

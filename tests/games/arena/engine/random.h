#pragma once
#include "base.h"

// What the fight draws from: the boss, its effects and their particles.
class BattleRandom {
  public:
    // From 0 to 32767.
    int next();

    u32 state = 1;
    u32 calls = 0;
};

// What the scenery draws from, so that it cannot change the course of a fight.
class FieldRandom {
  public:
    // From 0 up to, but not including, 1.
    float next();

    u32 state = 1;
    u32 calls = 0;
};

extern BattleRandom battleRandom;
extern FieldRandom fieldRandom;

#pragma once
#include "actors.h"

class Scene {
  public:
    enum Kind { BOSS, SWORD, FIREFLIES };
    static void load(Kind kind, u32 seed);
    // Plays one frame.
    void step();

    int frame = 0;
    int length;

  private:
    explicit Scene(Kind kind);

    static constexpr int SWARM = 54;
    Player *player;
    Actor *boss = nullptr;
    Actor *fireflies[SWARM];
    int fireflyCount = 0;
};

extern Scene *scene;

// Makes and shows one picture.
void runFrame();

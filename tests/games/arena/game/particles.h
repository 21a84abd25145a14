#pragma once
#include "engine/base.h"

// Glows at a position that another object owns, and sheds motes from there.
class ParticleGenerator {
  public:
    ParticleGenerator(int id, const Vec3 *target);
    virtual ~ParticleGenerator() = default;
    // Draws and moves on. False once it has been stopped and its last mote has gone.
    virtual bool run();
    void stop();

    ParticleGenerator *next = nullptr;

  private:
    struct Mote {
        Vec3 position;
        float fall;
        int life;
    };

    int id;
    const Vec3 *target;
    int age = 0;
    Mote motes[4] = {};
};

class ParticleSystem {
  public:
    ParticleGenerator *follow(const Vec3 *target);
    void run();

  private:
    ParticleGenerator *first = nullptr;
    int started = 0;
};

extern ParticleSystem particles;

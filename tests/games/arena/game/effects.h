// The boss's six kinds of effect.
#pragma once
#include "engine/base.h"

class Effect {
  public:
    virtual ~Effect() = default;
    virtual void create(const Vec3 &at) = 0;
    // Draws the effect and moves it on. False when it is over.
    virtual bool draw() = 0;

    Effect *next = nullptr;

  protected:
    Vec3 position;
    int age = 0;
};

class EffectManager {
  public:
    enum Kind { WAVE_SHOCK, MAGIC_SQUARE, FORCE_GENERATOR, SUMMON_RING, ICE_BREAK, DEATH };
    void start(Kind kind, const Vec3 &at);
    void run();

  private:
    Effect *first = nullptr;
};

// A ring that races outwards and slows.
class WaveShock : public Effect {
  public:
    void create(const Vec3 &at) override;
    bool draw() override;

  private:
    float radius, speed, opacity;
};

// A turning floor pattern with a light over it.
class MagicSquare : public Effect {
  public:
    void create(const Vec3 &at) override;
    bool draw() override;

  private:
    float yaw;
};

class ParticleGenerator;

// Throws photons, which curve back towards it.
class ForceGenerator : public Effect {
  public:
    void create(const Vec3 &at) override;
    bool draw() override;

  private:
    struct Photon {
        Vec3 position, velocity;
        int life;
        ParticleGenerator *follower;
    };
    void launch(Photon &photon);

    static constexpr int PHOTONS = 6;
    Photon photons[PHOTONS];
};

// Rises and spins up. It moves before it draws.
class SummonRing : public Effect {
  public:
    void create(const Vec3 &at) override;
    bool draw() override;

  private:
    float yaw, spin, scale;
};

// A block of ice that bursts into falling shards.
class IceBreak : public Effect {
  public:
    IceBreak();
    ~IceBreak() override;
    void create(const Vec3 &at) override;
    bool draw() override;

  private:
    struct Shard {
        Vec3 position, velocity;
        float yaw;
    };

    int shardCount;
    Shard *shards = nullptr;
};

// A shroud that closes in, and then the screen inverts.
class Death : public Effect {
  public:
    void create(const Vec3 &at) override;
    bool draw() override;

  private:
    float scale;
};

// The negative of the picture, for as long as `inverted` is up.
class ScreenFilter {
  public:
    void draw() const;

    bool inverted = false;
};

extern EffectManager effects;
extern ScreenFilter screenFilter;

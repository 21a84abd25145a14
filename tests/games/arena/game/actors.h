// Things whose drawing and moving are separate methods.
#pragma once
#include "engine/base.h"

class Actor {
  public:
    virtual ~Actor() = default;
    virtual void draw() const = 0;
    virtual void move() = 0;

    Vec3 position = {};
};

// Hovers from place to place and casts all six effects, in an order of its choosing.
class Boss : public Actor {
  public:
    explicit Boss(const Actor &enemy);
    void draw() const override;
    void move() override;

  private:
    const Actor &enemy;
    Vec3 goal = {};
    int rest = 8;
    // A bit for each kind of effect that it has not cast in this round.
    u32 unused = 0;
};

class SwordTrail {
  public:
    void addRow(const Vec3 &hilt, const Vec3 &tip);
    void draw() const;
    void fade();

  private:
    struct Row {
        Vec3 hilt, tip;
        int life;
    };

    static constexpr int ROWS = 16;
    Row rows[ROWS] = {};
    // Where the next row goes.
    int head = 0;
    int filled = 0;
};

// Walks in a circle, and swings a sword if it has one.
class Player : public Actor {
  public:
    Player(float circle, bool armed);
    void draw() const override;
    void move() override;

    SwordTrail trail;

  private:
    float circle;
    float bearing = 0;
    bool armed;
    int swings = 0;
    int swingLeft = 0;
    int restLeft = 5;
};

class Firefly : public Actor {
  public:
    explicit Firefly(const Actor &player);
    ~Firefly() override;
    void draw() const override;
    void move() override;

  private:
    struct Spark {
        Spark *next;
        Vec3 position, velocity;
        float scale;
        int life;
    };
    void place();
    bool nearPlayer() const;
    void addSpark();

    const Actor &player;
    float driftX, driftZ;
    int life;
    int sparkCount = 0;
    Spark *sparks = nullptr;
};

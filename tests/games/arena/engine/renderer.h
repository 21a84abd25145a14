#pragma once
#include "base.h"

enum Model { MODEL_PLAYER, MODEL_BOSS, MODEL_WAVE, MODEL_SQUARE, MODEL_RING, MODEL_SHARD, MODEL_SHROUD };
enum Texture { TEXTURE_PHOTON, TEXTURE_MOTE, TEXTURE_FIREFLY, TEXTURE_SPARK, TEXTURE_INVERT };

// Collects a picture as a list of commands. There is no window: presenting can print the list.
class Renderer {
  public:
    void begin();
    void model(Model model, const Vec3 &position, float yaw, float scale, float opacity);
    void sprite(Texture texture, const Vec3 &position, float scale, float opacity);
    void light(const Vec3 &position, Colour colour);
    // One row of a triangle strip.
    void ribbon(const Vec3 &inner, const Vec3 &outer, int alpha);
    void fullScreen(Texture texture);
    void present();
    u32 checksum() const;

    int count = 0;
    int presented = 0;
    bool verbose = false;

  private:
    enum Kind { MODEL, SPRITE, LIGHT, RIBBON, SCREEN };
    struct Command {
        Kind kind;
        int what;
        Vec3 position;
        float values[3];
    };
    void add(const Command &command);

    static constexpr int CAPACITY = 512;
    Command commands[CAPACITY] = {};
};

extern Renderer renderer;

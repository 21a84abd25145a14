#include "renderer.h"
#include "log.h"

Renderer renderer;

void Renderer::begin() { count = 0; }

void Renderer::add(const Command &command) {
    if (count < CAPACITY) commands[count++] = command;
}

void Renderer::model(Model model, const Vec3 &position, float yaw, float scale, float opacity) {
    add({MODEL, model, position, {yaw, scale, opacity}});
}

void Renderer::sprite(Texture texture, const Vec3 &position, float scale, float opacity) {
    add({SPRITE, texture, position, {0, scale, opacity}});
}

void Renderer::light(const Vec3 &position, Colour colour) {
    add({LIGHT, 0, position, {float(colour.red), float(colour.green), float(colour.blue)}});
}

void Renderer::ribbon(const Vec3 &inner, const Vec3 &outer, int alpha) {
    add({RIBBON, alpha, inner, {outer.x, outer.y, outer.z}});
}

void Renderer::fullScreen(Texture texture) { add({SCREEN, texture, {}, {}}); }

// FNV-1a.
u32 Renderer::checksum() const {
    u32 hash = 2166136261;
    for (u32 i = 0; i < count * sizeof(Command); i++) hash = (hash ^ ((const u8 *)commands)[i]) * 16777619;
    return hash;
}

void Renderer::present() {
    static const char *const names[] = {"  model", "  sprite", "  light", "  ribbon", "  screen"};
    if (verbose) {
        Line("picture").number(" ", presented);
        for (int i = 0; i < count; i++) {
            const Command &command = commands[i];
            Line line(names[command.kind]);
            line.number(" ", command.what);
            line.real(" ", command.position.x).real(" ", command.position.y).real(" ", command.position.z);
            for (float value : command.values) line.real(" ", value);
        }
    }
    presented++;
}

#include "engine/cues.h"
#include "engine/random.h"
#include "engine/renderer.h"
#include "particles.h"

constexpr int MOTE_LIFE = 8;

ParticleGenerator::ParticleGenerator(int id, const Vec3 *target) : id(id), target(target) { generatorStarted(id); }

void ParticleGenerator::stop() {
    target = nullptr;
    generatorStopped(id);
}

bool ParticleGenerator::run() {
    if (target) {
        renderer.sprite(TEXTURE_MOTE, *target, 40, 0.5f);
        if (age % 2 == 0) motes[age / 2 % 4] = {*target, 3.0f + battleRandom.next() % 4, MOTE_LIFE};
    }
    age++;
    bool busy = target != nullptr;
    for (Mote &mote : motes) {
        if (mote.life == 0) continue;
        renderer.sprite(TEXTURE_MOTE, mote.position, 10, float(mote.life) / MOTE_LIFE);
        mote.position.y -= mote.fall;
        busy |= --mote.life > 0;
    }
    return busy;
}

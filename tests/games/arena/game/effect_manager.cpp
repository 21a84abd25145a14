#include "effects.h"

EffectManager effects;

static Effect *make(EffectManager::Kind kind) {
    switch (kind) {
    case EffectManager::WAVE_SHOCK: return new WaveShock;
    case EffectManager::MAGIC_SQUARE: return new MagicSquare;
    case EffectManager::FORCE_GENERATOR: return new ForceGenerator;
    case EffectManager::SUMMON_RING: return new SummonRing;
    case EffectManager::ICE_BREAK: return new IceBreak;
    default: return new Death;
    }
}

void EffectManager::start(Kind kind, const Vec3 &at) {
    Effect *effect = make(kind);
    effect->create(at);
    effect->next = first;
    first = effect;
}

void EffectManager::run() {
    for (Effect **link = &first; Effect *effect = *link;) {
        if (effect->draw()) {
            link = &effect->next;
        } else {
            *link = effect->next;
            delete effect;
        }
    }
}

#include "actors.h"
#include "effects.h"
#include "engine/random.h"
#include "engine/renderer.h"

Boss::Boss(const Actor &enemy) : enemy(enemy) { position = goal = {0, 80, 0}; }

void Boss::draw() const { renderer.model(MODEL_BOSS, position, 0, 120, 1); }

void Boss::move() {
    position += (goal - position) * 0.0625f;
    if (--rest > 0) return;

    if (unused == 0) unused = 0x3F;
    int kind = battleRandom.next() % 6;
    while (!(unused >> kind & 1)) kind = (kind + 1) % 6;
    unused &= ~(1 << kind);
    bool aimed = kind == EffectManager::ICE_BREAK || kind == EffectManager::DEATH;
    effects.start(EffectManager::Kind(kind), aimed ? enemy.position : position);

    goal.x = battleRandom.next() % 800 - 400;
    goal.z = battleRandom.next() % 800 - 400;
    rest = 22 + battleRandom.next() % 16;
}

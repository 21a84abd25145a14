#include "effects.h"
#include "engine/cues.h"
#include "engine/random.h"
#include "engine/renderer.h"
#include "particles.h"

ScreenFilter screenFilter;

void ScreenFilter::draw() const {
    if (inverted) renderer.fullScreen(TEXTURE_INVERT);
}

void WaveShock::create(const Vec3 &at) {
    position = at;
    radius = 20;
    speed = 60 + battleRandom.next() % 20;
    opacity = 1;
    playSound(SOUND_SHOCK);
}

bool WaveShock::draw() {
    renderer.model(MODEL_WAVE, position, 0, radius, opacity);
    radius += speed;
    speed *= 0.9f;
    if (age >= 14) opacity -= 0.0625f;
    return ++age < 30;
}

void MagicSquare::create(const Vec3 &at) {
    position = at;
    yaw = 0;
}

bool MagicSquare::draw() {
    if (age == 0) playSound(SOUND_CHANT);
    renderer.model(MODEL_SQUARE, position, yaw, 300, 1);
    int blue = (age < 40 ? age : 80 - age) * 6;
    renderer.light(position + Vec3{0, 150, 0}, {16, 32, u8(blue), 255});
    yaw = wrapAngle(yaw + 0.1f);
    return ++age < 80;
}

void ForceGenerator::create(const Vec3 &at) {
    position = at + Vec3{0, 250, 0};
    for (Photon &photon : photons) photon.life = 0;
}

void ForceGenerator::launch(Photon &photon) {
    photon.position = position;
    photon.velocity = heading(battleRandom.next() % 628 * 0.01f, 45);
    photon.velocity.y = battleRandom.next() % 20;
    photon.life = 36;
    photon.follower = particles.follow(&photon.position);
    playSound(SOUND_PHOTON);
}

bool ForceGenerator::draw() {
    if (age % 5 == 0 && age / 5 < PHOTONS) launch(photons[age / 5]);
    for (Photon &photon : photons) {
        if (photon.life == 0) continue;
        renderer.sprite(TEXTURE_PHOTON, photon.position, 24, 1);
        photon.position += photon.velocity;
        photon.velocity += (position - photon.position) * 0.01f;
        if (--photon.life == 0) photon.follower->stop();
    }
    return ++age < 64;
}

void SummonRing::create(const Vec3 &at) {
    position = at;
    yaw = spin = 0;
    scale = 40;
    playSound(SOUND_SUMMON);
}

bool SummonRing::draw() {
    spin += 0.01f;
    yaw += spin;
    position.y += 6;
    scale += (260 - scale) * 0.125f;
    if (++age == 40) flashScreen(4);
    renderer.model(MODEL_RING, position, yaw, scale, 1);
    return age < 48;
}

IceBreak::IceBreak() : shardCount(8 + battleRandom.next() % 8) {}

IceBreak::~IceBreak() { operator delete(shards); }

void IceBreak::create(const Vec3 &at) {
    position = at;
    shards = static_cast<Shard *>(operator new(shardCount * sizeof(Shard)));
    for (int i = 0; i < shardCount; i++) {
        float angle = 2 * PI * i / shardCount;
        shards[i] = {at + heading(angle, 30), heading(angle, 14) + Vec3{0, 26.0f + i % 3 * 5, 0}, angle};
    }
}

bool IceBreak::draw() {
    constexpr int BURST = 10;
    if (age == BURST) {
        playSound(SOUND_SHATTER);
        flashScreen(2);
    }
    for (int i = 0; i < shardCount; i++) {
        Shard &shard = shards[i];
        renderer.model(MODEL_SHARD, shard.position, shard.yaw, 35, 1);
        if (age < BURST) continue;
        shard.position += shard.velocity;
        shard.velocity.y -= 2.5f;
        shard.yaw += 0.3f;
    }
    return ++age < 40;
}

void Death::create(const Vec3 &at) {
    position = at;
    scale = 500;
}

bool Death::draw() {
    if (age < 24) renderer.model(MODEL_SHROUD, position, 0, scale, 0.75f);
    scale -= 20;
    if (age == 24) playSound(SOUND_DEATH);
    // One long stretch, then a single frame.
    screenFilter.inverted = (age >= 24 && age < 36) || age == 39;
    return ++age < 44;
}

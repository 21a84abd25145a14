#include "actors.h"
#include "engine/random.h"
#include "engine/renderer.h"

static float between(float least, float most) { return least + (most - least) * fieldRandom.next(); }

Firefly::Firefly(const Actor &player) : player(player) { place(); }

Firefly::~Firefly() {
    while (Spark *spark = sparks) {
        sparks = spark->next;
        delete spark;
    }
}

void Firefly::place() {
    position.x = between(-1200, 1200);
    position.y = between(0, 100);
    position.z = between(-1200, 1200);
    driftX = between(-3, 3);
    driftZ = between(-3, 3);
    life = int(between(60, 240));
}

bool Firefly::nearPlayer() const {
    Vec3 away = position - player.position;
    return away.x * away.x + away.z * away.z <= 1000.0f * 1000.0f;
}

void Firefly::addSpark() {
    bool quick = fieldRandom.next() < 0.5f;
    Vec3 velocity = heading(between(-PI, PI), quick ? 2 : 0.25f);
    int frames = int(quick ? between(5, 10) : between(60, 90));
    sparks = new Spark{sparks, position, velocity, quick ? 1.2f : 0.75f, frames};
    sparkCount++;
}

void Firefly::draw() const {
    if (!nearPlayer()) return;
    renderer.sprite(TEXTURE_FIREFLY, position, 8, 1);
    for (const Spark *spark = sparks; spark; spark = spark->next) {
        renderer.sprite(TEXTURE_SPARK, spark->position, spark->scale, 1);
    }
}

void Firefly::move() {
    if (!nearPlayer()) return;
    position += {driftX, 1.0f, driftZ};
    if (--life == 0) place();

    for (Spark **link = &sparks; Spark *spark = *link;) {
        spark->position += spark->velocity;
        if (--spark->life > 0) {
            link = &spark->next;
        } else {
            *link = spark->next;
            delete spark;
            sparkCount--;
        }
    }
    if (sparkCount < 3 && int(between(0, 100)) < 39) addSpark();
}

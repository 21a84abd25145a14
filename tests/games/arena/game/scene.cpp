#include "scene.h"
#include "effects.h"
#include "engine/log.h"
#include "engine/random.h"
#include "engine/renderer.h"
#include "particles.h"

Scene *scene;

void Scene::load(Kind kind, u32 seed) {
    battleRandom.state = seed;
    fieldRandom.state = ~seed;
    scene = new Scene(kind);
}

Scene::Scene(Kind kind) : length(kind == BOSS ? 420 : kind == SWORD ? 605 : 900) {
    player = new Player(kind == FIREFLIES ? 900 : 500, kind == SWORD);
    if (kind == BOSS) boss = new Boss(*player);
    while (kind == FIREFLIES && fireflyCount < SWARM) fireflies[fireflyCount++] = new Firefly(*player);
}

void Scene::step() {
    particles.run();
    effects.run();
    if (boss) {
        boss->draw();
        boss->move();
    }
    for (int i = 0; i < fireflyCount; i++) fireflies[i]->draw();
    for (int i = 0; i < fireflyCount; i++) fireflies[i]->move();
    player->draw();
    player->trail.draw();
    player->trail.fade();
    player->move();
    screenFilter.draw();

    Line line("frame");
    line.number(" ", frame++).hex(" battle=", battleRandom.state).number("/", battleRandom.calls);
    line.hex(" field=", fieldRandom.state).number("/", fieldRandom.calls);
    line.number(" draws=", renderer.count).hex(" picture=", renderer.checksum());
}

#include "engine/renderer.h"
#include "scene.h"

void runFrame() {
    renderer.begin();
    scene->step();
    renderer.present();
}

#include "particles.h"

ParticleSystem particles;

ParticleGenerator *ParticleSystem::follow(const Vec3 *target) {
    ParticleGenerator *generator = new ParticleGenerator(started++, target);
    generator->next = first;
    return first = generator;
}

void ParticleSystem::run() {
    for (ParticleGenerator **link = &first; ParticleGenerator *generator = *link;) {
        if (generator->run()) {
            link = &generator->next;
        } else {
            *link = generator->next;
            delete generator;
        }
    }
}

#include "cues.h"
#include "log.h"

void playSound(Sound sound) { Line("sound").number(" ", sound); }
void flashScreen(int frames) { Line("flash").number(" ", frames); }
void generatorStarted(int id) { Line("generator-start").number(" ", id); }
void generatorStopped(int id) { Line("generator-stop").number(" ", id); }

// What the player would hear or be dazzled by. Here each is a line of the trace.
#pragma once
#include "base.h"

enum Sound { SOUND_SHOCK = 1, SOUND_CHANT, SOUND_PHOTON, SOUND_SUMMON, SOUND_SHATTER, SOUND_DEATH, SOUND_SWING };

void playSound(Sound sound);
void flashScreen(int frames);
void generatorStarted(int id);
void generatorStopped(int id);

# How to run the game's effects in the emulator.

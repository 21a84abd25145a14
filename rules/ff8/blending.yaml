name: blending
description: Moves every effect that has no exact rule on every tick, by blending its packets.
game: ff8
cosmetic: true
needs: [battle-smooth-camera]

# A corner counts eighths of a pixel.
blending: { jump: 256, slack: 4 }

name: fire
description: Fire. Flames throw off rising embers and sparks.
game: ff8
effect: 2
cosmetic: true
cursor: fireCursor

structs:
  Ember: { like: Particle, fields: { delay: i16 at 0x0E, vy: i16 at 0x16, scale: i16 at 0x1C } }
  Spark:
    like: Particle
    fields: { delay: i16 at 0x0E, vx: i16 at 0x18, vy: i16 at 0x1A, vz: i16 at 0x1C, scale: i16 at 0x20 }

expect:
  - { value: "[effectInits + 4 * 1]", is: Fire_Init }
  - { in: Flame_Tick, calls: [Billboard, DrawSprite], uses: fireCursor }
  - { in: Ember_Tick, calls: [Billboard, DrawSprite], uses: fireCursor }
  - { in: FireSpark_Tick, calls: [Billboard, DrawSprite], uses: fireCursor }

tasks:
  # A flipbook. It is redrawn only so that it follows the camera.
  Flame_Tick: { node: Particle, redraw: draw_only }

  Ember_Tick:
    node: Ember
    redraw: draw_only
    if: delay <= 0
    per_frame:
      - y += vy
      - vy += vy >> 5
      - scale -= scale >> 6

  FireSpark_Tick:
    node: Spark
    redraw: draw_only
    if: delay <= 0
    per_frame:
      - scale -= 64
      - x += vx
      - y += vy
      - z += vz
      - vx -= vx >> 4
      - vy += vy >> 4
      - vz -= vz >> 4

name: firaga
description: Firaga. Rays turn about a growing fireball, which bursts into swirls and flames.
game: ff8
effect: 143
cosmetic: true
cursor: firagaCursor

structs:
  Ray: { like: Particle, fields: { angle: i16 at 0x16, spin: i16 at 0x1E } }
  Ball: { like: Particle, fields: { scale: i16 at 0x1C, growth: i16 at 0x1E } }
  Swirl: { like: Ball, fields: { yaw: i16 at 0x18, spin: i16 at 0x1A } }

expect:
  - { value: "[effectInits + 4 * 142]", is: Firaga_Init }
  - { in: Ray_Tick, calls: DrawModel, uses: firagaCursor }
  - { in: Fireball_Tick, calls: DrawModel, uses: firagaCursor }
  - { in: Burst_Tick, calls: DrawModel, uses: firagaCursor }
  - { in: Swirl_Tick, calls: DrawModel, uses: firagaCursor }
  - { in: AreaFlame_Tick, calls: DrawSprite, uses: firagaCursor }

tasks:
  Ray_Tick:
    node: Ray
    redraw: draw_only
    per_frame: [angle += spin]
    calls:
      DrawModel:
        - header.fade -= 682      if c <= 5
        - header.fade += 682      if c >= 14

  Fireball_Tick:
    node: Ball
    redraw: draw_only
    per_frame: [scale += growth, growth += growth >> 6]

  Burst_Tick:
    node: Ball
    redraw: draw_only
    per_frame: [scale += growth, growth -= growth / 12]
    calls:
      DrawModel: [header.fade += 409 if c >= 10]

  Swirl_Tick:
    node: Swirl
    redraw: draw_only
    per_frame: [yaw += spin, scale += growth, growth -= growth / 4]
    calls:
      DrawModel: [header.fade += 409 if c >= 14]

  # A flipbook. It is redrawn only so that it follows the camera.
  AreaFlame_Tick: { node: Particle, redraw: draw_only }

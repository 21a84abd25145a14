name: thunder
description: Thunder. Its layers are all flipbooks, so each frame's picture is held.
game: ff8
effect: 3
cosmetic: true
cursor: thunderCursor

structs:
  Bolt: { size: 0x1C }

expect:
  - { value: "[effectInits + 4 * 2]", is: Thunder_Init }
  - { in: Bolt_Tick, calls: [Sound3D, Damage] }

tasks:
  # It ignores draw-only and sounds as it draws, so it is redrawn muted, which lets it follow the camera.
  Bolt_Tick: { node: Bolt }

name: thunder
description: Thunder. Its layers are all flipbooks, so each frame's picture is held.
game: ff8
effect: 3
cosmetic: true
cursor: thunderCursor

symbols:
  Thunder_Init: 0x700C10
  Bolt_Tick: 0x700DE0
  thunderCursor: 0x2557074

structs:
  Bolt: { size: 0x1C }

expect:
  - { value: "[effectInits + 4 * 2]", is: Thunder_Init }
  - { in: Bolt_Tick, calls: [Sound3D, Damage] }

tasks:
  # It ignores draw-only and sounds as it draws, so it is redrawn muted, which lets it follow the camera.
  Bolt_Tick: { node: Bolt }

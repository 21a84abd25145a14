source_fps: 30
include: [ball.map]
scale:
  - { in: limit, add: 33, carry: true }
  - { in: move, step_of: 0x0 }
  - { in: move, step_of: 0x4 }
  - { in: move, add: -0.5, field: 0xC }
  - { in: move, set_to: 6, field: 0x10 }
  - { in: play, compare_with: 90, field: frames, count: all }

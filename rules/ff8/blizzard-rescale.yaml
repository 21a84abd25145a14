name: blizzard-rescale
description: Blizzard by the classic recipe. The crystal's own code runs on every tick, with its constants rescaled.
game: ff8
effect: 144
optional: true
include: [blizzard-layout.yaml]
cursor: blizzardCursor

# The recipe's errors grow with the rate. These bound them up to 60 fps, for every roll of the dice.
supports_fps: [30, 45, 60]
tolerance: { position: 130, turn: 290, scale: 0, fade: 0 }

scale:
  # The spin and the lift lose a tenth of their speed a frame.
  - { in: Crystal_Tick, divide_by: 10, count: 2 }
  # Speeds stay in units a frame, and a tick takes its share: the slam's 2 steps become 8.
  - { in: Crystal_Tick, step_of: Crystal.yaw, carry: true, count: all }
  - { in: Crystal_Tick, step_of: Crystal.y, carry: true, count: all }
  # The counter now counts ticks. The camera's shake on frame 37 happens once.
  - { in: Crystal_Tick, counter: Crystal.c, once: [37] }
  - { in: Crystal_Tick, multiply_by: 8, field: CrystalHeader.scroll, count: all }
  - { in: Crystal_Tick, multiply_by: 512, field: CrystalHeader.fade }

postprocess:
  - after: ShatterPrep
    table: { of: Shard, at: "[arg0 + CrystalHeader.shards]", count: 80 }
    fields:
      - { field: delay, scale: duration }
      - { field: steps, scale: duration }
      - { field: spin_x, scale: rate }
      - { field: spin_y, scale: rate }
      - { field: spin_z, scale: rate }
      - { field: radius_vel, scale: rate }

hooks:
  - instead_of: CrystalRender
    description: flying shards keep their brightness
    changes: [eax]
    file: blizzard-shards.asm

data:
  shardProgress: { size: 640 }

# Rescaled, the small speeds of these would round to nothing: debris would never slow. They keep exact laws.
tasks:
  Crystal_Tick: { node: Crystal, every_tick: true }

  Shockwave_Tick:
    node: Shockwave
    redraw: draw_only
    per_frame:
      - scale += growth
      - growth -= growth >> 3
    calls:
      DrawModel: [header.fade += 682 if c >= 8]

  Debris_Tick:
    node: Debris
    redraw: draw_only
    per_frame: [x += vx, z += vz, vx -= vx >> 4, vz -= vz >> 4]

  FallingIce_Tick:
    node: FallingIce
    redraw: draw_only
    per_frame: [y += vy, vy += vy >> 6]

  Mist_Tick:
    node: Particle
    redraw: draw_only
    calls:
      DrawSprite:
        - header.red -= 32        if c >= 4
        - header.green -= 32      if c >= 4
        - header.blue -= 32       if c >= 4

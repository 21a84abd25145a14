name: blizzard
description: Blizzard. Shards fly in and form a spinning crystal, which lifts and slams down.
game: ff8
effect: 144
cosmetic: true
include: [blizzard-layout.yaml]
cursor: blizzardCursor

tasks:
  Crystal_Tick:
    node: Crystal
    # Under draw-only a flying shard shows the step before, so the task runs whole, muted.
    writes: [{ at: shake + 2, size: 2 }]
    per_frame:
      - yaw += yaw_vel            if c < 28
      - yaw_vel -= yaw_vel / 10   if c < 28
      - y -= lift                 if c in 28..32
      - lift -= lift / 10         if c in 28..32
      - y -= slam                 if c in 35..36
    calls:
      CrystalRender:
        - header.scroll += 8
        - header.fade += 512      if c >= 40
    tables:
      - of: Shard
        built_by: ShatterPrep
        at: shardTables + action * 0xA00
        count: 80
        if: step < steps and delay <= c
        per_frame:
          - radius -= radius_vel
          - angle_x -= spin_x
          - angle_y -= spin_y
          - angle_z -= spin_z
        between:
          # A shard's grey is 128 / steps * step, so in 128 steps it can take any value.
          - steps = 128                                                     if step < steps - 1
          - step = 128 / steps * (step + 1) - 1 + part(128 / steps - 1)     if step < steps - 1
          # On its last step a shard has already turned into place.
          - spin_x -= spin_x      if step == steps - 1
          - spin_y -= spin_y      if step == steps - 1
          - spin_z -= spin_z      if step == steps - 1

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

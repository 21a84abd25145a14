name: cure
description: Cure. A ring climbs the target on a helix, shedding sparkles, motes and glints.
game: ff8
effect: 1
cosmetic: true
include: [cure-layout.yaml]
cursor: cureCursor
cursor_limit: cureLimit

# Every task here moves, then draws, then counts, and none honours draw-only.
tasks:
  Ring_Tick:
    node: Ring
    order: move_then_draw
    rewind: [c -= 1, frame -= 1 if phase == 2]
    calls:
      # The task works its place out from c, so the place is moved along the helix just before it is used.
      AimOverlay: &helix
        - x = centre_x + Sin((angle + part(512)) & 0xFFF) * radius / 4096
        - z = centre_z + Cos((angle + part(512)) & 0xFFF) * radius / 4096
        - y = y + part(4 * vy)
      DrawOverlay: ["i16[overlay + 0xB6] = y + part(4 * vy)"]
      CureSprite: *helix
      DrawSprite:   # only the glow has a colour
        - header.red -= 3         if header.mode & 4
        - header.green -= 3       if header.mode & 4
        - header.blue -= 3        if header.mode & 4
    writes:
      - { at: overlay, size: 0xF8 }
      - { at: overlayVertices, size: 0x6400, if: c <= 25 }
      - &camera { at: cureCamera, size: 0x20, from: camera }

  Sparkle_Tick: &drifting
    node: Mote
    order: move_then_draw
    if: phase == 1
    per_frame: [x += vx, y += vy, z += vz]
    rewind: [c -= 1, frame -= 1 if phase == 1]
  Mote_Tick: *drifting

  Glint_Tick:
    node: Glint
    order: move_then_draw
    per_frame:
      - yaw = (yaw + spin) & 0xFFF      if phase in 1..2
      - width += width_growth           if phase == 1
      - height += height_growth         if phase == 1
      - red += red_step                 if phase == 1
      - green += green_step             if phase == 1
      - blue += blue_step               if phase == 1
      - tip_blue += tip_blue_step       if phase == 1
      - width -= width_shrink           if phase == 2
      - height -= height_shrink         if phase == 2
      - red -= red_step                 if phase == 2
      - green -= green_step             if phase == 2
      - blue -= blue_step               if phase == 2
      - tip_blue -= tip_blue_step       if phase == 2
    rewind: [c -= 1, left += 1]
    writes: [*camera]

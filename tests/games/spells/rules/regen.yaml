name: regen
game: ff8
effect: 147
cursor: cursor
structs:
  Shell:
    like: Particle
    fields: { index: i16 at 0x0E, yaw: i16 at 0x18, spin: i16 at 0x1A, s: i16 at 0x1C, sv: i16 at 0x1E, sy: i16 at 0x20, syv: i16 at 0x22 }
  Leaf:
    like: Particle
    fields: { delay: i16 at 0x0E, action: i16 at 0x16, vx: i16 at 0x18, vy: i16 at 0x1A, vz: i16 at 0x1C, number: i16 at 0x1E }
  Mote:
    size: 20
    fields: { age: i16 at 0, size: i16 at 2, x: i16 at 4, y: i16 at 6, z: i16 at 8, rise: i16 at 10, vx: i16 at 12, vy: i16 at 14, vz: i16 at 16 }
tasks:
  regen_shell:
    node: Shell
    redraw: draw_only
    per_frame: [s += sv, yaw += spin, sy += syv, syv += syv / 12]
    calls:
      DrawModel: [header.fade -= 256 - 128 * index if c < 4, header.fade += 256 - 128 * index if c >= 14]
  regen_leaf:
    node: Leaf
    redraw: draw_only
    if: delay <= 0
    per_frame:
      - y += vy
      - vy += vy >> 3
      - x += vx
      - z += vz
      - vx -= vx >> 2
      - vz -= vz >> 2
    calls:
      DrawSprite: [header.red -= 6 if header.mode & 4, header.green -= 6 if header.mode & 4, header.blue -= 6 if header.mode & 4]
    tables:
      - of: Mote
        at: motes + 320 * (8 * action + number)
        count: 16
        if: age in 0..24
        per_frame:
          - size -= 16          if c < 14
          - y += rise           if c < 14
          - size -= size >> 4   if c >= 14
          - x += vx             if c >= 14
          - y += vy             if c >= 14
          - z += vz             if c >= 14

# The tasks that share arrays. A streak's roll is worked out from its speed, and so wobbles.
name: ultima
game: ff8
effect: 149
cursor: cursor
structs:
  Mote:
    size: 24
    fields:
      { type: u32 at 0, frame: i16 at 4, scale: i16 at 6, x: i16 at 8, y: i16 at 10, z: i16 at 12, angle: i16 at 14,
        vx: i16 at 16, vy: i16 at 18, vz: i16 at 20, spin: i16 at 22 }
tasks:
  ultima_orbit:
    node: Particle
    redraw: draw_only
    tables: [{ of: Mote, at: motes, count: 100, if: type == 1 and frame < 45, per_frame: [vx += vz] }]
  ultima_streaks:
    node: Particle
    redraw: draw_only
    tables:
      - of: Mote
        at: motes
        count: 100
        if: type == 2 and frame < 7
        per_frame: [scale -= scale >> 3, x += vx, y += vy, z += vz, vx -= vx >> 3, vy -= vy >> 3, vz -= vz >> 3]
  ultima_rays:
    node: Particle
    redraw: draw_only
    tables: [{ of: Mote, at: motes, count: 100, if: type == 4 and frame < 15, per_frame: [scale += scale / 6, angle += spin] }]
  ultima_dust:
    node: Particle
    redraw: draw_only
    tables:
      - { of: Mote, at: motes, count: 100, if: type == 8 and frame < 11, per_frame: [x += vx, y += vy, z += vz] }
  ultima_sparks:
    node: Particle
    redraw: draw_only
    tables:
      - of: Mote
        at: sparks
        count: 100
        if: type == 1
        between: [x += vx, y += vy, z += vz]    # also on its last frame, when a newcomer takes its place

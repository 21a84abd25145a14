# Only the fade has a law, so the morph stands still between frames.
name: cloud
game: ff8
effect: 247
cursor: cursor
tasks:
  cloud_tick: { node: Particle, redraw: draw_only, calls: { DrawModel: [header.fade += 341] } }

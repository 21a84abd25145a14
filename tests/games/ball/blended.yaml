source_fps: 30
include: [ball.map]
profile: { title: Ball, exe: ball.exe }

pacer: { in: play, limiter: limit }
pacing:
  - { name: update, function: update, skip: true }
  - name: balls
    function: draw
    blend:
      behind: true
      objects: { at: balls, count: 2, stride: 20 }
      fields: [{ at: it, type: f32, count: 2, cut_over: 50 }]

harness:
  scenarios: { bouncing: { frames: 80 } }
  start: [enter(play), resume(update)]
  tick: [resume(update)]
  pose: { position: [x, y] }
  functions:
    limit: { returns: 0 }
    bounce: { event: bounce, values: [arg0] }
    sprite: { draws: [{ pose: ["x = f32[esp + 4]", "y = f32[esp + 8]"] }], returns: 0 }

# The arena by blending alone. Put the build's arena.map in this folder.
name: arena
source_fps: 30
include: [arena.map, harness.yaml]
profile: { title: The arena, exe: arena.exe }

pacer: { in: start, limiter: Limiter.wait }

structs:
  Command: { size: 32, fields: { what: i32 at 4, position: f32 at 8, yaw: f32 at 20, scale: f32 at 24 } }

pacing:
  - { name: clearing, function: Renderer.begin, in: runFrame, skip: true }
  - { name: update, function: Scene.step, skip: true }

  - name: models and sprites
    function: Renderer.present
    blend:
      behind: true
      added_by:
        - { function: Renderer.model, object: &command "this + 12 + Command * [this]", id: [arg0, arg1] }
        - { function: Renderer.sprite, object: *command, id: [arg0, arg1, "[arg1 + 12] * (arg0 == 3)"] }
      fields:
        - { at: it + Command.position, type: f32, count: 3, cut_over: 70 }
        - { at: it + Command.yaw, type: f32, turn: 6.2831853 }
        - { at: it + Command.scale, type: f32 }
        - { at: it + Command.scale + 4, type: f32, cut_over: 0.5 }

  - name: lights and ribbons
    function: Renderer.present
    blend:
      behind: true
      added_by:
        - { function: Renderer.light, object: *command, id: ["[arg0]", "[arg0 + 8]"] }
        - { function: Renderer.ribbon, object: *command, id: arg0 }
      fields:
        - { at: it + Command.what, type: i32 }
        - { at: it + Command.position, type: f32, count: 6 }

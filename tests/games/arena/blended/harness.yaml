# How to run the arena's own loop in the emulator, and what to record.
harness:
  variables: { scene_kind: 0 }
  # The game exits during its last frame.
  scenarios:
    boss: { scene_kind: 0, frames: 419 }
    sword: { scene_kind: 1, frames: 604 }
    fireflies: { scene_kind: 2, frames: 899 }

  start: [enter(start), resume(runFrame)]
  tick: [resume(runFrame)]

  buffers: { line: 8, owners: 0x800 }
  setup: ["u32[line] = 0x736F6220", "u8[line + 4] = 0x73"]    # " boss"
  imports:
    GetCommandLineA: { returns: line }

  generators:
    BattleRandom.next: "[battleRandom]"
    FieldRandom.next: "[fieldRandom]"

  pose:
    position: [x, y, z]
    turn: [yaw]
    scale: [scale]
    fade: [opacity, level]
    full_turn: 6.2831853

  routines:
    place: ["x = f32[entry + 8]", "y = f32[entry + 12]", "z = f32[entry + 16]", yaw = 0, scale = 0, opacity = 0, level = 0]

  functions:
    Scene.load: { do: ["u32[esp + 4] = scene_kind"] }
    playSound: { event: sound, values: [arg0] }
    flashScreen: { event: flash, values: [arg0] }

    # A command does not say whose it is, so that is noted beside it.
    Renderer.model: { do: ["u32[owners + 4 * [renderer]] = arg1"] }
    Renderer.sprite: { do: ["u32[owners + 4 * [renderer]] = arg1 + arg0 + ([arg1 + 12] << 4) * (arg0 == 3)"] }
    Renderer.light: { do: ["u32[owners + 4 * [renderer]] = [arg0]"] }
    Renderer.ribbon: { do: ["u32[owners + 4 * [renderer]] = arg0"] }
    Renderer.present:
      draws:
        - table: { name: models, at: renderer + 12, count: "[renderer]", stride: 32 }
          if: "[entry] == 0"
          what: &owner "[owners + (entry - renderer - 12) / 8]"
          pose: &pose [place(), "yaw = f32[entry + 20]", "scale = f32[entry + 24]", "opacity = f32[entry + 28]"]
        - table: { name: sprites, at: renderer + 12, count: "[renderer]", stride: 32 }
          if: "[entry] == 1"
          what: *owner
          pose: *pose
        - table: { name: lights, at: renderer + 12, count: "[renderer]", stride: 32 }
          if: "[entry] == 2"
          what: *owner
          pose: [place(), "level = f32[entry + 28]"]
        - table: { name: ribbons, at: renderer + 12, count: "[renderer]", stride: 32 }
          if: "[entry] == 3"
          what: *owner
          pose: [place(), "level = [entry + 4]"]

  output:
    - { at: renderer + 12, size: "32 * 512" }
  scratch:
    - { at: renderer + 4, size: 4 }     # counts pictures
    - { at: timer, size: 16 }

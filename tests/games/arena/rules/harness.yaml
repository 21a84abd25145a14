# How to run the arena in the emulator, and what to record.
harness:
  variables: { kind: 0, seed: 1 }
  scenarios:
    boss: { kind: 0, frames: 420 }
    sword: { kind: 1, frames: 605 }
    fireflies: { kind: 2, frames: 900 }

  start: ["Scene.load(kind, seed)"]
  tick: [runFrame()]

  imports:
    GetProcessHeap: {}
    # A block is wiped when it is freed, so that a redraw which still reads it is caught.
    HeapAlloc: { do: [block = allocate(4 + arg2), "u32[block] = arg2"], returns: block + 4, pops: 12 }
    HeapFree: { do: ["clear(arg2, [arg2 - 4])"], returns: 1, pops: 12 }
    GetStdHandle: { pops: 4 }
    WriteFile: { returns: 1, pops: 20 }

  generators:
    BattleRandom.next: "[battleRandom]"
    FieldRandom.next: "[fieldRandom]"

  pose:
    position: [x, y, z]
    turn: [yaw]
    scale: [scale]
    fade: [opacity, blue]
    full_turn: 6.2831853

  routines:
    place: ["x = f32[point]", "y = f32[point + 4]", "z = f32[point + 8]"]

  functions:
    playSound: { event: sound, values: [arg0] }
    flashScreen: { event: flash, values: [arg0] }
    generatorStarted: { event: generator start, values: [arg0] }
    generatorStopped: { event: generator stop, values: [arg0] }

    Renderer.model:
      pose: [point = arg1, place(), "yaw = f32[esp + 12]", "scale = f32[esp + 16]", "opacity = f32[esp + 20]"]
      draws: [{ what: arg0 }]
    # A redraw is given a copy, so `what` is an offset in the node, or a field that never changes.
    Renderer.sprite:
      pose: [point = arg1, place(), "scale = f32[esp + 12]", "opacity = f32[esp + 16]"]
      draws:
        - { if: arg0 == 0, what: point - node }
        - { if: arg0 == 1 and scale == 40 }
        - { if: arg0 == 1 and scale != 40, what: "[point]", table: { name: Mote, at: point, count: 1, stride: 0 } }
        - { if: arg0 == 2 }
        - { if: arg0 == 3, what: "[point + 12]", table: { name: Spark, at: point, count: 1, stride: 0 } }
    Renderer.light:
      pose: [point = arg0, place(), "blue = u8[esp + 10]"]
      draws: [{}]
    Renderer.ribbon:
      pose: [point = arg1, place(), opacity = arg2]
      draws: [{ what: point - node }]
    Renderer.fullScreen:
      draws: [{}]

  output:
    - { at: renderer + 12, size: "32 * [renderer]" }
  scratch:
    - { at: renderer + 4, size: 4 }     # counts pictures
    - { at: "renderer + 12 + 32 * [renderer]", size: "32 * (512 - [renderer])" }

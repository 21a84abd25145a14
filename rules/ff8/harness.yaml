# How to run the game's effects in the emulator, with none of its start-up code, and what to record.
structs:
  Skeleton:
    size: 0x10                # its bones follow
    fields: { bones: u8 at 0, scale: u16 at 2, anchors: u16 at 4 }
  Bone: { size: 0x30, fields: { length: i16 at 2, matrix: i16 at 0x10 } }
  Matrix: { size: 0x20, fields: { x: i32 at 0x14, y: i32 at 0x18, z: i32 at 0x1C } }
  Model: { size: 8, fields: { skeleton: u32 at 0, objects: u32 at 4 } }
  Cast:
    size: 12
    fields: { target_mask: u16 at 2, actions: u32 at 4, mode: u8 at 8, done: u8 at 9 }
  Action:
    size: 20
    fields: { command: u8 at 1, effect: u16 at 6, targets: u32 at 8, target_count: u8 at 0x10, last: u8 at 0x11 }

harness:
  variables:
    seed: 1
    actions: 1
    targets: 1
    pan: 0          # how far the view is moved sideways; 2800 puts the first target in the middle
    pause_at: 0     # the frame from which the battle is paused for 3 frames; 0 is never
    freeze_at: 0    # likewise for the draw-only flag
    stage: 1        # 0 leaves out the stage's ground

  effects: { first: 1, last: 400, if: "[effectInits + 4 * (effect - 1)] != 0" }

  trials:
    - { seed: 1, pan: 2800 }
    - { seed: 2, actions: 2, targets: 3, pan: 1500 }
    - { seed: 3, targets: 2, casts: 2, pan: 2800, pause_at: 9, freeze_at: 18 }

  buffers:
    thread: 0x100
    initPointer: 4
    actionList: 0x140
    targetList: 0x180
    models: 0x700
    skeletons: 0x3800
    noMesh: 0x1000
    limbAngles: 8
    bodyMesh: 0x100
    groundMesh: 0x100
    groundSkeleton: 0x40
    weapons: 0x700
    vertexWorkspace: 0x1000
    sequenceStates: 0x700
    tableBuffer: 0x20000
    packetBuffer: 0x24000

  routines:
    identity: ["i16[matrix + 8 * i] = 4096 for i in 0..2"]
    # Effects measure their target by its bones, so they form limbs, five bones long, along each of the three axes.
    place_bone:
      - joint = skeleton + Skeleton + Bone * bone
      - i16[joint + Bone.length] = 200
      - i16[limbAngles + 2 * axis] = 1024 * (bone % 3 == axis + 1) for axis in 0..1
      - matrix = joint + Bone.matrix
      - RotationMatrix(limbAngles, matrix)
      - i32[matrix + Matrix.x + 4 * axis] = bone / 3 % 5 * 200 * i16[matrix + 4 + 6 * axis] >> 12 for axis in 0..2
    # A mesh is a count of objects and their offsets. An object is its vertices, in groups by bone, and then its faces.
    make_body:
      - u32[bodyMesh] = 1
      - u32[bodyMesh + 4] = 8
      - i16[bodyMesh + 8] = 4                                           # groups, of one vertex each
      - i16[bodyMesh + 10 + 10 * n] = 4 * n               for n in 0..3
      - i16[bodyMesh + 12 + 10 * n] = 1                   for n in 0..3
      - i16[bodyMesh + 52] = 4                                          # triangles
      - i16[bodyMesh + 64 + 16 * (n / 3) + 2 * (n % 3)] = (n / 3 + n % 3) % 4   for n in 0..11
    make_ground:
      - u32[groundMesh] = 1
      - u32[groundMesh + 4] = 8
      - i16[groundMesh + 8] = 1                                         # one group, of three vertices
      - i16[groundMesh + 12] = 3
      - i16[groundMesh + 14 + 6 * n] = 6000 * (n - 1)     for n in 0..2
      - i16[groundMesh + 18 + 6 * n] = 8000 * (n % 2) - 6000   for n in 0..2
      - i16[groundMesh + 36] = 1                                        # one textured triangle
      - i16[groundMesh + 44 + 2 * n] = n                  for n in 0..2
      - u32[groundMesh + 60] = 0x24808080
      - u8[groundSkeleton + Skeleton.bones] = 1
      - matrix = groundSkeleton + Skeleton + Bone.matrix
      - identity()
      - u32[stageGround + Model.skeleton] = groundSkeleton
      - u32[stageGround + Model.objects] = groundMesh
      - u8[stageGroundFlags] = 3                                               # visible, and drawn by the stage
    give_body:
      - u32[model + Model.objects] = bodyMesh
      - u32[entity + 0x78] = weapons + 0x100 * slot
      - u32[weapons + 0x100 * slot + 4] = model
      - matrix = weapons + 0x100 * slot + 0x24
      - identity()
      - u32[entity + 0x7C] = 0xFFFFFFFF   # every object is shown
      - i16[entity + 0x92] = 1200
    place_entity:
      - entity = entities + 0x9C * slot
      - skeleton = skeletons + 0x800 * slot
      - model = models + 0x100 * slot
      - u16[entity] = 2
      - i16[entity + 0x1C] = 1500 * (slot - 1 - 3 * (slot >= 3))
      - i16[entity + 0x20] = 3000 - 6000 * (slot >= 3)
      - i16[entity + 0x24] = -1200
      - i16[entity + 0x26] = 900      # Fire divides by it
      - matrix = entity + 0x40
      - identity()
      - i32[matrix + Matrix.x] = i16[entity + 0x1C]
      - i32[matrix + Matrix.z] = i16[entity + 0x20]
      - u32[entity + 0x64] = model
      - u32[entity + 0x74] = sequenceStates + 0x100 * slot
      - u32[model + Model.skeleton] = skeleton
      - u32[model + Model.objects] = noMesh
      - u8[skeleton + Skeleton.bones] = 32
      - u16[skeleton + Skeleton.scale] = 0x100
      - u16[skeleton + Skeleton.anchors] = 0x8503
      - place_bone() for bone in 0..31
      - give_body()
    fill_action:
      - action = actionList + Action * n
      - u8[action + Action.command] = 2
      - u16[action + Action.effect] = effect
      - u32[action + Action.targets] = targetList
      - u8[action + Action.target_count] = targets
      - u8[action + Action.last] = actions - 1
    # Shot's window calls the effect's init again: with mode 2 for each shot, and with 1 to end it.
    pull_trigger:
      - u8[castContext + Cast.mode] = 1 + (age < 60)
      - u8[castContext + Cast.done] = 0
      - call([initPointer], castContext)
    empty_the_picture:
      - clear(tableBuffer, 0x20000)
      - clear(packetBuffer, 0x24000)
      - clear(linkArena, LinkArena)
      - u32[orderingTable] = tableBuffer
      - u32[linkCursor] = linkArena
      - u32[frameCursor] = packetBuffer
      - u32[frameLimit] = packetBuffer + 0x24000
      - u32[scratchCursor] = scratchBase
      - u32[uploadCount] = 0            # queued uploads
    finish_loading:
      - u8[restored] = 0xFF   if restored
      - restored = 0
      - callback = on_loaded
      - on_loaded = 0
      - call(callback)        if callback
    allocate_file:
      - file = allocate(0x40000 + arg2)     # Cure builds its packets in its file
      - u32[fileBuffers + 4 * [fileCount]] = file
      - u32[fileCount] += 1
    # A model is not real if it is one of those made up here, or comes from a file of zeros.
    judge_body:
      - is_real = body > 0xFFFF and not body in models..models + 0x6FF and body != stageGround
      - is_real = [body + Model.skeleton] > 0xFFFF        if is_real
      - is_real = u8[[body + Model.skeleton] + Skeleton.bones] != 0   if is_real
    pointed_angles: &angles ["pitch = i16[arg0]", "yaw = i16[arg0 + 2]", "roll = i16[arg0 + 4]"]
    unposed: [x = 0, y = 0, z = 0, pitch = 0, yaw = 0, roll = 0, scale_x = 0, scale_y = 0, scale_z = 0]
    unfaded: [fade = 0, red = 0, green = 0, blue = 0, scroll = 0]

  setup:
    - u32[thread + 0x14] = seed
    - make_body()
    - make_ground() if stage
    - place_entity() for slot in 0..6
    - u32[modelVertices] = vertexWorkspace
    # Renzokuken's count of hits, and the frames before, between and after them.
    - u8[renzokukenLength] = 4
    - u8[renzokukenSteps + n] = 16 for n in 0..4
    # A view from above and to one side.
    - i16[camera] = 3547
    - i16[camera + 4] = 2048
    - i16[camera + 6] = 700
    - i16[camera + 8] = 3849
    - i16[camera + 10] = -1213
    - i16[camera + 12] = -1924
    - i16[camera + 14] = 1401
    - i16[camera + 16] = 3333
    - i32[camera + Matrix.x] = pan
    - i32[camera + Matrix.y] = 600
    - i32[camera + Matrix.z] = 7000
    - clear(cameraOffsets, 16)
    - call(SetGeometryControl, 160 << 16, 24)
    - call(SetGeometryControl, 112 << 16, 25)
    - i16[cameraZoom] = 0x280
    - call(SetGeometryControl, i16[cameraZoom], 26)
    - i16[depthThird] = 0x155
    - i16[depthQuarter] = 0x100
    - call(InitHitQueue)                  # the queue of hit effects

  start:
    - u8[targetList + 24 * n] = 3 + n for n in 0..targets - 1
    - fill_action() for n in 0..actions - 1
    - clear(castContext, Cast)
    - age = 0
    - u16[castContext + Cast.target_mask] = ((1 << targets) - 1) << 3
    - u32[castContext + Cast.actions] = actionList
    - u32[currentAction] = actionList
    - empty_the_picture()
    - EffectLoad(effect, initPointer)
    - u16[cameraTrackMask] = 0xFFFF
    - u32[rootQueue] = call([initPointer], castContext)

  tick:
    - empty_the_picture()
    - finish_loading()                if tick == 0
    - paused = pause_at and frame in pause_at..pause_at + 2
    - age += 1                        if tick == 0 and not paused
    - shoots = (effect == 188 or effect in 192..198) and age in 1..60 and age % 20 == 0
    - pull_trigger()                  if shoots and tick == 0 and not paused
    - u8[shownBuffer] = frame & 1       # the buffer on display
    - u32[battleFlags] = [battleFlags] | 0x200     if freeze_at and tick == 0 and frame == freeze_at
    - u32[battleFlags] = [battleFlags] & 0xFFFFFDFF if freeze_at and tick == 0 and frame == freeze_at + 3
    - alive = run(EffectTick, [rootQueue])        if not paused and [rootQueue]
    - u32[rootQueue] = 0              if not paused and not alive
    - run(LimiterCall)                   # the limiter's call, where the pacer counts ticks

  finished: "[rootQueue] == 0"

  generators:
    Rand: "[thread + 0x14]"

  pose:
    position: [x, y, z]
    turn: [pitch, yaw, roll]
    scale: [scale_x, scale_y, scale_z]
    fade: [fade, red, green, blue, scroll]
    full_turn: 4096

  functions:
    # The C runtime, and the limiter
    ThreadData: { returns: thread }
    Rand:
      do: ["u32[thread + 0x14] = [thread + 0x14] * 0x343FD + 0x269EC3"]
      returns: "[thread + 0x14] >> 16 & 0x7FFF"
    Free: &nothing { returns: 0 }
    CrtHelper: *nothing
    Limiter: *nothing

    # Tasks
    QueueAdd: { spawns: { node: eax, function: arg1, size: "i16[arg0 + 0xC]" } }
    Spawn: { spawns: { node: eax, function: arg1, size: "i16[arg0 + 0xC]" } }

    # Sound
    Sound: { event: sound, values: [arg0, arg1, arg2], returns: 0 }
    Sound3D: { event: sound, values: [arg0, arg1], returns: 0 }
    StreamSound: { event: sound stream, values: [arg0], do: ["u8[arg1] = 1"], returns: 0 }
    Voice: { event: voice, values: [arg0], returns: 0x100 + arg1 }
    IsSoundIdle: { returns: 1 }
    Sound_1: &sound { event: sound, returns: 0 }
    Sound_2: *sound
    DrawSound: { event: sound, values: [arg0], returns: 0 }
    Sound_3: *sound
    Sound_4: *sound
    Sound_5: *sound
    Sound_6: *sound
    Sound_7: *sound
    Sound_8: *sound
    Sound_9: *sound
    Sound_10: *sound

    # Damage
    Damage: { event: damage, values: ["u8[arg0]"], returns: 0 }
    DamageAll: { event: damage to all, values: ["u8[arg0]", arg1 & 0xFF], returns: 0 }
    Reaction_1: &reaction { event: reaction, returns: 0 }
    Reaction_2: *reaction
    LendAnimations: *reaction               # gives an entity the effect's own animations

    # The screen, the camera, and the rest of the game
    Flash: { event: flash, values: [arg0, arg1] }
    FadeScreen: { event: screen fade, values: [arg0, arg1, arg2, arg3] }
    RequestFeedback: { event: screen feedback, values: [arg0], returns: 0 }
    CameraTrack: { event: camera track, values: [arg0], returns: 0 }
    UploadTim: { event: upload }
    UploadRect: &upload { event: upload, returns: 0 }
    CopyRect: *upload
    ReadPad: *nothing
    Engine_1: &outside { event: call to the engine, returns: 0 }
    Engine_2: *outside
    Engine_3: *outside
    Engine_4: *outside
    Engine_5: *outside
    Engine_6: *outside
    Engine_7: *outside

    # Files arrive as zeros, before the next frame.
    LoadFile:
      event: file load
      file: arg0
      do: [file = arg1, allocate_file() if not arg1, "u32[arg3] = 0x800 if arg3"]
      returns: file
    RequestFile: { event: file request, values: [arg0], file: &name "[fileNames + 4 * arg0]", do: [on_loaded = arg3], returns: 0 }
    ReadFile: { event: file request, values: [arg0], file: *name, returns: 0 }
    RequestStream: { event: stream request, values: [arg0] }
    RestoreTexture: { event: texture restore, do: [restored = arg1, "u8[arg1] = 0"], returns: 0 }

    # These need real models, so they run only on those that an effect brings with it.
    DrawEntity:
      do: [body = arg0, judge_body()]
      draws: [{ what: arg0, pose: [unposed(), unfaded()] }]
      if: not is_real
      returns: arg4
    DrawShadow: { returns: arg3 }
    BuildBones: &animates { do: ["body = [arg0 + 4]", judge_body()], if: not is_real, returns: 0 }
    BuildBonesFrom: *animates
    AnimationStep: *animates
    StartAnimation: *animates

    # A pose, on its way to the geometry engine
    Billboard:
      pose:
        - unposed()
        - x = i16[arg0]
        - y = i16[arg0 + 2]
        - z = i16[arg0 + 4]
        - scale_x = i16[esp + 8]
    RotationMatrix:
      pose: *angles
    RotationMatrixZYX:
      pose: *angles
      # A glint builds its own packets. When it asks for its matrix, its node holds what it is about to draw.
      draws:
        - if: task == Glint_Tick
          pose:
            - x = i16[node + 0x1C]
            - y = i16[node + 0x1E]
            - z = i16[node + 0x20]
            - scale_x = i16[node + 0x38]
            - scale_y = i16[node + 0x3A]
            - red = u8[node + 0x44]
            - green = u8[node + 0x45]
            - blue = u8[node + 0x46]
            - fade = u8[node + 0x4A]
    # The keyframe effects' own. No source gives the second's arguments, so they are read only if they can be a pointer.
    KeyframeRotation_1: { pose: *angles }
    KeyframeRotation_2: { pose: ["pointed_angles() if arg0 > 0xFFFF"] }
    # A task's later turns about an axis are worked out from its first.
    AxisAngleMatrix: { pose: ["roll = i16[esp + 4] if not pitch", pitch = 1] }
    ScaleMatrix:
      pose: ["scale_x = i32[arg1]", "scale_y = i32[arg1 + 4]", "scale_z = i32[arg1 + 8]"]
    ComposeMatrices:
      pose: ["x = i32[arg1 + Matrix.x]", "y = i32[arg1 + Matrix.y]", "z = i32[arg1 + Matrix.z]"]

    # Draws
    DrawSprite:
      draws:
        - what: "[arg0]"
          pose:
            - tinted = u16[arg0 + SpriteHeader.mode] >> 2 & 1
            - fade = 0
            - red = 128 + tinted * (u8[arg0 + SpriteHeader.red] - 128)
            - green = 128 + tinted * (u8[arg0 + SpriteHeader.green] - 128)
            - blue = 128 + tinted * (u8[arg0 + SpriteHeader.blue] - 128)
    DrawModel:
      draws:
        - what: "[arg0]"
          pose: [unfaded(), "fade = i32[arg0 + ModelHeader.fade] if [arg0 + 0x1C] & 0xC0"]
    KeyframeRenderer_1: &renderer { draws: [{ pose: [unfaded()] }] }                # the keyframe effects' renderers
    KeyframeRenderer_2: *renderer
    ThunderFlash: { draws: [{ pose: [unposed(), unfaded()] }] }
    # Cure's redraw of its target, which is lit from the ring's height.
    DrawOverlay: { draws: [{ pose: [unposed(), unfaded(), "y = i16[overlay + 0xB6]"] }] }
    CrystalRender:                                                             # Blizzard's crystal, and its shards
      draws:
        - pose: ["fade = i32[arg0 + 0xC] if [arg0 + 0x18] & 0xC0", "scroll = i16[arg0 + 0xCC]"]
        - table: { name: Shard, at: "[arg0 + 0x28]", count: "[[arg0] + 8 + [[arg0]]]", stride: 0x20 }
          if: i16[entry + 6] <= i16[arg0 + 0x10]      # one that has landed shows where its last step ends
          pose:
            - unposed()     if scale_x
            - scroll = 0
            - angle = i16[entry + 0xA] * 0.00153398
            - reach = i16[entry + 0x1E] / 4096.0
            - along = reach * cos(angle)
            - across = reach * sin(angle)
            - x = round(i16[entry + 0x18] * along + i16[entry + 0x1C] * across)
            - z = round(i16[entry + 0x1C] * along - i16[entry + 0x18] * across)
            - y = i16[entry + 2]
            - fade = i16[entry + 0xE] < i16[entry + 0x16]     # only one in flight has a grey of its own
          after:
            - pitch = i16[entry + 8]
            - yaw = i16[entry + 0xA]
            - roll = i16[entry + 0xC]
            - fade = 128 / i16[entry + 0x16] * i16[entry + 0xE] if fade

  packets:
    first: linkArena
    end: "[linkCursor]"
    stride: 24
    data: { at: "[entry] + 4", size: "4 * u8[[entry] + Packet.words]" }
    context: { at: entry + 4, size: 0x12 }    # its depths and mode
    depths: 4
    buckets:
      table: { at: tableBuffer, size: OrderingTable }
      next: u8[entry + Link.next_top] << 24 | [[entry]] & 0xFFFFFF
    once: u8[[entry] + Packet.command] in 0x80..0xDF or u8[[entry] + Packet.command] == 2 and u8[[entry] + Packet.words]
    # The first command, or the one after a texture mode, sets the drawing area, its offset or its mask.
    sets_area: >-
      u8[[entry] + Packet.command] >= 0xE1 and (u8[[entry] + Packet.command] in 0xE3..0xE6
      or u8[[entry] + Packet.words] > 1 and u8[[entry] + Packet.command + 4] in 0xE3..0xE6)
    picture:
      start: 0
      shape: u8[entry + 3] & 0xFC
      units: 8 - 7 * (u16[entry + 0x14] == 1)
      layouts:
        0x00: &mode "####"
        0xE0: *mode
        0xE4: *mode
        0x20: "rgb# xxyy xxyy xxyy"
        0x24: "rgb# xxyy uv## xxyy uv## xxyy uv.."
        0x28: "rgb# xxyy xxyy xxyy xxyy"
        0x2C: "rgb# xxyy uv## xxyy uv## xxyy uv.. xxyy uv.."
        0x30: "rgb# xxyy rgb. xxyy rgb. xxyy"
        0x34: "rgb# xxyy uv## rgb. xxyy uv## rgb. xxyy uv.."
        0x38: "rgb# xxyy rgb. xxyy rgb. xxyy rgb. xxyy"
        0x3C: "rgb# xxyy uv## rgb. xxyy uv## rgb. xxyy uv.. rgb. xxyy uv.."
        0x40: &line "rgb# xxyy xxyy"
        0x44: *line
        0x50: &shaded_line "rgb# xxyy rgb. xxyy"
        0x54: *shaded_line
        0x60: "rgb# xxyy wwhh"
        0x64: "rgb# xxyy uv## wwhh"
        0x68: &dot "rgb# xxyy"
        0x6C: &tile "rgb# xxyy uv##"
        0x70: *dot
        0x74: *tile
        0x78: *dot
        0x7C: *tile

  output:
    - { at: tableBuffer, size: 0x20000 }
    - { at: packetBuffer, size: 0x24000 }
    - { at: linkArena, size: LinkArena }
    - { at: linkCursor, size: 4 }
    - { at: frameCursor, size: 4 }
    - { at: uploadCount, size: 4 }

  scratch:
    - { at: rootQueue, size: 4 }      # cleared on the last tick of the last frame, which `finished` checks
    - { at: frameMilliseconds, size: 8 }      # the milliseconds that the pass took

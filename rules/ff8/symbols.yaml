# The engine's documented functions (CamelCase, all cdecl) and globals (camelCase).
symbols:
  versionMark: 0x401004
  editionMark: 0x401404

  # The battle's loop
  BattleInit: 0x47CE10      # runs for the card game too
  BattleLoop: 0x47CF60
  BattleDirector: 0x47CCB0
  BattleStep: 0x47D490
  BattleDriver: 0x500900
  EffectTick: 0x50093A      # the driver's call of QueueRun on rootQueue
  battleFlags: 0x1D96A9C    # & 0x201: draw only

  # Tasks
  QueueInit: 0x508300       # (queue, pool, node size, count)
  QueueAdd: 0x508360        # (queue, function) -> node, not cleared
  QueueRun: 0x508420        # (queue) -> survivors
  Spawn: 0x8DC540           # (queue, function, size, parent) -> zeroed node
  SpawnEngineTask: 0x506C10 # (function)
  rootQueue: 0x1D96AAC      # points to the running effect's queue, or is 0

  # Effects
  EffectLoad: 0x50AF20      # (id, &init)
  effectInits: 0xC81774     # 400 pointers, by id - 1
  effectLoaders: 0xC81DB8
  effectIndex: 0x1D99A68    # id - 1 of the loaded effect
  castContext: 0x1D99A78
  currentAction: 0x1D99A50
  entities: 0x1D972C0       # 7 of 0x9C bytes

  # Arithmetic
  Rand: 0x55CBD2
  ThreadData: 0x560578      # -> the C runtime's block, with Rand's seed at +0x14
  Sin: 0x56D130
  Cos: 0x56D100
  RotationMatrix: 0x56CD50  # (angles, out)
  RotationMatrixZYX: 0x56CE30
  ComposeMatrices: 0x56C2F0 # (a, b, out)
  ScaleMatrix: 0x56BEF0     # (matrix, vector)
  RotateVector: 0x56C600    # (matrix, in, out)
  Normalise: 0x56BC50       # (in, out)
  Cross: 0x56BBF0           # (a, b, out)
  AxisAngleMatrix: 0x5714F0 # (angle, out, axis)
  AngleBetween: 0x571480    # (a, b, axis)

  # Scratch memory
  ScratchAlloc: 0x5082B0
  ScratchFree: 0x5082D0
  scratchBase: 0x1A77238
  scratchCursor: 0x1D999C4

  # Drawing
  SetRotation: 0x56BAE0     # (matrix)
  SetTranslation: 0x56BB30  # (matrix)
  Billboard: 0x571BC0       # (position, scale, offset)
  DrawSprite: 0x571C80      # (header, ordering table, mode, cursor) -> cursor
  DrawModel: 0x572200       # likewise
  DrawEntity: 0x5099D0
  DrawShadow: 0x5088A0
  SharedSprite: 0x5710B0    # (index)
  BoneAnchor: 0x502170      # (entity, bone, flag, out)
  EntityCentre: 0x571400    # (entity, out)
  frameCursor: 0x1D8E054
  frameLimit: 0x1D969A8
  linkArena: 0x1C48828
  linkCursor: 0x1CA8828
  orderingTable: 0x1D8E04C  # points to it
  geometryData: 0x1CA8A10
  geometryControl: 0x1CA9210

  # The camera
  CameraTrack: 0x5099A0     # (track)
  camera: 0x1D97778         # the view matrix
  cameraEye: 0xB8B7F0
  cameraTarget: 0xB8B7F8
  cameraZoom: 0x1D8E038
  cameraRoll: 0x1D977A2
  cameraHoming: 0x1D9771E   # how far the view has returned to its rest, of 4096
  shake: 0x1D97710

  # Side effects
  Sound: 0x501330           # (definition, a, b)
  Sound3D: 0x5013A0         # (definition, a, position)
  Damage: 0x506690          # (target)
  DamageAll: 0x506BA0       # (targets, count)
  Flash: 0x5713E0           # (level, colour)
  FadeScreen: 0x5712C0
  LoadFile: 0x571900        # (name, destination, most, &size) -> buffer
  UploadTim: 0x505E30       # (tim)
  UploadRect: 0x505DF0      # (rectangle, data)
  CopyRect: 0x505EB0        # (rectangle, x, y)

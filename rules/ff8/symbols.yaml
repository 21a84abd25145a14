# Every address of the English exe: functions and calls (CamelCase, all cdecl) and globals (camelCase).
# Another edition needs a file like this one, named by its build in profile.yaml. No rule holds an address.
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

  # What tells the blender who draws, and what lags with it
  LinkWithDepths: 0x45C870
  scriptObject: 0x27973E8      # points to the one that is being run or drawn
  scriptWorkspace: 0x2797624
  MeasureWinding: 0x45EE10
  FacesFront: 0x510680      # of a skeletal model
  LoadTriangle: 0x45DFE0   # (a, b, c)
  ProjectTriangle: 0x45FE10
  ProjectPoint: 0x45FAA0
  PlayKeyframes: 0x701970   # (player, callback, argument, paused)
  TaskReturned: 0x50843A   # in QueueRun
  stageNumber: 0x1D287DC   # the first byte of the encounter's record
  projectionZoom: 0x1CA92E4   # the geometry engine's control register 26

  # The battle's limiter and play clock
  gameModule: 0x1CD8FC6
  frameMilliseconds: 0x1A78BE0   # music fades go by it
  SetRate: 0x4020C0
  LimiterCall: 0x47D259          # the loop's last step, so it may be a jump
  Limiter: 0x4020F0
  PlayClockCalls: 0x47D076
  PlayClock: 0x4701B0
  DirectorCall: 0x47D113

  # The driver's calls, and animation
  LogicQueueCall: 0x50090B    # the driver's calls, in order
  SequencesCall: 0x500917
  HitEffectsCall: 0x500923
  MarkerCall: 0x500960
  EntitiesCall: 0x500971      # draws each entity, animates it, and builds its matrix
  StageCall: 0x50097E
  CameraCall: 0x500988        # this and the next work for the next picture
  ViewCall: 0x500992

  AnimationStep: 0x508F90     # (header, state) -> 1 at the end
  BuildBones: 0x508C90        # (header): the bone matrices, from the pose

  # The battle's logic
  endCount: 0x1D27B0C   # counts down from the victory; at 0 the battle is being unloaded
  DriverCall: 0x47D63D
  battlePhase: 0x1CFF848

  # The HUD
  HiddenHudCalls: 0x47D09D
  InputLatch: 0x4A8E30
  Hud: 0x4A84E0
  ArmLatch: 0x4A9220
  InputPoll: 0x45B2E0
  PadRepeat: 0x49EC90
  Windows: 0x4B9C80
  Menus: 0x4BB9E0
  AtbCall: 0x4A87D6
  Boost: 0x56DD70
  Renzokuken: 0x4BA6C0
  boostBudget: 0x209CEFD   # HUD ticks left since the latch was fresh; at 0, presses are ignored
  hudTicksPerLatch: 0xB8A3E4
  hud: 0x1D6D490   # points to a HudState
  VisibleHudCalls: 0x47D141
  ArmLatchCall: 0x50062D
  Atb: 0x4842B0

  # What is drawn over the scene
  FlashTask: 0x571300
  RibbonTask: 0x56FE10
  NumberTask: 0x5069B0
  CaptionTask: 0x506F70
  FadeTask: 0x501D10
  SecondFadeTask: 0x501E80
  ribbonAnchor: 0x209D790
  secondFadeState: 0x1D96EBC
  markerState: 0x1D76708
  screenFeedback: 0x1CFF6F4
  Marker: 0x4BB090

  # The combatants
  Choreography: 0x504290
  StatusVisualsCall: 0x502B5D   # each of these two takes an entity
  EntityFadeCall: 0x502B74
  StatusVisuals: 0x50A0A0
  ColourBlinkTask: 0x5057D0
  RunUpTask: 0x50F750
  DragTask: 0x50F500
  PartTask: 0x50F0E0
  LoosePartTask: 0x50F2E0
  FootstepsTask: 0x50F830
  FanfareTask: 0x501A70
  EntityFade: 0x50C110

  # The camera's tasks
  CameraReturnTask: 0x509930
  ShakeTask: 0x50F6C0
  UpdateCamera: 0x504060
  BuildView: 0x5033E0

  # The stage
  skyAngle: 0x1D96DA4
  StageLightTask: 0x501F90
  StageTexture: 0x50CB20
  TextureRestoreTask: 0x508660
  Stage147Task: 0x511EF0
  AnimateStageTexture: 0x51B0D0   # (index)
  DrawStage: 0x500FD0
  RunStage: 0x506C30
  stageGround: 0x1D989C0
  stageGroundFlags: 0x1D989BD

  # Showing the picture
  ClearTable: 0x45D530      # (buckets, count)
  DrawTable: 0x45D610
  DrawTableCall: 0x5006DF   # the driver's
  ReleaseChild: 0x8DC530    # takes an ending task off its parent's count
  billboardState: 0x21DFED0
  DriverTail: 0x5005A0
  shownBuffer: 0x1D96A80

  # Cure
  Cure_Init: 0x8D6A00
  Ring_Tick: 0x8D6D80
  CureSprite: 0x8D6F20      # (node)
  AimOverlay: 0x8D7050      # (overlay, position, ...)
  DrawOverlay: 0x8D7110     # (overlay): redraws the target, lit from the ring
  Mote_Tick: 0x8D7F60
  Sparkle_Tick: 0x8D80B0
  Glint_Tick: 0x8DCC20      # other effects use it too
  cureCursor: 0x277AEC4
  cureLimit: 0x277AEEC
  cureCamera: 0x2793E58     # the root's copy, made once a frame
  overlay: 0x278C7E8
  overlayVertices: 0x2783E28

  # Fire
  Fire_Init: 0x6298A0
  Flame_Tick: 0x629C10
  FireSpark_Tick: 0x629F90
  Ember_Tick: 0x62A0A0
  fireCursor: 0x24DFD6C

  # Thunder
  Thunder_Init: 0x700C10
  Bolt_Tick: 0x700DE0
  thunderCursor: 0x2557074
  ThunderFlash: 0x7011A0

  # Firaga
  Firaga_Init: 0x61BFE0
  AreaFlame_Tick: 0x61C6B0
  Burst_Tick: 0x61C870
  Swirl_Tick: 0x61C9C0
  Fireball_Tick: 0x61CB10
  Ray_Tick: 0x61CBB0
  firagaCursor: 0x24BFB3C

  # Blizzard
  Blizzard_Init: 0x61ABA0
  ShatterPrep: 0x61B160
  BuildShards: 0x61B190
  Shockwave_Tick: 0x61B3A0
  Debris_Tick: 0x61B4F0
  FallingIce_Tick: 0x61B5B0
  Mist_Tick: 0x61B660
  Crystal_Tick: 0x61B740
  CrystalRender: 0x61B900
  shardTables: 0x24BB968
  blizzardCursor: 0x24BECC0

  # The field's loop
  FieldInit: 0x46FD70
  FieldLoop: 0x46FEE0
  FieldClockCall: 0x46FFF9        # the first of two, or of four in a movie
  FieldDirectorCall: 0x470028
  ExitFadeCall: 0x47007E          # likewise
  FieldLimiterCall: 0x470141
  FieldDirector: 0x471F70
  FieldUpdateCall: 0x47246E
  FieldUpdate: 0x4767B0
  ExitFade: 0x472990
  fieldFlow: 0x1CE4A64            # the director's state; at 4 the scene runs
  fieldId: 0x1CD2FC0
  moviePlaying: 0x209A798
  musicFrames: 0x1D9CDCC          # scripts wait on it to follow the music
  exitTimer: 0x1CDC618
  exitMode: 0x1CDC74C

  # The field updater's calls, in order
  FirstPadCall: 0x476841
  PressesCall: 0x47684D
  SecondPadCall: 0x476859
  ScriptsCall: 0x4768FE
  MotionCall: 0x476BBF
  PushCall: 0x476BE7
  TalkCall: 0x476BEC
  ShakeCall: 0x476BF6
  LayersCall: 0x476C08
  ScrollCall: 0x476C0D
  OffsetCall: 0x476C37
  ModelsCall: 0x476C79
  ShadowsCall: 0x476CA0
  RibbonsCall: 0x476CC0
  TilesCall: 0x476CFE
  EmittersCall: 0x476D82
  MessagesCall: 0x476FC1
  ExitsCall: 0x4770C5
  FieldFadeCall: 0x4770D0

  # What they call
  ReadPad: 0x49ED30               # (port, age) -> the keys that are held
  ReadPresses: 0x49EDE0           # (port, age) -> the keys that have just been pressed
  RunScripts: 0x529FF0
  MoveCharacters: 0x4789A0
  PushCharacters: 0x4777F0
  Talk: 0x4796E0
  StepShake: 0x4765C0
  StepLayers: 0x475DF0
  StepScroll: 0x475E60
  SetDrawOffset: 0x476450
  DrawModels: 0x472B30
  BlinkCall: 0x530840             # this and PosesCall are made within DrawModels
  Blink: 0x532930
  PosesCall: 0x530A8B
  DrawPoses: 0x533CD0
  DrawShadows: 0x472F20
  RunRibbons: 0x475170
  UpdateRibbon: 0x474AC0          # (ribbon, curve)
  DrawRibbon: 0x474D90            # (ribbon, ...)
  DrawTiles: 0x475480
  StepEmitters: 0x473DE0
  StepMessages: 0x49A970          # (steps)
  TestExits: 0x47BD20
  FieldFade: 0x47B980

  # The field's scene
  characters: 0x1D9CF88           # points to the table
  characterCount: 0x1D9D019
  instances: 0x1DCB340            # 32 pointers to the models
  backgrounds: 0x1D9CF8C          # points to the table
  backgroundCount: 0x1D9D0E8
  scrolls: 0x1CE4780
  cameraNumber: 0x1CE4906         # which of the scrolls is the view's
  fieldCamera: 0x1CE4C80          # points to it
  fieldShakeX: 0x1CE4885
  fieldShakeY: 0x1CE4893
  fieldFade: 0x1CE486A
  ribbons: 0x1CE4C88
  ribbonFlags: 0x1CE0750

  # What only the emulator's harness needs. A name with a number is one of several whose exact work is not documented.
  Free: 0x40A0F0
  CrtHelper: 0x403D99
  InitHitQueue: 0x56F9A0
  SetGeometryControl: 0x45D7F0    # (value, register)
  StreamSound: 0x501860           # (stream, &ready)
  Voice: 0x4A29A0
  IsSoundIdle: 0x46BB40
  DrawSound: 0x501740             # of the Draw command
  Sound_1: 0x5018C0
  Sound_2: 0x501460
  Sound_3: 0x4A2940
  Sound_4: 0x4A2900
  Sound_5: 0x46B3A0
  Sound_6: 0x46B3E0
  Sound_7: 0x46B450
  Sound_8: 0x46BBC0
  Sound_9: 0x46BD40
  Sound_10: 0x47E3C0
  Reaction_1: 0x505C00
  Reaction_2: 0x505CE0
  LendAnimations: 0x5022C0
  RequestFeedback: 0x47CF50
  Engine_1: 0x4A8480
  Engine_2: 0x501E40
  Engine_3: 0x501F30
  Engine_4: 0x504270
  Engine_5: 0x50A730
  Engine_6: 0x512AA0
  Engine_7: 0x512AC0
  RequestFile: 0x48D0A0           # (file, destination, ?, callback)
  ReadFile: 0x508480              # (file, destination)
  RequestStream: 0x5341D0
  PollStream: 0x534270
  RestoreTexture: 0x508630        # (texture, &done)
  BuildBonesFrom: 0x5095B0        # (header, root)
  StartAnimation: 0x509440
  KeyframeRotation_1: 0x701310
  KeyframeRotation_2: 0x7015B0
  KeyframeRenderer_1: 0x7043B0
  KeyframeRenderer_2: 0x701DD0
  fileNames: 0xB84CCC
  fileCount: 0x21DFABC
  fileBuffers: 0x21DFAC0
  uploadCount: 0x1D98420
  cameraOffsets: 0x1D97708
  cameraTrackMask: 0x1D97728
  depthThird: 0x1CA92F0
  depthQuarter: 0x1CA92F4
  modelVertices: 0x1D98B3C        # points to a workspace
  renzokukenLength: 0x1D98214
  renzokukenSteps: 0x1D98215

# What FFNx needs to find unchanged. At load it follows these operands and adds fixed offsets to them,
# so redirecting or moving one of the instructions breaks it.
profile:
  protected:
    - because: FFNx reads it to tell the game's edition
      ranges:
        - { at: versionMark, size: 4 }
        - { at: editionMark, size: 4 }

    - because: FFNx follows it to find the game's code
      instructions: [
        0x5699AA,                                                     # WinMain
        HiddenHudCalls + 5, DirectorCall, 0x47D176, 0x47D1E5,                       # the loop
        0x47CD8A, 0x47CDA1, 0x47D515, 0x47D5A0, DriverCall,             # the director
        0x47D70F, 0x47D732, 0x47D7C3, 0x47D7C8,
        0x50099D, 0x50065E, 0x500671, 0x5008A1, 0x500C9A,             # the driver
        0x500D29, 0x500D3F, 0x501BB4, 0x501C13,
        0x505DAD,                                                     # the VRAM flush
        0x506CBF, 0x506D1A, 0x506D49, 0x506D9A, 0x5084CB,             # loading
        0x5023D1, 0x50A80C, 0x50AA94, 0x50AF4C, 0x50AF5E, 0x50AF8B,   # casting
        0x6C36CB, 0x6C3810, 0xB588A5, 0xB64C3F,                       # Quezacotl and Leviathan
        0xB687D8, 0xB687E0, 0xB687E7,                                 # Scan
        0x4A87BB, 0x45D615, 0x45D1A2, 0x45D288, 0x45D29E,             # the HUD and drawing
        0x4AA9B7, 0x4AB27D, 0x4AB510, 0x4AD898, 0x4ADA29,
        0x4BB853, 0x4BB877, 0x56D1D1, 0x56D1FA,
        FieldLimiterCall, 0x40212F,                                   # the limiter
        0x46FF19, FieldDirectorCall, ExitFadeCall, 0x47016C,          # the field's loop
        0x4721AA, 0x4721E6, FieldUpdateCall, 0x476906,                # its director and updater
        0x472E8D, PosesCall, 0x533F5E,                                # its models
        "[effectInits + 4 * (6 - 1)] + 0x45",
        "[effectInits + 4 * (40 - 1)] + 0x28",
        "[effectInits + 4 * (116 - 1)] + 5",
        "[effectLoaders + 4 * (1 - 1)] + 5",
        "[effectLoaders + 4 * (199 - 1)] + 5",
      ]
      functions: [
        0x485160, 0x485460, 0x485610, 0x486500, 0x4877F0, 0x487DF0, 0x48B7E0, 0x48D200,
        0x48FE20, 0x494410, 0x47D890, 0x4A94D0, 0x4AB450, 0x4AD400, 0x4CD140, 0x4CD350,
      ]
      ranges:
        - { at: effectInits + 4 * (6 - 1), size: 4 }
        - { at: effectInits + 4 * (40 - 1), size: 4 }
        - { at: effectInits + 4 * (116 - 1), size: 4 }
        - { at: effectLoaders + 4 * (1 - 1), size: 4 }
        - { at: effectLoaders + 4 * (199 - 1), size: 4 }
        - { at: 0x84D110, size: 0x27C0 }   # Scan's task pointers, whose places are not documented one by one

    - because: FFNx overwrites it
      overwritten: true
      instructions: [
        0x47CE45, 0x505D4E, 0x505D65, 0x571B9E, 0x5718EB, 0x50AF83, 0x84F958,
        0x47004C, 0x47717C, 0x4772F6,                                 # the field
        FieldClockCall, 0x46FFFE, 0x47000C, 0x470011,                 # the field, in builds that follow fast movies
        ScriptsCall, MotionCall, ShakeCall, 0x476C00, ScrollCall, ModelsCall, ShadowsCall, FieldFadeCall,
      ]
      ranges:
        - { at: Limiter, size: 5 }        # the entry of the limiter's wait
        - { at: 0xB63230, size: 0x36D0 }   # the summons' opcode handlers, in places

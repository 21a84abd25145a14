# How the game runs and draws its tasks.
structs:
  # The node of most effects' drawing tasks. `c` counts its frames.
  Particle:
    size: 0x24
    fields: { c: i16 at 0x0C, x: i16 at 0x10, y: i16 at 0x12, z: i16 at 0x14 }
  SpriteHeader:
    size: 0xB4
    fields: { red: u8 at 0x1C, green: u8 at 0x1D, blue: u8 at 0x1E, mode: u16 at 0x24 }
  ModelHeader:
    size: 0x58
    fields: { fade: i32 at 0x0C }

  Link: { size: 24, fields: { packet: u32 at 0, depths: i32 at 4, mode: u16 at 0x14, next_top: u8 at 0x16 } }
  Packet: { size: 8, fields: { words: u8 at 3, command: u8 at 7 } }
  LinkArena: { size: 0x60000 }
  OrderingTable: { size: 0x44CC }   # 17 + 4386 buckets
  Margin: { size: 0x100 }           # 64 buckets
  KeptPackets: { size: &kept 4194304 }   # 4 MiB
  # Packets that lie end to end: where the first one's copy is, and how far from that they are.
  Stretch: { size: 8, fields: { copy: u32 at 0, shift: u32 at 4 } }
  Stretches: { size: &stretches 0x8000 }
  # What replay.asm knows of a link. It has a link's size, so that one offset finds both.
  Note:
    size: 24
    fields: { bucket: u32 at 0, later: u32 at 4, flags: u32 at 8, original: u32 at 12 }

arguments:
  DrawSprite: { header: SpriteHeader }
  DrawModel: { header: ModelHeader }

expect:
  - { function: ClearTable }
  - { at: DrawTableCall, calls: DrawTable }

engine:
  tick: EffectTick
  running: 1
  effect: u16[effectIndex] + 1
  draw_only: { at: battleFlags, set: 1, mask: 0x201 }
  ending: { result: 2, function_at: 8 }

  side_effects:
    Rand: {}
    QueueAdd: { returns: spare }    # effects fill the new node in without checking it
    # Effects hand the new node to functions that follow the pointers which it has from its parent.
    Spawn: { returns: spare, inherits: { from: arg3, offset: 0x0C, size: 0x22 } }
    ReleaseChild: {}
    Sound: {}
    Sound3D: {}
    Damage: {}
    DamageAll: {}

  # Draws leave values in all of these, and later draws read them.
  restore:
    - { at: "[scratchCursor]", size: 0x1000 }
    - { at: scratchCursor, size: 4 }   # a redraw that faults does not free what it took
    - { at: geometryData, size: 0x90 }
    - { at: geometryControl, size: 0xF0 }
    - { at: billboardState, size: 0x20 }

  look_ahead:
    runners: [QueueRun]
    objects: [scriptObject]
    skips:
      Sound: {}
      Sound3D: {}
      StreamSound: {}
      Voice: { returns: 0x100 + arg1 }
      DrawSound: {}
      Sound_1: {}
      Sound_2: {}
      Sound_3: {}
      Sound_4: {}
      Sound_5: {}
      Sound_6: {}
      Sound_7: {}
      Sound_8: {}
      Sound_9: {}
      Sound_10: {}
      Damage: {}
      DamageAll: {}
      Reaction_1: {}
      Reaction_2: {}
      LendAnimations: {}
      RequestFeedback: {}
      CameraTrack: {}
      UploadTim: {}
      UploadRect: {}
      CopyRect: {}
      RestoreTexture: {}
      LoadFile: { returns: arg1 }
      RequestFile: {}
      ReadFile: {}
      RequestStream: {}
      Free: {}
      Engine_1: {}
      Engine_2: {}
      Engine_3: {}
      Engine_4: {}
      Engine_5: {}
      Engine_6: {}
      Engine_7: {}
    queries: [ThreadData, IsSoundIdle]
    cursors: [{ at: frameCursor, size: 4 }]
    view:
      - { at: camera, size: 0x20 }
      - { at: projectionZoom, size: 4 }
      - { at: entities, size: 0x444 }
    # A corner counts eighths of a pixel.
    jump: 256
    slack: 16

  replay:
    position: linkCursor
    file: replay.asm
    more_files: [replay-buckets.asm, replay-refresh.asm]
    # A packet is a stream of the PlayStation's GPU commands.
    commands:
      - { codes: [0x00, 0x01], words: 1 }
      - { codes: [0x02, 0x02], words: 3, once: true }                               # fill
      - { codes: [0x20, 0x23], words: 4, corners: [1, 2, 3] }                       # polygons
      - { codes: [0x24, 0x27], words: 7, corners: [1, 3, 5], texels: [2, 4, 6] }
      - { codes: [0x28, 0x2B], words: 5, corners: [1, 2, 3, 4] }
      - { codes: [0x2C, 0x2F], words: 9, corners: [1, 3, 5, 7], texels: [2, 4, 6, 8] }
      - { codes: [0x30, 0x33], words: 6, corners: [1, 3, 5], colours: [0, 2, 4] }
      - { codes: [0x34, 0x37], words: 9, corners: [1, 4, 7], colours: [0, 3, 6], texels: [2, 5, 8] }
      - { codes: [0x38, 0x3B], words: 8, corners: [1, 3, 5, 7], colours: [0, 2, 4, 6] }
      - { codes: [0x3C, 0x3F], words: 12, corners: [1, 4, 7, 10], colours: [0, 3, 6, 9], texels: [2, 5, 8, 11] }
      - { codes: [0x40, 0x47], words: 3, corners: [1, 2] }                          # lines; polylines are not read
      - { codes: [0x50, 0x57], words: 4, corners: [1, 3], colours: [0, 2] }
      - { codes: [0x60, 0x63], words: 3, corners: [1] }                             # rectangles
      - { codes: [0x64, 0x67], words: 4, corners: [1], texels: [2] }
      - { codes: [0x68, 0x6B], words: 2, corners: [1] }
      - { codes: [0x6C, 0x6F], words: 3, corners: [1], texels: [2] }
      - { codes: [0x70, 0x73], words: 2, corners: [1] }
      - { codes: [0x74, 0x77], words: 3, corners: [1], texels: [2] }
      - { codes: [0x78, 0x7B], words: 2, corners: [1] }
      - { codes: [0x7C, 0x7F], words: 3, corners: [1], texels: [2] }
      - { codes: [0x80, 0x9F], words: 4, once: true }                               # moves in video memory
      - { codes: [0xA0, 0xDF], once: true }                                         # to it and from it
      - { codes: [0xE1, 0xE2], words: 1 }                                           # texture modes
      - { codes: [0xE3, 0xE6], words: 1, sets_area: true }                          # area, offset and mask
    data:
      qs_cleared_offset: 4
      qs_cleared_count: 4
      qs_awaited_start: 4
      qs_awaited_end: 4
      qs_has_areas: 4
      qs_unfound: 4
      qs_farthest: 4
      qs_kept_mark: 4
      qs_kept_floor: 4
      qs_kept_end: 4
      qs_stretch: 4
      qs_stretch_shift: 4
      qs_stretches: *stretches
      qs_kept_links: 0x60000
      qs_notes: 0x60060
      qs_kept_packets: *kept
    before:
      ClearTable: |
        cmp dword ptr [qs_recording], 0
        je other_table
        mov eax, dword ptr [esp + 4]
        sub eax, dword ptr [orderingTable]
        cmp eax, OrderingTable
        jae other_table
        mov dword ptr [qs_cleared_offset], eax
        mov eax, dword ptr [esp + 8]
        mov dword ptr [qs_cleared_count], eax
        other_table:
      DrawTableCall: |
        cmp dword ptr [qs_awaited_end], 0
        je copied
        pushad
        call qs_replay_refresh
        popad
        copied:

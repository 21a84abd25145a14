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

  Link: { size: 24, fields: { packet: u32 at 0, next_top: u8 at 0x16 } }
  Packet: { size: 8, fields: { words: u8 at 3, command: u8 at 7 } }
  LinkArena: { size: 0x60000 }
  OrderingTable: { size: 0x44CC }   # 17 + 4386 buckets
  KeptPackets: { size: &kept 0x100000 }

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

  replay:
    position: linkCursor
    file: replay.asm
    data:
      qs_first_link: 4
      qs_links_size: 4
      qs_cleared_offset: 4
      qs_cleared_count: 4
      qs_awaiting_display: 4
      qs_kept_size: 4
      qs_kept_links: 0x60000
      qs_kept_buckets: 0x60000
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
      # Some summons' packets change between the effect's tick and the screen, so they are copied again.
      DrawTableCall: |
        cmp dword ptr [qs_awaiting_display], 0
        je copied
        pushad
        mov dword ptr [qs_awaiting_display], 0
        mov dword ptr [qs_kept_size], 0
        call qs_keep_spans
        popad
        copied:

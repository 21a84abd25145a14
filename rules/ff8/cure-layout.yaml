# Cure's functions and data.
symbols:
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

structs:
  CureNode:
    size: 0x5C
    fields: { x: i16 at 0x1C, y: i16 at 0x1E, z: i16 at 0x20, c: i16 at 0x24, phase: i8 at 0x29 }
  Mote:
    like: CureNode
    size: 0x6C
    fields: { frame: i16 at 0x50, vx: i16 at 0x58, vy: i16 at 0x5A, vz: i16 at 0x5C }
  Ring:
    like: Mote
    fields: { angle: i16 at 0x42, centre_x: i16 at 0x60, centre_z: i16 at 0x64, radius: i16 at 0x68 }
  Glint:
    like: CureNode
    fields:
      yaw: i16 at 0x32
      width: i16 at 0x38
      height: i16 at 0x3A
      width_growth: i16 at 0x3C
      height_growth: i16 at 0x3E
      width_shrink: i16 at 0x40
      height_shrink: i16 at 0x42
      red: u8 at 0x44
      green: u8 at 0x45
      blue: u8 at 0x46
      tip_blue: u8 at 0x4A
      red_step: u8 at 0x4C
      green_step: u8 at 0x4D
      blue_step: u8 at 0x4E
      tip_blue_step: u8 at 0x52
      left: i16 at 0x54
      spin: i16 at 0x58

expect:
  - { value: "[effectInits]", is: Cure_Init }
  - { in: Ring_Tick, calls: [AimOverlay, DrawOverlay, CureSprite] }
  - { in: Mote_Tick, calls: CureSprite }
  - { in: Sparkle_Tick, calls: CureSprite }
  - { in: CureSprite, calls: [Billboard, DrawSprite] }
  - { in: Glint_Tick, calls: RotationMatrixZYX }

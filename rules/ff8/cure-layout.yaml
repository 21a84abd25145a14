# Cure's structs, and what its code must do.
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

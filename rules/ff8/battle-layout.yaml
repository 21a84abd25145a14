# The structs that more than one of the battle's rules uses.
structs:
  Entity:
    size: 0x9C
    fields:
      flags: u16 at 0x00
      fade_mode: u8 at 0x05
      fade_step: u8 at 0x06
      angles: i16 at 0x0C
      position: i16 at 0x1C
      colour: u32 at 0x28
      rotation: i16 at 0x40     # its matrix
      translation: i32 at 0x54
      body: u32 at 0x60         # an AnimationHeader
      weapon: u32 at 0x78       # points to one, or is null
      status: u32 at 0x88
  Counting: { size: 0x0E, fields: { count: i16 at 0x0C } }   # the node of most of the engine's tasks
  AnimationHeader: { size: 8, fields: { model: u32 at 4 } }
  AnimationState: { size: 8, fields: { frame: u8 at 6 } }

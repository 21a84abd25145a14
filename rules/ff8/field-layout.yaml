# The structs that the field's rules use.
structs:
  Character: { size: 0x264, fields: { position: i32 at 0x190, head: i16 at 0x228, facing: u8 at 0x241 } }
  Background: { size: 0x1B4, fields: { shade: i16 at 0x19C } }
  Ribbon: { size: 0x88 }
  Scroll: { size: 0x1C, fields: { mode: u8 at 0, x: i16 at 8, y: i16 at 0x0A } }

# What more than one of the battle's rules names.
symbols:
  LogicQueueCall: 0x50090B    # the driver's calls, in order
  HitEffectsCall: 0x500923
  MarkerCall: 0x500960
  EntitiesCall: 0x500971      # draws each entity, animates it, and builds its matrix
  StageCall: 0x50097E
  CameraCall: 0x500988        # this and the next work for the next picture
  ViewCall: 0x500992

  AnimationStep: 0x508F90     # (header, state) -> 1 at the end
  BuildBones: 0x508C90        # (header): the bone matrices, from the pose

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
  AnimationHeader: { size: 8, fields: { model: u32 at 4 } }
  AnimationState: { size: 8, fields: { frame: u8 at 6 } }

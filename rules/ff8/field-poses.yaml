name: field-poses
description: Moves the limbs of the field's characters on every tick.
game: ff8
source_fps: 30
cosmetic: true
needs: [field]

# A clip's angles are packed in bits, which cannot be blended. So field-poses.asm unpacks each model's frame into one of
# the raw kind, which the game can read too, and lists its root and its bones for the blends below.
structs:
  Instance:
    size: 0x74
    fields:
      id: i32 at 0            # -1 if it is free
      records: u32 at 4
      clip: u32 at 8
      length: u16 at 0x0C     # like the counter, in sixteenths of a frame
      bones: u16 at 0x0E
      counter: u16 at 0x52
      state: u8 at 0x60
      held_by_2: u8 at 0x70   # the bones that a script holds while these bits of the state are set
      held_by_4: u8 at 0x71
      format: u8 at 0x72
      held_by_32: u8 at 0x73
  BoneRecord: { size: 0x40, fields: { flags: u8 at 0x34 } }
  # Where a root or a bone lies in a raw frame, and which it is.
  Part: { size: 8, fields: { values: u32 at 0, id: u32 at 4 } }
  # A raw frame of up to 126 bones, and what the instance held before it was given that.
  Feed: { size: 0x400, fields: { clip: u32 at 0, counter: u16 at 4, frame: i16 at 8 } }

data:
  isPaced: { size: 4 }
  feeds: { size: 0x8000 }     # one for each of the 32 instances
  roots: { size: 0x100 }
  rootCount: { size: 4 }
  bones: { size: 0x8000 }
  boneCount: { size: 4 }

expect:
  - { at: PosesCall, calls: DrawPoses }

hooks:
  - instead_of: DrawPoses
    description: gives the models raw copies of their frames, for the length of the call
    file: field-poses.asm
    changes: []

pacing:
  - { name: raw frames, function: DrawModels, when: always, set: ["[isPaced] = 1"] }
  - name: roots
    function: DrawPoses
    blend:
      behind: true
      objects: { at: roots, count: "[rootCount]", stride: 8 }
      id: &part ["[it + Part.id]", "u16[fieldId]"]
      fields: [{ at: "[it + Part.values]", type: i16, count: 3, cut_over: 256 }]
  # Blending each axis alone takes a limb the wrong way between distant poses, so over 45 degrees is a cut.
  - name: bones
    function: DrawPoses
    blend:
      behind: true
      objects: { at: bones, count: "[boneCount]", stride: 8 }
      id: *part
      fields: [{ at: "[it + Part.values]", type: i16, count: 3, turn: 4096, cut_over: 512 }]

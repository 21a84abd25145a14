name: field-smooth
description: Moves the field's characters and its scrolling on every tick.
game: ff8
source_fps: 30
cosmetic: true
needs: [field]
include: [field-layout.yaml]

expect:
  - { at: OffsetCall, calls: SetDrawOffset }
  - { at: ShadowsCall, calls: DrawShadows }

# The field moves and then draws, so each frame is reached on its last tick.
pacing:
  - name: characters
    function: DrawModels
    blend: &characters
      behind: true
      objects: { at: "[characters]", count: "u8[characterCount]", stride: 0x264 }
      id: [it, "u16[fieldId]", "u8[characterCount]"]
      fields:
        - { at: it + Character.position, type: i32, count: 3, cut_over: 0x100000 }
        - { at: it + Character.facing, type: u8, turn: 256 }
  - { name: shadows, function: DrawShadows, blend: *characters }

  - name: scroll
    call: OffsetCall
    blend: &scroll
      behind: true
      objects: { at: scrolls, count: 8, stride: 0x1C }
      id: [it, "u16[fieldId]", "u8[cameraNumber]", "[fieldCamera]"]
      # Half a screen is a cut. In mode 3 a script places the view, and then anything but a small step is.
      fields:
        - { at: it + Scroll.x, type: i16, cut_over: "8 + 152 * (u8[it + Scroll.mode] != 3)" }
        - { at: it + Scroll.y, type: i16, cut_over: "8 + 112 * (u8[it + Scroll.mode] != 3)" }
  - { name: parallax, call: TilesCall, blend: *scroll }

  - name: shaking view
    call: OffsetCall
    blend:
      behind: true
      id: u16[fieldId]
      fields: [{ at: fieldShakeX, type: i8 }, { at: fieldShakeY, type: i8 }]

name: player
game: arena
description: The player and the trail of the sword

structs:
  Player:
    like: Actor
    size: 0x1F0
    fields: { circle: f32 at 0x1D8, bearing: f32 at 0x1DC }
  Trail: { size: 0x1C8 }
  Row: { size: 0x1C, fields: { life: i32 at 0x18 } }

# The trail passes a row's first point, which is also the row.
arguments:
  Renderer.ribbon: { row: Row, outer: Vec3, alpha: i32 }

tasks:
  Player.draw:
    node: Player
    per_frame: [bearing += 6 / circle]
    # The game works the position out from the bearing. This is the chord to the next one.
    between:
      - x += (z - x * 3 / circle) * 6 / circle
      - z -= (x + z * 3 / circle) * 6 / circle

  SwordTrail.draw:
    node: Trail
    calls:
      Renderer.ribbon: [alpha -= 48 if row.life <= 5]

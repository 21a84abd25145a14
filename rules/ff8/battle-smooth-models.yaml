name: battle-smooth-models
description: Moves and poses the combatants on every tick.
game: ff8
cosmetic: true
needs: [battle-actors]
include: [battle-layout.yaml]

structs:
  Skeleton: { size: 0x40, fields: { bones: u8 at 0, root: i16 at 8, first_angles: i16 at 0x14 } }

# An entity is drawn and then animated, so after a real tick it already holds the next frame's place and pose.
# The blends start before the effects, some of which draw their target themselves.
pacing:
  - name: positions
    call: EntitiesCall
    blend:
      from: HitEffectsCall
      lag: too
      objects: { at: entities, count: 7, stride: 0x9C }
      if: u16[it + Entity.flags] & 2
      fields:
        - { at: it + Entity.position, type: i16, count: 3, cut_over: 1500 }
        - { at: it + Entity.angles, type: i16, count: 3, turn: 4096, cut_over: 1024 }
        # Some effects move their target by writing its matrix, which lasts until it is built again.
        - { at: it + Entity.rotation, type: i16, count: 9, overridable: true }
        - { at: it + Entity.translation, type: i32, count: 3, cut_over: 1500, overridable: true }

  # Whatever the entities animate, which takes in their weapons. Poses are sums of deltas, so they are put back exactly.
  - name: skeletons
    call: EntitiesCall
    blend:
      from: HitEffectsCall
      lag: too
      stepped_by: { function: AnimationStep, object: arg0, restarts_if: "u8[arg1 + AnimationState.frame] == 0" }
      if: "[it + AnimationHeader.model] and [[it + AnimationHeader.model]]"
      fields:
        - { at: "[[it + AnimationHeader.model]] + Skeleton.root", type: i16, count: 3, cut_over: 1500 }
        - at: "[[it + AnimationHeader.model]] + Skeleton.first_angles"
          type: i16
          count: 3
          rows: u8[[[it + AnimationHeader.model]] + Skeleton.bones]
          stride: 0x30
          turn: 4096
          cut_over: 1536
      then: [BuildBones(it)]

  # A real tick must animate the entities from where they are, so it cannot also draw them lagging.
  - name: lagging entities
    call: EntitiesCall
    draw_again:
      rewind: [{ at: frameCursor, size: 4 }]
      hold:
        - { at: scratchBase, size: 0x400 }
        - { at: entities + Entity.angles, size: 0x16, rows: 7, stride: 0x9C }
        - { at: entities + Entity.rotation, size: 0x20, rows: 7, stride: 0x9C }

name: battle-actors
description: Keeps the combatants' animations, movements, reactions and fades at their pace.
game: ff8
needs: [battle-loop]
include: [battle-layout.yaml]

structs:
  Blink: { size: 0x18, fields: { state: i16 at 0x10 } }
  RunUp: { size: 0x18, fields: { count: i16 at 0x16 } }
  Drag: { size: 0x1C, fields: { left: i32 at 0x18 } }
  Part: { size: 0x14, fields: { count: u8 at 0x13 } }

expect:
  - { at: Choreography, bytes: 83 EC 08 53 57 8B 7C 24 14 }
  - { at: AnimationStep, bytes: 83 EC 08 53 8B 5C 24 14 }
  - { function: BuildBones }
  - { at: EntitiesCall, calls: QueueRun }
  - { at: StatusVisualsCall, calls: StatusVisuals }
  - { at: StatusVisuals, bytes: 57 8B 7C 24 08 }
  - { at: EntityFadeCall, calls: EntityFade }
  - { at: ColourBlinkTask, bytes: 56 8B 74 24 08 }
  - { at: RunUpTask, bytes: 8B 4C 24 04 53 55 56 }
  - { at: DragTask, bytes: 53 56 57 6A 10 E8 }
  - { at: PartTask, bytes: 53 56 57 6A 4C E8 }
  - { at: LoosePartTask, bytes: 53 55 56 57 6A 4C E8 }
  - { at: FootstepsTask, bytes: 53 56 8B 74 24 0C }
  - { function: FanfareTask }

pacing:
  # It also animates the body and the weapon. Drawing uses up their bone matrices.
  - name: choreography
    function: Choreography
    skip: true
    instead:
      - BuildBones([arg0 + Entity.weapon])   if [arg0 + Entity.weapon]
      - BuildBones(arg0 + Entity.body)       if [arg0 + Entity.body + AnimationHeader.model]

  # Other models, such as the stage's. Frame 0 sets the pose that the other frames add to, so it is never skipped.
  - name: poses
    function: AnimationStep
    if: u8[arg1 + AnimationState.frame] != 0
    skip: true
    instead:
      - BuildBones(arg0)   if [arg0 + AnimationHeader.model] and [[arg0 + AnimationHeader.model]]

  - name: status visuals
    call: StatusVisualsCall
    if: "[arg0 + Entity.status]"
    hold: [{ at: "[arg0 + Entity.status]", size: 32 }]

  - name: fades that cannot be frozen
    call: EntityFadeCall
    if: &unfreezable u8[arg0 + Entity.fade_mode] == 5 or u8[arg0 + Entity.fade_mode] in 8..9
    skip: true
  # The status visuals reset the colour on every pass, and a skipped fade does not set it again.
  - name: colours of skipped fades
    call: StatusVisualsCall
    if: *unfreezable
    hold: [{ at: arg0 + Entity.colour, size: 8 }]   # the shadow's follows
  # Some fades count and end even when they are frozen, so each repeats the step that it has just taken.
  - name: appearing and dying
    call: EntityFadeCall
    freeze: true
    set: ["u8[arg0 + Entity.fade_step] -= 1 if u8[arg0 + Entity.fade_step]"]

  # A task's argument is its node.
  - { name: colour blink, function: ColourBlinkTask, hold: [{ at: arg0 + Blink.state, size: 8 }], keep_alive: true }
  - { name: run-up, function: RunUpTask, hold: [{ at: arg0 + RunUp.count, size: 2 }], keep_alive: true }
  - { name: drag, function: DragTask, hold: [{ at: arg0 + Drag.left, size: 4 }], keep_alive: true }
  - { name: part, function: PartTask, hold: [{ at: arg0 + Part.count, size: 1 }], keep_alive: true }
  - { name: loose part, function: LoosePartTask, freeze: true, hold: [{ at: arg0 + Part.count, size: 1 }], keep_alive: true }
  - { name: footsteps, function: FootstepsTask, skip: true }
  - { name: fanfare, function: FanfareTask, skip: true }

  # A held task moves its entity to where the next frame will. The battle's logic must not see that early.
  - name: places
    function: BattleDriver
    hold:
      - { at: entities + Entity.angles, size: 0x16, rows: 7, stride: 0x9C }     # to the end of the position
      - { at: entities + Entity.rotation, size: 0x20, rows: 7, stride: 0x9C }   # the matrix, which is built from those

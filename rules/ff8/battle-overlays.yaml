name: battle-overlays
description: Keeps hit effects, damage numbers, captions, screen fades and the marker at their pace.
game: ff8
needs: [battle-loop]
include: [battle-layout.yaml]

structs:
  Caption: { size: 0x10, fields: { left: i16 at 0x0E } }

expect:
  - { at: HitEffectsCall, calls: QueueRun }
  - { at: MarkerCall, calls: Marker }
  - { at: FlashTask, bytes: 53 8B 5C 24 08 55 56 }
  - { at: RibbonTask, bytes: 83 EC 14 53 55 56 57 }
  - { at: NumberTask, bytes: 53 55 56 57 6A 18 }
  - { at: CaptionTask, bytes: 8B 44 24 04 56 }
  - { at: FadeTask, bytes: 53 56 57 8B 7C 24 10 }
  - { at: SecondFadeTask, bytes: 56 57 8B 7C 24 0C }

# All of these draw, so they run on every tick and their counters are put back. A task's argument is its node.
pacing:
  - { name: hit effects, call: HitEffectsCall, freeze: true }

  # The one hit effect that draws nothing while frozen.
  - name: screen flash
    function: FlashTask
    freeze: false
    hold: [{ at: arg0 + Counting.count, size: 2 }]
    keep_alive: true

  # It takes its anchor at a count of 15, even while frozen.
  - { name: ribbon, function: RibbonTask, hold: [{ at: ribbonAnchor, size: 6 }] }

  - { name: damage numbers, function: NumberTask, hold: [{ at: arg0 + Counting.count, size: 0x20 }], keep_alive: true }

  # They lag alone, because a blow is too short to take the whole scene into the lag for.
  - { name: blended hit effects, call: HitEffectsCall, blend_packets: true, alone: true }
  - { name: blended damage numbers, function: NumberTask, blend_packets: true, alone: true, by: arg0 }

  - { name: captions, function: CaptionTask, hold: [{ at: arg0 + Caption.left, size: 2 }], keep_alive: true }

  # This fade has an event at 5, which is left to the real tick.
  - name: fade
    function: FadeTask
    set: ["i16[arg0 + Counting.count] = 4 if i16[arg0 + Counting.count] == 5"]
    hold: [{ at: arg0 + Counting.count, size: 2 }]
    keep_alive: true

  - name: second fade
    function: SecondFadeTask
    hold: [{ at: arg0 + Counting.count, size: 2 }, { at: secondFadeState, size: 4 }]
    keep_alive: true

  - { name: marker, call: MarkerCall, hold: [{ at: markerState, size: 10 }] }

  # An effect asks for it on a real tick, and showing it cancels the request.
  - { name: screen feedback, call: ViewCall, repeat: [{ at: screenFeedback, size: 4 }] }

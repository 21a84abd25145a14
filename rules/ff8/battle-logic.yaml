name: battle-logic
description: Keeps actions, status timers, enemies' turns and loading at their pace.
game: ff8
needs: [battle-loop]
include: [battle-layout.yaml]

symbols:
  endCount: 0x1D27B0C   # counts down from the victory; at 0 the battle is being unloaded

expect:
  - { at: BattleStep, bytes: A1 48 F8 CF 01 }
  - { at: 0x47D63D, calls: BattleDriver }
  - { at: LogicQueueCall, calls: QueueRun }

pacing:
  # Actions, status timers, Gilgamesh, the AI's waits, loading and the count at the end all run inside this.
  # A frame that did not reach the driver may have nothing set up for it.
  - name: director
    function: BattleStep
    skip: true
    returns: last
    instead: ["BattleDriver() if u8[endCount]"]
    only_after: BattleDriver

  # Draws read what earlier draws left there, so a frame must find what the last frame left.
  - { name: scratch memory, function: BattleDriver, hold: [{ at: scratchBase, size: 0x400 }] }

  - { name: logic queue, call: LogicQueueCall, skip: true, returns: last }

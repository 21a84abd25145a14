name: battle-logic
description: Keeps actions, status timers, enemies' turns and loading at their pace.
game: ff8
needs: [battle-loop]

expect:
  - { at: BattleStep, bytes: A1, uses: battlePhase }
  - { at: DriverCall, calls: BattleDriver }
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

name: battle-loop
description: Runs the battle's loop at the new rate, with the play clock at its own.
game: ff8

expect:
  - { in: BattleInit, calls: SetRate }
  - { function: BattleInit }
  - { function: BattleLoop }
  - { at: LimiterCall, calls: Limiter }
  - { at: DirectorCall, calls: BattleDirector }
  - { at: PlayClockCalls, calls: PlayClock }

# FFNx replaces the limiter itself and ignores its rate, so the battle's call of it is what gets replaced here.
pacer:
  loop: BattleLoop
  if: u16[gameModule] != 8       # the card game shares the loop
  limiter: LimiterCall
  elapsed_ms: frameMilliseconds
  steps_in: BattleDirector
  resets_at: BattleInit

pacing:
  - { name: play clock, call: PlayClockCalls, spread: { rate: 60, steps: 4 } }

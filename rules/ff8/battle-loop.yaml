name: battle-loop
description: Runs the battle's loop at the new rate, with the play clock at its own.
game: ff8

symbols:
  gameModule: 0x1CD8FC6
  frameMilliseconds: 0x1A78BE0   # music fades go by it
  SetRate: 0x4020C0
  LimiterCall: 0x47D259          # the loop's last step, so it may be a jump
  Limiter: 0x4020F0
  PlayClockCalls: 0x47D076
  PlayClock: 0x4701B0

expect:
  - { in: BattleInit, calls: SetRate }
  - { function: BattleInit }
  - { function: BattleLoop }
  - { at: LimiterCall, calls: Limiter }
  - { at: 0x47D113, calls: BattleDirector }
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

name: battle-hud
description: Keeps the ATB, the menus, Boost, Duel and Renzokuken at their pace.
game: ff8
needs: [battle-loop]

# The HUD is built to tick 60 times a second, so the stock loop runs it three times unseen and once seen.
# A latch is fresh on one tick after each run of the driver, and some things count only those.
structs:
  HudState: { size: 0x30, fields: { fresh: u8 at 0x21, blink: u8 at 0x2C } }

expect:
  - { at: HiddenHudCalls, calls: InputLatch }
  - { at: HiddenHudCalls + 5, calls: Hud }
  - { at: VisibleHudCalls, calls: InputLatch }
  - { at: VisibleHudCalls + 5, calls: Hud }
  - { at: ArmLatchCall, calls: ArmLatch }
  - { at: AtbCall, calls: Atb }
  - { at: Windows, bytes: 83 EC 10 A1 }
  - { at: Windows + 3, uses: hud }
  - { at: Menus, bytes: 83 EC 14 53 55 }
  - { function: Boost }
  - { function: Renzokuken }
  - { function: PadRepeat }
  - { value: "[hudTicksPerLatch]", is: 4 }

pacing:
  - { name: hidden HUD ticks, call: HiddenHudCalls, spread: { rate: 60, steps: 3, calls: 2 } }

  # The driver now arms the latch on every pass. Left to wait for four ticks, it would starve the HUD.
  - name: latch
    function: BattleLoop
    when: always
    set:
      - "[hudTicksPerLatch] = 1"
      - "[hudTicksPerLatch] = due(60) if due(60) > 1"

  - name: blink
    function: BattleLoop
    when: not due(15)
    if: "[hud]"
    hold: [{ at: "[hud] + HudState.blink", size: 1 }]

  # The pad is now read on every tick, so no tick may ignore a press.
  - name: Boost
    function: Boost
    when: not due(15)
    if: "[hud]"
    set: ["u8[[hud] + HudState.fresh] = 0", "u8[boostBudget] = 4"]
  - name: Renzokuken
    function: Renzokuken
    when: not due(15)
    if: "[hud]"
    set: ["u8[[hud] + HudState.fresh] = 0"]

  # Above 60 fps the HUD still has to draw on every tick, so only its logic can be left out. The pad is not read on
  # those ticks either, or a press would come and go unseen.
  - { name: ATB, call: AtbCall, when: not due(60), skip: true }
  - { name: menus, function: Menus, when: not due(60), skip: true }
  - { name: windows, function: Windows, when: not due(60), skip: true }
  - { name: pad, function: InputPoll, in: BattleLoop, when: not due(60), skip: true, returns: last }
  - { name: pad repeat, function: PadRepeat, when: not due(60), skip: true }

name: field
description: Runs the field's loop at the new rate, with all that it calls at its own pace. Untested on the real game.
game: ff8
source_fps: 30
optional: true
offer: towns and dungeons, which is untested and could stop the game
include: [field-layout.yaml]

# No source gives the bytes at these sites, so all that can be checked is what each one calls.
expect:
  - { function: FieldInit }
  - { in: FieldInit, calls: SetRate }
  - { function: FieldLoop }
  - { in: FieldLoop, uses: musicFrames }
  - { at: FieldLimiterCall, calls: Limiter }
  - { at: FieldClockCall, calls: PlayClock }
  - { at: FieldDirectorCall, calls: FieldDirector }
  - { at: FieldUpdateCall, calls: FieldUpdate }
  - { at: ExitFadeCall, calls: ExitFade }
  - { at: FirstPadCall, calls: ReadPad }
  - { at: SecondPadCall, calls: ReadPad }
  - { at: PressesCall, calls: ReadPresses }
  - { at: ScriptsCall, calls: RunScripts }
  - { at: MotionCall, calls: MoveCharacters }
  - { at: PushCall, calls: PushCharacters }
  - { at: TalkCall, calls: Talk }
  - { at: ShakeCall, calls: StepShake }
  - { at: LayersCall, calls: StepLayers }
  - { at: ScrollCall, calls: StepScroll }
  - { at: ModelsCall, calls: DrawModels }
  - { at: BlinkCall, calls: Blink }
  - { at: RibbonsCall, calls: RunRibbons }
  - { in: RunRibbons, calls: [UpdateRibbon, DrawRibbon] }
  - { at: TilesCall, calls: DrawTiles }
  - { at: EmittersCall, calls: StepEmitters }
  - { at: MessagesCall, calls: StepMessages }
  - { at: ExitsCall, calls: TestExits }
  - { at: FieldFadeCall, calls: FieldFade }

# FFNx finds the limiter through the field's call of it, so that call has to stay. A movie sets its own pace.
pacer:
  loop: FieldLoop
  if: "[fieldFlow] == 4 and not [moviePlaying]"
  limiter: FieldLimiterCall
  leave_call: true
  elapsed_ms: frameMilliseconds
  resets_at: FieldInit

# Where FFNx follows or overwrites a call, the hook is on the function, which its wrappers call too.
pacing:
  - { name: play clock, function: PlayClock, skip: true }
  - { name: music counter, function: FieldLoop, hold: [{ at: musicFrames, size: 4 }] }

  # The scripts and the message windows both read the presses, and get them on the same tick.
  - { name: presses, function: ReadPresses, latch: { by: arg0 + 2 * arg1 } }
  # The updater also finds presses by comparing these with what it read on its last pass.
  - { name: first pad, call: FirstPadCall, skip: true, returns: last }
  - { name: second pad, call: SecondPadCall, skip: true, returns: last }

  - { name: scripts, function: RunScripts, skip: true }
  - { name: motion, function: MoveCharacters, skip: true }
  - { name: pushing, call: PushCall, skip: true }
  - { name: talking, call: TalkCall, skip: true }
  - { name: shake, function: StepShake, skip: true }
  - { name: layers, call: LayersCall, skip: true }
  - { name: scrolling, function: StepScroll, skip: true }
  - { name: blinking, call: BlinkCall, skip: true }
  - { name: emitters, call: EmittersCall, skip: true }
  - { name: messages, call: MessagesCall, skip: true }
  - { name: exits, call: ExitsCall, skip: true }

  - name: heads
    function: DrawModels
    if: "[characters]"
    hold: [{ at: "[characters] + Character.head", size: 16, rows: "u8[characterCount]", stride: 0x264 }]
  - name: shades
    call: TilesCall
    if: "[backgrounds]"
    hold: [{ at: "[backgrounds] + Background.shade", size: 4, rows: "u8[backgroundCount]", stride: 0x1B4 }]
  - { name: fade, function: FieldFade, hold: [{ at: fieldFade, size: 4 }] }
  # It ends the scene when its timer reaches a number, so it must not get there early.
  - { name: exit fade, function: ExitFade, set: ["u8[exitTimer] -= 1 if u8[exitMode]"] }

  # A draw point's ribbons are updated, drawn and stepped in one call, and an update starts dead ones again at random.
  # So a held tick has no update, and is given each ribbon as the real tick drew it.
  - { name: ribbon tick, call: RibbonsCall, when: always, set: ["[ribbonTick] = 1 + held"] }
  - { name: ribbons, call: RibbonsCall, hold: [{ at: ribbonFlags, size: 8 }, { at: ribbons, size: 0x440 }] }
  - { name: ribbon updates, function: UpdateRibbon, skip: true }

data:
  ribbonTick: { size: 4 }   # 1 on a real tick, and 2 on a held one
  drawnFlags: { size: 8 }
  drawnRibbons: { size: 0x440 }

hooks:
  - at: RunRibbons
    description: on a held tick, puts the ribbons as the real tick drew them
    asm: |
      cmp dword ptr [ribbonTick], 1
      jb done
      ja held
      mov dword ptr [drawnFlags], 0
      mov dword ptr [drawnFlags + 4], 0
      jmp done
      held:
      mov esi, drawnFlags
      mov edi, ribbonFlags
      movsd
      movsd
      mov esi, drawnRibbons
      mov edi, ribbons
      mov ecx, 8 * Ribbon / 4
      rep movsd
      done:
  - at: DrawRibbon
    description: on a real tick, notes the ribbon
    asm: |
      cmp dword ptr [ribbonTick], 1
      jne done
      mov esi, dword ptr [esp + 4]
      mov eax, esi
      sub eax, ribbons
      cmp eax, 7 * Ribbon
      ja done
      lea edi, [drawnRibbons + eax]
      mov ecx, Ribbon / 4
      rep movsd
      mov cl, Ribbon
      div cl
      movzx eax, al
      mov cl, byte ptr [ribbonFlags + eax]
      mov byte ptr [drawnFlags + eax], cl
      done:

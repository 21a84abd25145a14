name: battle-stage
description: Keeps the sky, the stage's light and textures, and stage 147's script at their pace.
game: ff8
needs: [battle-loop]
include: [battle-layout.yaml]

symbols:
  skyAngle: 0x1D96DA4
  StageLightTask: 0x501F90
  StageTexture: 0x50CB20
  TextureRestoreTask: 0x508660
  Stage147Task: 0x511EF0
  AnimateStageTexture: 0x51B0D0   # (index)
  DrawStage: 0x500FD0

expect:
  - { at: StageCall, calls: 0x506C30 }
  - { at: StageLightTask, bytes: 56 8B 74 24 08 }
  - { at: StageTexture, bytes: 53 55 8B 6C 24 10 }
  - { function: TextureRestoreTask }
  - { function: AnimateStageTexture }
  - { function: DrawStage }
  - { function: Stage147Task }

pacing:
  - { name: sky, call: StageCall, hold: [{ at: skyAngle, size: 4 }] }
  - { name: stage light, function: StageLightTask, hold: [{ at: arg0 + 0xC, size: 2 }], clear_result: 2 }

  # These two queue VRAM commands, and the queue overflows if they are repeated.
  - { name: stage textures, function: StageTexture, skip: true }
  - { name: texture restore, function: TextureRestoreTask, skip: true }

  # While its script runs, the task acts and then draws. The addresses of the other stages' scripts are not known.
  - name: stage 147
    function: Stage147Task
    if: i16[arg0 + 0xC] == 1
    skip: true
    instead: [AnimateStageTexture(0), AnimateStageTexture(1), DrawStage()]

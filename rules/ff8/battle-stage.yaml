name: battle-stage
description: Keeps the sky, the stage's light and textures, and stage 147's script at their pace.
game: ff8
needs: [battle-loop]
include: [battle-layout.yaml]

structs:
  StageScript: { size: 0x12, fields: { state: i16 at 0x0C } }

expect:
  - { at: StageCall, calls: RunStage }
  - { at: StageLightTask, bytes: 56 8B 74 24 08 }
  - { at: StageTexture, bytes: 53 55 8B 6C 24 10 }
  - { function: TextureRestoreTask }
  - { function: AnimateStageTexture }
  - { function: DrawStage }
  - { function: Stage147Task }

pacing:
  - { name: sky, call: StageCall, hold: [{ at: skyAngle, size: 4 }] }
  - { name: stage light, function: StageLightTask, hold: [{ at: arg0 + Counting.count, size: 2 }], keep_alive: true }

  # These two queue VRAM commands, and the queue overflows if they are repeated.
  - { name: stage textures, function: StageTexture, skip: true }
  - { name: texture restore, function: TextureRestoreTask, skip: true }

  # While its script runs, the task acts and then draws. The addresses of the other stages' scripts are not known.
  - name: stage 147
    function: Stage147Task
    if: i16[arg0 + StageScript.state] == 1
    skip: true
    instead: [AnimateStageTexture(0), AnimateStageTexture(1), DrawStage()]

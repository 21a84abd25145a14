name: battle-camera
description: Keeps the camera's moves and its shake at their pace.
game: ff8
needs: [battle-loop]
include: [battle-layout.yaml]

structs:
  Shake: { size: 0x14, fields: { count: i16 at 0x12 } }

expect:
  - { at: CameraCall, calls: UpdateCamera }
  - { at: ViewCall, calls: BuildView }
  - { at: CameraReturnTask, bytes: 56 8B 74 24 08 }
  - { at: ShakeTask, bytes: 8B 4C 24 04 53 55 56 }

pacing:
  # Never with a smaller time step: the track player then loops for ever.
  - { name: camera, call: CameraCall, skip: true }

  - name: camera return
    function: CameraReturnTask
    hold: [{ at: arg0 + Counting.count, size: 1 }, { at: cameraHoming, size: 2 }]
    keep_alive: true

  - { name: shake task, function: ShakeTask, hold: [{ at: arg0 + Shake.count, size: 2 }], keep_alive: true }

  # Building the view clears it.
  - { name: shake, call: ViewCall, ahead: true, repeat: [{ at: shake, size: 6 }] }

name: battle-camera
description: Keeps the camera's moves and its shake at their pace.
game: ff8
needs: [battle-loop]
include: [battle-layout.yaml]

symbols:
  CameraReturnTask: 0x509930
  ShakeTask: 0x50F6C0

expect:
  - { at: CameraCall, calls: 0x504060 }
  - { at: ViewCall, calls: 0x5033E0 }
  - { at: CameraReturnTask, bytes: 56 8B 74 24 08 }
  - { at: ShakeTask, bytes: 8B 4C 24 04 53 55 56 }

pacing:
  # Never with a smaller time step: the track player then loops for ever.
  - { name: camera, call: CameraCall, skip: true }

  - name: camera return
    function: CameraReturnTask
    hold: [{ at: arg0 + 0xC, size: 1 }, { at: cameraHoming, size: 2 }]
    clear_result: 2

  - { name: shake task, function: ShakeTask, hold: [{ at: arg0 + 0x12, size: 2 }], clear_result: 2 }

  # Building the view clears it.
  - { name: shake, call: ViewCall, ahead: true, repeat: [{ at: shake, size: 6 }] }

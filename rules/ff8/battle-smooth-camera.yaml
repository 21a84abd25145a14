name: battle-smooth-camera
description: Moves the camera on every tick.
game: ff8
cosmetic: true
needs: [battle-camera]

expect:
  - { function: DriverTail }

pacing:
  # The driver works the camera out a frame ahead, so both ends of each step are known and nothing lags.
  - name: view
    call: ViewCall
    ahead: true
    blend: &view
      cut_if: replaying   # replayed packets were projected with the frame's own view
      fields:
        - { at: cameraEye, type: i16, count: 3, cut_over: 1500 }
        - { at: cameraTarget, type: i16, count: 3, cut_over: 1500 }
        - { at: cameraZoom, type: i16 }
        - { at: cameraRoll, type: i16, turn: 4096 }
        - { at: cameraHoming, type: i16, cut_over: 1500 }

  # The zoom is loaded after the view is built. It must be cut where the view is.
  - { name: zoom, function: DriverTail, ahead: true, blend: *view }

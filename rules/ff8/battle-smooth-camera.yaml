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
      cuts_picture: true
      cut_if: replaying   # replayed packets were projected with the frame's own view
      fields:
        - { at: cameraEye, type: i16, count: 3, cut_over: 1500 }
        - { at: cameraTarget, type: i16, count: 3, cut_over: 1500 }
        - { at: cameraZoom, type: i16 }
        - { at: cameraRoll, type: i16, turn: 4096 }
        - { at: cameraHoming, type: i16, cut_over: 1500 }

  # The zoom is loaded after the view is built. It must be cut where the view is.
  - { name: zoom, function: DriverTail, ahead: true, blend: *view }

  # While packets are blended, all else is drawn with a view that lags as they do. The effect sees the game's own.
  - name: lagging view of the overlays
    call: HitEffectsCall
    blend:
      from: SequencesCall
      lag: only
      fields: &matrix
        - { at: camera, type: i16, count: 9, cut_over: 2048 }
        - { at: camera + 0x14, type: i32, count: 3 }
        - { at: projectionZoom, type: i16 }
  - { name: lagging view of the entities, call: EntitiesCall, blend: { from: MarkerCall, lag: only, fields: *matrix } }
  - { name: lagging view of the stage, call: StageCall, blend: { lag: only, fields: *matrix } }

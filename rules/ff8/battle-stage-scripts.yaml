name: battle-stage-scripts
description: Keeps the pace of the stages whose scripts are at unknown addresses.
game: ff8
cosmetic: true
needs: [blending]

# Their tasks act and draw in one call, so it is made once a frame.
pacing:
  - name: stage scripts
    call: StageCall
    if: >-
      u8[stageNumber] == 19 or u8[stageNumber] == 37 or u8[stageNumber] in 44..46 or u8[stageNumber] == 92
      or u8[stageNumber] == 137 or u8[stageNumber] == 142
    blend_packets: true

name: tag-keyframes
description: Tells the blender which keyframe player draws each packet.
game: ff8
cosmetic: true
needs: [blending]

tags:
  - { name: keyframe players, marks: object, function: PlayKeyframes, is: [arg0] }

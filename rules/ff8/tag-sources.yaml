name: tag-sources
description: Tells the blender which memory each face is made from, for renderers that skip the dead.
game: ff8
cosmetic: true
needs: [blending]

expect:
  - { function: LoadTriangle }

tags:
  - { name: vertices, marks: source, function: LoadTriangle, is: [arg0, arg1, arg2] }
  - { name: angles, marks: source, function: RotationMatrix, is: [arg0] }

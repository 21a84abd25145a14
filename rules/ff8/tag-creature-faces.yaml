name: tag-creature-faces
description: Counts the faces of a creature, for the blender.
game: ff8
cosmetic: true
needs: [blending]

expect:
  - { function: FacesFront }

tags:
  - { name: creature faces, marks: subface, function: FacesFront }

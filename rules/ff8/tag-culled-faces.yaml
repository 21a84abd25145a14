name: tag-culled-faces
description: Counts the faces of meshes whose vertices are projected beforehand, for the blender.
game: ff8
cosmetic: true
needs: [blending]

expect:
  - { function: MeasureWinding }

tags:
  - { name: culled faces, marks: subface, function: MeasureWinding }

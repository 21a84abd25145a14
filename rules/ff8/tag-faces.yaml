name: tag-faces
description: Tells the blender which face of a mesh or a sprite each packet shows.
game: ff8
cosmetic: true
needs: [blending]

expect:
  - { function: ProjectTriangle }

tags:
  - { name: faces, marks: face, function: ProjectTriangle }

name: tag-points
description: Tells the blender which vertices each face has, where nothing counts the faces.
game: ff8
cosmetic: true
needs: [blending]

expect:
  - { function: ProjectPoint }

# The result is the last of the geometry engine's three screen points.
tags:
  - { name: points, marks: point, function: ProjectPoint, result: geometryData + 0x38 }

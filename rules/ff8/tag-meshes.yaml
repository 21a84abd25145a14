name: tag-meshes
description: Tells the blender which mesh each packet belongs to.
game: ff8
cosmetic: true
needs: [blending]

expect:
  - { function: DrawModel }

tags:
  - { name: meshes, marks: draw, function: DrawModel, is: [caller, "[arg0]"] }

name: tag-creatures
description: Tells the blender which face of a creature each packet shows.
game: ff8
cosmetic: true
needs: [blending]

expect:
  - { function: DrawEntity }

# This draw links its packets itself, and calls nothing for a face that it clips.
tags:
  - { name: creatures, marks: draw, function: DrawEntity, is: [caller, arg0], by_texture: true }

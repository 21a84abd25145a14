name: tag-particles
description: Tells the blender which particle of an array each packet shows.
game: ff8
cosmetic: true
needs: [blending]

expect:
  - { function: Billboard }

# The position usually lies in the particle's own record.
tags:
  - { name: particles, marks: part, function: Billboard, is: [arg0] }

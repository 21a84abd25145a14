name: tag-transforms
description: Tells the blender where a particle's packets, or a model's, end.
game: ff8
cosmetic: true
needs: [blending]

expect:
  - { function: SetTranslation }

tags:
  - { name: transforms, marks: transform, function: SetTranslation, last_packet: "[[linkCursor] - 24]" }

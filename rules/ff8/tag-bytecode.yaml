name: tag-bytecode
description: Tells the blender which object of a bytecode effect draws each packet.
game: ff8
cosmetic: true
needs: [blending]

# Each of these effects has its own copy of the code, but they share its globals.
structs:
  ScriptObject: { size: 0x100, fields: { id: u16 at 0x12, draw_type: u8 at 0x1C } }
  ScriptWorkspace: { size: 0x100, fields: { particle: u32 at 0x44 } }

expect:
  - { function: LinkWithDepths }

tags:
  - { name: script links, marks: link, function: LinkWithDepths }
  - name: script objects
    marks: object
    watch: "[scriptObject]"
    is: [it, "u16[it + ScriptObject.id]", "u8[it + ScriptObject.draw_type]"]
  - name: script particles
    marks: part
    if: u8[[scriptObject] + ScriptObject.draw_type] == 6
    watch: "[[scriptWorkspace] + ScriptWorkspace.particle]"
    is: [it]

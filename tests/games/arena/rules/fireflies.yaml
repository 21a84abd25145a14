name: fireflies
game: arena
description: The fireflies and their sparks

structs:
  Firefly:
    like: Actor
    size: 0x28
    fields: { player: u32 at 0x10, drift_x: f32 at 0x14, drift_z: f32 at 0x18, life: i32 at 0x1C, sparks: u32 at 0x24 }
  Spark:
    like: Actor
    size: 0x24
    fields: { older: u32 at 0, vx: f32 at 0x10, vy: f32 at 0x14, vz: f32 at 0x18 }

tasks:
  Firefly.draw:
    node: Firefly
    if: &near (node.x - player.x) * (node.x - player.x) + (node.z - player.z) * (node.z - player.z) <= 1000000
    # At life 1 it is about to jump, and so it holds.
    per_frame:
      - x += drift_x if life > 1
      - y += 1.0 if life > 1
      - z += drift_z if life > 1
    tables:
      - { of: Spark, pointer: sparks, link: older, count: 3, if: *near, per_frame: [x += vx, y += vy, z += vz] }
      # One that the frame showed must not drift out of range before the frame is over.
      - { of: Actor, pointer: player, if: *near, between: [x = node.x, z = node.z] }

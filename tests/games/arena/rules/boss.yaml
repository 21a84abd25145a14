name: boss
game: arena
description: The boss and its six effects

structs:
  Boss:
    like: Actor
    size: 0x28
    fields: { goal_x: f32 at 0x14, goal_z: f32 at 0x1C }
  Effect:
    size: 0x18
    fields: { x: f32 at 8, y: f32 at 0xC, z: f32 at 0x10, age: i32 at 0x14 }
  WaveShock:
    like: Effect
    size: 0x24
    fields: { radius: f32 at 0x18, speed: f32 at 0x1C, opacity: f32 at 0x20 }
  MagicSquare: { like: Effect, size: 0x1C, fields: { yaw: f32 at 0x18 } }
  ForceGenerator: { like: Effect, size: 0xD8 }
  SummonRing:
    like: Effect
    size: 0x24
    fields: { yaw: f32 at 0x18, spin: f32 at 0x1C, scale: f32 at 0x20 }
  IceBreak: { like: Effect, size: 0x20, fields: { shard_count: i32 at 0x18, shards: u32 at 0x1C } }
  Death: { like: Effect, size: 0x1C, fields: { scale: f32 at 0x18 } }
  Filter: { size: 1 }

  Body: { like: Vec3, size: 0x18, fields: { vx: f32 at 0xC, vy: f32 at 0x10, vz: f32 at 0x14 } }
  Photon: { like: Body, size: 0x20, fields: { life: i32 at 0x18 } }
  Shard: { like: Body, size: 0x1C, fields: { yaw: f32 at 0x18 } }
  Follower: { size: 0x64, fields: { target: u32 at 0xC, age: i32 at 0x10 } }
  Mote: { like: Vec3, size: 0x14, fields: { fall: f32 at 0xC, life: i32 at 0x10 } }

tasks:
  Boss.draw:
    node: Boss
    per_frame:
      - x += (goal_x - x) * 0.0625
      - z += (goal_z - z) * 0.0625

  WaveShock.draw:
    node: WaveShock
    per_frame:
      - radius += speed
      - speed -= speed * 0.1
      - opacity -= 0.0625 if age >= 14

  MagicSquare.draw:
    node: MagicSquare
    between: [yaw += 0.1]     # not a law, because the game also wraps it
    calls:
      Renderer.light:
        - colour.blue += 6 if age < 40
        - colour.blue -= 6 if age >= 40

  ForceGenerator.draw:
    node: ForceGenerator
    between: [age = 1]        # an age at which it launches nothing
    mutes: { ParticleGenerator.stop: {} }
    tables:
      - { of: Photon, at: node + 0x18, count: 6, if: life > 0, per_frame: &flight [x += vx, y += vy, z += vz] }
      # A photon that this frame launched.
      - of: Photon
        at: node + 0x18
        count: 6
        if: life == 0
        between:
          - life = next.life
          - x = node.x + part(next.x - node.x)
          - y = node.y + part(next.y - node.y)
          - z = node.z + part(next.z - node.z)

  ParticleGenerator.run:
    node: Follower
    between: [age = 1]        # an age at which it sheds nothing
    tables:
      - { of: Photon, pointer: target, per_frame: *flight }
      - { of: Mote, at: node + 0x14, count: 4, if: life > 0, per_frame: [y -= fall] }
      # A mote that this frame shed.
      - of: Mote
        at: node + 0x14
        count: 4
        if: life == 0
        between: [life = 8 if next.life > 0, x = next.x, y = next.y + next.fall - part(next.fall), z = next.z]
    calls:
      Renderer.sprite: [opacity -= 0.125 if scale == 10]

  SummonRing.draw:
    node: SummonRing
    order: move_then_draw
    per_frame:
      - yaw += spin + 0.01
      - spin += 0.01
      - y += 6
      - scale += (260 - scale) * 0.125

  IceBreak.draw:
    node: IceBreak
    tables:
      - of: Shard
        pointer: shards
        count: 15
        length: shard_count
        if: age >= 10
        blend: [x, y, z, yaw]

  Death.draw:
    node: Death
    per_frame: [scale -= 20]
    writes: [{ at: screenFilter, size: 1 }]

  ScreenFilter.draw:
    node: Filter

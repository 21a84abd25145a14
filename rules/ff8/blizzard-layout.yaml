# Blizzard's structs and what its code must do, for both of its rules.
structs:
  Crystal:
    like: Particle
    fields: { action: i16 at 0x0E, slam: i16 at 0x16, yaw: i16 at 0x18, yaw_vel: i16 at 0x1A, lift: i16 at 0x20 }
  CrystalHeader:
    size: 0xD0
    fields: { fade: i16 at 0x0C, shards: u32 at 0x28, scroll: i16 at 0xCC }
  Shard:
    size: 0x20
    fields:
      delay: i16 at 0x06
      angle_x: i16 at 0x08
      angle_y: i16 at 0x0A
      angle_z: i16 at 0x0C
      step: i16 at 0x0E
      spin_x: i16 at 0x10
      spin_y: i16 at 0x12
      spin_z: i16 at 0x14
      steps: i16 at 0x16
      radius_vel: i16 at 0x1A
      radius: i16 at 0x1E
  Shockwave: { like: Particle, fields: { scale: i16 at 0x1C, growth: i16 at 0x1E } }
  Debris: { like: Particle, fields: { vx: i16 at 0x18, vz: i16 at 0x1C } }
  FallingIce: { like: Particle, fields: { vy: i16 at 0x16 } }

arguments:
  CrystalRender: { header: CrystalHeader }

expect:
  - { value: "[effectInits + 4 * 143]", is: Blizzard_Init }
  - { at: DamageAll, bytes: 57 8B 7C 24 0C }
  - { in: ShatterPrep, calls: BuildShards }
  - { in: Crystal_Tick, calls: CrystalRender, uses: blizzardCursor }
  - { in: Shockwave_Tick, calls: DrawModel, uses: blizzardCursor }
  - { in: Debris_Tick, calls: [Billboard, DrawSprite], uses: blizzardCursor }
  - { in: FallingIce_Tick, calls: [Billboard, DrawSprite], uses: blizzardCursor }
  - { in: Mist_Tick, calls: [Billboard, DrawSprite], uses: blizzardCursor }

# The arena. Put the build's arena.map in this folder.
name: arena
source_fps: 30
include: [arena.map, harness.yaml]

profile:
  title: The arena
  exe: arena.exe

structs:
  Vec3: { size: 12, fields: { x: f32 at 0, y: f32 at 4, z: f32 at 8 } }
  Colour: { size: 4, fields: { red: u8 at 0, green: u8 at 1, blue: u8 at 2 } }
  Actor: { size: 0x10, fields: { x: f32 at 4, y: f32 at 8, z: f32 at 0xC } }

arguments:
  Renderer.model: { model: i32, position: Vec3, yaw: f32, scale: f32, opacity: f32 }
  Renderer.sprite: { texture: i32, position: Vec3, scale: f32, opacity: f32 }
  Renderer.light: { position: Vec3, colour: Colour by value }
  Renderer.ribbon: { inner: Vec3, outer: Vec3, alpha: i32 }
  Renderer.fullScreen: { texture: i32 }

engine:
  tick: Scene.step
  tick_hook: entry
  passed_as: this
  side_effects:
    playSound: {}
    flashScreen: {}
    BattleRandom.next: {}
    FieldRandom.next: { returns: 0.0 }

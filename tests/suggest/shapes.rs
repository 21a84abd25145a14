//! Adds tasks with the shapes of the real game's spells to the generator's effects, as often as public ports have them.

use fastrand::Rng;

use crate::generator::{Thing, effect_with, thing};

/// Gives the source of the task with this name, and of `NAME_spawn(at, action)`.
type Shape = fn(&mut Rng, &str) -> String;

/// Of 27 ported spells, so many have each shape. Curves and morphs were not counted, but are in several.
const SHAPES: [(Shape, u32); 6] =
    [(keyframes, 13), (shared_array, 5), (redrawn_entity, 6), (morph, 6), (trail, 4), (drawing_root, 3)];
const PORTS: u32 = 27;

/// As `generator::effect`. It needs `shapes.h` too.
pub fn effect(seed: u64) -> String {
    effect_with(seed, |random, effect| {
        let task = |(index, (shape, count)): (usize, (Shape, u32))| {
            let name = format!("{effect}_shape{index}");
            (random.u32(..PORTS) < count).then(|| (name.clone(), shape(random, &name)))
        };
        SHAPES.into_iter().enumerate().filter_map(task).collect()
    })
}

/// A task whose node has these `members` beside `age` and `at`. `start` sets them, and `tick` gives its result.
fn task(name: &str, members: &str, start: &str, tick: &str) -> String {
    format!(
        "typedef struct {{ Task task; s16 age; Vec at; {members} }} {name}_node;\n\
         CODE u32 {name}_tick({name}_node *node) {{\nconst Vec *at = &node->at; (void)at;\n{tick}\n}}\n\
         CODE void {name}_spawn(const Vec *at, s32 action) {{\n\
         {name}_node *node = queue_add(&queue, {name}_tick); if (!node) return;\n\
         memset(&node->age, 0, sizeof *node - sizeof(Task)); node->at = *at;\n{start}\n}}\n"
    )
}

fn ends_at(age: u32) -> String {
    format!("return !draw_only() && ++node->age >= {age} ? TASK_END : 0;")
}

fn keyframes(random: &mut Rng, name: &str) -> String {
    let count = random.u32(1..=4);
    let keys = |number| {
        let (shown, turns) = (random.i32(0..8), random.i32(8..20));
        let mut vector = |size: i32| [(); 3].map(|()| random.i32(-size..=size).to_string()).join(", ");
        let (place, speed, pull, spin) = (vector(500), vector(50), vector(4), vector(150));
        format!(
            "DATA ElementKey {name}_keys{number}[] = {{KEY(0, POSITION, VALUE, {place}), KEY({shown}, POSITION, SPEED, {speed}), \
             KEY({turns}, POSITION, ACCELERATION, {pull}), KEY(0, TURN, SPEED, {spin}), KEY_ALL(0, SCALE, VALUE, 2500), \
             KEY_ALL({turns}, SCALE, SPEED, {}), KEY_ALL({shown}, MORPH, SPEED, {}), KEY_ALL(0, FADE, VALUE, 4096), \
             KEY_ALL({shown}, FADE, SPEED, -700), KEY_ALL({}, FADE, SPEED, 500), {{-1}}}};\n",
            random.i32(-90..150),
            random.i32(0..200),
            turns + 4
        )
    };
    let keys: String = (0..count).map(keys).collect();
    let tracks: String = (0..count).map(|number| format!("{{0, {{3, 2, 2, 2, 2}}, {name}_keys{number}}},\n")).collect();
    let data = format!(
        "{keys}DATA ElementTrack {name}_tracks[] = {{\n{tracks}}};\nDATA TrackSet {name}_set = {{{count}, 32, {name}_tracks}};\n"
    );
    let tick =
        "return tracks_play((TrackPlayer *)node->player, draw_element, &(Stage){*at, CURSOR}, 0) ? 0 : TASK_END;";
    data + &task(name, "u32 player[2 + 4 * 25];", &format!("node->player[0] = (u32)&{name}_set;"), tick)
}

/// The struct and the global array of a crowd, and the bodies of loops that draw and move, and that fill, its entries.
fn crowd(random: &mut Rng, name: &str) -> (String, String, String) {
    let Thing { fields, start, update, draw } = thing(random, name, true, false);
    let each = format!("for ({name}_entry *p = {name}_entries; p < {name}_entries + 40; p++)");
    (
        format!(
            "typedef struct {{ s32 owner; {} }} {name}_entry;\n{name}_entry {name}_entries[40];\n",
            fields.join(" ")
        ),
        format!(
            "{each} {{ if (p->owner != owner) continue; alive++; {{ {draw} }}\n\
             if (!draw_only()) {{ {update} if (++p->c >= p->life) p->owner = 0; }} }}\n"
        ),
        format!("if (node->age < 24 && !draw_only()) {each} if (!p->owner) {{ p->owner = owner; {start} break; }}\n"),
    )
}

/// Two tasks for each action keep their particles in one array, by an owner's id.
fn shared_array(random: &mut Rng, name: &str) -> String {
    let (data, step, fill) = crowd(random, name);
    let tick = format!(
        "s32 owner = node->owner, alive = 0;\n{step}{fill}if (!draw_only()) node->age++;\nreturn alive || node->age < 24 ? 0 : TASK_END;"
    );
    let start = format!(
        "node->owner = 1 + 2 * action; {name}_node *twin = queue_add(&queue, {name}_tick);\n\
         if (twin) twin->age = 12, twin->at = *at, twin->owner = 2 + 2 * action;"
    );
    data + &task(name, "s32 owner;", &start, &tick)
}

/// A task only fills the array, which the root draws and moves.
fn drawing_root(random: &mut Rng, name: &str) -> String {
    let (data, step, fill) = crowd(random, name);
    let root = format!("CODE s32 {name}_root(void) {{ s32 owner = 1, alive = 0;\n{step}return alive; }}\n");
    data + &root
        + &task(name, "", &format!("root_draws = {name}_root;"), &format!("s32 owner = 1;\n{fill}{}", ends_at(24)))
}

fn redrawn_entity(random: &mut Rng, name: &str) -> String {
    let (height, spin, fade) = (random.i32(2..5), random.i32(0..120), random.i32(0..150));
    let tick = format!(
        "node->entity->flags |= ENTITY_HIDDEN;\n\
         draw_over_bones(node->entity, sine(80 * node->age) >> {height}, {spin} * node->age, {fade} * node->age, CURSOR);\n\
         if (node->age == 25) node->entity->flags &= ~ENTITY_HIDDEN;\n{}",
        ends_at(26)
    );
    task(name, "Entity *entity;", "node->entity = &entities[first_target(the_cast, action)->slot];", &tick)
}

fn morph(random: &mut Rng, name: &str) -> String {
    let (pace, sway, spin) = (random.i32(40..250), random.i32(60..300), random.i32(-150..150));
    let tick = format!(
        "Vec pos = {{at->x + (sine({sway} * node->age) >> 4), at->y, at->z}};\n\
         place_turned(matrix_xyz, 0, {spin} * node->age, &pos, ONE, ONE, ONE);\n\
         draw_morph(sine({pace} * node->age), max(node->age - 16, 0) << 9, CURSOR);\n{}",
        ends_at(24)
    );
    task(name, "", "", &tick)
}

/// Something that leaves a triangle at each of its last few places.
fn trail(random: &mut Rng, name: &str) -> String {
    let (length, pace, rise) = (random.u32(4..=12), random.i32(80..260), random.i32(20..70));
    let tick = format!(
        "Vec pos = {{at->x + (sine({pace} * node->age) >> 3), at->y - {rise} * node->age, at->z + (cosine({pace} * node->age) >> 3)}};\n\
         node->past[node->age % {length}] = pos;\n\
         for (s32 k = 0; k < {length} && k <= node->age; k++) own_triangle(&node->past[(node->age - k) % {length}], 200 - 12 * k, CURSOR);\n{}",
        ends_at(30)
    );
    task(name, &format!("Vec past[{length}];"), "", &tick)
}

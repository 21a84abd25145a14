//! Makes effects in C from a seed: random layouts, laws, conditions, draw orders, delays, flipbooks, fades and tables.

use fastrand::Rng;

/// The code of a struct that moves and draws: a node, or an entry of a table. `p` points to it.
#[derive(Default)]
pub struct Thing {
    pub fields: Vec<String>,
    pub start: String,
    pub update: String,
    pub draw: String,
}

/// Gives one thing its fields, laws and looks.
struct Maker<'r> {
    random: &'r mut Rng,
    thing: Thing,
    /// The most frames that it is drawn for.
    life: i32,
    has_phases: bool,
}

impl Maker<'_> {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn field(&mut self, kind: &str, name: &str, first_value: impl std::fmt::Display) {
        self.thing.fields.push(format!("{kind} {name};"));
        self.thing.start += &format!("p->{name} = {first_value}; ");
    }

    /// A random value of about `size`, or the same for every node.
    fn about(&mut self, size: i32) -> String {
        if self.chance(15) { size.to_string() } else { format!("{} + roll({})", size * 2 / 3, size.abs() * 2 / 3 + 1) }
    }

    fn fraction(&mut self, of: &str) -> String {
        if self.chance(50) {
            format!("({of} >> {})", self.random.u32(3..=5))
        } else {
            format!("{of} / {}", self.random.i32(5..=20))
        }
    }

    /// When one group of laws holds.
    fn condition(&mut self) -> String {
        let (early, late) = (self.random.i32(3..self.life / 2), self.random.i32(self.life / 2 + 2..self.life - 1));
        match self.random.u32(..12) {
            0 => format!("p->c < {late}"),
            1 => format!("p->c >= {early}"),
            2 => format!("p->c >= {early} && p->c <= {late}"),
            3 | 4 if self.has_phases => format!("p->phase == {}", self.random.u32(..2)),
            5 if !self.thing.start.contains("until") => {
                self.field("s16", "until", format!("{early} + 2 + roll(5)"));
                "p->c < p->until".to_owned()
            }
            _ => "1".to_owned(),
        }
    }

    /// Gives `name` a law, whose steps are of about `pace`, and gives its code.
    fn law(&mut self, kind: &str, name: &str, pace: i32) -> String {
        let (own, speed) = (format!("p->{name}"), format!("p->{name}_speed"));
        let (sign, form) = (self.pick(&['+', '-']), self.random.u32(..20));
        let sign = if name == "scale" { '+' } else { sign };
        if form < 3 {
            return format!("{own} {sign}= {}; ", pace / 2 + self.random.i32(0..pace));
        }
        if form == 3 && kind == "s16" {
            let goal = self.about(pace * 12);
            self.field(kind, &format!("{name}_goal"), format!("{own} + {goal}"));
            return format!("{own} += {}; ", self.fraction(&format!("(p->{name}_goal - {own})")));
        }
        let first_speed =
            if name != "scale" && self.chance(40) { format!("roll({}) - {pace}", 2 * pace) } else { self.about(pace) };
        let is_small = form < 6 && pace <= 60;
        self.field(if is_small { "s8" } else { kind }, &format!("{name}_speed"), first_speed);
        let change = match form {
            ..9 => String::new(),
            9..14 => format!("{speed} -= {}; ", self.fraction(&speed)),
            14 => format!("{speed} += {speed} >> {}; ", self.random.u32(4..=5)),
            15 => format!("{speed} = {speed} * {} >> 8; ", self.random.i32(210..245)),
            _ => format!("{speed} += {}; ", (pace / 12).max(2)),
        };
        let step = format!("{own} {sign}= {speed}; ");
        if self.chance(75) { step + &change } else { change + &step }
    }

    fn add_laws(&mut self, laws: &str) {
        let condition = self.condition();
        self.thing.update += &format!("if ({condition}) {{ {laws}}}\n");
    }

    fn position(&mut self) {
        let (kind, shift) = if self.chance(15) { ("s32", self.pick(&[8, 12, 16])) } else { ("s16", 0) };
        let (mut laws, moving) = (String::new(), self.pick(&["x", "y", "z"]));
        for axis in ["x", "y", "z"] {
            self.field(kind, axis, format!("(at->{axis} + roll(600) - 300) << {shift}"));
            if axis == moving || self.chance(50) {
                let pace = self.random.i32(20..70) << shift.min(8);
                let law = self.law(kind, axis, pace);
                laws += &if shift > 8 {
                    law.replace(&format!("= p->{axis}_speed;"), &format!("= p->{axis}_speed << {};", shift - 8))
                } else {
                    law
                };
            }
        }
        self.add_laws(&laws);
        if shift == 0 && self.chance(8) {
            self.thing.update += &format!("if (p->c == {}) p->x += 1500;\n", self.life / 2);
        }
        self.thing.draw += &format!(
            "oracle_object(p, 0);\nVec pos; vec_set(&pos, p->x >> {shift}, p->y >> {shift}, p->z >> {shift});\n"
        );
    }

    /// Gives the scale's expression.
    fn scale(&mut self) -> String {
        if self.chance(10) {
            return format!("1500 + {} * p->c", self.random.i32(30..150));
        }
        let first = self.about(2500);
        self.field("s16", "scale", first);
        let law = match self.random.u32(..10) {
            ..3 => return "p->scale".to_owned(),
            3 => format!("p->scale -= {}; ", self.fraction("p->scale")),
            4 => format!("p->scale = p->scale * {} >> 8; ", self.random.i32(228..248)),
            _ => self.law("s16", "scale", 90),
        };
        self.add_laws(&law);
        "p->scale".to_owned()
    }

    /// Gives the angle's expression.
    fn angle(&mut self, name: &str) -> String {
        if self.chance(10) {
            return format!("{} * p->c", self.random.i32(40..200));
        }
        self.field("s16", name, "roll(4096)");
        let pace = self.random.i32(50..300);
        let law = self.law("s16", name, pace)
            + &if self.chance(40) { format!("p->{name} &= 0xFFF; ") } else { String::new() };
        self.add_laws(&law);
        format!("p->{name}")
    }

    /// Gives statements that call `set` with a fade from 0 to `full`, in some frames.
    fn fade(&mut self, full: i32, set: impl Fn(String) -> String) -> String {
        let (life, span) = (self.life, self.random.i32(4..=self.life / 2));
        let out = format!(
            "if (p->c >= {}) {{ {} }}\n",
            life - span,
            set(format!("{} * (p->c - {})", full / (span + 1), life - span))
        );
        match self.random.u32(..10) {
            0 | 1 => out,
            2 => format!("if (p->c < {span}) {{ {} }}\n{out}", set(format!("{full} - {} * p->c", full / span))),
            3 => set(format!("{full} * p->c / {}", life + 1)),
            4 => set(format!("{full} / p->life * p->c")),
            5 | 6 => {
                self.field(if full < 256 { "u8" } else { "s16" }, "fade", "0");
                self.thing.update += &format!("p->fade += {};\n", full / (life + 1));
                set("p->fade".to_owned())
            }
            _ => String::new(),
        }
    }

    fn sprite(&mut self, data: &str) {
        let scale = self.scale();
        let frame = match self.random.u32(..4) {
            0 => "0",
            1 => "p->c",
            2 => "p->c >> 1",
            _ => {
                let kind = self.pick(&["u8", "s16"]);
                self.field(kind, "frame", "roll(4)");
                self.thing.update += "if (++p->frame >= 12) p->frame = 0;\n";
                "p->frame"
            }
        };
        let fade = self.fade(128, |fade| format!("h->mode |= SPRITE_TINTED; set_grey(h->rgb, 128 - ({fade}));"));
        self.thing.draw += &format!(
            "billboard(&pos, {scale}, 0);\nSpriteHeader *h = sprite_begin(&{data}_sequence, {frame}, 0);\n{fade}\nsprite_end(h, CURSOR);\n"
        );
    }

    fn model(&mut self) {
        let scale = self.scale();
        let [pitch, yaw] = [("pitch", 25), ("yaw", 75)]
            .map(|(name, odds)| if self.chance(odds) { self.angle(name) } else { "0".to_owned() });
        let fade = self.fade(4096, |fade| format!("mesh_fade_to_black(h, {fade});"));
        self.thing.draw += &format!(
            "s32 size = {scale};\nplace_turned(matrix_xyz, {pitch}, {yaw}, &pos, size, size, size);\n\
             MeshHeader *h = mesh_begin(&cone, MESH_TWO_SIDED);\n{fade}\nmesh_end(h, CURSOR);\n"
        );
    }

    /// A triangle that no function of the engine draws.
    fn own_packets(&mut self) {
        let scale = self.scale();
        self.thing.draw += &format!("own_triangle(&pos, ({scale}) / 16, CURSOR);\n");
    }
}

/// A thing with a counter `c`, a `life`, and perhaps a `delay`.
pub fn thing(random: &mut Rng, data: &str, is_entry: bool, may_build_packets: bool) -> Thing {
    let (life, has_phases) = (random.i32(12..=22), random.u32(..100) < 35);
    let mut maker = Maker { random, thing: Thing::default(), life, has_phases };
    let kind = maker.pick(&["s16", "s16", "u8", "s32"]);
    maker.field(kind, "c", 0);
    let shorter = maker.pick(&["", " - roll(3)"]);
    maker.field(kind, "life", format!("{life}{shorter}"));
    let delay = maker.pick(&["0", "roll(5)"]);
    maker.field("s16", "delay", delay);
    maker.position();
    match maker.random.u32(..10) {
        0 if may_build_packets => maker.own_packets(),
        1..5 if !is_entry || maker.chance(30) => maker.model(),
        _ => maker.sprite(data),
    }
    if has_phases {
        maker.field("u8", "phase", 0);
        maker.field("s16", "wait", format!("{} + roll(3)", life / 2 - 1));
        maker.thing.update += "if (!p->phase && --p->wait == 0) p->phase = 1;\n";
    }
    for index in 0..maker.random.u32(..4) {
        let kind = maker.pick(&["s16", "u8", "s32"]);
        maker.thing.fields.push(format!("{kind} unset{index};"));
    }
    maker.random.shuffle(&mut maker.thing.fields);
    maker.thing
}

/// One task, called `name`, with the function `name_spawn(at, action)` that starts it.
fn task(random: &mut Rng, name: &str, is_first: bool) -> String {
    let has_table = random.u32(..100) < 25;
    let Thing { fields, start, update, draw } = thing(random, name, has_table, !is_first && !has_table);
    let (fields, moves_first) = (fields.join(" "), random.u32(..100) < 30);
    let paused = if random.u32(..100) < 60 { "draw_only()" } else { "0" };
    let sound = if random.u32(..100) < 20 {
        format!("if (!{paused} && p->c == 3) sound_play(&cone, 0, 0);")
    } else {
        String::new()
    };
    let (wait, draw) = (format!("if (p->delay > 0) {{ if (!{paused}) p->delay--; }} else"), format!("{{ {draw} }}"));
    let step = if moves_first {
        format!("{wait} {{ if (!{paused}) {{ {update} }} {draw} {sound} if (!{paused}) p->c++; }}")
    } else {
        format!("{wait} {{ {draw} {sound} if (!{paused}) {{ {update} p->c++; }} }}")
    };
    let add = format!("{name}_node *node = queue_add(&queue, {name}_tick); if (!node) return;");
    if !has_table {
        return format!(
            "typedef struct {{ Task task; {fields} }} {name}_node;\n\
             CODE u32 {name}_tick({name}_node *p) {{\n{step}\nreturn p->c >= p->life ? TASK_END : 0;\n}}\n\
             CODE void {name}_spawn(const Vec *at, s32 action) {{\n\
             for (s32 i = 0; i < {}; i++) {{ {add} {name}_node *p = node; {start} }}\n}}\n",
            random.u32(1..=4)
        );
    }
    let count = random.u32(4..=9);
    let (member, table, link) = match random.u32(..3) {
        0 => (format!("{name}_entry entries[{count}];"), "node->entries".to_owned(), String::new()),
        1 => ("s16 action;".to_owned(), format!("{name}_entries[node->action]"), "node->action = action;".to_owned()),
        _ => (
            format!("{name}_entry *entries;"),
            "node->entries".to_owned(),
            format!("node->entries = {name}_entries[action];"),
        ),
    };
    format!(
        "typedef struct {{ {fields} }} {name}_entry;\n{name}_entry {name}_entries[MAX_ACTIONS][{count}];\n\
         typedef struct {{ Task task; s16 age; {member} }} {name}_node;\n\
         CODE u32 {name}_tick({name}_node *node) {{\n\
         for ({name}_entry *p = {table}; p < {table} + {count}; p++) {{ if (p->c < p->life) {{ {step} }} }}\n\
         if ({paused}) return 0;\nreturn ++node->age >= 28 ? TASK_END : 0;\n}}\n\
         CODE void {name}_spawn(const Vec *at, s32 action) {{\n{add} node->age = 0; {link}\n\
         for ({name}_entry *p = {table}; p < {table} + {count}; p++) {{ {start} }}\n}}\n"
    )
}

/// The source of the effect for `seed`, whose entry point is `effect_SEED_init`. It needs `generated.h` before it.
#[allow(dead_code, reason = "the blender's tests use it")]
pub fn effect(seed: u64) -> String {
    effect_with(seed, |_, _| Vec::new())
}

/// Likewise, with more tasks. `more` is given the start of their names, and gives each one's name and source.
pub fn effect_with(seed: u64, more: impl Fn(&mut Rng, &str) -> Vec<(String, String)>) -> String {
    let (random, name) = (&mut Rng::with_seed(seed), format!("effect_{seed}"));
    let cursor = if random.u32(..100) < 20 { "frame_cursor" } else { "cursor" };
    let mut source = format!("#undef CURSOR\n#define CURSOR (&{cursor})\n");
    let (mut spawns, mut size) = (String::new(), "sizeof(Director)".to_owned());
    let own = (0..random.u32(1..=3)).map(|index| (format!("{name}_task{index}"), None));
    let others = more(&mut Rng::with_seed(!seed), &name).into_iter().map(|(name, text)| (name, Some(text)));
    for (index, (task_name, text)) in own.chain(others).enumerate() {
        source += &format!("DATA Sequence {task_name}_sequence = {{12, 1, 0x19, {}, 4}};\n", random.u32(100..300));
        source += &text.unwrap_or_else(|| task(random, &task_name, index == 0));
        source += &format!("_Static_assert(sizeof({task_name}_node) <= sizeof *pool, \"its node is too large\");\n");
        spawns += &format!("if (c == {}) {task_name}_spawn(at, action);\n", random.u32(..6));
        size = format!("max({size}, sizeof({task_name}_node))");
    }
    source
        + &format!(
            "CODE void {name}_direct(s32 c, const Vec *at, s32 action) {{\n{spawns}}}\n\
             CODE Queue *{name}_init(Cast *cast) {{ return begin(cast, {name}_direct, {size}); }}\n"
        )
}

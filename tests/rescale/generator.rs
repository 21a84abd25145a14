//! Random game-like functions. They are written from what games do, and know nothing of how constants are matched.

use fastrand::Rng;

use crate::judge::Case;

/// A statement in C, and after `|` each of its `scale` lines.
///
/// `X` is the integer field that it works on, at the offset `#X`, and `Y` and `Z` are two others. `F` and `G` are floats.
/// A number in brackets is drawn at random, and is marked for change if it has a `!`:
/// `n`, `m` and `o` are ascending durations, `r` a rate, `d` a divisor, `h` a shift, `p` a power of two, `f` a float,
/// `k` a mask and `l` a limit. `E` is an event.
const IDIOMS: &[&str] = &[
    // Timers
    "if (++X >= [n!]) { X = 0; E; } | compare_with: [n]",
    "if (X++ > [n!]) { X = 0; Y++; } | exceeds: [n]",
    "X++; if (X == [n!]) E; | compare_with: [n]",
    "if (X == [n!]) Y = Z; X++; | compare_with: [n]",
    "if (X == [n!]) Y = X; X++; | compare_with: [n]",
    "if (X < [n!]) X++; else E; | compare_with: [n]",
    "X++; if (X > [n!]) X = [n!]; | exceeds: [n] | set_to: [n]",
    "if (X >= [n!] && X < [m!]) E; X++; | compare_with: [n] | compare_with: [m]",
    "if (X < [n!]) Y += 2; else if (X < [m!]) Y -= 3; else E; X++; | compare_with: [n] | compare_with: [m]",
    "if (X < [n!]) Y = [n!] - X; X++; | compare_with: [n]",
    "if (--X <= 0) { X = [n!]; E; } | set_to: [n]",
    "if (X > 0) X--; else { X = [n!]; Y++; } | set_to: [n]",
    "if (Y & 1) X = [n!]; Z = X * 2; | set_to: [n]",
    "X = [n!]; if (Y & 2) X += Z; | set_to: [n]",
    "X = Y & 4 ? [n!] : [m!]; | set_to: [n] | set_to: [m]",
    "X = [n!] + rnd() % 7; | add: [n], as: duration",
    "if (Y & 1) ev2([n!], X); | argument: [n]",
    "X = (X + 1) % [n!]; | divide_by: [n]",
    "X++; if (X % [n!] == 0) E; | one_in: [n], as: duration",
    "if (rnd() % [n!] == 0) X++; | one_in: [n], as: duration",
    "if (rnd() % 100 < [r!]) E; | compare_with: [r], as: rate",
    // Scripts
    "if (X == [n!]) E; if (X >= [m!]) Y++; X++; | counter: #X, once: <[n]>",
    "if (X < [n!]) Y++; else if (X < [m!]) Z++; if (++X >= [o!]) X = 0; | counter: #X",
    "switch (X) { case [n!]: E; break; case [m!]: Y++; break; case [o!]: Z++; } X++; | counter: #X, once: <[n], [m], [o]>",
    "if (X == [n!] || X == [m!] || X == [o!]) E; X++; | counter: #X, once: <[n], [m], [o]>",
    "switch (X) { case 0: Y = 0; break; case K(2,8): E; break; case K(3,12): Y++; break; case K(5,20): Z++; break; \
     case K(6,24): Z = Y; } X++; | counter: #X, once: <0, 2, 3, 5, 6>",
    // Fades and angles
    "X += [r!]; | add: [r]",
    "X -= [r!]; if (X < 0) X = 0; | add: -[r]",
    "X += [r!]; if (X > [l]) X = [l]; | add: [r]",
    "if (X < [l]) X += [r!]; | add: [r]",
    "if (X > [l]) X -= [r!]; else E; | add: -[r]",
    "X = (X + [r!]) & [k]; | add: [r]",
    "X = (X - [r!]) & [k]; | add: -[r]",
    "X = (X + [r!]) % [l]; | add: [r]",
    "X += [r!]; if (X >= [l]) X -= [l]; | add: [r]",
    "X += [r!]; Y = [l] - X; | add: [r]",
    "Y = X + 3; X += [r!]; | add: [r]",
    "X += [r!]; Y = T[X & 15]; | add: [r]",
    "if (Y & 1) X = [l]; X -= [r!]; | add: -[r]",
    "if (Y & 1) X += [r!]; else X -= [r!]; | add: [r] | add: -[r]",
    // Physics
    "X += [r!]; Y += X; | add: [r]",
    "Y += X; X += [r!]; if (Y > [l]) { Y = [l]; X = -X / 2; } | add: [r]",
    "X += Y / K(1,4); | step_of: #X",
    "X -= Y / K(1,4); if (X < 0) { X = 0; Y = 0; } | step_of: #X",
    "X -= X / [d!]; | divide_by: [d]",
    "X -= X >> [h!]; | shift_by: [h]",
    "X += (Y - X) / [d!]; | divide_by: [d]",
    "X += (Y - X) >> [h!]; | shift_by: [h]",
    "{ int d = (Y - X) / [d!]; if (d) X += d; else X = Y; } | divide_by: [d]",
    "F += [f!]; | add: [f]",
    "F -= [f!]; if (F < 0) F = 0; | add: -[f]",
    "F += G * [f!]; | multiply_by: [f]",
    "F += G * K(1.0f,0.25f); if (F > [l]) G = -G; | step_of: #F",
    "F = fminf(F + [f!], [l]); | add: [f]",
    "F += X & 1 ? [f!] : 0.125f; | add: [f]",
    "F += 1; if (F >= [n!]) { F = 0; E; } | compare_with: [n]",
    // Animation
    "X++; Y = X / [d!]; | divide_by: [d]",
    "Y = X / [d!] % 6; X++; | divide_by: [d]",
    "X++; Y = T[X / [d!] & 15]; | divide_by: [d]",
    "{ int k = X / [d!]; if (k >= 6) X = 0; else Y = k; X++; } | divide_by: [d]",
    "X++; Y = X * 255 / [d!]; | divide_by: [d]",
    "X++; Y = X >> [h!] & 7; | shift_by: [h]",
    "{ int k = X >> [h!]; Y = k; if (k == 3) E; X++; } | shift_by: [h]",
    "X++; Y = X * [r!]; | multiply_by: [r]",
    "Y = [l] - X * [r!]; X++; | multiply_by: [r]",
    "Y = X * [p!] + 5; X++; | multiply_by: [p]",
    "Y = X * [r!] & [k]; X++; | multiply_by: [r]",
    "ev(X * [p!] & 4095); X++; | multiply_by: [p]",
    "{ int k = X * [r!]; Y = k > 255 ? 255 : k; X++; } | multiply_by: [r]",
];

/// Fields and their offsets. `int` is the most common type, as it is in games.
const INTEGERS: [(&str, u32); 10] =
    [("a", 0), ("b", 4), ("c", 8), ("d", 12), ("t", 16), ("u", 18), ("v", 20), ("p", 24), ("q", 25), ("ua", 104)];
const FLOATS: [(&str, u32); 3] = [("f", 28), ("g", 32), ("h", 36)];

/// One marked statement among up to three others, which work on any fields, its own included.
pub fn case(seed: u64) -> Case {
    let mut random = Rng::with_seed(seed);
    let mut used = Vec::new();
    let (marked, lines) = statement(&mut random, &mut used, true);
    let mut statements = vec![marked];
    for _ in 0..random.usize(..4) {
        let (other, _) = statement(&mut random, &mut used, false);
        statements.insert(random.usize(..=statements.len()), other);
    }
    Case { name: format!("seed {seed}"), body: statements.join(" "), lines }
}

fn statement(random: &mut Rng, used: &mut Vec<u32>, is_marked: bool) -> (String, Vec<String>) {
    // A line that names a field takes in every step or test of it, so the marked statement has that field to itself.
    const TAKEN: u32 = 1 << 20;
    let mut text = random.choice(IDIOMS).unwrap().to_string();
    let free = |fields: &[(&'static str, u32)]| -> Vec<_> {
        fields.iter().copied().filter(|field| !used.contains(&(TAKEN + field.1))).collect()
    };
    let (mut integers, mut floats) = (free(&INTEGERS), free(&FLOATS));
    random.shuffle(&mut integers);
    random.shuffle(&mut floats);
    for (letter, (name, offset)) in "XYZ".chars().zip(integers).chain("FG".chars().zip(floats)) {
        used.extend((is_marked && text.contains(&format!("#{letter}"))).then_some(TAKEN + offset));
        text = text.replace(&format!("#{letter}"), &offset.to_string()).replace(letter, &format!("s->{name}"));
    }
    text = text.replace('E', &format!("ev({})", 1000 + random.u32(..1000)));

    // Numbers are not used twice, or a line would need narrowing.
    let mut draw = |options: &mut dyn Iterator<Item = u32>| {
        let options: Vec<u32> = options.collect();
        let fresh: Vec<u32> = options.iter().copied().filter(|it| !used.contains(it)).collect();
        let number = random.choice(if fresh.is_empty() { options } else { fresh }).unwrap();
        used.push(number);
        number
    };
    for letter in "nmordhpfkl".chars() {
        let (plain, marked) = (format!("[{letter}]"), format!("[{letter}!]"));
        if !text.contains(&plain) && !text.contains(&marked) {
            continue;
        }
        let number = match letter {
            'n' => draw(&mut (8..25)),
            'm' => draw(&mut (25..45)),
            'o' => draw(&mut (45..63)),
            'r' => draw(&mut (2..16).map(|it| 4 * it)),
            'd' => draw(&mut (3..21)),
            'h' => draw(&mut (1..6)),
            'p' => draw(&mut (3..8).map(|it| 1 << it)),
            'f' => draw(&mut (3..12).step_by(2)),
            'k' => draw(&mut [255, 1023, 4095].into_iter()),
            _ => draw(&mut [100, 127, 180, 200, 240].into_iter()),
        };
        let [old, new] = match letter {
            'f' => [2.0, 8.0].map(|over| (f64::from(number) / over).to_string()),
            'h' => [number, number + 2].map(|it| it.to_string()),
            'r' | 'p' => [number, number / 4].map(|it| it.to_string()),
            _ => [number, number * 4].map(|it| it.to_string()),
        };
        let suffix = if letter == 'f' { "f" } else { "" };
        text = text.replace(&marked, &format!("K({old}{suffix},{new}{suffix})")).replace(&plain, &old);
    }

    let (body, lines) = text.split_at(text.rfind(['}', ';']).unwrap() + 1);
    let mut body = if is_marked { body.to_owned() } else { body.replace("K(", "OLD(") };
    while let Some((before, rest)) = body.split_once("OLD(") {
        let (pair, after) = rest.split_once(')').unwrap();
        body = format!("{before}{}{after}", pair.split(',').next().unwrap());
    }
    if random.u32(..6) == 0 {
        body = format!("if (s->w & {}) {{ {body} }}", 1 << random.u32(..3));
    }
    (body, lines.split(" | ").skip(1).map(|line| line.replace('<', "[").replace('>', "]")).collect())
}

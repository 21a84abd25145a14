//! Blending from behind, on small games that move and then draw. The expected lines are worked out from the games.

use crate::game::Game;
use crate::support::VARIANTS;

/// A game of `PASSES` passes, with `world`'s `update` and `draw`.
fn game(world: &str, variant: &str) -> Game {
    let around = "
        volatile int waits;
        void limit(void) { waits++; }
        void pass(void) { update(); draw(); printf(\"\\n\"); limit(); waits++; }
        int main(void) { for (int i = 0; i < PASSES; i++) pass(); return 0; }";
    Game::new(&format!("int frame;\n{world}\n{around}"), variant)
}

fn rule(blend: &str) -> String {
    format!(
        "source_fps: 30\npacer: {{ loop: pass, limiter: limit }}\npacing:
        - {{ name: logic, function: update, skip: true }}
        - {{ name: picture, function: draw, blend: {{ {blend} }} }}"
    )
}

#[test]
fn floats_and_angles_come_from_the_last_frame_and_are_put_back_exactly() {
    let world = r#"
        #define PASSES 12
        float x, yaw = 6.0f; double depth; int degrees = 330; unsigned char facing = 200; short table_angle = 4000;
        void update(void) {
            printf("[%08X %.17g] ", *(unsigned *)&x, depth);
            x += 0.1f, depth -= 1.0 / 3;
            yaw = frame == 1 ? 0.2f : yaw;
            degrees = (degrees + 20) % 360, facing += 40, table_angle = (table_angle + 64) & 4095;
            frame++;
        }
        void draw(void) { printf("%.3f %.4f %.3f %d %d %d", x, depth, yaw, degrees, facing, table_angle); }"#;
    let blend = "behind: true, fields: [{ at: x, type: f32 }, { at: depth, type: f64 }, \
        { at: yaw, type: f32, turn: 6.2831853 }, { at: degrees, type: i32, turn: 360 }, \
        { at: facing, type: u8, turn: 256 }, { at: table_angle, type: i16, turn: 4096 }]";
    for variant in VARIANTS {
        let game = game(world, variant);
        let lines = game.play(120, &[&rule(blend)]);
        let drawn: Vec<_> = lines.iter().map(|line| line.rsplit("] ").next().unwrap()).collect();
        let wanted = [
            "0.100 -0.3333 6.000 350 240 4064",
            "0.125 -0.4167 -0.162 355 250 4080",
            "0.150 -0.5000 -0.042 0 4 0",
            "0.175 -0.5833 0.079 5 14 16",
            "0.200 -0.6667 0.200 10 24 32",
            "0.225 -0.7500 0.200 15 34 48",
        ];
        assert_eq!(drawn[3..9], wanted, "{variant}");
        let seen = |lines: Vec<&str>| {
            lines.iter().filter_map(|line| Some(line.split_once(']')?.0.to_owned())).collect::<Vec<_>>()
        };
        let stock = crate::play(game.stock.bytes(), "");
        assert_eq!(seen(lines.iter().map(String::as_str).collect()), seen(stock.lines().take(3).collect()));
    }
}

#[test]
fn a_float_that_is_not_finite_or_jumps_is_not_blended() {
    let world = r#"
        #define PASSES 14
        unsigned bits[] = {0x3F800000, 0x7F800000, 0x3F800000, 0x7FC00001, 0x40000000, 0x42C80000, 0x42CC0000}, x;
        void update(void) { x = bits[frame++]; }
        void draw(void) { printf("%08X", x); }"#;
    let lines =
        game(world, VARIANTS[0]).play(60, &[&rule("behind: true, fields: [{ at: x, type: f32, cut_over: 2.5 }]")]);
    let firsts: Vec<_> = lines.iter().step_by(2).collect();
    assert_eq!(firsts, ["3F800000", "7F800000", "3F800000", "7FC00001", "40000000", "42C80000", "42CA0000"]);
}

const POOL: &str = r#"
    #define PASSES 10
    typedef struct Thing { struct Thing *next; int serial, x; } Thing;
    Thing first[3], second[3], *table, *head;
    int count;
    void update(void) {
        if (frame == 0) table = first, count = 2, first[0] = (Thing){0, 1, 0}, first[1] = (Thing){0, 2, 100};
        if (frame == 2) table[0] = (Thing){0, 3, 30};                   /* a slot is used again */
        if (frame == 3) second[0] = table[1], second[1] = table[0], second[2] = (Thing){0, 4, 200}, table = second, count = 3;
        if (frame == 4) table[0] = table[--count];                      /* the last fills a gap */
        head = count ? table : 0;
        for (int i = 0; i < count; i++) table[i].x += 10, table[i].next = i + 1 < count ? &table[i + 1] : 0;
        frame++;
    }
    void draw(void) { for (int i = 0; i < count; i++) printf("%d:%d ", table[i].serial, table[i].x); }"#;

#[test]
fn objects_are_followed_by_their_identity_through_tables_and_lists() {
    let wanted = ["1:10 2:110", "1:15 2:115", "3:40 2:125", "2:135 3:45 4:210", "4:215 3:55"];
    for objects in ["{ at: '[table]', count: '[count]', stride: 12 }", "{ at: '[head]', next: '[it]' }"] {
        let blend = format!("behind: true, objects: {objects}, id: '[it + 4]', fields: [{{ at: it + 8, type: i32 }}]");
        for variant in VARIANTS {
            let lines = game(POOL, variant).play(60, &[&rule(&blend)]);
            assert_eq!(lines.iter().step_by(2).collect::<Vec<_>>(), wanted, "{objects} on {variant}");
            assert_eq!(lines[9], "4:220 3:60");
        }
    }
}

#[test]
fn a_list_that_runs_in_a_circle_or_into_nowhere_leaves_the_game_as_it_was() {
    let world = r#"
        #define PASSES 8
        struct { void *next; int x; } thing;
        void update(void) { thing.x += 10; thing.next = frame++ < 2 ? (void *)&thing : (void *)16; }
        void draw(void) { printf("%d", thing.x); }"#;
    let blend = "behind: true, objects: { at: thing, next: '[it]' }, fields: [{ at: it + 4, type: i32 }]";
    assert_eq!(game(world, VARIANTS[0]).play(60, &[&rule(blend)]), ["10", "10", "15", "20", "30", "30", "40", "40"]);
}

#[test]
fn a_game_that_draws_first_gets_floats_and_identities_too() {
    let world = r#"
        #define PASSES 6
        struct { int serial; float x; } thing;
        void draw(void) { printf("%d:%.1f", thing.serial, thing.x); }
        void step(void) { thing.x += 1; if (++frame == 2) thing.serial++, thing.x = 7; }"#;
    let game = Game::new(
        &format!(
            "int frame; volatile int waits;\n{world}\nvoid limit(void) {{ waits++; }}
        void pass(void) {{ draw(); printf(\"\\n\"); step(); limit(); waits++; }}
        int main(void) {{ for (int i = 0; i < PASSES; i++) pass(); return 0; }}"
        ),
        VARIANTS[0],
    );
    let blend = "objects: { at: thing }, id: '[it]', fields: [{ at: it + 4, type: f32 }]";
    let lines = game.play(60, &[&rule(blend).replace("update", "step")]);
    assert_eq!(lines, ["0:0.0", "0:0.5", "0:1.0", "1:7.0", "1:7.0", "1:7.5"]);
}

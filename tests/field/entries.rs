//! Several pacers, loops with no function for a pass, latches, and tables that are held.

use crate::game::Game;
use crate::support::VARIANTS;

const TWO_LOOPS: &str = r#"
    volatile int waits;
    void limit(void) { waits++; }
    void shared(void) { printf("s"); }
    void fight(void) { printf("F"); }
    void walk(void) { printf("W"); }
    void battle(void) { fight(); shared(); printf("."); limit(); waits++; }
    void town(void) { walk(); shared(); printf(","); limit(); waits++; }
    int main(void) {
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < 5; i++) battle();
            for (int i = 0; i < 3; i++) town();
            shared(), printf(" %d\n", waits);
        }
        return 0;
    }"#;
const BATTLE: &str = "name: in-battle\nsource_fps: 15\npacer: { loop: battle, limiter: limit }
pacing: [{ name: a, function: fight, skip: true }, { name: b, function: shared, when: not due(30), skip: true }]";
const TOWN: &str = "name: in-town\nsource_fps: 30\npacer: { loop: town, limiter: limit }";
const WALKING: &str = "source_fps: 30\npacing: [{ name: c, function: walk, skip: true }]";

#[test]
fn each_pacer_has_its_own_rate_and_entries_and_starts_on_a_real_tick() {
    for variant in VARIANTS {
        let lines = Game::new(TWO_LOOPS, variant).play(60, &[BATTLE, TOWN, WALKING]);
        assert_eq!(lines, ["Fs..s..Fs.Ws,s,Ws,s 8", "Fs..s..Fs.Ws,s,Ws,s 16"], "{variant}");
    }
}

#[test]
fn entries_that_fit_two_pacers_must_say_which() {
    let (game, battle) = (Game::new(TWO_LOOPS, VARIANTS[0]), BATTLE.replace("source_fps: 15", "source_fps: 30"));
    let error = quarterstep::planner::check(&game.rules(60, &[&battle, TOWN, WALKING]).unwrap()).unwrap_err();
    assert!(error.message.contains("could go by the pacer of `in-battle` or of `in-town`"), "{error}");
    let lines = game.play(60, &[&battle, TOWN, &format!("{WALKING}\nneeds: [in-town]")]);
    assert_eq!(lines[0], "Fs..Fs..Fs.Ws,s,Ws,s 8");
}

/// Its count of frames is a local, and two of its statements are in line.
const ENDLESS: &str = r#"
    volatile int waits, x, slow;
    void limit(void) { waits++; }
    void begin(void) { printf("["); }
    void draw(int frame) { printf("%d:%d]", frame, x); }
    void play(int frames) {
        for (volatile int frame = 0; frame < frames;) {
            begin();
            x += 10;
            frame++;
            draw(frame);
            limit();
        }
    }
    int main(void) {
        play(2), printf("\n"), play(2), printf("\n"), slow = 1, play(2), printf(" %d\n", waits);
        return 0;
    }"#;

#[test]
fn a_function_that_makes_many_passes_is_paced_and_its_own_statements_are_skipped() {
    for variant in VARIANTS {
        let game = Game::new(ENDLESS, variant);
        let function = quarterstep::x86::function::Function::at(&game.stock, game.program.symbol("play")).unwrap();
        let from = game.calls("play", "begin")[0] + 5;
        // The statements end with the store of `frame`, which is the last write to the stack before it is passed on.
        let stores = function.instructions.iter().filter(|it| it.ip32() >= from.0).take_while(|it| !it.is_call_near());
        let changes_memory = |it: &&iced_x86::Instruction| {
            it.op0_kind() == iced_x86::OpKind::Memory && it.stack_pointer_increment() == 0
        };
        let to = stores.filter(changes_memory).nth(1).unwrap().next_ip32();
        let rule = format!(
            "source_fps: 30\npacer: {{ in: play, limiter: limit, if: 'not [slow]' }}
pacing: [{{ name: update, code: {{ from: {from}, to: {to:#X} }}, skip: true }}]"
        );
        assert_eq!(
            game.play(90, &[&rule]),
            ["[1:10][1:10][1:10][2:20]", "[1:30][1:30][1:30][2:40]", "[1:50][2:60] 2"],
            "{variant}"
        );
    }
}

/// Key 1 of pad 0 is pressed on pass 1 and key 2 on pass 2, key 4 of pad 1 on pass 3, and so on.
const PADS: &str = r#"
    volatile int waits, number;
    unsigned char keys[2];
    int presses[][2] = {{0, 0}, {1, 0}, {2, 0}, {0, 4}, {8, 0}, {0, 0}, {0, 0}, {0, 16}, {0, 0}, {0, 0}, {0, 0}, {0, 0}, {0, 0}};
    void limit(void) { waits++; }
    int pressed(int pad) { return presses[number][pad]; }
    void poll(void) { keys[0] = presses[number][0], keys[1] = presses[number][1]; }
    void logic(void) { printf("%d,%d/%d,%d ", pressed(0), pressed(1), keys[0], keys[1]); }
    void pass(void) {
        poll();
        if (pressed(0) | pressed(1) | keys[0] | keys[1]) printf("!");
        logic(), limit(), number++;
    }
    int main(void) { while (number < 13) pass(); return 0; }"#;

#[test]
fn a_press_on_any_tick_reaches_the_next_frame_once() {
    let rule = "source_fps: 15\npacer: { loop: pass, limiter: limit }\npacing:
        - { name: logic, function: logic, skip: true }
        - { name: result, function: pressed, latch: { by: arg0 } }
        - { name: memory, function: poll, latch: { memory: [{ at: keys, size: 2 }] } }";
    for variant in VARIANTS {
        let lines = Game::new(PADS, variant).play(60, &[rule]);
        assert_eq!(lines, ["0,0/0,0 !11,4/11,4 !0,16/0,16 0,0/0,0"], "{variant}");
    }
}

#[test]
fn a_table_whose_rows_are_counted_in_the_game_is_held_however_long_it_is() {
    let source = r#"
        volatile int waits, count;
        int ages[3000][2];
        void limit(void) { waits++; }
        void draw(void) { for (int i = 0; i < 3000; i++) ages[i][0]++, ages[i][1]++; }
        void pass(void) { draw(); limit(); waits++; }
        int main(void) {
            for (int i = 0; i < 6; i++) count = i < 2 ? 2000 : i < 4 ? -1 : 2, pass();
            printf("%d %d %d %d %d", ages[0][0], ages[0][1], ages[2][0], ages[1999][0], ages[2000][0]);
            return 0;
        }"#;
    let rule = "source_fps: 30\npacer: { loop: pass, limiter: limit }
pacing: [{ name: ages, function: draw, hold: [{ at: ages, size: 4, rows: '[count]', stride: 8 }] }]";
    assert_eq!(Game::new(source, VARIANTS[0]).play(60, &[rule]), ["4 6 5 5 6"]);
}

/// It spins on the clock.
const SPINNING: &str = r#"
    __declspec(dllimport) unsigned __stdcall GetTickCount(void);
    volatile int slow, spins;
    void update(void) { printf("U"); }
    void drawn(void) { printf("d"); }
    void waited(void) { printf("."); }
    void play(void) {
        for (volatile int pass = 0; pass < 4; pass++) {
            update();
            drawn();
            for (unsigned start = GetTickCount(); GetTickCount() - start < 33;) spins++;
            waited();
        }
    }
    int main(void) {
        play(), printf(" %d\n", spins), slow = 1, play(), printf(" %d\n", spins > 0);
        return 0;
    }"#;

#[test]
fn a_wait_that_is_part_of_the_loop_is_replaced() {
    for variant in VARIANTS {
        let game = Game::new(SPINNING, variant);
        let (from, to) = (game.calls("play", "drawn")[0] + 5, game.calls("play", "waited")[0]);
        let rule = format!(
            "source_fps: 30\npacer: {{ in: play, limiter: {from}, resumes_at: {to}, if: 'not [slow]' }}
pacing: [{{ name: logic, function: update, skip: true }}]"
        );
        assert_eq!(game.play(60, &[&rule]), ["Ud.d.Ud.d. 0", "Ud.Ud.Ud.Ud. 1"], "{variant}");
        let astray = rule.replace(&to.to_string(), &(to + 1).to_string());
        let error =
            quarterstep::planner::plan(&game.rules(60, &[&astray]).unwrap(), &game.stock).map(drop).unwrap_err();
        assert!(error.message.contains("does not lead to an instruction"), "{error}");
    }
}

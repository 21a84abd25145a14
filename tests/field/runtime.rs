//! The emulator's C runtime answers as Wine's does, and a harness is told of all the imports that it lacks.

use std::cell::RefCell;

use quarterstep::Va;
use quarterstep::emulator::{Machine, system};
use quarterstep::verify::{Options, verify};

use crate::game::Game;
use crate::support::VARIANTS;

const CALLS: &str = r#"
    typedef unsigned size;
    int sprintf(char *, const char *, ...), _snprintf(char *, size, const char *, ...), puts(const char *);
    int vsprintf(char *, const char *, __builtin_va_list), rand(void), atoi(const char *), abs(int), toupper(int), isdigit(int);
    int strcmp(const char *, const char *), strncmp(const char *, const char *, size), _stricmp(const char *, const char *);
    int memcmp(const void *, const void *, size);
    char *strcpy(char *, const char *), *strncpy(char *, const char *, size), *strcat(char *, const char *), *_strdup(const char *);
    char *strncat(char *, const char *, size), *strchr(const char *, int), *strrchr(const char *, int), *strstr(const char *, const char *);
    void *malloc(size), *calloc(size, size), *realloc(void *, size), *memmove(void *, const void *, size), *memset(void *, int, size);
    void free(void *), srand(unsigned), qsort(void *, size, size, int (*)(const void *, const void *));
    size strlen(const char *);
    __declspec(dllimport) double acos(double), tan(double), tanh(double), log10(double), atof(const char *), _hypot(double, double);
    __declspec(dllimport) void _CIpow(void), _CIfmod(void), _CIsqrt(void), _ftol(void);
    long strtol(const char *, char **, int);
    char **localeconv(void);
    size wcslen(const unsigned short *);
    __declspec(dllimport) extern int __mb_cur_max;
    __declspec(dllimport) int __stdcall MultiByteToWideChar(int, int, const char *, int, unsigned short *, int);
    char line[200];
    #define SAY(...) sprintf(line, __VA_ARGS__), puts(line)
    int descending(const void *a, const void *b) { return *(const short *)b - *(const short *)a; }
    void say(const char *format, ...) {
        __builtin_va_list values;
        __builtin_va_start(values, format);
        vsprintf(line, format, values), puts(line);
    }
    double on_x87(void (*helper)(void), double x, double y) {
        __asm__ volatile("call *%2" : "+t"(y) : "u"(x), "S"(helper) : "st(1)", "eax", "ecx", "edx");
        return y;
    }
    int truncated(double x) {
        int result;
        __asm__ volatile("call *%2" : "=a"(result) : "t"(x), "S"(_ftol) : "st", "ecx", "edx");
        return result;
    }
    int main(void) {
        SAY("%d|%5d|%-5d|%05d|%+d|% d|%.3d|%u|%x|%08X|%o|%c|%%|%I64d", -7, 42, 42, -42, 3, 3, 5, -1, 255, 0xBEEF, 8, 'q', -5000000000LL);
        SAY("%s|%8s|%-8s|%.2s|%*d|%f|%.1f|%7.2f|%ld", "a", "right", "left", "cut", 4, 9, 1.5, -0.26, 3.14159, 12L);
        say("%d and %s", 1, "two");
        char small[8] = "-------", text[32];
        _snprintf(small, 4, "%d", 123456), puts(small);
        int first = rand(), second = rand();
        srand(77), SAY("%d %d %d", first, second, rand());
        strcpy(text, "Hello"), strcat(text, ", "), strncat(text, "world wide", 5), memmove(text + 1, text, 4), puts(text);
        strncpy(small, "ab", 6), SAY("%d %d %d", strlen(small), small[5], small[6]);
        SAY("%d %d %d %d", strchr(text, 'l') - text, strrchr(text, 'l') - text, strstr(text, "wor") - text, !strchr(text, 'z'));
        SAY("%d %d %d %d", strcmp("a", "b") < 0, strncmp("abc", "abd", 2), _stricmp("ABC", "abc"), memcmp("b", "a", 1) > 0);
        SAY("%d %d %c %d %.2f", atoi("  -12x"), abs(-3), toupper('a'), !!isdigit('7'), atof(" 2.5e1m"));
        char *end, *hex = " -0x1Fz";
        unsigned short wide[8];
        long parsed = strtol(hex, &end, 0);
        SAY("%d %d %d %d", parsed, end - hex, strtol("017", 0, 0), strtol("z", 0, 36));
        int converted = MultiByteToWideChar(0, 0, "wide", -1, wide, 8);
        SAY("%d %d %c %d '%s' '%s'", converted, wcslen(wide), wide[3], __mb_cur_max, localeconv()[0], localeconv()[1]);
        int *numbers = calloc(4, 4), *other = memset(malloc(16), 1, 16);
        numbers[3] = 9, numbers = realloc(numbers, 4000), free(0);
        SAY("%d %d %x %s", numbers[0], numbers[3], other[3], _strdup("copy"));
        short scores[] = {3, 9, -1, 7, 3, 12};
        qsort(scores, 6, 2, descending), SAY("%d %d %d %d %d %d", scores[0], scores[1], scores[2], scores[3], scores[4], scores[5]);
        SAY("%f %f %f %f %f", acos(0.25), tan(1), tanh(0.5), log10(50), _hypot(3, 5));
        SAY("%f %f %d", on_x87(_CIpow, 2, 0.5), on_x87(_CIfmod, 7.5, 2), truncated(-2.75));
        return 0;
    }"#;

#[test]
fn the_c_runtime_answers_as_the_real_one_does() {
    for variant in [VARIANTS[0], VARIANTS[3]] {
        let (game, printed) = (Game::new(CALLS, variant), RefCell::new(String::new()));
        let mut machine = Machine::new(&game.stock).unwrap();
        system::install(&mut machine).unwrap();
        machine.stub_import("puts", 0, |machine| {
            let start = Va(machine.argument(0)?);
            let bytes = (0..).map(|index| machine.read(start + index, 1).unwrap()[0]).take_while(|&byte| byte != 0);
            printed.borrow_mut().extend(bytes.chain([b'\n']).map(char::from));
            Ok(0)
        });
        machine.call(game.program.symbol("main"), &[]).unwrap();
        assert_eq!(*printed.borrow(), crate::play(game.stock.bytes(), ""), "{variant}");
    }
}

const NEEDY: &str = r#"
    #define WINDOWS __declspec(dllimport) int __stdcall
    WINDOWS Beep(int, int), GetVersion(void), GetACP(void), GetOEMCP(void), GetSystemDefaultLCID(void), IsDebuggerPresent(void);
    void *malloc(unsigned), free(void *);
    volatile int x, waits;
    void limit(void) { waits = 0; }
    void rarely(void) { x += GetVersion(); }
    void by_pointer(void) { x += GetACP(); }
    void (*volatile handlers[])(void) = {rarely, by_pointer};
    void stubbed(void) { x += GetOEMCP(); }
    void update(void) { x++; Beep(1, 2); stubbed(); if (x > 1000) handlers[x & 1](); }
    void draw(void) { int *first = malloc(20), *second = malloc(20); *first = *second = x; free(first), free(second); }
    void play(void) { for (int i = 0; i < 100; i++) update(), draw(), limit(); }
    int main(void) { play(); return IsDebuggerPresent(); }"#;

fn summary(imports: &str) -> String {
    let rule = format!(
        "name: needy\nsource_fps: 30\nprofile: {{}}\npacer: {{ in: play, limiter: limit }}
pacing: [{{ name: logic, function: update, skip: true }}]
harness:
  scenarios: {{ level: {{ frames: 40 }} }}
  start: [enter(play), resume(update)]
  tick: [resume(update)]
  functions: {{ stubbed: {{ returns: 0 }} }}
  imports: {{ {imports} }}"
    );
    let game = Game::new(NEEDY, VARIANTS[0]);
    let rules = game.rules(60, &[&rule]).unwrap();
    let patched = quarterstep::pe::Image::parse(crate::patch(&game.stock, &rules)).unwrap();
    let outcome = verify(&rules, &game.stock, &patched, &Options::default()).unwrap().effects.remove(0);
    format!("{:?} at {:.0?}: {}", outcome.status, outcome.paced_fps, outcome.could_not_verify.unwrap_or_default())
}

#[test]
fn every_import_that_the_harness_may_reach_is_named_at_once() {
    let text = summary("");
    assert!(
        text.contains("the import Beep, which has no stub") && text.ends_with("none either: GetACP, GetVersion"),
        "{text}"
    );
}

#[test]
fn a_loop_is_resumed_for_each_tick_and_a_draw_may_borrow_memory() {
    assert_eq!(summary("Beep: { pops: 8 }"), "Passed at Some(60): ");
}

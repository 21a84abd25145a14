//! The patched game plays the same game under a real loader.

use std::fs;

use crate::support::{check_structure, compile_c, run, wine};
use crate::{Arena, SCENES, SOURCE_FPS, play, sweep};

/// Loads the file named by `GAME` as a library, which moves it because its base is taken, and starts it.
const LOADER: &str = r#"
char *getenv(const char *);
int atoi(const char *);
__declspec(dllimport) char *__stdcall LoadLibraryA(const char *);
int main(void) {
    ((void (*)(void))(LoadLibraryA(getenv("GAME")) + atoi(getenv("ENTRY"))))();
    return 1;
}
"#;

/// A run's events and frames, its number of pictures, and its milliseconds.
fn split(output: &str) -> (&str, usize, usize) {
    let (trace, done) = output.rsplit_once("done pictures=").unwrap();
    let (pictures, ms) = done.trim().split_once(" ms=").unwrap();
    (trace, pictures.parse().unwrap(), ms.parse().unwrap())
}

#[test]
fn every_scene_prints_the_stock_trace_in_the_same_time() {
    for (variant, fps) in sweep() {
        let arena = Arena::new(variant);
        let patched = arena.patch(fps);
        check_structure(&fs::read(&patched).unwrap());
        for (scene, frames) in SCENES {
            let (stock, patched) = (play(&arena.stock, scene, &[]), play(&patched, scene, &[]));
            let ((expected, _, stock_ms), (trace, pictures, ms)) = (split(&stock), split(&patched));
            // Each frame's line holds both generators' states and call counts.
            assert_eq!(expected.matches(" battle=").count(), frames);
            assert_eq!(trace, expected, "{variant} {scene} at {fps}");
            // The game ends on the first tick of its last frame.
            assert_eq!(pictures, (frames - 1) * fps / SOURCE_FPS + 1);
            assert!((0..=1000 / SOURCE_FPS).contains(&(stock_ms - ms)), "{ms} ms for {stock_ms}");
        }
    }
}

#[test]
fn it_shows_the_same_pictures_at_another_base() {
    for (variant, fps) in sweep() {
        let arena = Arena::new(variant);
        let patched = arena.patch(fps);
        // Marked as a DLL with no entry point, it has its imports bound and is not started.
        let mut bytes = fs::read(&patched).unwrap();
        let nt = usize::from(bytes[0x3C]);
        bytes[nt + 0x17] |= 0x20;
        let entry = u32::from_le_bytes(std::mem::take(bytes[nt + 0x28..].first_chunk_mut().unwrap()));
        let library = patched.with_extension("dll");
        fs::write(&library, bytes).unwrap();

        for (scene, frames) in [("boss", "220"), ("sword", "60"), ("fireflies", "20")] {
            let options = ["--pictures", "--frames", frames];
            let mut loader = wine(compile_c(LOADER, "gcc-size").exe);
            loader.env("GAME", &library).env("ENTRY", entry.to_string());
            let moved = run(loader.args([scene, "--fast", "--base"]).args(options));
            let (base, rest) = moved.split_once('\n').unwrap();
            assert!(base.starts_with("base ") && base != "base 00400000", "{base}");
            assert!(rest == play(&patched, scene, &options), "{variant} {scene} at {fps}");
        }
    }
}

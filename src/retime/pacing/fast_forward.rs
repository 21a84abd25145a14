//! Adds `patches/fast_forward.asm` to a plan: the key at which the pacer leaves out the ticks between frames.

use super::writer::listed;
use crate::plan::Builder;
use crate::rules::{Names, RuleSet};
use crate::{Error, Result};

const SOURCE: &str = include_str!("../../../patches/fast_forward.asm");
const USER32: [&str; 3] = ["GetAsyncKeyState", "GetForegroundWindow", "GetWindowThreadProcessId"];
/// Where a thread's block holds its process's ID.
const PROCESS_ID: u32 = 0x20;
const MAX_SPEED: u32 = 4;

/// How many times faster the game runs while the key is held. A pass is never shorter than a tick.
pub fn speed(ratio: u32) -> u32 {
    ratio.min(MAX_SPEED)
}

/// Adds `qs_is_key_held`.
pub fn plan(rules: &RuleSet, ratio: u32, builder: &mut Builder<'_>) -> Result<()> {
    let Some((rule, key)) = rules.fast_forward() else {
        return builder.add_text(&Names::default(), "qs_is_key_held:\nxor eax, eax\nret");
    };
    builder.begin(&rule.name, "fast-forward", &key.origin);
    builder.explain(format!(
        "while {key} is held and the game has the focus, each pass is a whole frame, at {} times the speed",
        speed(ratio)
    ));
    let mut glue = builder.import_thunks("kernel32.dll", &["GetModuleHandleA", "GetProcAddress"]);
    for name in ["user32"].iter().chain(&USER32) {
        glue += &format!("qs_{name}_name:\ndb {}, 0\n", listed(name.bytes().map(u32::from)));
    }
    let constants = Names::default().with_numbers([("KEY", key.parsed.0.into()), ("PROCESS_ID", PROCESS_ID)]);
    [SOURCE, &glue].into_iter().try_for_each(|text| builder.add_text(&constants, text))
}

/// Refuses a key in a set of rules that has no pacer.
pub fn refuse_any(rules: &RuleSet) -> Result<()> {
    rules.fast_forward().into_iter().try_for_each(|(_, key)| {
        let error = Error::invalid("`fast_forward` needs a `pacer` to leave out the ticks");
        Err(key.blame(error.help("add one, or pass the rule that has it to --rules as well")))
    })
}

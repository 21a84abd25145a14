//! Adds `patches/recovery.asm` to a plan, so that a rule whose code faults is dropped and the game goes on.

use crate::Result;
use crate::plan::Builder;
use crate::rules::Names;

const SOURCE: &str = include_str!("../../patches/recovery.asm");
const ROUTINE: &str = "qs_guarded";
/// The file that faults are noted in.
pub const LOG_NAME: &str = "quarterstep-faults.log";
/// It takes the date and time, the rule, and the fault's code and address.
const LOG_FORMAT: &str =
    "%04u-%02u-%02u %02u:%02u:%02u the rule `%s` faulted (code 0x%X) at 0x%X, and the game goes on without it\r\n";
/// `wsprintfA` writes no more than this.
const MAX_LINE: u32 = 1025;
const MAX_NAME: usize = 200;
/// In UTF-16 units.
const MAX_PATH_LENGTH: u32 = 0x8000;

const KERNEL32: [&str; 7] = [
    "AddVectoredExceptionHandler",
    "CloseHandle",
    "CreateFileW",
    "GetLocalTime",
    "GetModuleFileNameW",
    "GetTempPathW",
    "WriteFile",
];
const CONSTANTS: [(&str, u32); 18] = [
    ("BACKSLASH", b'\\' as u32),
    ("BREAKPOINT", 0x8000_0003),
    ("CONTEXT_EAX", 0xB0),
    ("CONTEXT_EDI", 0x9C),
    ("CONTEXT_EIP", 0xB8),
    ("CONTEXT_ESI", 0xA0),
    ("CONTEXT_ESP", 0xC4),
    ("CONTINUE_EXECUTION", u32::MAX),
    ("FILE_APPEND_DATA", 4),
    ("FILE_SHARE_ALL", 7),
    ("FIRST_ERROR", 0xC000_0000),
    ("HANDLER_CHAIN", 0),
    ("MAX_PATH_LENGTH", MAX_PATH_LENGTH),
    ("OPEN_ALWAYS", 4),
    ("PAST_ERRORS", 0xE000_0000),
    ("Rule", 4),
    ("Rule.dropped", 0),
    ("THREAD_ID", 0x24),
];

/// The label of what `qs_guarded` knows of the rule `name`. The dword there is 1 once the rule has faulted.
pub fn record_of(name: &str) -> String {
    let spelt = |c: char| if c.is_ascii_alphanumeric() { c.to_string() } else { format!("_{:X}_", u32::from(c)) };
    format!("qs_rule__{}", name.chars().map(spelt).collect::<String>())
}

/// Assembly that calls `routine` for the rule `name`. After a fault there, eax is 0 and the carry is set.
pub fn guarded_call(routine: &str, name: &str) -> String {
    format!("mov eax, {routine}\nmov edx, {}\ncall {ROUTINE}", record_of(name))
}

/// The assembly before and after code that is guarded in line, which saves the call. Both a fault and the end go on at
/// `past`. `float_control` is the dword that the x87's control word is put back from.
pub fn guard_in_line(past: &str, name: &str, float_control: &str) -> [String; 2] {
    let frame = [past, "dword ptr [qs_guard]", "ebp", "ebx", &record_of(name), float_control];
    let before = frame.map(|value| format!("push {value}\n")).concat() + "mov dword ptr [qs_guard], esp";
    [before, "add esp, 16\npop dword ptr [qs_guard]\nret".into()]
}

/// Adds the record of the rule `name`, unless it is there.
pub fn add_record(builder: &mut Builder<'_>, name: &str) -> Result<()> {
    let label = record_of(name);
    if !builder.has_label(&label) {
        let shown: String = name.chars().take(MAX_NAME).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let text = format!("{label}:\ndd 0\n{}", terminated("db", shown.bytes().map(u16::from)));
        builder.add_data(builder.assemble(&Names::default(), &text)?);
    }
    Ok(())
}

/// Adds the routine `qs_guarded`, unless it is there.
pub fn install(builder: &mut Builder<'_>) -> Result<()> {
    if builder.has_label(ROUTINE) {
        return Ok(());
    }
    let name_size = 2 * (LOG_NAME.len() as u32 + 1);
    for (label, size) in [
        ("qs_guard", 4),
        ("qs_guarded_thread", 4),
        ("qs_log_time", 16),
        ("qs_log_line", MAX_LINE),
        ("qs_log_path", 2 * MAX_PATH_LENGTH + name_size),
    ] {
        builder.reserve(label, size);
    }
    let mut text = SOURCE.to_owned();
    text += &format!("qs_log_format:\n{}", terminated("db", LOG_FORMAT.encode_utf16()));
    text += &format!("qs_log_name:\n{}", terminated("dw", LOG_NAME.encode_utf16()));
    text += &(builder.import_thunks("kernel32.dll", &KERNEL32) + &builder.import_thunks("user32.dll", &["wsprintfA"]));
    builder.add_text(&Names::default().with_numbers(CONSTANTS).with_numbers([("LOG_NAME_SIZE", name_size)]), &text)
}

/// A line of data that holds `units` and a zero.
fn terminated(directive: &str, units: impl Iterator<Item = u16>) -> String {
    format!("{directive} {}0\n", units.map(|unit| format!("{unit}, ")).collect::<String>())
}

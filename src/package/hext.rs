//! Writes edits in place as Hext, in the subset that FFNx and Junction VIII read alike.

use std::fmt::Write;

use crate::pe::Image;
use crate::plan::Plan;
use crate::{Error, Result};

const BYTES_PER_LINE: usize = 16;

/// Refuses a plan that Hext cannot express.
pub fn accept(plan: &Plan, image: &Image) -> Result<()> {
    let refuse = |why: String| Err(Error::refused(format!("Hext {why}")).help("use --format iroj, asi or bps"));
    if let Some(change) = plan.blocks.first().map(|block| &plan.changes[block.change]) {
        return refuse(format!("can only edit in place, and `{}` adds code ({})", change.rule, change.subject));
    }
    if plan.code.size != 0 || plan.data.size != 0 {
        return refuse("can only edit in place, and these rules add data".to_owned());
    }
    if image.has_random_base() {
        return refuse("needs fixed addresses, and Windows loads this exe at a random one".to_owned());
    }
    Ok(())
}

/// The Hext file for a plan that was accepted. It starts with `instructions`, as comments.
pub fn text(plan: &Plan, image: &Image, instructions: &str) -> String {
    // One reader always skips the first line, and one fails on a comment that is indented or follows a statement.
    let mut text: String = instructions.lines().map(comment).collect();
    let mut unprotect = String::new();
    for edit in &plan.edits {
        for change in edit.changes.iter().map(|&index| &plan.changes[index]) {
            text += &comment(&format!("{} - {}", change.rule, change.subject));
        }
        let offsets: Vec<_> = (0..edit.new.len()).filter(|&offset| edit.new[offset] != edit.old[offset]).collect();
        for line in offsets.chunk_by(|a, b| a + 1 == *b).flat_map(|run| run.chunks(BYTES_PER_LINE)) {
            let bytes: Vec<_> = line.iter().map(|&offset| format!("{:02X}", edit.new[offset])).collect();
            let _ = writeln!(text, "{:X} = {}\r", (edit.address + line[0] as u32).0, bytes.join(" "));
        }
        // Junction VIII can leave a page that it has written to unable to run.
        if image.section_at(edit.address).is_some_and(|section| section.executable) {
            let _ = writeln!(unprotect, "{:X}:{:X}\r", edit.address.0, edit.new.len());
        }
    }
    text + &unprotect
}

fn comment(text: &str) -> String {
    format!("# {}", text.replace(|c: char| !c.is_ascii_graphic(), " ")).trim_end().to_owned() + "\r\n"
}

//! The code that walks the fields in a blend's record.
//!
//! For each field, a record has its address and its number of rows, and then two dwords for each value. The code
//! starts with edi at the first field and ends with it past the last. It changes eax, ecx, edx and esi.

use super::scope::Sees;
use super::writer::{Writer, stride};
use crate::retime::packets::lag::WEIGHT_BITS;
use crate::rules::Located;
use crate::rules::pacing::BlendFieldRule;
use crate::x86::formula::{sized, widening_move};
use crate::{Error, Result};

/// The weight of a whole frame.
pub const WHOLE_WAY: u32 = 1 << WEIGHT_BITS;
const MAX_FIELDS: usize = 64;
const MAX_COUNT: u32 = 16;
const MAX_ROWS: u32 = 0x1_0000;
/// The size of a field's address and rows, and also of a value's two slots.
const PAIR: u32 = 8;

/// The two things that a record keeps of a value.
#[derive(Clone, Copy)]
pub enum Slot {
    /// What the frame's picture showed.
    Drawn = 0,
    /// What the game holds, while a mix is in its place.
    Current = 4,
}

/// One value of the row that esi points to.
struct Value<'a> {
    keys: &'a BlendFieldRule,
    index: u32,
}

impl Value<'_> {
    fn place(&self) -> String {
        sized(self.keys.scalar, &format!("esi + {}", self.index * self.keys.scalar.size()))
    }

    fn slot(&self, slot: Slot) -> String {
        format!("dword ptr [edi + {}]", self.index * PAIR + slot as u32)
    }

    fn load_into(&self, slot: Slot) -> String {
        format!("{} eax, {}\nmov {}, eax", widening_move(self.keys.scalar), self.place(), self.slot(slot))
    }

    fn store(&self) -> String {
        format!("mov {}, {}", self.place(), ["al", "ax", "eax"][self.keys.scalar.size() as usize / 2])
    }
}

/// A blend's fields, checked.
pub struct Fields<'a>(&'a [Located<BlendFieldRule>]);

impl<'a> Fields<'a> {
    /// Checks `fields`.
    pub fn new(fields: &'a [Located<BlendFieldRule>]) -> Result<Fields<'a>> {
        if let Some(extra) = fields.get(MAX_FIELDS) {
            let error = Error::invalid(format!("a blend has at most {MAX_FIELDS} fields"));
            return Err(extra.blame(error.help("join neighbours with `count`, or use a second entry")));
        }
        fields.iter().try_for_each(|field| check(field).map_err(|error| field.blame(error)))?;
        Ok(Fields(fields))
    }

    /// Fills in a new record, or leaves 0 in edi if it would reach past `limit`.
    pub fn read(&self, writer: &mut Writer<'_, '_, '_>, limit: &str) -> Result<()> {
        let too_big = writer.listing.label();
        for field in self.0 {
            match &field.rows {
                Some(rows) => writer.evaluate(rows, Sees::Object)?,
                None => writer.line("mov eax, 1"),
            }
            writer.line(format_args!("cmp eax, {MAX_ROWS}\nja {too_big}\nimul edx, eax, {}", count(field) * PAIR));
            writer.line(format_args!("lea edx, [edi + edx + {PAIR}]\ncmp edx, {limit}\nja {too_big}"));
            writer.line("mov dword ptr [edi + 4], eax");
            writer.evaluate(&field.at, Sees::Object)?;
            writer.line("mov dword ptr [edi], eax");
            walk(writer, field, |writer, value| writer.line(value.load_into(Slot::Drawn)));
        }
        writer.line(format_args!("ret\n{too_big}:\nxor edi, edi"));
        Ok(())
    }

    /// Reads the drawn values of a record again, and marks it as overridden if an overridable one has changed.
    pub fn reread(&self, writer: &mut Writer<'_, '_, '_>) {
        for field in self.0.iter().filter(|_| self.0.iter().any(|field| field.overridable)) {
            walk(writer, field, |writer, value| {
                writer.line(format_args!("mov edx, {}\n{}", value.slot(Slot::Drawn), value.load_into(Slot::Drawn)));
                if field.overridable {
                    writer.line("xor edx, eax\nor dword ptr [ebx + Blended.overridden], edx");
                }
            });
        }
    }

    /// Moves each value from its drawn one by the blend's weight, and sets its `is_cut` if one has jumped.
    /// A weight that goes `back` is negative, and is a share of the step from the last frame's record.
    pub fn mix(&self, writer: &mut Writer<'_, '_, '_>, back: bool) {
        for field in self.0 {
            walk(writer, field, |writer, value| {
                let (drawn, done) = (value.slot(Slot::Drawn), writer.listing.label());
                writer.line(value.load_into(Slot::Current));
                if back {
                    writer.line(format_args!("mov edx, dword ptr [ebx + Blended.earlier]\nmov eax, {drawn}"));
                    writer.line(format_args!("sub eax, dword ptr [edi + edx + {}]", value.index * PAIR));
                } else {
                    writer.line(format_args!("sub eax, {drawn}\njz {done}"));
                }
                if let Some(turn) = field.turn {
                    writer.line(format_args!("shl eax, {0}\nsar eax, {0}", u32::BITS - turn.0.ilog2()));
                }
                if let Some(most) = field.cut_over.map(|most| most.0) {
                    writer.line(format_args!("lea edx, [eax + {most}]\ncmp edx, {}", 2 * most));
                    writer.line("seta dl\nor byte ptr [ebp + Blend.is_cut], dl");
                }
                // The last bit shifted out rounds to the nearest.
                writer.line(format_args!(
                    "imul dword ptr [ebp + Blend.weight]\nshrd eax, edx, {WEIGHT_BITS}\nadc eax, {drawn}"
                ));
                writer.line(format_args!("{}\n{done}:", value.store()));
            });
        }
    }

    /// Writes what `slot` holds of each value to the game.
    pub fn put(&self, writer: &mut Writer<'_, '_, '_>, slot: Slot) {
        for field in self.0 {
            walk(writer, field, |writer, value| {
                writer.line(format_args!("mov eax, {}\n{}", value.slot(slot), value.store()));
            });
        }
    }
}

fn count(field: &BlendFieldRule) -> u32 {
    field.count.map_or(1, |count| count.0)
}

/// Writes a loop over the rows of `field`, with `body` once for each value of a row.
fn walk(writer: &mut Writer<'_, '_, '_>, field: &BlendFieldRule, body: impl Fn(&mut Writer<'_, '_, '_>, &Value<'_>)) {
    let [again, done] = writer.listing.labels();
    writer.line(format_args!("mov esi, dword ptr [edi]\nadd edi, {PAIR}"));
    if field.rows.is_some() {
        writer.line(format_args!("mov ecx, dword ptr [edi - 4]\ntest ecx, ecx\njz {done}\n{again}:"));
    }
    (0..count(field)).for_each(|index| body(writer, &Value { keys: field, index }));
    writer.line(format_args!("add edi, {}", count(field) * PAIR));
    if let Some(stride) = field.stride {
        writer.line(format_args!("add esi, {}\ndec ecx\njnz {again}\n{done}:", stride.0));
    }
}

fn check(field: &BlendFieldRule) -> Result<()> {
    stride(field.rows.is_some(), field.stride)?;
    let (problem, help) = if field.scalar.is_float() {
        (format!("{} cannot be blended", field.scalar), "use an integer type".to_owned())
    } else if !(1..=MAX_COUNT).contains(&count(field)) {
        (format!("a `count` of {} is out of range", count(field)), format!("use 1 to {MAX_COUNT}, and `rows` for more"))
    } else if field.turn.is_some_and(|turn| turn.0 < 2 || !turn.0.is_power_of_two()) {
        ("`turn` must be a power of two".to_owned(), "give the angle of a whole turn, such as 4096".to_owned())
    } else if field.cut_over.is_some_and(|most| most.0 > i32::MAX.cast_unsigned()) {
        ("`cut_over` is larger than any change".to_owned(), "remove it".to_owned())
    } else {
        return Ok(());
    };
    Err(Error::invalid(problem).help(help))
}

/// `field` in words.
pub fn describe(field: &BlendFieldRule) -> String {
    let rows = field.rows.as_ref().map(|rows| format!(" in {rows} rows")).unwrap_or_default();
    let turn = field.turn.map(|_| ", the short way round").unwrap_or_default();
    let cut = field.cut_over.map(|most| format!("; a jump of over {} is a cut", most.0)).unwrap_or_default();
    format!("{} {} at {}{rows}{turn}{cut}", count(field), field.scalar, field.at)
}

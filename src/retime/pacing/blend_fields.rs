//! The code that walks the fields in a blend's record.
//!
//! For each field, a record has its address and its number of rows, and then two slots for each value. The code
//! starts with edi at the first field and ends with it past the last. It changes eax, ecx, edx and esi.

use super::scope::{Scope, Sees};
use super::writer::{Writer, stride};
use crate::expr::{self, Expr};
use crate::retime::packets::lag::WEIGHT_BITS;
use crate::rules::Located;
use crate::rules::pacing::BlendFieldRule;
use crate::x86::formula::{Listing, sized, widening_move};
use crate::{Error, Result};

/// The weight of a whole frame.
pub const WHOLE_WAY: u32 = 1 << WEIGHT_BITS;
const DISTANCE: &str = "mov edx, dword ptr [ebx + Blended.earlier]";
/// Marks the object as cut if the flags say "above".
const NOTE_CUT: &str = "seta dl\nor byte ptr [ebp + Blend.is_cut], dl";
const MAX_FIELDS: usize = 64;
const MAX_COUNT: u32 = 16;
const MAX_ROWS: u32 = 0x1_0000;
/// The size of a field's address and rows.
const HEADER: u32 = 8;

/// The two things that a record keeps of a value.
#[derive(Clone, Copy)]
pub enum Slot {
    /// What the frame's picture showed.
    Drawn,
    /// What the game holds, while a mix is in its place.
    Current,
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

    fn offset(&self, slot: Slot) -> u32 {
        (2 * self.index + slot as u32) * slot_size(self.keys)
    }

    /// The operand of a slot, in the record that lies `distance` away.
    fn slot_at(&self, distance: &str, slot: Slot) -> String {
        let size = if slot_size(self.keys) == 8 { "qword" } else { "dword" };
        format!("{size} ptr [edi{distance} + {}]", self.offset(slot))
    }

    fn slot(&self, slot: Slot) -> String {
        self.slot_at("", slot)
    }

    /// A float is copied as its bits, which the x87 might change.
    fn load_into(&self, slot: Slot) -> String {
        if self.keys.scalar.size() == 8 {
            return copy_double(&format!("esi + {}", 8 * self.index), &format!("edi + {}", self.offset(slot)));
        }
        format!("{} eax, {}\nmov {}, eax", widening_move(self.keys.scalar), self.place(), self.slot(slot))
    }

    fn put(&self, slot: Slot) -> String {
        if self.keys.scalar.size() == 8 {
            return copy_double(&format!("edi + {}", self.offset(slot)), &format!("esi + {}", 8 * self.index));
        }
        format!("mov eax, {}\n{}", self.slot(slot), self.store())
    }

    fn store(&self) -> String {
        format!("mov {}, {}", self.place(), ["al", "ax", "eax"][self.keys.scalar.size() as usize / 2])
    }
}

fn copy_double(from: &str, to: &str) -> String {
    [0, 4].map(|half| format!("mov eax, dword ptr [{from} + {half}]\nmov dword ptr [{to} + {half}], eax")).join("\n")
}

/// A blend's fields, checked.
pub struct Fields<'a> {
    list: &'a [Located<BlendFieldRule>],
    behind: bool,
}

impl<'a> Fields<'a> {
    /// Checks `list`.
    pub fn new(list: &'a [Located<BlendFieldRule>], scope: &Scope<'_>, behind: bool) -> Result<Fields<'a>> {
        if let Some(extra) = list.get(MAX_FIELDS) {
            let error = Error::invalid(format!("a blend has at most {MAX_FIELDS} fields"));
            return Err(extra.blame(error.help("join neighbours with `count`, or use a second entry")));
        }
        list.iter().try_for_each(|field| check(field, scope).map_err(|error| field.blame(error)))?;
        Ok(Fields { list, behind })
    }

    /// Fills in a new record, or leaves 0 in edi if it would reach past `limit`.
    pub fn read(&self, writer: &mut Writer<'_, '_, '_>, limit: &str) -> Result<()> {
        let too_big = writer.listing.label();
        for field in self.list {
            match &field.rows {
                Some(rows) => writer.evaluate(rows, Sees::Object)?,
                None => writer.line("mov eax, 1"),
            }
            writer.line(format_args!("cmp eax, {MAX_ROWS}\nja {too_big}\nimul edx, eax, {}", row_size(field)));
            writer.line(format_args!("lea edx, [edi + edx + {HEADER}]\ncmp edx, {limit}\nja {too_big}"));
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
        for field in self.list.iter().filter(|_| self.list.iter().any(|field| field.overridable)) {
            walk(writer, field, |writer, value| {
                // Loading leaves a double's top half in eax.
                let top = value.offset(Slot::Drawn) + slot_size(field) - 4;
                writer.line(format_args!("mov edx, dword ptr [edi + {top}]\n{}", value.load_into(Slot::Drawn)));
                if field.overridable {
                    writer.line("xor edx, eax\nor dword ptr [ebx + Blended.overridden], edx");
                }
            });
        }
    }

    /// Moves each value from its drawn one by the blend's weight, and sets its `is_cut` if one has jumped.
    /// A weight that goes `back` is negative, and is a share of the step from the last frame's record.
    pub fn mix(&self, writer: &mut Writer<'_, '_, '_>, back: bool) -> Result<()> {
        for field in self.list {
            let turn = field.turn.as_ref().and_then(|turn| writer.scope.constant(turn));
            let limit = field.cut_over.as_ref().map(|most| writer.scope.resolve(most, Sees::Object)).transpose()?;
            let mix = Mix { back, turn, limit, keeps_range: self.behind };
            let mut written = Ok(());
            walk(writer, field, |writer, value| {
                if !self.behind {
                    writer.line(value.load_into(Slot::Current));
                }
                let write = if field.scalar.is_float() { Mix::float } else { Mix::integer };
                written = written.clone().and(write(&mix, &mut writer.listing, value));
            });
            written.map_err(|error| field.blame(error))?;
        }
        Ok(())
    }

    /// Writes what `slot` holds of each value to the game.
    pub fn put(&self, writer: &mut Writer<'_, '_, '_>, slot: Slot) {
        for field in self.list {
            walk(writer, field, |writer, value| writer.line(value.put(slot)));
        }
    }
}

/// How one field's values are mixed.
struct Mix {
    back: bool,
    turn: Option<expr::Value>,
    /// The largest step that is not a cut.
    limit: Option<Expr>,
    /// Whether an angle that lay within one turn from 0 must stay there, even if the turn is a power of two.
    keeps_range: bool,
}

impl Mix {
    /// The step's two ends. Going back, this needs the record's distance in edx.
    fn ends(&self, value: &Value<'_>) -> [String; 2] {
        match self.back {
            true => [value.slot_at(" + edx", Slot::Drawn), value.slot(Slot::Drawn)],
            false => [value.slot(Slot::Drawn), value.slot(Slot::Current)],
        }
    }

    /// Going forward, eax holds the current value.
    fn integer(&self, listing: &mut Listing, value: &Value<'_>) -> Result<()> {
        let ([start, end], drawn, [in_range, done]) = (self.ends(value), value.slot(Slot::Drawn), listing.labels());
        match self.back {
            true => listing.line(format_args!("{DISTANCE}\nmov eax, {end}\nsub eax, {start}")),
            false => listing.line(format_args!("sub eax, {start}\njz {done}")),
        }
        let turn = self.turn.map(|turn| turn.address().0);
        match turn {
            Some(turn) if turn.is_power_of_two() => {
                listing.line(format_args!("shl eax, {0}\nsar eax, {0}", u32::BITS - turn.ilog2()));
            }
            Some(turn) => {
                listing.line(format_args!("add eax, {half}\n{}\nsub eax, {half}", modulo(turn), half = turn / 2))
            }
            None => {}
        }
        match self.limit.as_ref().map(|limit| (limit, limit.eval(&()))) {
            Some((_, Ok(most))) => {
                let (most, is_near) = (most.address().0, listing.label());
                listing.line(format_args!("lea edx, [eax + {most}]\ncmp edx, {}\njbe {is_near}", 2 * most));
                listing.line(format_args!("mov byte ptr [ebp + Blend.is_cut], 1\n{is_near}:"));
            }
            Some((limit, _)) => {
                listing.line("push ecx\npush eax");
                listing.int(limit)?;
                listing.line("lea ecx, [eax + eax]\nadd eax, dword ptr [esp]\ncmp eax, ecx\npop eax\npop ecx");
                listing.line(NOTE_CUT);
            }
            None => {}
        }
        // The last bit shifted out rounds to the nearest.
        listing
            .line(format_args!("imul dword ptr [ebp + Blend.weight]\nshrd eax, edx, {WEIGHT_BITS}\nadc eax, {drawn}"));
        // The game may look an angle up in a table.
        if let Some(turn) = turn.filter(|turn| self.keeps_range || !turn.is_power_of_two()) {
            listing.line(format_args!(
                "{DISTANCE}\ncmp {start}, {turn}\njae {in_range}\ncmp {end}, {turn}\njae {in_range}"
            ));
            listing.line(format_args!("{}\n{in_range}:", modulo(turn)));
        }
        listing.line(format_args!("{}\n{done}:", value.store()));
        Ok(())
    }

    /// A value that has not changed, or whose step is not a number, stays as it is.
    fn float(&self, listing: &mut Listing, value: &Value<'_>) -> Result<()> {
        let ([start, end], [moves, done]) = (self.ends(value), listing.labels());
        listing.line(format_args!("{DISTANCE}\nfld {end}\nfsub {start}\nftst\nfnstsw ax\nsahf\njne {moves}"));
        listing.line(format_args!("fstp st(0)\njmp {done}\n{moves}:\npush ecx"));
        if let Some(turn) = self.turn {
            listing.float(&Expr::Float(turn.float()))?;
            listing.line("fxch st(1)\nfprem1\nfstp st(1)");
        }
        // A step to or from infinity is always a cut.
        listing.float(self.limit.as_ref().unwrap_or(&Expr::Float(f32::MAX.into())))?;
        listing.line(format_args!("fld st(1)\nfabs\nfcompp\nfnstsw ax\nsahf\nsetp al\n{NOTE_CUT}"));
        listing.line("or byte ptr [ebp + Blend.is_cut], al\nfimul dword ptr [ebp + Blend.weight]");
        listing.line(format_args!("mov ecx, {WHOLE_WAY}\npush ecx\nfidiv dword ptr [esp]\npop ecx\npop ecx"));
        listing.line(format_args!("fadd {}\nfstp {}\n{done}:", value.slot(Slot::Drawn), value.place()));
        Ok(())
    }
}

/// Takes eax modulo `turn`, from 0 up. Changes edx.
fn modulo(turn: u32) -> String {
    format!("push {turn}\ncdq\nidiv dword ptr [esp]\nmov eax, edx\nsar edx, 31\nand edx, {turn}\nadd eax, edx\npop edx")
}

fn slot_size(field: &BlendFieldRule) -> u32 {
    field.scalar.size().max(4)
}

fn row_size(field: &BlendFieldRule) -> u32 {
    count(field) * 2 * slot_size(field)
}

fn count(field: &BlendFieldRule) -> u32 {
    field.count.map_or(1, |count| count.0)
}

/// Writes a loop over the rows of `field`, with `body` once for each value of a row.
fn walk(
    writer: &mut Writer<'_, '_, '_>,
    field: &BlendFieldRule,
    mut body: impl FnMut(&mut Writer<'_, '_, '_>, &Value<'_>),
) {
    let [again, done] = writer.listing.labels();
    writer.line(format_args!("mov esi, dword ptr [edi]\nadd edi, {HEADER}"));
    if field.rows.is_some() {
        writer.line(format_args!("mov ecx, dword ptr [edi - 4]\ntest ecx, ecx\njz {done}\n{again}:"));
    }
    (0..count(field)).for_each(|index| body(writer, &Value { keys: field, index }));
    writer.line(format_args!("add edi, {}", row_size(field)));
    if let Some(stride) = field.stride {
        writer.line(format_args!("add esi, {}\ndec ecx\njnz {again}\n{done}:", stride.0));
    }
}

fn check(field: &BlendFieldRule, scope: &Scope<'_>) -> Result<()> {
    stride(field.rows.is_some(), field.stride)?;
    field.turn.iter().try_for_each(|turn| scope.resolve(turn, Sees::Object).map(drop))?;
    let is_turn = |turn: expr::Value| match turn {
        expr::Value::Int(turn) => turn.cast_unsigned() >= 2 && (turn > 0 || turn == i32::MIN),
        expr::Value::Float(turn) => turn > 0.0 && field.scalar.is_float(),
    };
    let limit = field.cut_over.as_ref().and_then(|most| scope.constant(most));
    let (problem, help) = if !(1..=MAX_COUNT).contains(&count(field)) {
        (format!("a `count` of {} is out of range", count(field)), format!("use 1 to {MAX_COUNT}, and `rows` for more"))
    } else if field.turn.as_ref().is_some_and(|turn| !scope.constant(turn).is_some_and(is_turn)) {
        let help = "give the angle of a whole turn, such as 4096, 360, or for floats 6.2831853";
        (format!("this `turn` is no whole turn for {}", field.scalar), help.to_owned())
    } else if limit.is_some_and(|most| most.float() < 0.0) {
        ("`cut_over` is negative, or larger than any change".to_owned(), "remove it".to_owned())
    } else {
        return Ok(());
    };
    Err(Error::invalid(problem).help(help))
}

/// `field` in words.
pub fn describe(field: &BlendFieldRule) -> String {
    let rows = field.rows.as_ref().map(|rows| format!(" in {rows} rows")).unwrap_or_default();
    let turn = field.turn.as_ref().map(|_| ", the short way round").unwrap_or_default();
    let cut = field.cut_over.as_ref().map(|most| format!("; a jump of over {most} is a cut")).unwrap_or_default();
    format!("{} {} at {}{rows}{turn}{cut}", count(field), field.scalar, field.at)
}

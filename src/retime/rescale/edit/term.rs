//! Rescales a division, shift, multiplier or step: by its own constants, or else by correcting its result.

use iced_x86::{Instruction, Mnemonic, Register, RflagsBits};

use super::frame::{Frame, address, name, narrowed, only_sets_flags, sized};
use super::search::Search;
use super::{Editor, Stage};
use crate::plan::Builder;
use crate::retime::rescale::factor::Rescaled;
use crate::retime::rescale::find::{Fraction, Remainder, Rounding, Term, destinations};
use crate::retime::rescale::flow::{Holder, Id, Noise, Op, Slice, mask};
use crate::retime::rescale::role::Role;
use crate::rules::Names;
use crate::{Error, Result};

const CARRY: &str = include_str!("../../../../patches/carry.asm");
const CARRY_TABLE: &str = "qs_carry_table";
const CARRY_HASH_BITS: u32 = 10;
const CARRY_BUCKET_SIZE: u32 = 16 * CARRY_RECORD_SIZE;
const CARRY_RECORD_SIZE: u32 = 20;

pub fn add_carry_routine(builder: &mut Builder<'_>) -> Result<()> {
    if !builder.has_label(CARRY_TABLE) {
        let mut names = Names::default();
        names.define_number("hash_bits", CARRY_HASH_BITS);
        names.define_number("bucket_size", CARRY_BUCKET_SIZE);
        names.define_number("record_size", CARRY_RECORD_SIZE);
        builder.add_code(builder.assemble(&names, CARRY)?);
        builder.reserve(CARRY_TABLE, CARRY_BUCKET_SIZE << CARRY_HASH_BITS);
        builder.reserve("qs_carry_clock", 4);
    }
    Ok(())
}

impl Editor<'_, '_> {
    /// Says what a term becomes.
    pub(super) fn explain_term(&mut self, rescaled: &Rescaled) {
        let (role, remark) = (self.request.role, if rescaled.carries { ", carrying the remainder" } else { "" });
        self.explain(&spell(role, rescaled.term.factor), &(spell(role, rescaled.new) + remark));
    }

    pub(super) fn term(&mut self, rescaled: &Rescaled) -> Result<()> {
        let Rescaled { root, term, new, carries } = rescaled;
        if *new == term.factor && !carries {
            return Ok(());
        }
        let is_plain = !carries && term.whole.is_none() && self.request.role != Role::StepOf;
        if let Some(constants) = is_plain.then(|| self.own_constants(*root, term, *new)).flatten() {
            self.set_constants(&constants);
            return Ok(());
        }
        // Otherwise the difference between the new term and the old is added to the result.
        let mut frame = self.correction(*root);
        self.difference(&mut frame, rescaled)?;
        self.add_to_result(frame, *root, term.bits, term.sign);
        Ok(())
    }

    /// Makes a remainder the one by `new`, whatever has become of its working.
    pub(super) fn remainder(&mut self, remainder: &Remainder, new: i64, is_alone: bool) -> Result<()> {
        let Remainder { root, bits, variable, divisor, slice, .. } = remainder;
        let samples = [variable.samples(*divisor), variable.samples(new)].concat();
        let is_right = |changed: &Slice| {
            let at =
                |value| changed.position(*root).map(|at| changed.run(*variable, value, Noise::Mixed)[at] & mask(*bits));
            samples.iter().all(|&value| at(value) == Some((value % new) as u32 & mask(*bits)))
        };
        let search = Search { flow: self.flow, slice, variable: *variable, results: &[*root], samples: &samples };
        if let Some(constants) = is_alone.then(|| search.run(|_| vec![new], is_right)).flatten() {
            self.set_constants(&constants);
            return Ok(());
        }
        if new > mask(*bits).into() {
            return Err(self.request.too_narrow(new, *bits));
        }
        let mut frame = Frame::new(*root, Stage::Correct, true);
        self.load(&mut frame, "eax", *variable)?;
        frame.line(format_args!(
            "mov ecx, {new}\n{}",
            if variable.signed { "cdq\nidiv ecx" } else { "xor edx, edx\ndiv ecx" }
        ));
        let target =
            frame.operand(self.flow.nodes[*root].result.expect("a remainder is only found in a result"), *bits);
        frame.line(format_args!("mov {target}, {}", name(narrowed(Register::EDX, *bits))));
        let retest = self.test_of_result(*root, *bits);
        self.close(frame, &retest);
        Ok(())
    }

    fn own_constants(&self, root: Id, term: &Term, new: Fraction) -> Option<Vec<(Id, u32)>> {
        let old = term.factor;
        let position = term.slice.position(root)?;
        let samples = [term.variable.samples(old.over), term.variable.samples(new.over)].concat();
        let is_right = |changed: &Slice| {
            samples.iter().all(|&value| {
                let amount = if term.amount.terms.is_empty() { 1 } else { value + i64::from(term.amount.constant) };
                let change = i64::from(term.sign) * (new.of(amount, term.rounding) - old.of(amount, term.rounding));
                let [before, after] =
                    [&term.slice, changed].map(|slice| slice.run(term.variable, value, Noise::Mixed)[position]);
                (before.wrapping_add(change as u32) ^ after) & mask(term.bits) == 0
            })
        };
        let sizes = [old, new].map(|factor| (factor.times * factor.over).abs().max(1));
        let (shift, difference) = (i64::from(sizes[1].ilog2()) - i64::from(sizes[0].ilog2()), new.times - old.times);
        let guesses = |constant: i64| {
            let scaled = |number: i64, [from, to]: [i64; 2]| (number * to % from == 0).then(|| number * to / from);
            let mask = scaled(constant + 1, sizes).map(|size| size - 1);
            let proportional = [scaled(constant, sizes), scaled(constant, [sizes[1], sizes[0]]), mask];
            let moved = [shift, -shift, difference, -difference].map(|by| constant + by);
            proportional.into_iter().flatten().chain(moved).collect()
        };
        let search = Search {
            flow: self.flow,
            slice: &term.slice,
            variable: term.variable,
            results: &[root],
            samples: &samples,
        };
        search.run(guesses, is_right)
    }

    /// A frame in which to change the result of `root`.
    pub(super) fn correction(&self, root: Id) -> Frame {
        Frame::new(root, if accumulates(self.flow.instruction(root)) { Stage::Prepare } else { Stage::Correct }, true)
    }

    /// Leaves the new term less the old in eax, the new term in ecx, and what it is a fraction of in ebx.
    pub(super) fn difference(&mut self, frame: &mut Frame, rescaled: &Rescaled) -> Result<()> {
        let (flow, Rescaled { root, term, new, carries }) = (self.flow, rescaled);
        if let Some((whole, kept)) = term.whole {
            self.load(frame, "ebx", whole)?;
            let rounding =
                if term.rounding == Rounding::Unsigned && whole.signed { Rounding::Down } else { term.rounding };
            frame.line(format_args!("{}\nand eax, {kept}\nmov esi, eax", apply(*new, rounding)));
        }
        self.load_sum(frame, "ebx", &term.amount)?;
        if term.amount.terms.len() + usize::from(term.amount.constant != 0) > 1
            && term.bits < 32
            && self.request.role == Role::StepOf
        {
            let is_unsigned = self.request.line.scalar.is_some_and(|it| !it.is_signed());
            let widen = if is_unsigned { "movzx" } else { "movsx" };
            frame.line(format_args!("{widen} ebx, {}", name(narrowed(Register::EBX, term.bits))));
        }
        if *carries {
            let place = destinations(flow, *root).into_iter().find_map(|store| flow.place(store));
            let place = place.filter(|_| term.whole.is_none()).ok_or_else(|| {
                Error::refused(format!("the result at {} is not stored in a field", flow.address(*root))).help(
                    self.request.offer(
                        "a remainder is carried for the field that it belongs to",
                        [("", vec![("carry", "false".to_owned())])],
                    ),
                )
            })?;
            self.load_sum(frame, "esi", &place)?;
            frame
                .line(format_args!("imul eax, ebx, {}\nmov ecx, {}\ncall qs_carry\nmov esi, eax", new.times, new.over));
            self.edit.carries = true;
        } else if term.whole.is_none() {
            frame.line(format_args!("{}\nmov esi, eax", apply(*new, term.rounding)));
        }
        frame.line(format_args!("{}\nmov ecx, esi\nsub esi, eax\nmov eax, esi", apply(term.factor, term.rounding)));
        Ok(())
    }

    /// Ends a [`Editor::correction`] by adding eax, with `sign`, to the result.
    pub(super) fn add_to_result(&mut self, mut frame: Frame, root: Id, bits: u32, sign: i32) {
        let (flow, instruction) = (self.flow, self.flow.instruction(root));
        let result = flow.nodes[root].result.expect("a term is only found in a result");
        let target = frame.operand(result, bits);
        let change = name(narrowed(Register::EAX, bits));
        frame.line(format_args!("{} {target}, {change}", if sign > 0 { "add" } else { "sub" }));

        let retest = if accumulates(instruction) { String::new() } else { self.test_of_result(root, bits) };
        self.close(frame, &retest);
    }

    /// Assembly that sets the flags by the result of `root`, if its instruction did and they are used.
    fn test_of_result(&self, root: Id, bits: u32) -> String {
        let (flow, instruction) = (self.flow, self.flow.instruction(root));
        let is_tested = flow
            .users(root)
            .any(|user| matches!(flow.op(user), Op::Flags { .. }) && !only_sets_flags(flow.instruction(user)));
        match flow.nodes[root].result {
            _ if !is_tested || instruction.rflags_modified() & RflagsBits::ZF == 0 => String::new(),
            Some(Holder::Register(register)) => format!("cmp {}, 0", name(register)),
            _ => format!("cmp {}, 0", sized(bits, &address(instruction, 0))),
        }
    }
}

/// Correcting what such an instruction adds to, beforehand, lets the game's own instruction set the flags.
fn accumulates(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Add | Mnemonic::Sub | Mnemonic::Inc | Mnemonic::Dec)
        && (instruction.op1_register() == Register::None || instruction.op0_register() != instruction.op1_register())
}

/// Assembly that leaves ebx times `factor` in eax.
pub(super) fn apply(factor: Fraction, rounding: Rounding) -> String {
    let product =
        if factor.times == 1 { "mov eax, ebx".to_owned() } else { format!("imul eax, ebx, {}", factor.times) };
    let division = match rounding {
        _ if factor.over == 1 => return product,
        Rounding::TowardZero => "cdq\nidiv ecx",
        Rounding::Down => "cdq\nidiv ecx\nsar edx, 31\nadd eax, edx",
        Rounding::Unsigned => "xor edx, edx\ndiv ecx",
    };
    format!("{product}\nmov ecx, {}\n{division}", factor.over)
}

fn spell(role: Role, Fraction { times, over }: Fraction) -> String {
    let divided = if over == 1 { String::new() } else { format!("/{over}") };
    match role {
        Role::ShiftBy if over.count_ones() == 1 => role.spell(&over.ilog2().to_string()),
        Role::ShiftBy | Role::DivideBy => Role::DivideBy.spell(&over.to_string()),
        Role::StepOf if times == 1 => role.spell("step") + &divided,
        Role::StepOf => role.spell(&format!("step*{times}")),
        _ => role.spell(&times.to_string()) + &divided,
    }
}

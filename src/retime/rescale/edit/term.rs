//! Rescales a division, shift, multiplier or step: by its own constants, or else by correcting its result.

use iced_x86::{Mnemonic, Register, RflagsBits};

use super::frame::{Frame, address, name, narrowed, sized};
use super::search::Search;
use super::{Editor, Stage};
use crate::plan::Builder;
use crate::retime::rescale::find::{Fraction, Rounding, Term, destinations};
use crate::retime::rescale::flow::{Holder, Id, Noise, Op, Slice, View, mask};
use crate::retime::rescale::role::Role;
use crate::rules::Names;
use crate::{Error, Result, Va};

const CARRY: &str = include_str!("../../../../patches/carry.asm");
const CARRY_TABLE: &str = "qs_carry_table";
const CARRY_HASH_BITS: u32 = 10;
const CARRY_BUCKET_SIZE: u32 = 256;

pub fn add_carry_routine(builder: &mut Builder<'_>) -> Result<()> {
    if !builder.has_label(CARRY_TABLE) {
        let mut names = Names::default();
        names.define_number("hash_bits", CARRY_HASH_BITS);
        names.define_number("bucket_size", CARRY_BUCKET_SIZE);
        builder.add_code(builder.assemble(&names, CARRY)?);
        builder.reserve(CARRY_TABLE, CARRY_BUCKET_SIZE << CARRY_HASH_BITS);
        builder.reserve("qs_carry_clock", 4);
    }
    Ok(())
}

impl Editor<'_, '_> {
    pub(super) fn term(&mut self, root: Id, term: &Term) -> Result<()> {
        let role = self.request.role;
        if let Some(other) = &term.entangled {
            let address = Va(self.flow.instruction(root).ip32());
            return Err(Error::refused(format!("the compiler also uses the result at {address} for {other}"))
                .help("changing one would change both; use a hook"));
        }
        let named = self.request.number.abs() as i64;
        let is_wrapped = role == Role::MultiplyBy && named != term.factor.times;
        let wrapped = is_wrapped.then(|| Term { sign: -term.sign, factor: Fraction::whole(named), ..term.clone() });
        let term = wrapped.as_ref().unwrap_or(term);
        let new = self.new_factor(term)?;
        let carries = new.over > 1 && self.request.line.carry.unwrap_or(role == Role::Add);
        let remark = if carries { ", carrying the remainder" } else { "" };
        self.explain(&spell(role, term.factor), &(spell(role, new) + remark));
        if new == term.factor && !carries {
            return Ok(());
        }
        match (!carries && role != Role::StepOf).then(|| self.own_constants(root, term, new)).flatten() {
            Some(constants) => self.set_constants(&constants),
            None => self.correct(root, term, new, carries)?,
        }
        Ok(())
    }

    fn new_factor(&self, term: &Term) -> Result<Fraction> {
        let request = self.request;
        let old = term.factor.times;
        let exact = request.quantity.factor(request.ratio).filter(|_| request.to.is_none());
        let new = match (request.role, exact.map(|(times, over)| (old * i64::from(times), i64::from(over)))) {
            (Role::DivideBy | Role::ShiftBy, _) => Fraction { times: 1, over: request.new_integer(None)? },
            (_, Some((times, over))) if times % over == 0 => Fraction::whole(times / over),
            (role, Some((times, over))) if role != Role::Add || request.line.carry != Some(false) => {
                Fraction { times, over }
            }
            // A multiplier is matched with either sign, and keeps its own.
            (Role::MultiplyBy, _) => Fraction::whole(request.new_integer(None)? * request.number.signum() as i64),
            _ => Fraction::whole(request.new_integer(None)?),
        };
        if !(1..=i32::MAX.into()).contains(&new.over) {
            return Err(Error::refused(format!("the divisor would become {}", new.over))
                .help("it must be from 1 to 2147483647"));
        }
        let fits = View { signed: true, bits: term.bits, ..term.variable }.range().contains(&new.times);
        if fits { Ok(new) } else { Err(self.too_narrow(new.times, term.bits)) }
    }

    fn own_constants(&self, root: Id, term: &Term, new: Fraction) -> Option<Vec<(Id, u32)>> {
        let old = term.factor;
        let position = term.slice.position(root)?;
        let samples = [term.variable.samples(old.over), term.variable.samples(new.over)].concat();
        let is_right = |changed: &Slice| {
            samples.iter().all(|&value| {
                let amount = if term.amount.terms.is_empty() { 1 } else { value };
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

    /// Adds the difference between the new term and the old to the result.
    fn correct(&mut self, root: Id, term: &Term, new: Fraction, carries: bool) -> Result<()> {
        let (flow, instruction) = (self.flow, self.flow.instruction(root));
        let result = flow.nodes[root].result.expect("a term is only found in a result");
        // Correcting what is added to, beforehand, lets the game's own instruction set the flags.
        let accumulates =
            matches!(instruction.mnemonic(), Mnemonic::Add | Mnemonic::Sub | Mnemonic::Inc | Mnemonic::Dec)
                && (instruction.op1_register() == Register::None
                    || instruction.op0_register() != instruction.op1_register());
        let mut frame = Frame::new(root, if accumulates { Stage::Prepare } else { Stage::Correct }, true);
        self.load_sum(&mut frame, "ebx", &term.amount)?;
        if term.amount.terms.len() + usize::from(term.amount.constant != 0) > 1 && term.bits < 32 {
            frame.line(format_args!("movsx ebx, {}", name(narrowed(Register::EBX, term.bits))));
        }
        if carries {
            let place = destinations(flow, root).into_iter().find_map(|store| flow.place(store)).ok_or_else(|| {
                Error::refused(format!("the result at {} is not stored in a field", Va(instruction.ip32())))
                    .help("a remainder is carried for the field that it belongs to; remove `carry`")
            })?;
            self.load_sum(&mut frame, "esi", &place)?;
            frame.line(format_args!("imul eax, ebx, {}\nmov ecx, {}\ncall qs_carry", new.times, new.over));
            self.edit.carries = true;
        } else {
            frame.line(apply(new, term.rounding));
        }
        frame.line(format_args!("mov esi, eax\n{}\nsub esi, eax\nmov eax, esi", apply(term.factor, term.rounding)));
        let target = frame.operand(result, term.bits);
        let change = name(narrowed(Register::EAX, term.bits));
        frame.line(format_args!("{} {target}, {change}", if term.sign > 0 { "add" } else { "sub" }));

        let sets_flags = !accumulates && instruction.rflags_modified() & RflagsBits::ZF != 0;
        let tested = flow
            .users(root)
            .any(|user| matches!(flow.op(user), Op::Flags { .. }) && flow.nodes[user].at == flow.nodes[root].at);
        let retest = match result {
            _ if !(sets_flags && tested) => String::new(),
            Holder::Register(register) => format!("cmp {}, 0", name(register)),
            _ => format!("cmp {}, 0", sized(term.bits, &address(instruction, 0))),
        };
        self.close(frame, &retest);
        Ok(())
    }
}

/// Assembly that leaves ebx times `factor` in eax.
fn apply(factor: Fraction, rounding: Rounding) -> String {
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

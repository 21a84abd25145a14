//! Rescales a division, shift, multiplier or step: by its own constants, or else by correcting its result.

use iced_x86::{Instruction, Mnemonic, Register, RflagsBits};

use super::frame::{Frame, address, name, narrowed, sized};
use super::search::Search;
use super::{Editor, Stage};
use crate::expr::Scalar;
use crate::plan::Builder;
use crate::retime::rescale::find::{Echo, Fraction, Rounding, Term, destinations};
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
    pub(super) fn term(&mut self, root: Id, term: &Term, echoes: &[&Echo]) -> Result<()> {
        let role = self.request.role;
        if let Some(other) = &term.entangled {
            let address = Va(self.flow.instruction(root).ip32());
            return Err(Error::refused(format!("the compiler also uses the result at {address} for {other}"))
                .help("changing one would change both; use a hook"));
        }
        let term = &self.as_named(root, term)?;
        let new = self.new_factor(term)?;
        let carries = new.over > 1 && self.request.line.carry.unwrap_or(role == Role::Add);
        let remark = if carries { ", carrying the remainder" } else { "" };
        self.explain(&spell(role, term.factor), &(spell(role, new) + remark));
        if new == term.factor && !carries {
            return Ok(());
        }
        self.explain_echoes(echoes);
        match (carries, echoes) {
            (true, []) => self.correct(root, term, new, true),
            (true, _) => self.follow_carried(root, term, new, echoes),
            (false, _) if role == Role::StepOf => self.correct(root, term, new, false),
            (false, _) => self.rescale(root, term, new),
        }?;
        self.follow_fixed(term, new, if carries { &[] } else { echoes })
    }

    /// Gives a term a new factor that carries nothing.
    pub(super) fn rescale(&mut self, root: Id, term: &Term, new: Fraction) -> Result<()> {
        match self.own_constants(root, term, new) {
            Some(constants) => self.set_constants(&constants),
            None => self.correct(root, term, new, false)?,
        }
        Ok(())
    }

    /// The term with the signs that the rule gives it, where a narrow result hides them.
    fn as_named(&self, root: Id, term: &Term) -> Result<Term> {
        let (mut term, named) = (term.clone(), self.request.number as i64);
        match self.request.role {
            Role::MultiplyBy if named.abs() != term.factor.times => {
                (term.sign, term.factor) = (-term.sign, Fraction::whole(named.abs()));
            }
            Role::Add if term.bits < 32 => term.factor = Fraction::whole(named),
            Role::StepOf if term.bits < 32 => {
                for (view, _) in term.amount.terms.iter_mut().filter(|(view, _)| view.bits == term.bits) {
                    let scalar = self.step_type(root, view.node);
                    // A step of 128 is as likely as one of -128; one of 32768 is not.
                    if scalar.is_none() && self.flow.op(view.node) == (Op::Load { bits: 8 }) {
                        let error = format!(
                            "the code does not show whether the step that {} reads is signed",
                            self.flow.quoted(view.node)
                        );
                        return Err(Error::refused(error).help("add `type: u8` or `type: i8`"));
                    }
                    view.signed = scalar.is_none_or(|scalar| scalar.is_signed());
                }
            }
            _ => {}
        }
        Ok(term)
    }

    /// The type of a step: the rule's `type`, or that of the neighbouring field that it comes from.
    fn step_type(&self, root: Id, step: Id) -> Option<Scalar> {
        self.request.line.scalar.or_else(|| {
            let (flow, owner) = (self.flow, self.request.owner?);
            let (from, to) = (flow.place(step)?, flow.place(*destinations(flow, root).first()?)?);
            let field = owner.fields.values().find(|field| field.offset == from.constant.cast_unsigned())?;
            flow.same_base(&from, &to).then_some(field.scalar)
        })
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
        let signed = View { signed: true, bits: term.bits, ..term.variable }.range();
        let is_unsigned = request.role == Role::Add
            && request.scalar.map_or(!signed.contains(&old), |scalar| !scalar.is_signed())
            && term.bits < 32;
        let fits = signed.contains(&new.times) || is_unsigned && new.times.abs() <= mask(term.bits).into();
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
        let mut frame = self.correction(root);
        self.difference(&mut frame, root, term, new, carries)?;
        self.add_to_result(frame, root, term.bits, term.sign);
        Ok(())
    }

    /// A frame in which to change the result of `root`.
    pub(super) fn correction(&self, root: Id) -> Frame {
        Frame::new(root, if accumulates(self.flow.instruction(root)) { Stage::Prepare } else { Stage::Correct }, true)
    }

    /// Leaves the new term less the old in eax.
    pub(super) fn difference(
        &mut self,
        frame: &mut Frame,
        root: Id,
        term: &Term,
        new: Fraction,
        carries: bool,
    ) -> Result<()> {
        let (flow, instruction) = (self.flow, self.flow.instruction(root));
        self.load_sum(frame, "ebx", &term.amount)?;
        if term.amount.terms.len() + usize::from(term.amount.constant != 0) > 1 && term.bits < 32 {
            let is_unsigned =
                self.request.role == Role::StepOf && self.request.line.scalar.is_some_and(|it| !it.is_signed());
            let widen = if is_unsigned { "movzx" } else { "movsx" };
            frame.line(format_args!("{widen} ebx, {}", name(narrowed(Register::EBX, term.bits))));
        }
        if carries {
            let place = destinations(flow, root).into_iter().find_map(|store| flow.place(store)).ok_or_else(|| {
                Error::refused(format!("the result at {} is not stored in a field", Va(instruction.ip32())))
                    .help("a remainder is carried for the field that it belongs to; remove `carry`")
            })?;
            self.load_sum(frame, "esi", &place)?;
            frame.line(format_args!("imul eax, ebx, {}\nmov ecx, {}\ncall qs_carry", new.times, new.over));
            self.edit.carries = true;
        } else {
            frame.line(apply(new, term.rounding));
        }
        frame.line(format_args!("mov esi, eax\n{}\nsub esi, eax\nmov eax, esi", apply(term.factor, term.rounding)));
        Ok(())
    }

    /// Ends a [`Editor::correction`] by adding eax, with `sign`, to the result.
    pub(super) fn add_to_result(&mut self, mut frame: Frame, root: Id, bits: u32, sign: i32) {
        let (flow, instruction) = (self.flow, self.flow.instruction(root));
        let result = flow.nodes[root].result.expect("a term is only found in a result");
        let target = frame.operand(result, bits);
        let change = name(narrowed(Register::EAX, bits));
        frame.line(format_args!("{} {target}, {change}", if sign > 0 { "add" } else { "sub" }));

        let sets_flags = !accumulates(instruction) && instruction.rflags_modified() & RflagsBits::ZF != 0;
        let tested = flow
            .users(root)
            .any(|user| matches!(flow.op(user), Op::Flags { .. }) && flow.nodes[user].at == flow.nodes[root].at);
        let retest = match result {
            _ if !(sets_flags && tested) => String::new(),
            Holder::Register(register) => format!("cmp {}, 0", name(register)),
            _ => format!("cmp {}, 0", sized(bits, &address(instruction, 0))),
        };
        self.close(frame, &retest);
    }
}

/// Correcting what such an instruction adds to, beforehand, lets the game's own instruction set the flags.
fn accumulates(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Add | Mnemonic::Sub | Mnemonic::Inc | Mnemonic::Dec)
        && (instruction.op1_register() == Register::None || instruction.op0_register() != instruction.op1_register())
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

//! A function with the constants that `scale` rules can match in it.

use super::find::{self, Constant, Form, Stride, Test};
use super::flow::{Flow, Id, Slice, View};
use super::role::Role;
use super::ties::{self, Switch};
use crate::pe::Image;
use crate::{Result, Va};

/// A function and its constants.
pub struct Survey<'a> {
    pub(super) image: &'a Image,
    pub(super) flow: Flow,
    pub(super) constants: Vec<Constant>,
    pub(super) strides: Vec<Stride>,
    pub(super) switches: Vec<Switch>,
}

impl Survey<'_> {
    /// Reads the function at `entry`.
    pub fn at(image: &Image, entry: Va) -> Result<Survey<'_>> {
        let flow = Flow::at(image, entry)?;
        let (mut constants, strides) = find::constants(&flow);
        for reading in constants.iter_mut().flat_map(|constant| &mut constant.readings) {
            let is_address = image.section_at(Va(reading.number as u32)).is_some();
            reading.listed &= !(is_address && matches!(reading.role, Role::Argument | Role::SetTo));
        }
        let switches = ties::switches(&flow, &constants);
        Ok(Survey { image, flow, constants, strides, switches })
    }

    pub(super) fn address(&self, constant: &Constant) -> Va {
        match &constant.form {
            Form::FloatOperand { chosen: Some(literal), .. } => self.flow.address(literal.parts[0].0),
            _ => self.flow.address(constant.node),
        }
    }

    /// Its tests, but for the unlisted reading of any test of a byte as `one_in: 256`.
    pub(super) fn tests(&self) -> impl Iterator<Item = &Test> {
        let is_guess = |it: &&Constant| matches!(it.readings[..], [only] if only.role == Role::OneIn && !only.listed);
        let constants = self.constants.iter().filter(move |it| !is_guess(it));
        constants.filter_map(|constant| if let Form::Test(test) = &constant.form { Some(test) } else { None })
    }

    /// The dividend and the arithmetic of each division, shift and remainder.
    pub(super) fn divisions(&self) -> impl Iterator<Item = (View, &Slice)> {
        self.constants.iter().filter_map(|constant| match &constant.form {
            Form::Term(term) if term.factor.over > 1 => Some((term.variable, &term.slice)),
            Form::Remainder(remainder) => Some((remainder.variable, &remainder.slice)),
            _ => None,
        })
    }

    /// Whether `node` is part of a test of `value` against thresholds.
    pub(super) fn is_in_threshold_of(&self, node: Id, value: Id) -> bool {
        self.tests().any(|test| {
            test.variable.node == value && !test.thresholds().is_empty() && test.slice.position(node).is_some()
        })
    }
}

//! Remainders: values that rise with another, and start again at each multiple of a number.

use super::{Constant, Form, Reading, fields_around, first_positive, result_bits};
use crate::retime::rescale::flow::{Flow, Id, Noise, Op, Slice, View, mask};
use crate::retime::rescale::role::Role;

/// `root` is `variable % divisor`, as C has it, in its low `bits`.
#[derive(Clone, Debug)]
pub struct Remainder {
    pub root: Id,
    pub bits: u32,
    pub variable: View,
    pub divisor: i64,
    pub slice: Slice,
    /// The nodes between the variable and the root.
    pub working: Vec<Id>,
}

pub fn find(flow: &Flow) -> Vec<Remainder> {
    let mut found: Vec<Remainder> = Vec::new();
    for (root, node) in flow.live().filter(|(_, node)| node.known.is_none()) {
        if !matches!(node.op, Op::Add | Op::Sub | Op::Remainder { .. } | Op::Select) {
            continue;
        }
        let is_leaf = |id| found.iter().any(|it| it.root == id) || matches!(flow.op(id), Op::Xor | Op::Rotate { .. });
        let whole = Slice::new(flow, &[root], is_leaf);
        let wraps =
            |id: &Id| matches!(flow.op(*id), Op::Shr { .. } | Op::MulHigh { .. } | Op::Remainder { .. } | Op::And);
        let variables = whole.nodes.iter().copied().filter(|&id| id != root && flow.nodes[id].known.is_none());
        let remainder = variables.filter(|&id| whole.dependants(flow, id).iter().any(wraps)).find_map(|variable| {
            fit(flow, root, Slice::new(flow, &[root], |id| id == variable || is_leaf(id)), variable)
        });
        found.extend(remainder);
    }
    found
}

pub fn constants(flow: &Flow, remainders: Vec<Remainder>) -> impl Iterator<Item = Constant> {
    remainders.into_iter().map(|remainder| {
        let (node, number) = (remainder.root, remainder.divisor as f64);
        // `a / 4 * 4` can be compiled as `a - a % 4`.
        let rounds = |user: Id| {
            flow.op(user) == Op::Sub && flow.distance(flow.nodes[user].inputs[0], remainder.variable.node).is_some()
        };
        let as_division =
            (!flow.readers(node).into_iter().any(rounds)).then(|| Reading::last_resort(Role::DivideBy, number));
        let readings = [Reading::listed(Role::Modulo, number)].into_iter().chain(as_division).collect();
        let fields = fields_around(flow, remainder.variable.node, node);
        Constant { node, readings, fields, form: Form::Remainder(remainder) }
    })
}

fn fit(flow: &Flow, root: Id, slice: Slice, node: Id) -> Option<Remainder> {
    let (position, widest) = (slice.position(root)?, result_bits(flow, root)?);
    let loaded = if let Op::Load { bits } = flow.op(node) { bits } else { 32 };
    let widths = [(32, 32), (32, 16), (16, 16), (32, 8), (16, 8), (8, 8), (16, 32), (8, 32), (8, 16)];
    // A compiler's sequence need only be right for the values that can occur.
    let range = flow.range(node);
    let needed = widest.min(flow.demanded(root));
    let widths = widths.into_iter().filter(|&(bits, own)| (needed..=widest).contains(&bits) && own <= loaded);
    let (bits, variable, divisor) = widths.into_iter().find_map(|(bits, own)| {
        let unsigned = View { node, bits: own, signed: false };
        let at = |value, noise| slice.run(unsigned, value, noise)[position] & mask(bits);
        (at(0, Noise::Mixed) == 0 && at(1, Noise::Mixed) == 1).then_some(())?;
        let divisor = first_positive(mask(own.min(30)).into(), |value| i64::from(at(value, Noise::Zeros)) != value)?;
        let is_shown = |view: &View| {
            own < 32
                || range
                    .as_ref()
                    .is_none_or(|range| range.contains(&(2 * divisor)) && (view.signed || *range.start() >= 0))
        };
        let variable = [View { signed: true, ..unsigned }, unsigned].into_iter().filter(is_shown).find(|view| {
            let fits =
                |value| Noise::ALL.into_iter().all(|noise| at(value, noise) == (value % divisor) as u32 & mask(bits));
            view.samples(divisor)
                .into_iter()
                .filter(|it| own < 32 || range.as_ref().is_none_or(|range| range.contains(it)))
                .all(fits)
        })?;
        Some((bits, variable, divisor))
    })?;
    let mut working = slice.dependants(flow, node);
    working.retain(|&id| id != root);
    Some(Remainder { root, bits, variable, divisor, slice, working })
}

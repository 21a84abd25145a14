//! Bits that the old constant made useless, so that the compiler dropped them, and that the new one needs.

use super::{Context, Likelihood, Tie};
use crate::retime::rescale::edit::Action;
use crate::retime::rescale::factor::Rescaled;
use crate::retime::rescale::find::Rounding;
use crate::retime::rescale::flow::{Op, View, mask};

impl Context<'_> {
    /// `a >> 6 & 3` compiles as a shift of the low byte of `a`.
    pub(super) fn narrowed_dividend(&self, rescaled: &Rescaled) -> Option<Tie> {
        let term = &rescaled.term;
        let shift =
            Some(term.factor.over).filter(|it| it.count_ones() == 1 && term.rounding == Rounding::Unsigned)?.ilog2();
        let (whole, bits) = self.whole_value(term.variable, true)?;
        Some(self.widened(rescaled, whole, mask(bits.checked_sub(shift).filter(|&it| it > 0)?)))
    }

    /// `a * 128 & 0xFFF` compiles as `(a & 31) * 128`.
    pub(super) fn narrowed_factor(&self, rescaled: &Rescaled) -> Option<Tie> {
        let Rescaled { term, new, .. } = rescaled;
        let zeros = term.factor.times.trailing_zeros();
        let is_shift = term.factor.times.count_ones() == 1;
        let (whole, bits) = self.whole_value(term.variable, is_shift && term.variable.bits == 8)?;
        let is_finer = zeros > 0 && (new.over > 1 || new.times.trailing_zeros() < zeros);
        let is_needed = bits + new.times.trailing_zeros() < term.bits || new.over > 1 && bits < term.bits;
        (is_finer && is_needed && (is_shift || bits + zeros >= term.bits))
            .then(|| self.widened(rescaled, whole, mask(bits + zeros)))
    }

    /// In `++b * 32 & 0xFFF`, the old product cannot show whether the byte `b` has wrapped, so it is not made to. Nor
    /// does it show what lies above a byte that was loaded into a part of a register.
    pub(super) fn unwrapped_factor(&self, rescaled: &Rescaled) -> Option<Tie> {
        let (flow, Rescaled { root, term, new, .. }) = (self.flow, rescaled);
        let narrowed = flow.stores_of(term.variable.node).first().copied().unwrap_or(term.variable.node);
        let (Op::Store { bits } | Op::Insert { bits }) = flow.op(narrowed) else { return None };
        let used = flow.used_bits(*root);
        let is_lost = used <= bits + term.factor.times.trailing_zeros() && used > bits + new.times.trailing_zeros();
        let mut wrapped = rescaled.clone();
        wrapped.term.whole = Some((
            View { bits, signed: self.request.scalar.map_or(bits > 8, |it| it.is_signed()), ..term.variable },
            u32::MAX,
        ));
        let tie = Tie::unclear(
            *root,
            "may multiply a narrow field without wrapping it",
            Some(vec![Action::Instead(vec![wrapped])]),
        );
        (bits < term.variable.bits && is_lost).then_some(tie)
    }

    fn widened(&self, rescaled: &Rescaled, whole: View, kept: u32) -> Tie {
        let mut widened = rescaled.clone();
        widened.term.whole = Some((whole, kept));
        let suspicion = format!("may work on part of a wider value, in place of `& {kept:#X}` on its result");
        Tie::unclear(rescaled.root, suspicion, Some(vec![Action::Instead(vec![widened])]))
    }

    /// The value that `view` may be only the low bits of, and how many those are. With `doubts_loads`, a narrow load is
    /// taken for such a part unless something shows that it reads the whole field.
    fn whole_value(&self, view: View, doubts_loads: bool) -> Option<(View, u32)> {
        let flow = self.flow;
        let inputs = &flow.nodes[view.node].inputs;
        let kept = inputs.get(1).and_then(|&input| flow.nodes[input].known).filter(|_| flow.op(view.node) == Op::And);
        let (node, bits) =
            match kept.filter(|&kept| kept != 0 && (kept | (kept - 1)) == mask(32 - kept.leading_zeros())) {
                Some(kept) => (flow.low(inputs[0], 8), 32 - kept.leading_zeros()),
                None if view.signed => return None,
                None => (view.node, view.bits),
            };
        // Loads prove nothing, since compilers read a dword for a word.
        let stores = flow.accesses(node).into_iter().flat_map(|access| flow.stores_at(access));
        let stored =
            stores.filter_map(|store| if let Op::Store { bits } = flow.op(store) { Some(bits) } else { None }).min();
        let declared = self.request.scalar.map(|scalar| 8 * scalar.size());
        let width = match (declared.or(stored), flow.op(node)) {
            (Some(width), _) => width.min(32),
            (None, Op::Load { bits: loaded }) if loaded == bits && !doubts_loads => return None,
            (None, Op::Unknown) if !doubts_loads => return None,
            _ => 32,
        };
        let signed = self.request.scalar.map_or(width > 8, |scalar| scalar.is_signed());
        (width > bits).then_some((View { node, bits: width, signed }, bits))
    }

    /// Where only the low word of `a >> 16` is used, `shr` does for `sar`. For `a >> 18` it does not.
    pub(super) fn lost_sign(&self, rescaled: &Rescaled) -> Option<Tie> {
        let Rescaled { root, term, new, .. } = rescaled;
        let reach = |divisor: i64| self.flow.used_bits(*root) + (divisor as f64).log2().ceil() as u32;
        let is_shift = term.rounding == Rounding::Unsigned && term.factor.over.count_ones() == 1;
        let was_hidden = reach(term.factor.over) <= term.variable.bits && reach(new.over) > term.variable.bits;
        let mut signed = rescaled.clone();
        signed.term.whole = Some((View { signed: true, ..term.variable }, u32::MAX));
        let tie = Tie::unclear(*root, "may shift a signed value", Some(vec![Action::Instead(vec![signed])]));
        let declared = self.request.scalar.map(|scalar| Likelihood::Likely(scalar.is_signed()));
        let is_whole = self.whole_value(term.variable, true).is_none();
        (is_shift && was_hidden && is_whole).then(|| tie.with(declared.unwrap_or(Likelihood::Unclear)))
    }
}

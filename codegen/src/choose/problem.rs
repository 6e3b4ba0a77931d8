//! What every form is given to plan with.

use std::cell::OnceCell;
use std::rc::Rc;

use super::chains::Chains;
use super::ranks::Ranks;
use crate::lower::derived::Recoding;
use crate::lower::forest::Forest;
use crate::lower::inputs::Inputs;
use crate::lower::{Job, Summation};
use crate::target::{Stack, Target};

pub(super) struct Problem<'a> {
    pub(super) forest: &'a Forest,
    pub(super) inputs: Inputs,
    pub(super) target: Target,
    /// Whether there is a batch function, and the stack for its tiles.
    pub(super) wants_tiles: bool,
    /// What each row of a tile takes beside its kernel's buffers.
    pub(super) sums_bytes: usize,
    /// See [`Job::crossing_bytes`].
    pub(super) crossing_bytes: Option<usize>,
    pub(super) recodings: &'a [Rc<Recoding>],
    ranks: OnceCell<Option<Rc<[Ranks]>>>,
    chains: OnceCell<Option<Rc<Chains>>>,
}

impl<'a> Problem<'a> {
    pub(super) fn new(job: &'a Job, inputs: Inputs, target: Target) -> Self {
        Self {
            forest: &job.forest,
            inputs,
            target,
            wants_tiles: !job.batches.is_empty() && target.stack != Stack::Small,
            sums_bytes: job.summation.as_ref().map_or(0, Summation::bytes),
            crossing_bytes: job.crossing_bytes,
            recodings: &job.recodings,
            ranks: OnceCell::new(),
            chains: OnceCell::new(),
        }
    }

    /// [`Ranks::of`] the forest. They take time to make, so forms share them.
    pub(super) fn ranks(&self) -> Option<Rc<[Ranks]>> {
        self.ranks.get_or_init(|| Ranks::of(self.forest, self.inputs, self.target)).clone()
    }

    /// The forest's sets as [`Chains`], whose keys need more stack than a small processor has.
    pub(super) fn chains(&self) -> Option<Rc<Chains>> {
        let new = || Chains::new(self.forest).map(Rc::new);
        (!self.target.has_small_flash).then(|| self.chains.get_or_init(new).clone())?
    }

    /// The most rows, among powers of two up to `most`, whose buffers and sums fit the stack.
    pub(super) fn rows_that_fit(&self, buffer_bytes_per_row: usize, most: usize) -> usize {
        let Inputs { is_extended, features, ty, .. } = self.inputs;
        let copy_bytes = if is_extended { features * ty.bytes() } else { 0 };
        let rows =
            Target::TILE_BYTES / (buffer_bytes_per_row + self.sums_bytes + copy_bytes).max(1);
        rows.checked_ilog2().map_or(0, |power| most.min(1 << power))
    }
}

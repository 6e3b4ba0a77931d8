//! What leaves add to the raw scores.
//!
//! A leaf's *payload* is 64 bits: its one term, or where to find several. Each score takes its
//! terms in the model's order, so that sums round as the interpreter's do.

use std::ops::{Add, Range};

use crate::{Model, Precision, Tree};

/// A pass over the rows keeps its sums in registers, and is quickest for this many trees.
pub(super) const TREES_PER_PASS: usize = 8;
/// A leaf has a term for every score if that makes at most this many for each that is not zero.
const TERMS_PER_ENTRY: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Payload {
    /// The term's bits, in the precision of the scores.
    Term,
    /// Where its terms start in [`Terms::vectors`].
    Vector,
    /// The leaf's index in its tree, for the interpreter to add the few terms that it has.
    Leaf,
}

#[derive(Debug)]
pub(super) struct Addend {
    /// The tree's position in the model.
    pub(super) tree: usize,
    pub(super) payload: Payload,
    scores: Range<usize>,
    /// The addends from here to this one have the same kind of payload, for the same scores.
    pub(super) alike_until: usize,
}

#[derive(Debug)]
pub(super) struct Terms {
    /// The trees, in the order in which the evaluator numbers and adds them.
    pub(super) addends: Vec<Addend>,
    vectors: Vec<f64>,
}

impl Terms {
    pub(super) fn new(model: &Model) -> Self {
        let mut addends = Vec::from_iter(model.trees.iter().enumerate().map(|(at, tree)| Addend {
            tree: at,
            payload: payload_kind(tree),
            scores: tree.scores(),
            alike_until: 0,
        }));
        if addends.iter().all(|addend| addend.payload == Payload::Term) {
            addends.sort_by_key(|addend| addend.scores.start);
        }
        let mut end = 0;
        for alike in addends.chunk_by_mut(|a, b| a.payload == b.payload && a.scores == b.scores) {
            end += alike.len();
            alike.iter_mut().for_each(|addend| addend.alike_until = end);
        }
        Self { addends, vectors: Vec::new() }
    }

    /// The payload of a leaf of this addend's tree.
    #[inline]
    pub(super) fn payload(&mut self, model: &Model, addend: usize, leaf: usize) -> u64 {
        let addend = &self.addends[addend];
        let mut entries = model.trees[addend.tree].entries(leaf);
        match addend.payload {
            Payload::Term => {
                let term = entries.next().map_or(0.0, |(_, term)| term);
                match model.score_precision {
                    Precision::F32 => (term as f32).to_bits().into(),
                    Precision::F64 => term.to_bits(),
                }
            }
            Payload::Vector => {
                let start = self.vectors.len();
                self.vectors.resize(start + addend.scores.len(), 0.0);
                entries.for_each(|(position, term)| self.vectors[start + position] = term);
                start as u64
            }
            Payload::Leaf => leaf as u64,
        }
    }

    /// Adds some trees to each row's sums. `payload` is given a tree, counted from the first of
    /// them, and a row.
    #[inline(always)]
    pub(super) fn add(
        &self,
        model: &Model,
        trees: Range<usize>,
        sums: &mut Sums,
        payload: impl Fn(usize, usize) -> u64 + Copy,
    ) {
        let mut first = trees.start;
        while first < trees.end {
            let end = self.addends[first].alike_until.min(trees.end);
            let skipped = first - trees.start;
            self.add_alike(model, first..end, sums, move |tree, row| payload(skipped + tree, row));
            first = end;
        }
    }

    /// The same, for trees that are [alike](Addend::alike_until).
    #[inline(always)]
    pub(super) fn add_alike(
        &self,
        model: &Model,
        trees: Range<usize>,
        sums: &mut Sums,
        payload: impl Fn(usize, usize) -> u64 + Copy,
    ) {
        let addends = &self.addends[trees];
        let (count, scores) = (addends.len(), addends[0].scores.clone());
        match (addends[0].payload, model.score_precision) {
            (Payload::Term, Precision::F32) => sums.add_terms::<f32>(scores.start, count, payload),
            (Payload::Term, Precision::F64) => sums.add_terms::<f64>(scores.start, count, payload),
            (Payload::Vector, Precision::F32) => {
                sums.add_vectors::<f32>(scores, count, &self.vectors, payload);
            }
            (Payload::Vector, Precision::F64) => {
                sums.add_vectors::<f64>(scores, count, &self.vectors, payload);
            }
            (Payload::Leaf, _) => sums.add_leaves(model, addends, payload),
        }
    }
}

fn payload_kind(tree: &Tree) -> Payload {
    let leaves = (0..tree.nodes().len()).filter(|&node| tree.children(node).is_none());
    let entries = leaves.map(|leaf| tree.entries(leaf).size_hint().0.max(1));
    match tree.scores().len() {
        1 => Payload::Term,
        width if width <= TERMS_PER_ENTRY * entries.sum::<usize>() / tree.n_leaves() => {
            Payload::Vector
        }
        _ => Payload::Leaf,
    }
}

/// The raw scores of a tile, row after row.
pub(super) struct Sums<'a> {
    pub(super) scores: &'a mut [f64],
    pub(super) n_rows: usize,
    pub(super) width: usize,
}

impl Sums<'_> {
    #[inline(never)]
    fn add_terms<S: Sum>(
        &mut self,
        score: usize,
        trees: usize,
        payload: impl Fn(usize, usize) -> u64,
    ) {
        let (scores, rows, width) = (&mut *self.scores, self.n_rows, self.width);
        with_known_count(
            trees,
            #[inline(always)]
            |trees| {
                for row in 0..rows {
                    let sum = &mut scores[row * width + score];
                    let add = |sum, tree| sum + S::from_payload(payload(tree, row));
                    *sum = (0..trees).fold(S::narrow(*sum), add).into();
                }
            },
        );
    }

    fn add_vectors<S: Sum>(
        &mut self,
        scores: Range<usize>,
        trees: usize,
        vectors: &[f64],
        payload: impl Fn(usize, usize) -> u64 + Copy,
    ) {
        let mut score = scores.start;
        while score < scores.end {
            let vectors = &vectors[score - scores.start..];
            score += match scores.end - score {
                8.. => self.add_strip::<S, 8>(score, trees, vectors, payload),
                4.. => self.add_strip::<S, 4>(score, trees, vectors, payload),
                2.. => self.add_strip::<S, 2>(score, trees, vectors, payload),
                _ => self.add_strip::<S, 1>(score, trees, vectors, payload),
            };
        }
    }

    /// Adds to `N` scores from this one, and returns `N`.
    #[inline(never)]
    fn add_strip<S: Sum, const N: usize>(
        &mut self,
        score: usize,
        trees: usize,
        vectors: &[f64],
        payload: impl Fn(usize, usize) -> u64,
    ) -> usize {
        for row in 0..self.n_rows {
            let strip = &mut self.scores[row * self.width + score..][..N];
            let mut sums: [S; N] = std::array::from_fn(|at| S::narrow(strip[at]));
            for tree in 0..trees {
                let terms = &vectors[payload(tree, row) as usize..][..N];
                sums = std::array::from_fn(|at| sums[at] + S::narrow(terms[at]));
            }
            strip.copy_from_slice(&sums.map(S::into));
        }
        N
    }

    #[inline(never)]
    fn add_leaves(
        &mut self,
        model: &Model,
        addends: &[Addend],
        payload: impl Fn(usize, usize) -> u64,
    ) {
        for (at, addend) in addends.iter().enumerate() {
            let tree = &model.trees[addend.tree];
            for (row, sums) in self.scores.chunks_exact_mut(self.width).enumerate() {
                model.add_node(tree, payload(at, row) as usize, sums);
            }
        }
    }
}

/// Calls a copy of `work` in which a usual count of trees is a constant, so that its loop unrolls.
#[inline(always)]
fn with_known_count(trees: usize, mut work: impl FnMut(usize)) {
    match trees {
        1 => work(1),
        TREES_PER_PASS => work(TREES_PER_PASS),
        _ => work(trees),
    }
}

/// The type in which scores are summed. The sum of two `f32` is their `f64` sum, rounded.
trait Sum: Copy + Add<Output = Self> + Into<f64> {
    fn narrow(x: f64) -> Self;
    fn from_payload(payload: u64) -> Self;
}

impl Sum for f32 {
    fn narrow(x: f64) -> Self {
        x as f32
    }

    fn from_payload(payload: u64) -> Self {
        Self::from_bits(payload as u32)
    }
}

impl Sum for f64 {
    fn narrow(x: f64) -> Self {
        x
    }

    fn from_payload(payload: u64) -> Self {
        Self::from_bits(payload)
    }
}

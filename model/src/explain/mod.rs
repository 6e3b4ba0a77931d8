//! Each feature's contribution to a prediction, by exact TreeSHAP.
//!
//! Let a leaf's path test the features `j`. Of the training weight, the share `z_j` passes the
//! tests on `j`, and `o_j` is 1 if the row passes them, else 0. The leaf's value `v` then gives
//! feature `i` the Shapley value
//!
//! ```text
//! v * (o_i - z_i) * integral over t from 0 to 1 of the product over j != i of f_j(t),
//! where f_j(t) = z_j + (o_j - z_j) * t.
//! ```
//!
//! The integrand is a polynomial, so a few Gauss-Legendre points give the integral exactly. The
//! leaves of a subtree share their factors, so one pass down and up the tree serves them all.
//! That costs the nodes times the depth, where the usual recurrence has the depth squared, and
//! since every factor lies between 0 and 1 it stays accurate at any depth.

mod players;
mod quadrature;
mod walk;

use std::collections::BTreeMap;

use crate::shares::LeafShare;
use crate::{Combine, Model, Tree};
use players::Players;
use quadrature::Rule;
use walk::{Block, Walk};

/// What the code generator reads of an [`Explainer`], to repeat its steps.
#[doc(hidden)]
pub mod shapley {
    pub use super::Term;
    pub use super::players::Players;
    pub use super::quadrature::Rule;
}

/// The most rows that go through a tree together, sharing the work that depends only on the tree.
const BLOCK_ROWS: usize = 64;
/// The most rows times depth in one block, which bounds the memory for very deep trees.
const BLOCK_CELLS: usize = 1 << 16;

/// Splits raw scores into an expected value and a contribution from each feature.
///
/// These are the path-dependent Shapley values that XGBoost and LightGBM report: a feature that
/// is left out sends a row down both sides of a split, in proportion to the children's
/// [weights](crate::Node::weight), or evenly where the model has none. A derived column credits
/// the features that it is made from.
///
/// They explain [raw scores](Model::predict_raw), such as log-odds, before any link or
/// calibration. Make one `Explainer` for a model and keep it: it works on the calling thread, and
/// several threads can share it. A row's result does not depend on the rows beside it, and code
/// generated with `contributions` gives the same bits.
///
/// ```
/// # use treeforge_model::*;
/// # let mut tree = TreeBuilder::new(0..1);
/// # tree.push(Node::split(Split::at_most(0, 2.5, Side::Right)), &[5.0]);
/// # tree.push(Node::leaf(), &[1.0]);
/// # tree.push(Node::leaf(), &[9.0]);
/// # let (features, targets) = (vec![Feature::numeric("x")], vec![Target::regression("y")]);
/// # let model = Model::new(ModelParts::new(features, targets, vec![tree.finish()?]))?;
/// let explainer = Explainer::new(&model);
/// let mut contributions = [0.0];
/// explainer.contributions(&[2.0], &mut contributions);
/// let total = explainer.expected()[0] + contributions[0];
/// assert!((total - model.predict_raw(&[2.0])[0]).abs() < 1e-12);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Explainer<'m> {
    model: &'m Model,
    players: Players,
    expected: Vec<f64>,
    terms: Vec<Term<'m>>,
    /// The rule for each number of points that some tree needs.
    rules: BTreeMap<usize, Rule>,
    block_rows: usize,
}

/// What one tree adds to one raw score.
#[derive(Debug)]
pub struct Term<'m> {
    /// The tree.
    pub tree: &'m Tree,
    /// The score.
    pub score: usize,
    /// The leaves that add anything, in preorder, with what they add.
    pub leaves: Vec<(usize, f64)>,
    points: usize,
}

impl<'m> Explainer<'m> {
    /// Prepares to explain a model's predictions, in time linear in its size.
    pub fn new(model: &'m Model) -> Self {
        let divisor = if model.combine == Combine::Mean { model.n_rounds() as f64 } else { 1.0 };
        let mut expected: Vec<_> = model.base_scores.iter().map(|base| base / divisor).collect();
        let (mut terms, mut rules) = (Vec::new(), BTreeMap::new());
        let players = Players::new(model);
        let mut uses = vec![0; players.count()];
        for tree in &model.trees {
            let points = quadrature::points_for(most_players_on_a_path(tree, &players, &mut uses));
            rules.entry(points).or_insert_with(|| Rule::with_at_least(points));
            let mut by_score = BTreeMap::<_, Vec<_>>::new();
            for LeafShare { node: leaf, share, .. } in tree.leaf_shares() {
                for (position, entry) in tree.entries(leaf).filter(|(_, entry)| *entry != 0.0) {
                    let (score, value) = (tree.scores().start + position, entry / divisor);
                    expected[score] += share * value;
                    by_score.entry(score).or_default().push((leaf, value));
                }
            }
            terms.extend(by_score.into_iter().map(|(score, leaves)| Term {
                tree,
                score,
                leaves,
                points,
            }));
        }
        let depth = model.trees.iter().map(Tree::depth).max().unwrap_or(0);
        let block_rows = (BLOCK_CELLS / (depth + 1)).clamp(1, BLOCK_ROWS);
        Self { model, players, expected, terms, rules, block_rows }
    }

    /// Each raw score's mean over the training data, to which the contributions add.
    pub fn expected(&self) -> &[f64] {
        &self.expected
    }

    /// Who takes the credit for each column.
    #[doc(hidden)]
    pub fn players(&self) -> &Players {
        &self.players
    }

    /// What is added up, in order.
    #[doc(hidden)]
    pub fn terms(&self) -> impl Iterator<Item = (&Term<'m>, &Rule)> {
        self.terms.iter().map(|term| (term, &self.rules[&term.points]))
    }

    /// Fills `out` with a contribution for each row, raw score and feature, in that order of
    /// nesting. `rows` holds the rows one after another; 64 or more at a time are fastest.
    ///
    /// # Panics
    /// If the lengths do not fit the model and each other.
    pub fn contributions(&self, rows: &[f64], out: &mut [f64]) {
        let (features, scores) = (self.model.features.len(), self.model.n_scores());
        assert_eq!(rows.len() % features, 0, "one input for each feature");
        assert_eq!(out.len(), rows.len() * scores, "one contribution for each score and input");
        let mut walks = (
            Walk::<2>::default(),
            Walk::<4>::default(),
            Walk::<6>::default(),
            Walk::<8>::default(),
        );
        let inputs = self.block_rows * features;
        for (rows, out) in rows.chunks(inputs).zip(out.chunks_mut(inputs * scores)) {
            self.players.credit(out, |credits| {
                let block = &mut Block::new(self.model, &self.players, rows, credits);
                for (term, rule) in self.terms() {
                    match rule.lanes {
                        2 => walks.0.explain(term, rule, block),
                        4 => walks.1.explain(term, rule, block),
                        6 => walks.2.explain(term, rule, block),
                        _ => walks.3.explain(term, rule, block),
                    }
                }
            });
        }
    }
}

/// `uses` holds a zero for each player, before and after.
fn most_players_on_a_path(tree: &Tree, players: &Players, uses: &mut [usize]) -> usize {
    enum Step {
        Enter(usize),
        Leave(usize),
    }
    let (mut distinct, mut most) = (0, 0);
    let mut pending = vec![Step::Enter(0)];
    while let Some(step) = pending.pop() {
        match step {
            Step::Enter(at) => {
                if let (Some(split), Some([left, right])) =
                    (&tree.nodes()[at].split, tree.children(at))
                {
                    let player = players.of(split.feature);
                    distinct += usize::from(uses[player] == 0);
                    uses[player] += 1;
                    most = most.max(distinct);
                    pending.extend([Step::Leave(player), Step::Enter(right), Step::Enter(left)]);
                }
            }
            Step::Leave(player) => {
                uses[player] -= 1;
                distinct -= usize::from(uses[player] == 0);
            }
        }
    }
    most
}

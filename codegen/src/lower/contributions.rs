//! The trees that [`Explainer`] walks, with their splits in terms of the inputs.

use std::collections::BTreeMap;
use std::ops::Range;

use treeforge_model::shapley::{self, Players};
use treeforge_model::{Error, Explainer, Model, Node, Tree, ensure};

use super::forest::Split;
use super::trees::Lowering;

/// Each level takes about 300 bytes of stack.
const MAX_DEPTH: usize = 1024;

pub(crate) struct Contributions {
    pub(crate) expected: Vec<f64>,
    pub(crate) players: Players,
    /// By score, then in the order of the trees.
    pub(crate) terms: Vec<Term>,
    /// The points, weights and failing weights of each pass of each rule.
    pub(crate) passes: Vec<[Vec<f64>; 3]>,
}

/// What one tree adds to one raw score.
pub(crate) struct Term {
    pub(crate) score: usize,
    pub(crate) passes: Range<usize>,
    /// In preorder. A subtree that adds nothing is a leaf of zero.
    pub(crate) forks: Vec<Fork>,
}

/// A split and its two edges. The first edge is taken when the test holds.
pub(crate) struct Fork {
    pub(crate) split: Split,
    pub(crate) player: usize,
    pub(crate) shares: [f64; 2],
    /// A leaf's value, or 1 where another fork follows.
    pub(crate) values: [f64; 2],
    pub(crate) parent: Option<Edge>,
    /// The last edge on the path here that has the same player.
    pub(crate) earlier: Option<Edge>,
}

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub(crate) fork: usize,
    pub(crate) side: usize,
}

impl Contributions {
    pub(super) fn new(model: &Model, lowering: &Lowering) -> Result<Self, Error> {
        let depth = model.trees.iter().map(Tree::depth).max().unwrap_or(0);
        ensure!(
            depth <= MAX_DEPTH,
            Limit,
            "`contributions` takes trees of up to {MAX_DEPTH} levels, and this model has {depth}"
        );
        let explainer = Explainer::new(model);
        let players = explainer.players().clone();
        let (mut terms, mut passes, mut rules) = (Vec::new(), Vec::new(), BTreeMap::new());
        let mut latest = vec![None; players.count()];
        for (term, rule) in explainer.terms().filter(|(term, _)| term.tree.depth() > 0) {
            let own = rules.entry(rule.points.len()).or_insert_with(|| {
                let first = passes.len();
                for at in (0..rule.points.len()).step_by(rule.lanes) {
                    let lists = [&rule.points, &rule.weights, &rule.failing_weights];
                    passes.push(lists.map(|list| list[at..at + rule.lanes].to_vec()));
                }
                first..passes.len()
            });
            let forks = forks(term, &players, lowering, &mut latest);
            terms.push(Term { score: term.score, passes: own.clone(), forks });
        }
        terms.sort_by_key(|term| term.score);
        Ok(Self { expected: explainer.expected().to_vec(), players, terms, passes })
    }

    pub(crate) fn forks(&self) -> impl Iterator<Item = &Fork> {
        self.terms.iter().flat_map(|term| &term.forks)
    }
}

/// `latest` holds `None` for each player, before and after.
fn forks(
    term: &shapley::Term,
    players: &Players,
    lowering: &Lowering,
    latest: &mut [Option<Edge>],
) -> Vec<Fork> {
    enum Step {
        Enter(Range<usize>, Option<Edge>),
        Leave(usize),
    }
    let (nodes, mut leaves) = (term.tree.nodes(), &term.leaves[..]);
    let (mut forks, mut pending) = (Vec::<Fork>::new(), vec![Step::Enter(0..nodes.len(), None)]);
    while let Some(step) = pending.pop() {
        let (subtree, parent) = match step {
            Step::Enter(subtree, parent) => (subtree, parent),
            Step::Leave(fork) => {
                latest[forks[fork].player] = forks[fork].earlier;
                continue;
            }
        };
        let Some(&(leaf, value)) = leaves.first().filter(|(leaf, _)| *leaf < subtree.end) else {
            continue;
        };
        if let Some(Edge { fork, side }) = parent {
            forks[fork].values[side] = if leaf == subtree.start { value } else { 1.0 };
            latest[forks[fork].player] = parent;
        }
        let (Some(split), Some([left, right])) =
            (&nodes[subtree.start].split, term.tree.children(subtree.start))
        else {
            leaves = &leaves[1..];
            continue;
        };
        let (fork, player) = (forks.len(), players.of(split.feature));
        // Lowering may turn a split around.
        let split = lowering.split(split, [0, 1]);
        let shares = Node::shares(&nodes[left], &nodes[right]);
        let shares = split.children.map(|side| shares[side]);
        let [to_left, to_right] = split.children.map(|side| Some(Edge { fork, side }));
        pending.extend([
            Step::Leave(fork),
            Step::Enter(right..subtree.end, to_right),
            Step::Enter(left..right, to_left),
        ]);
        let earlier = latest[player];
        forks.push(Fork { split, player, shares, values: [0.0; 2], parent, earlier });
    }
    forks
}

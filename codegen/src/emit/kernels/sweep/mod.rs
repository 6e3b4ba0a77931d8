//! The code of [sweeps](crate::choose::sweep).

mod keys;
mod marks;
mod nodes;

use super::code::{Leaf, RowCode, RowSink, TileCode, TileSink};
use crate::choose::sweep::fields::Fields;
use crate::choose::sweep::{Sweep, blind_sweeps};
use crate::ir::{Array, Block, Expr, Lookup, Program, Shape, Statement};
use crate::lower::forest::Forest;
use crate::types::Type;
use keys::KeysCode;
use marks::MarksCode;
use nodes::Nodes;

const HOW_IT_WORKS: &str = "\
Sweeps. Each input becomes a key that sorts as it does. A node is the first of two adjacent
children, above an inverted cut, above the slot of a key, so adding a greater key carries into
the child. A leaf leads to itself. Each sweep takes many walkers one step, so that their loads
overlap, and the later sweeps keep a queue of those that are not yet at a leaf.";

pub(super) struct SweepCode<'a> {
    plan: &'a Sweep,
    keys: KeysCode<'a>,
    marks: Option<MarksCode<'a>>,
    nodes: Nodes<'a>,
    trees: usize,
    /// The first tree of each run, and how many it has.
    first_trees: Lookup,
    tree_counts: Lookup,
    /// The sweeps that need no queue, for each run and for each tree.
    blind_for_runs: Lookup,
    blind_for_trees: Lookup,
}

/// Walkers on their way down.
struct Walkers<'a> {
    count: Expr,
    /// Each one's node: the word itself, so that little has to wait for its load.
    nodes: &'a Array,
    queue: &'a Array,
    /// A walker's root.
    root: &'a dyn Fn(&Expr) -> Expr,
    /// A walker's key in a slot.
    key: &'a dyn Fn(&Expr, Expr) -> Expr,
}

impl<'a> SweepCode<'a> {
    pub(super) fn new(program: &mut Program, forest: &Forest, plan: &'a Sweep) -> Self {
        let runs = || plan.runs.iter();
        let blind = |trees| blind_sweeps(trees) as u64;
        let blind_for_runs = runs().map(|run| blind(&forest.trees[run.clone()])).collect();
        Self {
            plan,
            keys: KeysCode::new(program, plan),
            marks: plan.marks.as_ref().map(|marks| MarksCode::new(program, forest, plan, marks)),
            nodes: Nodes::new(program, forest, plan),
            trees: forest.trees.len(),
            first_trees: program.lookup("run_starts", runs().map(|run| run.start as u64).collect()),
            tree_counts: program.lookup("run_trees", runs().map(|run| run.len() as u64).collect()),
            blind_for_runs: program.lookup("sweeps", blind_for_runs),
            blind_for_trees: program.lookup("sweeps", forest.trees.chunks(1).map(blind).collect()),
        }
    }

    /// The keys of some rows, with room for any slot that a node could name, then the walkers'
    /// nodes and queue. Their lengths spare Rust its bounds checks.
    fn buffers(&self, block: &mut Block, rows: usize, walkers: usize) -> [Array; 3] {
        let Fields { word, slot_bits, .. } = self.plan.fields;
        let keys = (rows - 1) * self.plan.slots + (1 << slot_bits);
        [("keys", word, keys), ("walkers", word, walkers), ("queue", Type::U8, walkers)]
            .map(|(name, ty, length)| block.buffer(name, Shape::array(ty, &[length])))
    }

    /// Takes a walker one step, and gives the slot of the node that it leaves.
    fn step(&self, block: &mut Block, walkers: &Walkers, walker: &Expr) -> Expr {
        let node = block.bind("node", walkers.nodes.at(walker));
        let slot = block.bind("slot", self.nodes.slot(&node));
        let key = (walkers.key)(walker, slot.clone());
        let next = self.nodes.next(block, &(walkers.root)(walker), &node, key);
        block.set(&walkers.nodes.at(walker), next);
        slot
    }

    /// Takes each walker from its root to its leaf.
    fn descend(&self, block: &mut Block, walkers: &Walkers, blind_sweeps: Expr) {
        let Walkers { count, nodes, queue, .. } = walkers;
        block.each("walker", count, |block, walker| {
            block.set(&nodes.at(walker), self.nodes.words.at(&(walkers.root)(walker)))
        });
        block.each("sweep", blind_sweeps, |block, _| {
            block.each("walker", count, |block, walker| {
                // Vectors would spend more on gathering their lanes than on the step.
                block.push(Statement::KeepLoop);
                self.step(block, walkers, walker);
            });
        });

        let walking = block.variable("walking", Expr::index(0));
        let keep_unless_leaf = |block: &mut Block, walker: &Expr, slot: Expr| {
            block.set(&queue.at(walking.below(queue.length())), walker.cast(Type::U8));
            block.add_to(&walking, slot.ne(0).cast(Type::Index));
        };
        block.each("walker", count, |block, walker| {
            keep_unless_leaf(block, walker, self.nodes.slot(&nodes.at(walker)))
        });
        block.repeat_while(walking.gt(0), |block| {
            let queued = block.bind("queued", walking.below(queue.length() + 1));
            block.set(&walking, 0);
            block.each("k", queued, |block, k| {
                let walker = queue.at(k).cast(Type::Index).below(queue.length());
                let walker = block.bind("walker", walker);
                let slot = self.step(block, walkers, &walker);
                keep_unless_leaf(block, &walker, slot);
            });
        });
    }
}

impl RowCode for SweepCode<'_> {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: RowSink) {
        block.comment(HOW_IT_WORKS);
        let most =
            self.plan.runs.iter().map(|run| run.len().next_power_of_two()).max().unwrap_or(1);
        let [keys, nodes, queue] = &self.buffers(block, 1, most.max(2));
        let roots = block.buffer("roots", Shape::array(Type::Index, &[nodes.length()]));
        self.keys.fill(program, block, x, |slot| keys.at(slot));
        let marks = self.marks.as_ref().map(|marks| (marks, marks.open(program, block, x)));
        block.each("run", self.plan.runs.len(), |block, run| {
            marks.iter().for_each(|(marks, cursors)| marks.mark(block, cursors, run, keys));
            let first = block.bind("first", self.first_trees.at(run));
            let count = block.bind("count", self.tree_counts.at(run).below(nodes.length() + 1));
            block.each("walker", &count, |block, walker| {
                block.set(&roots.at(walker), self.nodes.roots.at(&(&first + walker)))
            });
            let root = &|walker: &Expr| roots.at(walker);
            let walkers = Walkers { count, nodes, queue, root, key: &|_, slot| keys.at(slot) };
            self.descend(block, &walkers, self.blind_for_runs.at(run));
            block.each("walker", &walkers.count, |block, walker| {
                let tree = &first + walker;
                sink(block, &tree, self.nodes.payload(&tree, &nodes.at(walker)));
            });
        });
    }
}

impl TileCode for SweepCode<'_> {
    fn rows(&self) -> usize {
        self.plan.tile_rows
    }

    fn workspace(&self, block: &mut Block) -> Vec<Array> {
        self.buffers(block, self.plan.tile_rows, self.plan.tile_rows).into()
    }

    fn tile(
        &self,
        program: &mut Program,
        block: &mut Block,
        rows: &Array,
        workspace: &[Array],
        sink: TileSink,
    ) {
        block.comment(HOW_IT_WORKS);
        let [keys, nodes, queue] = workspace else { unreachable!("it has three buffers") };
        let (count, stride) = (Expr::index(rows.length()), self.plan.slots);
        block.each("row", &count, |block, row| {
            block.push(Statement::KeepLoop);
            self.keys.fill(program, block, &rows.row(row), |slot| keys.at(row * stride + slot))
        });
        let key = &|row: &Expr, slot| keys.at(row * stride + slot);
        block.each("tree", self.trees, |block, tree| {
            let root = block.bind("root", self.nodes.roots.at(tree));
            let root = &|_: &Expr| root.clone();
            let walkers = Walkers { count: count.clone(), nodes, queue, root, key };
            self.descend(block, &walkers, self.blind_for_trees.at(tree));
            block.each("row", &count, |block, row| {
                let payload = self.nodes.payload(tree, &nodes.at(row));
                sink(block, row, &[Leaf { tree: tree.clone(), payload }]);
            });
        });
    }
}

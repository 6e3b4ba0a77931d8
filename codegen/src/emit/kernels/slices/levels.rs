//! The second stage by [levels](crate::choose::slices::levels): from the slices that splits read to
//! the planes of leaf numbers.

use super::words::{Words, bounded, choice, fields, goes_right, packed, test_slices};
use crate::choose::slices::Slices;
use crate::choose::slices::levels::{self, TOP_LEVELS};
use crate::ir::{Array, Block, Expr, Program, Statement};
use crate::lower::forest::Forest;
use crate::types::Type;

const HOW_IT_WORKS: &str = "\
Plane `level` of a tree says which rows go right at that level. The two planes before it
choose among each quad of the level's tests, and the earlier ones among the quads.";

const WIDTHS: [usize; 4] = [16; 4];

pub(super) struct Levels {
    /// For each quad of each tree, its tests' `high`s, and unless they are direct, their `low`s.
    quads: Array,
    depth: usize,
}

impl Levels {
    pub(super) fn new(program: &mut Program, forest: &Forest, plan: &Slices) -> Self {
        let (mut quads, depth, circuit) = (Vec::new(), plan.leaf_bits, &plan.circuit);
        for (group, test) in plan.tests_by_group(forest) {
            let tests = group.iter().flat_map(|at| levels::tests(&forest.trees[*at], depth, &test));
            for quad in Vec::from_iter(tests).as_chunks().0 {
                quads.push(packed(quad.map(|test| test.high), WIDTHS));
                if !circuit.is_direct {
                    quads.push(packed(quad.map(|test| test.low), WIDTHS));
                }
            }
        }
        let words = if circuit.is_direct { 1 } else { 2 };
        Self { quads: program.table("quads", Type::U64, &[words], quads), depth }
    }

    /// Declares the room for what is chosen from each quad of a level.
    pub(super) fn scratch(&self, block: &mut Block, words: Words) -> Array {
        words.buffer(block, "chosen", levels::quads(self.depth).max(2))
    }

    /// Fills the planes of `count` trees, from the `first` in the order of the groups.
    pub(super) fn run(
        &self,
        block: &mut Block,
        words: Words,
        [first, count]: [&Expr; 2],
        [slices, chosen, planes]: [&Array; 3],
    ) {
        let (depth, quads) = (self.depth, levels::quads(self.depth));
        let plane = |block: &mut Block, tree: &Expr, level: Expr| {
            planes.row(bounded(block, "plane", tree * depth + level, planes.length()))
        };
        block.comment(HOW_IT_WORKS);
        block.each("tree", count, |block, tree| {
            // Vectors belong along a slice, and not across trees or quads.
            block.push(Statement::KeepLoop);
            let tests = self.tests(block, &((first + tree) * quads), slices, 1);
            let root = words.combine(block, "root", &tests[0], goes_right);
            let below = words.combine(block, "below", &tests.concat(), |parts| {
                let tests: Vec<_> = parts.chunks(tests[0].len()).map(goes_right).collect();
                choice(&tests[0], &tests[2], &tests[1])
            });
            for (level, parts) in [root, below].into_iter().enumerate() {
                words.store(block, &planes.row(tree * depth + level), parts);
            }
        });
        if depth == TOP_LEVELS {
            return;
        }
        // Every tree does a level before any does the next, so that none waits for its own planes.
        block.each("earlier", depth - TOP_LEVELS, |block, earlier| {
            let n_quads = block.bind("n_quads", Expr::index(1) << earlier);
            block.each("tree", count, |block, tree| {
                let start = block.bind("first_quad", (first + tree) * quads + &n_quads);
                let by = [earlier.clone(), earlier + 1].map(|level| plane(block, tree, level));
                block.each("quad", &n_quads, |block, quad| {
                    block.push(Statement::KeepLoop);
                    let tests = self.tests(block, &(start + quad), slices, 0);
                    let parts = words.combine(
                        block,
                        "part",
                        &[&by[..], &tests.concat()].concat(),
                        |parts| {
                            let (by, parts) = parts.split_at(2);
                            let tests: Vec<_> =
                                parts.chunks(tests[0].len()).map(goes_right).collect();
                            let [left, right] =
                                [0, 2].map(|at| choice(&by[0], &tests[at + 1], &tests[at]));
                            choice(&by[1], &right, &left)
                        },
                    );
                    words.store(block, &chosen.row(quad.below(chosen.length())), parts);
                });
                let level = block.variable("level", earlier.clone());
                block.repeat_while(level.gt(0), |block| {
                    block.set(&level, &level - 1);
                    let by = plane(block, tree, level.clone());
                    let half = block.bind("half", Expr::index(1) << &level);
                    block.each("k", &half, |block, k| {
                        let [no, yes] =
                            [("no", k.clone()), ("yes", k + &half)].map(|(name, at)| {
                                chosen.row(bounded(block, name, at, chosen.length()))
                            });
                        words.choose(block, [by, yes, no.clone()], &no);
                    });
                });
                let target = plane(block, tree, earlier + TOP_LEVELS);
                let parts =
                    words.combine(block, "part", &[chosen.row(0)], |parts| parts[0].clone());
                words.store(block, &target, parts);
            });
        });
    }

    /// The slices that each test of a quad reads, from the test at `skipped` on.
    fn tests(
        &self,
        block: &mut Block,
        quad: &Expr,
        slices: &Array,
        skipped: usize,
    ) -> Vec<Vec<Array>> {
        let quad = self.quads.row(quad);
        let highs = fields(&block.bind("highs", quad.at(0)), WIDTHS);
        let lows = (quad.length() > 1).then(|| fields(&block.bind("lows", quad.at(1)), WIDTHS));
        let test = |at: usize| {
            test_slices(
                block,
                slices,
                highs[at].clone(),
                lows.as_ref().map(|lows| lows[at].clone()),
            )
        };
        (skipped..4).map(test).collect()
    }
}

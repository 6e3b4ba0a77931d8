//! Averages and link functions, in the same steps as the interpreter.

use treeforge_model::{Combine, Link, Model};

use super::math;
use crate::ir::{Array, Block, Expr, Program};
use crate::types::Type;

/// Divides the sums by the number of rounds, if the model combines them in this way.
pub(super) fn average_if(combine: Combine, model: &Model, block: &mut Block, scores: &Array) {
    if model.combine == combine && model.n_rounds() > 1 {
        each_score(block, scores, |_, sum| sum / model.n_rounds() as f64);
    }
}

pub(super) fn each_score(
    block: &mut Block,
    scores: &Array,
    change: impl FnOnce(&mut Block, &Expr) -> Expr,
) {
    block.each("k", scores.length(), |block, k| {
        let changed = change(block, &scores.at(k));
        block.set(&scores.at(k), changed);
    });
}

/// Applies the link in place. No type is wider than `widest`.
pub(super) fn link(
    program: &mut Program,
    model: &Model,
    block: &mut Block,
    scores: &Array,
    widest: Type,
) {
    average_if(Combine::MeanInLink, model, block, scores);
    let one = Expr::float(scores.ty(), 1.0);
    let magnitude = |m: &Expr| m.lt(0.0).select(-m, m);
    match model.link {
        Link::Identity => {}
        Link::Sigmoid { scale } => each_score(block, scores, |_, m| {
            &one / (math::exp(program, if scale == 1.0 { -m } else { m * -scale }, widest) + 1.0)
        }),
        Link::Exp => each_score(block, scores, |_, m| math::exp(program, m.clone(), widest)),
        Link::ExpM1 => {
            each_score(block, scores, |_, m| math::exp_m1(program, m.cast(widest)).cast(m.ty))
        }
        Link::Exp2 { divisor } => each_score(block, scores, |_, m| {
            math::exp2(program, (m / divisor).cast(widest)).cast(m.ty)
        }),
        Link::Softplus => each_score(block, scores, |block, m| {
            let wide = block.bind("m", m.cast(widest));
            let small = math::exp(program, wide.lt(0.0).select(&wide, -&wide), widest);
            (math::ln_1p(program, small) + wide.gt(0.0).select(&wide, 0.0)).cast(m.ty)
        }),
        Link::SignedSquare => each_score(block, scores, |_, m| m * magnitude(m)),
        Link::Step => each_score(block, scores, |_, m| m.gt(0.0).select(&one, 0.0)),
        Link::Sorted => sort(block, scores),
        Link::MeanAndVariance => {
            block.set(&scores.at(1), math::exp(program, scores.at(1) * 2.0, widest))
        }
        Link::Softmax => block.each("member", model.n_members(), |block, member| {
            let first = member * (model.n_scores() / model.n_members());
            for (_, range) in model.target_scores() {
                softmax(
                    program,
                    block,
                    |k| scores.at(&first + range.start + k),
                    range.len(),
                    widest,
                );
            }
        }),
    }
}

/// Fewer scores gain nothing from [`math::exp_each`], and more would take too much stack.
const STAGED_SCORES: std::ops::RangeInclusive<usize> = 6..=128;

fn softmax(
    program: &mut Program,
    block: &mut Block,
    score: impl Fn(&Expr) -> Expr,
    count: usize,
    widest: Type,
) {
    let max = block.variable("max", score(&Expr::index(0)));
    block.each("k", count, |block, k| block.set(&max, score(k).gt(&max).select(score(k), &max)));
    let total = block.variable("total", Expr::float(widest, 0.0));
    if STAGED_SCORES.contains(&count) && !program.target.has_small_flash {
        math::exp_each(block, count, &score, |k| score(k) - &max, widest);
    } else {
        block.each("k", count, |block, k| {
            block.set(&score(k), math::exp(program, score(k) - &max, widest))
        });
    }
    block.each("k", count, |block, k| block.add_to(&total, score(k).cast(widest)));
    block.each("k", count, |block, k| block.set(&score(k), score(k) / total.cast(max.ty)));
}

fn sort(block: &mut Block, scores: &Array) {
    block.count("i", 1, scores.length(), |block, i| {
        block.each("j", i, |block, j| {
            let (early, late) =
                (block.bind("early", scores.at(j)), block.bind("late", scores.at(i)));
            block.set(&scores.at(j), late.lt(&early).select(&late, &early));
            block.set(&scores.at(i), late.lt(&early).select(&early, &late));
        });
    });
}

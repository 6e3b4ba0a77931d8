//! A calibration's curves and the mean over its members, in the same steps as the interpreter.

use treeforge_model::{Curve, Model};

use super::math;
use crate::ir::{Array, Block, Call, Expr, Function, Linkage, Program, Shape};
use crate::types::Type;

/// The values or probabilities for some linked scores, in their type. They are computed in `wide`.
pub(super) fn calibrate(
    program: &mut Program,
    model: &Model,
    block: &mut Block,
    scores: &Array,
    wide: Type,
) -> Array {
    // Left to fuse products with sums, C gives other bits, and not the same in every caller.
    let may_fuse = program.target.fuses_floats && program.target.has_fpu;
    let linkage = if may_fuse { Linkage::Outlined } else { Linkage::Inline };
    let doc = "Puts linked scores through their curves, and averages the members.";
    let mut function = Function::new(program.fresh_name("calibrate"), linkage, doc);
    function.rounds_products = may_fuse;
    let shape = Shape::array(scores.ty(), &[model.n_outputs()]);
    let linked = function.reads("scores", scores.whole.shape.clone());
    let out = function.writes("means", shape.clone());
    mean_outputs(program, model, &mut function.body, [&linked, &out], wide);

    let means = block.buffer("means", shape);
    block.call(Call::new(&function.name, [scores.lend(), means.lend_mut()]));
    program.functions.push(function);
    means
}

fn mean_outputs(
    program: &mut Program,
    model: &Model,
    block: &mut Block,
    [scores, means]: [&Array; 2],
    wide: Type,
) {
    let curves = Curves::new(program, &model.calibration, wide);
    let sums = block.buffer("sums", Shape::array(wide, &[model.n_outputs()]));
    let own = block.buffer("member_outputs", Shape::array(wide, &[model.n_outputs()]));
    block.each("k", model.n_outputs(), |block, k| block.set(&sums.at(k), 0.0));
    block.each("member", model.n_members(), |block, member| {
        let mut start = 0;
        for (target, range) in model.target_scores() {
            let first = member * (model.n_scores() / model.n_members()) + range.start;
            let shares_score = target.cutoff.is_some();
            block.each("k", range.len(), |block, k| {
                let score = block.bind("score", &first + k);
                let x = block.bind("x", scores.at(&score).cast(wide));
                let y = curves.at(program, block, &score, &x, shares_score);
                block.set(&own.at(k + (start + usize::from(shares_score))), y);
            });
            if shares_score {
                block.set(&own.at(start), Expr::float(wide, 1.0) - own.at(start + 1));
            } else if range.len() > 1 {
                normalize(block, |k| own.at(k + start), range.len(), wide);
            }
            start += target.n_outputs();
        }
        block.each("k", model.n_outputs(), |block, k| block.add_to(&sums.at(k), own.at(k)));
    });
    block.each("k", model.n_outputs(), |block, k| {
        block.set(&means.at(k), (sums.at(k) / model.n_members() as f64).cast(means.ty()))
    });
}

fn normalize(block: &mut Block, share: impl Fn(&Expr) -> Expr, count: usize, ty: Type) {
    let total = block.variable("total", Expr::float(ty, 0.0));
    block.each("k", count, |block, k| block.add_to(&total, share(k)));
    block.each("k", count, |block, k| {
        let even = Expr::float(ty, 1.0 / count as f64);
        block.set(&share(k), total.eq(0.0).select(even, share(k) / &total))
    });
}

/// The numbers of curves that are all of one kind.
pub(super) struct Curves<'a> {
    first: &'a Curve,
    /// Two numbers for each curve or, for each point, its `x`, its `y` and the slope from there on.
    numbers: Array,
    /// For points: where each curve's start, and where the last one's end.
    starts: Option<Array>,
}

impl<'a> Curves<'a> {
    pub(super) fn new(program: &mut Program, curves: &'a [Curve], ty: Type) -> Self {
        let (mut numbers, mut starts) = (Vec::new(), vec![0]);
        for curve in curves {
            match *curve {
                Curve::Line { slope, intercept } | Curve::Sigmoid { slope, intercept } => {
                    numbers.extend([slope, intercept]);
                }
                Curve::Power { offset, exponent } => numbers.extend([offset, exponent]),
                Curve::Points(ref points) => {
                    for (at, &[x, y]) in points.iter().enumerate() {
                        let slope = points.get(at + 1).map_or(0.0, |[x1, y1]| (y1 - y) / (x1 - x));
                        numbers.extend([x, y, slope]);
                    }
                    starts.push(numbers.len() as u64 / 3);
                }
            }
        }
        let starts = (starts.len() > 1).then(|| program.index_table("curve_starts", &[], starts));
        let bits = numbers.into_iter().map(|x| ty.encode(x)).collect();
        let numbers = program.table("curves", ty, &[if starts.is_some() { 3 } else { 2 }], bits);
        Self { first: &curves[0], numbers, starts }
    }

    pub(super) fn at(
        &self,
        program: &mut Program,
        block: &mut Block,
        curve: &Expr,
        x: &Expr,
        shares_score: bool,
    ) -> Expr {
        if let Some(starts) = &self.starts {
            return self.interpolate(block, [starts.at(curve), starts.at(curve + 1)], x);
        }
        let ([a, b], one) = ([0, 1].map(|k| self.numbers.row(curve).at(k)), Expr::float(x.ty, 1.0));
        let exponent = match self.first {
            Curve::Power { .. } => {
                let p = math::clamp(block, x.clone(), [0.0, 1.0]);
                let ln = math::ln(program, &p + &a);
                if !shares_score {
                    return math::exp(program, b * ln, x.ty);
                }
                b * (math::ln(program, &one - &p + a) - ln)
            }
            Curve::Sigmoid { .. } => -&block.bind("logit", a * x + b),
            _ => return a * x + b,
        };
        &one / (math::exp(program, exponent, x.ty) + 1.0)
    }

    fn interpolate(&self, block: &mut Block, [start, end]: [Expr; 2], x: &Expr) -> Expr {
        let point = |at: &Expr, field: usize| self.numbers.row(at).at(field);
        block.comment("The last point that is not past the score, or else the first.");
        let low = block.variable("low", start.cast(Type::Index));
        let high = block.variable("high", end.cast(Type::Index));
        let last = block.bind("last", &high - 1);
        block.repeat_while((&low + 1).lt(&high), |block| {
            let middle = block.bind("middle", (&low + &high) >> 1);
            let is_reached = block.bind("is_reached", point(&middle, 0).le(x));
            block.set(&low, is_reached.select(&middle, &low));
            block.set(&high, is_reached.select(&high, &middle));
        });
        let is_between = x.gt(point(&low, 0)).and(low.lt(&last));
        is_between.select(point(&low, 2) * (x - point(&low, 0)) + point(&low, 1), point(&low, 1))
    }
}

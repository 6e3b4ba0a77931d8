//! `contributions`, which makes each of `Explainer`'s roundings, in the same order.
//!
//! `Explainer` shares an edge's ratios and credits among many rows. For one row, only two cases
//! arise at a fork: the row has passed every test on its player so far, and now takes one edge and
//! fails on the other; or it has failed before, and each edge scales by its share. Points and
//! weights of zero turn the formulas for the first case into the second, so no branch is needed.

use std::collections::BTreeSet;

use super::derived;
use super::sets::SetCode;
use crate::choose::contributions::{Key, Schedule};
use crate::ir::{
    Argument, Array, Block, Call, Dim, Expr, Function, Linkage, Program, Shape, Statement,
};
use crate::lower::contributions::Contributions;
use crate::lower::domain::Domain;
use crate::lower::forest::{Test, View};
use crate::lower::inputs::Inputs;
use crate::types::Type;

pub(in crate::emit) fn emit(program: &mut Program, domain: &Domain, schedule: &Schedule) {
    let Contributions { expected, terms, .. } = schedule.contributions;
    let scores = Dim::Named("N_SCORES", expected.len());
    let number = Shape::scalar(Type::F64);
    let result = number.repeated(Dim::Named("N_FEATURES", domain.inputs.features)).repeated(scores);

    let doc = "What each feature adds to each raw score, by exact TreeSHAP: `N_FEATURES` numbers \
               for each score. With `expected`, they add up to `predict_raw`.";
    let mut function = Function::new("contributions", Linkage::Public, doc);
    let (x, out) = (function.reads("x", domain.inputs.shape()), Array::result(result.clone()));
    function.result = Some(result);
    if terms.is_empty() {
        function.body.each("score", out.length(), |block, score| clear(block, &out.row(score)));
    } else {
        explain(program, &mut function.body, domain, schedule, &x, &out);
    }
    program.functions.push(function);

    let doc = "Each raw score's mean over the training data, to which its contributions add.";
    let mut function = Function::new("expected", Linkage::Public, doc);
    let means = floats(program, "expected_scores", &[], expected.iter().copied());
    function.body.copy(&means, &Array::result(number.repeated(scores)));
    function.result = Some(number.repeated(scores));
    program.functions.push(function);
}

fn floats(
    program: &mut Program,
    stem: &str,
    row: &[usize],
    numbers: impl Iterator<Item = f64>,
) -> Array {
    program.table(stem, Type::F64, row, numbers.map(f64::to_bits).collect())
}

fn indexes<const N: usize>(program: &mut Program, stem: &str, rows: &[[usize; N]]) -> Array {
    program.index_table(stem, &[N], rows.as_flattened().iter().map(|&at| at as u64).collect())
}

/// Names each index in a row of a table of [`indexes`].
fn unpack<const N: usize>(block: &mut Block, row: &Array, names: [&'static str; N]) -> [Expr; N] {
    std::array::from_fn(|k| block.bind(names[k], row.at(k).cast(Type::Index)))
}

/// The mark keeps `memset` out of C.
fn clear(block: &mut Block, numbers: &Array) {
    block.each("k", numbers.length(), |block, k| {
        block.push(Statement::KeepLoop);
        block.set(&numbers.at(k), 0.0);
    });
}

fn explain(
    program: &mut Program,
    block: &mut Block,
    domain: &Domain,
    schedule: &Schedule,
    x: &Array,
    out: &Array,
) {
    let Contributions { players, terms, passes, .. } = schedule.contributions;
    let (inputs, lanes_of) = (domain.columns(), |pass: usize| passes[pass][0].len());
    let all_lanes = BTreeSet::from_iter((0..passes.len()).map(lanes_of));
    let tables = Tables::new(program, inputs, schedule);
    all_lanes.iter().for_each(|&lanes| tables.define_pass(program, lanes));

    let (mut walks, mut scores) = (Vec::new(), vec![[0, 0]; out.length()]);
    for (term, runs) in terms.iter().zip(schedule.terms.windows(2)) {
        let [first, end] = &mut scores[term.score];
        *first = if *end == 0 { walks.len() } else { *first };
        walks.extend(term.passes.clone().map(|pass| [runs[0], runs[1], pass + 1, lanes_of(pass)]));
        *end = walks.len();
    }
    let walks = indexes(program, "shap_passes", &walks);
    let scores = indexes(program, "shap_scores", &scores);

    let columns = match inputs.is_extended {
        true => derived::extend(block, x, inputs.shape()),
        false => x.clone(),
    };
    let buffers = tables.shapes.clone().map(|(name, shape)| block.buffer(name, shape));
    let [keys, .., totals] = &buffers;
    make_keys(program, block, inputs, schedule, &columns, keys);
    block.each("score", out.length(), |block, score| {
        clear(block, totals);
        let [first, end] = unpack(block, &scores.row(score), ["first", "end"]);
        block.count("pass", first, end, |block, pass| {
            let pass = walks.row(pass);
            for &lanes in &all_lanes {
                let arrays =
                    [keys.lend()].into_iter().chain(buffers[1..].iter().map(Array::lend_mut));
                let place = (0..3).map(|k| Argument::Value(pass.at(k).cast(Type::Index)));
                let call = Call::new(&pass_name(lanes), arrays.chain(place));
                match all_lanes.len() {
                    1 => block.call(call),
                    _ => block.when(pass.at(3).eq(lanes), |block| block.call(call)),
                }
            }
        });
        let (out, features) = (out.row(score), domain.inputs.features);
        block.each("k", features, |block, k| {
            block.push(Statement::KeepLoop);
            block.set(&out.at(k), totals.at(k));
        });
        share_out(program, block, players.groups(), totals, &out);
    });
}

/// Divides the total of each player that is several features among them.
fn share_out(
    program: &mut Program,
    block: &mut Block,
    groups: &[Vec<usize>],
    totals: &Array,
    out: &Array,
) {
    let members = groups.iter().zip(out.length()..).flat_map(|(group, player)| {
        group.iter().map(move |&feature| [feature, player, group.len()])
    });
    let members = Vec::from_iter(members);
    if members.is_empty() {
        return;
    }
    let members = indexes(program, "shap_members", &members);
    block.each("member", members.length(), |block, member| {
        let [feature, player, count] = [0, 1, 2].map(|k| members.row(member).at(k));
        block.add_to(&out.at(feature), totals.at(player) / count.cast(Type::F64));
    });
}

fn make_keys(
    program: &mut Program,
    block: &mut Block,
    inputs: Inputs,
    schedule: &Schedule,
    columns: &Array,
    keys: &Array,
) {
    let all = Vec::from_iter(schedule.keys.keys().copied());
    let are_alike =
        |a: &Key, b: &Key| a.kind == b.kind && a.missing_goes_left == b.missing_goes_left;
    for alike in all.chunk_by(are_alike) {
        let Key { kind, missing_goes_left, .. } = alike[0];
        let mut lookup =
            |stem, of: fn(&Key) -> u64| program.lookup(stem, alike.iter().map(of).collect());
        let features = lookup("shap_features", |key| key.column.feature as u64);
        let codes =
            lookup("shap_codes", |key| key.column.categories().map_or(0, |all| all.codes.into()));
        block.each("k", alike.len(), |block, k| {
            let number = inputs.number(columns, features.at(k));
            let key = if let View::Category(rule) = kind {
                inputs.category(program, &number, rule, codes.at(k)).cast(keys.ty())
            } else {
                let (number, key) = (inputs.view(program, &number, kind), inputs.key(program));
                let shift = u64::from(missing_goes_left) * inputs.missing_left_shift();
                key.call([number]).wrapping_add(Expr::literal(keys.ty(), shift))
            };
            block.set(&keys.at(k + schedule.keys[&alike[0]]), key);
        });
    }
}

fn pass_name(lanes: usize) -> String {
    format!("explain_at_{lanes}_points")
}

struct Tables {
    downs: Array,
    ups: Array,
    runs: Array,
    /// For each fork, the greatest key that takes the first edge, or the handle of a set.
    cuts: Array,
    /// For each edge of each fork, its share and its value.
    edges: Array,
    /// For each pass, its points, both its weights, and zeros. The first is for a row that has
    /// failed before: its points and weights are zeros, and its last numbers are ones. Those keep a
    /// share of zero from dividing, and make the share that is passed on negative.
    rules: Array,
    sets: Option<SetCode>,
    /// How many of the keys are numbers.
    numbers: usize,
    /// The arrays that every pass works on.
    shapes: [(&'static str, Shape); 4],
}

/// What a pass keeps for each cell.
struct Cells {
    /// The product of the path's factors at each point; once the subtree is done, its sum.
    products: Array,
    /// What each of those sums is multiplied by to credit the player.
    credits: Array,
    /// The share of the weight that passes the path's tests on the player, or if the row fails them,
    /// a negative number.
    shares: Array,
}

impl Tables {
    fn new(program: &mut Program, inputs: Inputs, schedule: &Schedule) -> Self {
        let contributions = schedule.contributions;
        let cuts = contributions.forks().map(|fork| match fork.split.test {
            Test::AtMost { threshold, missing } => inputs.key_of(threshold, missing),
            Test::OneOf(_) => schedule.sets.as_ref().map_or(0, |sets| sets.handle(&fork.split)),
        });
        let edges = contributions
            .forks()
            .flat_map(|fork| [fork.shares[0], fork.values[0], fork.shares[1], fork.values[1]]);
        let lanes = contributions.passes.iter().map(|[points, ..]| points.len()).max().unwrap_or(0);
        let mut rules = [vec![0.0; 3 * lanes], vec![1.0; lanes]].concat();
        for pass in &contributions.passes {
            for list in pass {
                rules.extend(list);
                rules.resize(rules.len().next_multiple_of(lanes), 0.0);
            }
            rules.resize(rules.len() + lanes, 0.0);
        }
        let floats_of = |lengths: &[usize]| Shape::array(Type::F64, lengths);
        Self {
            downs: indexes(program, "shap_downs", &schedule.downs),
            ups: indexes(program, "shap_ups", &schedule.ups),
            runs: indexes(program, "shap_runs", &schedule.runs),
            cuts: program.table("shap_cuts", inputs.key_type(), &[], cuts.collect()),
            edges: floats(program, "shap_edges", &[2, 2], edges),
            rules: floats(program, "shap_rules", &[4, lanes], rules.into_iter()),
            sets: schedule.sets.as_ref().map(|sets| SetCode::new(program, sets)),
            numbers: schedule.keys.keys().filter(|key| key.column.categories().is_none()).count(),
            shapes: [
                ("keys", Shape::array(inputs.key_type(), &[schedule.keys.len()])),
                ("cells", floats_of(&[2, schedule.cells, lanes])),
                ("shares", floats_of(&[schedule.cells])),
                ("totals", floats_of(&[contributions.players.count()])),
            ],
        }
    }

    fn define_pass(&self, program: &mut Program, lanes: usize) {
        let doc = "Goes down and up a tree, and adds to the total of each feature that it tests.";
        let mut function = Function::new(pass_name(lanes), Linkage::Outlined, doc);
        function.rounds_products = true;
        let [(name, shape), written @ ..] = self.shapes.clone();
        let keys = function.reads(name, shape);
        let [cells, shares, totals] = written.map(|(name, shape)| function.writes(name, shape));
        let [first, end, rule] =
            ["first", "end", "rule"].map(|name| function.scalar(name, Type::Index));
        let cells = Cells { products: cells.row(0), credits: cells.row(1), shares };

        let block = &mut function.body;
        block.set(&cells.shares.at(0), 1.0);
        block.each("q", lanes, |block, q| block.set(&cells.products.row(0).at(q), 1.0));
        block.count("run", first, end, |block, run| {
            let [first_down, first_up] =
                unpack(block, &self.runs.row(run), ["first_down", "first_up"]);
            let [end_down, end_up] = unpack(block, &self.runs.row(run + 1), ["end_down", "end_up"]);
            block.count("fork", first_down, end_down, |block, fork| {
                self.down(block, fork, &keys, &cells, &rule, lanes)
            });
            block.count("step", first_up, end_up, |block, step| {
                self.up(block, step, &cells, &totals, lanes)
            });
        });
        program.functions.push(function);
    }

    /// The edge that the row takes: 0 or 1.
    fn side(&self, block: &mut Block, fork: &Expr, keys: &Array, position: &Expr) -> Expr {
        let (key, cut) =
            (block.bind("key", keys.at(position)), block.bind("cut", self.cuts.at(fork)));
        let is_above = key.gt(&cut);
        let fails = self.sets.as_ref().map_or(is_above.clone(), |sets| {
            let is_out = sets.contains(cut.cast(Type::U32), key.cast(Type::U32)).eq(0);
            if self.numbers == 0 {
                is_out
            } else {
                position.lt(self.numbers).select(is_above, is_out)
            }
        });
        block.bind("taken", fails.cast(Type::Index))
    }

    fn down(
        &self,
        block: &mut Block,
        fork: &Expr,
        keys: &Array,
        cells: &Cells,
        rule: &Expr,
        lanes: usize,
    ) {
        let names = ["position", "cell", "parent", "earlier"];
        let [position, cell, parent, earlier] = unpack(block, &self.downs.row(fork), names);
        let taken = self.side(block, fork, keys, &position);
        let other = block.bind("other", &taken ^ 1);
        let passes = block.bind("passes", cells.shares.at(&earlier).ge(0.0).cast(Type::Index));
        let above = block.bind("above", cells.shares.at(&earlier * &passes));
        let rule = self.rules.row(block.bind("row", rule * &passes));
        let [(z, value), (other_z, other_value)] = [&taken, &other].map(|side| {
            let edge = self.edges.row(fork).row(side);
            (block.bind("z", &above * edge.at(0)), block.bind("value", edge.at(1)))
        });
        let [taken, other] = [taken, other].map(|side| block.bind("edge", &cell + side));
        block.set(&cells.shares.at(&taken), &z - rule.row(3).at(0) * 2.0);
        block.set(&cells.shares.at(&other), -1.0);

        // Compilers make vectors only of loops whose arrays cannot overlap.
        let found = block.buffer("found", Shape::array(Type::F64, &[4, lanes]));
        let one = Expr::float(Type::F64, 1.0);
        block.each("q", lanes, |block, q| {
            let (t, product) =
                (block.bind("t", rule.row(0).at(q)), cells.products.row(&parent).at(q));
            let after = block.bind("after", &z + (&one - &z) * &t);
            let scale = block.bind("scale", &one / (&above + (&one - &above) * &t));
            let numbers = [
                &product * (&after * &scale * &value),
                &product * (&other_z * (&one - &t) * &scale * &other_value),
                rule.row(1).at(q) * &scale * (&above - &z) / (&after + rule.row(3).at(q)),
                rule.row(2).at(q) * &scale,
            ];
            (0..).zip(numbers).for_each(|(k, number)| block.set(&found.row(k).at(q), number));
        });
        let places =
            [&cells.products, &cells.credits].map(|all| [all.row(&taken), all.row(&other)]);
        (0..).zip(places.as_flattened()).for_each(|(k, place)| block.copy(&found.row(k), place));
    }

    fn up(&self, block: &mut Block, step: &Expr, cells: &Cells, totals: &Array, lanes: usize) {
        let [cell, parent, player] =
            unpack(block, &self.ups.row(step), ["cell", "parent", "player"]);
        let edges = [cell.clone(), &cell + 1];
        let [first, second] = edges.clone().map(|edge| cells.products.row(edge));
        let halves = block.buffer("halves", Shape::array(Type::F64, &[2]));
        block.each("half", 2, |block, half| {
            let [first, second] = edges.map(|edge| {
                let term =
                    |q: Expr| cells.products.row(&edge).at(&q) * cells.credits.row(&edge).at(&q);
                let sum =
                    (2..lanes).step_by(2).fold(term(half.clone()), |sum, q| sum + term(half + q));
                block.bind("credit", sum)
            });
            block.set(&halves.at(half), first + second);
        });
        let sums = block.buffer("sums", Shape::array(Type::F64, &[lanes]));
        block.each("q", lanes, |block, q| block.set(&sums.at(q), first.at(q) + second.at(q)));
        block.copy(&sums, &cells.products.row(&parent));
        block.add_to(&totals.at(&player), halves.at(0) + halves.at(1));
    }
}

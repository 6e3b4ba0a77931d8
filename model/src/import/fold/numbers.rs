//! Splits on a raw column of numbers.
//!
//! A chain is monotone between a few known cuts, so each place where a split's answer changes is
//! found by searching the floats, with the chain's own arithmetic. One such place is a threshold.
//! Several need a derived column, since a tree that tested each would repeat its subtrees.

use super::column::{self, ascending};
use super::tested::{Rewrites, Tested, cuts, rank, threshold_rank};
use super::{Step, Value};
use crate::{Blur, Error, Feature, Precision, Recode, Side, Test};

/// The raw numbers up to `end`, and above the previous run's, all of which give `level`.
struct Run<T> {
    end: f64,
    level: T,
}

/// A raw column, with the precision of the model's inputs.
pub(super) struct Numbers {
    pub(super) index: usize,
    pub(super) precision: Precision,
}

impl Numbers {
    pub(super) fn fold(
        &self,
        columns: &mut [Tested<'_>],
        rewrites: &mut Rewrites,
    ) -> Result<Feature, Error> {
        let mut feature = Feature::numeric("");
        if self.precision == Precision::F32 {
            columns.iter_mut().for_each(|tested| drop_idle_narrowing(&mut tested.column.steps));
        }
        while let Some(mark) = take_missing_value(columns)? {
            feature.missing_values.push(mark);
        }
        let tested = columns.iter().filter(|tested| !tested.splits.is_empty());
        let blurs = tested.filter_map(|tested| self.blur(&tested.column.steps));
        feature.blur = blurs.min_by(|a, b| a.least.total_cmp(&b.least));
        let mut scattered = Vec::new();
        for tested in columns.iter().filter(|tested| !tested.splits.is_empty()) {
            let (pieces, gap) = (self.pieces(&tested.column.steps), tested.input(Value::NAN)?);
            if let Some(thresholds) = tested.thresholds() {
                let runs = self.runs(tested, &pieces, &thresholds, |x| rank(&thresholds, x))?;
                self.put_thresholds(tested, &thresholds, &runs, gap, rewrites);
                continue;
            }
            for &(at, split) in &tested.splits {
                let side = |x| split.side(tested.feature, x);
                let runs = self.runs(tested, &pieces, &cuts(split), side)?;
                match &runs[..] {
                    [first] | [first, _] => {
                        rewrites.put(
                            at,
                            self.index,
                            Test::AtMost(first.end),
                            first.level,
                            side(gap),
                        );
                    }
                    _ => scattered.push((at, runs, side(gap))),
                }
            }
        }
        self.put_sets(&scattered, rewrites);
        Ok(feature)
    }

    /// What rounding does to thresholds on their way back through these steps, if anything.
    fn blur(&self, steps: &[Step]) -> Option<Blur> {
        let is_exact =
            |step: &Step| matches!(step, Step::Bin(_) | Step::LookUp(_) | Step::Truncate);
        let steps = steps.split(is_exact).next()?;
        let computes =
            |step: &&Step| matches!(step, Step::Add(_) | Step::Multiply(_) | Step::Divide(_));
        let arithmetic = steps.iter().rev().filter(computes);
        let [centre, one] =
            [0.0, 1.0].map(|y| arithmetic.clone().fold(y, |y, step| step.guess_input(y)));
        let is_idle = self.precision == Precision::F32 && arithmetic.count() == 0;
        // A threshold lies between two values that were each rounded, and is rounded itself. Near the
        // centre, those values may still be a unit of the result away.
        let blur = if steps.contains(&Step::Narrow) && !is_idle {
            let growth = 2.0 * f64::from(f32::EPSILON);
            Blur { centre, least: growth * centre.abs().min((one - centre).abs()), growth }
        } else {
            Blur { centre, least: 4.0 * f64::EPSILON * centre.abs(), growth: 0.0 }
        };
        (blur.is_sound() && blur.least + blur.growth > 0.0).then_some(blur)
    }

    /// Rewrites all the splits of a column, from the runs of each rank among their thresholds.
    fn put_thresholds(
        &self,
        tested: &Tested<'_>,
        thresholds: &[f64],
        runs: &[Run<Option<u32>>],
        gap: f64,
        rewrites: &mut Rewrites,
    ) {
        if let [Run { level: None, end }] = *runs {
            // Every number becomes NaN.
            for &(at, split) in &tested.splits {
                let missing = split.side(tested.feature, gap);
                rewrites.put(at, self.index, Test::AtMost(end), split.missing, missing);
            }
            return;
        }
        let rises = runs.is_sorted_by_key(|run| run.level);
        let is_monotone = rises || runs.iter().rev().is_sorted_by_key(|run| run.level);
        if !is_monotone || runs.iter().any(|run| run.level.is_none()) {
            let ranks = Recode {
                feature: self.index,
                edges: runs[..runs.len() - 1].iter().map(|run| run.end).collect(),
                values: runs.iter().map(|run| run.level).collect(),
                missing: rank(thresholds, gap),
            };
            return rewrites.put_ranks(tested, thresholds, ranks);
        }
        for &(at, split) in &tested.splits {
            let last = Some(threshold_rank(thresholds, split));
            let side = |run: &Run<Option<u32>>| Side::left_if(run.level <= last);
            let first = side(&runs[0]);
            let end = runs[runs.partition_point(|run| side(run) == first) - 1].end;
            rewrites.put(at, self.index, Test::AtMost(end), first, split.side(tested.feature, gap));
        }
    }

    /// Derives one column of bins for all these splits, and makes each a set of bins.
    fn put_sets(&self, splits: &[(usize, Vec<Run<Side>>, Side)], rewrites: &mut Rewrites) {
        if splits.is_empty() {
            return;
        }
        let inner = splits.iter().flat_map(|(_, runs, _)| &runs[..runs.len() - 1]);
        let edges = ascending(inner.map(|run| run.end));
        let values = (0..=edges.len() as u32).map(Some).collect();
        let bins = Recode { feature: self.index, edges: edges.clone(), values, missing: None };
        let column = rewrites.derive(bins);
        let bin = |run: &Run<Side>| edges.partition_point(|edge| *edge < run.end) as u32;
        for (at, runs, missing) in splits {
            let members = runs.chunks_exact(2).flat_map(|pair| bin(&pair[0]) + 1..=bin(&pair[1]));
            rewrites.put(*at, column, Test::OneOf(members.collect()), runs[1].level, *missing);
        }
    }

    /// The ends of the pieces of the raw numbers on each of which these steps are monotone.
    fn pieces(&self, steps: &[Step]) -> Vec<f64> {
        let whole = vec![f64::INFINITY];
        (0..steps.len()).fold(whole, |ends, at| self.cut(&ends, &steps[..at], &steps[at].cuts()))
    }

    /// The longest runs of one `level`, which changes only where the column passes one of the cuts.
    fn runs<T: PartialEq>(
        &self,
        tested: &Tested<'_>,
        pieces: &[f64],
        cuts: &[f64],
        level: impl Fn(f64) -> T,
    ) -> Result<Vec<Run<T>>, Error> {
        let mut runs: Vec<Run<T>> = Vec::new();
        for end in self.cut(pieces, &tested.column.steps, cuts) {
            let level = level(tested.input(end.into())?);
            runs.pop_if(|last| last.level == level);
            runs.push(Run { end, level });
        }
        Ok(runs)
    }

    /// Divides monotone pieces wherever the steps' result passes one of the ascending `cuts`.
    fn cut(&self, pieces: &[f64], steps: &[Step], cuts: &[f64]) -> Vec<f64> {
        let result = |x: f64| column::apply(steps, x.into()).number().unwrap_or(f64::NAN);
        let (mut ends, mut low) = (Vec::new(), f64::NEG_INFINITY);
        for &high in pieces {
            let [first, last] = [result(low), result(high)];
            let [start, end] = [first.min(last), first.max(last)]
                .map(|bound| cuts.partition_point(|cut| *cut < bound));
            let own = ends.len();
            for &cut in &cuts[start..end] {
                let guess = steps.iter().rev().fold(cut, |y, step| step.guess_input(y));
                let is_before = |x| (result(x) <= cut) == (first < last);
                ends.push(self.precision.last_where([low, high], guess, is_before));
            }
            if last < first {
                ends[own..].reverse();
            }
            ends.push(high);
            low = self.precision.next_up(high);
        }
        ends.dedup();
        ends
    }
}

/// Whether steps tell apart two numbers that round to the same `f32`.
pub(super) fn needs_f64(steps: &[Step]) -> bool {
    let passes_numbers =
        |step: &&Step| matches!(step, Step::Replace(from, _) if from.number().is_none());
    match steps.iter().find(|step| !passes_numbers(step)) {
        Some(Step::Narrow) => false,
        Some(Step::LookUp(table)) => table.entries.keys().any(|key| key.number().is_some()),
        _ => true,
    }
}

fn drop_idle_narrowing(steps: &mut Vec<Step>) {
    if steps.first() == Some(&Step::Narrow) {
        steps.remove(0);
    }
}

/// A number that is only ever a mark for a missing value, such as -999. The feature can say so
/// itself, so it is taken out of the steps.
fn take_missing_value(columns: &mut [Tested<'_>]) -> Result<Option<f64>, Error> {
    let mark = |tested: &Tested<'_>| match tested.column.steps.first() {
        Some(Step::Replace(from, _)) => from.number(),
        _ => None,
    };
    let Some(first) = columns.iter().find_map(mark) else { return Ok(None) };
    for tested in columns.iter() {
        if Value::from(tested.input(first.into())?) != tested.input(Value::NAN)?.into() {
            return Ok(None);
        }
    }
    for tested in columns.iter_mut().filter(|tested| mark(tested) == Some(first)) {
        tested.column.steps.remove(0);
    }
    Ok(Some(first))
}

//! The value of each CTR for each key of its table, reduced to all that the trees ask of it:
//! its *rank*, which is how many of its borders it is above.

use std::collections::BTreeMap;

use super::saved::{Allowance, Ctr, Part, Saved, Statistic, Table};
use crate::{Error, ensure, error};

/// More than CatBoost can combine: a test for each level of a tree, and some categories.
const MOST_PARTS: usize = 128;

/// The CTRs of one list of parts, which one look-up serves.
pub(super) struct Ranks {
    /// Their positions among the model's CTRs.
    pub(super) ctrs: Vec<usize>,
    /// The keys of all their tables, ascending.
    pub(super) keys: Vec<u64>,
    ranks: Vec<u8>,
    /// Each one's rank for a combination that training did not see.
    pub(super) unseen: Vec<u8>,
}

pub(super) fn by_parts<'a>(
    saved: &'a Saved,
    allowance: &Allowance,
) -> Result<BTreeMap<&'a [Part], Ranks>, Error> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (at, ctr) in saved.ctrs.iter().enumerate() {
        ctr.check(saved).map_err(|e| e.at(format_args!("CTR {at}")))?;
        groups.entry(&ctr.table.parts[..]).or_default().push(at);
    }
    groups
        .into_iter()
        .map(|(parts, ctrs)| Ok((parts, Ranks::new(saved, ctrs, allowance)?)))
        .collect()
}

impl Ranks {
    fn new(saved: &Saved, ctrs: Vec<usize>, allowance: &Allowance) -> Result<Self, Error> {
        let mut by_table = BTreeMap::<_, Vec<_>>::new();
        let mut unseen = Vec::new();
        for ctr in ctrs.iter().map(|&at| &saved.ctrs[at]) {
            by_table.entry(&ctr.table).or_default().push((unseen.len(), ctr));
            unseen.push(ctr.rank(&saved.tables[&ctr.table], None));
        }
        let mut keys = Vec::from_iter(by_table.keys().flat_map(|id| saved.tables[id].keys.clone()));
        keys.sort_unstable();
        keys.dedup();
        allowance.spend(keys.len().saturating_mul(ctrs.len()))?;

        let (mut ranks, mut totals) = (unseen.repeat(keys.len()), Vec::new());
        for (id, own) in by_table {
            let table = &saved.tables[id];
            for (key, numbers) in table.keys.iter().zip(table.numbers.chunks_exact(table.width)) {
                totals.clear();
                totals.extend(numbers.iter().scan(0.0, |total, number| {
                    *total += number;
                    Some(*total)
                }));
                let first = keys.partition_point(|other| other < key) * ctrs.len();
                allowance.spend(own.len())?;
                for &(column, ctr) in &own {
                    ranks[first + column] = ctr.rank(table, Some((numbers, &totals)));
                }
            }
        }
        Ok(Self { ctrs, keys, ranks, unseen })
    }

    /// Each CTR's rank for the key at this position.
    pub(super) fn of_key(&self, position: usize) -> &[u8] {
        &self.ranks[position * self.ctrs.len()..][..self.ctrs.len()]
    }
}

impl Ctr {
    fn check(&self, saved: &Saved) -> Result<(), Error> {
        let table = saved.tables.get(&self.table).ok_or_else(|| {
            error!(
                Model,
                "its table is missing, as in a model with final_ctr_computation_mode=Skip"
            )
        })?;
        let fits = match self.table.statistic {
            Statistic::Borders | Statistic::Buckets => self.class < table.width,
            Statistic::Mean | Statistic::BinnedMean => table.width == 2,
            Statistic::Counter | Statistic::Frequency => table.width == 1,
        };
        ensure!(fits, Model, "does not fit its table, which has {} numbers for a key", table.width);
        let parts = &self.table.parts;
        let has_category = matches!(parts.first(), Some(Part::Category(_)));
        ensure!(has_category, Model, "its combination does not start with a category");
        ensure!(parts.len() <= MOST_PARTS, Limit, "combines more than {MOST_PARTS} features");
        ensure!(self.borders.len() <= u8::MAX.into(), Limit, "has more than {} borders", u8::MAX);
        ensure!(self.borders.is_sorted(), Model, "its borders do not ascend");
        Ok(())
    }

    /// `entry` has a key's numbers and their running totals.
    fn rank(&self, table: &Table, entry: Option<(&[f64], &[f64])>) -> u8 {
        let (part, whole) = match (self.table.statistic, entry) {
            (Statistic::Counter | Statistic::Frequency, _) => {
                (entry.map_or(0.0, |(numbers, _)| numbers[0]), table.denominator)
            }
            (_, None) => (0.0, 0.0),
            (Statistic::Mean | Statistic::BinnedMean, Some((numbers, _))) => {
                (numbers[0], numbers[1])
            }
            (Statistic::Buckets, Some((numbers, totals))) => {
                (numbers[self.class], totals[table.width - 1])
            }
            (Statistic::Borders, Some((_, totals))) => {
                // Of two classes, CatBoost counts the second whichever it is asked for.
                let class = if table.width == 2 { 0 } else { self.class };
                (totals[table.width - 1] - totals[class], totals[table.width - 1])
            }
        };
        let fraction = (part as f32 + self.prior[0]) / (whole as f32 + self.prior[1]);
        let value = (fraction + self.shift) * self.scale;
        self.borders.partition_point(|border| value > *border) as u8
    }
}

//! A *palette*: the few tests that all the trees may use, and bins that know only those.

use rayon::prelude::*;
use treeforge_model::{Model, ensure};

use super::choose_tests::{self, Chain};
use crate::Error;
use crate::boost::bins::{self, Bins, Column, Meaning, Threshold};
use crate::boost::booster::{Booster, NewTree, Prepared};
use crate::boost::rows::RowSet;
use crate::boost::settings::Settings;
use crate::boost::threads::Threads;
use crate::boost::{MAX_ROWS, defaults, export};
use crate::problem::Problem;

const PILOT_RATE: f64 = 0.4;
const PILOT_LEAVES: usize = 12;
const PILOT_SPLITS_FOR_A_TEST: usize = 3;

/// A problem with all its bins.
pub(crate) struct FullBins<'a> {
    pub(super) prepared: Prepared<'a>,
    pub(super) outline: Model,
}

impl<'a> FullBins<'a> {
    pub(crate) fn new(problem: &'a Problem<'a>) -> Result<Self, Error> {
        let rows = problem.data.n_rows();
        ensure!(rows <= MAX_ROWS, Limit, "`boost` takes at most {MAX_ROWS} rows, not {rows}");
        let prepared = Prepared::new(problem)?;
        let outline = export::outline(&prepared)?;
        let outline =
            problem.options.threshold.into_iter().try_fold(outline, Model::with_threshold)?;
        Ok(Self { outline, prepared })
    }
}

pub(crate) struct Palette<'a> {
    pub(super) full: &'a FullBins<'a>,
    /// Each of its features is a chain, whose test `k` is the cut after bin `k + 1`.
    pub(super) prepared: Prepared<'a>,
    pub(super) chains: Vec<Chain>,
    pub(super) rows: RowSet,
    /// The bits that number a test.
    pub(super) test_bits: u32,
}

impl<'a> Palette<'a> {
    /// For fitting `rows` with at most `2^test_bits` distinct tests.
    pub(crate) fn new(full: &'a FullBins<'a>, rows: &[u32], test_bits: u32) -> Result<Self, Error> {
        let Prepared { problem, objective, bins, .. } = &full.prepared;
        let rows = RowSet::new(rows, bins.rows);
        let usual = Settings {
            learning_rate: PILOT_RATE,
            max_leaves: PILOT_LEAVES,
            ..defaults::textbook(problem)
        };
        let settings = defaults::with_options(usual, problem)?;
        let settings =
            Settings { max_leaves: usual.max_leaves.min(settings.max_leaves), ..settings };
        let splits = PILOT_SPLITS_FOR_A_TEST << test_bits;
        let rounds = splits.div_ceil((settings.max_leaves - 1).max(1) * objective.outputs.len());

        let (mut pilot, mut wanted) = (Booster::new(&full.prepared, settings, &rows, 0), vec![]);
        let tests = |new: NewTree| {
            let splits = new.shape.nodes.iter().filter_map(|node| node.split.as_ref());
            Vec::from_iter(splits.map(|(s, _)| (s.feature, s.test.clone(), new.units.gain(s.gain))))
        };
        for _ in 0..rounds.max(2) {
            problem.options.cancel.check()?;
            wanted.extend(pilot.round(Threads(rayon::current_num_threads()), tests).concat());
        }
        drop(pilot);
        let chains = choose_tests::choose(&bins.features, &rows, wanted, 1 << test_bits);

        let ranked = |chain: &Chain| bins::Binned {
            column: Column::Bytes(chain.column(&bins.features[chain.feature])),
            meaning: Meaning::Numbers(vec![
                Threshold { value: 0.0, needs_f64: false };
                chain.tests.len() + 1
            ]),
            is_ordered: true,
        };
        let bins = Bins::of(chains.par_iter().map(ranked).collect(), bins.rows);
        Ok(Self { full, prepared: Prepared::with_bins(problem, bins)?, chains, rows, test_bits })
    }
}

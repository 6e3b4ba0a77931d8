//! The circuit: gates that turn a column's planes into the slices that splits read.
//!
//! Every gate is `if select { yes } else { no }`, for each row. A column with few tests gets a slice
//! for each. With many that would overflow the cache, so a rank is cut into a high and a low digit,
//! and there is a slice for "the digit is above `d`" for each `d`. Thus 32 slices serve 256 tests:
//!
//! ```text
//! rank > 16 * h + l   =   high > h  |  (high > h - 1  &  low > l)
//! ```
//!
//! A missing value has the greatest rank, and so goes right. Tests that send it left have their
//! own high slices, with those rows cleared.
//!
//! A set of few categories is a function of the planes of the [rank](super::categories), like any other. Sets of many
//! are looked up eight at a time: the planes of a table's bytes are their slices.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use treeforge_model::Side;

use super::MAX_RANKS;
use super::categories::CategoryRanks;
use crate::choose::problem::Problem;
use crate::choose::ranks::Ranks;
use crate::lower::forest::{self, Forest, Split};
use crate::types::width_of;

/// The slices of no rows and of all.
pub(crate) const NONE: usize = 0;
pub(crate) const ALL: usize = 1;
/// The planes of the column in hand come next, lowest bit first.
const PLANES: usize = 2;
const FIRST_FREE: usize = PLANES + 16;
/// A set over this many ranks takes at most seven gates, which is what a look-up costs.
const MAX_GATED_RANKS: usize = 32;
const MAX_SET_TABLE_BYTES: usize = 1 << 20;

/// The rows that go right are `slices[high + 1] | (slices[high] & slices[low])`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Test {
    pub(crate) high: usize,
    pub(crate) low: usize,
}

pub(crate) struct Gate {
    /// The slices `select`, `yes` and `no`.
    pub(crate) inputs: [usize; 3],
    pub(crate) output: usize,
}

pub(crate) struct Circuit {
    /// For each of the forest's columns.
    pub(crate) columns: Vec<ColumnCircuit>,
    pub(crate) gates: Vec<Gate>,
    pub(crate) slices: usize,
    /// Whether every test has a slice of its own, so that its `low` is [`NONE`].
    pub(crate) is_direct: bool,
    tests: Vec<Tests>,
}

pub(crate) struct ColumnCircuit {
    pub(crate) ranks: Ranks,
    /// For each eight sets and each rank, the bits of the sets that send it right. If this is empty,
    /// the column's bytes are those of its rank.
    pub(crate) set_table: Vec<u64>,
    /// The bytes of each row that become planes, and the slice of the first plane.
    pub(crate) bytes: usize,
    pub(crate) first_plane: usize,
    /// Where its gates end, among all.
    pub(crate) gates_end: usize,
}

/// The tests of one column. They are the default until it is wired.
enum Tests {
    /// For each rank, with missing values to the right and to the left.
    Cuts(Vec<[Option<Test>; 2]>),
    Sets(BTreeMap<Rc<[u32]>, Test>),
}

impl Tests {
    fn count(&self) -> usize {
        match self {
            Self::Cuts(cuts) => cuts.iter().flatten().flatten().count(),
            Self::Sets(sets) => sets.len(),
        }
    }
}

impl Circuit {
    /// `None` if it would have more than `most_slices`, or a column is past the limits.
    pub(super) fn new(problem: &Problem, most_direct: usize, most_slices: usize) -> Option<Self> {
        let ranks = problem.ranks()?;
        let mut tests = gather(problem.forest, &ranks, most_slices)?;
        let is_direct = tests.iter().map(Tests::count).sum::<usize>() <= most_direct;
        let (mut columns, mut gates, mut slices) = (Vec::new(), Vec::new(), FIRST_FREE);
        let (mut next, mut table_bytes) = (FIRST_FREE, 0);
        for (ranks, tests) in ranks.iter().zip(&mut tests) {
            let (mut wiring, mut set_table) = (Wiring::new(next), Vec::new());
            let ranks = match (tests, ranks.column.categories()) {
                (Tests::Sets(sets), Some(categories)) => {
                    let members = sets.keys().flat_map(|members| members.iter().copied());
                    let codes = CategoryRanks::new(categories, members);
                    let ranks =
                        codes.ranks(ranks.column.feature, problem.inputs, problem.target)?;
                    let count = ranks.count();
                    if count <= MAX_GATED_RANKS {
                        for (members, test) in sets {
                            *test =
                                wiring.set(&codes.held(members, 1 << bits(&ranks)), bits(&ranks));
                        }
                    } else {
                        table_bytes += sets.len().div_ceil(8) * count;
                        if table_bytes > MAX_SET_TABLE_BYTES {
                            return None;
                        }
                        set_table = tabulate(sets, &codes, count, next);
                        wiring.first_output += sets.len().next_multiple_of(8);
                    }
                    ranks
                }
                (Tests::Cuts(cuts), _) => {
                    wiring.cuts(cuts, bits(ranks), ranks.last_at_most(f64::INFINITY), is_direct);
                    ranks.clone()
                }
                _ => unreachable!("only categories have sets"),
            };
            let (bytes, first_plane) = match set_table.len() {
                0 => (bits(&ranks).div_ceil(8), PLANES),
                length => (length / ranks.count(), next),
            };
            next = wiring.first_output + wiring.outputs.len();
            slices = slices.max(wiring.finish(&mut gates));
            if slices > most_slices || ranks.count() > MAX_RANKS {
                return None;
            }
            columns.push(ColumnCircuit {
                ranks,
                set_table,
                bytes,
                first_plane,
                gates_end: gates.len(),
            });
        }
        Some(Self { columns, gates, slices, is_direct, tests })
    }

    pub(crate) fn test(&self, forest: &Forest, split: &Split) -> Test {
        let column = forest.column_of(split);
        match (&self.tests[column], &split.test) {
            (Tests::Cuts(cuts), &forest::Test::AtMost { threshold, missing }) => {
                let rank = self.columns[column].ranks.last_at_most(threshold);
                cuts[rank][usize::from(missing == Side::Left)].expect("every test is wired")
            }
            (Tests::Sets(sets), forest::Test::OneOf(members)) => sets[members],
            _ => unreachable!("a column has one kind of test"),
        }
    }
}

/// The distinct tests of each column, unless there are more than `most_sets` sets.
fn gather(forest: &Forest, ranks: &[Ranks], most_sets: usize) -> Option<Vec<Tests>> {
    let none = |ranks: &Ranks| match ranks.column.categories() {
        Some(_) => Tests::Sets(BTreeMap::new()),
        None => Tests::Cuts(vec![[None; 2]; ranks.count()]),
    };
    let (mut tests, mut n_sets): (Vec<_>, _) = (ranks.iter().map(none).collect(), 0);
    for split in forest.splits() {
        let column = forest.column_of(split);
        match (&mut tests[column], &split.test) {
            (Tests::Cuts(cuts), &forest::Test::AtMost { threshold, missing }) => {
                let rank = ranks[column].last_at_most(threshold);
                cuts[rank][usize::from(missing == Side::Left)] = Some(Test::default());
            }
            (Tests::Sets(sets), forest::Test::OneOf(members)) => {
                n_sets += usize::from(sets.insert(members.clone(), Test::default()).is_none());
                if n_sets > most_sets {
                    return None;
                }
            }
            _ => unreachable!("a column has one kind of test"),
        }
    }
    Some(tests)
}

fn bits(ranks: &Ranks) -> usize {
    width_of(ranks.missing() as u64)
}

/// See [`ColumnCircuit::set_table`]. The sets get the slices from `first` on.
fn tabulate(
    sets: &mut BTreeMap<Rc<[u32]>, Test>,
    codes: &CategoryRanks,
    ranks: usize,
    first: usize,
) -> Vec<u64> {
    let mut table = vec![0xff; sets.len().div_ceil(8) * ranks];
    for (at, (members, test)) in sets.iter_mut().enumerate() {
        *test = Test::direct(first + at);
        for rank in codes.held(members, ranks) {
            table[at / 8 * ranks + rank] ^= 1 << (at % 8);
        }
    }
    table
}

impl Test {
    fn direct(slice: usize) -> Self {
        Self { high: slice - 1, low: NONE }
    }
}

/// One column's gates while they are being made. A *signal* is a constant or a plane, by its
/// slice, or else `FIRST_FREE` plus the position of a gate.
struct Wiring {
    /// Each gate's inputs, and the length of the longest chain of gates that ends in it.
    gates: Vec<([usize; 3], usize)>,
    made: BTreeMap<[usize; 3], usize>,
    /// The signals that splits read, which get the slices from `first_output` on.
    outputs: Vec<usize>,
    first_output: usize,
}

impl Wiring {
    fn new(first_output: usize) -> Self {
        Self { gates: Vec::new(), made: BTreeMap::new(), outputs: Vec::new(), first_output }
    }

    fn depth(&self, signal: usize) -> usize {
        signal.checked_sub(FIRST_FREE).map_or(0, |gate| self.gates[gate].1)
    }

    fn gate(&mut self, select: usize, yes: usize, no: usize) -> usize {
        if yes == no {
            return yes;
        } else if (yes, no) == (ALL, NONE) {
            return select;
        }
        let inputs = [select, yes, no];
        let depth = 1 + self.depth(select).max(self.depth(yes)).max(self.depth(no));
        *self.made.entry(inputs).or_insert_with(|| {
            self.gates.push((inputs, depth));
            FIRST_FREE + self.gates.len() - 1
        })
    }

    /// Keeps a signal for splits to read, and gives its slice.
    fn output(&mut self, signal: usize) -> usize {
        self.outputs.push(signal);
        self.first_output + self.outputs.len() - 1
    }

    /// The rows for which the number in these planes is above `value`.
    fn above(&mut self, planes: Range<usize>, value: usize) -> usize {
        let lowest = planes.start;
        planes.fold(NONE, |by_lower_bits, bit| match value >> (bit - lowest) & 1 {
            0 => self.gate(PLANES + bit, ALL, by_lower_bits),
            _ => self.gate(PLANES + bit, by_lower_bits, NONE),
        })
    }

    /// Wires the tests of ranks that have `bits`. Those above `greatest` are missing values.
    fn cuts(&mut self, cuts: &mut [[Option<Test>; 2]], bits: usize, greatest: usize, direct: bool) {
        let routes = [0, 1].map(|route| -> Vec<_> {
            (0..cuts.len()).filter(|rank| cuts[*rank][route].is_some()).collect()
        });
        let used = || routes.iter().filter(|ranks| !ranks.is_empty());
        let slices = |low_bits: &usize| match low_bits {
            0 => used().map(Vec::len).sum(),
            _ => used().fold(1 << low_bits, |count, ranks| {
                count + (ranks[ranks.len() - 1] >> low_bits) - (ranks[0] >> low_bits) + 2
            }),
        };
        let low_bits = if direct { 0 } else { (0..bits).min_by_key(slices).unwrap_or(0) };
        let mut lows = vec![None; 1 << low_bits];

        for (route, ranks) in routes.iter().enumerate().filter(|(_, ranks)| !ranks.is_empty()) {
            let missing = (route == 1).then(|| self.above(0..bits, greatest));
            let mut high = |digit: Option<usize>| {
                let above = digit.map_or(ALL, |digit| self.above(low_bits..bits, digit));
                let routed = missing.map_or(above, |missing| self.gate(missing, NONE, above));
                self.output(routed)
            };
            if low_bits == 0 {
                ranks.iter().for_each(|&at| cuts[at][route] = Some(Test::direct(high(Some(at)))));
                continue;
            }
            let [least, most] = [ranks[0], ranks[ranks.len() - 1]].map(|rank| rank >> low_bits);
            let first = high(least.checked_sub(1));
            (least..=most).for_each(|digit| _ = high(Some(digit)));
            for &rank in ranks {
                let digit = rank % lows.len();
                let low = *lows[digit].get_or_insert_with(|| {
                    let above = self.above(0..low_bits, digit);
                    self.output(above)
                });
                cuts[rank][route] = Some(Test { high: first + (rank >> low_bits) - least, low });
            }
        }
    }

    /// Wires the test of a set, from the ranks that it holds.
    fn set(&mut self, held: &[usize], bits: usize) -> Test {
        let mut signals = vec![ALL; 1 << bits];
        held.iter().for_each(|rank| signals[*rank] = NONE);
        for plane in PLANES..PLANES + bits {
            signals = signals.chunks(2).map(|pair| self.gate(plane, pair[1], pair[0])).collect();
        }
        Test::direct(self.output(signals[0]))
    }

    /// Appends the gates, and gives the number of slices that they need. The gates that no split
    /// reads write above the outputs, where the next column's will be.
    fn finish(self, gates: &mut Vec<Gate>) -> usize {
        let mut slices: Vec<_> = (0..FIRST_FREE).map(Some).collect();
        slices.resize(FIRST_FREE + self.gates.len(), None);
        let outputs = || self.outputs.iter().copied().zip(self.first_output..);
        outputs().for_each(|(signal, slice)| _ = slices[signal].get_or_insert(slice));
        let mut end = self.first_output + self.outputs.len();
        let spare = |slice: Option<usize>| {
            slice.unwrap_or_else(|| {
                end += 1;
                end - 1
            })
        };
        let slices: Vec<_> = slices.into_iter().map(spare).collect();

        // In order of depth, a gate seldom waits for the one before.
        let mut order: Vec<_> = self.gates.iter().zip(&slices[FIRST_FREE..]).collect();
        order.sort_by_key(|((_, depth), _)| *depth);
        gates.extend(order.into_iter().map(|((inputs, _), &output)| Gate {
            inputs: inputs.map(|signal| slices[signal]),
            output,
        }));
        let copies = outputs().filter(|(signal, slice)| slices[*signal] != *slice);
        gates.extend(
            copies.map(|(signal, output)| Gate { inputs: [slices[signal], ALL, NONE], output }),
        );
        end
    }
}

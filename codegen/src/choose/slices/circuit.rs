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
//! A set is a function of the planes of its [source](super::source)'s rank, like any other, and one
//! category or a run of them takes no more gates than a threshold. Sets that would take many are
//! looked up eight at a time: the planes of a table's bytes are their slices. Thousands of sets
//! are [listed](super::listed) instead.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use treeforge_model::Side;

use super::MAX_RANKS;
use super::places::ListedColumn;
use super::source::Source;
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
/// Each test gets a slice of its own if there are this few, since they then fit the nearest cache.
const MAX_DIRECT_TESTS: usize = 600;
/// What looking up a set costs.
const GATES_PER_SET: usize = 7;
/// The gates of one column's sets each take a slice for a while, and longer ranks take long to wire.
const MAX_SET_GATES: usize = 512;
const MAX_GATED_BITS: usize = 10;
/// A set takes at most [`GATES_PER_SET`] if a rank has no more bits than this.
const ALWAYS_GATED_BITS: usize = 5;
const MAX_TABLE_BYTES: usize = 1 << 20;
/// A column with so few sets keeps their slices, even where others list theirs.
const FEW_SETS: usize = 32;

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
    /// The forest's columns, in the order of those that they are ranked by.
    pub(crate) columns: Vec<ColumnCircuit>,
    pub(crate) gates: Vec<Gate>,
    pub(crate) slices: usize,
    pub(crate) listed: Vec<ListedColumn>,
    /// Slices from here on are free once every column is done.
    pub(crate) first_listed_slice: usize,
    /// Whether every test has a slice of its own, so that its `low` is [`NONE`].
    pub(crate) is_direct: bool,
    /// For each of the forest's columns, in its order.
    ranks: Rc<[Ranks]>,
    tests: Vec<Tests>,
}

pub(crate) struct ColumnCircuit {
    pub(crate) ranks: Ranks,
    /// For each of the column's bytes and each rank: the bits of eight sets that send it right, or a
    /// byte of a recoded column's own rank. If this is empty, the bytes are those of the rank.
    pub(crate) table: Vec<u64>,
    /// The bytes of each row that become planes, and the slice of the first plane.
    pub(crate) bytes: usize,
    pub(crate) first_plane: usize,
    /// Where its gates end, among all.
    pub(crate) gates_end: usize,
    /// Its position among the listed columns. It then has no bytes and no gates.
    pub(crate) listed: Option<usize>,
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
    pub(super) fn new(problem: &Problem, most_slices: usize, may_list: bool) -> Option<Self> {
        let ranks = problem.ranks()?;
        let most_sets = if may_list { usize::MAX } else { most_slices };
        let mut tests = gather(problem.forest, &ranks, most_sets)?;
        let is_listed =
            |tests: &Tests| may_list && matches!(tests, Tests::Sets(sets) if sets.len() > FEW_SETS);
        let wired = tests.iter().filter(|tests| !is_listed(tests));
        let is_direct = wired.map(Tests::count).sum::<usize>() <= MAX_DIRECT_TESTS;
        let (mut columns, mut gates, mut slices) = (Vec::new(), Vec::new(), FIRST_FREE);
        let (mut next, mut table_bytes, mut listed) = (FIRST_FREE, 0, Vec::new());
        let source = |(own, tests): (&Ranks, &Tests)| match tests {
            Tests::Cuts(_) => Source::new(problem, own, []),
            Tests::Sets(sets) => Source::new(problem, own, sets.keys().map(|members| &**members)),
        };
        let sources: Vec<_> = ranks.iter().zip(&tests).map(source).collect::<Option<_>>()?;
        let mut each =
            Vec::from_iter(sources.into_iter().zip(ranks.iter().zip(&mut tests).enumerate()));
        each.sort_by_key(|(source, _)| source.ranks.column.feature);
        for (source, (column, (own, tests))) in each {
            let (mut wiring, mut table) = (Wiring::new(next), Vec::new());
            let (mut bytes, mut first_plane) = (bits(&source.ranks).div_ceil(8), PLANES);
            let count = source.ranks.count();
            let position = is_listed(tests).then_some(listed.len());
            match tests {
                _ if position.is_some() => {
                    listed.push(ListedColumn::new(column, &source.own));
                    bytes = 0;
                }
                Tests::Cuts(cuts) => {
                    wiring.cuts(cuts, bits(own), own.last_at_most(f64::INFINITY), is_direct);
                    bytes = bits(own).div_ceil(8);
                    for byte in 0..bytes {
                        table.extend(
                            source.own.iter().map(|rank| u64::from(rank.to_le_bytes()[byte])),
                        );
                    }
                }
                Tests::Sets(sets) => {
                    if !wiring.sets(sets, &source) {
                        (bytes, first_plane) = (sets.len().div_ceil(8), next);
                        table_bytes += bytes * count;
                        if table_bytes > MAX_TABLE_BYTES {
                            return None;
                        }
                        table = tabulate(sets, &source, next);
                        wiring = Wiring::new(next + 8 * bytes);
                    }
                }
            }
            next = wiring.first_output + wiring.outputs.len();
            slices = slices.max(wiring.finish(&mut gates));
            if slices > most_slices || count.max(own.cuts.len() + 1) > MAX_RANKS {
                return None;
            }
            columns.push(ColumnCircuit {
                ranks: source.ranks,
                table,
                bytes,
                first_plane,
                gates_end: gates.len(),
                listed: position,
            });
        }
        let first_listed_slice = next;
        Some(Self { columns, gates, slices, listed, first_listed_slice, is_direct, ranks, tests })
    }

    /// The length of the table that listed sets are looked up in, if there are any.
    pub(crate) fn listed_table_bytes(&self) -> Option<usize> {
        self.listed.iter().map(|column| column.n_places().next_power_of_two()).max()
    }

    /// For a split whose set, if it has one, is not listed.
    pub(super) fn test(&self, column: usize, split: &Split) -> Test {
        match (&self.tests[column], &split.test) {
            (Tests::Cuts(cuts), &forest::Test::AtMost { threshold, missing }) => {
                let rank = self.ranks[column].last_at_most(threshold);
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
    width_of(ranks.count() as u64 - 1)
}

/// See [`ColumnCircuit::table`]. The sets get the slices from `first` on.
fn tabulate(sets: &mut BTreeMap<Rc<[u32]>, Test>, source: &Source, first: usize) -> Vec<u64> {
    let ranks = source.ranks.count();
    let mut table = vec![0; sets.len().div_ceil(8) * ranks];
    for (at, (members, test)) in sets.iter_mut().enumerate() {
        *test = Test::direct(first + at);
        for (byte, is_held) in table[at / 8 * ranks..].iter_mut().zip(source.held(members)) {
            *byte |= u64::from(!is_held) << (at % 8);
        }
    }
    table
}

impl Test {
    pub(super) fn direct(slice: usize) -> Self {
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

    /// Wires the tests of sets, or gives up once a table would be quicker.
    fn sets(&mut self, sets: &mut BTreeMap<Rc<[u32]>, Test>, source: &Source) -> bool {
        let bits = bits(&source.ranks);
        let most_gates = match bits {
            ..=ALWAYS_GATED_BITS => usize::MAX,
            _ => MAX_SET_GATES.min(GATES_PER_SET * sets.len().next_multiple_of(8)),
        };
        let wire = |(members, test): (&Rc<[u32]>, &mut Test)| {
            let side = |is_held| if is_held { NONE } else { ALL };
            let mut signals = Vec::from_iter(source.held(members).map(side));
            signals.resize(1 << bits, signals[signals.len() - 1]);
            for plane in PLANES..PLANES + bits {
                signals =
                    signals.chunks(2).map(|pair| self.gate(plane, pair[1], pair[0])).collect();
            }
            *test = Test::direct(self.output(signals[0]));
            self.gates.len() <= most_gates
        };
        bits <= MAX_GATED_BITS && sets.iter_mut().all(wire)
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

//! The features in the forms that the splitters search. One index serves every fold and tree.

use rayon::prelude::*;
use treeforge_model::Precision;

use crate::problem::Problem;
use crate::support::buffer::staged;
use crate::support::route::Numbers;
use crate::support::sort::Sorter;
use crate::{Column, Values};

/// A numeric column with at most this many distinct values is counted instead of sorted.
const MOST_COUNTED_LEVELS: usize = 127;
/// Keeping a column sorted costs about this fraction of sorting it again in each node.
const RESORT_RATIO: usize = 12;
/// From this many cells up, memory comes before speed: trees are grown one at a time, and each
/// sorts for itself.
const LARGE_TABLE: usize = 1 << 26;
/// A column with more categories than this can memorise rows.
const MANY_CATEGORIES: usize = 16;
/// In such a column, a category with fewer rows than this counts as missing.
const FEWEST_CATEGORY_ROWS: u32 = 3;

/// How the index will be used.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Usage {
    pub(crate) precision: Precision,
    pub(crate) has_many_trees: bool,
    pub(crate) features_per_split: usize,
    pub(crate) random_thresholds: bool,
    pub(crate) guards_categories: bool,
}

#[derive(Debug)]
pub(crate) struct Index<'a> {
    pub(crate) columns: &'a [Column],
    pub(crate) precision: Precision,
    pub(crate) forms: Vec<Form<'a>>,
    pub(crate) is_large: bool,
    /// The column of each sorted list, and its order over all rows if trees share that.
    lists: Vec<(Numbers<'a>, Option<Vec<u32>>)>,
}

/// How one feature is searched.
#[derive(Debug)]
pub(crate) enum Form<'a> {
    /// Along one of the sorted lists that each node keeps.
    Sorted { numbers: Numbers<'a>, list: usize, has_missing: bool },
    /// By each row's rank among the distinct `levels`, which ascend.
    Ranked { codes: Codes, levels: Vec<f64> },
    /// By each row's category. A `guarded` column is handicapped for its many categories.
    Categorical { codes: Codes, guarded: bool },
    /// At one random threshold.
    Unsorted(Numbers<'a>),
}

impl Form<'_> {
    /// Whether the best of more thresholds than are counted is searched for.
    pub(crate) fn has_many_values(&self) -> bool {
        match self {
            Self::Sorted { .. } => true,
            Self::Ranked { levels, .. } => levels.len() > MOST_COUNTED_LEVELS,
            Self::Categorical { .. } | Self::Unsorted(_) => false,
        }
    }
}

/// A code for each row. `missing` is the greatest.
#[derive(Debug)]
pub(crate) struct Codes {
    pub(crate) missing: u32,
    pub(crate) by_row: CodeArray,
}

#[derive(Debug)]
pub(crate) enum CodeArray {
    Narrow(Vec<u8>),
    Wide(Vec<u32>),
}

impl Codes {
    fn new(missing: usize, codes: impl Iterator<Item = u32>) -> Self {
        let by_row = match u8::try_from(missing) {
            Ok(_) => CodeArray::Narrow(codes.map(|code| code as u8).collect()),
            Err(_) => CodeArray::Wide(codes.collect()),
        };
        Self { missing: missing as u32, by_row }
    }
}

impl<'a> Index<'a> {
    pub(crate) fn new(problem: &Problem<'a>, usage: Usage) -> Self {
        let (data, features) = (problem.data, &problem.features);
        let columns = data.features();
        let is_large = data.n_rows() * columns.len() >= LARGE_TABLE;
        let keeps_lists = columns.len() <= RESORT_RATIO * usage.features_per_split;
        let mut forms = map_sorting(columns, is_large, |sorter, column| match &column.values {
            Values::Categories { codes, names } => categorical(problem, codes, names.len(), usage),
            Values::Numbers(values) | Values::Dates(values) | Values::Times(values) => {
                let numbers = Numbers::new(values, usage.precision);
                if usage.random_thresholds {
                    return Form::Unsorted(numbers);
                }
                few_levels(numbers).unwrap_or_else(|| match keeps_lists {
                    true => Form::Sorted { numbers, list: 0, has_missing: false },
                    false => ranked(numbers, sorter),
                })
            }
        });

        let mut sorted = Vec::new();
        for (form, feature) in forms.iter_mut().zip(features) {
            if let Form::Sorted { numbers, list, has_missing } = form {
                (*list, *has_missing) = (sorted.len(), feature.has_missing);
                sorted.push(*numbers);
            }
        }
        let shares = usage.has_many_trees && !is_large;
        let lists = map_sorting(&sorted, is_large, |sorter, &numbers| {
            (numbers, shares.then(|| sorter.by_value(numbers, None)))
        });
        Self { columns, precision: usage.precision, forms, is_large, lists }
    }

    /// For each sorted list, the positions in `rows` in ascending order of value, missing last.
    pub(crate) fn sorted_lists(&self, rows: &[u32], in_parallel: bool) -> Vec<Vec<u32>> {
        const ABSENT: u32 = u32::MAX;
        let mut positions = Vec::new();
        if let Some((_, Some(order))) = self.lists.first() {
            positions.resize(order.len(), ABSENT);
            rows.iter().zip(0..).for_each(|(&row, at)| positions[row as usize] = at);
        }
        let list = |sorter: &mut Sorter, (numbers, shared): &(Numbers, Option<Vec<u32>>)| {
            let Some(order) = shared else {
                return sorter
                    .by_value(*numbers, Some(rows).filter(|rows| rows.len() < numbers.len()));
            };
            let (mut list, mut length) = (vec![0; rows.len() + 1], 0);
            staged(
                order.len(),
                |rank| positions[order[rank] as usize],
                |at| {
                    list[length] = at;
                    length += usize::from(at != ABSENT);
                },
            );
            list.truncate(length);
            list
        };
        if in_parallel {
            return map_sorting(&self.lists, self.is_large, list);
        }
        let mut sorter = Sorter::default();
        self.lists.iter().map(|source| list(&mut sorter, source)).collect()
    }
}

/// Maps in parallel, with few enough sorters that their buffers stay small beside a large table.
fn map_sorting<'a, T: Sync, U: Send>(
    items: &'a [T],
    is_large: bool,
    map: impl Fn(&mut Sorter, &'a T) -> U + Sync,
) -> Vec<U> {
    let most = if is_large { (items.len() / 8).max(2) } else { usize::MAX };
    let share = items.len().div_ceil(rayon::current_num_threads().min(most)).max(1);
    let map_share = |share: &'a [T]| {
        let (mut sorter, map) = (Sorter::default(), &map);
        share.iter().map(move |item| map(&mut sorter, item))
    };
    items.par_chunks(share).flat_map_iter(map_share).collect()
}

fn categorical<'a>(problem: &Problem, codes: &[u32], categories: usize, usage: Usage) -> Form<'a> {
    let missing = categories as u32;
    let codes = codes.iter().map(|&code| code.min(missing));
    if !usage.guards_categories || categories <= MANY_CATEGORIES {
        return Form::Categorical { codes: Codes::new(categories, codes), guarded: false };
    }
    let mut rows = vec![0; categories + 1];
    for (row, code) in codes.clone().enumerate() {
        rows[code as usize] += u32::from(problem.weight(row) > 0.0);
    }
    let pooled = |code| if rows[code as usize] < FEWEST_CATEGORY_ROWS { missing } else { code };
    Form::Categorical { codes: Codes::new(categories, codes.map(pooled)), guarded: true }
}

/// Ranks a column through a small hash table, or gives up once it has too many levels.
fn few_levels<'a>(numbers: Numbers) -> Option<Form<'a>> {
    const SLOTS: usize = 256;
    const NAN: u64 = f64::NAN.to_bits();
    let mut table = [None; SLOTS];
    let (mut levels, mut slots) = (Vec::new(), Vec::with_capacity(numbers.len()));
    for x in (0..numbers.len()).map(|row| numbers.get(row) + 0.0) {
        let bits = if x.is_nan() { NAN } else { x.to_bits() };
        let mut slot = ((bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8;
        while table[usize::from(slot)] != Some(bits) {
            if table[usize::from(slot)].is_some() {
                slot = slot.wrapping_add(1);
            } else if levels.len() == MOST_COUNTED_LEVELS {
                return None;
            } else {
                table[usize::from(slot)] = Some(bits);
                levels.extend((!x.is_nan()).then_some(x));
            }
        }
        slots.push(slot);
    }
    levels.sort_by(f64::total_cmp);
    let rank = |x: f64| levels.partition_point(|&level| level < x || x.is_nan()) as u32;
    let ranks = table.map(|bits| bits.map_or(0, |bits| rank(f64::from_bits(bits))));
    let codes = Codes::new(levels.len(), slots.iter().map(|&slot| ranks[usize::from(slot)]));
    Some(Form::Ranked { codes, levels })
}

fn ranked<'a>(numbers: Numbers, sorter: &mut Sorter) -> Form<'a> {
    let (mut levels, mut ranks) = (Vec::new(), vec![0; numbers.len()]);
    for row in sorter.by_value(numbers, None) {
        let x = numbers.get(row as usize);
        if !x.is_nan() && levels.last() != Some(&x) {
            levels.push(x);
        }
        ranks[row as usize] = (levels.len() - usize::from(!x.is_nan())) as u32;
    }
    Form::Ranked { codes: Codes::new(levels.len(), ranks.into_iter()), levels }
}

//! The condition that sends a row to one side of a split, in words.

use treeforge_model::{
    Codes, Cross, Derived, Factor, Feature, Kind, Model, Naming, Recode, Side, Split, Test, date,
};

use crate::words::Room;
use crate::words::bounds::Bounds;
use crate::words::dates::Measure;
use crate::words::numbers::exact;

/// What the rows on one side of a split have in common.
pub(crate) struct Condition {
    /// The test that present values pass, such as `size ≤ 2.5`.
    pub(crate) test: String,
    /// Whatever else takes this side.
    pub(crate) extra: Extra,
}

/// Values that take a side without passing its test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extra {
    None,
    Missing,
    MissingAndZero,
}

impl Extra {
    /// The words to follow a test.
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Missing => ", or is missing",
            Self::MissingAndZero => ", or is missing or 0",
        }
    }
}

/// Whether a row has a known value for a feature, or for the date of which a column is a part.
fn is_present(model: &Model, column: usize, row: &[f64]) -> bool {
    let at = match model.origin(column) {
        Some((Derived::DateParts(date), _)) => date.feature,
        _ => column,
    };
    let feature = &model.features[at];
    let x = feature.input(row[at], model.input_precision);
    match feature.kind {
        Kind::Categorical => feature.code(x).is_some(),
        Kind::Date => date::text(Kind::Date, x).is_some(),
        _ => !x.is_nan(),
    }
}

/// Which present values take a side.
enum Present {
    All,
    None,
    Those(String),
}

impl Condition {
    /// The words hold for the `row`, if one is shown beside them.
    pub(crate) fn new(
        model: &Model,
        split: &Split,
        side: Side,
        row: Option<&[f64]>,
        room: Room,
    ) -> Self {
        if let Some((Derived::Cross(cross), column)) = model.origin(split.feature) {
            let holds = model.column(split.feature);
            let takes_side = |values: &[u8]| split.side(holds, values[column].into()) == side;
            return Self { test: combinations(model, cross, takes_side, room), extra: Extra::None };
        }
        if let Some((Derived::Recode(recode), _)) = model.origin(split.feature) {
            return Self::of_recoding(model, recode, split, side, row, room);
        }
        let feature = model.column(split.feature);
        let present = match &split.test {
            Test::AtMost(threshold) | Test::AtMostNonzero(threshold) => {
                let measure = Measure::of(model, split.feature);
                match measure.and_then(|measure| measure.comparison(*threshold, side)) {
                    Some(words) => Present::Those(words),
                    None => comparison(*threshold, Bounds::new(model, split.feature, row), side),
                }
            }
            Test::OneOf(codes) => membership(feature, codes, side, room),
        };
        let zero_is_missing = matches!(split.test, Test::AtMostNonzero(_));
        let extra = match (split.missing == side, zero_is_missing) {
            (false, _) => Extra::None,
            (true, false)
                if matches!(present, Present::Those(_))
                    && row.is_some_and(|row| is_present(model, split.feature, row)) =>
            {
                Extra::None
            }
            (true, false) => Extra::Missing,
            (true, true) => Extra::MissingAndZero,
        };
        Self::of(feature, &present, extra, zero_is_missing, room)
    }

    /// The condition on the feature itself.
    fn of_recoding(
        model: &Model,
        recode: &Recode,
        split: &Split,
        side: Side,
        row: Option<&[f64]>,
        room: Room,
    ) -> Self {
        let (feature, holds) = (&model.features[recode.feature], model.column(split.feature));
        let takes_side =
            |value: &Option<u32>| split.side(holds, value.map_or(f64::NAN, f64::from)) == side;
        let pieces = Vec::from_iter(recode.values.iter().map(takes_side));
        let present = if recode.edges.is_empty() {
            // Codes past the last piece go as it does, so the set is of the others.
            let rest = pieces[pieces.len() - 1];
            let listed = (0..).zip(&pieces).filter(|(_, takes)| **takes != rest);
            let codes = Vec::from_iter(listed.map(|(code, _)| code));
            membership(feature, &codes, Side::left_if(!rest), room)
        } else {
            intervals(&recode.edges, &pieces, Bounds::new(model, recode.feature, row), room)
        };
        let extra = if takes_side(&recode.missing) { Extra::Missing } else { Extra::None };
        Self::of(feature, &present, extra, false, room)
    }

    fn of(
        feature: &Feature,
        present: &Present,
        extra: Extra,
        zero_is_missing: bool,
        room: Room,
    ) -> Self {
        let (words, extra) = match (present, extra) {
            (Present::Those(words), _) => (words.as_str(), extra),
            (Present::All, Extra::None) if zero_is_missing => ("is present and not 0", extra),
            (Present::All, _) => ("is present", extra),
            (Present::None, Extra::None) => ("has no such value", extra),
            (Present::None, Extra::Missing) => ("is missing", Extra::None),
            (Present::None, Extra::MissingAndZero) => ("is missing or 0", Extra::None),
        };
        Self { test: format!("{} {words}", room.label(&feature.name)), extra }
    }
}

fn comparison(threshold: f64, bounds: Bounds, side: Side) -> Present {
    if threshold == f64::INFINITY {
        return if side == Side::Left { Present::All } else { Present::None };
    }
    let (bound, goes_left) = bounds.of(threshold);
    let operator = match (side, goes_left) {
        (Side::Left, true) => '≤',
        (Side::Left, false) => '<',
        (Side::Right, true) => '>',
        (Side::Right, false) => '≥',
    };
    Present::Those(format!("{operator} {bound}"))
}

/// Names the pieces between these edges that are taken or, if both ends are, those that are not:
/// `is 3, (4, 6] or > 9`.
fn intervals(edges: &[f64], taken: &[bool], bounds: Bounds, room: Room) -> Present {
    let (last, precision) = (edges.len(), bounds.precision);
    let names_own = !(taken[0] && taken[last]);
    let mut end = 0;
    let runs = taken.chunk_by(PartialEq::eq).map(|run| {
        end += run.len();
        (
            run[0],
            (end - run.len()).checked_sub(1).map(|below| edges[below]),
            edges.get(end - 1).copied(),
        )
    });
    let runs = Vec::from_iter(runs.filter(|(is_taken, ..)| *is_taken == names_own));
    let words = |present| if let Present::Those(words) = present { words } else { String::new() };
    let name = |&(_, low, high): &(bool, Option<f64>, Option<f64>)| match (low, high) {
        (Some(low), Some(high)) if precision.next_up(low) == high => exact(high, precision),
        (Some(f64::NEG_INFINITY), Some(high)) if precision.next_up(high).is_infinite() => {
            "finite".to_owned()
        }
        (Some(low), Some(high)) => {
            let ((low, is_open), (high, is_closed)) = (bounds.of(low), bounds.of(high));
            format!(
                "{}{low}, {high}{}",
                if is_open { '(' } else { '[' },
                if is_closed { ']' } else { ')' }
            )
        }
        (Some(low), None) => words(comparison(low, bounds, Side::Right)),
        (None, high) => words(comparison(high.unwrap_or(f64::INFINITY), bounds, Side::Left)),
    };
    match runs[..] {
        [] if names_own => Present::None,
        [] => Present::All,
        [(_, None, _) | (_, _, None)] => Present::Those(name(&runs[0])),
        _ => {
            let list = room.any_of(runs.iter().map(name), runs.len());
            Present::Those(format!("{} {list}", if names_own { "is" } else { "is not" }))
        }
    }
}

/// Names the categories that take a side, or those that do not if that is much shorter.
fn membership(feature: &Feature, left: &[u32], side: Side, room: Room) -> Present {
    let n_right = match feature.codes {
        Codes::Listed if feature.naming != Naming::Partial => {
            feature.n_categories().saturating_sub(left.len())
        }
        _ => usize::MAX,
    };
    let (n_own, n_other) =
        if side == Side::Left { (left.len(), n_right) } else { (n_right, left.len()) };
    if n_own == 0 {
        return Present::None;
    }
    if n_other == 0 {
        return Present::All;
    }
    let names_own = n_own <= n_other.max(3);
    let name = |code| room.name(&feature.label(code));
    let list = if names_own == (side == Side::Left) {
        room.any_of(left.iter().copied().map(name), left.len())
    } else {
        let right = (0..).filter(|code| left.binary_search(code).is_err()).take(n_right);
        room.any_of(right.map(name), n_right)
    };
    Present::Those(format!("{} {list}", if names_own { "is" } else { "is not" }))
}

/// Names the combinations whose values take a side or, if the unlisted ones do, those that do not:
/// `(town, size ≤ 2) is (Bern, no) or (Basel, yes)`.
fn combinations(
    model: &Model,
    cross: &Cross,
    takes_side: impl Fn(&[u8]) -> bool,
    room: Room,
) -> String {
    let tuple = |words: Vec<String>| match &words[..] {
        [word] => word.clone(),
        _ => format!("({})", words.join(", ")),
    };
    let subject = tuple(Vec::from_iter(cross.factors.iter().map(|factor| match factor {
        Factor::Category(feature) => room.label(&model.features[*feature].name),
        Factor::Side(split) => Condition::new(model, split, Side::Left, None, room).test,
    })));
    let digit = |(factor, digit): (&Factor, u32)| match factor {
        Factor::Category(feature) => match model.features[*feature].label(digit) {
            name if name.is_empty() || name.contains(',') => format!("\"{}\"", room.name(&name)),
            name => room.name(&name),
        },
        Factor::Side(_) => (if digit == 0 { "yes" } else { "no" }).to_owned(),
    };
    let spell = |key| {
        tuple(cross.factors.iter().zip(cross.digits(&model.features, key)).map(digit).collect())
    };
    let has_unlisted = takes_side(&cross.unlisted);
    let listed = cross.entries().filter(|(_, values)| takes_side(values) != has_unlisted);
    match (listed.clone().count(), has_unlisted) {
        (0, true) => format!("{subject} has any value"),
        (0, false) => format!("{subject} has no such value"),
        (count, _) => {
            let list = room.any_of(listed.map(|(key, _)| spell(key)), count);
            format!("{subject} {} {list}", if has_unlisted { "is not" } else { "is" })
        }
    }
}

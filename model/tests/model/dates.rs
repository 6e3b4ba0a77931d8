//! The calendar, and a model of a date that is small enough to follow by eye.

use treeforge_model::date::{self, DatePart};
use treeforge_model::{Evaluator, Explainer, Kind, Model};

use crate::assert_each_refused;

/// 30 at weekends; otherwise 10 before 2021-03-04, and 20 from then on.
const MODEL: &str = r#"{
  "format": "treeforge", "version": 2, "input_precision": "f64", "score_precision": "f64",
  "combine": "sum", "link": "identity", "base_scores": [0],
  "features": [
    {"name": "size", "kind": "numeric"},
    {"name": "pickup", "kind": "date", "range": [1609459200, 1617235200], "date_order": "dmy",
     "clock": "utc"}
  ],
  "derived": [{"kind": "date_parts", "feature": 1, "parts": ["hour", "weekday"]}],
  "targets": [{"name": "fare"}],
  "trees": [{"scores": [0, 1], "feature": [3, -1, 1, -1, -1], "sets": [[0, [5, 6]]],
    "threshold": [0, 0, 1614815999.5, 0, 0], "missing_left": [0, 0, 1, 0, 0],
    "value": [0, 30, 0, 10, 20], "weight": [4, 2, 2, 1, 1], "impurity": [2, 0, 1, 0, 0]}]
}"#;

fn model() -> Model {
    Model::from_bytes(MODEL.as_bytes()).unwrap()
}

fn at(day: [u32; 3], time: [u32; 3]) -> f64 {
    date::seconds(day, time).unwrap()
}

#[test]
fn the_calendar_agrees_with_counting_the_days() {
    use DatePart::{Day, DayOfYear, Hour, Month, TimeOfDay, Weekday};
    // 1600-01-01 was a Saturday.
    let (mut midnight, mut weekday) = (-11_676_096_000.0, 5);
    for year in 1600..=2101 {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let mut days_before = 0;
        for (month, longest) in (1..).zip([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
            let length = longest - u32::from(month == 2 && !is_leap);
            for day in 1..=length {
                assert_eq!(date::seconds([year, month, day], [0; 3]), Some(midnight));
                let last: f64 = midnight + 86_400.0;
                let parts = [Month, DayOfYear, Day, Weekday, Hour, TimeOfDay];
                let expected = [month - 1, days_before + day, day, weekday, 23, 1439];
                assert_eq!(parts.map(|part| part.of(last.next_down())), expected.map(Some));
                (midnight, weekday) = (last, (weekday + 1) % 7);
            }
            assert_eq!(date::seconds([year, month, length + 1], [0; 3]), None);
            days_before += longest;
        }
    }
}

#[test]
fn only_the_years_1_to_9999_are_dates() {
    assert_eq!([at([1, 1, 1], [0; 3]), at([9999, 12, 31], [23, 59, 59])], date::RANGE);
    for day in [[0, 12, 31], [10_000, 1, 1], [2021, 0, 1], [2021, 13, 1], [u32::MAX; 3]] {
        assert_eq!(date::seconds(day, [0; 3]), None, "{day:?}");
    }
    for x in [date::RANGE[0].next_down(), date::RANGE[1] + 1.0, f64::INFINITY, f64::NAN] {
        assert_eq!((DatePart::Hour.of(x), date::text(Kind::Date, x)), (None, None));
    }
    assert_eq!(date::text(Kind::Date, -1.0).unwrap(), "1969-12-31 23:59:59");
    assert_eq!(date::text(Kind::Time, 3660.0).unwrap(), "01:01");
}

#[test]
fn every_interface_derives_the_parts_and_credits_the_date() {
    let model = model();
    let cases = [
        (at([2021, 3, 3], [23, 59, 59]), 10.0),
        (at([2021, 3, 4], [0, 0, 0]), 20.0),
        (at([2021, 3, 5], [23, 59, 59]), 20.0),
        (at([2021, 3, 6], [0, 0, 0]), 30.0),
        (f64::NAN, 10.0),
    ];
    let (evaluator, explainer) = (Evaluator::new(&model), Explainer::new(&model));
    for (pickup, fare) in cases {
        let (row, mut contributions) = ([1.0, pickup], [f64::NAN; 2]);
        assert_eq!([model.predict(&row), evaluator.predict(&row)], [[fare]; 2]);
        explainer.contributions(&row, &mut contributions);
        assert!(contributions[0] == 0.0 && (contributions[1] - (fare - 22.5)).abs() < 1e-12);
    }
    assert_eq!(model.importances(), [0.0, 1.0]);
    assert_eq!(model.column(3).name, "weekday of pickup");
    assert_eq!(Model::from_bytes(model.to_json().as_bytes()).unwrap(), model);
}

#[test]
fn a_later_date_is_within_the_range_and_an_earlier_one_or_milliseconds_are_not() {
    let is_outside = |pickup| model().outside_training_range(&[0.0, pickup]).count() == 1;
    let later = at([2040, 1, 1], [0; 3]);
    assert_eq!([later, at([2020, 1, 1], [0; 3]), later * 1e3].map(is_outside), [false, true, true]);
}

#[test]
fn unused_parts_are_dropped() {
    let mut parts = model().into_parts();
    parts.drop_unused_date_parts();
    let model = Model::new(parts).unwrap();
    assert_eq!((model.n_columns(), model.predict(&[0.0, 1_615_000_000.0])), (3, vec![30.0]));
}

#[test]
fn what_does_not_fit_is_refused() {
    assert_each_refused(
        MODEL,
        &[
            (r#""input_precision": "f64""#, r#""input_precision": "f32""#, "must be f64"),
            (r#""feature": 1, "parts""#, r#""feature": 0, "parts""#, "which is not a date"),
            (r#""feature": 1, "parts""#, r#""feature": 2, "parts""#, "which is not a date"),
            (r#"["hour", "weekday"]"#, "[]", "needs a part"),
            (r#""hour""#, r#""season""#, "is not one of month"),
            ("[5, 6]", "[5, 7]", "is not below 7"),
        ],
    );
}

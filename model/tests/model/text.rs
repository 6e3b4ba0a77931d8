//! The rule for categories and column names.

use treeforge_model::ErrorKind;
use treeforge_model::text::{Found, Match, Names, Vocabulary, join_spellings};

fn vocabulary(names: &[&str]) -> Vocabulary {
    Vocabulary::new(&Vec::from_iter(names.iter().map(ToString::to_string)))
}

#[test]
fn an_exact_match_wins_over_trimming_marks_and_spelling() {
    let names = ["a", "a ", "\tno", "no", "", "NA", "Paris", "paris", "1.1", "1.10"];
    let all = vocabulary(&names);
    for (name, code) in names.iter().zip(0..) {
        assert_eq!(all.find(name), Match::Exact(code), "{name:?}");
    }
    assert_eq!(all.find(" a"), Match::Exact(0));
    assert_eq!(all.find("PARIS"), Match::Unseen);
    assert_eq!(all.find("1.100"), Match::Unseen);
}

#[test]
fn words_and_numbers_have_other_spellings() {
    let cases = [
        ("true", &["True", "TRUE"][..]),
        ("No", &["NO", "no.", "Ｎｏ\u{3000}"]),
        ("New York", &["new  york", "New\u{a0}York.", "\u{feff}NEW YORK\r"]),
        ("Île-de-France", &["ÎLE-DE-FRANCE", "i\u{302}le-de-france"]),
        ("über öl", &["Über Öl", "Über öl"]),
        ("Côte d’Ivoire", &["côte d'ivoire"]),
        ("007", &["7", "7.0", "07."]),
        ("0", &["0.0", "00"]),
        ("-2.5", &["-2.50"]),
        ("100000", &["1e+05", "1E+05", "100000.0"]),
        ("1e-05", &["0.00001", "1E-05"]),
    ];
    let all = vocabulary(&cases.map(|(name, _)| name));
    for ((_, spellings), code) in cases.iter().zip(0..) {
        for spelling in *spellings {
            assert_eq!(all.find(spelling), Match::Respelled(code), "{spelling:?}");
        }
    }
    for unseen in ["70", "2.5", "1000", "newyork", ".", "7.0.0"] {
        assert_eq!(all.find(unseen), Match::Unseen, "{unseen:?}");
    }
}

#[test]
fn a_code_has_one_spelling() {
    let all = vocabulary(&["AA", "Aaa", "CO", "x7Kq", "12E3", "É"]);
    for unseen in ["Aa", "AAA", "Co", "x7kq", "12000", "é"] {
        assert_eq!(all.find(unseen), Match::Unseen, "{unseen:?}");
    }
    assert_eq!([" CO ", "E\u{301}"].map(|text| all.find(text)), [2, 5].map(Match::Exact));
}

#[test]
fn a_mark_is_missing_even_if_it_spells_a_name() {
    let all = Vocabulary::with_missing_marks(&["Nan".into(), " ".into()], &["unknown".into()]);
    for mark in ["NAN", "", "  ", " ? ", "unknown"] {
        assert_eq!(all.find(mark), Match::Missing, "{mark:?}");
    }
}

#[test]
fn what_training_joins_is_found_again() {
    let texts = [("zürich", 2), ("Zürich", 9), ("ZÜRICH.", 1), ("AA", 5), ("Aa", 5), ("Bern", 1)];
    assert_eq!(join_spellings(&texts), [1, 1, 1, 3, 4, 5]);
    let kept = vocabulary(&["Zürich", "AA", "Aa", "Bern"]);
    assert_eq!(texts.map(|(text, _)| kept.find(text).code()), [0, 0, 0, 1, 2, 3].map(Some));
}

#[test]
fn a_column_is_found_by_the_strictest_match() {
    let names = Names::new(["lag_1", "lag_-1", "PM_2.5", "PM_25", "area_m2", "x", "X", "a,b", "2"]);
    let wanted = ["lag 1", "lag -1", "PM 2.5", "pm 25", "Area M2", "x", "X", "a,b", "2"];
    for (column, name) in wanted.iter().enumerate() {
        assert_eq!(names.find(name, "column"), Ok(column), "{name:?}");
    }
    assert_eq!(
        ["Lag-1", "pm_2_5", "AreaM2"].map(|name| names.named(name)),
        [0, 2, 4].map(Found::One)
    );
    assert_eq!(Names::new(["PM 25", "lag 1"]).named("PM 2.5"), Found::None);
    assert_eq!(Names::new(["PM 25", "lag 1"]).named("lag -1"), Found::None);
    assert_eq!(names.find_all(&["a,b".into(), "1,X".into()], "column"), Ok(vec![7, 0, 6]));
}

#[test]
fn a_name_that_fits_no_column_or_two_is_an_error() {
    let names = Names::new(["Body Mass", "body_mass"]);
    let error = |wanted| names.find(wanted, "feature").unwrap_err();
    assert_eq!(error("bodymass").kind(), ErrorKind::Ambiguous);
    assert_eq!(error("3").to_string(), "there is no feature 3; positions run from 1 to 2");
    assert_eq!(
        error("mass").to_string(),
        r#"there is no feature "mass"; the features are "Body Mass", "body_mass""#
    );
}

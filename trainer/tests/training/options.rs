//! Options and data that are refused, and how options are parsed and recorded.

use treeforge_trainer::{
    Amount, ClassWeight, Column, Criterion, Dataset, ErrorKind, MaxFeatures, Monotonic, Precision,
    Pruning, Trainer,
};

use crate::support::{classified, fit, noisy, plain, table};

#[test]
fn bad_options_are_refused_with_the_rule_and_the_value() {
    let data = noisy(20, 1);
    for (trainer, message) in [
        (plain().max_depth(0), "`max_depth` must be at least 1, not 0"),
        (plain().min_samples_split(1), "`min_samples_split` must be at least 2, not 1"),
        (
            plain().min_samples_leaf(1.5),
            "`min_samples_leaf`: expected a count from 1 up or a fraction in (0, 1], not 1.5",
        ),
        (plain().max_features(9), "`max_features` is 9, but there are 4 features"),
        (plain().shrinkage(f64::NAN), "`shrinkage` must be finite and not negative, not NaN"),
        (
            plain().pruning(Pruning::Alpha(-1.0)),
            "`ccp_alpha` must be finite and not negative, not -1",
        ),
        (plain().pruning(Pruning::ReducedError), "reduced-error pruning needs a `validation` set"),
        (
            plain().trees(3).pruning(Pruning::CvOneSe),
            "`prune = cv-1se` is for one tree; a forest takes cv, none or `ccp_alpha`",
        ),
        (
            plain().trees(3).tree_range(2..4),
            "`tree_range` must be a non-empty part of 0..3, not 2..4",
        ),
        (
            plain().criterion(Criterion::Gini),
            "the target \"y\" holds numbers, which the gini criterion is not for",
        ),
        (
            plain().class_weight(ClassWeight::Balanced),
            "`class_weight` needs a target that holds classes",
        ),
        (
            plain().monotonic("z", Monotonic::Increasing),
            "`monotonic`: there is no feature \"z\"; the features are \"a\", \"gaps\", \"level\", \"kind\"",
        ),
        (
            plain().monotonic("kind", Monotonic::Increasing),
            "\"kind\" holds categories, so it cannot be monotonic",
        ),
    ] {
        let error = trainer.fit(&data).unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Options, message));
    }
    let negative = plain().criterion(Criterion::Poisson).fit(&table(&[1.0, 2.0], &[1.0, -1.0]));
    assert!(negative.unwrap_err().to_string().starts_with("target \"y\": row 2: the poisson"));
}

#[test]
fn bad_data_is_refused_with_the_place() {
    let (x, y) = (Column::numbers("x", &[1, 2]), |y: &[f64]| Column::numbers("y", y));
    let with_target = |target| Dataset::new(vec![x.clone()], vec![target]);
    for (data, message) in [
        (with_target(y(&[1.0])), "column \"x\": has 2 rows, but the target has 1"),
        (with_target(y(&[1.0, f64::NAN])), "target \"y\": row 2 is missing"),
        (with_target(y(&[1e200, 0.0])), "target \"y\": row 1: 1e200 is beyond ±1e70"),
        (with_target(x.clone()), "two columns are named \"x\""),
        (
            with_target(Column::categories("y", vec![0, 1], vec!["a".into()])),
            "column \"y\": the code in row 2 has no name",
        ),
        (with_target(y(&[1.0, 2.0])).unwrap().with_weights(vec![0.0; 2]), "every weight is zero"),
        (
            Dataset::from_rows(&["a", "b"], [&[1, 2][..], &[3]], y(&[1.0, 2.0])),
            "row 2 has 1 values, not 2",
        ),
    ] {
        assert_eq!(data.unwrap_err().to_string(), message);
    }
}

#[test]
fn rows_and_columns_give_the_same_data_set() {
    let y = Column::numbers("y", &[5, 6]);
    let by_row = Dataset::from_rows(&["a", "b"], [1f32, 2.0, 3.0, 4.0].chunks(2), y.clone());
    let columns = vec![Column::numbers("a", &[1, 3]), Column::numbers("b", &[2, 4])];
    assert_eq!(by_row, Dataset::new(columns, vec![y]));
}

#[test]
fn a_count_and_a_fraction_are_told_apart_by_the_point() {
    assert_eq!(["1", "1.0"].map(str::parse), [Ok(Amount::Count(1)), Ok(Amount::Fraction(1.0))]);
    let error = "auto".parse::<MaxFeatures>().unwrap_err().to_string();
    assert!(error.contains("sqrt, log2, all, a count or a fraction"));
}

#[test]
fn listed_class_weights_tip_the_balance() {
    let classes = Column::labels("y", &["a", "a", "a", "b=c"]);
    let data = Dataset::new(vec![Column::numbers("x", &[0; 4])], vec![classes]).unwrap();
    let model = fit(&plain().class_weight("b=c=9".parse().unwrap()), &data);
    assert_eq!(model.predict(&[0.0]), [0.25, 0.75]);
}

#[test]
fn a_class_weight_finds_its_class_in_any_spelling() {
    let share_of_second = |classes: [&str; 2], weights: &str| {
        let target = Column::categories("y", vec![0, 1], classes.map(String::from).to_vec());
        let data = Dataset::new(vec![Column::numbers("x", &[0; 2])], vec![target]).unwrap();
        let fitted = plain().class_weight(weights.parse().unwrap()).fit(&data);
        fitted.map(|fitted| fitted.model.predict(&[0.0])[1]).map_err(|error| error.to_string())
    };
    assert_eq!(share_of_second(["false", "true"], "True=3"), Ok(0.75));
    assert_eq!(share_of_second(["0", "1"], "True=3"), Ok(0.75));
    assert_eq!(share_of_second(["no", "yes"], "No=1, YES=3"), Ok(0.75));
    assert_eq!(share_of_second(["yes", "Yes"], "yes=3"), Ok(0.25), "an exact match wins");
    let unknown = share_of_second(["no", "yes"], "maybe=3").unwrap_err();
    assert!(unknown.starts_with("`class_weight`: there is no class \"maybe\""), "{unknown}");
}

#[test]
fn a_constraint_finds_its_feature_in_any_spelling_or_by_position() {
    let features = vec![Column::numbers("rooms", &[1; 3]), Column::numbers("area_m2", &[1, 2, 3])];
    let data = Dataset::new(features, vec![Column::numbers("y", &[1, 9, 5])]).unwrap();
    for name in ["area_m2", "Area_M2", "area m2", "2"] {
        let model = fit(&plain().monotonic(name, Monotonic::Increasing), &data);
        assert_eq!([2.0, 3.0].map(|area| model.predict(&[1.0, area])[0]), [7.0; 2], "{name}");
    }
    let both =
        plain().monotonic("2", Monotonic::Increasing).monotonic("AREA_M2", Monotonic::Decreasing);
    assert!(both.fit(&data).unwrap_err().to_string().contains("both increasing and decreasing"));
}

#[test]
fn a_model_records_every_option() {
    let limited =
        Trainer::new().criterion(Criterion::Entropy).max_depth(3).max_leaf_nodes(5).seed(7);
    let tree = limited.clone().pruning(Pruning::CvOneSe).folds(3).time_ordered(true).shrinkage(2.0);
    let forest = limited.pruning(Pruning::Alpha(0.5)).trees(2).extra_trees(true).bootstrap(true);
    for trainer in [
        tree.min_samples_split(1.0).min_samples_leaf(2).class_weight(ClassWeight::Balanced),
        forest
            .max_features(MaxFeatures::Log2)
            .min_impurity_decrease(1e-7)
            .precision(Precision::F64)
            .class_weight("0=2".parse().unwrap())
            .monotonic("a", Monotonic::Decreasing),
    ] {
        let model = fit(&trainer, &classified(&noisy(60, 2), 2));
        assert_eq!(Trainer::recorded(&model.training), Some(trainer));
    }
}

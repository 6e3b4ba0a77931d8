//! Models that boosting trains, in every layout and language.

use treeforge_trainer::table::{Format, Selection, Table};
use treeforge_trainer::{Column, Criterion, Dataset, Model, Precision, Pruning, Trainer};

use crate::support::generated::{Case, assert_agree_with_interpreter};
use crate::support::{repository, rows};

#[test]
fn boosted_models() {
    let small =
        Trainer::new().boost(true).trees(4).max_leaf_nodes(6).max_bins(20).learning_rate(0.5);
    let plain = small.clone().pruning(Pruning::None);
    let recipes: [(&str, &[&str], _); _] = [
        ("poisson", &["body_mass_g"], plain.clone().criterion(Criterion::Poisson)),
        ("quantiles", &["bill_length_mm"], plain.clone().quantiles([0.1, 0.5, 0.6])),
        ("two numbers", &["body_mass_g", "bill_depth_mm"], plain.clone().precision(Precision::F64)),
        ("two classes", &["sex"], plain.clone()),
        ("a softmax for each target", &["species", "island"], plain),
    ];
    let models = recipes.map(|(label, targets, trainer)| {
        let targets = targets.iter().map(|&name| name.to_owned()).collect();
        let table = Table::open(repository("data/penguins.csv"), Format::default()).unwrap();
        let data = table.dataset(&Selection { targets, ..Selection::default() }).unwrap().dataset;
        (label, trainer.fit(&data).unwrap().model)
    });
    let models = models.into_iter().chain([("shared trees", with_shared_trees(small))]);
    let samples =
        Vec::from_iter(models.map(|(label, model)| (label, rows::probing(&model, 101), model)));
    let cases =
        samples.iter().flat_map(|(label, rows, model)| Case::in_every_layout(label, model, rows));
    assert_agree_with_interpreter(&Vec::from_iter(cases));
}

/// Eight classes of a few rows each, which three features spell out.
fn with_shared_trees(trainer: Trainer) -> Model {
    let bit = |bit: u32| {
        let value = |row: u32| f64::from(row >> bit & 1) + f64::from(row) * 1e-3;
        Column::numbers(format!("bit{bit}"), &Vec::from_iter((0..96).map(value)))
    };
    let classes = Column::labels("y", &Vec::from_iter((0..96).map(|row| row % 8)));
    let data = Dataset::new((0..3).map(bit).collect(), vec![classes]).unwrap();
    let trainer = trainer.trees(12).max_leaf_nodes(8).max_bins(16).folds(2);
    let model = trainer.fit(&data).unwrap().model;
    assert_eq!(model.trees[0].scores(), 0..8);
    model
}

//! The scores of probabilities, as a program gets them.

use treeforge_trainer::metrics::{Metrics, TargetMetrics};
use treeforge_trainer::{Column, Dataset};

use crate::support::{assert_close, fit, plain};

#[test]
fn a_ranking_gives_roc_auc_calibration_and_the_rates_at_a_threshold() {
    // The tree gives `fraud` a probability of 1/4 where x is 0, and 3/4 where it is 1.
    let x = Column::numbers("x", &[0, 0, 0, 0, 1, 1, 1, 1]);
    let y = Column::labels("y", &["fraud", "ok", "ok", "ok", "fraud", "fraud", "fraud", "ok"]);
    let data = Dataset::new(vec![x], vec![y]).unwrap().with_positive("fraud").unwrap();
    let model = fit(&plain(), &data);
    assert_eq!(model.predict(&[1.0]), [0.25, 0.75]);
    let mut metrics = Metrics::of_model(&model);
    for row in 0..data.n_rows() {
        let (x, truth) = (data.row(row), Vec::from_iter(data.truth(row)));
        metrics.add(&model.predict(&x), &model.predict_classes(&x), &truth, 1.0);
    }
    let [TargetMetrics::Classification(scores)] = metrics.targets() else { panic!("classes") };
    let ranking = scores.ranking(1).unwrap();
    // Of 16 pairs, 9 are in the right order and 6 are tied.
    assert_close(&[ranking.roc_auc()], &[12.0 / 16.0], "ROC AUC");
    let rates = [0.25, 0.5].map(|least| ranking.at(least)).map(|at| [at.precision, at.recall]);
    assert_eq!(rates, [[0.5, 1.0], [0.75, 0.75]]);
    let bins = ranking.calibration().into_iter().map(|bin| (bin.rows, bin.predicted, bin.actual));
    assert_eq!(Vec::from_iter(bins), [(4, 0.25, 0.25), (4, 0.75, 0.75)]);
}

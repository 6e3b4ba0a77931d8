//! Calibrations and decision thresholds, against values that are worked out here.

use treeforge_model::{
    Curve, ErrorKind, Evaluator, Feature, Link, Model, ModelParts, Node, Precision, Target,
    TreeBuilder,
};

use crate::assert_each_refused;

/// A classifier whose raw scores are always these.
fn constant(classes: usize, link: Link, raw: &[f64], calibration: &[Curve]) -> Model {
    let names = (0..classes).map(|class| format!("c{class}")).collect();
    let shares_score = classes == 2 && matches!(link, Link::Sigmoid { .. });
    let target =
        Target { cutoff: shares_score.then_some(0.0), ..Target::classification("y", names) };
    let mut tree = TreeBuilder::new(0..raw.len());
    tree.push(Node::leaf(), raw);
    let parts = ModelParts {
        link,
        base_scores: vec![0.0; raw.len()],
        calibration: calibration.to_vec(),
        ..ModelParts::new(vec![Feature::numeric("x")], vec![target], vec![tree.finish().unwrap()])
    };
    Model::new(parts).unwrap()
}

const SIGMOID: Link = Link::Sigmoid { scale: 1.0 };

#[test]
fn members_are_curved_normalized_and_averaged() {
    let ramp = Curve::Points(vec![[0.0, 0.0], [4.0, 1.0]]);
    // The first member gives 1/4, 1/2 and 1, so sevenths. The second gives nothing, so thirds.
    let model = constant(3, Link::Identity, &[1.0, 2.0, 9.0, -1.0, 0.0, -5.0], &vec![ramp; 6]);
    let expected = [1.0, 2.0, 4.0].map(|sevenths| (sevenths / 7.0 + 1.0 / 3.0) / 2.0);
    assert_eq!(model.predict(&[0.0]), expected);
    assert_eq!(Evaluator::new(&model).predict(&[0.0]), expected);
    assert_eq!((model.n_members(), model.predict_classes(&[0.0])), (2, vec![2]));
    assert_eq!(Model::from_bytes(model.to_json().as_bytes()).unwrap(), model);
}

#[test]
fn a_calibrated_class_follows_the_probability() {
    // The link gives one half, which the curve takes to 1 / (1 + e), though the cutoff is reached.
    let model = constant(2, SIGMOID, &[0.0], &[Curve::Sigmoid { slope: 2.0, intercept: -2.0 }]);
    assert_eq!(model.predict(&[0.0])[1], 1.0 / (1.0 + 1_f64.exp()));
    assert_eq!(model.predict_classes(&[0.0]), [0]);
    assert_eq!(model.with_threshold(0.25).unwrap().predict_classes(&[0.0]), [1]);

    // Odds of 3 to 1, squared.
    let squared = [Curve::Power { offset: 1e-30, exponent: 2.0 }];
    let p = constant(2, SIGMOID, &[3_f64.ln()], &squared).predict(&[0.0])[1];
    assert!((p - 0.9).abs() < 1e-15, "{p}");
}

#[test]
fn a_threshold_is_reached_exactly_at_its_probability() {
    for (link, raw) in
        [(SIGMOID, &[-0.75][..]), (Link::Identity, &[0.75, 0.25]), (Link::Softmax, &[1.0, 0.5])]
    {
        for precision in [Precision::F32, Precision::F64] {
            let parts = constant(2, link, raw, &[]).into_parts();
            let model = Model::new(ModelParts { score_precision: precision, ..parts }).unwrap();
            let p = model.predict(&[0.0])[1];
            for (threshold, class) in [(0.0, 1), (p, 1), (precision.next_up(p), 0), (1.0, 0)] {
                let saved = model.clone().with_threshold(threshold).unwrap().to_json();
                let decided = Model::from_bytes(saved.as_bytes()).unwrap();
                assert_eq!(decided.predict_classes(&[0.0]), [class], "{link:?} at {threshold}");
                assert_eq!(decided.predict(&[0.0]), model.predict(&[0.0]));
                assert!((decided.threshold(0).unwrap().1 - threshold).abs() < 1e-6);
            }
            assert_eq!(model.threshold(0), None);
        }
    }
}

#[test]
fn a_threshold_needs_a_probability_and_two_classes() {
    for (classes, threshold) in [(3, 0.5), (2, 1.5), (2, f64::NAN)] {
        let model = constant(classes, Link::Identity, &vec![0.0; classes], &[]);
        assert_eq!(model.with_threshold(threshold).unwrap_err().kind(), ErrorKind::Options);
    }
}

#[test]
fn damaged_calibrations_are_refused() {
    let ramp = Curve::Points(vec![[0.0, 0.0], [4.0, 1.0]]);
    let model = constant(2, Link::Identity, &[1.0, 2.0], &vec![ramp; 2]).with_threshold(0.25);
    let curve = r#"{"kind":"points","x":[0.0,4.0],"y":[0.0,1.0]}"#;
    assert_each_refused(
        &model.unwrap().to_json(),
        &[
            ("[0.0,4.0]", "[4.0,4.0]", "curve 0: its points must ascend"),
            ("[0.0,1.0]", "[0.0]", "y"),
            (&format!("{curve},"), "", "each member needs 2 curves"),
            (curve, r#"{"kind":"line","slope":1,"intercept":0}"#, "all be of one kind"),
            (curve, r#"{"kind":"power","offset":0,"exponent":1}"#, "needs an offset"),
            ("\"class\":1", "\"class\":2", "a threshold needs two classes"),
        ],
    );
}

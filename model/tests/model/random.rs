//! Seeded models that use everything the format can say, and rows that probe them.

use fastrand::Rng;
use treeforge_model::{
    Codes, Combine, Cross, Curve, Derived, Factor, Feature, Kind, Link, Model, ModelParts, Naming,
    Node, Precision, Side, Split, Target, Test, Tree, TreeBuilder, ZERO_BAND,
};

const AWKWARD: [f64; 14] = [
    0.0,
    -0.0,
    ZERO_BAND,
    -ZERO_BAND,
    5e-324,
    -0.5,
    -1.0,
    0.1,
    16_777_217.0,
    1e300,
    f64::MAX,
    f64::MIN,
    f64::INFINITY,
    f64::NEG_INFINITY,
];

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn number(rng: &mut Rng) -> f64 {
    match rng.u8(..8) {
        0 => pick(rng, &AWKWARD),
        1 => Some(f64::from_bits(rng.u64(..))).filter(|x| !x.is_nan()).unwrap_or(1.0),
        2 | 3 => rng.i8(-3..9).into(),
        _ => rng.f64() * 8.0 - 2.0,
    }
}

fn feature(rng: &mut Rng, index: usize) -> Feature {
    let name = format!("x{index} \"größe\"\n\\");
    let mut feature = match rng.u8(..6) {
        0 => Feature::categorical(name, (0..rng.u8(1..80)).map(|k| format!("[{k}]")).collect()),
        1 => Feature {
            codes: pick(rng, &[Codes::NonNegative, Codes::AboveMinusOne]),
            ..Feature::categorical(name, Vec::new())
        },
        2 => Feature {
            hashes: Some((0..rng.u32(..5)).map(|k| k << 29).collect()),
            ..Feature::categorical(name, vec!["named".to_owned()])
        },
        _ => Feature::numeric(name),
    };
    let (a, b) = (number(rng), number(rng));
    feature.range = rng.bool().then_some([a.min(b), a.max(b)]);
    feature.naming = pick(rng, &[Naming::Known, Naming::Guessed, Naming::Unknown]);
    feature.missing_values = (0..rng.u8(..8).saturating_sub(5)).map(|_| number(rng)).collect();
    feature.has_missing = rng.bool();
    feature.whole_numbers = rng.bool().then(|| rng.bool());
    feature
}

pub(crate) fn split(rng: &mut Rng, features: &[Feature]) -> Split {
    let feature = rng.usize(..features.len());
    let Feature { kind, codes, .. } = &features[feature];
    let test = if *kind == Kind::Categorical && rng.u8(..5) > 0 {
        let (end, far) = match codes {
            Codes::Listed => (features[feature].n_categories() as u32, None),
            _ => (70, (rng.u8(..40) == 0).then_some((1 << 24) - 1)),
        };
        Test::OneOf((0..end).filter(|_| rng.bool()).chain(far).collect())
    } else if rng.u8(..5) == 0 {
        Test::AtMostNonzero(number(rng))
    } else {
        Test::AtMost(number(rng))
    };
    Split { feature, test, missing: Side::left_if(rng.bool()) }
}

fn cross(rng: &mut Rng, features: &[Feature]) -> Derived {
    let factors = Vec::from_iter((0..rng.u8(1..4)).map(|_| match split(rng, features) {
        Split { feature, .. } if features[feature].takes_text() && rng.bool() => {
            Factor::Category(feature)
        }
        split => Factor::Side(split),
    }));
    let combinations: u64 = factors.iter().map(|factor| factor.radix(features)).product();
    let keys = Vec::from_iter((0..combinations.min(500)).filter(|_| rng.bool()));
    let width = rng.usize(1..4);
    let [values, unlisted] =
        [keys.len() * width, width].map(|count| (0..count).map(|_| rng.u8(..7)).collect());
    Derived::Cross(Cross { factors, keys, values, unlisted })
}

fn tree(rng: &mut Rng, parts: &ModelParts) -> Tree {
    let mut columns = parts.features.clone();
    let derived = parts.derived.iter().flat_map(|derived| 0..derived.width());
    columns.extend(derived.map(|_| Feature::numeric("")));
    let start = if rng.bool() { 0 } else { rng.usize(..parts.base_scores.len()) };
    let end = if rng.bool() { start + 1 } else { parts.base_scores.len() };
    let mut builder = TreeBuilder::new(start..end);
    let statistics = rng.u8(..4);
    let (mut open, mut splits) = (1, rng.u8(..40));
    while open > 0 {
        let is_split = splits > 0 && (open == 1 || rng.bool());
        (open, splits) = if is_split { (open + 1, splits - 1) } else { (open - 1, splits) };
        let mut node = Node { split: is_split.then(|| split(rng, &columns)), ..Node::leaf() };
        if statistics > 0 {
            node.rows = rng.u64(..9);
            node.weight = if statistics == 1 { node.rows as f64 } else { rng.f64() };
            node.impurity = if statistics == 3 { number(rng) } else { 0.0 };
        }
        let mut entry = |_| if rng.u8(..3) == 0 { 0.0 } else { rng.f64() - 0.5 };
        let value: Vec<_> = (start..end).map(|k| parts.score_precision.round(entry(k))).collect();
        builder.push(node, &value);
    }
    builder.finish().unwrap()
}

/// A model of at most six features.
pub(crate) fn model(rng: &mut Rng) -> Model {
    let features = (0..rng.usize(1..7)).map(|index| feature(rng, index)).collect();
    let classes = |count: u8| (0..count).map(|class| format!("class {class}")).collect();
    let sigmoid = Link::Sigmoid { scale: 0.75 };
    let (targets, link) = match rng.u8(..4) {
        0 => (vec![Target::classification("y", classes(rng.u8(1..9)))], Link::Softmax),
        1 => (
            vec![Target {
                cutoff: Some(5e-324),
                unlabelled: rng.bool(),
                ..Target::classification("y", classes(2))
            }],
            sigmoid,
        ),
        _ => (
            (0..rng.u8(1..4)).map(|k| Target::regression(format!("y{k}"))).collect(),
            pick(
                rng,
                &[
                    Link::Identity,
                    Link::Exp,
                    Link::ExpM1,
                    Link::Exp2 { divisor: 3.0 },
                    Link::Softplus,
                    Link::SignedSquare,
                    Link::Step,
                    Link::Sorted,
                ],
            ),
        ),
    };
    let mut parts = ModelParts {
        positional: rng.bool(),
        missing_marks: vec!["-".to_owned(); rng.usize(..2)],
        input_precision: pick(rng, &[Precision::F32, Precision::F64]),
        score_precision: pick(rng, &[Precision::F32, Precision::F64]),
        combine: pick(rng, &[Combine::Sum, Combine::Mean, Combine::MeanInLink]),
        link,
        ..ModelParts::new(features, targets, Vec::new())
    };
    if link != Link::Sorted && rng.u8(..4) == 0 {
        parts.base_scores = parts.base_scores.repeat(rng.usize(1..3));
        let curve = |_| Curve::Sigmoid { slope: rng.f64(), intercept: -rng.f64() };
        parts.calibration = parts.base_scores.iter().map(curve).collect();
    }
    parts.base_scores.fill_with(|| rng.f32().into());
    parts.training.parameters.insert("rate".to_owned(), rng.f64().into());
    parts.training.parameters.insert(
        "mixed".to_owned(),
        r#"[18446744073709551615, [], "]", null, [true], {"\u0001": 1.0}]"#.parse().unwrap(),
    );
    parts.derived =
        (0..rng.u8(..6).saturating_sub(3)).map(|_| cross(rng, &parts.features)).collect();
    parts.trees = (0..rng.u8(1..5)).map(|_| tree(rng, &parts)).collect();
    Model::new(parts).unwrap()
}

/// Rows, one after another, whose inputs are often at or beside a threshold, or missing.
pub(crate) fn rows(rng: &mut Rng, model: &Model, count: usize) -> Vec<f64> {
    let mut inputs = vec![vec![f64::NAN]; model.features.len()];
    for split in model.feature_splits() {
        let precision = model.input_precision;
        let at = match &split.test {
            Test::AtMost(threshold) | Test::AtMostNonzero(threshold) => precision.round(*threshold),
            Test::OneOf(codes) => codes.last().copied().unwrap_or(0).into(),
        };
        inputs[split.feature].extend([
            precision.next_down(at),
            at,
            precision.next_up(at),
            at + 1.0,
        ]);
    }
    let columns = inputs.iter().cycle().take(count * inputs.len());
    columns.map(|inputs| if rng.bool() { pick(rng, inputs) } else { number(rng) }).collect()
}

/// A chain whose split `k` sends `x[k % features] <= k` left to a leaf.
pub(crate) fn chain(depth: usize, features: usize) -> Model {
    let mut builder = TreeBuilder::new(0..1);
    for k in 0..depth {
        let split = Split::at_most(k % features, k as f64, Side::Right);
        builder.push(Node { weight: (depth - k + 1) as f64, ..Node::split(split) }, &[0.0]);
        builder.push(Node { weight: 1.0, ..Node::leaf() }, &[(k as f64).sin()]);
    }
    builder.push(Node { weight: 1.0, ..Node::leaf() }, &[7.0]);
    let features = (0..features).map(|k| Feature::numeric(format!("x{k}"))).collect();
    let trees = vec![builder.finish().unwrap()];
    Model::new(ModelParts::new(features, vec![Target::regression("y")], trees)).unwrap()
}

pub(crate) fn bits(numbers: &[f64]) -> Vec<u64> {
    numbers.iter().map(|x| x.to_bits()).collect()
}

//! What the fuzz targets share.

use treeforge_codegen::{Layout, Options, generate_c, generate_rust};
use treeforge_model::{Evaluator, Model, Test};

/// Defines a target that loads the inputs that `$is_format` accepts, and uses any valid model.
#[macro_export]
macro_rules! model_target {
    ($is_format:expr) => {
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> libfuzzer_sys::Corpus {
            let is_format: fn(&[u8]) -> bool = $is_format;
            if !is_format(bytes) {
                return libfuzzer_sys::Corpus::Reject;
            }
            if let Ok(model) = treeforge_model::Model::from_bytes(bytes) {
                $crate::exercise(&model, bytes.len());
            }
            libfuzzer_sys::Corpus::Keep
        });

        libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::replace_number(bytes, size, most, seed)
                .unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(bytes, size, most))
        });
    };
}

/// Whether `word` occurs in `bytes`.
pub fn mentions(bytes: &[u8], word: &str) -> bool {
    bytes.windows(word.len()).any(|window| window == word.as_bytes())
}

/// Checks that a valid model predicts, survives a round trip and generates code. `choice` picks
/// the language and the layout.
pub fn exercise(model: &Model, choice: usize) {
    let json = model.to_json();
    let again = Model::from_bytes(json.as_bytes()).expect("a saved model loads");
    assert!(again.to_json() == json, "a round trip changed the model");

    let rows = rows_at_thresholds(model);
    let mut scores = vec![0.0; rows.len() * model.n_scores()];
    Evaluator::new(model).raw_scores(&rows.concat(), &mut scores);
    for (row, fast) in rows.iter().zip(scores.chunks(model.n_scores())) {
        assert!(are_same(&model.predict_raw(row), fast), "the evaluator differs on {row:?}");
        assert!(are_same(&model.predict(row), &again.predict(row)), "a round trip changed {row:?}");
        model.predict_classes(row);
    }
    model.importances();

    let mut options = Options::default();
    options.layout = Layout::NAMES[choice / 2 % Layout::NAMES.len()].parse().expect("a layout");
    let generated = match choice % 2 {
        0 => generate_rust(model, &options),
        _ => generate_c(model, &options, "m", None),
    };
    generated.expect("a valid model generates code");
}

fn are_same(a: &[f64], b: &[f64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan())
}

/// Rows that hold one value throughout: an awkward one, or one that a split tests for.
fn rows_at_thresholds(model: &Model) -> Vec<Vec<f64>> {
    let splits = model.trees.iter().flat_map(|tree| tree.nodes()).flat_map(|node| &node.split);
    let tested = splits.take(6).map(|split| match &split.test {
        Test::AtMost(threshold) | Test::AtMostNonzero(threshold) => *threshold,
        Test::OneOf(codes) => codes.last().copied().unwrap_or(0).into(),
    });
    let values = [f64::NAN, 0.0, -0.5, f64::INFINITY, f64::MIN].into_iter().chain(tested);
    values.map(|x| vec![x; model.features.len()]).collect()
}

/// Half of the time, swaps a number in the text for one at a limit, and gives the new size.
/// Most changes to single bytes only break the syntax, and so never reach the model's checks.
pub fn replace_number(bytes: &mut [u8], size: usize, most: usize, seed: u32) -> Option<usize> {
    const NUMBERS: &str = "0 1 2 3 5 -1 -2 -0.0 0.5 255 256 65535 65536 1048576 16777215 16777216 \
                           2147483647 4294967295 4294967296 18446744073709551615 1e-45 3.5e38 \
                           1.7e308 -1.7e308 1e999 NaN Infinity null";
    let mut random = fastrand::Rng::with_seed(seed.into());
    let from = random.bool().then(|| random.usize(..=size))?;
    let is_part = |byte: &u8| b"0123456789.-eE".contains(byte);
    let digit = from + bytes[from..size].iter().position(u8::is_ascii_digit)?;
    let start = bytes[..digit].iter().rposition(|b| !is_part(b)).map_or(0, |at| at + 1);
    let end = bytes[digit..size].iter().position(|b| !is_part(b)).map_or(size, |at| digit + at);

    let number = random.choice(Vec::from_iter(NUMBERS.split_whitespace()))?;
    let changed = [&bytes[..start], number.as_bytes(), &bytes[end..size]].concat();
    bytes.get_mut(..most)?.get_mut(..changed.len())?.copy_from_slice(&changed);
    Some(changed.len())
}

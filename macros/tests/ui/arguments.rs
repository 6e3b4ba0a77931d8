use treeforge_macros::model;

#[model]
fn no_path(x: &[f32; 3]) -> f64;

#[model("models/price.json", layout = "fast", speed = "high")]
fn unknown_options(x: &[f32; 3]) -> f64;

#[model("models/price.json", input = "f32", input = "f64", raw = true)]
fn misused_options(x: &[f32; 3]) -> f64;

#[model("models/price.json", raw)]
mod raw {}

#[model("models/price.json", layout = "branchless", runtime_avx2)]
const fn not_const(x: &[f32; 3]) -> f64;

#[model("models/price.json", layout = "compact", runtime_avx2)]
fn conflicting(x: &[f32; 3]) -> f64;

#[model("models/price.json", serde)]
fn from_json(x: &[f32; 3]) -> f64;

#[model("models/species.json", contributions)]
fn reasons(x: &[f32; 3]) -> [f64; 3];

#[model("models/price.json", layout = compact)]
fn unquoted(x: &[f32; 3]) -> f64;

#[model("models/late.json", only = "predict_raw")]
fn not_raw(x: &[f64; 2]) -> f64;

// Each mistake is reported once: its callers compile.
fn main() {
    no_path(&[0.0; 3]);
    raw::predict(&[0.0; 3]);
}

use treeforge_macros::model;

#[model("models/price.json")]
fn short_array(x: &[f32; 2]) -> f64;

#[model("models/price.json")]
fn array_of_bytes(x: &[u8; 3]) -> f64;

#[model("models/price.json")]
fn slice(x: &[f32]) -> f64;

#[model("models/species.json")]
fn misspelt(fliper_length: f32, iland: &str) -> usize;

#[model("models/species.json")]
fn left_out(year: u16) -> usize;

#[model("models/species.json")]
fn wrong_types(flipper_length_mm: &str, island: u8) -> usize;

#[model("models/price.json")]
fn twice(area_m2: f32, r#type: &str, type_: &str) -> f64;

#[model("models/late.json")]
fn too_narrow(unix_time: f32, urgent: bool) -> bool;

#[model("models/late.json")]
fn too_narrow_array(x: &[f32; 2]) -> bool;

#[model("models/species.json", input = "i16")]
fn converted(flipper_length_mm: f32, island: &str, year: Option<i16>) -> usize;

#[model("models/fare.json")]
fn no_dates(pickup: f32, booked: &str) -> f64;

#[model("models/price.json")]
fn vector(x: Vec<f32>) -> f64;

fn main() {}

use treeforge_macros::model;

#[model("models/price.json")]
fn nothing(x: &[f32; 3]);

#[model("models/price.json")]
fn name_of_a_value(x: &[f32; 3]) -> &'static str;

#[model("models/species.json")]
fn owned_name(x: &[f32; 3]) -> String;

#[model("models/species.json")]
fn one_of_three(x: &[f32; 3]) -> f64;

#[model("models/species.json")]
fn two_of_three(x: &[f32; 3]) -> [f64; 2];

#[model("models/quality.json")]
fn truth(grade: u8) -> bool;

#[model("models/quality.json")]
fn too_small(grade: u8) -> u8;

#[model("models/position.json")]
fn both_ends_wrong(steps: f32) -> f64;

#[model("models/price.json", output = "i32")]
fn scaled(x: &[f32; 3]) -> f64;

fn main() {}

//! Names a penguin's species, with the model compiled in by an attribute.

use treeforge_macros::model;

#[model("models/penguins.json")]
const fn species(
    island: &str,
    bill_length_mm: Option<f32>,
    bill_depth_mm: Option<f32>,
    flipper_length_mm: Option<f32>,
) -> &'static str;

/// Worked out by the compiler.
const LONG_FLIPPERS: &str = species("Biscoe", Some(47.5), Some(14.5), Some(220.0));

#[model("models/penguins.json")]
mod penguins {}

fn main() {
    println!("short bill: {}", species("Torgersen", Some(38.0), None, Some(185.0)));
    println!("long flippers: {LONG_FLIPPERS}");

    // In an array, a category is its code: island 1 is Dream.
    let row = [1.0, 50.0, 19.0, 196.0];
    let class = penguins::predict(&row);
    let probability = penguins::predict_proba(&row)[class as usize];
    println!("long bill: {} ({probability:.2})", class.name());
}

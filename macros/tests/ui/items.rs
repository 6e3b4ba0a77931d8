use treeforge_macros::model;

#[model("models/price.json")]
fn has_a_body(_: &[f32; 3]) -> f64 {
    0.0
}

#[model("models/price.json")]
struct Price;

impl Price {
    #[model("models/price.json")]
    fn method(&self, x: &[f32; 3]) -> f64;
}

fn main() {}

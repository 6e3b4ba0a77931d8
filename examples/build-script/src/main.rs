//! Prices houses, with the model compiled by the build script.

mod houses {
    include!(concat!(env!("OUT_DIR"), "/houses.rs"));
}

fn main() {
    // A category is its code, and NaN is a missing value.
    let rows = [[80.0, 3.0, 10.0, 2.0, 0.0, 0.0], [150.0, 5.0, f32::NAN, 12.0, 1.0, 1.0]];
    let mut prices = [0.0; 2];
    houses::predict_batch(&rows, &mut prices);
    println!("{}", houses::FEATURE_NAMES.join(", "));
    for (row, price) in rows.iter().zip(prices) {
        println!("{row:?} costs {price:.0}");
    }
}

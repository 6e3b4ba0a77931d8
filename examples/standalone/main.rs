//! Names a penguin's species, with a generated file and nothing but rustc.

mod penguins;

fn main() {
    // Bill length, bill depth and flipper length, in millimetres.
    for row in [[38.0, 18.5, 185.0], [47.5, 14.5, 220.0]] {
        println!("{row:?} is {}", penguins::predict(&row).name());
    }
}

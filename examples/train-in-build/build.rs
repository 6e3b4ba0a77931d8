use treeforge_codegen::Build;
use treeforge_trainer::{Dataset, Trainer};

const DATA: &str = "../../data/houses.csv";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={DATA}");
    let fitted = Trainer::new().fit(&Dataset::from_csv(DATA, "price")?)?;
    Build::new(fitted.model).name("houses").compile()?;
    Ok(())
}

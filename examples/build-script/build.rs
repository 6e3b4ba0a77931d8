fn main() -> Result<(), Box<dyn std::error::Error>> {
    treeforge_codegen::Build::new("models/houses.json").name("houses").compile()?;
    Ok(())
}

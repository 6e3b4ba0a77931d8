use treeforge_codegen::{Build, InputType, Layout};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Build::new("models/penguins.json")
        .layout(Layout::Compact)
        .input(InputType::I16)
        .scale("10".parse()?)
        .self_test(true)
        .compile()?;
    Ok(())
}

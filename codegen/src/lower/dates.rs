//! Which input types can hold a model's dates.

use treeforge_model::date::DAY;
use treeforge_model::{Error, Kind, Model, error};

use crate::options::InputType;

/// Refuses an input type that would move a date or time that the model tests.
pub(super) fn check(model: &Model, input: InputType) -> Result<(), Error> {
    if !model.features.iter().any(|feature| feature.kind.is_date_or_time()) {
        return Ok(());
    }
    let used = model.features.iter().zip(model.used_features()).filter(|(_, is_used)| *is_used);
    for (feature, _) in used {
        let fits_i32 = feature.range.iter().flatten().all(|x| x.abs() <= i32::MAX.into());
        let cause = match (feature.kind, input) {
            (Kind::Date, InputType::F32 | InputType::I16) => {
                "its seconds since 1970; use `input = f64` or `input = i32`".to_owned()
            }
            (Kind::Date, InputType::I32) if !fits_i32 => {
                "its dates, which go beyond the years 1902 to 2037; use `input = f64`".to_owned()
            }
            (Kind::Time, InputType::I16) => {
                format!("the {DAY} seconds of a day; use `input = i32`")
            }
            _ => continue,
        };
        let name = &feature.name;
        return Err(error!(
            Options,
            "{name:?}: `input = {input}` cannot hold {cause}, or leave it out of training with `ignore`"
        ));
    }
    Ok(())
}

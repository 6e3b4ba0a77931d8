//! The size that a budget limits, and the options that a model trained to one remembers.

use treeforge_model::{Combine, Error, Json, Model, ensure};

use crate::fixed_point::check_score_holds;
use crate::generate::table_bytes;
use crate::lower::rewrite::Rewritten;
use crate::lower::whole::exact_unit;
use crate::options::{InputType, Layout, Options, OutputType};

/// Where the options stand among a model's training parameters.
const KEY: &str = "compile";
/// In an order in which each follows those that it depends on.
const REMEMBERED: [&str; 6] = ["layout", "input", "scale", "missing", "output", "output_scale"];

impl Options {
    /// The size that `train --max-bytes` limits: the [`table_bytes`] of the compact layout with these
    /// number types. With no input type, it also holds for `i16`, in a model that can take it.
    ///
    /// # Errors
    /// If the options do not suit the model, or would round away the short steps of boosted trees.
    pub fn budget_bytes(&self, model: &Model) -> Result<usize, Error> {
        let mut options = Self { layout: Layout::Compact, ..self.clone() };
        let as_given = table_bytes(model, &options)?;
        if options.output.is_integer() && model.combine == Combine::Sum && model.trees.len() > 1 {
            let scale = Rewritten::new(model, &options)?.scale;
            ensure!(
                exact_unit(model, model.score_precision)
                    .is_none_or(|(unit, _)| unit * scale >= 1.0),
                Options,
                "an output scale of {scale:?} is too coarse for their leaves; i32 outputs can be finer"
            );
        }
        if options.input.is_some() {
            return Ok(as_given);
        }
        options.input = Some(InputType::I16);
        Ok(as_given.max(table_bytes(model, &options).unwrap_or(0)))
    }

    /// The model, with a record of the compact layout and these number types for
    /// [`Options::recall`].
    ///
    /// # Errors
    /// If integer outputs would round the model so far that its held-out score is not its code's.
    pub fn remember(&self, model: Model) -> Result<Model, Error> {
        if self.output.is_integer() {
            check_score_holds(&model, self)?;
        }
        let values = [
            Some(Layout::Compact.to_string()),
            self.input.map(|input| input.to_string()),
            Some(self.scale.to_string()).filter(|list| !list.is_empty()),
            self.missing.then(|| true.to_string()),
            (self.output != OutputType::F64).then(|| self.output.to_string()),
            self.output_scale.map(|scale| scale.to_string()),
        ];
        let set = REMEMBERED
            .into_iter()
            .zip(values)
            .filter_map(|(name, value)| Some((name, value?.into())));
        let mut parts = model.into_parts();
        parts.training.parameters.insert(KEY.to_owned(), Json::object(set));
        Model::new(parts)
    }

    /// Takes the options that the model [remembers](Options::remember), but for those that the user
    /// has `given`, by their names for [`Options::set`], and those that they rule out. Returns each
    /// name and value that it took.
    ///
    /// # Errors
    /// If the model's record has been spoiled.
    pub fn recall(
        &mut self,
        model: &Model,
        given: impl Fn(&str) -> bool,
    ) -> Result<Vec<(&'static str, String)>, Error> {
        let record = model.training.parameters.get(KEY);
        let get = |name: &str| {
            record?.fields().iter().find(|(key, _)| key == name).map(|(_, value)| value.plain())
        };
        let mut taken = Vec::new();
        for name in REMEMBERED {
            let applies = match name {
                "layout" => !self.runtime_avx2 && !self.runtime_avx512,
                "scale" | "missing" => self.input.is_some_and(InputType::is_integer),
                "output_scale" => self.output.is_integer(),
                _ => true,
            };
            if let Some(value) = get(name).filter(|_| applies && !given(name)) {
                self.set(name, &value)
                    .map_err(|error| error.at("the options that the model remembers"))?;
                taken.push((name, value));
            }
        }
        Ok(taken)
    }
}

//! From a function's return type to the generated function that it calls, and the conversion.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Result, ReturnType, Signature, Type};
use treeforge_codegen::Entry;
use treeforge_model::{Model, Target};

use crate::arguments::Arguments;
use crate::errors::{bail, list};
use crate::types::{self, Scalar};

/// The pairs of class names that read as false and true.
const TRUTH_VALUES: [[&str; 2]; 4] = [["0", "1"], ["0.0", "1.0"], ["false", "true"], ["no", "yes"]];

/// How a function gets its result.
pub(crate) struct Answer {
    pub(crate) entry: Entry,
    /// The generated function that is called: the entry, or one that an option adds.
    function: &'static str,
    /// An expression in `answer`, which is what that returns.
    conversion: TokenStream,
}

impl Answer {
    pub(crate) fn new(signature: &Signature, model: &Model, arguments: &Arguments) -> Result<Self> {
        let (raw, output) = (arguments.raw.is_some(), arguments.options.output);
        let ReturnType::Type(_, ty) = &signature.output else {
            bail!(&signature.ident, "expected a return type, such as {}", suggestion(model, raw));
        };
        let contributions =
            arguments.name_of("contributions").filter(|_| arguments.options.contributions);
        let results = [arguments.raw.as_ref(), contributions, arguments.name_of("interval")];
        if let [first, second, ..] = Vec::from_iter(results.into_iter().flatten())[..] {
            bail!(second, "a function returns `{first}` or `{second}`; a module can have both");
        }
        if arguments.options.contributions {
            let (scores, features) = (model.n_scores(), model.features.len());
            let is_nested = is_nested(ty, "f64", [(scores, "raw scores"), (features, "features")])?;
            let conversion = if is_nested { quote!(answer) } else { quote!(answer[0]) };
            return Ok(Self { entry: Entry::PredictRaw, function: "contributions", conversion });
        }
        if arguments.options.interval.is_some() {
            let targets = model.targets.len();
            let is_nested = is_nested(ty, output.name(), [(targets, "targets"), (2, "ends")])?;
            let conversion =
                if is_nested && targets == 1 { quote!([answer]) } else { quote!(answer) };
            return Ok(Self { entry: Entry::Predict, function: "predict_interval", conversion });
        }
        let element = types::array(ty).map_or(&**ty, |array| &array.elem);
        let is_array = types::array(ty).is_some();
        let (entry, cells) = match (Scalar::of(element), model.is_classifier()) {
            (_, false) if output.is_integer() => {
                if types::name(element).is_none_or(|name| name != output.name()) {
                    bail!(element, "expected `{output}`: an integer output is scaled");
                }
                numbers(model, raw, is_array, element)
            }
            (Some(Scalar::Float), _) => numbers(model, raw, is_array, element),
            (Some(kind), true) if !raw => (Entry::Predict, classes(model, &kind, element)?),
            _ => bail!(ty, "expected {}", suggestion(model, raw)),
        };
        let what = match entry {
            Entry::PredictProba => "classes",
            Entry::PredictRaw => "raw scores",
            _ => "targets",
        };
        let conversion = match (types::array(ty), cells.as_slice()) {
            (Some(array), _) => {
                types::check_length(array, cells.len(), what)?;
                quote_spanned!(array.len.span()=> [#(#cells),*])
            }
            (None, [only]) => only.clone(),
            (None, _) => {
                let (element, count) = (quote!(#element), cells.len());
                bail!(ty, "the model has {count} {what}: return `[{element}; {count}]`")
            }
        };
        Ok(Self { entry, function: entry.name(), conversion })
    }

    /// The end of the function's body.
    pub(crate) fn statements(&self, row: &TokenStream) -> TokenStream {
        let (function, conversion) = (format_ident!("{}", self.function), &self.conversion);
        quote! {
            let answer = generated::#function(#row);
            #conversion
        }
    }
}

/// Checks an array of arrays against the length and meaning of each, and says whether it has the
/// outer one, which may be left out where it would hold just one.
fn is_nested(ty: &Type, element: &str, lengths: [(usize, &str); 2]) -> Result<bool> {
    let [(count, outer_items), (length, items)] = lengths;
    let outer = types::array(ty);
    let inner = outer.and_then(|outer| types::array(&outer.elem));
    let row = inner.or(outer.filter(|_| count == 1));
    match row.filter(|row| types::name(&row.elem).is_some_and(|name| name == element)) {
        Some(row) => types::check_length(row, length, items)?,
        None if count == 1 => bail!(ty, "expected `[{element}; {length}]`, for the {items}"),
        None => bail!(ty, "expected `[[{element}; {length}]; {count}]`, for the {outer_items}"),
    }
    let outer = outer.filter(|_| inner.is_some());
    outer.map_or(Ok(false), |outer| types::check_length(outer, count, outer_items).map(|()| true))
}

fn suggestion(model: &Model, raw: bool) -> String {
    let several = |ty: &str, count: usize| match count {
        1 => format!("`{ty}`"),
        _ => format!("`[{ty}; {count}]`"),
    };
    if raw {
        several("f64", model.n_scores())
    } else if model.is_classifier() {
        let [name, index] = ["&'static str", "usize"].map(|ty| several(ty, model.targets.len()));
        format!("{name}, {index}, or {} for probabilities", several("f64", model.n_outputs()))
    } else {
        several("f64", model.targets.len())
    }
}

/// Each target's part of what `predict` returns.
fn predictions(model: &Model) -> Vec<TokenStream> {
    match model.targets.len() {
        1 => vec![quote!(answer)],
        count => elements(0..count),
    }
}

fn elements(indices: impl Iterator<Item = usize>) -> Vec<TokenStream> {
    indices.map(|index| quote!(answer[#index])).collect()
}

fn numbers(model: &Model, raw: bool, is_array: bool, ty: &Type) -> (Entry, Vec<TokenStream>) {
    let is_binary = model.targets.len() == 1 && model.n_outputs() == 2;
    let (entry, cells) = if raw {
        (Entry::PredictRaw, elements(0..model.n_scores()))
    } else if !model.is_classifier() {
        (Entry::Predict, predictions(model))
    } else {
        let first = usize::from(is_binary && !is_array);
        (Entry::PredictProba, elements(first..model.n_outputs()))
    };
    (entry, cells.into_iter().map(|cell| quote!(#cell as #ty)).collect())
}

fn classes(model: &Model, kind: &Scalar, ty: &Type) -> Result<Vec<TokenStream>> {
    let look_up = |(target, prediction): (&Target, TokenStream)| {
        let values = class_values(&target.classes, kind, ty)?;
        Ok(quote!((const { &[#(#values),*] })[#prediction as usize]))
    };
    if types::name(ty).is_some_and(|name| name == "usize") {
        return Ok(predictions(model).into_iter().map(|class| quote!(#class as usize)).collect());
    }
    model.targets.iter().zip(predictions(model)).map(look_up).collect()
}

/// What each class is as a `ty`.
fn class_values(names: &[String], kind: &Scalar, ty: &Type) -> Result<Vec<TokenStream>> {
    match kind {
        Scalar::Integer(range) => {
            let values = types::whole_numbers(names);
            let values = values.unwrap_or_else(|| (0..).take(names.len()).collect());
            if let Some(value) = values.iter().find(|value| !range.contains(value)) {
                bail!(ty, "the class {value} does not fit in this type");
            }
            Ok(values.into_iter().map(Literal::i128_unsuffixed).map(|n| quote!(#n)).collect())
        }
        Scalar::Bool => {
            let lower: Vec<_> = names.iter().map(|name| name.to_lowercase()).collect();
            if TRUTH_VALUES.iter().any(|pair| lower == pair) {
                Ok(vec![quote!(false), quote!(true)])
            } else if TRUTH_VALUES.iter().any(|[no, yes]| lower == [*yes, *no]) {
                Ok(vec![quote!(true), quote!(false)])
            } else {
                bail!(
                    ty,
                    "the classes {} are not false and true: return `&'static str`",
                    list(names)
                )
            }
        }
        _ => Ok(names.iter().map(|name| quote!(#name)).collect()),
    }
}

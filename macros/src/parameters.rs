//! From a function's parameters to the model's row of inputs.

use std::collections::BTreeMap;

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, FnArg, Ident, Pat, Result, Signature, Type};
use treeforge_codegen::{Options, field_names};
use treeforge_model::text::{Found, Names};
use treeforge_model::{Feature, Kind, Model, Naming, Precision};

use crate::dates;
use crate::errors::{Errors, bail, both, list};
use crate::types::{self, Scalar};

struct Parameter<'a> {
    name: &'a Ident,
    ty: &'a Type,
}

/// An expression for a reference to the row. An array's element type becomes the input type.
pub(crate) fn row(
    signature: &Signature,
    model: &Model,
    options: &mut Options,
) -> Result<TokenStream> {
    let parameters = signature.inputs.iter().map(Parameter::new).collect::<Result<Vec<_>>>()?;
    let input = options.input_type(model);
    if let [Parameter { name, ty }] = parameters.as_slice() {
        let value = types::referent(ty).unwrap_or(ty);
        if let Some(array) = types::array(value) {
            let length = types::check_length(array, model.features.len(), "features");
            both(adopt_element_type(&array.elem, model, options), length)?;
            let borrow = types::referent(ty).is_none().then(|| quote!(&));
            return Ok(quote!(#borrow #name));
        }
        if matches!(value, Type::Slice(_)) || types::name(value).is_some_and(|name| name == "Vec") {
            bail!(ty, "expected an array: `&[{input}; {}]`", model.features.len());
        }
    }
    let columns = Names::new(model.features.iter().map(|feature| &feature.name));
    let inputs = Inputs {
        columns,
        model,
        options,
        input: format_ident!("{input}"),
        names: field_names(model),
    };
    inputs.row(signature, &parameters)
}

fn adopt_element_type(element: &Type, model: &Model, options: &mut Options) -> Result<()> {
    let (name, input) = (types::name(element).unwrap_or_default(), options.input_type(model));
    if name == input.name() {
        return Ok(());
    }
    check_precision(element, model)?;
    if options.input.is_some() || options.set("input", &name).is_err() {
        bail!(element, "expected `{input}`");
    }
    Ok(())
}

/// Narrow inputs can send a row the other way at a split, so they have to be asked for by name.
fn check_precision(ty: &Type, model: &Model) -> Result<()> {
    if model.input_precision == Precision::F64 && types::name(ty).is_some_and(|name| name == "f32")
    {
        if let Some(date) = model.features.iter().find(|feature| feature.kind == Kind::Date) {
            bail!(
                ty,
                "{} is a date, so the model compares `f64` inputs: take `f64`",
                list(&[&date.name])
            );
        }
        bail!(ty, "the model compares `f64` inputs: take `f64`, or add `input = \"f32\"`");
    }
    Ok(())
}

impl<'a> Parameter<'a> {
    fn new(argument: &'a FnArg) -> Result<Self> {
        let FnArg::Typed(typed) = argument else { bail!(argument, "a model takes no `self`") };
        let Pat::Ident(pattern) = &*typed.pat else { bail!(&typed.pat, "expected a plain name") };
        Ok(Self { name: &pattern.ident, ty: &typed.ty })
    }
}

/// Matches named parameters to features.
struct Inputs<'a> {
    model: &'a Model,
    options: &'a Options,
    input: Ident,
    /// Each feature's name, as an identifier.
    names: Vec<String>,
    /// The same names as the model has them.
    columns: Names,
}

impl Inputs<'_> {
    fn row(&self, signature: &Signature, parameters: &[Parameter]) -> Result<TokenStream> {
        let features = &self.model.features;
        let mut errors = Errors::default();
        let mut cells = vec![None; features.len()];
        let mut all_found = true;
        for parameter in parameters {
            let Some(index) = errors.keep(self.find(parameter.name)) else {
                all_found = false;
                continue;
            };
            let cell = errors.keep(self.cell(parameter, index)).unwrap_or_default();
            if cells[index].replace(cell).is_some() {
                let message = format!("{} already has a parameter", list(&[&features[index].name]));
                errors.push(Error::new_spanned(parameter.name, message));
            }
        }
        // A misspelt name is one mistake, not two.
        if all_found {
            errors.keep(self.check_none_absent(signature, &cells));
        }
        errors.finish()?;
        let input = &self.input;
        let cells = cells.into_iter().map(|cell| cell.unwrap_or_else(|| quote!(0 as #input)));
        Ok(quote!(&[#(#cells),*]))
    }

    /// The feature with this very name, or else with this name once it is made an identifier, or
    /// else the one that a table's column of this name would be.
    fn find(&self, name: &Ident) -> Result<usize> {
        let (wanted, identifiers) = (name.unraw().to_string(), &self.names);
        let identified = identifiers.iter().position(|id| *id == wanted);
        if let (Found::One(index), ..) | (_, Some(index), _) | (.., Found::One(index)) =
            (self.columns.exactly(&wanted), identified, self.columns.named(&wanted))
        {
            return Ok(index);
        }
        let distance = |id: &&String| strsim::damerau_levenshtein(id, &wanted.to_lowercase());
        let nearest = identifiers.iter().min_by_key(distance);
        let hint = nearest.map(|id| format!("; the nearest is `{id}`")).unwrap_or_default();
        bail!(name, "the model has no feature `{wanted}`{hint}")
    }

    fn check_none_absent(
        &self,
        signature: &Signature,
        cells: &[Option<TokenStream>],
    ) -> Result<()> {
        let used = self.model.used_features();
        let absent: Vec<_> = (0..cells.len())
            .filter(|&index| used[index] && cells[index].is_none())
            .map(|index| &self.names[index])
            .collect();
        if absent.is_empty() {
            return Ok(());
        }
        let message = format!("no parameter for {}, which the model tests", list(&absent));
        Err(Error::new(signature.paren_token.span.join(), message))
    }

    fn cell(&self, parameter: &Parameter, index: usize) -> Result<TokenStream> {
        let (name, inner) = (parameter.name, types::optional(parameter.ty));
        let (feature, ty) = (&self.model.features[index], inner.unwrap_or(parameter.ty));
        if feature.naming == Naming::Unknown && self.model.used_features()[index] {
            bail!(
                name,
                "the file does not name this feature's categories, so a number could be a name or a \
                 code: add `categories` or `codes`"
            );
        }
        let missing = self.missing(parameter.ty, feature);
        let present = match (Scalar::of(ty), !feature.takes_text()) {
            _ if feature.kind.is_date_or_time() => {
                dates::input(name, ty, feature.kind)?.map_or_else(|| self.number(name, ty), Ok)?
            }
            (Some(Scalar::Text), false) => quote!(generated::category_code(#index, #name)),
            (_, false) => self.category_of_scalar(name, ty, index)?,
            (Some(Scalar::Text), true) if feature.kind == Kind::Categorical => {
                bail!(ty, "the model does not name this feature's categories: take an integer code")
            }
            (_, true) => self.number(name, ty)?,
        };
        if inner.is_none() {
            return Ok(present);
        }
        let missing = missing?;
        Ok(quote!(match #name {
            ::core::option::Option::Some(#name) => #present,
            ::core::option::Option::None => #missing,
        }))
    }

    fn has_integer_inputs(&self) -> bool {
        self.options.input_type(self.model).is_integer()
    }

    /// The input for `None`.
    fn missing(&self, ty: &Type, feature: &Feature) -> Result<TokenStream> {
        let input = &self.input;
        if !self.has_integer_inputs() {
            Ok(quote!(#input::NAN))
        } else if self.options.reserves_missing(feature) {
            Ok(quote!(#input::MIN))
        } else {
            bail!(ty, "an `{input}` input can be missing only with the option `missing`")
        }
    }

    fn number(&self, name: &Ident, ty: &Type) -> Result<TokenStream> {
        let input = &self.input;
        if types::name(ty).is_some_and(|name| input == &name) {
            return Ok(quote!(#name));
        }
        if self.has_integer_inputs() {
            bail!(ty, "expected `{input}`: integer inputs are never converted");
        }
        check_precision(ty, self.model)?;
        Ok(match Scalar::of(ty) {
            Some(Scalar::Bool) => quote!(#name as u8 as #input),
            // By way of `f64`, so that a large integer rounds as it does in the interpreter.
            Some(Scalar::Float | Scalar::Integer(_)) => quote!(#name as f64 as #input),
            _ => bail!(ty, "expected a number, such as `{input}`"),
        })
    }

    /// A number or a `bool` stands for the category that its text names, and never for a code.
    fn category_of_scalar(&self, name: &Ident, ty: &Type, index: usize) -> Result<TokenStream> {
        let (feature, vocabulary) = (&self.model.features[index], self.model.vocabulary(index));
        let (names, input) = (&feature.categories, &self.input);
        let missing = self.missing(ty, feature)?;
        let unseen = vocabulary.unseen_text();
        let unseen = quote!(const { generated::category_code(#index, #unseen) });
        let code = |text: &str| vocabulary.find(text).code().map(|code| quote!(#code as #input));
        if !feature.unnamed().is_empty() || names.is_empty() {
            return match Scalar::of(ty) {
                Some(Scalar::Integer(_)) => Ok(category_of_digits(name, index, &missing)),
                Some(Scalar::Bool) => Ok(
                    quote!(generated::category_code(#index, if #name { "True" } else { "False" })),
                ),
                _ => bail!(ty, "expected `&str`, an integer or `bool`, for a category"),
            };
        }
        let floats: Option<Vec<f64>> =
            names.iter().map(|name| name.parse().ok().filter(|x: &f64| x.is_finite())).collect();
        let (subject, values): (_, BTreeMap<_, _>) = match (
            Scalar::of(ty),
            types::whole_numbers(names),
            floats,
        ) {
            (Some(Scalar::Bool), ..) if code("true").or(code("false")).is_some() => {
                let [yes, no] = ["true", "false"].map(|text| code(text).unwrap_or(unseen.clone()));
                return Ok(quote!(if #name { #yes } else { #no }));
            }
            (Some(Scalar::Integer(_)), Some(values), _) => {
                let values = values.into_iter().map(|n| (n.to_string(), Literal::i128_suffixed(n)));
                (quote!(#name as i128), values.collect())
            }
            (Some(Scalar::Float), _, Some(values)) => {
                let values =
                    values.into_iter().map(|x| (x.to_string(), Literal::f64_unsuffixed(x)));
                (quote!(#name), values.collect())
            }
            _ if feature.naming == Naming::Guessed => bail!(
                ty,
                "expected `&str`, for the categories {}; if the importer guessed wrong, and they \
                     are another feature's, add `categories`",
                list(names)
            ),
            _ => bail!(ty, "expected `&str`, for the categories {}", list(names)),
        };
        let arms = values
            .iter()
            .filter_map(|(text, value)| code(text).map(|code| quote!(#value => #code,)));
        let nan =
            (Scalar::of(ty) == Some(Scalar::Float)).then(|| quote!(x if x.is_nan() => #missing,));
        Ok(quote!(match #subject { #(#arms)* #nan _ => #unseen }))
    }
}

/// The category that an integer's decimal text names, where only the text's hash is known.
fn category_of_digits(name: &Ident, index: usize, missing: &TokenStream) -> TokenStream {
    quote!({
        let number = #name as i128;
        let (mut text, mut start, mut rest) = ([b'-'; 40], 40, number.unsigned_abs());
        while start == 40 || rest > 0 {
            start -= 1;
            text[start] = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        match ::core::str::from_utf8(text.split_at(start - (number < 0) as usize).1) {
            ::core::result::Result::Ok(text) => generated::category_code(#index, text),
            ::core::result::Result::Err(_) => #missing,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No function shows it, since an unseen category is predicted as a missing one is.
    #[test]
    fn a_number_that_names_no_category_is_unseen() {
        let model = Model::load("tests/models/quality.json").unwrap();
        let signature = syn::parse_quote!(fn label(grade: u8) -> i32);
        let row = row(&signature, &model, &mut Options::default()).unwrap().to_string();
        let unseen = quote!(_ => const { generated::category_code(0usize, "(unseen)") });
        assert!(row.contains(&unseen.to_string()), "{row}");
    }
}

//! An attribute that compiles a decision-tree model into a Rust function or module.
//!
//! See [`macro@model`].

#![forbid(unsafe_code)]

mod arguments;
mod dates;
mod errors;
mod function;
mod module;
mod parameters;
mod returns;
mod types;

use proc_macro::TokenStream;
use syn::{ForeignItemFn, ItemFn, ItemMod};

/// Compiles a model into the function or module below it.
///
/// The path is relative to the crate's `Cargo.toml`, and may name any file that
/// `treeforge import` reads; ONNX and CatBoost's `.cbm` need the features `onnx` and `cbm`. Editing
/// that file rebuilds the crate.
///
/// ```
/// use treeforge_macros::model;
///
/// // One array of all the features, in the model's order. A category is its code.
/// #[model("tests/models/price.json")]
/// fn price(x: &[f32; 3]) -> f64;
///
/// // Parameters are matched to features by name. Those that no split tests may be left out.
/// #[model("tests/models/species.json")]
/// const fn species(flipper_length_mm: Option<f32>, island: &str) -> &'static str;
///
/// // The whole generated interface.
/// #[model("tests/models/price.json", layout = "branchless")]
/// mod prices {}
///
/// # fn main() {
/// assert_eq!(price(&[50.0, 0.0, 2.0]), 100.25);
/// assert_eq!(species(Some(220.0), "Biscoe"), "Gentoo");
/// assert_eq!(prices::predict(&[50.0, 0.0, 2.0]), 100.25);
/// # }
/// ```
///
/// # Parameters
///
/// | Feature | Types |
/// |---|---|
/// | Numeric | `f32`, `f64`, an integer or `bool` |
/// | Categorical | `&str`, or a number where the categories are numbers |
/// | Either, if it may be missing | `Option` of those |
///
/// # Return types
///
/// | Model | Type | Result |
/// |---|---|---|
/// | Regression | `f64` or `f32` | The value |
/// | Classifier | `&'static str` | The class's name |
/// | | `usize` | The class's index |
/// | | Another integer | The class's name if all are whole numbers, else its index |
/// | | `bool` | The class, if the two are 0 and 1, false and true, or no and yes |
/// | | `[f64; N]` or `[f32; N]` | The probability of each class |
/// | | `f64` or `f32` | The probability of the second of two classes |
/// | Several targets | An array of values or classes | One for each target |
///
/// # Options
///
/// After the path come `name = "value"` pairs, with the names and values that
/// `treeforge_codegen::Build` takes, such as `layout = "if-else"`. On a function, `raw` returns
/// the scores before the link function, and `contributions` each feature's part in them, as
/// `[[f64; FEATURES]; SCORES]`, or as `[f64; FEATURES]` where there is one score.
/// `interval = 0.9` returns the lower and the upper end. On a module, those two add functions, and
/// `serde` lets `Features` be read from a request. A model that was trained to a budget brings its own
/// layout and number types, unless you give others.
///
/// The importer's options say what a file cannot: `categories = "town=Bern,Zürich"`,
/// `codes = "zone"` and `missing_value = -999`, which may each be repeated; `classes = "No,Yes"`;
/// `threshold = 0.3`;
/// and `all_trees` or `all_trees = false`. A note from the importer is a warning on the path, until
/// the option that it names is given.
#[proc_macro_attribute]
pub fn model(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let arguments = arguments.into();
    if let Ok(declaration) = syn::parse::<ForeignItemFn>(item.clone()) {
        function::expand(arguments, &declaration).into()
    } else if let Ok(module) = syn::parse::<ItemMod>(item.clone()) {
        module::expand(arguments, module).into()
    } else {
        misplaced(item)
    }
}

/// Keeps the item beside the error, so that its users do not fail too.
fn misplaced(item: TokenStream) -> TokenStream {
    let error = match syn::parse::<ItemFn>(item.clone()) {
        Ok(function) => {
            syn::Error::new_spanned(function.block, "the model is the body: replace this with `;`")
        }
        Err(_) => syn::Error::new(
            proc_macro2::Span::call_site(),
            "expected a function without a body, or a module",
        ),
    };
    [error.into_compile_error().into(), item].into_iter().collect()
}

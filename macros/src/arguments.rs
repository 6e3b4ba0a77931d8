//! The attribute's arguments, and the model and code that they lead to.

use std::env;
use std::path::PathBuf;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, Lit, LitStr, Result, Token};
use treeforge_codegen::{Entry, Generated, Options, generate_rust};
use treeforge_model::{Importer, Model};

use crate::errors::{Errors, bail};

/// The options that add to what they were given before.
const REPEATABLE: [&str; 3] = ["categories", "codes", "missing_value"];

/// `"path", option = "value", switch, …`
pub(crate) struct Arguments {
    path: LitStr,
    importer: Importer,
    /// What the importer had to say, once the model is loaded.
    notes: Vec<String>,
    pub(crate) options: Options,
    /// The switch that asks for scores before the link function.
    pub(crate) raw: Option<Ident>,
    /// The name of each option that was given.
    given: Vec<Ident>,
}

impl Parse for Arguments {
    fn parse(input: ParseStream) -> Result<Self> {
        let path = input.parse().map_err(|error| {
            Error::new(error.span(), "expected the model's path, as in `#[model(\"model.json\")]`")
        })?;
        let mut arguments = Self {
            path,
            importer: Importer::new(),
            notes: Vec::new(),
            options: Options::default(),
            raw: None,
            given: Vec::new(),
        };
        let mut errors = Errors::default();
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.is_empty() {
                break;
            }
            let name: Ident = input.parse()?;
            let value = input.parse::<Option<Token![=]>>()?.map(|_| literal(input)).transpose()?;
            if arguments.given.contains(&name) && !REPEATABLE.iter().any(|option| name == option) {
                errors.push(Error::new_spanned(&name, format_args!("`{name}` is given twice")));
            }
            errors.keep(arguments.set(&name, value.as_ref()));
            arguments.given.push(name);
        }
        errors.finish().map(|()| arguments)
    }
}

fn literal(input: ParseStream) -> Result<Lit> {
    input.parse().map_err(|error| {
        Error::new(
            error.span(),
            "expected a number, or text in quotes, as in `layout = \"compact\"`",
        )
    })
}

impl Arguments {
    fn set(&mut self, name: &Ident, value: Option<&Lit>) -> Result<()> {
        let option = name.to_string();
        let is_importers = Importer::OPTIONS.contains(&option.as_str());
        let text = match value {
            None if name == "raw" => {
                self.raw = Some(name.clone());
                return Ok(());
            }
            Some(value) if name == "raw" => bail!(value, "`{name}` takes no value"),
            None if name != "all_trees" && is_importers => bail!(name, "`{name}` needs a value"),
            None => "true".to_owned(),
            Some(Lit::Str(text)) => text.value(),
            Some(Lit::Int(number)) => number.base10_digits().to_owned(),
            Some(Lit::Float(number)) => number.base10_digits().to_owned(),
            Some(other) => quote!(#other).to_string(),
        };
        let outcome = match is_importers {
            true => self.importer.set(&option, &text),
            false => self.options.set(&option, &text),
        };
        outcome.map_err(|error| {
            // The generator lists only its own options.
            let mut message = error.to_string();
            if message.starts_with("unknown option") {
                message += &format!(", {}", Importer::OPTIONS.join(", "));
            }
            Error::new_spanned(quote!(#name #value), message)
        })
    }

    /// Where an option was given, for an error to point at.
    pub(crate) fn name_of(&self, option: &str) -> Option<&Ident> {
        self.given.iter().find(|name| *name == option)
    }

    fn file(&self) -> PathBuf {
        PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(self.path.value())
    }

    pub(crate) fn load(&mut self) -> Result<Model> {
        let imported = self.importer.load(self.file());
        let imported = imported.map_err(|error| Error::new_spanned(&self.path, error))?;
        self.notes = imported.notes;
        let given = |option: &str| self.given.iter().any(|name| name == option);
        let recalled = self.options.recall(&imported.model, given);
        recalled.map_err(|error| Error::new_spanned(&self.path, error))?;
        Ok(imported.model)
    }

    pub(crate) fn generate(&self, model: &Model) -> Result<Generated> {
        generate_rust(model, &self.options).map_err(|error| Error::new_spanned(&self.path, error))
    }

    /// The generated items, any warnings, and the `include_bytes!` through which Cargo watches the model.
    pub(crate) fn items(&self, code: &Generated) -> Result<TokenStream> {
        let file =
            std::path::absolute(self.file()).map_err(|e| Error::new_spanned(&self.path, e))?;
        let file = file.to_string_lossy();
        // The compiler's own lexer is optimised; that of proc-macro2, in a macro, is not.
        let items: proc_macro::TokenStream =
            code.source.parse().map_err(|error| Error::new(Span::call_site(), error))?;
        let mut tokens = quote!(
            const _: &[u8] = ::core::include_bytes!(#file);
        );
        tokens.extend([self.warnings(), TokenStream::from(items)]);
        Ok(tokens)
    }

    /// The importer's notes. A stable macro can warn only by using something deprecated. They stay
    /// warnings under `deny(warnings)`, as a build script's do.
    fn warnings(&self) -> TokenStream {
        let gives_labels = self.options.only.is_none_or(|entry| entry == Entry::Predict);
        let notes = self.notes.iter().filter(|note| gives_labels || !note.contains("`classes`"));
        let warning = |note| {
            quote_spanned! {self.path.span()=>
                #[warn(warnings)]
                const _: () = {
                    #[deprecated(note = #note)]
                    const IMPORT_NOTE: () = ();
                    IMPORT_NOTE
                };
            }
        };
        notes.map(warning).collect()
    }
}

//! The attribute's arguments, and the model and code that they lead to.

use std::env;
use std::path::PathBuf;

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, Lit, LitStr, Result, Token};
use treeforge_codegen::{Generated, Options, generate_rust};
use treeforge_model::{Importer, Model};

use crate::errors::{Errors, bail};

/// `"path", option = "value", switch, …`
pub(crate) struct Arguments {
    path: LitStr,
    importer: Importer,
    pub(crate) options: Options,
    /// The switch that asks for scores before the link function.
    pub(crate) raw: Option<Ident>,
}

impl Parse for Arguments {
    fn parse(input: ParseStream) -> Result<Self> {
        let path = input.parse().map_err(|error| {
            Error::new(error.span(), "expected the model's path, as in `#[model(\"model.json\")]`")
        })?;
        let mut arguments =
            Self { path, importer: Importer::new(), options: Options::default(), raw: None };
        let (mut errors, mut seen) = (Errors::default(), Vec::new());
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.is_empty() {
                break;
            }
            let name: Ident = input.parse()?;
            let value = input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?;
            if seen.contains(&name) {
                errors.push(Error::new_spanned(&name, format_args!("`{name}` is given twice")));
            }
            errors.keep(arguments.set(&name, value.as_ref()));
            seen.push(name);
        }
        errors.finish().map(|()| arguments)
    }
}

impl Arguments {
    fn set(&mut self, name: &Ident, value: Option<&Lit>) -> Result<()> {
        let text = match value {
            None if name == "raw" => {
                self.raw = Some(name.clone());
                return Ok(());
            }
            None if name == "all_trees" => {
                self.importer = self.importer.all_trees(true);
                return Ok(());
            }
            Some(value) if name == "raw" || name == "all_trees" => {
                bail!(value, "`{name}` takes no value")
            }
            None => "true".to_owned(),
            Some(Lit::Str(text)) => text.value(),
            Some(other) => quote!(#other).to_string(),
        };
        let outcome = self.options.set(&name.to_string(), &text);
        outcome.map_err(|error| Error::new_spanned(quote!(#name #value), error))
    }

    fn file(&self) -> PathBuf {
        PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(self.path.value())
    }

    pub(crate) fn load(&self) -> Result<Model> {
        self.importer
            .load(self.file())
            .map(|imported| imported.model)
            .map_err(|error| Error::new_spanned(&self.path, error))
    }

    pub(crate) fn generate(&self, model: &Model) -> Result<Generated> {
        generate_rust(model, &self.options).map_err(|error| Error::new_spanned(&self.path, error))
    }

    /// The generated items, and the `include_bytes!` through which Cargo watches the model.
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
        tokens.extend([TokenStream::from(items)]);
        Ok(tokens)
    }
}

//! The attribute on a function: a body that calls the generated code.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ForeignItemFn, Result, Signature};

use crate::arguments::Arguments;
use crate::errors::{bail, both};
use crate::parameters;
use crate::returns::Answer;

pub(crate) fn expand(arguments: TokenStream, declaration: &ForeignItemFn) -> TokenStream {
    let ForeignItemFn { attrs, vis, sig, .. } = declaration;
    match body(arguments, sig) {
        Ok(body) => quote!(#(#attrs)* #vis #sig { #body }),
        Err(error) => {
            // The function stays, so that its callers do not fail too.
            let error = error.into_compile_error();
            quote!(#(#attrs)* #[allow(unused)] #vis #sig { #error loop {} })
        }
    }
}

fn body(arguments: TokenStream, signature: &Signature) -> Result<TokenStream> {
    let mut arguments: Arguments = syn::parse2(arguments)?;
    if arguments.options.serde {
        bail!(arguments.name_of("serde"), "`serde` is for a module, which has `Features`");
    }
    let model = arguments.load()?;
    let (row, answer) = both(
        parameters::row(signature, &model, &mut arguments.options),
        Answer::new(signature, &model, &arguments),
    )?;
    if arguments.options.only.replace(answer.entry).is_some_and(|only| only != answer.entry) {
        bail!(
            arguments.name_of("only"),
            "`only` is for a module; this signature calls `{}`",
            answer.entry
        );
    }
    let code = arguments.generate(&model)?;
    if signature.constness.is_some() && !code.is_const {
        bail!(signature.constness, "the code for these options cannot be `const`");
    }
    let (items, statements) = (arguments.items(&code)?, answer.statements(&row));
    Ok(quote! {
        mod generated { #items }
        #statements
    })
}

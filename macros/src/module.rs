//! The attribute on a module: the whole generated interface.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Error, Item, ItemMod, Result};

use crate::arguments::Arguments;
use crate::errors::bail;

pub(crate) fn expand(arguments: TokenStream, mut module: ItemMod) -> TokenStream {
    // An error inside the module keeps the compiler quiet about the items that are then missing.
    let items = items(arguments).unwrap_or_else(Error::into_compile_error);
    module.semi = None;
    module.content.get_or_insert_default().1.push(Item::Verbatim(items));
    module.into_token_stream()
}

fn items(arguments: TokenStream) -> Result<TokenStream> {
    let mut arguments: Arguments = syn::parse2(arguments)?;
    if let Some(raw) = &arguments.raw {
        bail!(raw, "`raw` is for a function; a module has `predict_raw`");
    }
    let model = arguments.load()?;
    arguments.items(&arguments.generate(&model)?)
}

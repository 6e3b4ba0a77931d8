//! A parameter for a date or a time of day.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Index, Result, Type};
use treeforge_model::Kind;

use crate::errors::bail;
use crate::types::{self, Scalar};

/// The input for a tuple of calendar fields, or `None` if the parameter holds the seconds itself.
pub(crate) fn input(name: &Ident, ty: &Type, kind: Kind) -> Result<Option<TokenStream>> {
    let holds_seconds = match Scalar::of(ty) {
        Some(Scalar::Integer(range)) => *range.end() >= i32::MAX.into(),
        Some(Scalar::Float) => kind == Kind::Time || types::name(ty).is_some_and(|n| n == "f64"),
        _ => false,
    };
    if holds_seconds {
        return Ok(None);
    }
    let is_integer = |field| matches!(Scalar::of(field), Some(Scalar::Integer(_)));
    let tuple = types::tuple(ty).filter(|tuple| tuple.elems.iter().all(is_integer));
    let count = tuple.map_or(0, |tuple| tuple.elems.len());
    let fields = (0..count).map(Index::from);
    let fields = quote!(#(#name.#fields as u32),*);
    Ok(Some(match (kind, count) {
        (Kind::Date, 3) => quote!(generated::date_time(#fields, 0, 0, 0)),
        (Kind::Date, 6) => quote!(generated::date_time(#fields)),
        (Kind::Date, _) => bail!(
            ty,
            "expected a date: `i64` seconds since 1970, or integers in a tuple of `(year, month, \
             day)` or `(year, month, day, hour, minute, second)`"
        ),
        (_, 3) => quote!(generated::time_of_day(#fields)),
        _ => bail!(
            ty,
            "expected a time of day: `u32` seconds since midnight, or integers in a tuple of \
             `(hour, minute, second)`"
        ),
    }))
}

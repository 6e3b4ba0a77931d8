//! The few types that a signature may use, told from their spelling.

use std::ops::RangeInclusive;

use syn::{Expr, ExprLit, GenericArgument, Lit, PathArguments, Result, Type, TypeArray, TypeTuple};

use crate::errors::bail;

/// A type that holds one value.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Scalar {
    Float,
    /// With the values that it holds on every target.
    Integer(RangeInclusive<i128>),
    Bool,
    Text,
}

impl Scalar {
    pub(crate) fn of(ty: &Type) -> Option<Self> {
        if let Type::Reference(reference) = bare(ty) {
            return (name(&reference.elem)? == "str").then_some(Self::Text);
        }
        let signed = |bits: u32| Self::Integer(-(1 << (bits - 1))..=(1 << (bits - 1)) - 1);
        let unsigned = |bits: u32| Self::Integer(0..=(1 << bits) - 1);
        Some(match name(ty)?.as_str() {
            "f32" | "f64" => Self::Float,
            "bool" => Self::Bool,
            "i8" => signed(8),
            "i16" => signed(16),
            "i32" | "isize" => signed(32),
            "i64" => signed(64),
            "u8" => unsigned(8),
            "u16" => unsigned(16),
            "u32" | "usize" => unsigned(32),
            "u64" => unsigned(64),
            _ => return None,
        })
    }
}

/// The type without parentheses, including the invisible ones that `macro_rules!` adds.
fn bare(mut ty: &Type) -> &Type {
    loop {
        ty = match ty {
            Type::Group(group) => &group.elem,
            Type::Paren(paren) => &paren.elem,
            _ => return ty,
        }
    }
}

/// The last word of a type's path.
pub(crate) fn name(ty: &Type) -> Option<String> {
    let Type::Path(path) = bare(ty) else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

/// `T`, given `Option<T>`.
pub(crate) fn optional(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = bare(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(generics) = &last.arguments else { return None };
    let GenericArgument::Type(inner) = generics.args.first()? else { return None };
    Some(inner)
}

pub(crate) fn array(ty: &Type) -> Option<&TypeArray> {
    let Type::Array(array) = bare(ty) else { return None };
    Some(array)
}

pub(crate) fn tuple(ty: &Type) -> Option<&TypeTuple> {
    let Type::Tuple(tuple) = bare(ty) else { return None };
    Some(tuple)
}

/// `T`, given `&T`.
pub(crate) fn referent(ty: &Type) -> Option<&Type> {
    let Type::Reference(reference) = bare(ty) else { return None };
    Some(bare(&reference.elem))
}

/// Checks a literal length. Any other is left to the compiler, which can evaluate it.
pub(crate) fn check_length(array: &TypeArray, expected: usize, of_what: &str) -> Result<()> {
    if let Expr::Lit(ExprLit { lit: Lit::Int(length), .. }) = &array.len
        && length.base10_parse::<usize>()? != expected
    {
        bail!(length, "expected {expected}, the model's number of {of_what}");
    }
    Ok(())
}

/// The numbers that these names spell, if they are all whole: `3` or `3.0`.
pub(crate) fn whole_numbers(names: &[String]) -> Option<Vec<i128>> {
    names.iter().map(|name| name.strip_suffix(".0").unwrap_or(name).parse().ok()).collect()
}

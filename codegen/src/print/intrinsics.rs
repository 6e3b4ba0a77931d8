//! Operations on vectors, as the intrinsics of AVX-512. Rust and C give those the same names.

use crate::ir::{Expr, Kind, Op};
use crate::types::Type;

/// The narrowest register, which also holds any shorter vector.
const LEAST_BITS: usize = 128;

pub(super) fn type_name(ty: Type) -> &'static str {
    match (ty.lane(), ty.bits()) {
        (Type::Bool, _) if ty.lanes() == 16 => "__mmask16",
        (Type::Bool, _) => "__mmask8",
        (Type::F32, _) => "__m512",
        (Type::F64, _) => "__m512d",
        (_, 512) => "__m512i",
        (_, 256) => "__m256i",
        _ => "__m128i",
    }
}

/// The name of an intrinsic that works on the lanes of this type.
fn on_lanes(ty: Type, operation: &str) -> String {
    let lane = match ty.lane() {
        Type::F32 => "ps".to_owned(),
        Type::F64 => "pd".to_owned(),
        integer => format!("epi{}", integer.bits()),
    };
    format!("{}_{operation}_{lane}", prefix(ty))
}

/// The name of an intrinsic for which integer lanes of any width are alike.
pub(super) fn on_bits(ty: Type, operation: &str) -> String {
    match ty.lane().is_float() {
        true => on_lanes(ty, operation),
        false => format!("{}_{operation}_si{}", prefix(ty), ty.bits().max(LEAST_BITS)),
    }
}

fn prefix(ty: Type) -> String {
    if ty.bits() <= LEAST_BITS { "_mm".to_owned() } else { format!("_mm{}", ty.bits()) }
}

/// The intrinsic that gives a vector, and its arguments. `None` for a variable or a load.
pub(super) fn call(expr: &Expr) -> Option<(String, Vec<Expr>)> {
    let ty = expr.ty;
    let arguments = |arguments: &[&Expr]| arguments.iter().copied().cloned().collect();
    Some(match &*expr.kind {
        Kind::Literal(bits) => {
            let (signed, suffix) = match (ty.lane().bits(), ty.bits()) {
                (64, 512) => (Type::I64, ""),
                (64, _) => (Type::I64, "x"),
                _ => (Type::I32, ""),
            };
            (on_lanes(ty, "set1") + suffix, vec![Expr::literal(signed, *bits)])
        }
        Kind::Binary(op, left, right) => binary(*op, left, right),
        Kind::Select(mask, yes, no) => (on_lanes(ty, "mask_blend"), arguments(&[mask, no, yes])),
        Kind::Cast(from) => {
            let sign = if from.ty.bits() < ty.bits() { 'u' } else { 'i' };
            (on_lanes(ty, &format!("cvtep{sign}{}", from.ty.lane().bits())), vec![from.clone()])
        }
        Kind::Permute(index, table) => match &table[..] {
            [low, high] => (on_lanes(ty, "permutex2var"), arguments(&[low, index, high])),
            _ => (on_lanes(ty, "permutexvar"), arguments(&[index, &table[0]])),
        },
        _ => return None,
    })
}

fn binary(op: Op, left: &Expr, right: &Expr) -> (String, Vec<Expr>) {
    let ty = left.ty;
    let name = match (op, &*left.kind, right.known()) {
        (Op::Shl | Op::Shr, _, Some(count)) => {
            let name = on_lanes(ty, if op == Op::Shl { "slli" } else { "srli" });
            return (name, vec![left.clone(), Expr::literal(Type::I32, count)]);
        }
        (Op::Ne, Kind::Binary(Op::BitAnd, word, bits), Some(0)) => {
            return (on_lanes(ty, "test") + "_mask", vec![word.clone(), bits.clone()]);
        }
        (Op::Gt, ..) => format!("{}_cmpgt_epu{}_mask", prefix(ty), ty.lane().bits()),
        (Op::Add | Op::WrappingAdd, ..) => on_lanes(ty, "add"),
        (Op::BitAnd, ..) => on_bits(ty, "and"),
        (Op::BitOr, ..) => on_bits(ty, "or"),
        (Op::BitXor, ..) => on_bits(ty, "xor"),
        _ => unreachable!("no kernel does this to vectors"),
    };
    (name, vec![left.clone(), right.clone()])
}

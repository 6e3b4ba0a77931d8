//! Typed expressions, built with Rust's own operators.

mod array;
mod vector;

use std::rc::Rc;

use crate::types::Type;
pub(crate) use array::{Array, Storage};

#[derive(Clone)]
pub(crate) struct Expr {
    pub(crate) ty: Type,
    pub(crate) kind: Rc<Kind>,
}

#[derive(Clone)]
pub(crate) enum Kind {
    /// A literal, as its bits. A float is finite.
    Literal(u64),
    Variable(String),
    /// A feature's position, spelled by its name.
    Feature(usize),
    RowCount,
    Element(Array),
    /// An element and those after it, as this type. See [`Array::load`].
    Load(Array),
    /// For each lane of an index, that lane of one or two vectors.
    Permute(Expr, Vec<Expr>),
    Binary(Op, Expr, Expr),
    Not(Expr),
    Negate(Expr),
    /// A conversion of value. A float becomes an integer only if it is in range.
    Cast(Expr),
    /// The same bits, as a float or as an unsigned integer.
    Reinterpret(Expr),
    IsNan(Expr),
    /// Of an integer that is not zero.
    TrailingZeros(Expr),
    /// An index that is known to be below a bound. For a language that checks bounds, a pass
    /// turns it into code that proves as much.
    Below(Expr, usize),
    /// Zero, which the compiler cannot see if its flags allow the gathers of AVX-512. Only Rust asks.
    HiddenZero,
    Select(Expr, Expr, Expr),
    Call(Call),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Op {
    Add,
    WrappingAdd,
    Sub,
    Mul,
    WrappingMul,
    Div,
    /// Of unsigned integers.
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    And,
    Or,
}

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) function: String,
    pub(crate) arguments: Vec<Argument>,
}

#[derive(Clone)]
pub(crate) enum Argument {
    Value(Expr),
    Array(Array),
    ArrayMut(Array),
}

impl Call {
    pub(crate) fn new(function: &str, arguments: impl IntoIterator<Item = Argument>) -> Self {
        Self { function: function.to_owned(), arguments: arguments.into_iter().collect() }
    }

    pub(crate) fn returning(self, ty: Type) -> Expr {
        Expr::new(ty, Kind::Call(self))
    }
}

/// An expression, or a number that takes the type of the other operand.
pub(crate) trait Operand {
    fn of_type(self, ty: Type) -> Expr;
}

impl Operand for Expr {
    fn of_type(self, _: Type) -> Expr {
        self
    }
}

impl Operand for &Expr {
    fn of_type(self, _: Type) -> Expr {
        self.clone()
    }
}

impl Operand for usize {
    fn of_type(self, ty: Type) -> Expr {
        Expr::literal(ty, self as u64)
    }
}

impl Operand for f64 {
    fn of_type(self, ty: Type) -> Expr {
        Expr::float(ty, self)
    }
}

impl Expr {
    pub(super) fn new(ty: Type, kind: Kind) -> Self {
        Self { ty, kind: Rc::new(kind) }
    }

    pub(crate) fn literal(ty: Type, bits: u64) -> Self {
        Self::new(ty, Kind::Literal(bits))
    }

    pub(crate) fn index(index: usize) -> Self {
        Self::literal(Type::Index, index as u64)
    }

    pub(crate) fn float(ty: Type, x: f64) -> Self {
        Self::literal(ty, ty.encode(x))
    }

    pub(crate) fn feature(feature: usize) -> Self {
        Self::new(Type::Index, Kind::Feature(feature))
    }

    pub(crate) fn row_count() -> Self {
        Self::new(Type::Index, Kind::RowCount)
    }

    /// Whether this is a clone of `other`.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.kind, &other.kind)
    }

    /// The value, if this is a literal of an unsigned type.
    pub(crate) fn known(&self) -> Option<u64> {
        match *self.kind {
            Kind::Literal(bits) if !self.ty.is_float() && !self.ty.is_signed() => Some(bits),
            _ => None,
        }
    }

    pub(crate) fn cast(&self, ty: Type) -> Self {
        match (self.known(), &*self.kind) {
            _ if ty == self.ty => self.clone(),
            (Some(value), _) if !ty.is_float() => Self::literal(ty, value & ty.ones()),
            (_, Kind::Literal(bits)) if self.ty.is_float() && ty.is_float() => {
                Self::float(ty, self.ty.decode(*bits))
            }
            // It is not negative, and either float holds it.
            (_, &Kind::Literal(bits))
                if ty.is_float() && bits <= (self.ty.ones() >> 1).min(1 << 24) =>
            {
                Self::float(ty, bits as f64)
            }
            _ => Self::new(ty, Kind::Cast(self.clone())),
        }
    }

    /// The bits of a float, or the float with these bits.
    pub(crate) fn reinterpret(&self) -> Self {
        let ty = match self.ty {
            Type::U32 => Type::F32,
            Type::U64 => Type::F64,
            float => Type::unsigned(float.bits()),
        };
        Self::new(ty, Kind::Reinterpret(self.clone()))
    }

    pub(crate) fn is_nan(&self) -> Self {
        Self::new(Type::Bool, Kind::IsNan(self.clone()))
    }

    pub(crate) fn trailing_zeros(&self) -> Self {
        Self::new(Type::U32, Kind::TrailingZeros(self.clone()))
    }

    /// See [`Kind::HiddenZero`].
    pub(crate) fn hidden_zero() -> Self {
        Self::new(Type::Index, Kind::HiddenZero)
    }

    /// See [`Kind::Below`].
    pub(crate) fn below(&self, bound: usize) -> Self {
        if self.known().is_some() {
            self.clone()
        } else {
            Self::new(self.ty, Kind::Below(self.clone(), bound))
        }
    }

    /// `yes` where this condition holds, else `no`. Only that one is evaluated.
    pub(crate) fn select(&self, yes: impl Into<Self>, no: impl Operand) -> Self {
        let yes = yes.into();
        let ty = yes.ty;
        Self::new(ty, Kind::Select(self.clone(), yes, no.of_type(ty)))
    }

    fn binary(&self, op: Op, right: impl Operand) -> Self {
        use Op::{Add, BitAnd, BitXor, Mul, Shl, Shr, Sub, WrappingAdd};
        let right = right.of_type(self.ty);
        assert!(right.ty == self.ty || matches!(op, Shl | Shr), "operands have one type");
        match (op, self.known(), right.known()) {
            (Add, Some(a), Some(b)) => Self::literal(self.ty, a + b),
            (Mul, Some(a), Some(b)) => Self::literal(self.ty, a * b),
            (BitXor, Some(a), Some(b)) => Self::literal(self.ty, a ^ b),
            (Add | WrappingAdd | Sub | Shl | Shr, _, Some(0)) | (Mul, _, Some(1)) => self.clone(),
            (BitAnd, _, Some(mask)) if mask == self.ty.ones() => self.clone(),
            (Add, Some(0), _) => right,
            _ => {
                let ty = if op.compares() { Type::Bool.times(self.ty.lanes()) } else { self.ty };
                Self::new(ty, Kind::Binary(op, self.clone(), right))
            }
        }
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

impl Op {
    pub(crate) fn wraps(self) -> bool {
        matches!(self, Self::WrappingAdd | Self::WrappingMul)
    }

    pub(crate) fn compares(self) -> bool {
        matches!(self, Self::Lt | Self::Le | Self::Gt | Self::Ge | Self::Eq | Self::Ne)
    }
}

macro_rules! methods {
    ($($method:ident => $op:ident),*) => {
        impl Expr {$(
            pub(crate) fn $method(&self, right: impl Operand) -> Self {
                self.binary(Op::$op, right)
            }
        )*}
    };
}
methods!(lt => Lt, le => Le, gt => Gt, ge => Ge, eq => Eq, ne => Ne, and => And, or => Or);
methods!(wrapping_add => WrappingAdd, wrapping_mul => WrappingMul);

macro_rules! operators {
    ($($op:ident $method:ident),*) => {$(
        operators!(@for Expr, $op $method);
        operators!(@for &Expr, $op $method);
    )*};
    (@for $left:ty, $op:ident $method:ident) => {
        impl<Right: Operand> std::ops::$op<Right> for $left {
            type Output = Expr;

            fn $method(self, right: Right) -> Expr {
                self.binary(Op::$op, right)
            }
        }
    };
}
operators!(Add add, Sub sub, Mul mul, Div div, Rem rem, Shl shl, Shr shr);
operators!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl std::ops::Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        match &*self.kind {
            Kind::Binary(Op::Eq, left, right) => left.ne(right),
            Kind::Binary(Op::Gt, left, right) if !left.ty.is_float() => left.le(right),
            _ => Self::new(Type::Bool, Kind::Not(self)),
        }
    }
}

impl std::ops::Neg for &Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        Expr::new(self.ty, Kind::Negate(self.clone()))
    }
}

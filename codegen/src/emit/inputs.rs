//! The code that reads a row's inputs as the splits need them.

use treeforge_model::limits::MAX_CATEGORIES;
use treeforge_model::{Side, ZERO_BAND};

use crate::ir::{Argument, Array, Block, Call, Dim, Expr, Helper, Program, Shape};
use crate::lower::forest::{Categories, Column, View};
use crate::lower::inputs::{Inputs, MissingValues};
use crate::types::Type;

/// The name of the function that turns a number such as -999 into a missing value.
pub(super) const OR_MISSING: &str = "or_missing";

impl Inputs {
    pub(super) fn shape(self) -> Shape {
        let length = match self.is_extended {
            true => Dim::Fixed(self.features),
            false => Dim::Named("N_FEATURES", self.features),
        };
        Shape { ty: self.ty, alias: Some("Input"), dims: vec![length] }
    }

    /// A feature, rounded for comparison.
    pub(super) fn number(self, x: &Array, feature: Expr) -> Expr {
        let number = x.at(&feature).cast(self.number_type());
        let arguments = match self.missing_values {
            MissingValues::None => return number,
            MissingValues::Shared => vec![number],
            MissingValues::ByFeature => vec![number, feature.cast(Type::Index)],
        };
        let arguments = arguments.into_iter().map(Argument::Value);
        Call::new(OR_MISSING, arguments).returning(self.number_type())
    }

    /// A byte as an input. Without an FPU, converting it would link a library's routine.
    pub(super) fn of_byte(self, program: &mut Program, byte: Expr, greatest: u64) -> Expr {
        if program.target.has_fpu || !self.ty.is_float() {
            return byte.cast(self.ty);
        }
        let numbers = (0..=greatest).map(|byte| self.ty.encode(byte as f64));
        program.table("byte_inputs", self.ty, &[], numbers.collect()).at(byte)
    }

    /// The number that is missing.
    pub(super) fn missing_number(self) -> Expr {
        match self.ty.is_float() {
            true => Expr::literal(self.key_type(), self.key_type().ones() >> 1).reinterpret(),
            false => Expr::float(self.ty, self.missing()),
        }
    }

    /// A column's number, with NaN for missing, or its category index.
    pub(super) fn read(self, program: &mut Program, x: &Array, column: Column) -> Expr {
        self.view(program, &self.number(x, Expr::feature(column.feature)), column.view)
    }

    /// [`Inputs::read`], from the feature's number.
    pub(super) fn view(self, program: &mut Program, number: &Expr, view: View) -> Expr {
        match view {
            View::Number => number.clone(),
            View::Nonzero => self.nonzero(program).call([number.clone()]),
            View::Category(rule) => {
                self.category(program, number, rule, Expr::literal(Type::U32, rule.codes.into()))
            }
        }
    }

    /// A condition for a split, and where a row goes when it holds.
    pub(super) fn at_most(
        self,
        program: &mut Program,
        input: Expr,
        threshold: f64,
        missing: Side,
    ) -> (Expr, Side) {
        match (self.ty.is_float(), missing) {
            _ if threshold == f64::INFINITY => (self.is_missing(program, &input), Side::Right),
            (false, Side::Left) => (input.le(threshold), Side::Left),
            (false, Side::Right) => (input.le(threshold).and(input.ne(self.missing())), Side::Left),
            (true, _) if !program.target.has_fpu => {
                let key = self.key(program).call([input]);
                let shift = if missing == Side::Left { self.missing_left_shift() } else { 0 };
                let [shift, cut] = [shift, self.key_of(threshold, missing)]
                    .map(|bits| Expr::literal(key.ty, bits));
                (key.wrapping_add(shift).le(cut), Side::Left)
            }
            (true, _) => self.float_at_most(&input, threshold, missing),
        }
    }

    /// [`Inputs::at_most`], through helpers that compare keys. Compilers fold the threshold's.
    pub(super) fn at_most_by_keys(
        self,
        program: &mut Program,
        input: Expr,
        threshold: f64,
        missing: Side,
    ) -> (Expr, Side) {
        if !self.ty.is_float() || threshold.is_infinite() {
            return self.at_most(program, input, threshold, missing);
        }
        let (name, doc) = match missing {
            Side::Right => ("at_most", "`x <= limit`, in integers, which branch sooner."),
            Side::Left => ("above", "`x > limit`, in integers, which branch sooner."),
        };
        let parameters = [("x", input.ty), ("limit", input.ty)];
        let helper = program.helper(name, doc, parameters, |program, _, numbers| {
            let [x, limit] = numbers.map(|number| self.key(program).call([number]));
            let shift = Expr::literal(x.ty, self.missing_left_shift());
            match missing {
                Side::Right => x.le(limit),
                Side::Left => x.wrapping_add(&shift).gt(limit.wrapping_add(&shift)),
            }
        });
        let limit = Expr::float(input.ty, threshold);
        (helper.call([input, limit]), if missing == Side::Left { Side::Right } else { Side::Left })
    }

    /// The comparison fails for NaN, which so takes its route.
    fn float_at_most(self, input: &Expr, threshold: f64, missing: Side) -> (Expr, Side) {
        // `x <= 0.29999998` is `x < 0.3`. This also keeps zero clear of subnormal literals.
        let above = self.next_up(threshold) + 0.0;
        let digits = |x: f64| match input.ty {
            _ if x.is_infinite() => usize::MAX,
            Type::F32 => format!("{:e}", x as f32).len(),
            _ => format!("{x:e}").len(),
        };
        match (missing, digits(above) < digits(threshold)) {
            (Side::Right, false) => (input.le(threshold), Side::Left),
            (Side::Right, true) => (input.lt(above), Side::Left),
            (Side::Left, false) => (input.gt(threshold), Side::Right),
            (Side::Left, true) => (input.ge(above), Side::Right),
        }
    }

    fn is_missing(self, program: &mut Program, number: &Expr) -> Expr {
        if !self.ty.is_float() {
            number.eq(self.missing())
        } else if !program.target.has_fpu {
            self.key(program).call([number.clone()]).gt(self.key_literal(f64::INFINITY))
        } else {
            number.is_nan()
        }
    }

    fn key_literal(self, x: f64) -> Expr {
        Expr::literal(self.key_type(), self.key_of(x, Side::Right))
    }

    /// Whether a float is from `low` to `high`, neither of which may be zero.
    pub(super) fn is_within(
        self,
        program: &mut Program,
        block: &mut Block,
        x: &Expr,
        [low, high]: [f64; 2],
    ) -> Expr {
        if program.target.has_fpu {
            return x.ge(low).and(x.le(high));
        }
        let key = block.bind("key", self.key(program).call([x.clone()]));
        key.ge(self.key_literal(low)).and(key.le(self.key_literal(high)))
    }

    fn nonzero(self, program: &mut Program) -> Helper<1> {
        let doc = "Turns zero, and anything very near it, into a missing value.";
        program.helper("nonzero", doc, [("x", self.number_type())], |program, block, [x]| {
            let is_zero = match self.ty.is_float() {
                true => self.is_within(program, block, &x, [-ZERO_BAND, ZERO_BAND]),
                false => x.eq(0),
            };
            is_zero.select(self.missing_number(), &x)
        })
    }

    /// The category index of a number, for a feature with this many codes.
    pub(super) fn category(
        self,
        program: &mut Program,
        number: &Expr,
        rule: Categories,
        codes: Expr,
    ) -> Expr {
        let (name, doc) = match rule {
            Categories { others_are_missing: true, .. } => {
                ("category", "The category code, or `codes` if it is missing or unseen.")
            }
            Categories { negative_fractions_are_zero: true, .. } => {
                ("truncated_code", "The code; `codes` if it is missing; one more if it is unknown.")
            }
            _ => ("code", "The code; `codes` if it is missing; one more if negative or unknown."),
        };
        let parameters = [("x", self.number_type()), ("codes", Type::U32)];
        let define = |program: &mut Program, block: &mut Block, [x, codes]: [Expr; 2]| {
            let otherwise = match rule.others_are_missing {
                true => codes.clone(),
                false => &codes + (!self.is_missing(program, &x)).cast(Type::U32),
            };
            if !program.target.has_fpu {
                let code = self.whole_part(program, block, &x, rule);
                let code = block.bind("code", code);
                return code.lt(codes).select(&code, otherwise);
            }
            let low = if rule.negative_fractions_are_zero { x.gt(-1.0) } else { x.ge(0.0) };
            low.and(x.lt(codes.cast(x.ty))).select(x.cast(Type::I32).cast(Type::U32), otherwise)
        };
        let helper = program.helper_or_routine(name, doc, parameters, define);
        helper.call([number.clone(), codes])
    }

    /// A number's code, by integer instructions. It is huge if the number can be none.
    fn whole_part(
        self,
        program: &mut Program,
        block: &mut Block,
        x: &Expr,
        rule: Categories,
    ) -> Expr {
        if !self.ty.is_float() {
            return x.cast(Type::U32);
        }
        let (ty, one) = (self.key_type(), self.key_literal(1.0));
        let key = block.bind("key", self.key(program).call([x.clone()]));
        let least = if rule.negative_fractions_are_zero { self.next_up(-1.0) } else { -0.0 };
        let is_code =
            key.ge(self.key_literal(least)).and(key.lt(self.key_literal(MAX_CATEGORIES as f64)));
        // Subtracting the key of 1 takes the bias off the exponent, which leaves `power | fraction`.
        // The number is `1.fraction * 2^power`: put the 1 back, and keep `power` bits after it.
        let fraction_bits = self.nans_of_a_sign().count_ones() as usize;
        let (above, fraction) = (&key - &one, Expr::literal(ty, self.nans_of_a_sign()));
        let significand = ((&above & fraction) + Expr::literal(ty, 1 << fraction_bits))
            >> (Expr::literal(ty, fraction_bits as u64) - (above >> fraction_bits));
        is_code.select(
            key.ge(one).select(significand.cast(Type::U32), 0),
            Expr::literal(Type::U32, u32::MAX.into()),
        )
    }

    /// [`Inputs::key_of`] in code, with missing values to the right.
    pub(super) fn key(self, program: &mut Program) -> Helper<1> {
        let doc = "An integer that sorts as `x` does, with missing values above all numbers.";
        let (parameters, zero) = ([("x", self.number_type())], self.key_literal(0.0));
        if !self.ty.is_float() {
            return program.helper("sort_key", doc, parameters, |_, _, [x]| {
                x.cast(zero.ty).wrapping_add(&zero)
            });
        }
        let define = |_: &mut Program, block: &mut Block, [x]: [Expr; 1]| {
            let ty = self.key_type();
            let bits = block.bind("bits", x.reinterpret());
            let signed = bits.cast(if ty == Type::U32 { Type::I32 } else { Type::I64 });
            // `flip` is all but the sign bit for a negative number, and else 0. Adding the key of
            // zero then flips the sign bit and subtracts the NaNs, both at once.
            let flip = block.bind("flip", (signed >> (ty.bits() - 1)).cast(ty) >> 1);
            (bits ^ flip).wrapping_add(zero)
        };
        program.helper_or_routine("sort_key", doc, parameters, define)
    }
}

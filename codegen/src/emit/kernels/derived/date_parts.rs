//! The code that fills the columns of [`DateParts`], by the steps of [`DatePart::of`].
//!
//! It uses integer instructions alone, and divides nothing wider than 32 bits. A day is 675
//! *chunks* of 128 seconds, and the chunks of 9,999 years fit in that.

use treeforge_model::DateParts;
use treeforge_model::date::{self, DAY, DAYS_BEFORE_1970, DatePart};

use crate::ir::{Array, Block, Expr, Program};
use crate::lower::domain::Domain;
use crate::types::Type;

const CHUNK_BITS: usize = 7;
const CHUNKS_IN_A_DAY: usize = DAY as usize >> CHUNK_BITS;
const SECONDS_BEFORE_1970: u64 = (DAYS_BEFORE_1970 * DAY) as u64;
const FRACTION_BITS: usize = f64::MANTISSA_DIGITS as usize - 1;
/// The exponent bits of 1.
const BIAS: usize = 1023;

pub(super) fn fill(
    program: &mut Program,
    block: &mut Block,
    domain: &Domain,
    (first_column, date): (usize, &DateParts),
    x: &Array,
    columns: &Array,
) {
    let inputs = domain.inputs;
    let seconds = block.bind("seconds", inputs.number(x, Expr::feature(date.feature)));
    let is_date = if inputs.ty.is_float() {
        let range = [date::RANGE[0], (date::RANGE[1] + 1.0).next_down()];
        Some(inputs.is_within(program, block, &seconds, range))
    } else {
        domain.can_be_missing[date.feature].then(|| seconds.ne(inputs.missing()))
    };
    let places = || (first_column..).map(|column| columns.at(column)).zip(&date.parts);
    let mut present = |block: &mut Block| {
        let mut calendar = Calendar::new(block, &seconds);
        for (place, &part) in places() {
            block.comment(part.name());
            let value = calendar.part(block, part);
            block.set(&place, as_input(program, value, inputs.ty));
        }
    };
    let missing = |block: &mut Block| {
        places().for_each(|(place, _)| block.set(&place, inputs.missing_number()));
    };
    match is_date {
        Some(is_date) => block.either(is_date, present, missing),
        None => present(block),
    }
}

/// What parts have in common. Each value is declared when a part first needs it.
struct Calendar {
    /// Since 1 March of the year 0. Of the seconds, only those within a chunk are right.
    chunks: Expr,
    seconds: Expr,
    since_march: Option<Expr>,
    minute: Option<Expr>,
}

impl Calendar {
    fn new(block: &mut Block, seconds: &Expr) -> Self {
        let (chunks, seconds) = if seconds.ty.is_float() {
            let whole = whole_seconds(block, seconds);
            ((&whole >> CHUNK_BITS).cast(Type::U32), whole.cast(Type::U32))
        } else {
            let sign = 1 << 31;
            let since_least = seconds.cast(Type::U32) ^ Expr::literal(Type::U32, sign);
            let least = Expr::literal(Type::U32, (SECONDS_BEFORE_1970 - sign) >> CHUNK_BITS);
            ((since_least >> CHUNK_BITS) + least, seconds.cast(Type::U32))
        };
        block.comment("Chunks of 128 seconds since 1 March of the year 0. A day has 675.");
        Self { chunks: block.bind("chunks", chunks), seconds, since_march: None, minute: None }
    }

    fn part(&mut self, block: &mut Block, part: DatePart) -> Expr {
        match part {
            DatePart::Month => ((self.since_march(block) * 5 + 2) / 153 + 2) % 12,
            DatePart::DayOfYear => (self.since_march(block) + 60) % 366 + 1,
            DatePart::Day => (self.since_march(block) * 5 + 2) % 153 / 5 + 1,
            DatePart::Weekday => (self.days() + 2) % 7,
            DatePart::Hour => self.minute(block) / 60,
            DatePart::TimeOfDay => self.minute(block),
        }
    }

    fn days(&self) -> Expr {
        &self.chunks / CHUNKS_IN_A_DAY
    }

    /// The days since the last 1 March.
    fn since_march(&mut self, block: &mut Block) -> Expr {
        let quarters = self.days() * 4 + 3;
        let declare = || {
            let of_century = block.bind("quarters", (quarters % 146_097) | 3);
            block.bind("since_march", of_century % 1461 / 4)
        };
        self.since_march.get_or_insert_with(declare).clone()
    }

    /// The minutes since midnight.
    fn minute(&mut self, block: &mut Block) -> Expr {
        let within_chunk = &self.seconds & ((1 << CHUNK_BITS) - 1);
        let second = ((&self.chunks % CHUNKS_IN_A_DAY) << CHUNK_BITS) | within_chunk;
        self.minute.get_or_insert_with(|| block.bind("minute", second / 60)).clone()
    }
}

/// The whole seconds since 1 March of the year 0, from the bits of an `f64` that is a date.
fn whole_seconds(block: &mut Block, seconds: &Expr) -> Expr {
    let wide = |bits: u64| Expr::literal(Type::U64, bits);
    block.comment("Rounds down, by shifting the fraction out of the significand.");
    let bits = block.bind("bits", seconds.reinterpret());
    let exponent = (&bits >> FRACTION_BITS).cast(Type::U32) & 0x7ff;
    let shift = Expr::literal(Type::U32, (BIAS + FRACTION_BITS) as u64) - exponent;
    let shift = block.bind("shift", shift);
    let shift = block.bind("shift", shift.lt(63).select(&shift, 63));
    let significand = (&bits & wide((1 << FRACTION_BITS) - 1)) | wide(1 << FRACTION_BITS);
    let significand = block.bind("significand", significand);
    let before = wide(SECONDS_BEFORE_1970 - 1) - ((&significand - 1) >> &shift);
    let after = wide(SECONDS_BEFORE_1970) + (significand >> shift);
    // -0 is not before 1970.
    block.bind("whole", bits.gt(wide(1 << 63)).select(before, after))
}

/// A small whole number as an input. Without an FPU, converting it would link a library's routine.
fn as_input(program: &mut Program, whole: Expr, ty: Type) -> Expr {
    if program.target.has_fpu || !ty.is_float() {
        return whole.cast(Type::I32).cast(ty);
    }
    let doc = "A whole number as a float, by integer instructions.";
    let convert =
        program.routine("whole_as_input", doc, [("whole", Type::U32)], |_, block, [n]| {
            let power = block.variable("power", Expr::literal(Type::U32, 0));
            block.repeat_while((&n >> &power).gt(1), |block| block.add_to(&power, 1));
            // The leading 1 of the significand adds one to the exponent.
            let exponent = (&power + (BIAS - 1)).cast(Type::U64) << FRACTION_BITS;
            let shift = Expr::literal(Type::U32, FRACTION_BITS as u64) - power;
            n.gt(0).select(exponent + (n.cast(Type::U64) << shift), 0).reinterpret()
        });
    convert.call([whole])
}

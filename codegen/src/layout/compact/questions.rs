//! How a split's test is stored: a column, perhaps a route for missing values, and a cut.

use std::collections::BTreeMap;

use treeforge_model::Side;

use super::CODE_BITS;
use super::stream::{MAX_NARROW_WIDTH, Pool, Reader, Writer, width_of};
use crate::forest::{Column, View};
use crate::ir::{Block, Expr, Program, Type};

/// A test in numbers. The cut is a threshold's key, or stands for a set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Question {
    pub(super) column: Column,
    /// Whether missing values go left. A set says so itself.
    pub(super) missing_left: Option<bool>,
    pub(super) cut: u64,
}

/// A [`Question`] in code.
pub(super) struct Asked {
    /// A position in [`Format::columns`].
    pub(super) column: Expr,
    /// 1 or 0.
    pub(super) missing_left: Expr,
    pub(super) cut: Expr,
}

/// One way to store questions. A cut is `bases[column] + (field << shift)`.
pub(super) struct Format {
    /// Those that are read alike are together. Unused ones are kept if that saves a table.
    pub(super) columns: Vec<Column>,
    numbers: BTreeMap<Column, usize>,
    /// The route of every question, if they agree.
    route: Option<Side>,
    bases: Vec<u64>,
    widths: Vec<u64>,
    shift: usize,
    pool: Option<Pool<Question>>,
}

/// What the columns each have of their own.
#[derive(Clone, Copy, PartialEq)]
enum Own {
    Nothing,
    Base,
    BaseAndWidth,
}

impl Format {
    /// The smallest format for these questions, of which there is at least one.
    pub(super) fn smallest(questions: &[Question], used: &[Column]) -> Self {
        let mut grouped = used.to_vec();
        grouped.sort_by_key(|column| column.view.kind());
        let features = 0..=used[used.len() - 1].feature;
        let every = used.iter().all(|column| column.view == View::Number).then(|| {
            features.map(|feature| Column { feature, view: View::Number }).collect::<Vec<_>>()
        });

        let distinct = Pool::new(questions, 0).records;
        let mut formats = Vec::new();
        for columns in every.iter().chain([&grouped]) {
            for own in [Own::Nothing, Own::Base] {
                let mut pooled = Self::new(&distinct, columns, own);
                pooled.pool = Some(Pool::new(&distinct, pooled.width(&distinct[0])));
                formats.extend([Self::new(&distinct, columns, own), pooled]);
            }
            let varied = Self::new(&distinct, columns, Own::BaseAndWidth);
            formats.extend((varied.widest_cut() <= MAX_NARROW_WIDTH).then_some(varied));
        }
        formats.into_iter().min_by_key(|format| format.bits(questions)).expect("there are formats")
    }

    fn new(questions: &[Question], columns: &[Column], own: Own) -> Self {
        let numbers: BTreeMap<_, _> = columns.iter().copied().zip(0..).collect();
        let cuts = || questions.iter().map(|question| (numbers[&question.column], question.cut));
        let least = cuts().map(|(_, cut)| cut).min().unwrap_or(0);
        // Dropping a base from the code is worth having where it frees no bit.
        let any = cuts().fold(0, |any, (_, cut)| any | cut);
        let saves = width_of(cuts().fold(0, |any, (_, cut)| any | (cut - least))) < width_of(any);
        let mut bases = vec![if saves { least } else { 0 }; columns.len()];
        if own != Own::Nothing {
            let mut leasts = vec![None; columns.len()];
            cuts().for_each(|(at, cut)| leasts[at] = Some(cut.min(leasts[at].unwrap_or(cut))));
            bases = leasts.into_iter().map(|own| own.unwrap_or(least)).collect();
        }

        let mut fields = vec![0; columns.len()];
        cuts().for_each(|(at, cut)| fields[at] |= cut - bases[at]);
        let any = fields.iter().fold(0, |any, field| any | field);
        let shift = if any == 0 { 0 } else { any.trailing_zeros() as usize };
        let width = |field| width_of(if own == Own::BaseAndWidth { field } else { any } >> shift);
        let widths = fields.into_iter().map(|field| width(field) as u64).collect();

        let goes = |left| questions.iter().any(|question| question.missing_left == Some(left));
        let route = (!goes(true) || !goes(false)).then(|| Side::left_if(goes(true)));
        Self { columns: columns.to_vec(), numbers, route, bases, widths, shift, pool: None }
    }

    /// The size of everything that depends on the format.
    fn bits(&self, questions: &[Question]) -> usize {
        let pool = self.pool.as_ref().map_or(0, |pool| pool.bits() + CODE_BITS);
        let tables = [&self.features(), &self.bases, &self.widths].map(|row| ByColumn::bits(row));
        let nodes: usize = questions.iter().map(|question| self.width(question)).sum();
        nodes + pool + tables.iter().sum::<usize>()
    }

    pub(super) fn features(&self) -> Vec<u64> {
        self.columns.iter().map(|column| column.feature as u64).collect()
    }

    fn column_width(&self) -> usize {
        width_of(self.columns.len() as u64 - 1)
    }

    fn route_width(&self) -> usize {
        usize::from(self.route.is_none())
    }

    fn widest_cut(&self) -> usize {
        self.widths.iter().copied().max().unwrap_or(0) as usize
    }

    pub(super) fn widest_record(&self) -> usize {
        self.column_width() + self.route_width() + self.widest_cut()
    }

    /// The bits that a question takes in its tree.
    pub(super) fn width(&self, question: &Question) -> usize {
        match &self.pool {
            Some(pool) => pool.number_width(),
            None => {
                let cut = self.widths[self.numbers[&question.column]] as usize;
                self.column_width() + self.route_width() + cut
            }
        }
    }

    pub(super) fn put_pool(&mut self, stream: &mut Writer) {
        if let Some(mut pool) = self.pool.take() {
            pool.start = stream.position();
            pool.records.iter().for_each(|question| self.put(stream, question));
            self.pool = Some(pool);
        }
    }

    pub(super) fn put(&self, stream: &mut Writer, question: &Question) {
        if let Some(pool) = &self.pool {
            return pool.put_number(stream, question);
        }
        let column = self.numbers[&question.column];
        stream.put(column as u64, self.column_width());
        if self.route.is_none() {
            stream.put((question.missing_left == Some(true)).into(), 1);
        }
        stream.put((question.cut - self.bases[column]) >> self.shift, self.widths[column] as usize);
    }

    /// Reads the question at `cursor`, and moves past it. Also gives the bits that it took there.
    pub(super) fn take(
        &self,
        program: &mut Program,
        block: &mut Block,
        reader: &Reader,
        cursor: &Expr,
        ty: Type,
    ) -> (Asked, Expr) {
        let record =
            self.pool.as_ref().map(|pool| block.bind("record", pool.locate(reader, cursor)));
        let at = record.as_ref().unwrap_or(cursor);
        let (before_route, before_cut) =
            (self.column_width(), self.column_width() + self.route_width());

        let bits = reader.record(block, at, self.widest_record());
        let column = block.bind("column", bits.field(0, before_route, Type::Index));
        let missing_left = match self.route {
            Some(side) => Expr::literal(ty, (side == Side::Left).into()),
            None => block.bind("missing_left", bits.field(before_route, 1, ty)),
        };
        let width = ByColumn::at(program, "widths", &self.widths, &column, reader.position);
        let width = block.bind("width", width);
        let field = match width.known() {
            Some(width) => bits.field(before_cut, width as usize, ty),
            None => bits.peek(before_cut, ty) & ((Expr::literal(ty, 1) << &width) - 1),
        };
        let base = ByColumn::at(program, "least_cuts", &self.bases, &column, ty);
        let cut = block.bind("cut", (field << self.shift) + base);

        let taken = match &self.pool {
            Some(pool) => Expr::literal(reader.position, pool.number_width() as u64),
            None => width + before_cut,
        };
        if taken.known() != Some(0) {
            block.add_to(cursor, &taken);
        }
        (Asked { column, missing_left, cut }, taken)
    }
}

/// A number for each column, which needs no table if it is constant or counts up.
pub(super) enum ByColumn {
    Same,
    Counting,
    /// The table holds what each is above the least.
    Table(Type),
}

impl ByColumn {
    fn new(numbers: &[u64]) -> (Self, u64) {
        let least = numbers.iter().copied().min().unwrap_or(0);
        let greatest = numbers.iter().copied().max().unwrap_or(0);
        if least == greatest {
            (Self::Same, least)
        } else if numbers.iter().enumerate().all(|(at, number)| number - least == at as u64) {
            (Self::Counting, least)
        } else {
            let ty = Type::narrowest(greatest - least);
            (Self::Table(ty), if ty == Type::narrowest(greatest) { 0 } else { least })
        }
    }

    fn bits(numbers: &[u64]) -> usize {
        match Self::new(numbers).0 {
            Self::Same | Self::Counting => 0,
            Self::Table(ty) => numbers.len() * ty.bits() + CODE_BITS,
        }
    }

    pub(super) fn at(
        program: &mut Program,
        name: &str,
        numbers: &[u64],
        column: &Expr,
        ty: Type,
    ) -> Expr {
        let (form, least) = Self::new(numbers);
        let above = match form {
            Self::Same => Expr::literal(ty, 0),
            Self::Counting => column.cast(ty),
            Self::Table(stored) => {
                let rest = numbers.iter().map(|number| number - least).collect();
                program.table(name, stored, &[], rest).at(column).cast(ty)
            }
        };
        above + Expr::literal(ty, least)
    }
}

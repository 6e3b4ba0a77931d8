//! The last stage: spelling a [`Program`] as Rust or C. What the two languages spell alike is here.

mod c;
mod intrinsics;
mod rust;

use std::fmt::Display;

use treeforge_model::{Model, prose};

use crate::ir::{Argument, Array, Block, Call, Expr, Kind, Op, Program, Statement};
use crate::lower::domain::Domain;
use crate::names::Identifiers;
use crate::overwrite::MARK;
use crate::types::Type;

pub(crate) use c::print as c;
pub(crate) use rust::print as rust;

/// A comment names this many categories of a set at most.
const MAX_CATEGORIES_IN_COMMENT: usize = 8;
const SCALES_DOC: &str = "What each feature is multiplied by, before rounding, to give its input.";
const LINE_WIDTH: usize = 100;

/// What is printed.
pub(crate) struct Unit<'a> {
    pub(crate) model: &'a Model,
    pub(crate) program: &'a Program,
    pub(crate) names: Identifiers,
    pub(crate) domain: &'a Domain,
    pub(crate) output: Type,
    pub(crate) has_serde: bool,
}

impl Unit<'_> {
    /// The first line of every generated file.
    fn banner(&self) -> String {
        let trees = prose::counted(self.model.trees.len(), "tree", "trees");
        let nodes = prose::counted(self.model.n_nodes(), "node", "nodes");
        format!("{MARK} from a model of {trees}, {nodes}. Do not edit.")
    }

    /// The public lengths: each one's name, meaning and value.
    fn lengths(&self) -> Vec<(&'static str, &'static str, usize)> {
        let model = self.model;
        let mut lengths = vec![
            ("N_FEATURES", "The number of inputs in a row.", model.features.len()),
            ("N_TARGETS", "The number of things that are predicted.", model.targets.len()),
            ("N_SCORES", "The number of raw scores.", model.n_scores()),
        ];
        if model.is_classifier() {
            lengths.push((
                "N_CLASSES",
                "The number of classes, over all targets.",
                model.n_outputs(),
            ));
        }
        lengths
    }

    /// The scale of each feature that goes by name, if the inputs are integers.
    fn scales(&self) -> impl Iterator<Item = (&String, f64)> {
        self.names.features.iter().map(|names| &names.field).zip(self.domain.scales.iter().copied())
    }

    /// Whether a feature's field is an `Option`.
    fn is_optional(&self, feature: usize) -> bool {
        self.model.features[feature].has_missing && self.domain.can_be_missing[feature]
    }

    fn class_names(&self) -> impl Iterator<Item = &String> {
        self.model.targets.iter().flat_map(|target| &target.classes)
    }

    /// Uses identifiers alone, so that no text of a user's can end the comment.
    fn set_comment(&self, feature: usize, members: &[u32]) -> Option<String> {
        let feature = self.names.features.get(feature)?;
        let (_, variants) = feature.categories.as_ref()?;
        let name =
            |index: &u32| variants.get(*index as usize).map_or("missing", |name| &name.camel);
        let named = prose::listed(members.iter().map(name), MAX_CATEGORIES_IN_COMMENT);
        Some(format!("{} is one of: {named}", feature.field))
    }
}

/// Indented lines of source.
#[derive(Default)]
struct Text {
    source: String,
    depth: usize,
}

impl Text {
    fn line(&mut self, line: impl AsRef<str>) {
        if !line.as_ref().is_empty() {
            self.source += &"    ".repeat(self.depth);
        }
        self.source += line.as_ref();
        self.source.push('\n');
    }

    fn lines(&mut self, lines: impl AsRef<str>) {
        lines.as_ref().lines().for_each(|line| self.line(line));
    }

    fn open(&mut self, line: impl AsRef<str>) {
        self.line(line);
        self.depth += 1;
    }

    fn close(&mut self, line: impl AsRef<str>) {
        self.depth -= 1;
        self.line(line);
    }

    /// A [`Text::list`] with no spaces.
    fn dense_list(&mut self, start: &str, items: impl Iterator<Item = String>, end: &str) {
        self.line(start);
        let mut line_start = self.source.len();
        for item in items {
            if self.source.len() - line_start + item.len() >= LINE_WIDTH {
                self.source.push('\n');
                line_start = self.source.len();
            }
            self.source += &item;
            self.source.push(',');
        }
        self.source.push('\n');
        self.line(end);
    }

    /// Items between `start` and `end`: on one line if they fit, else as many as fit on each.
    fn list(&mut self, start: &str, items: impl IntoIterator<Item: Display>, end: &str) {
        let mut rows = vec![String::new()];
        for item in items {
            let (item, last) = (item.to_string(), rows.len() - 1);
            if rows[last].is_empty() {
                rows[last] = item;
            } else if 4 * self.depth + rows[last].len() + item.len() + 7 > LINE_WIDTH {
                rows.push(item);
            } else {
                rows[last] += ", ";
                rows[last] += &item;
            }
        }
        if let [row] = &rows[..]
            && start.len() + row.len() + end.len() <= LINE_WIDTH
        {
            return self.line(format!("{start}{row}{end}"));
        }
        self.open(start);
        rows.into_iter().for_each(|row| self.line(row + ","));
        self.close(end);
    }
}

/// What differs between the languages. The provided methods are what does not.
trait Syntax {
    fn unit(&self) -> &Unit<'_>;
    fn literal(&self, ty: Type, bits: u64) -> String;
    /// A literal whose type the context does not settle.
    fn typed_literal(&self, ty: Type, bits: u64) -> String;
    fn feature(&self, field: &str) -> String;
    fn element(&self, array: &Array) -> String;
    /// An element and those after it, as a word or a vector.
    fn load(&self, ty: Type, first: &Array) -> String;
    /// The call that writes there.
    fn store(&self, first: &Array, value: &Expr) -> String;
    fn array_argument(&self, array: &Array, mutable: bool) -> String;
    fn function_name(&self, name: &str) -> String;
    /// The kinds of expression that [`Syntax::expr`] does not spell itself.
    fn special(&self, expr: &Expr) -> String;
    /// Whether an expression can be an operand without brackets.
    fn is_atom(&self, expr: &Expr) -> bool;
    fn condition(&self, keyword: &str, condition: &Expr) -> String;
    fn comment(&self, text: &str) -> String;
    /// The kinds of statement that [`Syntax::block`] does not spell itself.
    fn statement(&self, text: &mut Text, statement: &Statement, is_last: bool);

    fn expr(&self, expr: &Expr) -> String {
        if let Type::Vector(..) = expr.ty
            && let Some((name, arguments)) = intrinsics::call(expr)
        {
            let arguments: Vec<_> = arguments.iter().map(|argument| self.expr(argument)).collect();
            return format!("{name}({})", arguments.join(", "));
        }
        match &*expr.kind {
            Kind::Literal(bits) => self.literal(expr.ty, *bits),
            Kind::Variable(name) => name.clone(),
            Kind::Feature(index) => {
                let names = self.unit().names.features.get(*index);
                names.map_or(index.to_string(), |names| self.feature(&names.field))
            }
            Kind::Element(array) => self.element(array),
            Kind::Load(first) => self.load(expr.ty, first),
            Kind::Not(operand) => format!("!{}", self.operand(operand)),
            Kind::Negate(operand) => format!("-{}", self.operand(operand)),
            Kind::Call(call) => self.call(call),
            _ => self.special(expr),
        }
    }

    fn operand(&self, expr: &Expr) -> String {
        if self.is_atom(expr) { self.expr(expr) } else { format!("({})", self.expr(expr)) }
    }

    /// Brackets are left out only where the precedence is plain to any reader.
    fn binary(&self, op: Op, left: &Expr, right: &Expr) -> String {
        let side = |side: &Expr, is_left: bool| match (&*side.kind, op) {
            (Kind::Literal(bits), Op::Shl | Op::Shr) if is_left => {
                self.typed_literal(side.ty, *bits)
            }
            (Kind::Binary(Op::Mul | Op::Div, ..), Op::Add | Op::Sub) => self.expr(side),
            (Kind::Binary(Op::Add | Op::Sub, ..), Op::Add | Op::Sub) if is_left => self.expr(side),
            (Kind::Binary(Op::Add | Op::Sub, ..), _) if op.compares() => self.expr(side),
            (Kind::Binary(inner, ..), Op::And | Op::Or) if inner.compares() => self.expr(side),
            (Kind::Binary(inner, ..), Op::BitAnd | Op::BitOr | Op::Mul)
                if is_left && *inner == op =>
            {
                self.expr(side)
            }
            _ => self.operand(side),
        };
        format!("{} {} {}", side(left, true), symbol(op), side(right, false))
    }

    fn call(&self, call: &Call) -> String {
        let arguments = call.arguments.iter().map(|argument| match argument {
            Argument::Value(value) => self.expr(value),
            Argument::Array(array) => self.array_argument(array, false),
            Argument::ArrayMut(array) => self.array_argument(array, true),
        });
        format!(
            "{}({})",
            self.function_name(&call.function),
            arguments.collect::<Vec<_>>().join(", ")
        )
    }

    /// `ends_function` tells whether the function returns once this block is done.
    fn block(&self, text: &mut Text, block: &Block, ends_function: bool) {
        for (index, statement) in block.statements.iter().enumerate() {
            let is_last = ends_function && index + 1 == block.statements.len();
            match statement {
                Statement::Comment(lines) => text.lines(self.comment(lines)),
                Statement::SetComment(feature, members) => {
                    if let Some(comment) = self.unit().set_comment(*feature, members) {
                        text.line(self.comment(&comment));
                    }
                }
                Statement::Assign(place, value) => text.line(match (&*place.kind, &*value.kind) {
                    (Kind::Load(first), _) => self.store(first, value) + ";",
                    (_, Kind::Binary(op, left, right))
                        if !op.wraps() && self.expr(left) == self.expr(place) =>
                    {
                        format!("{} {}= {};", self.expr(place), symbol(*op), self.expr(right))
                    }
                    _ => format!("{} = {};", self.expr(place), self.expr(value)),
                }),
                Statement::If(condition, yes, no) => {
                    text.open(self.condition("if", condition));
                    self.branches(text, yes, no, is_last);
                }
                Statement::While(condition, body) => {
                    text.open(self.condition("while", condition));
                    self.block(text, body, false);
                    text.close("}");
                }
                Statement::Buffer(array) if !array.whole.is_used.get() => {}
                Statement::Call(call) => text.line(self.call(call) + ";"),
                _ => self.statement(text, statement, is_last),
            }
        }
    }

    fn branches(&self, text: &mut Text, yes: &Block, no: &Block, ends_function: bool) {
        self.block(text, yes, ends_function);
        match &no.statements[..] {
            [] => return text.close("}"),
            [Statement::If(condition, yes, no)] => {
                text.close(self.condition("} else if", condition));
                text.depth += 1;
                return self.branches(text, yes, no, ends_function);
            }
            _ => text.close("} else {"),
        }
        text.depth += 1;
        self.block(text, no, ends_function);
        text.close("}");
    }
}

fn symbol(op: Op) -> &'static str {
    match op {
        Op::Add | Op::WrappingAdd => "+",
        Op::Sub => "-",
        Op::Mul | Op::WrappingMul => "*",
        Op::Div => "/",
        Op::Rem => "%",
        Op::BitAnd => "&",
        Op::BitOr => "|",
        Op::BitXor => "^",
        Op::Shl => "<<",
        Op::Shr => ">>",
        Op::Lt => "<",
        Op::Le => "<=",
        Op::Gt => ">",
        Op::Ge => ">=",
        Op::Eq => "==",
        Op::Ne => "!=",
        Op::And => "&&",
        Op::Or => "||",
    }
}

/// A number's digits. A float gets the fewest that give its bits back.
fn digits(ty: Type, bits: u64) -> String {
    match ty {
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
        _ if ty.is_signed() => ((bits << (64 - ty.bits())) as i64 >> (64 - ty.bits())).to_string(),
        Type::U32 | Type::U64 if bits > 0xffff => format!("{bits:#x}"),
        _ => bits.to_string(),
    }
}

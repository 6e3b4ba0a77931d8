//! Functions, statements and expressions in Rust.

mod enums;
mod interface;
mod serde;
mod tables;

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::{Syntax, Text, Unit, digits, intrinsics};
use crate::ir::{
    Array, Call, Dim, Expr, Function, Kind, Linkage, Op, Parameter, Shape, Statement, Storage,
};
use crate::target::Extension;
use crate::types::Type;

/// One module holds everything, so that the file needs no inner attribute and suits `include!`.
/// Users need not call every item, a model's numbers may look like constants of mathematics, and
/// its names and equal branches are not its author's style.
const PROLOGUE: &str = "
#[allow(unused_imports, unreachable_pub)]
pub use self::treeforge_generated::*;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub, clippy::pedantic, clippy::nursery)]
#[allow(clippy::approx_constant, clippy::excessive_precision, clippy::if_same_then_else)]
#[allow(clippy::manual_range_contains)] // `contains` is not `const`.
#[allow(clippy::absurd_extreme_comparisons, clippy::enum_variant_names, clippy::upper_case_acronyms)]
mod treeforge_generated {";

const ALIGNED: &str = "
/// Starts an array on a cache line.
#[repr(C, align(64))]
struct Aligned<T>(T);";

const WORDS: &str = "
#[inline]
const fn load_word(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*bytes.split_at(at).1.first_chunk().unwrap())
}

#[inline]
const fn store_word(bytes: &mut [u8], at: usize, word: u64) {
    *bytes.split_at_mut(at).1.first_chunk_mut().unwrap() = word.to_le_bytes();
}";

const VECTORS: &str = r#"
#[cfg(target_arch = "x86_64")]
use ::core::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
#[inline]
fn prefetch<T>(number: &T) {
    // SAFETY: every x86-64 has this instruction.
    unsafe { _mm_prefetch::<_MM_HINT_T1>((&raw const *number).cast()) }
}

/// The `N` numbers from `at` on, as the first bytes of a vector.
#[inline]
fn load_vector<const N: usize, T: Copy, V>(numbers: &[T], at: usize) -> V {
    const { assert!(size_of::<[T; N]>() <= size_of::<V>()) };
    // SAFETY: `V` is a vector, for which any bits are valid, and it has room for the numbers.
    unsafe {
        let mut vector: V = ::core::mem::zeroed();
        (&raw mut vector).cast::<T>().copy_from_nonoverlapping(numbers[at..at + N].as_ptr(), N);
        vector
    }
}

#[inline]
fn store_vector<const N: usize, T: Copy, V>(numbers: &mut [T], at: usize, vector: V) {
    const { assert!(size_of::<[T; N]>() <= size_of::<V>()) };
    // SAFETY: `T` is a number, for which any bits are valid, and the vector holds `N` of them.
    unsafe { numbers[at..at + N].as_mut_ptr().copy_from_nonoverlapping((&raw const vector).cast(), N) }
}"#;

const HAS_VECTORS: &str = r#"cfg!(any(target_feature = "sse2", target_feature = "neon", target_feature = "simd128", target_feature = "altivec"))"#;

/// The attribute that keeps code to the architectures with an extension, and its target features.
fn spelling(extension: Extension) -> (&'static str, &'static [&'static str]) {
    const X86: &str = r#"#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]"#;
    match extension {
        Extension::Avx2 => (X86, &["avx2", "bmi1", "bmi2"]),
        Extension::Avx512 => (
            r#"#[cfg(target_arch = "x86_64")]"#,
            &["avx512f", "avx512bw", "avx512dq", "avx512vl", "bmi1", "bmi2"],
        ),
    }
}

/// The source of one file. `whole` adds the names and typed features that a lone function lacks.
pub(crate) fn print(unit: &Unit, whole: bool) -> String {
    let rust =
        Rust { unit, const_functions: unit.program.const_functions(), needs: RefCell::default() };
    let mut text = Text::default();
    text.line(format!("// {}", unit.banner()));
    text.lines(PROLOGUE);
    interface::constants(&rust, &mut text);
    let (public, private): (Vec<_>, Vec<_>) =
        unit.program.functions.iter().partition(|f| f.is_public());
    public.into_iter().for_each(|function| rust.function(&mut text, function));
    interface::types(&rust, &mut text, whole);
    private.into_iter().for_each(|function| rust.function(&mut text, function));
    rust.needs.take().into_iter().for_each(|need| text.lines(need));
    if !unit.program.target.has_small_flash {
        text.lines(ALIGNED);
    }
    tables::print(&rust, &mut text);
    text.line("\n}");
    text.source
}

struct Rust<'a> {
    unit: &'a Unit<'a>,
    const_functions: BTreeSet<&'a str>,
    /// The source of the functions that the code printed so far relies on.
    needs: RefCell<BTreeSet<&'static str>>,
}

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::U8 => "u8",
        Type::U16 => "u16",
        Type::U32 => "u32",
        Type::U64 => "u64",
        Type::I8 => "i8",
        Type::I16 => "i16",
        Type::I32 => "i32",
        Type::I64 => "i64",
        Type::Index => "usize",
        Type::F32 => "f32",
        Type::F64 => "f64",
        Type::Class => "Class",
        Type::Vector(..) => intrinsics::type_name(ty),
    }
}

fn shape_name(shape: &Shape) -> String {
    nest(shape.alias.unwrap_or(type_name(shape.ty)), &shape.dims)
}

/// `[[inner; b]; a]`, which is both a type and a value.
fn nest(inner: &str, dims: &[Dim]) -> String {
    dims.iter().rev().fold(inner.to_owned(), |inner, dim| match dim {
        Dim::Fixed(length) => format!("[{inner}; {length}]"),
        Dim::Named(name, _) => format!("[{inner}; {name}]"),
        Dim::Rows | Dim::Unsized => format!("[{inner}]"),
    })
}

impl Rust<'_> {
    fn keyword(&self, function: &str) -> &'static str {
        if self.const_functions.contains(function) { "const fn" } else { "fn" }
    }

    fn function(&self, text: &mut Text, function: &Function) {
        let (name, keyword, signature) =
            (&function.name, self.keyword(&function.name), signature(function));
        text.line("");
        if !function.doc.is_empty() {
            text.line(format!("/// {}", function.doc));
        }
        let never = if function.holds_tile { "#[inline(never)]\n" } else { "" };
        text.lines(match function.linkage {
            Linkage::Public if function.holds_tile => {
                format!("{never}pub {keyword} {name}{signature} {{")
            }
            Linkage::Public => format!("#[inline]\npub {keyword} {name}{signature} {{"),
            Linkage::Extended(extension) => {
                let (architectures, features) = spelling(extension);
                let enable = format!("#[target_feature(enable = {:?})]", features.join(","));
                format!("{architectures}\n{enable}\n{never}fn {name}{signature} {{")
            }
            Linkage::Inline => format!("#[inline(always)]\n{keyword} {name}{signature} {{"),
            Linkage::Private => format!("{keyword} {name}{signature} {{"),
            Linkage::Outlined => format!("#[inline(never)]\n{keyword} {name}{signature} {{"),
        });
        text.depth += 1;
        function.unused_parameters().for_each(|name| text.line(format!("let _ = {name};")));
        let forwards = matches!(function.body.statements.last(), Some(Statement::Forward { .. }));
        match function.array_result().filter(|_| !forwards) {
            Some(out) => {
                self.statement(text, &Statement::Buffer(out.clone()), false);
                self.block(text, &function.body, false);
                text.line(&out.whole.name);
            }
            None => self.block(text, &function.body, true),
        }
        text.close("}");
    }

    /// An operand before a method's dot.
    fn receiver(&self, expr: &Expr) -> String {
        match *expr.kind {
            Kind::Literal(bits) => self.typed_literal(expr.ty, bits),
            _ => self.operand(expr),
        }
    }

    fn place(&self, array: &Array) -> String {
        let name = match array.whole.storage {
            Storage::Table => array.whole.name.to_uppercase(),
            _ => array.whole.name.clone(),
        };
        let indexes = array.indexes.iter();
        indexes.fold(name, |place, index| format!("{place}[{}]", self.expr(index)))
    }

    /// The start of the call that moves a word or a vector from or to an element.
    fn access(&self, ty: Type, first: &Array, verb: &str, mutable: bool) -> String {
        let mut row = first.clone();
        let at = self.expr(&row.indexes.pop().expect("an element has an index"));
        let function = if let Type::Vector(..) = ty {
            self.needs.borrow_mut().insert(VECTORS);
            format!("{verb}_vector::<{}, _, {}>", ty.bytes() / row.ty().bytes(), type_name(ty))
        } else {
            self.needs.borrow_mut().insert(WORDS);
            format!("{verb}_word")
        };
        let numbers = match row.whole.storage {
            Storage::InTable(_) => self.place(&row),
            Storage::Table if tables::is_bytes(&row) && row.indexes.is_empty() => self.place(&row),
            Storage::Table => format!("&{}", self.place(&row)),
            _ => self.array_argument(&row, mutable),
        };
        format!("{function}({numbers}, {at}")
    }

    fn forward_if(&self, text: &mut Text, extension: Extension, call: &Call) {
        let (architectures, features) = spelling(extension);
        let detected =
            features.iter().map(|name| format!("::std::is_x86_feature_detected!({name:?})"));
        // Unoptimised, each vector has a place of its own on the stack, which a tile cannot spare.
        let optimised =
            (extension == Extension::Avx512).then(|| "!cfg!(debug_assertions)".to_owned());
        let conditions: Vec<_> = optimised.into_iter().chain(detected).collect();
        text.line(architectures);
        text.lines(format!("if {}", conditions.join("\n    && ")));
        text.open("{");
        text.line("// SAFETY: the processor has just been found to have these features.");
        text.line(format!("return unsafe {{ {} }};", self.call(call)));
        text.close("}");
    }
}

fn signature(function: &Function) -> String {
    let parameters = function.parameters.iter().map(|parameter| match parameter {
        Parameter::Scalar(scalar) => format!("{}: {}", parameter.name(), type_name(scalar.ty)),
        Parameter::Text(name) => format!("{name}: &str"),
        Parameter::Array(array) => {
            let borrow = if array.whole.storage == Storage::BorrowedMut { "&mut " } else { "&" };
            format!("{}: {borrow}{}", parameter.name(), shape_name(&array.whole.shape))
        }
    });
    let result = function
        .result
        .as_ref()
        .map_or(String::new(), |shape| format!(" -> {}", shape_name(shape)));
    format!("({}){result}", parameters.collect::<Vec<_>>().join(", "))
}

impl Syntax for Rust<'_> {
    fn unit(&self) -> &Unit<'_> {
        self.unit
    }

    fn literal(&self, ty: Type, bits: u64) -> String {
        match ty {
            Type::Bool => (bits != 0).to_string(),
            Type::Class => format!("Class::{}", self.unit.names.classes[bits as usize].camel),
            _ => digits(ty, bits),
        }
    }

    fn typed_literal(&self, ty: Type, bits: u64) -> String {
        format!("{}_{}", digits(ty, bits), type_name(ty))
    }

    fn feature(&self, field: &str) -> String {
        format!("feature::{}", field.to_uppercase())
    }

    fn element(&self, array: &Array) -> String {
        match tables::is_bytes(array) {
            true => format!("{}::from_le_bytes({})", type_name(array.ty()), self.place(array)),
            false => self.place(array),
        }
    }

    fn load(&self, ty: Type, first: &Array) -> String {
        self.access(ty, first, "load", false) + ")"
    }

    fn store(&self, first: &Array, value: &Expr) -> String {
        format!("{}, {})", self.access(value.ty, first, "store", true), self.expr(value))
    }

    fn array_argument(&self, array: &Array, mutable: bool) -> String {
        let is_reference = array.indexes.is_empty()
            && (matches!(array.whole.storage, Storage::Borrowed | Storage::BorrowedMut)
                || self.unit.program.aligns(array));
        let borrow = if is_reference {
            ""
        } else if mutable {
            "&mut "
        } else {
            "&"
        };
        format!("{borrow}{}", self.place(array))
    }

    fn function_name(&self, name: &str) -> String {
        name.to_owned()
    }

    fn special(&self, expr: &Expr) -> String {
        let ty = type_name(expr.ty);
        match &*expr.kind {
            Kind::HiddenZero => {
                r#"if cfg!(target_feature = "avx512f") { ::core::hint::black_box(0) } else { 0 }"#
                    .to_owned()
            }
            Kind::RowCount => "rows.len()".to_owned(),
            Kind::Binary(Op::WrappingAdd, left, right) => {
                format!("{}.wrapping_add({})", self.receiver(left), self.expr(right))
            }
            Kind::Binary(Op::WrappingMul, left, right) => {
                format!("{}.wrapping_mul({})", self.receiver(left), self.expr(right))
            }
            Kind::Binary(op, left, right) => self.binary(*op, left, right),
            Kind::Cast(index) if expr.ty == Type::Class => {
                format!("CLASSES[{}]", self.expr(&index.cast(Type::Index)))
            }
            Kind::Cast(value) if matches!(*value.kind, Kind::Cast(_)) => {
                format!("{} as {ty}", self.expr(value))
            }
            Kind::Cast(value) => format!("{} as {ty}", self.receiver(value)),
            Kind::Reinterpret(bits) if expr.ty.is_float() => {
                format!("{ty}::from_bits({})", self.expr(bits))
            }
            Kind::Reinterpret(float) => format!("{}.to_bits()", self.receiver(float)),
            Kind::IsNan(float) => format!("{}.is_nan()", self.receiver(float)),
            Kind::TrailingZeros(word) => format!("{}.trailing_zeros()", self.receiver(word)),
            Kind::Select(condition, yes, no) => {
                format!(
                    "if {} {{ {} }} else {{ {} }}",
                    self.expr(condition),
                    self.expr(yes),
                    self.expr(no)
                )
            }
            _ => unreachable!("the languages spell this alike"),
        }
    }

    fn is_atom(&self, expr: &Expr) -> bool {
        match &*expr.kind {
            Kind::Binary(op, ..) => op.wraps(),
            Kind::Cast(_) => expr.ty == Type::Class,
            Kind::Select(..) | Kind::Not(_) | Kind::Negate(_) => false,
            _ => true,
        }
    }

    fn condition(&self, keyword: &str, condition: &Expr) -> String {
        format!("{keyword} {} {{", self.expr(condition))
    }

    fn comment(&self, text: &str) -> String {
        format!("// {}", text.replace('\n', "\n// "))
    }

    fn statement(&self, text: &mut Text, statement: &Statement, is_last: bool) {
        match statement {
            Statement::Let { variable, value, mutable } => {
                let (name, ty) = (self.expr(variable), type_name(variable.ty));
                let keyword = if *mutable { "let mut" } else { "let" };
                text.line(format!("{keyword} {name}: {ty} = {};", self.expr(value)));
            }
            Statement::Buffer(array) => {
                let zeros = nest(&self.typed_literal(array.ty(), 0), array.dims());
                text.line(match (&array.whole.name, self.unit.program.aligns(array)) {
                    // Without `const`, a debug build has the zeros on the stack a second time.
                    (name, true) => {
                        format!("let Aligned(ref mut {name}) = const {{ Aligned({zeros}) }};")
                    }
                    (name, false) => format!("let mut {name} = {zeros};"),
                });
            }
            Statement::OpenText { name, bytes, length } => {
                let (bytes, length) = (&bytes.whole.name, self.expr(length));
                text.line(format!("let ({bytes}, {length}) = ({name}.as_bytes(), {name}.len());"));
            }
            Statement::Receive(array, call) => {
                text.line(format!("let {} = {};", array.whole.name, self.call(call)));
            }
            Statement::Window(window, first) => {
                let suffix = if window.whole.storage == Storage::BorrowedMut { "_mut" } else { "" };
                let batch = self.place(&Array { indexes: Vec::new(), ..first.clone() });
                let (name, start) = (&window.whole.name, self.expr(&first.indexes[0]));
                let chunk = format!("first_chunk{suffix}::<{}>()", window.length());
                text.line(format!(
                    "let {name} = {batch}.split_at{suffix}({start}).1.{chunk}.unwrap();"
                ));
            }
            // A `const fn` cannot have `for` loops.
            Statement::Count { counter, start, end, body } => {
                text.line(format!("let mut {}: usize = {};", self.expr(counter), self.expr(start)));
                text.open(self.condition("while", &counter.lt(end)));
                self.block(text, body, false);
                text.line(format!("{} += 1;", self.expr(counter)));
                text.close("}");
            }
            Statement::Return(value) if is_last => text.line(self.expr(value)),
            Statement::Return(value) => text.line(format!("return {};", self.expr(value))),
            Statement::IfVectors(condition, body) => {
                text.open(format!("if {HAS_VECTORS} && {} {{", self.expr(condition)));
                self.block(text, body, false);
                text.close("}");
            }
            Statement::Forward { call, requires: None, .. } => text.line(self.call(call)),
            Statement::Forward { call, requires: Some(extension), .. } => {
                self.forward_if(text, *extension, call)
            }
            Statement::Span(span, first, count) => {
                let split = if span.whole.storage == Storage::BorrowedMut {
                    "split_at_mut"
                } else {
                    "split_at"
                };
                let (name, batch) = (&span.whole.name, &first.whole.name);
                let [start, count] = [&first.indexes[0], count].map(|at| self.expr(at));
                text.line(format!("let {name} = {batch}.{split}({start}).1.{split}({count}).0;"));
            }
            Statement::Prefetch(element, Some(_)) => {
                self.needs.borrow_mut().insert(VECTORS);
                text.line(format!("prefetch(&{});", self.expr(element)));
            }
            // A `const fn` has no such hint, but a read that must happen does nearly as well.
            Statement::Prefetch(element, None) => {
                text.line(format!("::core::hint::black_box({});", self.expr(element)));
            }
            Statement::KeepLoop => text.line("::core::hint::black_box(());"),
            Statement::CheckBatch => {
                text.line(
                    r#"assert!(rows.len() == out.len(), "`out` must be as long as `rows`");"#,
                );
            }
            _ => unreachable!("the languages spell this alike"),
        }
    }
}

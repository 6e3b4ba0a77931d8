//! Functions, statements, expressions and tables in C.

mod avr;
mod header;
mod support;

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::{Syntax, Text, Unit, digits, intrinsics};
use crate::ir::{
    Array, Call, Dim, Expr, Function, Kind, Linkage, Parameter, Shape, Statement, Storage, Table,
    Vectors,
};
use crate::target::Extension;
use crate::types::Type;

/// Nobody reads a longer table, and such tables are most of a file.
const MAX_SPACED_ELEMENTS: usize = 64;

/// The source and its header, or with no `header_name`, a single header that holds everything.
pub(crate) fn print(
    unit: &Unit,
    prefix: &str,
    header_name: Option<&str>,
) -> (String, Option<String>) {
    let c = C {
        unit,
        prefix,
        caps: prefix.to_uppercase(),
        is_header_only: header_name.is_none(),
        needs: RefCell::default(),
    };
    let (program, mut code) = (unit.program, Text::default());
    let [without_vectors, portable] =
        [Vectors::Absent, Vectors::Portable].map(|vectors| program.public_reach(vectors));
    let mut item = |name: &str, blank: bool, print: &dyn Fn(&mut Text)| {
        if blank {
            code.line("");
        }
        if without_vectors.contains(name) {
            print(&mut code)
        } else if portable.contains(name) {
            c.if_vectors(&mut code, print)
        } else {
            c.if_avx512(&mut code, print)
        }
    };
    for table in program.tables() {
        item(&table.array.whole.name, true, &|code| c.table(code, table));
    }
    let (public, private): (Vec<_>, Vec<_>) = program.functions.iter().partition(|f| f.is_public());
    for (at, function) in private.iter().enumerate() {
        item(&function.name, at == 0, &|code| code.line(c.head(function) + ";"));
    }
    for function in public.into_iter().chain(private) {
        item(&function.name, true, &|code| c.function(code, function));
    }
    header::assemble(&c, &code.source, header_name)
}

struct C<'a> {
    unit: &'a Unit<'a>,
    prefix: &'a str,
    /// The prefix of macros and constants.
    caps: String,
    is_header_only: bool,
    /// What the code printed so far relies on.
    needs: RefCell<BTreeSet<Need>>,
}

/// Something that C lacks, or that not every compiler gets right.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    /// A macro that reads an element of this type from a table.
    Read(&'static str, usize),
    HasVectors,
    /// A function that reads the first type's bits as the second.
    Reinterpret(&'static str, &'static str),
    TrailingZeros,
    Extension(Extension),
    KeepLoop,
    Prefetch,
    /// Macros that keep products and sums apart.
    Unfused,
    /// Functions that read and write eight bytes as a word.
    Words,
}

impl C<'_> {
    fn type_name(&self, ty: Type) -> &'static str {
        match ty {
            Type::Bool | Type::Class => "int",
            Type::U8 => "uint8_t",
            Type::U16 => "uint16_t",
            Type::U32 => "uint32_t",
            Type::U64 => "uint64_t",
            Type::I8 => "int8_t",
            Type::I16 => "int16_t",
            Type::I32 => "int32_t",
            Type::I64 => "int64_t",
            Type::Index => "size_t",
            Type::F32 => "float",
            Type::F64 => "double",
            Type::Vector(..) => intrinsics::type_name(ty),
        }
    }

    fn need(&self, need: Need) {
        self.needs.borrow_mut().insert(need);
    }

    fn element_name(&self, shape: &Shape) -> String {
        let name = self.type_name(shape.ty);
        shape.alias.map_or(name.to_owned(), |alias| self.function_name(&alias.to_lowercase()))
    }

    /// What comes before a public function's type.
    fn public(&self) -> &'static str {
        if self.is_header_only { "static inline " } else { "" }
    }

    fn head(&self, function: &Function) -> String {
        let specifiers = match function.linkage {
            Linkage::Public => self.public().to_owned(),
            Linkage::Private => "static ".to_owned(),
            Linkage::Inline => format!("{}_INLINE ", self.caps),
            Linkage::Outlined => format!("{}_OUTLINED ", self.caps),
            Linkage::Extended(extension) => {
                format!("{}_{} static ", self.caps, self.extension(extension))
            }
        };
        let unfused = function.rounds_products.then(|| format!("{}_UNFUSED ", self.caps));
        unfused.unwrap_or_default() + &specifiers + &self.signature(function)
    }

    /// An extension's name within macros.
    fn extension(&self, extension: Extension) -> String {
        self.need(Need::Extension(extension));
        extension.name().to_uppercase()
    }

    /// Each parameter's declaration. An array result is a last parameter.
    fn parameters(&self, function: &Function) -> Vec<String> {
        let mut parameters = Vec::new();
        let out = function.array_result().map(Parameter::Array);
        for parameter in function.parameters.iter().chain(&out) {
            let name = parameter.name();
            match parameter {
                Parameter::Scalar(scalar) => {
                    parameters.push(format!("{} {name}", self.type_name(scalar.ty)))
                }
                Parameter::Text(_) => parameters.push(format!("const char *{name}")),
                Parameter::Array(array) => {
                    let is_input = array.whole.storage == Storage::Borrowed;
                    let (constant, ty) = (
                        if is_input { "const " } else { "" },
                        self.element_name(&array.whole.shape),
                    );
                    parameters.push(format!("{constant}{ty} *{name}"));
                    if is_input && array.dims()[0] == Dim::Rows {
                        parameters.push("size_t n".into());
                    }
                }
            }
        }
        parameters
    }

    fn signature(&self, function: &Function) -> String {
        let result =
            function.scalar_result().map_or("void".to_owned(), |shape| self.element_name(shape));
        let parameters = self.parameters(function);
        let parameters =
            if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
        format!("{result} {}({parameters})", self.function_name(&function.name))
    }

    fn function(&self, text: &mut Text, function: &Function) {
        if !function.doc.is_empty() && !function.is_public() {
            text.line(self.comment(&function.doc));
        }
        text.open(self.head(function) + " {");
        if function.rounds_products {
            self.need(Need::Unfused);
            text.line(format!("{}_UNFUSED_BODY", self.caps));
        }
        function.unused_parameters().for_each(|name| text.line(format!("(void){name};")));
        if let Some(bits) = &function.reads_bits {
            text.line(avr::CAN_ASSEMBLE);
            text.lines(avr::read_bits(bits, &self.array_name(&bits.table)));
            text.line("#else");
        }
        self.block(text, &function.body, true);
        function.reads_bits.iter().for_each(|_| text.line("#endif"));
        if function.linkage == Linkage::Extended(Extension::Avx2) && function.result.is_none() {
            text.line(format!("{}_LEAVE_AVX2;", self.caps));
        }
        text.close("}");
    }

    /// Uses the preprocessor, since a small processor may refuse even arrays that it never reads.
    fn if_vectors(&self, text: &mut Text, print: &dyn Fn(&mut Text)) {
        self.need(Need::HasVectors);
        text.line(format!("#if {}_HAS_VECTORS", self.caps));
        print(text);
        text.line("#endif");
    }

    /// Only some compilers and flags have the intrinsics.
    fn if_avx512(&self, text: &mut Text, print: &dyn Fn(&mut Text)) {
        self.need(Need::HasVectors);
        text.line(format!("#if {}_WITH_{}", self.caps, self.extension(Extension::Avx512)));
        print(text);
        text.line("#endif");
    }

    /// The intrinsic that moves a vector from or to an element, and its first argument.
    fn vector_access(&self, ty: Type, first: &Array, verb: &str, constant: &str) -> String {
        let name = match ty.bytes() {
            8 => format!("_mm_{verb}l_epi64"),
            _ => intrinsics::on_bits(ty, &format!("{verb}u")),
        };
        let cast = match ty.bytes() {
            64 => String::new(),
            _ => format!("({constant}{} *)", self.type_name(ty)),
        };
        format!("{name}({cast}&{}", self.place(first))
    }

    fn forward(&self, text: &mut Text, call: &Call, result: Option<&Shape>, is_last: bool) {
        let mut call = call.clone();
        match result {
            Some(shape) if shape.dims.is_empty() => {
                return text.line(format!("return {};", self.call(&call)));
            }
            Some(shape) => call.arguments.push(Array::result(shape.clone()).lend_mut()),
            None => {}
        }
        text.line(self.call(&call) + ";");
        if !is_last {
            text.line("return;");
        }
    }

    fn table(&self, text: &mut Text, Table { array, bits }: &Table) {
        let (ty, name) = (self.type_name(array.ty()), self.array_name(array));
        let aligned = self.alignment(array);
        let start =
            format!("static const {ty} {name}[{}] {}_FLASH{aligned} = {{", bits.len(), self.caps);
        if bits.len() <= MAX_SPACED_ELEMENTS {
            return text.list(
                &start,
                bits.iter().map(|bits| self.literal(array.ty(), *bits)),
                "};",
            );
        }
        // C fills in the zeros at the end.
        let length = bits.iter().rposition(|bits| *bits != 0).map_or(1, |last| last + 1);
        text.dense_list(&start, bits[..length].iter().map(|n| self.shortest(array.ty(), *n)), "};");
    }

    /// The fewest characters that give an element of a table its bits.
    fn shortest(&self, ty: Type, bits: u64) -> String {
        const SHORTER_IN_HEX: u64 = 10_u64.pow(15);
        match ty {
            _ if bits == 0 => "0".to_owned(),
            Type::U32 | Type::U64 if bits < SHORTER_IN_HEX => bits.to_string(),
            Type::U64 if !bits < SHORTER_IN_HEX / 100 => format!("~{}ull", !bits),
            Type::U64 => format!("{bits:#x}"),
            Type::F32 | Type::F64 => {
                let mut number = self.literal(ty, bits);
                let first = usize::from(number.starts_with('-'));
                if number[first..].starts_with("0.") {
                    number.remove(first);
                }
                number
            }
            _ => self.literal(ty, bits),
        }
    }

    fn alignment(&self, array: &Array) -> String {
        if self.unit.program.aligns(array) {
            format!(" {}_ALIGNED", self.caps)
        } else {
            String::new()
        }
    }

    /// Reads an element of a table, which on some processors an ordinary load cannot.
    fn read(&self, ty: Type, element: &str) -> String {
        let name = self.type_name(ty);
        self.need(Need::Read(name, ty.bytes()));
        format!("{}_{}({element})", self.caps, name.trim_end_matches("_t").to_uppercase())
    }

    fn place(&self, array: &Array) -> String {
        format!("{}[{}]", self.array_name(array), self.offset(array))
    }

    fn buffer(&self, text: &mut Text, array: &Array) {
        let (ty, name, size) =
            (self.type_name(array.ty()), &array.whole.name, array.whole.shape.size());
        text.line(format!("{ty} {name}[{size}]{};", self.alignment(array)));
    }

    fn array_name(&self, array: &Array) -> String {
        let name = &array.whole.name;
        if array.whole.storage == Storage::Table { self.function_name(name) } else { name.clone() }
    }

    /// Arrays are flat, so that any part of one is a plain pointer.
    fn offset(&self, array: &Array) -> String {
        let dims = &array.whole.shape.dims;
        let stride = |position: usize| {
            dims[position + 1..].iter().map(|dim| dim.length()).product::<usize>()
        };
        let terms =
            array.indexes.iter().enumerate().map(|(position, index)| index * stride(position));
        self.expr(&terms.fold(Expr::index(0), |sum, term| sum + term))
    }
}

impl Syntax for C<'_> {
    fn unit(&self) -> &Unit<'_> {
        self.unit
    }

    fn literal(&self, ty: Type, bits: u64) -> String {
        match ty {
            Type::Class => format!(
                "{}_CLASS_{}",
                self.caps,
                self.unit.names.classes[bits as usize].snake.to_uppercase()
            ),
            Type::F32 => digits(ty, bits) + "f",
            // C has no negative literals, and no signed type holds this one's magnitude.
            Type::I64 if bits == 1 << 63 => "INT64_MIN".to_owned(),
            Type::U32 | Type::U64 => digits(ty, bits) + "u",
            _ => digits(ty, bits),
        }
    }

    fn typed_literal(&self, ty: Type, bits: u64) -> String {
        format!("({}){}", self.type_name(ty), self.literal(ty, bits))
    }

    fn feature(&self, field: &str) -> String {
        format!("{}_FEATURE_{}", self.caps, field.to_uppercase())
    }

    fn element(&self, array: &Array) -> String {
        let place = self.place(array);
        if array.whole.storage == Storage::Table { self.read(array.ty(), &place) } else { place }
    }

    fn load(&self, ty: Type, first: &Array) -> String {
        if let Type::Vector(..) = ty {
            return self.vector_access(ty, first, "load", "const ") + ")";
        }
        self.need(Need::Words);
        format!("{}_load_word(&{})", self.prefix, self.place(first))
    }

    fn store(&self, first: &Array, value: &Expr) -> String {
        if let Type::Vector(..) = value.ty {
            let start = self.vector_access(value.ty, first, "store", "");
            return format!("{start}, {})", self.expr(value));
        }
        self.need(Need::Words);
        format!("{}_store_word(&{}, {})", self.prefix, self.place(first), self.expr(value))
    }

    fn array_argument(&self, array: &Array, _: bool) -> String {
        assert!(array.whole.storage != Storage::Table, "a pointer cannot reach into flash");
        match (&array.indexes[..], array.dims(), array.whole.storage) {
            ([], [Dim::Rows, ..], Storage::Borrowed) => self.array_name(array) + ", n",
            ([], ..) => self.array_name(array),
            _ => format!("&{}", self.place(array)),
        }
    }

    fn function_name(&self, name: &str) -> String {
        format!("{}_{name}", self.prefix)
    }

    fn special(&self, expr: &Expr) -> String {
        let ty = self.type_name(expr.ty);
        match &*expr.kind {
            Kind::Below(index, _) => self.operand(index),
            Kind::RowCount => "n".to_owned(),
            // C computes narrow types as `int`.
            Kind::Binary(op, left, right)
                if matches!(expr.ty, Type::U8 | Type::I8 | Type::U16 | Type::I16) =>
            {
                format!("({ty})({})", self.binary(*op, left, right))
            }
            Kind::Binary(op, left, right) => self.binary(*op, left, right),
            Kind::Cast(value) => format!("({ty}){}", self.operand(value)),
            Kind::Reinterpret(value) => {
                let from = self.type_name(value.ty);
                self.need(Need::Reinterpret(from, ty));
                format!("{}_{from}_as_{ty}({})", self.prefix, self.expr(value))
            }
            Kind::IsNan(float) => format!("{0} != {0}", self.operand(float)),
            Kind::TrailingZeros(word) => {
                self.need(Need::TrailingZeros);
                format!("{}_trailing_zeros({})", self.prefix, self.expr(word))
            }
            Kind::Select(condition, yes, no) => {
                format!(
                    "{} ? {} : {}",
                    self.operand(condition),
                    self.operand(yes),
                    self.operand(no)
                )
            }
            _ => unreachable!("the languages spell this alike"),
        }
    }

    fn is_atom(&self, expr: &Expr) -> bool {
        !matches!(
            *expr.kind,
            Kind::Binary(..) | Kind::Select(..) | Kind::IsNan(_) | Kind::Negate(_)
        )
    }

    fn condition(&self, keyword: &str, condition: &Expr) -> String {
        format!("{keyword} ({}) {{", self.expr(condition))
    }

    fn comment(&self, text: &str) -> String {
        format!("/* {} */", text.replace('\n', "\n * "))
    }

    fn statement(&self, text: &mut Text, statement: &Statement, is_last: bool) {
        match statement {
            Statement::Let { variable, value, mutable } => {
                let (constant, ty) =
                    (if *mutable { "" } else { "const " }, self.type_name(variable.ty));
                text.line(format!(
                    "{constant}{ty} {} = {};",
                    self.expr(variable),
                    self.expr(value)
                ));
            }
            Statement::OpenText { name, bytes, length } => {
                let (bytes, length) = (&bytes.whole.name, self.expr(length));
                text.line(format!("const uint8_t *{bytes} = (const uint8_t *){name};"));
                text.line(format!("size_t {length} = 0;"));
                text.open(format!("for (; {bytes} && {bytes}[{length}]; {length}++) {{"));
                self.statement(text, &Statement::KeepLoop, false);
                text.close("}");
            }
            Statement::Buffer(array) => self.buffer(text, array),
            Statement::Receive(array, call) => {
                self.buffer(text, array);
                let mut call = call.clone();
                call.arguments.push(array.lend_mut());
                text.line(self.call(&call) + ";");
            }
            Statement::Window(window, first) | Statement::Span(window, first, _) => {
                let constant =
                    if window.whole.storage == Storage::BorrowedMut { "" } else { "const " };
                let (ty, name) = (self.element_name(&window.whole.shape), &window.whole.name);
                text.line(format!("{constant}{ty} *{name} = &{};", self.place(first)));
            }
            Statement::Count { counter, start, end, body } => {
                let (name, start, running) =
                    (self.expr(counter), self.expr(start), self.expr(&counter.lt(end)));
                text.open(format!("for (size_t {name} = {start}; {running}; {name}++) {{"));
                self.block(text, body, false);
                text.close("}");
            }
            Statement::Return(value) => text.line(format!("return {};", self.expr(value))),
            Statement::IfVectors(condition, body) => self.if_vectors(text, &|text| {
                text.open(self.condition("if", condition));
                self.block(text, body, false);
                text.close("}");
            }),
            Statement::Forward { call, result, requires: None } => {
                self.forward(text, call, result.as_ref(), is_last)
            }
            Statement::Forward { call, result, requires: Some(extension) } => {
                let print = |text: &mut Text| {
                    text.open(format!("if ({}_HAS_{}) {{", self.caps, self.extension(*extension)));
                    self.forward(text, call, result.as_ref(), false);
                    text.close("}");
                };
                match extension {
                    Extension::Avx2 => print(text),
                    Extension::Avx512 => self.if_avx512(text, &print),
                }
            }
            Statement::Prefetch(element, _) => {
                self.need(Need::Prefetch);
                text.line(format!("{}_PREFETCH({});", self.caps, self.expr(element)));
            }
            Statement::KeepLoop => {
                self.need(Need::KeepLoop);
                text.line(format!("{}_KEEP_LOOP;", self.caps));
            }
            Statement::CheckBatch => {}
            _ => unreachable!("the languages spell this alike"),
        }
    }
}

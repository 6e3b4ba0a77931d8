//! What surrounds the C functions: the public header, and the guards and shims that they need.

use super::c::{C, Need};
use super::{Language, Text};
use crate::ir::Type;
use crate::names;

/// C99 promises string literals of this length, and no more.
const MAX_STRING_LENGTH: usize = 4095;

/// Each template spells the prefix as `m_` or `M_`.
const ATTRIBUTES: &str = "
#if defined(__GNUC__)
#define M_INLINE static inline __attribute__((always_inline))
#define M_OUTLINED static __attribute__((noinline))
#define M_ALIGNED __attribute__((aligned(64)))
#else
#define M_INLINE static inline
#define M_OUTLINED static
#define M_ALIGNED
#endif";

const EXACT_FLOATS: &str = r#"
#include <float.h>
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "fast math would change this model's answers: compile it with -fno-fast-math"
#endif
#if defined(FLT_EVAL_METHOD) && (FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2)
#error "excess precision would change this model's answers: on x86, use -msse2 -mfpmath=sse"
#endif
/* These compilers have no macro for some of the options that make floats inexact. */
#if defined(_MSC_VER) || (defined(__clang__) && __clang_major__ >= 12 && defined(__x86_64__)) || \
    (defined(__clang__) && __clang_major__ >= 17 && defined(__aarch64__))
#pragma float_control(precise, on, push)
#define M_PRECISE
#endif"#;

const END_EXACT_FLOATS: &str = "
#ifdef M_PRECISE
#pragma float_control(pop)
#endif";

const WIDE_DOUBLE: &str = r#"#if DBL_MANT_DIG != 53
#error "this model needs a 64-bit double: generate it with --input f32 --output f32"
#endif"#;

const TRAILING_ZEROS: &str = "
M_INLINE uint32_t m_trailing_zeros(uint64_t word) {
#if defined(__GNUC__)
    return (uint32_t)__builtin_ctzll(word);
#else
    uint32_t count = 0;
    while (((word >> count) & 1) == 0) count++;
    return count;
#endif
}";

const AVX2: &str = r#"
#if defined(__GNUC__) && defined(__x86_64__)
#define M_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define M_HAS_AVX2 \
    (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
#else
#define M_AVX2
#define M_HAS_AVX2 0
#endif"#;

/// Puts `code` in a source file beside its header, or in the header itself.
pub(super) fn assemble(c: &C, code: &str, header_name: Option<&str>) -> (String, Option<String>) {
    let (caps, banner) = (&c.caps, c.comment(&c.unit.banner()));
    let mut header = Text::default();
    header.lines(format!("{banner}\n#ifndef {caps}_TREEFORGE_H\n#define {caps}_TREEFORGE_H"));
    header.lines(
        "\n#include <stddef.h>\n#include <stdint.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif",
    );
    constants(c, &mut header);
    enums(c, &mut header);
    for function in c.unit.program.functions.iter().filter(|function| function.is_public()) {
        header.lines(format!(
            "\n{}\n{}{};",
            c.comment(&function.doc),
            c.public(),
            c.signature(function, "")
        ));
    }

    let mut names = Text::default();
    name_function(
        c,
        &mut header,
        &mut names,
        "feature",
        c.unit.model.features.iter().map(|feature| &feature.name),
    );
    name_function(c, &mut header, &mut names, "class", c.unit.class_names());
    header.lines("\n#ifdef __cplusplus\n}\n#endif");

    let body = support(c, &(code.to_owned() + &names.source));
    match header_name {
        Some(name) => {
            (format!("{banner}\n#include \"{name}\"\n{body}"), Some(header.source + "\n#endif\n"))
        }
        None => (header.source + &body + "\n#endif\n", None),
    }
}

fn constants(c: &C, text: &mut Text) {
    let (unit, prefix, caps) = (c.unit, c.prefix, &c.caps);
    text.lines(format!("\ntypedef {} {prefix}_input;", c.type_name(unit.input)));
    text.lines(format!("typedef {} {prefix}_output;\n\n", c.type_name(unit.output)));
    for (name, doc, length) in unit.lengths() {
        text.line(format!("#define {caps}_{name} {length} {}", c.comment(doc)));
    }
    for constant in &unit.program.constants {
        text.line(format!(
            "#define {caps}_{} ({}) {}",
            constant.name,
            c.expr(&constant.value),
            c.comment(constant.doc)
        ));
    }
}

fn enums(c: &C, text: &mut Text) {
    let names = &c.unit.names;
    let mut list = |doc: &str, members: Vec<String>| {
        if !members.is_empty() {
            text.lines(format!(
                "\n{}\nenum {{\n    {}\n}};",
                c.comment(doc),
                members.join(",\n    ")
            ));
        }
    };
    list(
        "Each feature's position in a row.",
        names.features.iter().map(|feature| c.feature(&feature.field)).collect(),
    );
    list(
        "The classes.",
        (0..names.classes.len()).map(|class| c.literal(Type::Class, class as u64)).collect(),
    );

    let categorical = || {
        names
            .features
            .iter()
            .filter_map(|feature| Some((&feature.field, &feature.categories.as_ref()?.1)))
    };
    // C has one namespace for all of them.
    let members = categorical().flat_map(|(field, variants)| {
        variants.iter().map(move |variant| {
            format!("{}_CODE_{}_{}", c.caps, field.trim_end_matches('_'), variant.snake)
                .to_uppercase()
        })
    });
    let mut members = names::distinct(members.collect(), "_").into_iter();
    for (field, variants) in categorical() {
        list(&format!("The codes of {field}."), members.by_ref().take(variants.len()).collect());
    }
}

/// Names share one array, since an array of pointers would be data that the loader writes.
fn name_function<'a>(
    c: &C,
    header: &mut Text,
    code: &mut Text,
    what: &str,
    names: impl Iterator<Item = &'a String>,
) {
    let (mut bytes, mut starts) = (Vec::new(), Vec::new());
    for name in names {
        starts.push(bytes.len());
        bytes.extend(name.bytes().chain([0]));
    }
    if starts.is_empty() {
        return;
    }
    let signature = format!("{}const char *{}_{what}_name(size_t index)", c.public(), c.prefix);
    header.lines(format!("\n/* The name of a {what} in UTF-8, or NULL if there is none at that index. */\n{signature};"));

    code.line("");
    code.open(format!("{signature} {{"));
    if bytes.len() < MAX_STRING_LENGTH {
        code.line(format!(
            "static const char text[] = \"{}\";",
            bytes.iter().map(escape).collect::<String>()
        ));
    } else {
        code.list(
            "static const char text[] = {",
            bytes.iter().map(|byte| format!("'{}'", escape(byte))),
            "};",
        );
    }
    let ty = c.type_name(Type::narrowest(bytes.len() as u64));
    code.list(&format!("static const {ty} starts[] = {{"), &starts, "};");
    code.line(format!("return index < {} ? text + starts[index] : NULL;", starts.len()));
    code.close("}");
}

/// Octal has a fixed length, so a digit may follow it. `?` could start a trigraph.
fn escape(byte: &u8) -> String {
    let is_plain = (b' '..=b'~').contains(byte) && !b"\"'\\?".contains(byte);
    if is_plain { char::from(*byte).to_string() } else { format!("\\{byte:03o}") }
}

/// `code` between the guards and shims that it needs.
fn support(c: &C, code: &str) -> String {
    let needs = c.needs.borrow();
    let has_floats = needs.contains(&Need::Float) || needs.contains(&Need::Double);
    let mut before = vec![ATTRIBUTES.to_owned()];
    before.extend(has_floats.then(|| EXACT_FLOATS.to_owned()));
    before.extend(needs.iter().filter_map(|need| match need {
        Need::Float => None,
        Need::Double => Some(WIDE_DOUBLE.to_owned()),
        Need::TrailingZeros => Some(TRAILING_ZEROS.to_owned()),
        Need::Avx2 => Some(AVX2.to_owned()),
        Need::Reinterpret(from, to) => Some(format!(
            "
M_INLINE {to} m_{from}_as_{to}({from} value) {{
    union {{ {from} from; {to} to; }} same_bits;
    same_bits.from = value;
    return same_bits.to;
}}"
        )),
    }));
    let prefixed = |template: &str| {
        let word = |word: &str| match (word.strip_prefix("M_"), word.strip_prefix("m_")) {
            (Some(rest), _) => format!("{}_{rest}", c.caps),
            (_, Some(rest)) => format!("{}_{rest}", c.prefix),
            _ => word.to_owned(),
        };
        template.split_inclusive([' ', '\n']).map(word).collect::<String>() + "\n"
    };
    let after = if has_floats { prefixed(END_EXACT_FLOATS) } else { String::new() };
    prefixed(&before.join("\n")) + code + &after
}

//! What surrounds the C functions: the public header, and the model's names.

use super::{C, support};
use crate::names;
use crate::print::{SCALES_DOC, Syntax, Text};
use crate::types::Type;

/// C99 promises string literals of this length, and no more.
const MAX_STRING_LENGTH: usize = 4095;
const SCALES_PER_LINE: usize = 12;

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
    for function in c.unit.program.public_functions() {
        header.lines(format!("\n{}\n{};", c.comment(&function.doc), c.head(function)));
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

    let body = support::surround(c, &(code.to_owned() + &names.source));
    let end = support::forbid_narrow_doubles(c) + "\n#endif\n";
    let Some(name) = header_name else { return (header.source + &body + &end, None) };

    let (symbol, hash) = (format!("{caps}_FINGERPRINT"), fingerprint([&header.source, &body]));
    header.lines(format!(
        "\n/* Ties this header to the source that was generated with it. */\n#define {symbol} {hash:#018x}u"
    ));
    let source = format!(
        "{banner}
#define {caps}_SOURCE
#include \"{name}\"
#if !defined({symbol}) || {symbol} != {hash:#018x}u
#error \"{name} was not generated together with this file: generate both again\"
#endif
{body}"
    );
    (source, Some(header.source + &end))
}

/// FNV-1a. The standard library's hash may change from one version of Rust to the next.
fn fingerprint(texts: [&str; 2]) -> u64 {
    let bytes = texts.into_iter().flat_map(str::bytes);
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

fn constants(c: &C, text: &mut Text) {
    let (unit, prefix, caps) = (c.unit, c.prefix, &c.caps);
    text.lines(format!("\ntypedef {} {prefix}_input;", c.type_name(unit.domain.inputs.ty)));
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
    if !unit.domain.scales.is_empty() {
        // A whole scale is an integer, so that using it links no floating point.
        let spell = |scale: f64| match scale as i32 {
            whole if f64::from(whole) == scale => whole.to_string(),
            _ => format!("{scale:?}"),
        };
        text.lines(format!("\n{}", c.comment(SCALES_DOC)));
        let all: Vec<_> = unit.domain.scales.iter().map(|scale| spell(*scale)).collect();
        let lines: Vec<_> = all.chunks(SCALES_PER_LINE).map(|line| line.join(", ")).collect();
        text.line(format!("#define {caps}_SCALES {{{}}}", lines.join(", \\\n    ")));
        for (field, scale) in unit.scales() {
            text.line(format!("#define {caps}_SCALE_{} {}", field.to_uppercase(), spell(scale)));
        }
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

/// Identifiers share one array, since an array of pointers would be data that the loader writes.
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
    // An AVR keeps the names in flash, where a pointer is of another kind.
    let signature = format!("{}const char *{}_{what}_name", c.public(), c.prefix);
    let declare = |end| {
        format!(
            "#if defined(__AVR__)\n{signature}_P(size_t index){end}\n#else\n{signature}(size_t index){end}\n#endif"
        )
    };
    let doc = format!("The name of a {what} in UTF-8, or NULL if there is none at that index.");
    header.lines(format!("\n{}\n{}", c.comment(&doc), declare(";")));

    code.lines(format!("\n{}", declare("")));
    code.open("{");
    let flash = format!("{}_FLASH", c.caps);
    if bytes.len() < MAX_STRING_LENGTH {
        code.line(format!(
            "static const char text[] {flash} = \"{}\";",
            bytes.iter().map(escape).collect::<String>()
        ));
    } else {
        code.list(
            &format!("static const char text[] {flash} = {{"),
            bytes.iter().map(|byte| format!("'{}'", escape(byte))),
            "};",
        );
    }
    let ty = Type::narrowest(bytes.len() as u64);
    code.list(&format!("static const {} starts[] {flash} = {{", c.type_name(ty)), &starts, "};");
    let start = c.read(ty, "starts[index]");
    code.line(format!("return index < {} ? text + {start} : NULL;", starts.len()));
    code.close("}");
}

/// Octal has a fixed length, so a digit may follow it. `?` could start a trigraph.
fn escape(byte: &u8) -> String {
    let is_plain = (b' '..=b'~').contains(byte) && !b"\"'\\?".contains(byte);
    if is_plain { char::from(*byte).to_string() } else { format!("\\{byte:03o}") }
}

//! The pass that compiles functions once for each of the target's extensions, and picks a copy at
//! run time.
//!
//! ```text
//! predict ──► predict_avx2 ─────┐
//!    │                          ├──► predict_body, which is inlined into each
//!    └──────► predict_baseline ─┘
//! ```
//!
//! The baseline is never inlined: its buffers would then be on the stack beneath another copy's.
//! A kernel may have written the copy for an extension itself, with intrinsics.

use crate::ir::{Argument, Call, Function, Linkage, Parameter, Program, Statement};
use crate::target::Extension;

pub(crate) fn dispatch(program: &mut Program, names: &[String]) {
    for name in names {
        let (target, mut dispatches, mut shares_body) = (program.target, Vec::new(), false);
        let position = |name: &str| program.functions.iter().position(|f| f.name == name);
        let at = position(name).expect("the function is defined");
        let (mut copies, body) = (Vec::new(), &program.functions[at]);
        let inlined = like(body, format!("{name}_body"), Linkage::Inline);
        for extension in [Extension::Avx512, Extension::Avx2] {
            let copy_name = format!("{name}_{}", extension.name());
            let mut copy = like(body, copy_name, Linkage::Extended(extension));
            let is_written = position(&copy.name).is_some();
            // Given AVX-512, compilers turn look-ups into gathers, which are slower than loads.
            let is_wanted = extension == Extension::Avx2 && target.extensions.contains(&extension);
            if is_written || is_wanted {
                dispatches.push(forward_to(&copy, Some(extension)));
            }
            if !is_written && is_wanted {
                copy.holds_tile = body.holds_tile;
                copy.body.push(forward_to(&inlined, None));
                copies.push(copy);
                shares_body = true;
            }
        }
        if dispatches.is_empty() {
            continue;
        }

        let body = &mut program.functions[at];
        let linkage =
            if body.linkage == Linkage::Inline { Linkage::Inline } else { Linkage::Outlined };
        let mut baseline = like(body, format!("{name}_baseline"), linkage);
        let linkage = if body.is_public() { Linkage::Public } else { Linkage::Inline };
        let mut dispatcher = like(body, name.clone(), linkage);
        dispatcher.doc = std::mem::take(&mut body.doc);
        dispatcher.body.statements = dispatches;
        dispatcher.body.push(forward_to(&baseline, None));
        if shares_body {
            baseline.body.push(forward_to(&inlined, None));
            copies.push(baseline);
            (body.name, body.linkage) = (inlined.name, inlined.linkage);
        } else {
            (body.name, body.linkage) = (baseline.name, baseline.linkage);
        }
        let body = std::mem::replace(body, dispatcher);
        program.functions.splice(at..at, copies.into_iter().chain([body]));
    }
}

/// An empty function with the signature of another.
fn like(function: &Function, name: String, linkage: Linkage) -> Function {
    let (parameters, result) = (function.parameters.clone(), function.result.clone());
    Function { parameters, result, ..Function::new(name, linkage, "") }
}

fn forward_to(function: &Function, requires: Option<Extension>) -> Statement {
    let arguments = function.parameters.iter().map(|parameter| match parameter {
        Parameter::Scalar(scalar) => Argument::Value(scalar.clone()),
        Parameter::Array(array) => array.pass_on(),
        Parameter::Text(_) => unreachable!("no function of text is vectorised"),
    });
    let call = Call::new(&function.name, arguments);
    Statement::Forward { call, result: function.result.clone(), requires }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::Target;

    #[test]
    fn only_the_named_functions_get_copies() {
        let mut program = Program::new(Target { extensions: &[Extension::Avx2], ..Target::SERVER });
        program.functions.extend(["f", "g"].map(|name| Function::new(name, Linkage::Public, "")));
        dispatch(&mut program, &["f".to_owned()]);
        let found: Vec<_> = program.functions.iter().map(|f| (&*f.name, f.linkage)).collect();
        let expected = [
            ("f_avx2", Linkage::Extended(Extension::Avx2)),
            ("f_baseline", Linkage::Outlined),
            ("f_body", Linkage::Inline),
            ("f", Linkage::Public),
            ("g", Linkage::Public),
        ];
        assert_eq!(found, expected);
        assert!(!program.is_const());
    }
}

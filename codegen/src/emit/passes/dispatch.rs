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

use crate::ir::{Argument, Call, Function, Linkage, Parameter, Program, Statement};
use crate::target::Extension;

pub(crate) fn dispatch(program: &mut Program, names: &[String]) {
    let extensions = program.target.extensions;
    for mut body in std::mem::take(&mut program.functions) {
        if extensions.is_empty() || !names.contains(&body.name) {
            program.functions.push(body);
            continue;
        }
        let mut dispatcher = like(&body, body.name.clone(), Linkage::Public);
        dispatcher.doc = std::mem::take(&mut body.doc);
        (body.name, body.linkage) = (format!("{}_body", body.name), Linkage::Inline);

        for extension in extensions.iter().copied().map(Some).chain([None]) {
            let name =
                format!("{}_{}", dispatcher.name, extension.map_or("baseline", Extension::name));
            let mut copy =
                like(&body, name, extension.map_or(Linkage::Outlined, Linkage::Extended));
            copy.body.push(forward_to(&body, None));
            dispatcher.body.push(forward_to(&copy, extension));
            program.functions.push(copy);
        }
        program.functions.extend([body, dispatcher]);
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

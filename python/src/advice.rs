//! Spelling the options that a library's message names as Python's arguments.

/// Advice that Python has to follow in another way.
const REWORDED: [(&str, &str); 2] = [
    ("`treeforge conformalize MODEL DATA -o NEW_MODEL`", "`model = model.conformalize(X, y)`"),
    ("pass `decimal = point` or `decimal = comma`", "convert the column to numbers"),
];

/// A message with `` `date_order="dmy"` `` for `` `date_order = dmy` ``.
pub(crate) fn respell(message: &str) -> String {
    let message =
        REWORDED.iter().fold(message.to_owned(), |text, (old, new)| text.replace(old, new));
    let pieces = message.split('`').enumerate().map(|(at, piece)| {
        let option = piece.split_once(" = ").filter(|_| at % 2 == 1);
        option.and_then(|(name, value)| argument(name, value)).unwrap_or_else(|| piece.to_owned())
    });
    Vec::from_iter(pieces).join("`")
}

fn argument(name: &str, value: &str) -> Option<String> {
    let is_option = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let literal = match (name, value.parse::<usize>()) {
        ("model", _) => return None,
        // Python has no marks for a missing value, but a value of its own.
        ("na", _) => return Some("None".to_owned()),
        ("categorical" | "ignore", Ok(position @ 1..)) => format!("[{}]", position - 1),
        ("categories", _) => {
            let (column, names) = value.split_once('=')?;
            let listed = || format!("{:?}", Vec::from_iter(names.split(',')));
            let names = if names.starts_with('[') { names.to_owned() } else { listed() };
            format!("{{{column:?}: {names}}}")
        }
        _ if value.starts_with(['[', '"']) || value.parse::<f64>().is_ok() => value.to_owned(),
        _ => format!("{value:?}"),
    };
    is_option.then(|| format!("{name}={literal}"))
}

//! Spelling the options that a library's message names as this program's flags.

use std::sync::OnceLock;

use clap::Command;

static COMMANDS: OnceLock<fn() -> Command> = OnceLock::new();

/// Says where the flags are defined. They are listed only if a message needs them.
pub(crate) fn learn(commands: fn() -> Command) {
    COMMANDS.get_or_init(|| commands);
}

/// A message with `--max-depth` for `` `max_depth` ``, and `--decimal comma` for
/// `` `decimal = comma` ``. A switch that has an opposite takes no value: `--no-header`.
pub(crate) fn respell(message: &str) -> String {
    let Some(commands) = COMMANDS.get().filter(|_| message.contains('`')) else {
        return message.to_owned();
    };
    let program = commands();
    let arguments = program.get_subcommands().flat_map(Command::get_arguments);
    respell_among(message, &Vec::from_iter(arguments.filter_map(clap::Arg::get_long)))
}

fn respell_among(message: &str, flags: &[&str]) -> String {
    let flag = |option: &str| {
        let (name, value) = option.split_once(" =").unwrap_or((option, ""));
        let name = name.replace('_', "-");
        let negated = format!("no-{name}");
        let (name, value) = match value {
            " true" | " false" if flags.contains(&negated.as_str()) => {
                (if value == " true" { name } else { negated }, "")
            }
            _ => (name, value),
        };
        flags.contains(&name.as_str()).then(|| format!("--{name}{value}"))
    };
    let (mut respelled, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once('`') {
        respelled += before;
        // A user's text may hold a stray backtick, so a pair that names no option is not skipped.
        let found = after.split_once('`').and_then(|(option, rest)| Some((flag(option)?, rest)));
        let (text, unread) = found.unwrap_or_else(|| ("`".to_owned(), after));
        respelled += &text;
        rest = unread;
    }
    respelled + rest
}

#[cfg(test)]
mod tests {
    use super::respell_among;

    #[test]
    fn only_options_become_flags() {
        let respell = |message| respell_among(message, &["max-depth", "na"]);
        assert_eq!(respell("`max_depth` is 0"), "--max-depth is 0");
        assert_eq!(
            respell("\"it`s\" is no number; use `na = \"x\"`"),
            "\"it`s\" is no number; use --na \"x\""
        );
        assert_eq!(respell("expected `end of trees` or `"), "expected `end of trees` or `");
    }
}

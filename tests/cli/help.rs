use super::*;

#[test]
fn every_command_has_an_example_and_is_completed() {
    let scratch = Scratch::new();
    let help = scratch.treeforge("--help").succeeds().stdout;
    let list = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = list.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let commands = Vec::from_iter(commands.filter_map(|line| line.split_whitespace().next()));
    assert!(commands.len() > 10, "{help}");

    let scripts = ["bash", "zsh", "fish", "powershell"]
        .map(|shell| scratch.treeforge(&format!("completions {shell}")).succeeds().stdout);
    for command in commands.into_iter().filter(|&command| command != "help") {
        let help = scratch.treeforge(&format!("{command} --help")).succeeds().stdout;
        let (_, example) = help.split_once("\nExample").expect(command);
        assert_mentions(example, &[&format!("treeforge {command}")]);
        scripts.iter().for_each(|script| assert_mentions(script, &[command, "max-depth"]));
    }
}

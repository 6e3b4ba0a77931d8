use treeforge_model::{Codes, Feature, Link, ModelParts, Side, Split, Target, Test};

use super::models::*;
use crate::support::{Run, Scratch, repository};

fn show(scratch: &Scratch, options: &str) -> String {
    scratch.treeforge(&format!("show model.json {options}")).succeeds().stdout
}

#[test]
fn text_gives_each_condition_value_and_count() {
    let scratch = saved(prices(PLAIN));
    let expected = "\
price (3 leaves, depth 2)
all rows · 25 (8 rows)
├─ size ≤ 2.5, or is missing → 10 (4 rows)
└─ size > 2.5 · 40 (4 rows)
   ├─ kind is brick → 50 (2 rows)
   └─ kind is straw or wood, or is missing → 30 (2 rows)
";
    assert_eq!(show(&scratch, ""), expected);
    let cut = show(&scratch, "--max-depth 1");
    assert!(cut.ends_with("└─ size > 2.5 → 40 (4 rows, 2 leaves below)\n"), "{cut}");
}

#[test]
fn the_format_follows_the_extension() {
    let scratch = saved(prices(PLAIN));
    for (file, format) in [("t.SVG", "svg"), ("t.gv", "dot"), ("t.txt", "text")] {
        show(&scratch, &format!("-o {file}"));
        assert_eq!(scratch.read(file), show(&scratch, &format!("--format {format}")));
    }
    assert_has(
        &scratch.read("t.gv"),
        &[r"size ≤ 2.5\n25\n8 rows", "0 -> 1 [label=\" yes or missing"],
    );
    assert_has(&scratch.read("t.SVG"), &[">kind is brick<", ">40 · 4 rows<", ">no · NA<"]);
    let refusal = scratch.treeforge("show model.json -o t.png").exits_with(2).stderr;
    assert_has(&refusal, &["cannot draw a .png file"]);
}

#[test]
fn a_boosted_tree_shows_what_it_adds() {
    let features = vec![
        Feature::numeric("7"),
        Feature { codes: Codes::AboveMinusOne, ..Feature::categorical("airport", Vec::new()) },
    ];
    let below = f64::from(0.3_f32.next_down());
    let zero_split = Split { feature: 0, test: Test::AtMostNonzero(below), missing: Side::Right };
    let set = Split::one_of(1, (100..400).collect::<Vec<_>>(), Side::Right);
    let presence = Split::at_most(0, f64::INFINITY, Side::Right);
    let stump =
        |split| tree([(Some(split), 0, vec![0.0]), (None, 0, vec![0.5]), (None, 0, vec![-2.0])]);
    let classes = Target::classification("late", vec!["no".into(), "yes".into()]);
    let targets = vec![Target { cutoff: Some(0.0), ..classes }];
    let parts = ModelParts::new(features, targets, [zero_split, set, presence].map(stump).to_vec());
    let scratch = saved(ModelParts { link: Link::Sigmoid { scale: 1.0 }, ..parts });

    let expected = "\
late = yes (tree 0 of 3 · 2 leaves, depth 1 · values add to the raw score)
all rows · 0
├─ \"7\" < 0.3 → +0.5
└─ \"7\" ≥ 0.3, or is missing or 0 → -2
";
    assert_eq!(show(&scratch, ""), expected);
    let sets = ["airport is 100, 101,", "111 or 288 others → +0.5", "airport is not 100,"];
    assert_has(&show(&scratch, "--tree 1"), &sets);
    assert_has(&show(&scratch, "--tree 2"), &["is present → +0.5", "\"7\" is missing → -2"]);
    let refusal = scratch.treeforge("show model.json --tree 3").exits_with(2).stderr;
    assert_has(&refusal, &["there is no tree 3: the model has 3 trees"]);
}

#[test]
fn a_lone_leaf_names_each_of_its_targets() {
    let targets = ["width", "height"].map(Target::regression).to_vec();
    let leaf = tree([(None, 1, vec![1.5, 20_000.0])]);
    let scratch = saved(ModelParts::new(vec![Feature::numeric("x")], targets, vec![leaf]));
    assert_has(&show(&scratch, ""), &["width and height", "width: 1.5, height: 20,000 (1 row)"]);
    assert!(!show(&scratch, "--format svg").contains("NaN"));
}

#[test]
fn a_long_chain_of_many_classes_is_cut_unless_asked_for() {
    let scratch = saved(chain(1500));
    let picture = scratch.treeforge("show model.json --format svg").succeeds();
    assert_has(&picture.stderr, &["--max-depth 1499 shows it all"]);
    assert_has(&picture.stdout, &["other classes", "leaves below"]);

    let text = show(&scratch, "--max-depth 1499");
    assert_eq!(text.lines().count(), 3000);
    assert!(text.lines().all(|line| line.chars().count() < 200));
    assert!(text.ends_with("[depth 1499] x > 1498, or is missing → c1499: 100% (1 row)\n"));
}

#[test]
fn names_stay_text() {
    let scratch = saved(prices(HOSTILE));
    let [text, dot, svg] = ["text", "dot", "svg"].map(|f| show(&scratch, &format!("--format {f}")));
    [&text, &dot, &svg].into_iter().for_each(|view| assert_harmless(view));
    assert_has(&text, &[r#"\u{1b}[2J\u{202e} is =1"\\n → 50"#]);
    assert_has(&dot, &[r#"is =1\"\\\\n\n40"#, "<b>&amp;'"]);
    assert_has(&svg, &["&lt;b&gt;&amp;' ≤ 2.5", "&lt;/title&gt;&lt;i&gt;"]);
    assert!(!svg.contains("<b>") && !svg.contains("<i>"));
}

#[test]
fn the_manuals_picture_is_current() {
    let scratch = Scratch::new();
    let mut train = scratch.treeforge("train --target species --max-depth 2 -o model.json");
    train.arg(repository("data/penguins.csv")).succeeds();
    let committed = std::fs::read_to_string(repository("docs/images/penguins.svg")).unwrap();
    let is_current = committed.lines().eq(show(&scratch, "--format svg").lines());
    assert!(is_current, "redraw docs/images/penguins.svg with the commands in docs/viewing.md");
}

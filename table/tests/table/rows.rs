//! A table is read as a model says, whatever it looks like.

use treeforge_model::{Feature, ModelParts, Target};

use super::*;
use treeforge_table::{Binding, Cells, Findings, Place, Rows};

fn model() -> ModelParts {
    let names = ["007", "NA", "New York", "2"].map(String::from).to_vec();
    let size = Feature { range: Some([1.0, 9.0]), ..Feature::numeric("floor_size") };
    let target = Target::classification("y", vec!["no".into(), "yes".into()]);
    ModelParts::new(vec![size, Feature::categorical("town", names)], vec![target], Vec::new())
}

fn read_with(
    text: &str,
    model: &ModelParts,
    header: Option<bool>,
    binding: &Binding,
) -> Result<(Rows, Findings), Error> {
    let format = Format { header, ..Format::default() };
    Table::from_reader("t.csv", text.as_bytes(), format).rows(model, binding)?.read_all()
}

fn read(text: &str) -> Result<(Rows, Findings), Error> {
    read_with(text, &model(), None, &Binding::default())
}

#[track_caller]
fn assert_inputs(read: Result<(Rows, Findings), Error>, expected: &str) {
    assert_eq!(format!("{:?}", read.unwrap().0.inputs), expected);
}

#[test]
fn columns_are_found_by_name_among_others() {
    assert_inputs(read("Report\nx,TOWN,x,Floor Size\na,New York,b,3\n"), "[3.0, 2.0]");
}

#[test]
fn a_missing_column_is_named() {
    assert_mentions(&read("town,z\n2,1\n").unwrap_err(), &["t.csv: ", "no column \"floor_size\""]);
}

#[test]
fn one_column_never_serves_two_features() {
    let mut model = model();
    model.features = vec![Feature::numeric("a b"), Feature::numeric("a-b")];
    let error = read_with("a-b,z\n1,2\n", &model, None, &Binding::default()).unwrap_err();
    assert_mentions(&error, &["no column \"a b\""]);
}

#[test]
fn categories_that_look_like_numbers_or_gaps_stay_categories() {
    assert_inputs(
        read("floor_size,town\n1,2.0\nTrue,7\nNA,NA\n?,?\n"),
        "[1.0, 3.0, 1.0, 0.0, NaN, 1.0, NaN, NaN]",
    );
}

#[test]
fn a_word_for_a_number_is_refused() {
    let error = read("floor_size,town\nbig,2\n").unwrap_err();
    assert_mentions(&error, &["line 2, column 1", "\"big\" is not a number"]);
}

#[test]
fn unseen_categories_and_values_out_of_range_are_counted() {
    let (rows, findings) = read("floor_size,town\n0,Oslo\n9,new york\n10,Rome\n").unwrap();
    assert_eq!(format!("{:?}", rows.inputs), "[0.0, NaN, 9.0, 2.0, 10.0, NaN]");
    assert_eq!(
        (findings.unseen, findings.outside, findings.rows_outside),
        (vec![0, 2], vec![2, 0], 2)
    );
    assert!(findings.notes[0].contains("\"Oslo\" on line 2"), "{:?}", findings.notes);
}

#[test]
fn rows_match_one_for_one() {
    assert_inputs(read("floor_size,town\n1,2\n,\n\n3,2\n,\n\n"), "[1.0, 3.0, NaN, NaN, 3.0, 3.0]");
    let mut model = model();
    model.features.pop();
    for text in
        ["floor_size\n1\n\n3\n\n", "floor_size\r\n\"1\"\r\n\r\n3", "floor_size\n\"1\"\n\n3\n"]
    {
        assert_inputs(read_with(text, &model, None, &Binding::default()), "[1.0, NaN, 3.0]");
    }
}

#[test]
fn targets_are_class_indices() {
    let binding = Binding { with_targets: true, ..Binding::default() };
    let read = |text| read_with(text, &model(), None, &binding);
    let (rows, findings) = read("floor_size,town,y\n1,2,yes\n1,2,\n1,2,maybe\n").unwrap();
    assert_eq!(
        (
            Dataset::try_from(rows.to_columns(&model())).unwrap().n_rows(),
            findings.rows_without_target
        ),
        (1, 1)
    );
    assert_eq!(rows.targets, [1.0, 2.0]);
    assert_mentions(
        &read("floor_size,town,y\n1,2,1\n").unwrap_err(),
        &["none of the model's classes"],
    );
}

#[test]
fn a_totals_row_is_noted_when_predicted_and_refused_when_scored() {
    let text = "town,floor_size,y\n2,1,no\n2,1,no\nTotal,2,no\n";
    assert!(read(text).unwrap().1.notes[0].contains("line 4: the last row looks like totals"));
    let binding = Binding { with_targets: true, ..Binding::default() };
    assert_mentions(&read_with(text, &model(), None, &binding).unwrap_err(), &["line 4", "totals"]);
}

#[test]
fn a_model_without_names_takes_columns_by_position() {
    let model = ModelParts { positional: true, ..model() };
    let read = |text, binding| read_with(text, &model, None, &binding);
    assert_inputs(read(",a,b\n0,5,2\n", Binding::default()), "[5.0, 3.0]");
    assert_mentions(&read("c,a,b\n0,5,2\n", Binding::default()).unwrap_err(), &["`ignore`"]);
    assert_inputs(
        read("c,a,b\n0,5,2\n", Binding { ignore: list("c"), ..Binding::default() }),
        "[5.0, 3.0]",
    );
    assert_inputs(
        read("b,a\n2,5\n", Binding { features: list("a,b"), ..Binding::default() }),
        "[5.0, 3.0]",
    );
    assert_mentions(&read("5,2\n", Binding::default()).unwrap_err(), &["`header = false`"]);
}

#[test]
fn a_model_remembers_how_its_table_was_written() {
    let format = Format { header: Some(false), na: list("-1"), ..Format::default() };
    let selection = Selection { ignore: list("3"), ..Selection::target("1") };
    let model = load_with("5,6,7,8\n", format, &selection).unwrap().outline();
    for text in ["0,-1,0,4\n", "-1,0,4\n", "-1,4\n"] {
        assert_inputs(read_with(text, &model, None, &Binding::default()), "[NaN, 4.0]");
    }
    assert_inputs(read_with("0,1,2,\n", &model, None, &Binding::default()), "[1.0, NaN]");
    assert_inputs(read_with("a,b,c,d\n0,1,2,3\n", &model, None, &Binding::default()), "[1.0, 3.0]");
}

#[test]
fn typed_blocks_are_read_as_text_is() {
    let block = |x: f64, town: &str| Ok(vec![Cells::Texts(list(town)), Cells::Numbers(vec![x])]);
    let table = |blocks: Vec<_>| {
        let names = vec!["town".into(), "floor_size".into()];
        Table::from_blocks("t", names, blocks.into_iter(), Format::default())
    };
    let (model, binding) = (model(), Binding::default());
    let read = |blocks| table(blocks).rows(&model, &binding)?.read_all();
    assert_inputs(read(vec![block(1.0, "2"), block(f64::NAN, "")]), "[1.0, 3.0, NaN, NaN]");
    assert_mentions(
        &read(vec![block(1.0, "2"), Err("cut short".into())]).unwrap_err(),
        &["t: cut short"],
    );
}

#[test]
fn a_code_without_a_text_is_refused() {
    let town = Cells::Coded { codes: vec![1], texts: list("2") };
    let blocks = [Ok(vec![town, Cells::Numbers(vec![1.0])])].into_iter();
    let table = Table::from_blocks(
        "t",
        vec!["town".into(), "floor_size".into()],
        blocks,
        Format::default(),
    );
    let error = table.rows(&model(), &Binding::default()).unwrap().read_all().unwrap_err();
    assert_mentions(&error, &["a code has no text"]);
}

#[test]
fn a_files_notation_is_undone_before_other_spellings_are_tried() {
    let mut model = model();
    model.features[1].categories = ["1", "1.1", "1.5", "1000"].map(String::from).to_vec();
    let text = "floor_size;town\n0,5;1.000\n1;1,50\n1;1.100\n1;1.1\n";
    assert_inputs(
        read_with(text, &model, None, &Binding::default()),
        "[0.5, 3.0, 1.0, 2.0, 1.0, NaN, 1.0, 1.0]",
    );
}

#[test]
fn a_models_own_missing_values_and_unseen_code_hold() {
    let mut model = model();
    model.features[0].missing_values = vec![0.0];
    model.features[1].unseen_code = Some(4);
    let read = read_with("floor_size,town\n0,Oslo\n2,?\n", &model, None, &Binding::default());
    assert_eq!(read.as_ref().unwrap().1.rows_outside, 0);
    assert_inputs(read, "[NaN, 4.0, 2.0, NaN]");
}

#[test]
fn a_class_may_be_named_as_a_gap() {
    let model = ModelParts {
        targets: vec![Target::classification("y", vec!["EU".into(), "NA".into()])],
        ..model()
    };
    let binding = Binding { with_targets: true, ..Binding::default() };
    let (rows, findings) =
        read_with("floor_size,town,y\n1,2,NA\n1,2,?\n", &model, None, &binding).unwrap();
    assert_eq!((rows.targets, findings.rows_without_target), (vec![1.0], 1));
}

#[test]
fn quotes_and_spaces_that_a_model_knows_as_text_stay_text() {
    let mut model = model();
    model.features.remove(0);
    assert_inputs(
        read_with("town\nNew York\nNew York\n", &model, None, &Binding::default()),
        "[2.0, 2.0]",
    );
    model.features[0].categories = vec!["a".into(), "'a'".into()];
    assert_inputs(read_with("town\n'a'\na\n", &model, None, &Binding::default()), "[1.0, 0.0]");
}

#[test]
fn kept_columns_come_as_they_were_written() {
    let text = "id;floor_size;town;p\n007 ;1;2;0,50\n\nb;2;2;NA\n";
    let (model, table) = (model(), Table::from_reader("t", text.as_bytes(), Format::default()));
    let reader = table.rows(&model, &Binding::default()).unwrap().keep(&list("ID,4")).unwrap();
    assert_eq!(reader.kept_names(), ["id", "p"]);
    let (rows, _) = reader.read_all().unwrap();
    assert_eq!(rows.kept(0), ["007 ", "0,50"]);
    assert_eq!(rows.kept_numbers(0), [7.0, 0.5]);
    assert_eq!(rows.place(1), Place::Line(4));
}

/// Up to `most` of the characters that mean something to a reader, and a few that do not.
fn awkward_text(random: &mut fastrand::Rng, most: usize) -> String {
    const CHARACTERS: &[u8] = b"ay1 \t,,;.'\"\r\n\n";
    (0..random.usize(..=most))
        .map(|_| char::from(CHARACTERS[random.usize(..CHARACTERS.len())]))
        .collect()
}

#[test]
fn any_category_that_a_csv_writer_saves_is_found_exactly() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..500 {
        let names =
            std::collections::BTreeSet::from_iter((0..6).map(|_| awkward_text(&mut random, 3)));
        let ending = [csv::Terminator::CRLF, csv::Terminator::Any(b'\n')][round % 2];
        let style = [csv::QuoteStyle::Necessary, csv::QuoteStyle::Always][round / 2 % 2];
        let mut writer =
            csv::WriterBuilder::new().terminator(ending).quote_style(style).from_writer(Vec::new());
        writer.write_record(["floor_size", "town"]).unwrap();
        names.iter().for_each(|name| writer.write_record(["1", name]).unwrap());
        let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();

        let codes = Vec::from_iter((0..names.len()).flat_map(|code| [1.0, code as f64]));
        let mut model = model();
        model.features[1].categories = Vec::from_iter(names);
        let read = read_with(&text, &model, None, &Binding::default());
        assert_eq!(read.map(|(rows, _)| rows.inputs).ok(), Some(codes), "{text:?}");
    }
}

#[test]
fn whatever_trains_is_read_again_as_the_same_rows() {
    let (mut random, mut trained) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..4000 {
        let text = ["a,y\n", "a y\n", "'a';y\r", "  a  y\r\n"][round % 4].to_owned()
            + &awkward_text(&mut random, 12);
        let Ok(loaded) = load_with(&text, Format::default(), &Selection::target("y")) else {
            continue;
        };
        let binding = Binding { with_targets: true, ..Binding::default() };
        let (rows, _) = read_with(&text, &loaded.outline(), None, &binding).expect(&text);
        let expected =
            Vec::from_iter((0..loaded.dataset.n_rows()).flat_map(|row| loaded.dataset.row(row)));
        assert_eq!(format!("{:?}", rows.inputs), format!("{expected:?}"), "{text:?}");
        trained += 1;
    }
    assert!(trained > 50, "{trained}");
}

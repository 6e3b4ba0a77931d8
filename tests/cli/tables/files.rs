//! Compressed text, workbooks, and text that is laid out in other ways.

use std::io::{Cursor, Write};

use super::*;

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// An Excel workbook whose sheets hold these tables. A cell such as `@45000` is a date, and one
/// such as `1_5` is the text `1,5`.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let cell = |text: &str| match text {
        "" => "<c/>".to_owned(),
        "true" | "false" => format!(r#"<c t="b"><v>{}</v></c>"#, u8::from(text == "true")),
        _ if text.starts_with('@') => format!(r#"<c s="1"><v>{}</v></c>"#, &text[1..]),
        _ if text.parse::<f64>().is_ok() => format!("<c><v>{text}</v></c>"),
        _ => format!(r#"<c t="inlineStr"><is><t>{}</t></is></c>"#, text.replace('_', ",")),
    };
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: String| {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    };
    let (mut names, mut links) = (String::new(), String::new());
    for (at, (name, table)) in sheets.iter().enumerate() {
        let row =
            |line: &str| format!("<row>{}</row>", String::from_iter(line.split(',').map(cell)));
        let rows = String::from_iter(table.lines().map(row));
        add(
            &format!("xl/worksheets/{at}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        );
        names += &format!(r#"<sheet name="{name}" r:id="s{at}"/>"#);
        links += &format!(
            r#"<Relationship Id="s{at}" Type="{OFFICE}/worksheet" Target="worksheets/{at}.xml"/>"#
        );
    }
    add(
        "xl/workbook.xml",
        format!(r#"<workbook xmlns:r="{OFFICE}"><sheets>{names}</sheets></workbook>"#),
    );
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    let root = format!(
        r#"<Relationship Id="w" Type="{OFFICE}/officeDocument" Target="xl/workbook.xml"/>"#
    );
    add("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
    let styles = r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>"#;
    add("xl/styles.xml", format!("<styleSheet>{styles}</styleSheet>"));
    archive.finish().unwrap().into_inner()
}

#[test]
fn compressed_text_is_read_unless_it_is_cut_short() {
    let scratch = Scratch::new();
    let (header, rows) = SALES.split_at(SALES.find('0').unwrap());
    scratch.write("t.csv.gz", [gzip(header), gzip(rows)].concat());
    assert_is_sales(&scratch, "t.csv.gz");
    let packed = zstd::encode_all(SALES.as_bytes(), 1).unwrap();
    scratch.write("t.csv.zst", &packed);
    assert_is_sales(&scratch, "t.csv.zst");

    for bytes in [gzip(SALES), packed] {
        scratch.write("cut", &bytes[..bytes.len() - 4]);
        assert_untrainable(&scratch, "cut", "compressed");
    }
}

#[test]
fn aligned_columns_and_single_quotes_are_read() {
    let scratch = Scratch::new();
    let aligned = "\
size  town   sold   price  y
 0.5  York   true   -1.25  1
  NA  Leeds  false   20.1  2
 2.5  NA     true       3  9
";
    scratch.write("t.txt", aligned);
    assert_is_sales(&scratch, "t.txt");
    scratch.write("t.csv", SALES.replace("York", "'York'").replace("town", "'town'"));
    assert_is_sales(&scratch, "t.csv");
    let kept = train(&scratch, "t.csv --target y --quote double");
    assert_eq!(kept.features[1].name, "'town'");
}

#[test]
fn an_arff_file_is_refused_by_name() {
    let scratch = Scratch::new();
    scratch.write(
        "t.data",
        "% Sales\n@RELATION sales\n@attribute x real\n@attribute y real\n@data\n1,2\n",
    );
    assert_untrainable(&scratch, "t.data", "this is an ARFF file");
}

#[test]
fn a_workbook_is_read_below_its_title_and_with_its_dates() {
    let scratch = Scratch::new();
    let dated = SALES.lines().zip(["sold on", "@45000", "@45001.75", "@45009"]);
    let sheet = "Sales\n\n".to_owned()
        + &String::from_iter(dated.map(|(line, day)| format!("{line},{day}\n")));
    scratch.write("t.xlsx", workbook(&[("Empty", ""), ("Sales", &sheet)]));
    let days = SALES.lines().zip(["sold on", "2023-03-15", "2023-03-16 18:00", "2023-03-24"]);
    scratch.write("t.csv", String::from_iter(days.map(|(line, day)| format!("{line},{day}\n"))));
    assert_eq!(trained(&scratch, "t.xlsx"), trained(&scratch, "t.csv"));
}

#[test]
fn a_sheets_cells_are_kept_as_text() {
    let scratch = fitted(STEPS);
    scratch.write("t.xlsx", workbook(&[("Sheet", "id,x,n\nA-007,1,12\n,4,0.5\n")]));
    let printed = scratch.treeforge("predict model.json t.xlsx --keep id,n").succeeds();
    assert_eq!(printed.stdout, "y,id,n\n0.0,A-007,12\n12.0,,0.5\n");
}

#[test]
fn text_in_a_sheet_does_not_change_its_numbers() {
    let scratch = Scratch::new();
    scratch.write("t.xlsx", workbook(&[("Sheet", "x,typed,y\n1.234,1_5,1\n2.345,2_5,2\n")]));
    let ranges = Vec::from_iter(trained(&scratch, "t.xlsx").features.iter().map(|f| f.range));
    assert_eq!(ranges, [Some([1.234, 2.345]), Some([1.5, 2.5])]);
    scratch.write("t.xlsx", workbook(&[("Sheet", "\n\nx,typed,y\n0.5,1_234,1\n")]));
    assert_untrainable(&scratch, "t.xlsx", "line 4, column 2 (\"typed\"): \"1,234\" is ambiguous");
}

#[test]
fn the_sheet_with_the_wanted_columns_is_found() {
    let scratch = Scratch::new();
    scratch.write("t.xlsx", workbook(&[("Read me", "size,in square metres\n"), ("Sales", SALES)]));
    assert_is_sales(&scratch, "t.xlsx");
}

#[test]
fn one_of_several_sheets_must_be_chosen() {
    let scratch = Scratch::new();
    let bytes = workbook(&[("Notes", "a,y\n1,2\n"), ("Sales", SALES)]);
    scratch.write("t.xlsx", &bytes);
    assert_untrainable(&scratch, "t.xlsx", "several sheets: \"Notes\", \"Sales\"");
    for sheet in ["sales", "2"] {
        assert_eq!(
            train(&scratch, &format!("t.xlsx --target y --sheet {sheet}")).features.len(),
            4
        );
    }
    scratch.write("cut.xlsx", &bytes[..bytes.len() / 2]);
    assert_untrainable(&scratch, "cut.xlsx", "not a workbook that can be read");
}

#[test]
fn a_sheets_kept_dates_have_one_form_in_each_column() {
    let scratch = fitted(STEPS);
    scratch
        .write("t.xlsx", workbook(&[("Sheet", "x,day,at\n1,@45000,@45000\n4,@45001,@45001.75\n")]));
    let printed = scratch.treeforge("predict model.json t.xlsx --keep day,at").succeeds();
    let expected =
        "y,day,at\n0.0,2023-03-15,2023-03-15 00:00:00\n12.0,2023-03-16,2023-03-16 18:00:00\n";
    assert_eq!(printed.stdout, expected);
}

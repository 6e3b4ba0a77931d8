//! `--keep`, on `predict` and `explain`. `tables/` has the other kinds of file.

use super::*;

fn run(scratch: &Scratch, command: &str, table: impl AsRef<[u8]>, flags: &str) -> String {
    scratch.write("new.csv", table);
    scratch.treeforge(&format!("{command} model.json new.csv {flags}")).succeeds().stdout
}

#[test]
fn kept_cells_follow_the_prediction_as_they_were_written() {
    let scratch = fitted(STEPS);
    let table = "id;x;note\n007;1,0;\"a, \"\"b\"\"\nc\"\n1e3;4;NA\n-1,50;;\n;2; =1+1\n";
    let expected =
        "y,note,id\n0.0,\"a, \"\"b\"\"\nc\",007\n12.0,NA,1e3\n12.0,,\"-1,50\"\n2.0,' =1+1,\n";
    assert_eq!(run(&scratch, "predict", table, "--keep note,1"), expected);
    assert_eq!(run(&scratch, "predict", "x,id\n", "--keep id"), "y,id\n");
    assert_fails(&scratch, "predict model.json new.csv --keep ids", 1, &["no column \"ids\""]);
}

#[test]
fn a_name_that_is_taken_gets_a_suffix() {
    let scratch = fitted(STEPS);
    let table = "x,y,y_input,row\n1,a,b,c\n";
    let predicted = run(&scratch, "predict", table, "--keep y,y_input --keep x");
    assert_eq!(predicted, "y,y_input_input,y_input,x\n0.0,a,b,1\n");
    let explained = run(&scratch, "explain", table, "--keep row,x");
    assert_mentions(&explained, &["row,score,x,expected,raw,row_input,x_input\n1,y,", ",c,1\n"]);
}

#[test]
fn every_line_of_a_long_table_has_its_own_rows_cells() {
    let scratch = fitted("x,y\n0,a\n1,b\n2,c\n");
    let rows = String::from_iter((1..=9000).map(|row| format!("{row:06},{}\n", row % 3)));
    let table = format!("id,x\n{rows}");
    let explained = run(&scratch, "explain", &table, "--keep id --threads 2");
    assert_eq!(explained.lines().count(), 1 + 3 * 9000);
    for line in explained.lines().skip(1) {
        let (row, id) = (line.split(',').next().unwrap(), line.rsplit(',').next().unwrap());
        assert_eq!(format!("{row:0>6}"), id);
    }
    let expected = (1..=9000).map(|row| format!("{},{row:06}", ["a", "b", "c"][row % 3]));
    assert!(run(&scratch, "predict", &table, "--keep id").lines().skip(1).eq(expected));
    assert_mentions(&run(&scratch, "explain", &table, "--keep id --row 7"), &["\nid = 000007\n"]);
}

#[test]
fn text_in_another_encoding_is_never_mangled() {
    let (scratch, table) = (fitted(STEPS), b"x,town\n1,K\xf6ln\n");
    let printed = run(&scratch, "predict", table, "--keep town --encoding windows-1252");
    assert_eq!(printed, "y,town\n0.0,Köln\n");
    assert_fails(&scratch, "predict model.json new.csv --keep town", 1, &["line 2", "--encoding"]);
}

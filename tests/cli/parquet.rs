use std::sync::Arc;

use ::parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use ::parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use ::parquet::schema::parser::parse_message_type;

use super::*;

const SCHEMA: &str = "message table {
    optional double size;
    optional binary town (STRING);
    required boolean sold;
    required int32 price (DECIMAL(9, 2));
    required int32 day (DATE);
    required int64 y;
}";
const HEADER: &str = "size,town,sold,price,y\n";
const ROWS: &str = "0.5,York,true,-1.25,1\n,Leeds,false,20.1,2\n2.5,,true,3,9\n";

/// [`ROWS`] twice, as two row groups.
fn parquet_bytes() -> Vec<u8> {
    fn column<T: DataType>(
        group: &mut SerializedRowGroupWriter<Vec<u8>>,
        values: &[T::T],
        levels: Option<&[i16]>,
    ) {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<T>().write_batch(values, levels, None).unwrap();
        column.close().unwrap();
    }
    let schema = Arc::new(parse_message_type(SCHEMA).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    for _ in 0..2 {
        let mut group = file.next_row_group().unwrap();
        column::<DoubleType>(&mut group, &[0.5, 2.5], Some(&[1, 0, 1]));
        column::<ByteArrayType>(&mut group, &["York".into(), "Leeds".into()], Some(&[1, 1, 0]));
        column::<BoolType>(&mut group, &[true, false, true], None);
        column::<Int32Type>(&mut group, &[-125, 2010, 300], None);
        column::<Int32Type>(&mut group, &[1, 2, 3], None);
        column::<Int64Type>(&mut group, &[1, 2, 9], None);
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

#[test]
fn a_parquet_file_gives_the_csv_files_model_and_predictions() {
    let scratch = fitted(&[HEADER, ROWS, ROWS].concat());
    let file = scratch.write("t.data", parquet_bytes());
    let printed = scratch.treeforge("train t.data --target y --prune none -o -").succeeds();
    assert_eq!(printed.stdout, scratch.read("model.json"));
    assert_mentions(&printed.stderr, &["left out day: dates or times"]);

    let mut piped = scratch.treeforge("predict model.json -");
    let printed = piped.stdin(fs::File::open(file).unwrap()).succeeds();
    assert_eq!(printed.stdout, "y\n1.0\n2.0\n9.0\n1.0\n2.0\n9.0\n");
}

#[test]
fn a_damaged_parquet_file_is_an_error_and_never_a_crash() {
    let scratch = fitted(&[HEADER, ROWS].concat());
    let bytes = parquet_bytes();
    scratch.write("cut.parquet", &bytes[..bytes.len() / 2]);
    assert_fails(&scratch, "predict model.json cut.parquet", 1, &["cut.parquet: "]);

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let mut damaged = bytes.clone();
        damaged[random.usize(4..bytes.len())] = random.u8(..);
        scratch.write("bad.parquet", damaged);
        let ended = scratch.treeforge("predict model.json bad.parquet").output().unwrap();
        let stderr = String::from_utf8_lossy(&ended.stderr);
        assert!(
            matches!(ended.status.code(), Some(0 | 1)) && !stderr.contains("panicked"),
            "{stderr}"
        );
    }
}

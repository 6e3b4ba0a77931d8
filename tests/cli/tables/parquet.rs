//! Parquet files, and folders of them.

use std::sync::Arc;

use ::parquet::basic::Compression;
use ::parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type, Int96, Int96Type,
};
use ::parquet::file::metadata::{KeyValue, ParquetMetaDataReader, ParquetMetaDataWriter};
use ::parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use ::parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use ::parquet::schema::parser::parse_message_type;

use super::names::ALIKE;
use super::*;

/// A column's declaration in a schema, and its cells. `~` is a null.
type Column<'a> = (&'a str, &'a [&'a str]);

/// [`SALES`], with a column of binary values.
const COLUMNS: [Column; 6] = [
    ("double size", &["0.5", "~", "2.5"]),
    ("binary town (STRING)", &["York", "Leeds", "~"]),
    ("binary photo", &["1", "2", "3"]),
    ("boolean sold", &["true", "false", "true"]),
    ("int32 price (DECIMAL(9, 2))", &["-125", "2010", "300"]),
    ("int64 y", &["1", "2", "9"]),
];

/// A file with at most two rows in each row group.
fn parquet_with(columns: &[Column], properties: WriterPropertiesBuilder) -> Vec<u8> {
    fn write<T: DataType>(
        column: &mut SerializedColumnWriter,
        cells: &[&str],
        value: fn(&str) -> T::T,
    ) {
        let values = Vec::from_iter(cells.iter().copied().filter(|&cell| cell != "~").map(value));
        let levels = Vec::from_iter(cells.iter().map(|&cell| i16::from(cell != "~")));
        column.typed::<T>().write_batch(&values, Some(&levels), None).unwrap();
    }
    let fields = String::from_iter(columns.iter().map(|(field, _)| format!("optional {field};")));
    let schema = Arc::new(parse_message_type(&format!("message table {{ {fields} }}")).unwrap());
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties.build())).unwrap();
    for at in 0..columns[0].1.len().div_ceil(2) {
        let mut group = file.next_row_group().unwrap();
        for (field, cells) in columns {
            let (mut column, cells) =
                (group.next_column().unwrap().unwrap(), cells.chunks(2).nth(at).unwrap());
            match field.split(' ').next().unwrap() {
                "double" => write::<DoubleType>(&mut column, cells, |x| x.parse().unwrap()),
                "int32" => write::<Int32Type>(&mut column, cells, |x| x.parse().unwrap()),
                "int64" => write::<Int64Type>(&mut column, cells, |x| x.parse().unwrap()),
                "int96" => write::<Int96Type>(&mut column, cells, |words| {
                    Int96::from(Vec::from_iter(words.split(' ').map(|x| x.parse::<u32>().unwrap())))
                }),
                "boolean" => write::<BoolType>(&mut column, cells, |x| x.parse().unwrap()),
                _ => write::<ByteArrayType>(&mut column, cells, |x| x.into()),
            }
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

fn parquet(columns: &[Column]) -> Vec<u8> {
    parquet_with(columns, WriterProperties::builder())
}

/// One row of [`COLUMNS`].
fn sale(row: usize) -> Vec<Column<'static>> {
    COLUMNS.iter().map(|&(field, cells)| (field, &cells[row..=row])).collect()
}

#[test]
fn every_compression_gives_the_csv_files_model_and_predictions() {
    let scratch = Scratch::new();
    for name in ["uncompressed", "snappy", "gzip(6)", "zstd(1)", "lz4", "lz4_raw", "brotli(1)"] {
        let compression: Compression = name.parse().unwrap();
        scratch.write(
            "t.data",
            parquet_with(&COLUMNS, WriterProperties::builder().set_compression(compression)),
        );
        assert_is_sales(&scratch, "t.data");
    }
    let mut piped = scratch.treeforge("predict model.json -");
    let printed = piped.stdin(fs::File::open(scratch.path("t.data")).unwrap()).succeeds();
    assert_eq!(printed.stdout, "y\n1.0\n2.0\n9.0\n");
}

#[test]
fn a_column_that_cannot_be_read_keeps_its_position() {
    let scratch = Scratch::new();
    scratch.write("t.data", parquet(&COLUMNS));
    let printed = scratch.treeforge("train t.data --target 6 --ignore 4 -o model.json").succeeds();
    assert_mentions(&printed.stderr, &["photo: binary values", "y (numbers)", "size, price"]);
    let chosen = "train t.data --target y --features photo -o -";
    assert_fails(&scratch, chosen, 1, &["column 3 (\"photo\") holds binary values"]);
}

#[test]
fn dates_and_times_in_every_unit_give_the_csv_files_model() {
    let days = ["1969-12-31", "", "2021-03-04"];
    let stamps = ["1969-12-31 23:59:59", "", "2021-03-04 00:00:01"];
    let in_utc = ["1969-12-31T23:59:59Z", "", "2021-03-04T00:00:01Z"];
    let times = ["00:00", "", "17:30:05"];
    let cases = [
        ("int32 x (DATE)", ["-1", "~", "18690"], days),
        ("int64 x (TIMESTAMP(MILLIS, false))", ["-1", "~", "1614816001999"], stamps),
        ("int64 x (TIMESTAMP(MICROS, true))", ["-1", "~", "1614816001999999"], in_utc),
        ("int64 x (TIMESTAMP(NANOS, false))", ["-1", "~", "1614816001999999999"], stamps),
        ("int64 x (TIMESTAMP_MILLIS)", ["-1", "~", "1614816001000"], in_utc),
        ("int96 x", ["2437872639 20116 2440587", "~", "1000000000 0 2459278"], stamps),
        ("int32 x (TIME(MILLIS, false))", ["0", "~", "63005999"], times),
        ("int64 x (TIME(MICROS, true))", ["0", "~", "63005000000"], times),
        ("int64 x (TIME(NANOS, false))", ["0", "~", "63005999999999"], times),
    ];
    let scratch = Scratch::new();
    for (field, cells, [first, second, third]) in cases {
        scratch.write("t.data", parquet(&[(field, &cells), COLUMNS[5]]));
        scratch.write("t.csv", format!("x,y\n{first},1\n{second},2\n{third},9\n"));
        assert_eq!(trained(&scratch, "t.data"), trained(&scratch, "t.csv"), "{field}");
        assert_eq!(predicted(&scratch, "t.data"), "y\n1.0\n2.0\n9.0\n");
    }
}

#[test]
fn only_null_is_missing() {
    let scratch = Scratch::new();
    save(&scratch, code_teller(&ALIKE));
    scratch.write("t.data", parquet(&[("binary c (STRING)", &[&ALIKE[..], &["~"]].concat())]));
    assert_eq!(
        predicted_numbers(&scratch, "t.data"),
        [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, -1.0]
    );

    let (cells, ys) = (["", "NA", "null", "~"], ["1", "2", "3", "4"]);
    scratch.write("t.data", parquet(&[("binary c (STRING)", &cells), ("int64 y", &ys)]));
    assert_eq!(trained(&scratch, "t.data").features[0].categories, ["", "NA", "null"]);
    assert_eq!(predicted_numbers(&scratch, "t.data"), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(train(&scratch, "t.data --target y --na NA").features[0].categories, ["", "null"]);

    save(&scratch, code_teller(&["a"]));
    assert_eq!(json(&scratch, "eval model.json t.data --json")["unseen_categories"]["c"], 3);
    save(&scratch, code_teller(&["NaN", "1"]));
    scratch.write("t.data", parquet(&[("double c", &["~", "1"])]));
    assert_eq!(predicted_numbers(&scratch, "t.data"), [-1.0, 1.0]);
}

#[test]
fn a_data_frames_index_is_left_out_unless_it_is_asked_for() {
    let scratch = Scratch::new();
    for index in ["__null_dask_index__", "customer"] {
        let pandas = KeyValue::new("pandas".into(), format!(r#"{{"index_columns": ["{index}"]}}"#));
        let field = format!("int64 {index}");
        let columns = [&COLUMNS[..], &[(&field, &["0", "1", "0"])]].concat();
        scratch.write(
            "t.data",
            parquet_with(
                &columns,
                WriterProperties::builder().set_key_value_metadata(Some(vec![pandas])),
            ),
        );
        assert_is_sales(&scratch, "t.data");
    }
    assert_eq!(
        train(&scratch, "t.data --target y --features customer").features[0].name,
        "customer"
    );
}

#[test]
fn decimal_labels_are_named_as_numbers() {
    let scratch = Scratch::new();
    let x = ("double x", &["1", "2"][..]);
    for (field, cells) in
        [("int32 y (DECIMAL(1, 0))", ["0", "1"]), ("int64 y (DECIMAL(18, 2))", ["0", "100"])]
    {
        scratch.write("t.data", parquet(&[x, (field, &cells)]));
        assert_eq!(trained(&scratch, "t.data").targets[0].classes, ["0", "1"]);
        assert_eq!(
            train(&scratch, "t.data --target y --task classification").targets[0].classes,
            ["0", "1"]
        );
    }
    let long = ["9007199254740992", "9007199254740993"];
    scratch.write("t.data", parquet(&[x, ("int64 y (DECIMAL(18, 0))", &long)]));
    assert_eq!(train(&scratch, "t.data --target y --task classification").targets[0].classes, long);
}

#[test]
fn a_dictionary_page_may_be_said_to_lie_at_offset_zero() {
    let scratch = Scratch::new();
    let mut bytes = parquet(&COLUMNS);
    let file = fs::File::open(scratch.write("t.data", &bytes)).unwrap();
    let mut metadata = ParquetMetaDataReader::new().parse_and_finish(&file).unwrap().into_builder();
    let mut groups = metadata.take_row_groups();
    for chunk in groups.iter_mut().flat_map(|group| group.columns_mut()) {
        let builder =
            chunk.clone().into_builder().set_data_page_offset(chunk.byte_range().0 as i64);
        *chunk = builder.set_dictionary_page_offset(Some(0)).build().unwrap();
    }
    // A reader takes the last footer.
    ParquetMetaDataWriter::new(&mut bytes, &metadata.set_row_groups(groups).build())
        .finish()
        .unwrap();
    scratch.write("t.data", bytes);
    assert_is_sales(&scratch, "t.data");
}

#[test]
fn a_folder_of_parts_is_read_in_the_order_of_their_numbers() {
    let scratch = Scratch::new();
    scratch.write("t/part.1.parquet", parquet(&sale(0)));
    scratch.write("t/part.2.parquet", parquet(&Vec::from_iter(sale(1).into_iter().rev())));
    // A writer that sees only nulls cannot tell that the column holds text.
    let mut last = sale(2);
    last[1].0 = "int32 town";
    scratch.write("t/part.10.parquet", parquet(&last));
    scratch.write("t/_SUCCESS", "");
    scratch.write("t/.part.1.parquet.crc", "");
    assert_is_sales(&scratch, "t");

    scratch.write("t/part.11.parquet", parquet(&sale(0)[1..]));
    assert_untrainable(
        &scratch,
        "t",
        "part.11.parquet: this part and the first differ in the column \"size\"",
    );
    scratch.write("empty/_SUCCESS", "");
    assert_untrainable(&scratch, "empty", "holds no Parquet files");
}

#[test]
fn partitions_give_their_columns() {
    let scratch = Scratch::new();
    for (folder, y) in [
        ("c=New%20York/n=2", "3"),
        ("c=New%20York/n=10", "4"),
        ("c=__HIVE_DEFAULT_PARTITION__/n=2", "5"),
    ] {
        scratch.write(&format!("t/{folder}/0.parquet"), parquet(&[("int64 y", &[y])]));
    }
    let model = trained(&scratch, "t");
    assert_eq!(model.features[0].categories, ["New York"]);
    assert_eq!(model.features[1].range, Some([2.0, 10.0]));
    assert_eq!(predicted_numbers(&scratch, "t"), [3.0, 4.0, 5.0]);
}

#[test]
fn a_damaged_parquet_file_is_an_error_and_never_a_crash() {
    let scratch = fitted(SALES);
    let bytes = parquet(&COLUMNS);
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

#[test]
fn kept_cells_lose_no_digit() {
    let scratch = fitted(STEPS);
    let columns: [Column; 5] = [
        ("double x", &["1", "2", "4"]),
        ("int32 day (DATE)", &["1", "19000", "~"]),
        ("binary code (STRING)", &["007", "~", "NA"]),
        ("int64 id", &["9007199254740993", "~", "12"]),
        ("boolean sold", &["true", "false", "~"]),
    ];
    scratch.write("t.parquet", parquet(&columns));
    let printed =
        scratch.treeforge("predict model.json t.parquet --keep code,id,sold,day").succeeds();
    let expected = "y,code,id,sold,day\n0.0,007,9007199254740993,true,1970-01-02\n\
        2.0,,,false,2022-01-08\n12.0,NA,12,,\n";
    assert_eq!(printed.stdout, expected);
}

#[test]
fn a_kept_midnight_has_its_time_beside_other_times() {
    let scratch = fitted(STEPS);
    let columns: [Column; 2] = [
        ("double x", &["1", "2", "4"]),
        ("int64 at (TIMESTAMP(MILLIS,false))", &["86400000", "90000000", "~"]),
    ];
    scratch.write("t.parquet", parquet(&columns));
    let printed = scratch.treeforge("predict model.json t.parquet --keep at").succeeds();
    assert_eq!(printed.stdout, "y,at\n0.0,1970-01-02 00:00:00\n2.0,1970-01-02 01:00:00\n12.0,\n");
}

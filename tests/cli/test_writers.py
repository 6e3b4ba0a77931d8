"""However pandas, pyarrow and Dask save one table, it trains the same model."""

import csv
import decimal
import subprocess
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

DATA = Path(__file__).parents[2] / "data"
HOUSES = pd.read_csv(DATA / "houses.csv", nrows=300)
HOUSES["garden"] = HOUSES["garden"] == "yes"


def train(path):
    command = ["treeforge", "train", path, "--target", "price", "--prune", "none", "-o", "-"]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "houses.csv"
    HOUSES.to_csv(path, index=False)
    return train(path)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"index_label": False, "quoting": csv.QUOTE_NONNUMERIC},
        {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "lineterminator": "\r\n"},
        {"sep": "\t", "encoding": "utf-16", "na_rep": "NULL"},
        {"decimal": ",", "quoting": csv.QUOTE_ALL},
        {"quotechar": "'", "quoting": csv.QUOTE_NONNUMERIC},
        {"sep": " "},
        {"compression": "gzip"},
    ],
)
def test_csv(options, clean, tmp_path):
    HOUSES.to_csv(tmp_path / "t.csv", **options)
    assert train(tmp_path / "t.csv") == clean


@pytest.mark.parametrize("compression", ["none", "snappy", "zstd", "gzip", "lz4", "brotli"])
@pytest.mark.parametrize("page_version", ["1.0", "2.0"])
def test_parquet_compression(compression, page_version, clean, tmp_path):
    options = {"compression": compression, "data_page_version": page_version, "row_group_size": 70}
    pq.write_table(pa.Table.from_pandas(HOUSES), tmp_path / "t.parquet", **options)
    assert train(tmp_path / "t.parquet") == clean


def test_parquet_types(clean, tmp_path):
    houses = HOUSES.astype(
        {"area_m2": "float32", "rooms": "float16", "age_years": "UInt8", "district": "category"}
    )
    houses["distance_km"] = [decimal.Decimal(str(x)) for x in houses["distance_km"]]
    houses["photos"] = [[1, 2]] * len(houses)
    houses["nothing"] = None
    houses.index = [row**2 for row in range(len(houses))]
    houses.to_parquet(tmp_path / "t.parquet")
    assert train(tmp_path / "t.parquet") == clean


def test_workbook(clean, tmp_path):
    HOUSES.to_excel(tmp_path / "t.xlsx", startrow=2, startcol=1)
    assert train(tmp_path / "t.xlsx") == clean


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Berlin", "-03:30"])
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_timestamps_agree_in_csv_and_parquet(zone, unit, tmp_path):
    listed = pd.date_range("2024-01-01", periods=len(HOUSES), freq="31h", tz=zone, unit=unit)
    houses = HOUSES.assign(listed=listed)
    houses.to_csv(tmp_path / "t.csv", index=False)
    houses.to_parquet(tmp_path / "t.parquet")
    assert train(tmp_path / "t.parquet") == train(tmp_path / "t.csv")


def test_dates_agree_in_csv_and_workbooks(tmp_path):
    listed = pd.date_range("2024-01-01", periods=len(HOUSES), freq="1871min")
    houses = HOUSES.assign(listed=listed, day=listed.date)
    houses.to_csv(tmp_path / "t.csv", index=False)
    houses.to_excel(tmp_path / "t.xlsx", index=False)
    assert train(tmp_path / "t.xlsx") == train(tmp_path / "t.csv")


def test_dask_folder(clean, tmp_path):
    dd.from_pandas(HOUSES, npartitions=12).to_parquet(tmp_path / "parts")
    assert train(tmp_path / "parts") == clean

"""The example service and the example page give the numbers of `predict` and `explain`."""

import csv
import io
import json
import shutil
import socket
import subprocess
import threading
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
LOOPBACK = "127.0.0.1"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
FLAT = {
    "area_m2": 80,
    "rooms": 3,
    "age_years": 10,
    "distance_km": 2.3,
    "district": "centre",
    "garden": "no",
}
HOUSES = [
    FLAT,
    {**FLAT, "area_m2": 153.7, "age_years": None, "district": " SUBURB", "garden": "yes"},
    {**FLAT, "district": "Zürich"},
]


def treeforge(command, house, *options):
    """The numbers that a command prints for one house, by column."""
    table = io.StringIO()
    csv.writer(table).writerows([house.keys(), house.values()])
    model = ROOT / "examples" / "service" / "models" / "houses.json"
    arguments = [ROOT / "target" / "debug" / "treeforge", command, model, "-", *options]
    result = subprocess.run(
        arguments, input=table.getvalue(), capture_output=True, text=True, check=True
    )
    [row] = csv.DictReader(io.StringIO(result.stdout))
    return {column: float(cell) for column, cell in row.items() if column != "score"}


@pytest.fixture(scope="module")
def post():
    with socket.create_server((LOOPBACK, 0)) as spare:
        port = spare.getsockname()[1]
    command = [ROOT / "target" / "debug" / "example-service", f"{LOOPBACK}:{port}"]

    def send(body, path="/score"):
        connection = HTTPConnection(LOOPBACK, port, timeout=30)
        connection.request("POST", path, body)
        with connection.getresponse() as response:
            return response.status, json.load(response)

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            assert service.stdout.readline() == f"listening on http://{LOOPBACK}:{port}\n"
            yield send
        finally:
            service.terminate()


@pytest.mark.parametrize("house", HOUSES)
def test_the_service_gives_a_price_with_its_reasons(post, house):
    status, answer = post(json.dumps({"id": "a-17", **house}))
    assert status == 200, answer
    predicted = treeforge("predict", house, "--interval", "0.9")
    assert [answer["price"], *answer["interval"]] == list(predicted.values())
    assert answer["in_training_range"] == (house["district"] != "Zürich")

    explained = treeforge("explain", house)
    assert answer["expected"] == explained["expected"]
    names = sorted(house, key=lambda name: -abs(explained[name]))
    assert answer["reasons"] == [{"feature": n, "contribution": explained[n]} for n in names]


@pytest.mark.parametrize(
    ("body", "path", "status", "message"),
    [
        (json.dumps(FLAT).replace("age_years", "age_yaers"), "/score", 400, '"age_yaers"'),
        (json.dumps({**FLAT, "rooms": "many"}), "/score", 400, 'a number for "rooms"'),
        (json.dumps(FLAT)[:-1], "/score", 400, "EOF"),
        (json.dumps(FLAT) + " " * 70_000, "/score", 413, "up to 65536 bytes"),
        (json.dumps(FLAT), "/", 404, "/score"),
    ],
    ids=["misspelt", "word", "cut", "long", "path"],
)
def test_the_service_says_what_is_wrong_with_a_request(post, body, path, status, message):
    found, answer = post(body, path)
    assert found == status
    assert message in answer["error"]


@pytest.fixture
def site(tmp_path):
    module = ROOT / "target" / "wasm32-unknown-unknown" / "release" / "example_wasm.wasm"
    shutil.copy(module, tmp_path / "houses.wasm")
    shutil.copy(ROOT / "examples" / "wasm" / "index.html", tmp_path)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer((LOOPBACK, 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://{LOOPBACK}:{server.server_port}/"
        server.shutdown()


def test_the_page_runs_the_model(site):
    chromium = shutil.which("chromium")
    assert chromium, "this check needs chromium on PATH"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        faults = []
        for kind in ["console", "pageerror"]:
            page.on(kind, lambda event: faults.append(event))
        page.goto(site)
        price = page.locator("#price")
        expect(price).not_to_be_empty(timeout=30_000)
        for house in HOUSES:
            for name, value in house.items():
                field = page.locator(f"[name={name}]")
                enter = field.select_option if name == "garden" else field.fill
                enter("" if value is None else str(value))
            assert float(price.get_attribute("title")) == treeforge("predict", house)["price"]
            explained = treeforge("explain", house)
            for name in house:
                shown = page.locator(f"[name={name}] + output").get_attribute("title")
                assert float(shown) == explained[name]
        assert faults == []

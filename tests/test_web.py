import hashlib
import io
import json

import pandas as pd
import pytest
import requests

from support import run, serving
from trisense.web.app import LIMITS, create_app


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log"


@pytest.fixture(scope="module")
def url(small, log):
    with serving(log, "--release", small.path) as address:
        yield address


def test_http_answers_as_the_command_line_does(small, url):
    lines = ["NP_000537.3 R175H", "KRAS G12D", "21-31659783-C-T", "nonsense"]
    expected = json.loads(run("lookup", "--release", small.path, "--format", "json", *lines).stdout)
    assert requests.get(f"{url}/api/v1/proteins/NP_000537.3/R175H").json() == expected[0]
    assert requests.get(f"{url}/api/v1/lookup", {"variant": lines}).json()["results"] == expected
    assert (
        requests.post(f"{url}/api/v1/lookup", json={"variants": lines}).json()["results"]
        == expected
    )


def test_a_point_of_two_isoforms_names_the_other(url):
    result = requests.get(f"{url}/api/v1/proteins/BRAF/G6D").json()
    assert result["refseq_protein"] == "NP_004324.2"
    assert "NP_001361187.1" in result["comments"]


def test_ranges(small, url):
    answer = requests.get(f"{url}/api/v1/proteins/TP53?start=1&end=300").json()
    assert not answer["truncated"]
    assert answer["results"][0]["score"] is None
    assert [r["score"] for r in answer["results"][19:]] == list(
        small.protein("TP53", start=2, end=300).score
    )
    region = requests.get(f"{url}/api/v1/regions/chr21:31659783-31659783").json()["results"]
    assert [row["protein_variation"] for row in region] == ["A5D", "A5G", "A5V"]


@pytest.mark.parametrize("path", ["proteins/SOD1?start={}", "regions/MT:{}-9300"])
def test_pages_add_up_to_the_whole(small, monkeypatch, path):
    client = create_app(small).test_client()
    whole = client.get("/api/v1/" + path.format(1)).json
    monkeypatch.setitem(LIMITS, "range_residues", 50)
    monkeypatch.setitem(LIMITS, "region_coding_bases", 101)
    rows, start, pages = [], 1, 0
    while start:
        page = client.get("/api/v1/" + path.format(start)).json
        assert page["truncated"] == bool(page["next_start"])
        rows, start, pages = rows + page["results"], page["next_start"], pages + 1
    assert pages > 3
    assert rows == whole["results"]


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/api/v1/proteins/NOSUCH/A5V", 404, "NOSUCH"),
        ("/api/v1/proteins/SOD1/hello", 400, "notation"),
        ("/api/v1/proteins/BRCA1", 404, "chosen"),
        ("/api/v1/proteins/SOD1?start=x", 400, "start"),
        ("/api/v1/proteins/SOD1?start=9&end=2", 400, "start"),
        ("/api/v1/regions/chr21", 400, "written"),
        ("/api/v1/regions/21:1-2?assembly=GRCh37", 400, "GRCh38"),
        ("/api/v1/lookup", 400, "variant"),
        ("/downloads/index/calls.u32", 404, "no such file"),
        ("/nothing", 404, "not found"),
    ],
)
def test_errors_have_one_shape(url, path, status, message):
    response = requests.get(url + path)
    assert response.status_code == response.json()["error"]["status"] == status
    assert message in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"json": {"variants": "SOD1 A5V"}}, 400),
        ({"json": ["SOD1 A5V"]}, 400),
        ({"json": {"variants": ["x"], "assembly": 37}}, 400),
        ({"data": "{", "headers": {"Content-Type": "application/json"}}, 400),
        ({"data": '{"variants": []}'}, 415),
        ({"json": {"variants": ["x"] * (LIMITS["batch_variants"] + 1)}}, 413),
    ],
)
def test_bad_batches(url, options, status):
    assert requests.post(f"{url}/api/v1/lookup", **options).json()["error"]["status"] == status


def test_a_body_may_come_in_chunks(url):
    chunks = iter([b'{"variants": ', b'["SOD1 p.A5V"]}'])
    answer = requests.post(
        f"{url}/api/v1/lookup", chunks, headers={"Content-Type": "application/json"}
    )
    assert answer.json()["results"][0]["status"] == "ok"


def test_a_huge_body_is_refused_however_it_comes(small, monkeypatch):
    monkeypatch.setitem(LIMITS, "body_bytes", 100)
    client, body = create_app(small).test_client(), json.dumps({"variants": ["x"] * 50})
    chunked = {
        "headers": {"Transfer-Encoding": "chunked"},
        "environ_overrides": {"wsgi.input_terminated": True},
    }
    for options in ({}, chunked):
        response = client.post(
            "/api/v1/lookup", data=body, content_type="application/json", **options
        )
        assert response.status_code == 413


def test_downloads(small, url):
    assert requests.get(f"{url}/api/v1/release").json()["counts"] == small.manifest["counts"]
    files = requests.get(f"{url}/downloads/").json()["files"]
    file = next(file for file in files if "chrom=21" in file["path"])
    content = requests.get(url + file["url"]).content
    assert hashlib.sha256(content).hexdigest() == file["sha256"]
    assert "SOD1" in set(pd.read_parquet(io.BytesIO(content)).gene)
    part = requests.get(url + file["url"], headers={"Range": "bytes=10-99"})
    assert (part.status_code, part.content) == (206, content[10:100])


def test_the_home_page_s_examples_work(url):
    assert [
        requests.get(example).status_code for example in requests.get(url).json()["examples"]
    ] == [200] * 6


def test_a_local_server_answers_only_to_local_names(url):
    assert requests.get(url, headers={"Host": "localhost:8000"}).ok
    assert requests.get(url, headers={"Host": "elsewhere.example"}).status_code == 400


def test_a_busy_port_is_named(small, url):
    port = url.rpartition(":")[2]
    assert (
        port in run("serve", "--release", small.path, "--port", port, fails=True, timeout=60).stderr
    )


def test_variants_stay_out_of_logs(small, url, log, monkeypatch, caplog):
    assert requests.get(f"{url}/api/v1/proteins/TP53/R248Q").headers["Cache-Control"] == "no-store"
    assert "Serving on" in log.read_text()
    assert "R248Q" not in log.read_text()

    monkeypatch.setattr(small, "lookup_columns", lambda lines: {}[lines[0]])
    assert create_app(small).test_client().get("/api/v1/proteins/TP53/R248Q").status_code == 500
    assert "KeyError" in caplog.text
    assert "R248Q" not in caplog.text


def test_serve_builds_a_release_first(home, made_up_sources, tmp_path):
    with serving(tmp_path / "log", "--sources", made_up_sources) as address:
        assert requests.get(f"{address}/api/v1/proteins/MT-ND1/A52T").json()["status"] == "ok"
    assert (home / "releases" / "current").exists()

"""The manual's examples and tables, against the product."""

import re
import shlex

import pytest

from support import ROOT, run
from trisense.web.app import create_app
from trisense_build import packaged

PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def blocks(language):
    return [
        code
        for text in PAGES.values()
        for code in re.findall(rf"```{language}\n(.*?)```", text, re.S)
    ]


def test_every_example_of_a_notation_is_answered(small):
    table = PAGES["lookups.md"].split("## Notations")[1].split("A gene's previous")[0]
    examples = re.findall(r"`([^`]+)`", table)
    assert len(examples) > 15
    assert set(small.lookup(examples).status) == {"ok"}


def test_the_code_examples_run(small, monkeypatch, tmp_path):
    monkeypatch.setenv("TRISENSE_RELEASE", str(small.path))
    for code in blocks("python"):
        exec(code, {})
    assert all(len(small.sql(query)) for query in blocks("sql"))
    lines = [line for code in blocks("sh") for line in code.splitlines()]
    commands = [line for line in lines if re.match(r'trisense (lookup|sql) "', line)]
    assert len(commands) > 3
    for line in commands:
        assert "invalid" not in run(*shlex.split(line, comments=True)[1:], cwd=tmp_path).stdout


def test_the_endpoints_answer(small):
    client = create_app(small).test_client()
    paths = re.findall(r"`GET (\S+)`", PAGES["api.md"])
    assert [client.get(path).status_code for path in paths] == [200] * 6


@pytest.mark.parametrize("table", ["predictions", "sites", "proteins", "genes", "snvs", "excluded"])
def test_every_column_is_described(small, table):
    assert [c for c in small.sql(f"FROM {table} LIMIT 0") if f"`{c}`" not in PAGES["sql.md"]] == []


def test_the_packaged_data_keeps_its_budget():
    sizes = [path.stat().st_size for path in packaged.STARTER.parent.rglob("*")]
    assert sum(sizes) < 90e6
    assert max(sizes) < 25e6

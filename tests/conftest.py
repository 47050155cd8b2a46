"""Real releases for the tests: a small one, a made-up one, and the whole proteome."""

import os
import shutil
import socket
from pathlib import Path

import pytest

import trisense
from made_up import write_reference
from support import SHARED, STARTER_GENES, run


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")
    parser.addoption(
        "--whole-release", help="Use this release of ../shared/sources, not a new one."
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"Skipped: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """No test reads the user's data folder, and downloads go to a port that refuses them."""
    with pytest.MonkeyPatch.context() as patch, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in [name for name in os.environ if name.startswith("TRISENSE_")]:
            patch.delenv(name)
        patch.setenv("TRISENSE_HOME", str(tmp_path_factory.mktemp("home")))
        for name in ("TRISENSE_MANE_URL", "TRISENSE_CHAIN_URL"):
            patch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}/")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRISENSE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("../shared, with the sources and benchmarks, is absent")
    return SHARED


@pytest.fixture(scope="session")
def bcftools():
    return shutil.which("bcftools") or pytest.skip("bcftools is not installed")


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    out = tmp_path_factory.mktemp("small") / "release"
    run("build", "--offline", "--genes", ",".join(STARTER_GENES), "--out", out)
    return trisense.open(out)


@pytest.fixture(scope="session")
def made_up_sources(tmp_path_factory):
    return write_reference(tmp_path_factory.mktemp("made_up_sources"))


@pytest.fixture(scope="session")
def made_up(tmp_path_factory, made_up_sources):
    out = tmp_path_factory.mktemp("made_up") / "release"
    run("build", "--sources", made_up_sources, "--out", out)
    return trisense.open(out)


@pytest.fixture(scope="session")
def whole(tmp_path_factory, shared, request):
    if ready := request.config.getoption("--whole-release"):
        yield trisense.open(Path(ready))
        return
    out = tmp_path_factory.mktemp("whole") / "release"
    run("build", "--sources", shared / "sources", "--out", out)
    yield trisense.open(out)
    shutil.rmtree(out)

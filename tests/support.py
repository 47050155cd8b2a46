"""Runs the real command and the real server."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import requests

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
TRISENSE = [sys.executable, "-m", "trisense_cli"]
STARTER_GENES = (
    "SOD1", "TTR", "APP", "OTC", "RUNX1", "SMAD4", "PRNP", "TP53", "KRAS", "BRAF", "HBB", "CDKN2A",
    "TXNRD2", "MT-ND1", "MT-ND2", "MT-ND6", "MT-ATP6", "MT-ATP8",
)  # fmt: skip


def command(*arguments):
    return [*TRISENSE, *map(str, arguments)]


def run(*arguments, fails=False, **options):
    done = subprocess.run(command(*arguments), capture_output=True, text=True, **options)
    assert (done.returncode != 0) == fails, done.stderr
    assert "Traceback" not in done.stderr
    return done


def wait_until(condition, process, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process is None or process.poll() is None, "the process ended first"
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def serving(log, *arguments, program=TRISENSE):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    def answers():
        try:
            return requests.get(url, timeout=30).ok
        except requests.ConnectionError:
            return False

    with log.open("w") as output:
        line = [*program, "serve", "--port", str(port), *map(str, arguments)]
        server = subprocess.Popen(line, stdout=output, stderr=output)
        try:
            wait_until(answers, server)
            yield url
        finally:
            server.terminate()
            server.wait(30)


def only(results):
    assert len(results) == 1, results
    return results.iloc[0]

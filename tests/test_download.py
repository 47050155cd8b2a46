import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import trisense
from trisense_build import packaged
from trisense_build.release.build import build
from trisense_build.sources.download import MANE_FILES, choose_reference

PROTEINS = MANE_FILES[3]


@pytest.fixture
def mirror(home, made_up_sources, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.rpartition("/")[2]
            self.server.requested.append(name)
            body = (made_up_sources / name).read_bytes()
            status, length, body = self.server.faults.get(name, lambda b: (200, len(b), b))(body)
            self.send_response(status)
            if length:
                self.send_header("Content-Length", length)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requested, server.faults = [], {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("TRISENSE_MANE_URL", url)
        monkeypatch.setenv("TRISENSE_CHAIN_URL", f"{url}/GRCh37_to_GRCh38.chain.gz")
        yield server
        server.shutdown()


def test_official_mane_is_downloaded_once(mirror):
    reference = trisense.open(build()).manifest["reference"]
    assert (reference["kind"], reference["liftover"]) == ("official", True)
    folder, _ = choose_reference(None, offline=False)
    assert len(mirror.requested) == len(MANE_FILES) + 1

    (folder / PROTEINS).write_bytes(b"damaged since")
    choose_reference(None, offline=False)
    assert mirror.requested[len(MANE_FILES) + 1 :] == [PROTEINS]


@pytest.mark.parametrize(
    "fault",
    [
        lambda body: (200, len(body), body[:100]),
        lambda body: (200, None, body[:100]),
        lambda body: (200, None, body[:100] + bytes([body[100] ^ 1]) + body[101:]),
        lambda body: (200, None, b"<html>Please log in</html>"),
        lambda body: (200, None, b""),
        lambda body: (404, None, b""),
    ],
    ids=["cut", "cut silently", "flipped bit", "portal", "empty", "missing"],
)
def test_a_broken_download_is_an_error_and_never_used(mirror, home, fault):
    mirror.faults[PROTEINS] = fault
    with pytest.raises(trisense.TrisenseError, match=PROTEINS):
        build()
    assert {path.name for path in home.rglob("*") if path.is_file()} == set(MANE_FILES[:3])
    mirror.faults.clear()
    assert choose_reference(None, offline=False)[1] == "official"


def test_offline_asks_no_server(mirror):
    assert choose_reference(None, offline=True) == (packaged.STARTER, "starter")
    assert mirror.requested == []


def test_an_unreachable_server_gives_the_starter(home, capsys):
    assert choose_reference(None, offline=False) == (packaged.STARTER, "starter")
    assert "cannot be reached" in capsys.readouterr().err

"""The Flask application: point, range and batch queries, the manifest and the downloads."""

import logging
import traceback
from collections.abc import Sequence
from typing import Any

import orjson
from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from trisense import ranges
from trisense.lookup import variants
from trisense.lookup.assemblies import assembly_named
from trisense.release import Release
from trisense.results import records
from trisense_schema import manifest
from trisense_schema.errors import NotFoundError, TrisenseError
from trisense_schema.genome import GRCH38

LIMITS = {
    "batch_variants": 100_000,
    "body_bytes": 32 << 20,
    "range_residues": 5_000,
    "region_coding_bases": 10_000,
}
_POINT_ERRORS = {
    variants.UNKNOWN_REFERENCE: 404,
    variants.NOT_IN_RELEASE: 404,
    variants.INVALID: 400,
}


def create_app(release: Release, trusted_hosts: Sequence[str] | None = None) -> Flask:
    """`trusted_hosts` keeps a web page from reaching a local server under its own domain name."""
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=LIMITS["body_bytes"], TRUSTED_HOSTS=trusted_hosts)
    _add_queries(app, release)
    _add_release(app, release)
    _add_errors(app)
    return app


def _json(value: object, status: int = 200) -> Response:
    # Answers hold patients' variants, which must not stay in a browser's or a proxy's cache.
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return Response(orjson.dumps(value), status, headers, content_type="application/json")


def _add_queries(app: Flask, release: Release) -> None:
    index, release_id = release.index, release.manifest["id"]

    def results(lines: list[str], assembly: str | None) -> Response:
        return _json(
            {"release": release_id, "results": records(release.lookup_columns(lines, assembly))}
        )

    def page(found: ranges.Page) -> Response:
        cut = {"truncated": found.next_start is not None, "next_start": found.next_start}
        return _json(
            {
                "release": release_id,
                **cut,
                "comments": found.comments,
                "results": records(found.columns),
            }
        )

    @app.get("/api/v1/proteins/<name>/<change>")
    def point(name: str, change: str) -> Response:
        result, *others = records(release.lookup_columns([f"{name} {change}"]))
        if result["status"] in _POINT_ERRORS:
            abort(_POINT_ERRORS[result["status"]], result["comments"])
        if others:
            proteins = " and ".join(str(other["refseq_protein"]) for other in others)
            result["comments"] = (
                f"{result['comments']} /api/v1/lookup also gives {proteins}.".lstrip()
            )
        return _json(result)

    @app.get("/api/v1/proteins/<name>")
    def protein(name: str) -> Response:
        start, end = _integer("start"), _integer("end")
        return page(ranges.protein_range(index, name, start, end, LIMITS["range_residues"]))

    @app.get("/api/v1/regions/<region>")
    def region(region: str) -> Response:
        if assembly_named(request.args.get("assembly", GRCH38)) != GRCH38:
            abort(400, f"Regions are on {GRCH38} only")
        return page(ranges.region_snvs(index, region, LIMITS["region_coding_bases"]))

    @app.get("/api/v1/lookup")
    def lookup() -> Response:
        lines = request.args.getlist("variant")
        if not lines:
            abort(400, "Give a variant, as in /api/v1/lookup?variant=SOD1:p.Ala5Val")
        return results(lines, request.args.get("assembly"))

    @app.post("/api/v1/lookup")
    def lookup_batch() -> Response:
        body = _json_body()
        lines, assembly = body.get("variants"), body.get("assembly", request.args.get("assembly"))
        if not isinstance(lines, list) or not isinstance(assembly, str | None):
            abort(400, 'The body is {"variants": ["SOD1 p.Ala5Val", ...], "assembly": "GRCh38"}')
        if len(lines) > LIMITS["batch_variants"]:
            abort(413, f"A batch takes up to {LIMITS['batch_variants']:,} variants")
        return results([str(line) for line in lines], assembly)


def _integer(name: str) -> int | None:
    text = request.args.get(name)
    if text and not (text.isascii() and text.isdigit() and len(text) < 12):
        abort(400, f"{name} must be a whole number from 1")
    return int(text) if text else None


def _json_body() -> dict[str, Any]:
    # Other sites can make a browser post forms and text, but not JSON.
    if not request.is_json:
        abort(415, "Send the body with the header Content-Type: application/json")
    # Werkzeug cuts a chunked body at the limit without a word.
    if (request.content_length or len(request.get_data())) >= LIMITS["body_bytes"]:
        abort(413, f"The body must be under {LIMITS['body_bytes'] >> 20} MB")
    try:
        body = orjson.loads(request.get_data().removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        abort(400, f"The body is not JSON: {error}")
    return body if isinstance(body, dict) else {}


def _add_release(app: Flask, release: Release) -> None:
    description = release.manifest
    files = {
        name: file
        for name, file in description["files"].items()
        if not name.startswith(manifest.INDEX)
    }

    @app.get("/")
    def home() -> Response:
        examples = (
            "api/v1/proteins/NP_000445.1/A5V",
            "api/v1/proteins/SOD1?start=2&end=10",
            "api/v1/regions/chr21:31659770-31659790",
            "api/v1/lookup?variant=NM_000454.5:c.14C%3ET",
            "api/v1/release",
            "downloads/",
        )
        return _json(
            {
                "name": "Trisense",
                "release": description["id"],
                "reference": manifest.describe_reference(description),
                "examples": [request.url_root + example for example in examples],
            }
        )

    @app.get("/api/v1/release")
    def about() -> Response:
        return _json({**description, "limits": LIMITS})

    @app.get("/downloads/")
    def downloads() -> Response:
        listed = [
            {"path": name, "url": f"/downloads/{name}", **file} for name, file in files.items()
        ]
        return _json({"release": description["id"], "files": listed})

    @app.get("/downloads/<path:name>")
    def download(name: str) -> Response:
        if name not in files:
            abort(404, "The release has no such file; /downloads/ lists them")
        path, checksum = release.path / name, files[name]["sha256"]
        return send_file(path, "application/octet-stream", as_attachment=True, etag=checksum)


def _add_errors(app: Flask) -> None:
    def error(status: int, message: str | None) -> Response:
        return _json({"error": {"status": status, "message": message}}, status)

    @app.errorhandler(TrisenseError)
    def refused(cause: TrisenseError) -> Response:
        return error(404 if isinstance(cause, NotFoundError) else 400, str(cause))

    @app.errorhandler(HTTPException)
    def http_error(cause: HTTPException) -> Response:
        response = error(cause.code or 500, cause.description)
        response.headers.extend(h for h in cause.get_headers() if h[0] != "Content-Type")
        return response

    @app.errorhandler(Exception)
    def failure(cause: Exception) -> Response:
        # Flask's own log line has the URL, and the exception's message may quote a variant.
        frames = "".join(traceback.format_tb(cause.__traceback__))
        logging.getLogger(__name__).error("%s\n%s", type(cause).__name__, frames)
        return error(500, "The server failed; its log says where")

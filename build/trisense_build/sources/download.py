"""Chooses the reference: a local folder, official MANE from the cache or NCBI, or the starter."""

import gzip
import os
import zlib
from pathlib import Path

import pooch
import requests

from trisense_build import packaged
from trisense_build.parallel import say
from trisense_build.sources.files import find
from trisense_schema.errors import TrisenseError
from trisense_schema.manifest import ReferenceKind
from trisense_schema.storage import data_folder

MANE_VERSION = "1.5"
MANE_URL = f"https://ftp.ncbi.nlm.nih.gov/refseq/MANE/MANE_human/release_{MANE_VERSION}/"
CHAIN_URL = "https://ftp.ensembl.org/pub/assembly_mapping/homo_sapiens/GRCh37_to_GRCh38.chain.gz"
MANE_FILES = tuple(
    f"MANE.GRCh38.v{MANE_VERSION}.{name}.gz"
    for name in (
        "summary.txt",
        "changed_select_accessions.txt",
        "protein_coding_genes_not_in_mane.txt",
        "refseq_protein.faa",
        "refseq_genomic.gff",
        "refseq_rna.fna",
    )
)
_CHAIN_FILE = "GRCh37_to_GRCh38.chain.gz"
_CONNECT_SECONDS, _READ_SECONDS = 10, 120


def choose_reference(sources: Path | None, offline: bool) -> tuple[Path, ReferenceKind]:
    if sources:
        return sources, "local"
    if not offline and (official := _official_mane()):
        return official, "official"
    return packaged.STARTER, "starter"


def reference_beside(sources: Path | None, offline: bool) -> Path:
    """For a folder of evidence or labels: its own MANE files, or else the usual reference."""
    if sources and not sources.is_dir():
        raise TrisenseError(f"The sources folder {sources} does not exist")
    own = sources if sources and find(sources, "*.summary.txt") else None
    return choose_reference(own, offline)[0]


def _official_mane() -> Path | None:
    cache = data_folder() / "downloads" / f"mane-{MANE_VERSION}"
    base = os.environ.get("TRISENSE_MANE_URL", MANE_URL).rstrip("/")
    lacking = [name for name in MANE_FILES if not _is_whole(cache / name)]
    if lacking and not _is_reachable(f"{base}/{lacking[0]}"):
        say(f"{base} cannot be reached, so the reference is the packaged starter.")
        return None
    for name in lacking:
        _download(f"{base}/{name}", cache / name)
    chain_url = os.environ.get("TRISENSE_CHAIN_URL", CHAIN_URL)
    if not _is_whole(cache / _CHAIN_FILE):
        (cache / _CHAIN_FILE).unlink(missing_ok=True)
        if _is_reachable(chain_url):
            _download(chain_url, cache / _CHAIN_FILE)
        else:
            say(f"{chain_url} cannot be reached, so the release will not take GRCh37 positions.")
    return cache


def _is_reachable(url: str) -> bool:
    """Any answer counts: a server that refuses a file is an error to report, not an absence."""
    try:
        requests.head(url, timeout=_CONNECT_SECONDS)
    except (requests.ConnectionError, requests.Timeout):
        return False
    return True


def _is_whole(path: Path) -> bool:
    """MANE publishes no checksums, but a gzip file ends with its content's CRC and length."""
    try:
        with gzip.open(path) as file:
            return sum(map(len, iter(lambda: file.read(1 << 20), b""))) > 0
    except (OSError, EOFError, zlib.error):
        return False


def _download(url: str, path: Path) -> None:
    def fetch_and_check(source: str, draft: str, owner: pooch.Pooch | None) -> None:
        pooch.HTTPDownloader(timeout=(_CONNECT_SECONDS, _READ_SECONDS), chunk_size=1 << 16)(
            source, draft, owner
        )
        if not _is_whole(Path(draft)):
            raise ValueError("the file arrived cut short or damaged")

    say(f"Downloading {url}")
    pooch.get_logger().setLevel("WARNING")
    path.unlink(missing_ok=True)
    try:
        pooch.retrieve(url, None, path.name, path.parent, downloader=fetch_and_check)
    except (requests.RequestException, ValueError) as error:
        raise TrisenseError(
            f"The download of {url} failed: {error}. Run the command again, or add --offline "
            "to use the packaged starter reference."
        ) from error

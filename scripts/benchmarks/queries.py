"""Times look-ups through each interface, on inputs drawn afresh. Usage: queries.py RELEASE"""

import http.client
import json
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from measure import TRISENSE, best_of, measure

import trisense
from trisense_schema.amino_acids import THREE_LETTERS, reverse_complement


def mixed_lines(release: trisense.Release, count: int) -> list[str]:
    """Protein, transcript and genomic notations in equal shares, in no order."""
    snvs = release.sql(
        f"""SELECT chrom, pos, ref, alt, gene, refseq_transcript, refseq_protein, cds_position,
            position, ref_aa, alt_aa, strand
        FROM (FROM snvs USING SAMPLE {count}) JOIN (SELECT refseq_protein, strand FROM proteins)
        USING (refseq_protein)"""
    )
    lines = []
    for s in snvs.itertuples():
        ref, alt = (
            base if s.strand == "+" else reverse_complement(base) for base in (s.ref, s.alt)
        )
        change = f"{THREE_LETTERS[s.ref_aa]}{s.position}{THREE_LETTERS[s.alt_aa]}"
        accession = s.refseq_protein if s.chrom == "MT" else s.refseq_transcript
        forms = (
            f"{s.gene} {s.ref_aa}{s.position}{s.alt_aa}",
            f"{s.refseq_protein}:p.{change}",
            f"{s.gene} c.{s.cds_position}{ref}>{alt}",
            f"{accession}({s.gene}):c.{s.cds_position}{ref}>{alt} (p.{change})",
            f"{s.chrom}-{s.pos}-{s.ref}-{s.alt}",
            f"chr{s.chrom}:g.{s.pos}{s.ref}>{s.alt}",
        )
        lines.append(random.choice(forms))
    random.shuffle(lines)
    return lines


def report(name: str, action: Callable[..., object], arguments: Sequence[object]) -> None:
    seconds = []
    for argument in arguments:
        start = time.perf_counter()
        action(argument)
        seconds.append(time.perf_counter() - start)
    print(f"{name}: median {1000 * statistics.median(seconds):.2f} ms of {len(seconds)}")


@contextmanager
def server(release: Path) -> Iterator[Callable[..., None]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*TRISENSE, "serve", "--release", str(release), "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        time.sleep(4)
        connection = http.client.HTTPConnection("127.0.0.1", port)

        def ask(path: str, variants: list[str] | None = None) -> None:
            body = json.dumps({"variants": variants}) if variants else None
            headers = {"Content-Type": "application/json"}
            connection.request("POST" if body else "GET", f"/api/v1/{path}", body, headers)
            response = connection.getresponse()
            if response.read() and response.status != 200:
                raise SystemExit(f"{path} gave {response.status}")

        try:
            yield ask
        finally:
            connection.close()
            process.terminate()


def main(path: Path) -> None:
    release = trisense.open(path)
    lines = mixed_lines(release, 1_000_000)
    sites = release.sql("FROM (FROM sites USING SAMPLE 3000) WHERE position > 20")
    lookup = (*TRISENSE, "lookup", "--release", path)
    for line in ("SOD1 p.Ala5Val", "21-31659783-C-T"):
        print(f"CLI, {line}: {best_of(5, *lookup, line)}")
    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, 1_000_000):
            (source := Path(folder) / "in").write_text("\n".join(lines[:count]))
            print(
                f"CLI, {count:,} mixed lines: {measure(*lookup, '-i', source, '--format', 'csv')}"
            )
    report("Python, one variant", release.lookup, lines[:300])
    report("Python, 100,000 mixed lines", release.lookup, [lines[:100_000], lines[-100_000:]])
    report("Python, a protein", release.protein, list(sites.refseq_protein[:200]))
    for column in ("gene", "refseq_protein"):
        query = partial(release.sql, f"FROM predictions WHERE {column} = ?")
        report(f"SQL, by {column}", query, [[name] for name in sites[column][:30]])
    with server(path) as ask:
        proteins = "proteins/" + sites.refseq_protein
        positions = sites.position.astype(str)
        report("HTTP, point", ask, list(proteins + "/" + sites.ref_aa + positions + "A"))
        ranges = proteins + "?start=" + (sites.position - 19).astype(str) + "&end=" + positions
        report("HTTP, 380 rows", ask, list(ranges))
        report("HTTP, 100,000 mixed lines", partial(ask, "lookup"), [lines[:100_000]] * 2)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

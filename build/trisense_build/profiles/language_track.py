"""Adds the language-model track for the proteins that lack it, a shard at a time."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from trisense_build.parallel import progress, run_tasks, say
from trisense_build.profiles import shards
from trisense_build.profiles.codebook import Codebook, Reading
from trisense_build.profiles.store import Profiles, layers
from trisense_build.profiles.tracks import LANGUAGE_MODEL
from trisense_schema.errors import TrisenseError
from trisense_schema.storage import written_aside

if TYPE_CHECKING:
    from trisense_build.language_model.esm import Esm

DEFAULT_MODEL = "facebook/esm2_t30_150M_UR50D"
_CODEBOOK_PROTEINS = 1500
_SHARD_RESIDUES = 200_000  # A minute or two of work, which is all that an interruption loses.

ReadAll = Callable[[Sequence[str]], Iterator[Reading]]


def add_language_track(out: Path, genes: Mapping[str, list[str]], model: str, workers: int) -> None:
    """`genes` is by sequence."""
    known = Profiles(layers(out))
    same_model = known.codebook is not None and known.codebook.model == model
    if not same_model and (out / shards.CODEBOOK).exists():
        raise TrisenseError(f"{out} holds a track of another language model; choose another --out")
    lacking = {s: genes[s] for s in genes if not (same_model and known.has(LANGUAGE_MODEL, s))}
    if not lacking:
        say(f"language_model: all {len(genes):,} proteins are covered")
    elif not (find_spec("torch") and find_spec("transformers")):
        message = f"{len(lacking):,} proteins lack {model}, which needs Trisense's `lm` extra"
        if not same_model:
            raise TrisenseError(message)
        say(f"language_model: {message}")
    else:
        if same_model:
            _copy_codebook(known, out)
        write_track(out, lacking, model, partial(_read_all, model, workers))


def write_track(out: Path, genes: Mapping[str, list[str]], model: str, read_all: ReadAll) -> None:
    sequences = list(genes)
    own = Profiles([out])
    own.add_sequences(genes)
    if not (out / shards.CODEBOOK).exists():
        sample = sequences[:: max(1, len(sequences) // _CODEBOOK_PROTEINS)]
        say(f"Fitting a codebook for {model} on {len(sample):,} proteins")
        Codebook.fit(model, zip(sample, read_all(sample), strict=True)).save(out / shards.CODEBOOK)
    codebook = Codebook.load(out / shards.CODEBOOK)
    readings = zip(sequences, read_all(sequences), strict=True)
    with progress(f"Running {model}", sum(map(len, sequences))) as advance:
        for part in shards.in_shards(sequences, _SHARD_RESIDUES):
            codes = {}
            for sequence, reading in islice(readings, part.stop - part.start):
                codes[sequence] = codebook.encode(sequence, reading)
                advance(len(sequence))
            own.add_shard(LANGUAGE_MODEL, codes)
    say(f"language_model: added {len(sequences):,} proteins")


def _copy_codebook(known: Profiles, out: Path) -> None:
    """A folder keeps the codebook of its own shards, whatever a later package ships."""
    if not (out / shards.CODEBOOK).exists():
        with written_aside(out / shards.CODEBOOK) as draft:
            shutil.copyfile(known.folders[0] / shards.CODEBOOK, draft)


def _read_all(model: str, workers: int, sequences: Sequence[str]) -> Iterator[Reading]:
    import torch

    # One process keeps a GPU busy.
    return run_tasks(partial(_read, model), sequences, 1 if torch.cuda.is_available() else workers)


def _read(model: str, sequence: str) -> Reading:
    return _load(model).read(sequence)


@cache
def _load(model: str) -> "Esm":
    from trisense_build.language_model.esm import Esm

    try:
        return Esm(model)
    except (OSError, ValueError) as error:
        raise TrisenseError(f"Cannot load the language model {model}: {error}") from error

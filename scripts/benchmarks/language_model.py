"""Times the language model against stock transformers in float32, on proteins drawn afresh."""

import random
import time
from functools import cache
from typing import Any

import numpy as np
import torch
from transformers import AutoTokenizer, EsmForMaskedLM

from trisense_build import packaged
from trisense_build.language_model.esm import WINDOW, Esm
from trisense_build.parallel import run_tasks
from trisense_build.profiles.language_track import DEFAULT_MODEL
from trisense_build.sources.reference import read_proteins
from trisense_schema.amino_acids import AMINO_ACIDS
from trisense_schema.cores import all_cores


@cache
def _stock_model() -> tuple[Any, Any]:
    return AutoTokenizer.from_pretrained(DEFAULT_MODEL), EsmForMaskedLM.from_pretrained(
        DEFAULT_MODEL
    )


@torch.inference_mode()
def _stock(sequence: str) -> np.ndarray:
    tokenizer, model = _stock_model()
    logits = model(**tokenizer(sequence, return_tensors="pt")).logits[0, 1:-1]
    return logits[:, tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))].log_softmax(1).numpy()


@cache
def _our_model() -> Esm:
    return Esm(DEFAULT_MODEL)


def _both(sequence: str) -> tuple[float, float, float]:
    """Our seconds, stock's seconds, and the correlation of the log-probabilities."""
    _our_model().read("MKV")  # Loading and compiling are not timed.
    _stock("MKV")
    start = time.perf_counter()
    ours = _our_model().read(sequence).log_probabilities
    middle = time.perf_counter()
    theirs = _stock(sequence)
    stop = time.perf_counter()
    return middle - start, stop - middle, np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]


def main() -> None:
    proteins = read_proteins(packaged.STARTER).proteins
    sequences = [protein.sequence[:WINDOW] for protein in random.sample(proteins, 24)]
    ours, stock, correlations = np.array(list(run_tasks(_both, sequences, all_cores()))).T
    residues = sum(map(len, sequences))
    print(
        f"residues a second on each core: {residues / ours.sum():.0f}, stock "
        f"{residues / stock.sum():.0f}; ratio {stock.sum() / ours.sum():.1f}; "
        f"correlation {correlations.mean():.4f}, at worst {correlations.min():.4f}"
    )


if __name__ == "__main__":
    main()

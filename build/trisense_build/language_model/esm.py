"""Runs ESM-2: a protein sequence in, each residue's log-probabilities and embedding out."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
import torch
from transformers import AutoTokenizer, EsmForMaskedLM

from trisense_build.language_model import int8
from trisense_build.profiles.codebook import Reading
from trisense_schema.amino_acids import AMINO_ACIDS

WINDOW = 1022  # ESM-2 was trained on 1,024 tokens, two of which mark the ends.
OVERLAP = 192
CUT_MARGIN = 32  # The model takes a cut for a terminus, so these residues get no say.

# Human SOD1, a part of the membrane protein MT-ND1 and the disordered start of p53.
_CALIBRATION = (
    "MATKAVCVLKGDGPVQGIINFEQKESNGPVKVWGSIKGLTEGLHGFHVHEFGDNTAGCTSAGPHFNPLSRKHGGPKDEERHVGDLGNVTA"
    "DKDGVADVSIEDSVISLSGDHCIIGRTLVVHEKADDLGKGGNEESTKTGNAGSRLACGVIGIAQ",
    "MPMANLLLLIVPILIAMAFLMLTERKILGYMQLRKGPNVVGPYGLLQPFADAMKLFTKEPLKPATSTITLYITAPTLALTIALLLWTPLP",
    "MEEPQSDPSVEPPLSQETFSDLWKLLPENNVLSPLPSQAMDDLMLSPDDIEQWFTEDPGPDEAPRMPEAAPPVAPAPAAPTPAAPAPAPS",
)


class Esm:
    """One unmasked pass per window, in the quickest precision that the hardware has."""

    def __init__(self, name: str, *, precision: Literal["int8", "float32"] | None = None) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._columns = self._tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))
        self._model = EsmForMaskedLM.from_pretrained(name, dtype=torch.float32)
        self._model.requires_grad_(False)
        if precision is None and torch.cuda.is_available():
            torch.nn.Module.cuda(self._model)
        elif precision == "int8" or (precision is None and int8.is_supported()):
            int8.accelerate(self._model, [self._tokens(sequence) for sequence in _CALIBRATION])

    def read(self, sequence: str) -> Reading:
        blended = np.zeros((len(sequence), 20 + self._model.config.hidden_size), np.float32)
        for window, weights in windows(len(sequence)):
            blended[window] += weights[:, None] * self._read_window(sequence[window])
        return Reading(blended[:, :20], blended[:, 20:])

    @torch.inference_mode()
    def _read_window(self, sequence: str) -> np.ndarray:
        hidden = self._model.esm(self._tokens(sequence)).last_hidden_state[0, 1:-1]
        log_probabilities = self._model.lm_head(hidden)[:, self._columns].log_softmax(1)
        return torch.cat([log_probabilities, hidden], 1).cpu().numpy()

    def _tokens(self, sequence: str) -> torch.Tensor:
        # The model has hardly seen selenocysteine; cysteine stands in its place in homologs.
        letters = ["<cls>", *sequence.replace("U", "C"), "<eos>"]
        tokens = self._tokenizer.convert_tokens_to_ids(letters)
        return torch.tensor([tokens], device=self._model.device)


def windows(length: int) -> Iterator[tuple[slice, np.ndarray]]:
    """Windows of near-equal size, with cross-fading weights that sum to 1 at each residue."""
    count = max(1, math.ceil((length - OVERLAP) / (WINDOW - OVERLAP)))
    starts = [index * (length - OVERLAP) // count for index in range(count + 1)]
    fade_in = np.clip((np.arange(OVERLAP) + 0.5 - CUT_MARGIN) / (OVERLAP - 2 * CUT_MARGIN), 0, 1)
    for index in range(count):
        start, stop = starts[index], starts[index + 1] + OVERLAP
        weights = np.ones(stop - start, np.float32)
        if index > 0:
            weights[:OVERLAP] = fade_in
        if index < count - 1:
            weights[-OVERLAP:] = 1 - fade_in
        yield slice(start, stop), weights

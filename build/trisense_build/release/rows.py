"""Spreads packed calls into one row per substitution: as DuckDB stores them, and for Parquet."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from trisense_schema import calls
from trisense_schema.amino_acids import RESIDUES, letter_indices
from trisense_schema.genome import MITOCHONDRION
from trisense_schema.tables import RESIDUE_BITS
from trisense_schema.transcript import Transcript

_ALTS = np.arange(20, dtype=np.uint8)


def site_keys(proteins: Sequence[Transcript], first_protein: int) -> dict[str, np.ndarray]:
    lengths = np.array([len(protein.sequence) for protein in proteins], np.int32)
    starts = lengths.cumsum(dtype=np.int32) - lengths
    return {
        "protein_id": (first_protein + np.arange(len(proteins), dtype=np.int32)).repeat(lengths),
        "position": np.arange(1, lengths.sum() + 1, dtype=np.int32) - starts.repeat(lengths),
        "ref": letter_indices("".join(protein.sequence for protein in proteins)),
    }


def stored_rows(
    proteins: Sequence[Transcript], first_protein: int, packed: np.ndarray, evidence: np.ndarray
) -> dict[str, np.ndarray]:
    """`packed` and `evidence` start at the first protein's first residue."""
    by_site = site_keys(proteins, first_protein)
    sites = len(by_site["ref"])
    refs = by_site.pop("ref")
    by_site["site"] = refs | evidence[:sites] << RESIDUE_BITS
    per_site = 19 + (refs >= 20)
    changes = packed[:sites] | _ALTS.astype(np.uint32) << calls.CALL_BITS
    return {
        **{name: values.repeat(per_site) for name, values in by_site.items()},
        "change": changes.view(np.int32)[refs[:, None] != _ALTS],
    }


def _coded(codes: np.ndarray, names: Sequence[str | None]) -> pa.DictionaryArray:
    """A column of names by code. Only the first name may be None, for null."""
    if names[0] is None:
        indices = pa.array(codes.view(np.int8) - 1, mask=codes == 0)
        return pa.DictionaryArray.from_arrays(indices, names[1:], safe=False)
    return pa.DictionaryArray.from_arrays(codes, list(names), safe=False)


def prediction_table(
    proteins: Sequence[Transcript], rows: dict[str, np.ndarray], scale: calls.ScoreScale
) -> pa.Table:
    """The proteins are of one chromosome, and `rows` numbers them from 0."""
    unpacked = calls.unpack(rows["change"])
    evidence, refs = rows["site"] >> RESIDUE_BITS, rows["site"] & ((1 << RESIDUE_BITS) - 1)
    calibrated = calls.is_calibrated(evidence, proteins[0].chrom == MITOCHONDRION)
    numbers = scale.numbers(unpacked, calibrated)
    predicted = _validity(unpacked.label > 0)
    columns = {
        name: pa.Array.from_buffers(pa.float64(), len(values), [predicted, pa.py_buffer(values)])
        for name, values in numbers.items()
    }
    has_points = ~np.isnan(numbers["acmg_points"])
    points = np.where(has_points, numbers["acmg_points"], 0).astype(np.int8)
    columns["acmg_points"] = pa.Array.from_buffers(
        pa.int8(), len(points), [_validity(has_points), pa.py_buffer(points)]
    )
    # Parquet's writer takes a dictionary as it is only if no name is in it twice.
    genes, gene_of_protein = np.unique([p.gene for p in proteins], return_inverse=True)
    return pa.table(
        {
            "gene": _coded(
                gene_of_protein.astype(np.int32).take(rows["protein_id"]), genes.tolist()
            ),
            "refseq_protein": _coded(rows["protein_id"], [p.refseq_protein for p in proteins]),
            "position": rows["position"],
            "ref_aa": _coded(refs, RESIDUES),
            "alt_aa": _coded(rows["change"] >> calls.CALL_BITS, RESIDUES),
            "label": _coded(unpacked.label, (None, *calls.LABELS)),
            **columns,
            "evidence": _coded(evidence, calls.EVIDENCE),
        }
    )


def _validity(valid: np.ndarray) -> pa.Buffer:
    """Packed once, and shared by the columns that are null together."""
    return pa.py_buffer(np.packbits(valid, bitorder="little"))

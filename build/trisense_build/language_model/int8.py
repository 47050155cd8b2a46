"""Turns a float32 ESM-2 of transformers into one that is several times as fast on a CPU.

The linear layers become int8, and attention runs in bfloat16 where the processor has it.
"""

from collections.abc import Sequence

import numba
import numpy as np
import torch
from torch import Tensor, nn
from transformers import EsmForMaskedLM

INT8_MAX = 127


def is_supported() -> bool:
    """Without VNNI, torch multiplies int8 matrices in a plain loop that loses to float32."""
    return bool(torch.cpu.get_capabilities().get("avx512_vnni"))


def accelerate(model: EsmForMaskedLM, calibration: Sequence[Tensor]) -> None:
    """Convert `model` in place. `calibration` holds token IDs that reveal its outlier channels."""
    encoder = model.esm.encoder
    linears = [module for module in encoder.modules() if isinstance(module, nn.Linear)]
    peaks = {linear: torch.zeros(linear.in_features) for linear in linears}

    def record(linear: nn.Linear, inputs: tuple[Tensor]) -> None:
        # The first and last tokens are no residues, and have huge activations of their own.
        peaks[linear] = torch.maximum(peaks[linear], inputs[0][0, 1:-1].abs().amax(0))

    for linear in linears:
        linear.register_forward_pre_hook(record)
    for tokens in calibration:
        model.esm(tokens)
    for layer in encoder.layer:
        attention = layer.attention.self
        query_key_value = Int8Linear([attention.query, attention.key, attention.value], peaks)
        layer.attention.self = Attention(query_key_value, attention.num_attention_heads)
        layer.attention.output.dense = Int8Linear([layer.attention.output.dense], peaks)
        layer.intermediate = Int8Linear([layer.intermediate.dense], peaks, gelu=True)
        layer.output.dense = Int8Linear([layer.output.dense], peaks)


class Int8Linear(nn.Module):
    """Linear layers that share an input, with a scale per token and per output channel."""

    def __init__(
        self, linears: list[nn.Linear], input_peaks: dict[nn.Linear, Tensor], *, gelu: bool = False
    ) -> None:
        super().__init__()
        weight = torch.cat([linear.weight for linear in linears])
        # SmoothQuant: inputs and weights share the burden of the outlier channels equally.
        peaks = input_peaks[linears[0]].clamp(min=1e-2)
        shift = (peaks / weight.abs().amax(0).clamp(min=1e-4)).sqrt()
        weight = weight * shift
        scales = weight.abs().amax(1).clamp(min=1e-8) / INT8_MAX
        self.weights = (weight / scales[:, None]).round().to(torch.int8).t()
        self.input_factors = (1 / shift).numpy()
        self.output_scales = scales.numpy()
        self.offsets = torch.cat([linear.bias for linear in linears]).numpy()
        self.gelu = gelu

    def forward(self, inputs: Tensor) -> Tensor:
        quantised, token_scales = _quantise(inputs[0].numpy(), self.input_factors)
        sums = torch._int_mm(torch.from_numpy(quantised), self.weights)
        _rescale_in_place(sums.numpy(), token_scales, self.output_scales, self.offsets, self.gelu)
        return sums.view(torch.float32)[None]


class Attention(nn.Module):
    """Self-attention over one unpadded sequence, head by head so that the scores stay in cache."""

    def __init__(self, query_key_value: Int8Linear, heads: int) -> None:
        super().__init__()
        self.query_key_value = query_key_value
        self.heads = heads
        self.has_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def forward(
        self, hidden: Tensor, position_embeddings: tuple[Tensor, Tensor], **_: object
    ) -> tuple[Tensor, None]:
        length = hidden.shape[1]
        parts = self.query_key_value(hidden).view(length, 3, self.heads, -1)
        cosines, sines = (table.reshape(length, -1).numpy() for table in position_embeddings)
        _rotate_in_place(parts.numpy(), cosines, sines)
        by_head = parts.permute(1, 2, 0, 3)
        if self.has_bfloat16:
            mixed = _attend(*by_head.to(torch.bfloat16, memory_format=torch.contiguous_format))
        else:
            query, key, value = by_head[:, None]
            mixed = nn.functional.scaled_dot_product_attention(query, key, value, scale=1.0)[0]
        return mixed.transpose(0, 1).reshape(1, length, -1), None


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    heads, length, _ = queries.shape
    scores = torch.empty(length, length, dtype=torch.bfloat16)
    score_bits = scores.view(torch.uint16).numpy()
    mixed = torch.empty_like(values)
    totals = np.empty((heads, length, 1), np.float32)
    for query, key, value, total, out in zip(queries, keys.mT, values, totals, mixed, strict=True):
        torch.mm(query, key, out=scores)
        _exponentiate_in_place(score_bits, total)
        torch.mm(scores, value, out=out)
    return mixed / torch.from_numpy(totals)


@numba.njit(fastmath=True, cache=True)
def _rotate_in_place(parts: np.ndarray, cosines: np.ndarray, sines: np.ndarray) -> None:
    """Give the queries and keys of tokens x (query, key, value) x heads x width their positions."""
    length, _, heads, width = parts.shape
    half = width // 2
    key_sums = np.zeros(heads * width, np.float32)
    for token in range(length):
        cosine, sine = cosines[token], sines[token]
        for part, scale in enumerate((np.float32(width**-0.5), np.float32(1))):
            for head in range(heads):
                low, high = parts[token, part, head, :half], parts[token, part, head, half:]
                for i in range(half):
                    x, y = low[i] * scale, high[i] * scale
                    low[i], high[i] = x * cosine[i] - y * sine[i], y * cosine[i] + x * sine[i]
        key_sums += parts[token, 1].ravel()
    # Softmax ignores a shift of the keys, and small scores lose less to bfloat16's rounding.
    key_means = key_sums / np.float32(length)
    for token in range(length):
        keys = parts[token, 1].ravel()
        keys -= key_means


@numba.njit(fastmath=True, cache=True)
def _quantise(inputs: np.ndarray, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tokens, channels = inputs.shape
    quantised = np.empty((tokens, channels), np.int8)
    scales = np.empty(tokens, np.float32)
    for token in range(tokens):
        # Positive floats order as their bits do, and an integer maximum vectorises.
        peak = np.int32(1 << 23)
        for i in range(channels):
            peak = max(peak, np.float32(abs(inputs[token, i] * factors[i])).view(np.int32))
        scales[token] = np.int32(peak).view(np.float32) / np.float32(INT8_MAX)
        inverse = np.float32(1) / scales[token]
        for i in range(channels):
            quantised[token, i] = np.int32(np.rint(inputs[token, i] * factors[i] * inverse))
    return quantised, scales


@numba.njit(fastmath=True, cache=True)
def _rescale_in_place(
    sums: np.ndarray, token_scales: np.ndarray, scales: np.ndarray, offsets: np.ndarray, gelu: bool
) -> None:
    """Overwrite int32 sums with the bits of the float32 outputs."""
    for token in range(len(sums)):
        row, token_scale = sums[token], token_scales[token]
        for i in range(len(row)):
            output = np.float32(row[i]) * token_scale * scales[i] + offsets[i]
            row[i] = np.float32(_gelu(output) if gelu else output).view(np.int32)


@numba.njit(fastmath=True, cache=True, inline="always")
def _gelu(x: np.float32) -> np.float32:
    """x times the normal distribution function, a polynomial right to 2e-4 between -4 and 4."""
    f32 = np.float32
    square = x * x
    series = f32(2.6865155e-08)
    series = series * square + f32(-1.8246098e-06)
    series = series * square + f32(5.2847317e-05)
    series = series * square + f32(-0.00086611722)
    series = series * square + f32(0.0090530991)
    series = series * square + f32(-0.065269126)
    series = series * square + f32(0.39845917)
    inner = x * (f32(0.5) + x * series)
    return x if x > f32(4) else f32(0) if x < f32(-4) else inner


@numba.njit(fastmath=True, cache=True)
def _exponentiate_in_place(scores: np.ndarray, totals: np.ndarray) -> None:
    """Softmax's numerators over rows of bfloat16 bits; each row's sum goes to `totals`."""
    f32 = np.float32
    for token in range(len(scores)):
        row = scores[token]
        # The keys are centred, so a row's largest score is not negative and orders as an integer.
        peak_bits = np.int16(0)
        for i in range(len(row)):
            peak_bits = max(peak_bits, np.int16(row[i]))
        peak = np.int32(np.int32(peak_bits) << 16).view(np.float32)
        total = f32(0)
        for i in range(len(row)):
            score = np.uint32(np.uint32(row[i]) << 16).view(np.float32)
            power = (score - peak) * f32(1.442695)
            power = power if power > f32(-60) else f32(-60)
            whole = np.floor(power)
            rest = power - whole
            # A cubic for 2^rest, right to 1e-4: forty times finer than bfloat16.
            mantissa = f32(1) + rest * (
                f32(0.695122) + rest * (f32(0.227638) + rest * f32(0.07707))
            )
            bits = np.int32(f32(mantissa).view(np.int32) + np.int32(np.int32(whole) << 23))
            total += bits.view(np.float32)
            row[i] = np.uint32(bits + 0x8000) >> 16
        totals[token, 0] = total

"""Vectors of 64 floats, and masks of 64 bits, for Numba kernels.

They are LLVM's portable vector types, which it maps onto AVX-512, AVX2 or NEON. Numba's own
vectoriser gives up on the tree kernel's loops, and leaves them six times slower.
Arrays must be contiguous, and `row` counts runs of 64 elements from their start.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic as numba_intrinsic
from numba.extending import models, register_model

LANES = 64
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)
_BITS = ir.VectorType(ir.IntType(1), LANES)

intrinsic: Any = numba_intrinsic  # Its stubs count the typing context as an argument.
_Intrinsic = tuple[Any, Any]  # A signature, and the function that emits the code.


class _VectorType(types.Type):
    pass


_vector = _VectorType("float32x64")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _address(context: Any, builder: Any, signature: Any, args: Any, vector_type: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, vector_type.as_pointer()), [args[1]])


def _repeated(builder: Any, value: Any, vector_type: Any) -> Any:
    blank, index = ir.Constant(vector_type, None), ir.IntType(32)
    first = builder.insert_element(blank, value, index(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(index, LANES), None))


@intrinsic
def above(_: Any, array: Any, row: Any, threshold: Any) -> _Intrinsic:
    """The mask of the bytes that exceed the threshold."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args, _BYTES), align=1)
        bits = builder.icmp_unsigned(">", values, _repeated(builder, args[2], _BYTES))
        return builder.bitcast(bits, ir.IntType(LANES))

    return types.uint64(array, types.intp, types.uint8), emit


@intrinsic
def load(_: Any, array: Any, row: Any) -> _Intrinsic:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _FLOATS), align=4)

    return _vector(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> _Intrinsic:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, _FLOATS), align=4)

    return types.void(array, types.intp, _vector), emit


@intrinsic
def full(_: Any, value: Any) -> _Intrinsic:
    return _vector(types.float32), lambda _c, builder, _s, args: _repeated(
        builder, args[0], _FLOATS
    )


@intrinsic
def add(_: Any, first: Any, second: Any) -> _Intrinsic:
    return _vector(_vector, _vector), lambda _c, builder, _s, args: builder.fadd(*args)


@intrinsic
def subtract(_: Any, first: Any, second: Any) -> _Intrinsic:
    return _vector(_vector, _vector), lambda _c, builder, _s, args: builder.fsub(*args)


@intrinsic
def where(_: Any, mask: Any, if_set: Any, if_clear: Any) -> _Intrinsic:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.bitcast(args[0], _BITS), args[1], args[2])

    return _vector(types.uint64, _vector, _vector), emit

"""Steps for kernels on a segment's 64 bytes at once, where the compiler would go byte by byte.

They are LLVM's portable vectors. Each works at the start of a byte array, and checks no bounds.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

SEGMENT = 64
BYTE, INDEX, WORD = ir.IntType(8), ir.IntType(32), ir.IntType(SEGMENT)
BYTES = ir.VectorType(BYTE, SEGMENT)


def aligned(*shape: int) -> np.ndarray:
    """Zeroed bytes, in which each segment is one cache line and not parts of two."""
    size = math.prod(shape)
    spare = np.zeros(size + SEGMENT, np.uint8)
    return spare[-spare.ctypes.data % SEGMENT :][:size].reshape(shape)


@intrinsic(prefer_literal=True)
def thin(_: Any, source: types.Array, step: types.IntegerLiteral, target: types.Array) -> Any:
    """`target = source[::step]`, for a constant step. It reads `step` whole segments."""
    length = SEGMENT * step.literal_value

    def build(builder: ir.IRBuilder, source: ir.Value, _: ir.Value, target: ir.Value) -> None:
        kept = _pick(builder, _load(builder, source, length), range(0, length, step.literal_value))
        builder.store(kept, builder.bitcast(target, BYTES.as_pointer()), align=1)

    return _step(types.void(source, step, target), build)


@intrinsic
def differing(_: Any, one: types.Array, other: types.Array, noise: types.Array, limit: Any) -> Any:
    """A word with a bit for each byte where `abs(one - other) > limit + noise // 4`."""

    def build(builder: ir.IRBuilder, *arguments: ir.Value) -> ir.Value:
        one, other, noise = (_load(builder, array) for array in arguments[:3])
        miss = builder.or_(_excess(builder, one, other), _excess(builder, other, one))
        beyond = _excess(builder, miss, builder.lshr(noise, BYTES([2] * SEGMENT)))
        over = builder.icmp_unsigned(">", beyond, _repeat(builder, arguments[3]))
        return builder.bitcast(over, WORD)

    return _step(types.uint64(one, other, noise, types.uint8), build)


@intrinsic
def pack(_: Any, flags: types.Array, bit: Any) -> Any:
    """A word of that bit of each byte."""

    def build(builder: ir.IRBuilder, flags: ir.Value, bit: ir.Value) -> ir.Value:
        shifted = builder.lshr(_load(builder, flags), _repeat(builder, bit))
        return builder.bitcast(builder.trunc(shifted, ir.VectorType(ir.IntType(1), SEGMENT)), WORD)

    return _step(types.uint64(flags, types.uint8), build)


@intrinsic
def prefetch(_: Any, array: types.Array, offset: Any) -> Any:
    """Start to bring the byte at that offset into the cache. Any offset is harmless."""

    def build(builder: ir.IRBuilder, data: ir.Value, offset: ir.Value) -> None:
        kind = ir.FunctionType(ir.VoidType(), [data.type, INDEX, INDEX, INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # To be read, and kept close, as data.
        builder.call(function, [builder.gep(data, [offset]), INDEX(0), INDEX(3), INDEX(1)])

    return _step(types.void(array, types.intp), build)


def _step(signature: Any, build: Callable) -> tuple[Any, Callable]:
    """What Numba wants of an intrinsic. `build` gets each array as the address of its data."""

    def generate(context: Any, builder: ir.IRBuilder, _: Any, values: list) -> ir.Value:
        arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return build(builder, *arguments)

    return signature, generate


def _load(builder: ir.IRBuilder, data: ir.Value, length: int = SEGMENT) -> ir.Value:
    return builder.load(builder.bitcast(data, ir.VectorType(BYTE, length).as_pointer()), align=1)


def _pick(builder: ir.IRBuilder, vector: ir.Value, places: Iterable[int]) -> ir.Value:
    return builder.shuffle_vector(vector, vector, ir.VectorType(INDEX, SEGMENT)(list(places)))


def _repeat(builder: ir.IRBuilder, byte: ir.Value) -> ir.Value:
    return _pick(builder, builder.insert_element(BYTES(None), byte, INDEX(0)), [0] * SEGMENT)


def _excess(builder: ir.IRBuilder, one: ir.Value, other: ir.Value) -> ir.Value:
    larger = builder.icmp_unsigned(">", one, other)
    return builder.select(larger, builder.sub(one, other), BYTES(None))

"""Straight-line code for one small atom, compiled for each shape.

A sweep waits on each code's sum before it can write, so it is only as fast as the number of codes
that the processor can hold in flight. Loops over rows and columns triple the instructions for each.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cdlace.backends.cpu.runtime.simd import (
    LANES,
    address_of,
    call_llvm,
    fold_lanes,
    repeated,
    whole_vectors,
)

# Its lengths, which are part of its type, are the atom's rows and the half vectors in each.
Form: TypeAlias = tuple[tuple[bool, ...], tuple[bool, ...]]

_HALF, _MOST_VECTORS = LANES // 2, 48


def form_of(rows: int, length: int) -> Form | None:
    """None for an atom that is too large to gain."""
    is_small = rows * whole_vectors(length) <= _MOST_VECTORS * LANES
    return ((True,) * rows, (True,) * -(-length // _HALF)) if is_small else None


def _pieces(
    context: Any, builder: Any, signature: Any, args: Any, array_places: list[int]
) -> Iterator[list[Any]]:
    """For each vector of the atom, its address in the atoms and in each array at `array_places`.

    The arguments begin with (form, offsets, origin, atoms, k).
    """
    (rows, halves), word = map(len, signature.args[0]), ir.IntType(64)
    offsets = context.make_array(signature.args[1])(context, builder, args[1]).data
    width = whole_vectors(halves * _HALF)
    first_tap = builder.mul(args[4], word(rows * width))
    for row in range(rows):
        start = builder.add(args[2], builder.load(builder.gep(offsets, [word(row)])))
        for column in range(0, halves * _HALF, LANES):
            lanes = min(LANES, halves * _HALF - column)
            tap, at = (
                builder.add(first_tap, word(row * width + column)),
                builder.add(start, word(column)),
            )
            kind = ir.VectorType(ir.FloatType(), lanes).as_pointer()
            yield [
                builder.bitcast(
                    address_of(context, builder, signature.args[n], args[n], i, lanes), kind
                )
                for n, i in [(3, tap), *((place, at) for place in array_places)]
            ]


@intrinsic
def unrolled_dot(
    typing: Any, form: Any, offsets: Any, origin: Any, atoms: Any, k: Any, image: Any
) -> Any:
    """The inner product of `image` with filter k."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums: dict[int, list[Any]] = {}  # two for each width, which take turns
        for addresses in _pieces(context, builder, signature, args, [5]):
            taps, values = (builder.load(address, align=4) for address in addresses)
            pair = sums.setdefault(taps.type.count, [ir.Constant(taps.type, None)] * 2)
            pair[:] = pair[1], call_llvm(builder, "fmuladd", values, taps, pair[0])
        totals = [fold_lanes(builder, builder.fadd(*pair), builder.fadd) for pair in sums.values()]
        return builder.fadd(*totals) if len(totals) > 1 else totals[0]

    return types.float32(form, offsets, types.intp, atoms, types.intp, image), build


@intrinsic
def unrolled_add(
    typing: Any,
    form: Any,
    offsets: Any,
    origin: Any,
    atoms: Any,
    k: Any,
    image: Any,
    scale: Any,
    mask: Any,
) -> Any:
    """Add `scale` times filter k to `image`, and times `mask` unless that is None."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = [5] if mask == types.none else [5, 7]
        for addresses in _pieces(context, builder, signature, args, places):
            taps, values, *seen = (builder.load(address, align=4) for address in addresses)
            taps = builder.fmul(taps, *seen) if seen else taps
            scales = repeated(builder, taps.type, args[6])
            builder.store(
                call_llvm(builder, "fmuladd", scales, taps, values), addresses[1], align=4
            )

    return types.void(
        form, offsets, types.intp, atoms, types.intp, image, types.float32, mask
    ), build

"""Stand-ins for NumPy's ways to make an array, so that in a kernel of lanes one made with no dtype holds lanes.

They write their instructions directly. NumPy's own would each be compiled, for a tenth of a second a call.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from analysis.engine.lane_memory import CACHE_LINE, array_at
from analysis.engine.lanes import Lanes, primitive

_MAX_ITEMS = 2**40  # more than any memory holds, yet few enough that their size in bytes cannot overflow


@cache
def array_makers(width: int) -> dict[Callable[..., Any], Callable[..., Any]]:
    """Return a stand-in for each of NumPy's `empty`, `zeros`, `ones`, `full` and `array`, keyed by that function.

    Their arrays hold `width` lanes in place of each float. With a width of 1 none is needed, and none is returned.
    """
    if width == 1:
        return {}
    lanes = Lanes(width)

    def filled_with(number: float | None) -> Any:
        """Return a maker of arrays that are filled with `number`, or left unset if that is None."""

        def make(typing_context: Any, shape: types.Type, dtype: Any = None) -> Any:
            array_type = _array_type(shape, dtype, lanes)
            if array_type is None:
                return None

            def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
                fill = None if number is None else (ir.DoubleType()(number), types.float64)
                return _allocate(context, builder, call, values[0], fill)

            return array_type(shape, dtype or types.Omitted(None)), lower

        return intrinsic(make)

    def full(typing_context: Any, shape: types.Type, fill_value: types.Type, dtype: Any = None) -> Any:
        default_item_type = lanes if fill_value in (lanes, types.float64) else fill_value
        array_type = _array_type(shape, dtype, default_item_type)
        if array_type is None:
            return None

        def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
            return _allocate(context, builder, call, values[0], (values[1], fill_value))

        return array_type(shape, fill_value, dtype or types.Omitted(None)), lower

    empty = filled_with(None)

    def array(numbers: Any) -> Any:
        result = empty(len(numbers))
        for i in range(len(numbers)):
            result[i] = numbers[i]
        return result

    return {
        np.empty: empty,
        np.zeros: filled_with(0.0),
        np.ones: filled_with(1.0),
        np.full: intrinsic(full),
        np.array: primitive(register_jitable(array)),
    }


def _array_type(shape: types.Type, dtype: Any, default_item_type: types.Type) -> types.Array | None:
    """Return the numba type of the array that a call makes, or None if only NumPy's function would understand it."""
    lengths = list(shape) if isinstance(shape, types.BaseTuple) else [shape]
    item_type = default_item_type if dtype is None else getattr(dtype, "instance_type", None)
    is_plain = all(isinstance(length, types.Integer) for length in lengths)
    return types.Array(item_type, len(lengths), "C") if is_plain and item_type is not None else None


def _allocate(context: Any, builder: ir.IRBuilder, call: Any, shape: Any, fill: Any) -> Any:
    """Write the instructions that allocate the array that `call` returns, beginning on a cache line.

    `fill` is a value with its numba type, or None to leave the array unset.
    """
    array_type = call.return_type
    shape_type = call.args[0]
    if isinstance(shape_type, types.BaseTuple):
        typed_lengths = list(zip(cgutils.unpack_tuple(builder, shape), shape_type, strict=True))
    else:
        typed_lengths = [(shape, shape_type)]
    lengths = [context.cast(builder, length, kind, types.intp) for length, kind in typed_lengths]
    item_type = context.get_data_type(array_type.dtype)
    count = context.get_constant(types.intp, 1)
    for length in lengths:
        count = builder.mul(count, length)
        # Unsigned, a negative length is a huge one.
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">", count, count.type(_MAX_ITEMS))):
            context.call_conv.return_user_exc(
                builder, ValueError, ("an array's size is negative or too large",)
            )
    n_bytes = builder.mul(count, count.type(context.get_abi_sizeof(item_type)))
    meminfo = context.nrt.meminfo_alloc_aligned(builder, n_bytes, CACHE_LINE)
    address = builder.bitcast(context.nrt.meminfo_data(builder, meminfo), item_type.as_pointer())
    if fill is not None:
        value = context.cast(builder, *fill, array_type.dtype)
        with cgutils.for_range(builder, count) as loop:
            context.pack_value(builder, array_type.dtype, value, builder.gep(address, [loop.index]))
    return array_at(context, builder, array_type, address, lengths, meminfo)

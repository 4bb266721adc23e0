"""Read and write arrays of floats as lanes. The lanes of one number lie side by side, along the last axis."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, register_model

from analysis.engine.lanes import number_type
from neig_common.arrays import Floats

CACHE_LINE = 64  # bytes


def aligned_zeros(*shape: int) -> Floats:
    """An array that begins on a cache line, so that no vector in it straddles two."""
    size = int(np.prod(shape))
    spare = np.zeros(size + CACHE_LINE // 8)
    first = -spare.ctypes.data % CACHE_LINE // 8
    return spare[first : first + size].reshape(shape)


class Record(types.Type):  # type: ignore[misc]
    """The type of a step's `p`: NumPy's record `dtype`, with `width` lanes in place of each of its floats."""

    def __init__(self, dtype: np.dtype, width: int) -> None:
        self.width = width
        # By name: the field's position among the numbers, and its length if it is an array.
        self.fields = {name: (own[1] // 8, own[0].shape) for name, own in (dtype.fields or {}).items()}
        super().__init__(f"parameters{width}({self.fields})")

    def type_of(self, name: str) -> types.Type:
        number = number_type(self.width)
        return types.Array(number, 1, "C") if self.fields[name][1] else number


register_model(Record)(models.OpaqueModel)


@infer_getattr
class _RecordTyping(AttributeTemplate):  # type: ignore[misc]
    key = Record

    def generic_resolve(self, record: Record, name: str) -> types.Type | None:
        return record.type_of(name) if name in record.fields else None


@lower_getattr_generic(Record)  # type: ignore[untyped-decorator]
def _read_field(context: Any, builder: ir.IRBuilder, record: Record, value: Any, name: str) -> Any:
    position, shape = record.fields[name]
    number = number_type(record.width)
    first = builder.bitcast(value, context.get_data_type(number).as_pointer())
    address = builder.gep(first, [_whole(position)])
    if not shape:
        return context.unpack_value(builder, number, address)
    return array_at(context, builder, record.type_of(name), address, [_whole(shape[0])])


def _pointer(context: Any, builder: ir.IRBuilder, array_type: types.Array, array: Any, to: ir.Type) -> Any:
    return builder.bitcast(context.make_array(array_type)(context, builder, array).data, to)


@intrinsic  # type: ignore[untyped-decorator]
def as_record(typing_context: Any, numbers: types.Array, record: types.TypeRef) -> Any:
    """`as_record(numbers, Record(…))` sees an array of shape (parameter, lane) as a step's `p`."""

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        return _pointer(context, builder, numbers, values[0], context.get_value_type(call.return_type))

    return record.instance_type(numbers, record), lower


@intrinsic  # type: ignore[untyped-decorator]
def load_lanes(typing_context: Any, row: types.Array, lanes: types.TypeRef) -> Any:
    """`load_lanes(row, Lanes(n))` gives the first n floats of `row`."""

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        vector = context.get_value_type(call.return_type)
        return builder.load(_pointer(context, builder, row, values[0], vector.as_pointer()), align=8)

    return lanes.instance_type(row, lanes), lower


@intrinsic  # type: ignore[untyped-decorator]
def store_lanes(typing_context: Any, row: types.Array, first: types.Integer, number: types.Type) -> Any:
    """`store_lanes(row, first, number)` writes a float, or each lane in turn, from row[first] on."""

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        start = builder.gep(
            _pointer(context, builder, row, values[0], ir.DoubleType().as_pointer()), [values[1]]
        )
        builder.store(values[2], builder.bitcast(start, values[2].type.as_pointer()), align=8)
        return context.get_dummy_value()

    return types.none(row, types.intp, number), lower


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def local_array(typing_context: Any, length: types.Type, kind: types.TypeRef) -> Any:
    """`local_array(length, kind)` is an empty array that lasts only until the calling function returns.

    Its length is a constant, so LLVM can keep it in registers.
    """
    if not isinstance(length, types.IntegerLiteral):
        return None
    array_type = types.Array(kind.instance_type, 1, "C")

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        item = context.get_data_type(array_type.dtype)
        room = cgutils.alloca_once(builder, ir.ArrayType(item, length.literal_value))
        room.align = CACHE_LINE
        return array_at(
            context,
            builder,
            array_type,
            builder.bitcast(room, item.as_pointer()),
            [_whole(length.literal_value)],
        )

    return array_type(length, kind), lower


def array_at(
    context: Any, builder: ir.IRBuilder, kind: types.Array, address: Any, shape: list[Any], owner: Any = None
) -> Any:
    """Write the instructions that see memory as an array in C order. `owner` counts its references, if any does."""
    strides = [_whole(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array, data=address, shape=shape, strides=strides, itemsize=strides[-1], meminfo=owner
    )
    return array._getvalue()


def _whole(number: int) -> ir.Constant:
    return ir.IntType(64)(number)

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
FLOAT_BYTES = 8


def aligned_zeros(*shape: int) -> Floats:
    """Return an array of zeros that begins on a cache line, so that no vector in it straddles two."""
    size = int(np.prod(shape))
    padded = np.zeros(size + CACHE_LINE // FLOAT_BYTES)
    bytes_to_next_line = -padded.ctypes.data % CACHE_LINE
    first = bytes_to_next_line // FLOAT_BYTES
    return padded[first : first + size].reshape(shape)


class Record(types.Type):  # type: ignore[misc]
    """The numba type of a step's `p`: NumPy's record `dtype`, with `width` lanes in place of each of its floats.

    Attributes
    ----------
    width
        The number of lanes; 1 for plain floats.
    fields
        By name, the field's position among the record's numbers, and its shape, which is () unless it is an array.
    """

    def __init__(self, dtype: np.dtype, width: int) -> None:
        self.width = width
        self.fields = {
            name: (offset // FLOAT_BYTES, field_dtype.shape)
            for name, (field_dtype, offset, *_) in (dtype.fields or {}).items()
        }
        super().__init__(f"parameters{width}({self.fields})")

    def type_of(self, name: str) -> types.Type:
        """Return the numba type of the field `name`: a number, or an array of numbers."""
        number = number_type(self.width)
        _, shape = self.fields[name]
        return types.Array(number, 1, "C") if shape else number


register_model(Record)(models.OpaqueModel)


@infer_getattr
class _RecordTyping(AttributeTemplate):  # type: ignore[misc]
    """Tells numba the type of `p.name`."""

    key = Record

    def generic_resolve(self, record: Record, name: str) -> types.Type | None:
        return record.type_of(name) if name in record.fields else None


@lower_getattr_generic(Record)  # type: ignore[untyped-decorator]
def _read_field(context: Any, builder: ir.IRBuilder, record: Record, value: Any, name: str) -> Any:
    """Write the instructions for `p.name`, which load a number or give a view of an array."""
    position, shape = record.fields[name]
    number = number_type(record.width)
    first = builder.bitcast(value, context.get_data_type(number).as_pointer())
    address = builder.gep(first, [_int64(position)])
    if not shape:
        return context.unpack_value(builder, number, address)
    return array_at(context, builder, record.type_of(name), address, [_int64(shape[0])])


def _data_pointer(
    context: Any, builder: ir.IRBuilder, array_type: types.Array, array: Any, to: ir.Type
) -> Any:
    """Return the address of an array's first item, cast to the pointer type `to`."""
    return builder.bitcast(context.make_array(array_type)(context, builder, array).data, to)


@intrinsic  # type: ignore[untyped-decorator]
def as_record(typing_context: Any, numbers: types.Array, record: types.TypeRef) -> Any:
    """`as_record(numbers, Record(…))` sees an array of shape (parameter, lane) as a step's `p`."""

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        return _data_pointer(context, builder, numbers, values[0], context.get_value_type(call.return_type))

    return record.instance_type(numbers, record), lower


@intrinsic  # type: ignore[untyped-decorator]
def load_lanes(typing_context: Any, row: types.Array, lanes: types.TypeRef) -> Any:
    """`load_lanes(row, Lanes(n))` gives the first n floats of `row`."""

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        vector = context.get_value_type(call.return_type)
        address = _data_pointer(context, builder, row, values[0], vector.as_pointer())
        return builder.load(address, align=FLOAT_BYTES)

    return lanes.instance_type(row, lanes), lower


@intrinsic  # type: ignore[untyped-decorator]
def store_lanes(typing_context: Any, row: types.Array, first: types.Integer, number: types.Type) -> Any:
    """`store_lanes(row, first, number)` writes a float, or each lane in turn, from row[first] on."""

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        array, index, stored = values
        data = _data_pointer(context, builder, row, array, ir.DoubleType().as_pointer())
        address = builder.gep(data, [index])
        builder.store(stored, builder.bitcast(address, stored.type.as_pointer()), align=FLOAT_BYTES)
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
        storage = cgutils.alloca_once(builder, ir.ArrayType(item, length.literal_value))
        storage.align = CACHE_LINE
        address = builder.bitcast(storage, item.as_pointer())
        return array_at(context, builder, array_type, address, [_int64(length.literal_value)])

    return array_type(length, kind), lower


def array_at(
    context: Any,
    builder: ir.IRBuilder,
    kind: types.Array,
    address: Any,
    shape: list[Any],
    meminfo: Any = None,
) -> Any:
    """Write the instructions that view memory as an array in C order, and return that array's LLVM value.

    Parameters
    ----------
    context, builder
        numba's target context, and the builder of the function that is being compiled.
    kind
        The array's numba type.
    address, shape
        LLVM values: a pointer to the first item, and the length of each axis.
    meminfo
        numba's record that counts references to the memory, or None if they are not counted.
    """
    strides = [_int64(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array, data=address, shape=shape, strides=strides, itemsize=strides[-1], meminfo=meminfo
    )
    return array._getvalue()


def _int64(number: int) -> ir.Constant:
    return ir.IntType(64)(number)

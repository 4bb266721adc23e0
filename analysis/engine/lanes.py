"""Lanes: several doubles that numba treats as one number, so that a step runs on many parameter vectors at once.

A step is written for floats. Compiled with lanes for its parameters and its state, the same source does each
operation in every lane. The choice and the reward are the same in all of them, so indexing and branching on
those stay as they are. Comparing lanes gives a *mask*, which no `if` accepts: `where` takes its place.

The vectors are LLVM's generic ones, which it fits to whatever processor it compiles for.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.imputils import lower_builtin, lower_cast
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import models, register_model

from analysis.engine.vector_math import ROUNDER, Arithmetic

F = TypeVar("F", bound=Callable[..., Any])
_SCALARS = (types.Integer, types.Float, types.Boolean)
_MAX_EXP_ARGUMENT = 709  # from about 709.8 on, `math.exp` raises an OverflowError


def primitive(function: F) -> F:
    """Mark a function that numba compiles by a rule of its own, so that kernels call it and do not copy it.

    Its Python body serves where steps run uncompiled.
    """
    function.__dict__["is_primitive"] = True
    return function


@primitive
def where(condition: Any, if_true: float, if_false: float) -> float:
    """Choose between two numbers by a condition on parameters or on the state.

    It stands for `if_true if condition else if_false`, which would keep a model from running in lanes, that is, on
    many parameter vectors at once. Both numbers are always computed.

    Parameters
    ----------
    condition : bool
        A comparison, or several that are joined by `&` or `|`.
    if_true : float
        The result where the condition holds.
    if_false : float
        The result where it does not.

    Returns
    -------
    float
        `if_true` or `if_false`.
    """
    return if_true if condition else if_false


@primitive
def any_lane(condition: Any) -> bool:
    """Return whether a condition holds for any of the vectors that run together, as to skip needless work."""
    return bool(condition)


@primitive
def is_lanes(number: float) -> bool:
    """Return whether `number` is compiled as lanes. This is a constant, so a branch on it costs nothing."""
    return False


@primitive
def exp(x: float) -> float:
    """Return e^x. Unlike `math.exp` it overflows to infinity, and a compiled loop over floats can vectorise it."""
    return math.inf if x > _MAX_EXP_ARGUMENT else math.exp(x)


@primitive
def exp2_as_ratio(x: float) -> tuple[float, float]:
    """Return 2^x as a numerator and a denominator, for x from −1000 to 1000. It is quick where one divides anyway."""
    return 2.0**x, 1.0


@primitive
def split_power(x: float) -> tuple[float, float]:
    """Return m near 1 and a whole k such that x = m·2^k, for x above 10⁻³⁰⁸. It is far quicker than a logarithm."""
    return math.frexp(x)


class Lanes(types.Type):  # type: ignore[misc]
    """The numba type of `width` doubles that act as one number. Any number or mask converts to it."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.bitwidth = 64 * width
        super().__init__(f"lanes{width}")

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        """Tell numba that scalars, and masks of the same width, convert to lanes."""
        return Conversion.safe if isinstance(other, _SCALARS) or other == Mask(self.width) else None

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        """Return the type of a variable that holds either lanes or `other`: lanes, if `other` converts to them."""
        return self if self.can_convert_from(context, other) else None


class Mask(types.Type):  # type: ignore[misc]
    """The numba type of `width` truth values, which a comparison of lanes gives."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"mask{width}")

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        """Tell numba that a single truth value converts to a mask."""
        return Conversion.safe if isinstance(other, types.Boolean) else None

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        """Return the type of a variable that holds either a mask or `other`: a mask, if `other` converts to one."""
        return self if self.can_convert_from(context, other) else None


def number_type(width: int) -> types.Type:
    """Return the numba type of a step's numbers when `width` vectors run at once: lanes, or a float for 1."""
    return Lanes(width) if width > 1 else types.float64


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    """In memory a vector is wrapped in a packed struct, so that LLVM assumes nothing of its alignment."""

    def get_data_type(self) -> ir.Type:
        return ir.LiteralStructType([self.be_type], packed=True)

    def as_data(self, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        return builder.insert_value(ir.Constant(self.get_data_type(), ir.Undefined), value, 0)

    def from_data(self, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        return builder.extract_value(value, 0)


@register_model(Lanes)
class _LanesModel(_VectorModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.DoubleType(), kind.width))


@register_model(Mask)
class _MaskModel(_VectorModel):
    def __init__(self, manager: Any, kind: Mask) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.IntType(1), kind.width))


def _broadcast(builder: ir.IRBuilder, value: ir.Value, width: int) -> ir.Value:
    """Return an LLVM vector with the scalar `value` in each of its `width` lanes."""
    index_type = ir.IntType(32)
    zeros = ir.Constant(ir.VectorType(value.type, width), None)
    in_first_lane = builder.insert_element(zeros, value, index_type(0))
    source_lanes = ir.Constant(ir.VectorType(index_type, width), None)  # all 0
    return builder.shuffle_vector(in_first_lane, in_first_lane, source_lanes)


@lower_cast(types.Number, Lanes)  # type: ignore[untyped-decorator]
@lower_cast(types.Boolean, Lanes)  # type: ignore[untyped-decorator]
def _number_to_lanes(context: Any, builder: ir.IRBuilder, old: types.Type, new: Lanes, value: Any) -> Any:
    return _broadcast(builder, context.cast(builder, value, old, types.float64), new.width)


@lower_cast(types.Boolean, Mask)  # type: ignore[untyped-decorator]
def _truth_to_mask(context: Any, builder: ir.IRBuilder, old: types.Type, new: Mask, value: Any) -> Any:
    return _broadcast(builder, value, new.width)


@lower_cast(Mask, Lanes)  # type: ignore[untyped-decorator]
def _mask_to_lanes(context: Any, builder: ir.IRBuilder, old: Mask, new: Lanes, value: Any) -> Any:
    return Arithmetic(builder, context.get_value_type(new)).select(value, 1.0, 0.0)


def _register(function: Any, result: Any, operands: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    """Tell numba how to compile a call of `function` that has lanes or a mask among its arguments.

    A primitive is registered for floats too.

    Parameters
    ----------
    function
        The Python function or operator.
    result, operands
        The types that it returns and takes: each `Lanes`, `Mask` or a scalar type. The result may also be a
        tuple of `Lanes`.
    emit
        Is given an `Arithmetic` and the operands, and writes the instructions.
    """
    takes_floats = hasattr(function, "is_primitive")

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: tuple[types.Type, ...], keywords: dict[str, types.Type]) -> Any:
            width = _width_of(arguments)
            if keywords or len(arguments) != len(operands) or (width == 1 and not takes_floats):
                return None
            operand_types = [_type_at_width(kind, width) for kind in operands]
            if not all(map(self.context.can_convert, arguments, operand_types)):
                return None
            return signature(_type_at_width(result, width), *operand_types)

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: tuple[ir.Value, ...]) -> ir.Value:
        llvm_type = context.get_value_type(number_type(_width_of(call.args)))
        emitted = emit(Arithmetic(builder, llvm_type), *values)
        return (
            context.make_tuple(builder, call.return_type, emitted) if isinstance(emitted, tuple) else emitted
        )

    infer_global(function)(Typing)
    lower_builtin(function, *operands)(lower)
    if takes_floats:
        lower_builtin(function, *(_type_at_width(kind, 1) for kind in operands))(lower)


def _width_of(arguments: tuple[types.Type, ...]) -> int:
    """Return the number of lanes in a call with these types of argument; 1 if all are scalars."""
    return max((kind.width for kind in arguments if isinstance(kind, Lanes | Mask)), default=1)


def _type_at_width(kind: Any, width: int) -> types.Type:
    """Return the numba type that a result or operand of `_register` has with `width` lanes."""
    if isinstance(kind, tuple):
        return types.UniTuple(number_type(width), len(kind))
    if kind is Mask:
        return Mask(width) if width > 1 else types.boolean
    return number_type(width) if kind is Lanes else kind


def _power(ops: Arithmetic, base: ir.Value, exponent: ir.Value) -> ir.Value:
    """Write base ** exponent. A negative base gives NaN unless the exponent is whole."""
    nearest_whole = _round(ops, exponent)
    nearest_even = ops.multiply(_round(ops, ops.multiply(exponent, 0.5)), 2.0)
    magnitude = ops.exp(ops.multiply(exponent, ops.log(ops.absolute(base))))
    if_negative = ops.select(ops.compare("==", exponent, nearest_whole), ops.negate(magnitude), math.nan)
    if_negative = ops.select(ops.compare("==", exponent, nearest_even), magnitude, if_negative)
    result = ops.select(ops.compare("<", base, 0.0), if_negative, magnitude)
    # Where the exponent is one of these constants, LLVM keeps only that case.
    shortcuts = {0.0: 1.0, 0.5: ops.sqrt(base), 1.0: base, 2.0: ops.multiply(base, base)}
    for special_exponent, power in shortcuts.items():
        result = ops.select(ops.compare("==", exponent, special_exponent), power, result)
    return result


def _round(ops: Arithmetic, x: ir.Value) -> ir.Value:
    return ops.subtract(ops.add(x, ROUNDER), ROUNDER)


def _tanh(ops: Arithmetic, x: ir.Value) -> ir.Value:
    """Write tanh(x) as 1 − 2/(exp(2x) + 1)."""
    return ops.subtract(1.0, ops.divide(2.0, ops.add(ops.exp(ops.add(x, x)), 1.0)))


def _any(ops: Arithmetic, mask: ir.Value) -> ir.Value:
    """Write the test of whether any lane of a mask is true."""
    bits = ops.builder.bitcast(mask, ir.IntType(ops.width))
    return ops.builder.icmp_unsigned("!=", bits, bits.type(0))


def _compare(symbol: str, ops: Arithmetic, a: ir.Value, b: ir.Value) -> ir.Value:
    return ops.compare(symbol, a, b)


def _register_operations() -> None:
    """Register every operator and function that a step may apply to lanes."""
    unary: dict[tuple[Any, ...], Callable[..., ir.Value]] = {
        (float, operator.pos): lambda ops, x: x,
        (operator.neg,): Arithmetic.negate,
        (abs, math.fabs, np.abs): Arithmetic.absolute,
        (math.sqrt, np.sqrt): Arithmetic.sqrt,
        (exp, math.exp, np.exp): Arithmetic.exp,
        (math.log, np.log): Arithmetic.log,
        (math.tanh, np.tanh): _tanh,
    }
    binary: dict[tuple[Any, ...], Callable[..., ir.Value]] = {
        (operator.add, operator.iadd): Arithmetic.add,
        (operator.sub, operator.isub): Arithmetic.subtract,
        (operator.mul, operator.imul): Arithmetic.multiply,
        (operator.truediv, operator.itruediv): Arithmetic.divide,
        (operator.pow, operator.ipow): _power,
        (max, np.maximum): Arithmetic.maximum,
        (min, np.minimum): Arithmetic.minimum,
    }
    for operands, table in (((Lanes,), unary), ((Lanes, Lanes), binary)):
        for functions, emit in table.items():
            for function in functions:
                _register(function, Lanes, operands, emit)
    relations = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
    for symbol, name in relations.items():
        _register(getattr(operator, name), Mask, (Lanes, Lanes), partial(_compare, symbol))
    for function in (operator.and_, operator.iand):
        _register(function, Mask, (Mask, Mask), lambda ops, a, b: ops.builder.and_(a, b))
    for function in (operator.or_, operator.ior):
        _register(function, Mask, (Mask, Mask), lambda ops, a, b: ops.builder.or_(a, b))
    _register(exp2_as_ratio, (Lanes, Lanes), (Lanes,), Arithmetic.exp2_as_ratio)
    _register(split_power, (Lanes, Lanes), (Lanes,), Arithmetic.split_power)
    _register(where, Lanes, (Mask, Lanes, Lanes), Arithmetic.select)
    _register(is_lanes, types.boolean, (Lanes,), lambda ops, x: ir.IntType(1)(int(ops.width > 1)))
    _register(any_lane, types.boolean, (Mask,), _any)


_register_operations()

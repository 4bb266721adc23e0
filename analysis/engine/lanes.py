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

from analysis.engine.vector_math import Arithmetic

F = TypeVar("F", bound=Callable[..., Any])
_SCALARS = (types.Integer, types.Float, types.Boolean)


def primitive(function: F) -> F:
    """Mark a function that numba has been taught. Its Python body serves only where steps run uncompiled."""
    function.__dict__["is_primitive"] = True
    return function


@primitive
def where(condition: Any, if_true: float, if_false: float) -> float:
    """`if_true if condition else if_false`, for a condition on parameters or on the state. Both are computed."""
    return if_true if condition else if_false


@primitive
def any_lane(condition: Any) -> bool:
    """Whether a condition holds for any of the vectors that run together. It serves to skip needless work."""
    return bool(condition)


@primitive
def is_lanes(number: float) -> bool:
    """Whether `number` is lanes here. It is a constant, for code whose quickest way differs from that for floats."""
    return False


@primitive
def exp(x: float) -> float:
    """As `math.exp`, but a compiled loop over floats can run it in vectors too, and it never raises."""
    return math.inf if x > 709 else math.exp(x)


@primitive
def exp2_as_ratio(x: float) -> tuple[float, float]:
    """2^x as a numerator and a denominator, for x from −1000 to 1000. It is quick where one divides anyway."""
    return 2.0**x, 1.0


@primitive
def split_power(x: float) -> tuple[float, float]:
    """m near 1 and a whole k, such that x = m·2^k, for x above 10⁻³⁰⁸. It is far quicker than a logarithm."""
    return math.frexp(x)


class Lanes(types.Type):  # type: ignore[misc]
    """`width` doubles. Any number or mask converts to them."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.bitwidth = 64 * width
        super().__init__(f"lanes{width}")

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, _SCALARS) or other == Mask(self.width) else None

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if self.can_convert_from(context, other) else None


class Mask(types.Type):  # type: ignore[misc]
    """`width` truth values."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"mask{width}")

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.Boolean) else None

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if self.can_convert_from(context, other) else None


def number_type(width: int) -> types.Type:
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


def _repeated(builder: ir.IRBuilder, value: ir.Value, width: int) -> ir.Value:
    first = builder.insert_element(
        ir.Constant(ir.VectorType(value.type, width), None), value, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), width), None))


@lower_cast(types.Number, Lanes)  # type: ignore[untyped-decorator]
@lower_cast(types.Boolean, Lanes)  # type: ignore[untyped-decorator]
def _number_to_lanes(context: Any, builder: ir.IRBuilder, old: types.Type, new: Lanes, value: Any) -> Any:
    return _repeated(builder, context.cast(builder, value, old, types.float64), new.width)


@lower_cast(types.Boolean, Mask)  # type: ignore[untyped-decorator]
def _truth_to_mask(context: Any, builder: ir.IRBuilder, old: types.Type, new: Mask, value: Any) -> Any:
    return _repeated(builder, value, new.width)


@lower_cast(Mask, Lanes)  # type: ignore[untyped-decorator]
def _mask_to_lanes(context: Any, builder: ir.IRBuilder, old: Mask, new: Lanes, value: Any) -> Any:
    return Arithmetic(builder, context.get_value_type(new)).select(value, 1.0, 0.0)


def _teach(function: Any, result: Any, operands: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    """Teach numba `function` for any call that has lanes or a mask among its arguments; a primitive for floats too.

    `result` and each of the `operands` is `Lanes`, `Mask` or a scalar type; the result may be several `Lanes`.
    `emit` is given an `Arithmetic` and the operands, and writes the instructions.
    """
    takes_floats = hasattr(function, "is_primitive")

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: tuple[types.Type, ...], keywords: dict[str, types.Type]) -> Any:
            width = _width(arguments)
            if keywords or len(arguments) != len(operands) or (width == 1 and not takes_floats):
                return None
            wanted = [_sized(kind, width) for kind in operands]
            if not all(map(self.context.can_convert, arguments, wanted)):
                return None
            return signature(_sized(result, width), *wanted)

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: tuple[ir.Value, ...]) -> ir.Value:
        made = emit(Arithmetic(builder, context.get_value_type(number_type(_width(call.args)))), *values)
        return context.make_tuple(builder, call.return_type, made) if isinstance(made, tuple) else made

    infer_global(function)(Typing)
    lower_builtin(function, *operands)(lower)
    if takes_floats:
        lower_builtin(function, *(_sized(kind, 1) for kind in operands))(lower)


def _width(arguments: tuple[types.Type, ...]) -> int:
    return max((own.width for own in arguments if isinstance(own, Lanes | Mask)), default=1)


def _sized(kind: Any, width: int) -> types.Type:
    if isinstance(kind, tuple):
        return types.UniTuple(number_type(width), len(kind))
    if kind is Mask:
        return Mask(width) if width > 1 else types.boolean
    return number_type(width) if kind is Lanes else kind


def _power(do: Arithmetic, base: ir.Value, exponent: ir.Value) -> ir.Value:
    """Whole exponents may have a negative base. Where the exponent is a constant, LLVM keeps only its own case."""
    whole = do.subtract(do.add(exponent, 1.5 * 2.0**52), 1.5 * 2.0**52)
    even = do.multiply(do.subtract(do.add(do.multiply(exponent, 0.5), 1.5 * 2.0**52), 1.5 * 2.0**52), 2.0)
    size = do.exp(do.multiply(exponent, do.log(do.absolute(base))))
    of_negative = do.select(do.compare("==", exponent, whole), do.negate(size), math.nan)
    of_negative = do.select(do.compare("==", exponent, even), size, of_negative)
    result = do.select(do.compare("<", base, 0.0), of_negative, size)
    for value, special in ((0.0, 1.0), (0.5, do.sqrt(base)), (1.0, base), (2.0, do.multiply(base, base))):
        result = do.select(do.compare("==", exponent, value), special, result)
    return result


def _tanh(do: Arithmetic, x: ir.Value) -> ir.Value:
    return do.subtract(1.0, do.divide(2.0, do.add(do.exp(do.add(x, x)), 1.0)))


def _any(do: Arithmetic, mask: ir.Value) -> ir.Value:
    bits = do.builder.bitcast(mask, ir.IntType(do.width))
    return do.builder.icmp_unsigned("!=", bits, bits.type(0))


def _relation(symbol: str, do: Arithmetic, a: ir.Value, b: ir.Value) -> ir.Value:
    return do.compare(symbol, a, b)


def _teach_all() -> None:
    of_one: dict[tuple[Any, ...], Callable[..., ir.Value]] = {
        (float, operator.pos): lambda do, x: x,
        (operator.neg,): Arithmetic.negate,
        (abs, math.fabs, np.abs): Arithmetic.absolute,
        (math.sqrt, np.sqrt): Arithmetic.sqrt,
        (exp, math.exp, np.exp): Arithmetic.exp,
        (math.log, np.log): Arithmetic.log,
        (math.tanh, np.tanh): _tanh,
    }
    of_two: dict[tuple[Any, ...], Callable[..., ir.Value]] = {
        (operator.add, operator.iadd): Arithmetic.add,
        (operator.sub, operator.isub): Arithmetic.subtract,
        (operator.mul, operator.imul): Arithmetic.multiply,
        (operator.truediv, operator.itruediv): Arithmetic.divide,
        (operator.pow, operator.ipow): _power,
        (max, np.maximum): Arithmetic.maximum,
        (min, np.minimum): Arithmetic.minimum,
    }
    for operands, table in (((Lanes,), of_one), ((Lanes, Lanes), of_two)):
        for functions, emit in table.items():
            for function in functions:
                _teach(function, Lanes, operands, emit)
    relations = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
    for symbol, name in relations.items():
        _teach(getattr(operator, name), Mask, (Lanes, Lanes), partial(_relation, symbol))
    for function in (operator.and_, operator.iand):
        _teach(function, Mask, (Mask, Mask), lambda do, a, b: do.builder.and_(a, b))
    for function in (operator.or_, operator.ior):
        _teach(function, Mask, (Mask, Mask), lambda do, a, b: do.builder.or_(a, b))
    _teach(exp2_as_ratio, (Lanes, Lanes), (Lanes,), Arithmetic.exp2_as_ratio)
    _teach(split_power, (Lanes, Lanes), (Lanes,), Arithmetic.split_power)
    _teach(where, Lanes, (Mask, Lanes, Lanes), Arithmetic.select)
    _teach(is_lanes, types.boolean, (Lanes,), lambda do, x: ir.IntType(1)(int(do.width > 1)))
    _teach(any_lane, types.boolean, (Mask,), _any)


_teach_all()

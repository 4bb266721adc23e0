"""exp and log as LLVM instructions, for one double or a vector of them.

The C library's take one number a call. These are plain arithmetic, so any processor runs them on whole vectors.
Both are right to 14 digits.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.polynomial import Chebyshev, Polynomial

_LN2 = math.log(2)
# The layout of an IEEE 754 double.
_MANTISSA_BITS = 52
_EXPONENT_BIAS = 1023
# Adding this to a double rounds it to a whole number, which then stands in its lowest bits.
ROUNDER = 1.5 * 2.0**_MANTISSA_BITS


def _economised(series: list[float], domain: tuple[float, float], n_terms: int) -> list[float]:
    """Return the `n_terms` coefficients, lowest first, of a polynomial that follows `series` over the domain."""
    shorter = Polynomial(series).convert(domain=domain, kind=Chebyshev).truncate(n_terms)
    coefficients: list[float] = np.asarray(shorter.convert(kind=Polynomial).coef).tolist()
    return coefficients


def _pade_coefficients() -> tuple[list[float], list[float]]:
    """Return the coefficients of `even` and `odd`, the polynomials in r² with 2^r ≈ (even + r·odd)/(even − r·odd).

    That needs odd/even = tanh(r·ln 2/2)/r. It is made exact at the four positive ones of nine Chebyshev nodes,
    which spreads the error evenly for r from −½ to ½.
    """
    r = 0.5 * np.cos(np.pi * (np.arange(4) + 0.5) / 9)
    ratio = np.tanh(r * _LN2 / 2) / r
    # At each node, odd_0 + odd_1·r² = ratio·(1 + even_1·r² + even_2·r⁴).
    equations = np.column_stack([np.ones(4), r**2, -ratio * r**2, -ratio * r**4])
    odd_0, odd_1, even_1, even_2 = np.linalg.solve(equations, ratio).tolist()
    return [1.0, even_1, even_2], [odd_0, odd_1]


_PADE_EVEN, _PADE_ODD = _pade_coefficients()
# exp(x) = 2^k·exp(r), with k whole and r small; and exp(r) = 1 + r·series(r), so that exp(0) is exactly 1.
_EXP_TAYLOR = [1 / math.factorial(n + 1) for n in range(16)]
_EXP_SERIES = _economised(_EXP_TAYLOR, domain=(-_LN2 / 2, _LN2 / 2), n_terms=9)
# log(m) = 2·atanh(s) = s·series(s²), with s = (m − 1)/(m + 1) and m from √½ to √2.
_LOG_TAYLOR = [2 / (2 * n + 1) for n in range(14)]
_LOG_SERIES = _economised(_LOG_TAYLOR, domain=(0, (3 - 2 * math.sqrt(2)) ** 2), n_terms=7)


class Arithmetic:
    """Writes operations on values of one LLVM type. A Python number stands for that number in every lane.

    Each method adds instructions to the function that is being compiled, and returns the LLVM value of the result.

    Attributes
    ----------
    builder
        The builder of that function.
    kind
        The LLVM type: a double, or a vector of doubles.
    width
        The number of doubles in it.
    """

    def __init__(self, builder: ir.IRBuilder, kind: ir.Type) -> None:
        self.builder = builder
        self.kind = kind
        is_vector = isinstance(kind, ir.VectorType)
        self.width = kind.count if is_vector else 1
        self._integers = ir.VectorType(ir.IntType(64), kind.count) if is_vector else ir.IntType(64)
        self._suffix = f"v{kind.count}f64" if is_vector else "f64"

    def add(self, a: Any, b: Any) -> ir.Value:
        """Write a + b."""
        return self.builder.fadd(self._value(a), self._value(b), flags=("contract",))

    def subtract(self, a: Any, b: Any) -> ir.Value:
        """Write a − b."""
        return self.builder.fsub(self._value(a), self._value(b), flags=("contract",))

    def multiply(self, a: Any, b: Any) -> ir.Value:
        """Write a·b."""
        return self.builder.fmul(self._value(a), self._value(b), flags=("contract",))

    def divide(self, a: Any, b: Any) -> ir.Value:
        """Write a/b."""
        return self.builder.fdiv(self._value(a), self._value(b))

    def negate(self, a: Any) -> ir.Value:
        """Write −a, for an LLVM value."""
        return self.builder.fneg(a)

    def compare(self, relation: str, a: Any, b: Any) -> ir.Value:
        """Write a comparison, such as "<". As in Python, only "!=" holds of NaN."""
        compare = self.builder.fcmp_unordered if relation == "!=" else self.builder.fcmp_ordered
        return compare(relation, self._value(a), self._value(b))

    def select(self, condition: ir.Value, a: Any, b: Any) -> ir.Value:
        """Write the choice of `a` where the condition holds, and of `b` elsewhere."""
        return self.builder.select(condition, self._value(a), self._value(b))

    def maximum(self, a: Any, b: Any) -> ir.Value:
        """Write Python's `max`: `a`, unless `b` is greater."""
        return self.select(self.compare(">", b, a), b, a)

    def minimum(self, a: Any, b: Any) -> ir.Value:
        """Write Python's `min`: `a`, unless `b` is less."""
        return self.select(self.compare("<", b, a), b, a)

    def sqrt(self, a: Any) -> ir.Value:
        """Write √a, for an LLVM value."""
        return self._intrinsic("sqrt", a)

    def absolute(self, a: Any) -> ir.Value:
        """Write |a|, for an LLVM value."""
        return self._intrinsic("fabs", a)

    def exp(self, x: Any) -> ir.Value:
        """Write e^x. It is 0 for x below −708.7, and infinite above 709.4."""
        x = self.minimum(self.maximum(x, -_EXPONENT_BIAS * _LN2), (_EXPONENT_BIAS + 1) * _LN2)
        rounded = self.add(self.multiply(x, 1 / _LN2), ROUNDER + _EXPONENT_BIAS)
        k = self.subtract(rounded, ROUNDER + _EXPONENT_BIAS)
        r = self.subtract(x, self.multiply(k, _LN2))
        two_to_the_k = self._from_bits(self._as_exponent(rounded))
        return self.multiply(self._polynomial([1.0, *_EXP_SERIES], r), two_to_the_k)

    def exp2_as_ratio(self, x: Any) -> tuple[ir.Value, ir.Value]:
        """Write 2^x as a numerator and a denominator near 1, for x from −1000 to 1000, in half of exp's work."""
        rounded = self.add(x, ROUNDER)
        r = self.subtract(x, self.subtract(rounded, ROUNDER))
        square = self.multiply(r, r)
        even = self._polynomial(_PADE_EVEN, square)
        odd = self._polynomial(_PADE_ODD, square)
        numerator = self._bits(self._intrinsic("fmuladd", r, odd, even))
        # Adding to the bits of the exponent multiplies by 2 to the whole part of x.
        scaled = self._from_bits(self.builder.add(numerator, self._as_exponent(rounded)))
        return scaled, self._intrinsic("fmuladd", self.negate(r), odd, even)

    def split_power(self, x: Any) -> tuple[ir.Value, ir.Value]:
        """Write m from √½ to √2 and a whole k, such that x = m·2^k. It needs a finite x above 10⁻³⁰⁸."""
        builder = self.builder
        # Moving the bits by the gap from √½ to 1 makes the exponent change at √2, and not at 2.
        gap = int(np.float64(1).view(np.int64) - np.float64(math.sqrt(0.5)).view(np.int64))
        exponent = builder.lshr(builder.add(self._bits(x), self._integer(gap)), self._integer(_MANTISSA_BITS))
        power = builder.sub(exponent, self._integer(_EXPONENT_BIAS))
        m = self._from_bits(builder.sub(self._bits(x), builder.shl(power, self._integer(_MANTISSA_BITS))))
        # The rounding in reverse turns the integer into a double.
        k = self.subtract(self._from_bits(builder.add(self._bits(self._value(ROUNDER)), power)), ROUNDER)
        return m, k

    def log(self, x: Any) -> ir.Value:
        """Write the natural logarithm of x. Between 0 and 10⁻³⁰⁸, where doubles lose digits, it is inexact."""
        m, k = self.split_power(x)
        s = self.divide(self.subtract(m, 1.0), self.add(m, 1.0))
        series = self._polynomial(_LOG_SERIES, self.multiply(s, s))
        ordinary = self.add(self.multiply(k, _LN2), self.multiply(s, series))
        not_positive = self.select(self.compare("==", x, 0.0), -math.inf, math.nan)
        positive = self.select(self.compare("<", x, math.inf), ordinary, x)
        return self.select(self.compare(">", x, 0.0), positive, not_positive)

    def _polynomial(self, coefficients: list[float], x: ir.Value) -> ir.Value:
        """Write a polynomial in x by Horner's rule. The coefficients come lowest first."""
        total: Any = coefficients[-1]
        for coefficient in reversed(coefficients[:-1]):
            total = self.add(self.multiply(total, x), coefficient)
        return total

    def _as_exponent(self, rounded: ir.Value) -> ir.Value:
        """Move the whole number that `ROUNDER` left in a double's lowest bits to the bits of the exponent."""
        return self.builder.shl(self._bits(rounded), self._integer(_MANTISSA_BITS))

    def _value(self, a: Any) -> ir.Value:
        return a if isinstance(a, ir.Value) else _constant(self.kind, float(a))

    def _integer(self, n: int) -> ir.Value:
        return _constant(self._integers, n)

    def _bits(self, x: ir.Value) -> ir.Value:
        return self.builder.bitcast(x, self._integers)

    def _from_bits(self, bits: ir.Value) -> ir.Value:
        return self.builder.bitcast(bits, self.kind)

    def _intrinsic(self, name: str, *operands: ir.Value) -> ir.Value:
        """Write a call of LLVM's built-in function `name`."""
        signature = ir.FunctionType(self.kind, [self.kind] * len(operands))
        function = cgutils.get_or_insert_function(
            self.builder.module, signature, f"llvm.{name}.{self._suffix}"
        )
        return self.builder.call(function, operands)


def _constant(kind: ir.Type, number: float) -> ir.Constant:
    return ir.Constant(kind, [number] * kind.count if isinstance(kind, ir.VectorType) else number)

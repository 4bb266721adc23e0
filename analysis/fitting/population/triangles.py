"""Small triangular matrices in compiled loops, where a call to LAPACK would cost more than the work."""

import math

from neig_common.arrays import Floats


def cholesky(matrix: Floats) -> None:
    """Replace the lower triangle by its Cholesky factor, which has NaN if the matrix is not positive definite."""
    for j in range(len(matrix)):
        for k in range(j + 1):
            value = matrix[j, k]
            for m in range(k):
                value -= matrix[j, m] * matrix[k, m]
            matrix[j, k] = math.sqrt(value) if j == k else value / matrix[k, k]


def invert_lower(matrix: Floats) -> None:
    """Replace a lower triangular matrix by its inverse."""
    for j in range(len(matrix)):
        matrix[j, j] = 1 / matrix[j, j]
        for k in range(j):
            value = 0.0
            for m in range(k, j):
                value -= matrix[j, m] * matrix[m, k]
            matrix[j, k] = value * matrix[j, j]


def log_determinant(triangle: Floats) -> float:
    """Return the log determinant of a triangular matrix whose diagonal is positive."""
    product = 1.0
    for j in range(len(triangle)):
        product *= triangle[j, j]
    return math.log(product)

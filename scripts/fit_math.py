#!/usr/bin/env python3
"""Fit the coefficients of the inline math functions in lib/codegen/functions.c.

Prints C initialisers, highest power first, each with the largest weighted error of its fit.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
erf = np.vectorize(math.erf)
erfc = np.vectorize(math.erfc)


def fit(
    name: str,
    target: Callable[[Array], Array],
    weight: Callable[[Array], Array],
    interval: tuple[float, float],
    degree: int,
) -> None:
    """Approach the minimax polynomial by Lawson's reweighted least squares."""
    low, high = interval
    x = low + (high - low) * (1 - np.cos(np.pi * (np.arange(4000) + 0.5) / 4000)) / 2
    y, w = target(x), weight(x)
    basis = np.vander(x, degree + 1)
    emphasis = np.ones_like(x)
    for _ in range(400):
        scale = w * np.sqrt(emphasis)
        coefficients = np.linalg.lstsq(basis * scale[:, None], y * scale, rcond=1e-15)[0]
        error = np.abs(w * (basis @ coefficients - y))
        emphasis = emphasis * error / np.sum(emphasis * error) + 1e-12
    listed = ", ".join(f"{c:.9g}" for c in coefficients)
    print(f"{name}[] = {{{listed}}}; /* error {error.max():.1e} */")


def turns_per_radian(words: int) -> None:
    """Print the first bits of 1 / (2 pi), by Machin's formula in integers."""
    one = 1 << (32 * words + 64)

    def arccot(n: int) -> int:
        terms = [one // (n ** (2 * k + 1) * (2 * k + 1)) for k in range(16 * words)]
        return sum(terms[::2]) - sum(terms[1::2])

    bits = (one << 32 * words) // (32 * arccot(5) - 8 * arccot(239))
    listed = ", ".join(f"{bits >> 32 * i & 0xFFFFFFFF:#x}" for i in reversed(range(words)))
    print(f"turns[] = {{0, {listed}}};")


def main() -> None:
    reach = math.log(2) / 2 + 1e-4
    # exp(r) = 1 + r + r^2 P(r)
    fit("exp", lambda r: (np.expm1(r) - r) / r**2, lambda r: r**2 / np.exp(r), (-reach, reach), 4)
    # log(1 + f) = f + f^2 P(f)
    fit(
        "log",
        lambda f: (np.log1p(f) - f) / f**2,
        lambda f: np.abs(f**2 / np.log1p(f)),
        (math.sqrt(0.5) - 1, math.sqrt(2) - 1),
        8,
    )
    # tanh(x) = x + x^3 P(x^2), near 0
    fit("tanh", lambda s: (np.tanh(s**0.5) / s**0.5 - 1) / s, lambda s: s, (0, 0.625**2), 4)
    # erf(x) = x P(x^2), near 0
    fit("erf", lambda s: erf(s**0.5) / s**0.5, np.ones_like, (0, 1.1**2), 6)
    # erfc(x / sqrt 2) / 2 = 2^P(x), the tail of the normal distribution
    fit(
        "tail",
        lambda x: np.log2(erfc(x / math.sqrt(2)) / 2),
        lambda x: np.maximum(erfc(x / math.sqrt(2)) / 2 * np.maximum(x, 1), 2e-6),
        (0, 6),
        7,
    )
    # 2^r = 1 + r P(r)
    fit("exp2", lambda r: (2**r - 1) / r, lambda r: np.abs(r) / 2**r, (-0.5, 0.5), 4)
    # sin(r) = r + r^3 P(r^2)
    fit(
        "sin",
        lambda s: (np.sin(s**0.5) / s**0.5 - 1) / s,
        lambda s: s**1.5 / np.sin(s**0.5),
        (0, (math.pi / 2) ** 2),
        3,
    )
    turns_per_radian(7)


if __name__ == "__main__":
    main()

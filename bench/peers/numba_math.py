"""Branch-free elementary functions that LLVM can vectorise, which it cannot do with libm's.

Errors are below about 1e-6 in single precision and 3e-14 in double.
"""

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np

inline = numba.njit(fastmath=True, error_model="numpy", forceinline=True)


def polynomial(real: Any, f: Callable[[Any], Any], low: float, high: float, degree: int) -> Any:
    nodes = (low + high + (high - low) * np.polynomial.chebyshev.chebpts1(200)) / 2
    series = np.polynomial.Chebyshev.fit(nodes, f(nodes), degree)
    c = tuple(series.convert(kind=np.polynomial.Polynomial).coef.astype(real))

    @inline
    def horner(t: Any) -> Any:
        y = c[degree]
        for k in range(degree - 1, -1, -1):
            y = y * t + c[k]
        return y

    return horner


@cache
def elementary_functions(real: Any) -> SimpleNamespace:
    single = real is np.float32
    signed: Any = np.int32 if single else np.int64
    mantissa, bias = (23, 127) if single else (52, 1023)
    sqrt_half = real(0.5**0.5).view(signed)
    log_degree, trig_degree, exp_degree = (3, 4, 5) if single else (7, 8, 11)

    log_poly = polynomial(real, lambda t: 2 * np.arctanh(t**0.5) / t**0.5, 0, 0.0295, log_degree)
    sin_poly = polynomial(real, lambda t: np.sin(np.pi * t**0.5) / t**0.5, 0, 0.25, trig_degree)
    cos_poly = polynomial(real, lambda t: np.cos(np.pi * t**0.5), 0, 0.25, trig_degree)
    exp2_poly = polynomial(real, np.exp2, -0.5, 0.5, exp_degree)

    @inline
    def log(x: Any) -> Any:
        bits = real(x).view(signed)
        e = signed(signed(bits - sqrt_half) >> mantissa)
        m = signed(bits - (e << mantissa)).view(real)
        s = (m - real(1)) / (m + real(1))
        return real(e) * real(np.log(2)) + s * log_poly(s * s)

    @inline
    def sin(x: Any) -> Any:
        turns = x * real(1 / np.pi)
        k = np.rint(turns)
        t = turns - k
        y = t * sin_poly(t * t)
        return -y if np.int32(k) & 1 else y

    @inline
    def exp(x: Any) -> Any:
        t = min(max(x * real(1 / np.log(2)), real(1 - bias)), real(bias))
        k = np.rint(t)
        return exp2_poly(t - k) * signed((signed(k) + bias) << mantissa).view(real)

    return SimpleNamespace(log=log, sin=sin, exp=exp, sin_poly=sin_poly, cos_poly=cos_poly)

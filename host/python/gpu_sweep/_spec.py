"""Hands a path, a dict and keywords to the spec loader that the command line uses."""

import contextlib
import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

Path = str | os.PathLike[str]
SpecSource = Path | Mapping[str, Any] | None
LONGEST_LIST = 10_000


def as_numbers(value: Any) -> NDArray[np.float64]:
    """Masked entries become NaN, which the loader refuses."""
    try:
        numbers = np.asanyarray(value).astype(np.float64, "C", casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        kind = type(value).__name__
        raise _core.InputError(f"this {kind} is not an array of real numbers: {error}") from None
    return np.ma.filled(numbers, np.nan)


def with_arrays(value: Any) -> Any:
    """Long lists of numbers become arrays, which need not pass through text."""
    if isinstance(value, Mapping):
        return {key: with_arrays(item) for key, item in value.items()}
    size, first = 1, value
    while isinstance(first, list) and first and size <= LONGEST_LIST:
        size, first = size * len(first), first[0]
    if size > LONGEST_LIST:
        with contextlib.suppress(ValueError):  # the loader explains what is wrong with it
            if (array := np.array(value)).dtype.kind in "if":
                return array
    return value


def load_spec(source: SpecSource, settings: Mapping[str, Any]) -> _core.Spec:
    arrays: dict[str, NDArray[np.float64]] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, np.integer | np.bool_):  # a seed may not fit a double
            return value.item()
        key = str(len(arrays))
        arrays[key] = as_numbers(value)
        return {"array": key}

    def to_json(layer: Mapping[str, Any]) -> str:
        try:
            return json.dumps(with_arrays(layer), default=encode, allow_nan=False)
        except _core.InputError:
            raise
        except ValueError as error:
            raise _core.InputError(f"every number in a spec must be finite: {error}") from None

    if isinstance(source, Mapping):
        return _core.load_spec(None, [to_json(source), to_json(settings)], arrays)
    return _core.load_spec(source, [to_json(settings)], arrays)

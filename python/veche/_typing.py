"""Names for the types that the package passes around."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Reals: TypeAlias = np.ndarray[Any, np.dtype[np.floating[Any]]]  # float64 or float32
Integers: TypeAlias = np.ndarray[Any, np.dtype[np.int64]]
Booleans: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
Progress: TypeAlias = bool | Callable[[float], object] | None
RandomState: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"

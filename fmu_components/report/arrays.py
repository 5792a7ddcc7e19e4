"""Arrays as text for the page, with no loss. `scripts/arrays.js` reads them."""

import base64
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = {"B": np.uint8, "I": np.int32}


def packed(numbers: NDArray[Any]) -> str:
    """A letter for the narrowest type that fits, and then the deflated bytes in Base64.

    The first bytes of all numbers come first, then the second ones and so on, since those are alike.
    """
    with np.errstate(invalid="ignore"):
        narrowed = ((letter, numbers.astype(kind)) for letter, kind in _TYPES.items())
        letter, array = next((each for each in narrowed if (each[1] == numbers).all()), ("D", numbers.astype(float)))
    shuffled = array.view(np.uint8).reshape(-1, array.itemsize).T
    return letter + base64.b64encode(zlib.compress(shuffled.tobytes(), 1)).decode()


def pooled(columns: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    """Columns of one length that have many values in common: each value once, and the columns as places in that."""
    pool, places = np.unique(np.array(list(columns.values())), return_inverse=True)
    return {"pool": packed(pool), "places": dict(zip(columns, map(packed, places.reshape(len(columns), -1))))}

"""Names for the NumPy arrays that pass between modules, and the one tool that several need."""

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Occupancy = NDArray[np.int8]


def dilated(mask: Mask, cells: int) -> Mask:
    """True wherever `mask` is true within this many rows and columns."""
    for _ in range(cells):
        taller = mask.copy()
        taller[1:] |= mask[:-1]
        taller[:-1] |= mask[1:]
        mask = taller.copy()
        mask[:, 1:] |= taller[:, :-1]
        mask[:, :-1] |= taller[:, 1:]
    return mask

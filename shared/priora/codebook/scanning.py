"""Scanning a column of text where pandas keeps it, in Arrow's layout.

Cell `i` is the UTF-8 bytes `data[offsets[i]:offsets[i + 1]]`. Arrow's own cast cannot do this job,
since it stops at the first `?` or `<0.5`, and takes `01` for 1. Indices are unsigned, which spares
numba a test for negative ones.
"""

import numpy as np
from numpy.typing import NDArray

from priora.numerics.kernels import kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""Multiplying by 2^64 over the golden ratio spreads keys evenly over the top bits."""

_POWERS_OF_TEN = np.array([float(10**power) for power in range(16)])

Offsets = NDArray[np.int64]
Bytes = NDArray[np.uint8]


def words_of(data: Bytes) -> NDArray[np.uint64]:
    """The eight bytes that start at each of `data`'s positions, as one number."""
    padded = data if len(data) >= 8 else np.frombuffer(data.tobytes().ljust(8), np.uint8)
    return np.ndarray(len(padded) - 7, np.dtype("<u8"), padded, strides=(1,))


@kernel
def tally_few(
    offsets: Offsets, words: NDArray[np.uint64], positions: Bytes, tally: NDArray[np.int64]
) -> int:
    """Number the distinct cells and return how many there are, or 0 if `tally` has no room.

    A row of `tally` is a spelling's first cell and its count. A cell's key is its length and its
    last seven bytes, so only longer cells have to be compared. If two of those share a key, the
    column is given up.
    """
    keys, owners = np.zeros(256, np.uint64), np.zeros(256, np.uint8)
    distinct = 0
    for cell in range(len(positions)):
        end = offsets[cell + 1]
        length = end - offsets[cell]
        kept = min(length, 7)
        at = min(end - kept, len(words) - 1)
        tail = words[np.uint64(at)] >> np.uint64(8 * min(end - kept - at, 7))
        key = (tail & np.uint64((1 << 8 * kept) - 1)) | np.uint64(min(length, 255) << 56)
        slot = np.uint8(key * _GOLDEN >> np.uint64(56))
        while keys[slot] != key and owners[slot]:
            slot = np.uint8(slot + 1)
        if not owners[slot]:
            if distinct == len(tally):
                return 0
            tally[distinct, 0] = cell
            distinct += 1
            keys[slot], owners[slot] = key, distinct
        position = np.uint8(owners[slot] - 1)
        if length > 7:
            first = tally[position, 0]
            if offsets[first + 1] - offsets[first] != length:
                return 0
            for step in range(0, length - 7, 8):
                if words[offsets[cell] + step] != words[offsets[first] + step]:
                    return 0
        positions[cell] = position
        tally[position, 1] += 1
    return distinct


@kernel
def parse_numbers(offsets: Offsets, data: Bytes, numbers: NDArray[np.float64]) -> tuple[int, int]:
    """Parse the cells like `-12.5`, and count those that are too long and those that are spelt.

    Up to 15 digits, one division gives the nearest double. A longer fraction, or one with an
    exponent, is marked with infinity for Arrow to parse. Anything else is NaN: that includes `01`
    and integers too long for a double, whose spelling may matter. An empty cell is not counted.
    """
    long = spelt = 0
    one = np.uint64(1)
    for cell in range(len(numbers)):
        at, end = np.uint64(offsets[cell]), np.uint64(offsets[cell + 1])
        sign = 1.0
        if at < end and data[at] == 45:  # -
            sign, at = -1.0, at + one
        first, mantissa, digits, decimals = at, 0, 0, 0
        while at < end and 48 <= data[at] <= 57:
            mantissa, digits, at = mantissa * 10 + (data[at] - 48), digits + 1, at + one
        plain = digits == 1 or (1 < digits <= 15 and data[first] != 48)
        if at < end and data[at] == 46:  # .
            at += one
            while at < end and 48 <= data[at] <= 57:
                mantissa, decimals, at = mantissa * 10 + (data[at] - 48), decimals + 1, at + one
        if plain and at == end and digits + decimals <= 15:
            numbers[cell] = sign * mantissa / _POWERS_OF_TEN[decimals]
        elif plain and (at == end or _is_exponent(data, at, end)):
            numbers[cell] = np.inf
            long += 1
        else:
            numbers[cell] = np.nan
            spelt += offsets[cell + 1] > offsets[cell]
    return long, spelt


@kernel
def _is_exponent(data: Bytes, start: np.uint64, end: np.uint64) -> bool:
    """Whether some bytes are like `e-05`, as programs write an exponent."""
    at = np.int64(start)
    return bool(
        end - start == 4
        and data[at] | 32 == 101  # e or E
        and (data[at + 1] == 43 or data[at + 1] == 45)
        and 48 <= data[at + 2] <= 57
        and 48 <= data[at + 3] <= 57
    )

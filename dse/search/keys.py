"""Finding equal rows of numbers, by their hashes."""

import numpy as np


def row_keys(rows: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row of floats, with the mixing steps of SplitMix64."""
    keys = np.zeros(len(rows), np.uint64)
    for column in (np.asarray(rows, dtype=float) + 0.0).T:  # adding 0 turns -0 into 0
        keys += np.ascontiguousarray(column).view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys


def unseen(designs: np.ndarray, tried: np.ndarray) -> np.ndarray:
    """`designs` in their order, without repeats and without those among `tried`."""
    keys = row_keys(designs)
    first = np.sort(np.unique(keys, return_index=True)[1])
    return np.asarray(designs[first[~np.isin(keys[first], row_keys(tried))]])


def among(designs: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.isin(row_keys(designs), row_keys(others))


def places(designs: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Each design's row in `table`, which has them all."""
    order = np.argsort(keys := row_keys(table))
    return np.asarray(order[np.searchsorted(keys, row_keys(designs), sorter=order)])

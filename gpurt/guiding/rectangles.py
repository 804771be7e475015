"""Rectangles around the dense parts of weighted points in a plane."""

import numpy as np

from gpurt.guiding.portals import Portal

_FRINGE = 0.1
"""A rectangle ends where the points have thinned to this share of their density in its middle."""
_WIDEST_GAP = 0.08
"""Of its length. Glazing bars are spanned, and the wall between two windows is not."""
_TURNS = np.radians(np.arange(0, 90, 5))


def densest_blob(grid: np.ndarray) -> np.ndarray:
    """The cells around the fullest, as far as they are nearly as full."""
    smooth = _with_neighbors(grid)
    is_full, blob = smooth > 2 * _FRINGE * smooth.max(), smooth == smooth.max()
    while (grown := _with_neighbors(blob) & is_full).sum() > blob.sum():
        blob = grown
    return _with_neighbors(blob)


def _with_neighbors(grid: np.ndarray) -> np.ndarray:
    """Each cell summed with the eight around it."""
    rows = grid.copy()
    rows[1:] += grid[:-1]
    rows[:-1] += grid[1:]
    both = rows.copy()
    both[:, 1:] += rows[:, :-1]
    both[:, :-1] += rows[:, 1:]
    return both


def dense_part(places: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The indices of those of 2 x N places that make one group, without stragglers."""
    kept = np.arange(len(weights))
    for axis in (0, 1, 0):
        kept = kept[np.argsort(places[axis].take(kept))]
        for narrow in _dense_run, _heaviest_piece:
            kept = kept[narrow(places[axis].take(kept), weights.take(kept))]
    return kept


def _dense_run(places: np.ndarray, weights: np.ndarray) -> slice:
    """Of sorted places, the run that has the most weight beyond the `_FRINGE`'s (Kadane's algorithm)."""
    sums = np.cumsum(weights)
    low, high = places[np.searchsorted(sums, sums[-1] * np.array([0.1, 0.9]))]
    if low == high:
        return np.s_[:]
    ends = sums - places * (_FRINGE * 0.8 * sums[-1] / (high - low))
    starts = ends - weights
    last = np.argmax(ends - np.minimum.accumulate(starts))
    return np.s_[np.argmin(starts[: last + 1]) : last + 1]


def _heaviest_piece(places: np.ndarray, weights: np.ndarray) -> slice:
    """Of sorted places, between gaps that are too wide to be chance."""
    widest = (places[-1] - places[0]) * max(_WIDEST_GAP, 12 / len(places))
    cuts = [0, *np.flatnonzero(np.diff(places) > widest) + 1, len(places)]
    best = np.add.reduceat(weights, cuts[:-1]).argmax()
    return np.s_[cuts[best] : cuts[best + 1]]


def rectangle_around(places: np.ndarray, slack: float) -> Portal:
    """About the least, on the plane's own axes. It is wider by `slack`, and by what so few places may have missed."""
    x, y = places - places.mean(axis=1, keepdims=True)
    turns = np.append(
        _TURNS, np.arctan2((2 * x * y).sum(), (x * x - y * y).sum()) / 2
    )  # the principal axis suits a slit
    sides = np.array([[np.cos(turns), np.sin(turns)], [-np.sin(turns), np.cos(turns)]]).transpose(2, 0, 1)
    turned = sides @ places
    lows, highs = turned.min(axis=2), turned.max(axis=2)
    best = np.argmin((highs - lows).prod(axis=1) * np.where(turns == 0, 0.9 - 2 / len(x), 1))
    axes = np.eye(3)
    axes[:2, :2] = sides[best]
    reach = (highs - lows)[best] / 2 * (1 + slack + 6 / len(x))
    return Portal((lows + highs)[best] / 2 @ axes[:2], axes, np.maximum(reach, 1e-3 * reach.max() + 1e-9))

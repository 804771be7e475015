"""What light to expect along a ray through a portal. That goes by its direction, and by whether it meets a reveal."""

import numpy as np

from gpurt.guiding.portals import BINS, Portal
from gpurt.guiding.segments import Segments, along

_PRIOR = 4
"""Each bin starts with so many segments of the portal's mean radiance."""
_FEWEST_ON_REVEALS = 4


def with_radiances(portal: Portal, through: Segments, ambient: float) -> Portal:
    """With its depth, and its radiances over `ambient`, from the segments that reach it."""
    _, (distances,), (x,), (y,) = through.crossings(portal.center[None], portal.axes[None])
    slopes, sinking = along(portal.axes[:2], through.directions), along(-portal.axes[2], through.directions)
    room = portal.reach[:, None] - np.array([x, y]) * np.sign(slopes)
    clearances = (room / (np.abs(slopes) + 1e-9)).min(axis=0) * sinking
    depth = _depth(clearances, (through.lengths - distances) * sinking, 0.02 * portal.reach.min())

    column, row = ((slopes + 1) * (0.499 * BINS)).astype(int)
    bins = np.where(clearances > depth, column * BINS + row, BINS**2)
    radiances = through.fluxes / through.weights / ambient
    sums, counts = np.bincount(bins, radiances, BINS**2 + 1), np.bincount(bins, minlength=BINS**2 + 1)
    table = _rounded(np.maximum((sums + _PRIOR * radiances.mean()) / (counts + _PRIOR), 1))
    return portal._replace(depth=depth, radiances=table)


def _depth(clearances: np.ndarray, ends: np.ndarray, least: float) -> float:
    """Of the wall, given how far behind a portal each segment would meet an endless reveal, and how far it ends."""
    on_reveal = (ends > least) & (np.abs(ends - clearances) < 0.3 * clearances)
    order = np.argsort(clearances, kind="stable")
    votes = np.cumsum(np.where(on_reveal, 1, -0.5 * (ends > clearances))[order])
    return float(clearances[order[votes.argmax()]]) if votes.max() >= _FEWEST_ON_REVEALS else 0.0


def _rounded(ratios: np.ndarray) -> np.ndarray:
    """To a power of the root of 2, so that a path that rounding sends another way seldom changes one."""
    return 2 ** (np.round(2 * np.log2(ratios)) / 2)

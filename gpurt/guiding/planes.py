"""The planes in which portals are sought: those of the surfaces that a pilot met.

A window is a hole in a wall, and a patch of sunlight lies on a floor.
"""

from typing import NamedTuple

import numpy as np

from gpurt.guiding.segments import Paths

_HITS, _MOST_PLANES = 256, 24


class Planes(NamedTuple):
    points: np.ndarray
    """P x 3: where each is nearest to the camera."""
    axes: np.ndarray
    """P x 3 x 3, as a portal's. The first lies along where another plane cuts it, as a window's sides do."""
    counts: np.ndarray
    """How often each was met."""
    spacing: float
    """The median distance between surfaces."""


def planes_met(paths: Paths) -> Planes | None:
    """Those that were met most often."""
    points, normals, lengths = paths.hits(_HITS)
    if not len(points):
        return None
    spacing, heights = float(np.median(lengths)), ((points - paths.camera) * normals).sum(axis=1)
    is_same = (normals @ normals.T > 0.999) & (np.abs(heights[:, None] - heights) < 0.005 * spacing)
    counts = np.bincount(is_same.argmax(axis=1))
    chosen = np.argsort(-counts, kind="stable")[: min(_MOST_PLANES, np.count_nonzero(counts))]
    normals = _units(normals[chosen].astype(float))
    others = np.vstack([normals, np.eye(3)])
    sides = _units(np.cross(normals, others[(np.abs(normals @ others.T) < 0.7).argmax(axis=1)]))
    axes = np.stack([sides, np.cross(normals, sides), normals], axis=1)
    return Planes(paths.camera + normals * heights[chosen, None], axes, counts[chosen], spacing)


def _units(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

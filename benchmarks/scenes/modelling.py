"""Generated meshes."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpurt.scene import Lambertian, Mesh

Triangles = tuple[np.ndarray, np.ndarray]
"""Vertices and faces."""

_BOX_SIDES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


def mesh(pieces: list[Triangles], albedo: Any, **keys: Any) -> Mesh:
    """Pieces joined into one matte mesh, which is flat-shaded unless it is given normals."""
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in pieces)])
    return Mesh(
        vertices=np.concatenate([vertices for vertices, _ in pieces]).astype(np.float32),
        faces=np.concatenate([faces + first for (_, faces), first in zip(pieces, firsts, strict=False)]).astype(
            np.int32
        ),
        smooth="normals" in keys,
        material=Lambertian(albedo=albedo),
        **keys,
    )


def block(low: ArrayLike, high: ArrayLike) -> Triangles:
    """A box along the axes."""
    corners = np.array(list(itertools.product(*np.stack([low, high], axis=1))), float)
    return corners, _BOX_SIDES[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)


def sheet(points: np.ndarray) -> Triangles:
    """The surface through a grid of points, rows x columns x 3."""
    index = np.arange(points.size // 3).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    return points.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def beam(start: ArrayLike, end: ArrayLike, radius: float, sides: int = 4, taper: float = 1) -> Triangles:
    """A prism with open ends, each of whose triangles runs its whole length. `taper` scales its far end."""
    ends = np.array([start, end], float)
    along = unit(ends[1] - ends[0])
    right = unit(np.cross(along, [0, 1, 0] if abs(along[1]) < 0.99 else [1, 0, 0]))
    turn = math.tau * (np.arange(sides + 1)[:, None] % sides + 0.5) / sides
    ring = radius * (np.cos(turn) * right + np.sin(turn) * np.cross(right, along))
    return sheet(np.stack([ends[0] + ring, ends[1] + taper * ring]))


def lathe(profile: ArrayLike, sides: int, at: ArrayLike = (0, 0, 0)) -> Triangles:
    """Rows of radius and height, turned about an upright axis through `at`."""
    radius, height = np.asarray(profile, float).T[..., None]
    turn = math.tau * (np.arange(sides + 1) % sides) / sides
    return sheet(np.stack(np.broadcast_arrays(radius * np.cos(turn), height, radius * np.sin(turn)), axis=-1) + at)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def knot(along: np.ndarray) -> np.ndarray:
    """The points of a trefoil that lies above the floor, for `along` in 0..1."""
    turn = math.tau * along
    reach = 2.2 + np.cos(3 * turn)
    return np.stack([reach * np.cos(2 * turn), 1.4 + 0.85 * np.sin(3 * turn), reach * np.sin(2 * turn)], axis=-1)


def rope(triangles: int) -> Mesh:
    """A closed tube of about so many triangles around the knot, with twisted ridges."""
    sides = round(math.sqrt(triangles / 25))
    rings = triangles // (2 * sides)
    along, around = np.arange(rings) / rings, np.arange(sides) / sides
    spine = knot(along)
    ahead = knot(along + 1e-6) - spine
    right = np.cross(ahead, [0, 1, 0])
    up = np.cross(right, ahead)
    right, up = (axis / np.linalg.norm(axis, axis=1, keepdims=True) for axis in (right, up))
    outwards = right[:, None] * np.cos(math.tau * around)[:, None] + up[:, None] * np.sin(math.tau * around)[:, None]
    radius = 0.5 + 0.05 * np.cos(math.tau * (6 * around + 30 * along[:, None]))
    vertices = spine[:, None] + radius[..., None] * outwards

    a = np.arange(rings * sides, dtype=np.int32).reshape(rings, sides)
    b, c, d = np.roll(a, -1, 0), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 1)
    return Mesh(
        vertices=vertices.reshape(-1, 3).astype(np.float32),
        faces=np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3),
        smooth=False,
        material=Lambertian(albedo=(0.75, 0.45, 0.25)),
    )

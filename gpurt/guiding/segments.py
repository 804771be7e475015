"""A pilot's paths, as `kernels/pilot.cu` wrote them down."""

from typing import NamedTuple

import numpy as np

from gpurt.backends import sources
from gpurt.guiding.portals import Portal

DEPTH = sources.constant("PILOT_DEPTH")
_TOUCHING = 1e-3
"""A segment that ends within this share of its length from a plane ends on it."""


def along(axes: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The coordinates of 3 x N vectors on some axes. Not by BLAS, whose threads would spin on into the render."""
    return np.einsum("...k,kn->...n", axes.astype(np.float32), vectors)


class Segments(NamedTuple):
    """Rays. Vectors are 3 x N."""

    origins: np.ndarray
    directions: np.ndarray
    lengths: np.ndarray
    weights: np.ndarray
    """The path's throughput along each."""
    fluxes: np.ndarray
    """The light that it carries to the camera: its weight times its radiance."""

    def take(self, which: np.ndarray) -> "Segments":
        indices = np.flatnonzero(which) if which.dtype == bool else which
        return Segments(*(array.take(indices, axis=-1) for array in self))

    def radiance(self, which: np.ndarray | bool = True) -> float:
        """The mean of some."""
        return float((self.fluxes * which).sum() / ((self.weights * which).sum() or 1))

    def exceed(self, radiance: float) -> np.ndarray:
        return self.fluxes > radiance * self.weights

    def crossings(self, points: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, ...]:
        """For planes of P x 3 points and P x 3 x 3 axes, four arrays of P x N: whether each segment reaches each plane
        from its front, how far along, and at which two coordinates."""
        rows = axes.swapaxes(0, 1)
        x, y, heights = along(rows, self.origins) - (rows * points).sum(axis=2, keepdims=True).astype(np.float32)
        right, up, rise = along(rows, self.directions)
        distances = heights / np.maximum(-rise, np.float32(1e-6))
        reached = (distances < self.lengths * (1 + _TOUCHING)) & (rise < -_TOUCHING) & (heights > 0)
        return reached, distances, x + right * distances, y + up * distances

    def end_at(self, distances: np.ndarray) -> np.ndarray:
        return distances > self.lengths * (1 - _TOUCHING)

    def through(self, portal: Portal) -> np.ndarray:
        """Which of them reach it."""
        (reached,), _, (x,), (y,) = self.crossings(portal.center[None], portal.axes[None])
        return reached & (np.abs(x) < portal.reach[0]) & (np.abs(y) < portal.reach[1])


def are_just_behind(portal: Portal, points: np.ndarray) -> np.ndarray:
    """Which of 3 x N points lie where its reveals or its pane would be."""
    x, y, heights = along(portal.axes, points - portal.center.astype(np.float32)[:, None])
    wide, high = (1.2 * portal.reach).tolist()
    size = max(wide, high)
    return (heights < -_TOUCHING * size) & (heights > -2 * size) & (np.abs(x) < wide) & (np.abs(y) < high)


def _segments(records: np.ndarray, fluxes: np.ndarray) -> Segments:
    origins, directions = (records[name]["xyz"].T.copy() for name in ("origin", "direction"))
    return Segments(origins, directions, records["length"].copy(), records["weight"].copy(), fluxes)


class Paths:
    def __init__(self, records: np.ndarray) -> None:
        """From the kernel's `Segment`s."""
        self.camera = records["origin"]["xyz"][0].astype(float)
        lights, weights = (records[name].reshape(-1, DEPTH) for name in ("light", "weight"))
        self._direct, self._fluxes = lights[:, 0], np.cumsum(lights[:, ::-1], axis=1)[:, ::-1]
        self._numbers, self._depths = np.nonzero(weights[:, 1:] > 0)
        places = self._numbers * DEPTH + self._depths + 1
        self._scattered, self._camera_rays = records.take(places), _segments(records[::DEPTH], self._fluxes[:, 0])
        self.segments = _segments(self._scattered, self._fluxes.take(places))
        """The scattered rays, in the order of their paths."""

    def __len__(self) -> int:
        return len(self._fluxes)

    def hits(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The points, normals and distances of the first so many surfaces that the segments met."""
        first = self._scattered[: 4 * count]
        met = first[first["normal"]["xyz"].any(axis=1)][:count]
        points = met["origin"]["xyz"] + met["direction"]["xyz"] * met["length"][:, None]
        return points, met["normal"]["xyz"], met["length"]

    def before(self, marked: np.ndarray) -> np.ndarray:
        """The segments that lead up to a marked one."""
        last = np.zeros(len(self), int)
        np.maximum.at(last, self._numbers[marked], self._depths[marked])
        return self._depths < last[self._numbers]

    def beyond(self, portal: Portal, through: np.ndarray) -> np.ndarray:
        """The segments that follow one of those `through` a portal, or a camera ray that reaches it."""
        first = np.where(self._camera_rays.through(portal), -1, DEPTH)
        np.minimum.at(first, self._numbers[through], self._depths[through])
        return self._depths > first[self._numbers]

    def lit_count(self) -> float:
        """Over about how many paths the light that scattered rays found is spread."""
        fluxes = self._fluxes[:, 1].astype(float)
        return float(fluxes.sum() ** 2 / (np.square(fluxes).sum() or 1))

    def variance(self, without: int = 0) -> float:
        """Of a sample, over its pixel's brightness, which is about that of the encoded picture.

        Each pair of paths shares a pixel. The pairs that differ most may be left out.
        """
        one, other = self._fluxes[:, 0].astype(float).reshape(-1, 2).T
        brightness = self._direct.reshape(-1, 2).mean(axis=1) + float(self._fluxes[:, 1].mean()) + 1e-30
        return float(np.sort((one - other) ** 2 / brightness)[::-1][without:].mean() / 2)

    def rays(self) -> float:
        """For each path."""
        return 1 + len(self._numbers) / len(self)

"""Portals, and the kernel's `Portals`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gpurt.backends import sources
from gpurt.backends.device import Device

BINS = sources.constant("PORTAL_BINS")
_LOWEST = 1e-3
"""Of its size: a point must lie so far in front of a portal to aim at it."""


class Portal(NamedTuple):
    """A rectangle in the kernel's coordinates. `kernels/lights/portals.cuh` explains the last two fields."""

    center: np.ndarray
    axes: np.ndarray
    """Three rows: along its two sides, and towards where its light goes."""
    reach: np.ndarray
    """Half of each side."""
    depth: float = 0.0
    radiances: np.ndarray = np.ones(BINS**2 + 1)


def pack_portals(device: Device, portals: Sequence[Portal]) -> Any:
    rows = [
        {
            "axes": np.column_stack([portal.axes, -portal.axes @ portal.center]),
            "size": [*portal.reach, portal.depth, _LOWEST * sum(portal.reach)],
            "radiances": portal.radiances,
        }
        for portal in portals
    ]
    return device.abi.record("Portals", each=device.abi.table("Portal", rows), count=len(rows))

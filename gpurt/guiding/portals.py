"""Portals, and the kernel's `Portals`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpurt.backends import abi, sources
from gpurt.backends.device import Device

MOST_PORTALS = sources.constant("MOST_PORTALS")
BINS = sources.constant("PORTAL_BINS")


class Portal(NamedTuple):
    """A rectangle in the kernel's coordinates."""

    center: np.ndarray
    axes: np.ndarray
    """Three rows: along its two sides, and towards where its light goes."""
    reach: np.ndarray
    """Half of each side."""
    depth: float = 0.0
    reveal: float = 1.0
    radiances: np.ndarray = np.ones((BINS, BINS))


def pack_portals(device: Device, portals: Sequence[Portal]) -> abi.Table | None:
    if not portals:
        return None
    table = np.zeros(1, abi.layout("Portals", device.tuning.node))
    for index, portal in enumerate(portals):
        for field, value in zip(("centers", "axes", "reaches", "depths", "reveals"), portal, strict=False):
            table[field][0, ..., index] = value
        table["radiances"][0, index] = portal.radiances
    table["count"] = len(portals)
    return abi.Table("Portals", device.upload(table.view(np.uint8)), [])

"""Decides how finely the boxes of long primitives are cut up, and has `kernels/accel/build/split.cuh` cut them."""

import math
from typing import Any, NamedTuple

import numpy as np

from gpurt.backends.device import Device
from gpurt.common.arrays import Array, to_host

P = dict(thin=3, budget=1000, large=0, most=1024, gain=0.1)


class Pieces(NamedTuple):
    boxes: Array
    owners: Array
    """The primitive of each."""


def split(device: Device, primitives: Any, order: Array, areas: np.ndarray) -> Pieces | None:
    whole, least = (areas[key].astype(np.float64) + 1e-30 for key in ("whole", "least"))
    sizes, weight = np.sqrt(whole - least), len(order) / len(areas)
    budget = P["budget"] * math.sqrt(len(order))
    def counts(thin_density, density):
        return np.maximum(np.minimum(whole / least / P["thin"], sizes * thin_density), sizes * density).clip(1, P["most"]).astype(int)
    if not sizes.any(): return None
    density = P["large"] / np.sqrt(np.median(whole))
    thin_density = 1e3 / np.median(sizes[sizes > 0])
    while (counts(thin_density, 0) - 1).sum() * weight > budget: thin_density *= 0.8
    while (counts(0, density) - 1).sum() * weight > P.get("extra", 0.5) * len(order): density *= 0.8
    if counts(thin_density, density).max() == 1: return None
    splitting = dict(thinness=P["thin"], thin_density=float(thin_density), density=float(density), most=P["most"])
    counts = device.zeros("int", len(order) + 1)
    device.run("count_pieces", len(order), primitives=primitives, order=order, splitting=splitting, counts=counts[1:])
    starts = device.xp.cumsum(counts, dtype=np.int32)
    total = int(to_host(starts[-1:])[0])
    pieces = Pieces(device.empty("Aabb", total), device.empty("int", total))
    parts = {"starts": starts, "count": len(order)}
    device.run("bound_pieces", total, grain=1024, primitives=primitives, order=order, pieces=parts, **pieces._asdict())
    return pieces


def originals_of(device: Device, order: Array, count: int, padding: int) -> Array:
    """For each slot, the one that stands for all the copies of its primitive. There are `count` primitives."""
    lasts, originals = device.zeros("u32", count), device.zeros("int", len(order) + padding)
    device.run("find_last_copies", len(order), grain=2**16, order=order, lasts=lasts)
    device.run("note_originals", len(order), grain=2**16, order=order, lasts=lasts, originals=originals)
    return originals

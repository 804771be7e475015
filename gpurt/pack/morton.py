"""Puts primitives in order along a Morton curve, by the kernels of `kernels/accel/build/sort.cuh`."""

import math
from typing import Any, NamedTuple

import numpy as np

from gpurt.backends.device import Device
from gpurt.common.arrays import Array, to_host
from gpurt.errors import InputError

_FINEST_DIGIT = 56  # of a centre's place in the whole, in binary
_FARTHEST = 1e14
_RUN = 256


class Contents(NamedTuple):
    """What tells primitives apart."""

    rows: Array
    parts: Any


def morton_order(device: Device, boxes: Array, contents: Contents | None, survey: Array) -> tuple[Array, Any]:
    """The boxes' indices. Where many coincide, those that repeat the `contents` before them are left out.

    Also gives the `Survey`, which this completes, on the host.
    """
    count = len(boxes)
    device.run("bound_centers", math.ceil(count / _RUN), grain=64, boxes=boxes, count=count, run=_RUN, survey=survey)

    # A code and an index share one integer, as a plain sort is several times quicker than an argsort.
    index_bits = max(count - 1, 1).bit_length()
    digits = min((64 - index_bits) // 3, 20)
    keys, order = device.empty("u64", count), device.empty("int", count)
    coding = {"boxes": boxes, "survey": survey, "digits": digits}
    device.run("morton_keys", count, **coding, index_bits=index_bits, keys=keys)
    keys.sort()
    device.run("read_order", count, grain=2**16, keys=keys, index_bits=index_bits, order=order, survey=survey)
    (found,) = device.read("Survey", survey)
    if not found["size"] < _FARTHEST:
        raise InputError(f"objects: some lie over {_FARTHEST:g} times farther out than most; float32 cannot hold both")
    if not found["crowded"]:
        return order, found

    # Far outliers or tight clumps leave many centres in one cell. Those are sorted by their next digits.
    for skipped in range(digits, _FINEST_DIGIT - digits, digits):
        starts = device.empty("int", count)
        device.run("mark_cell_starts", count, grain=2**16, keys=keys, index_bits=index_bits, starts=starts)
        index_bits, cells = 0, device.xp.cumsum(starts, dtype=np.int32)
        unsorted, coarse = device.empty("u64", count), order
        device.run("finer_keys", count, **coding, order=coarse, cells=cells, skipped=skipped, keys=unsorted)
        order, crowded = starts, device.zeros("int", 1)
        ranks = device.xp.argsort(unsorted)
        device.run(
            "permute", count, ranks=ranks, keys=unsorted, order=coarse, sorted_keys=keys, sorted=order, crowded=crowded
        )
        if not to_host(crowded)[0]:
            return order, found
    return order if contents is None else _without_repeats(device, order, contents), found


def bounds_in(survey: Any) -> list[float]:
    """The low and then the high corner of the box around all the primitives."""
    ranks = survey["bounds"]
    low, high = np.where(ranks >> 31, ranks & 0x7FFFFFFF, ~ranks).view(np.float32)
    return [*(-low).tolist(), *high.tolist()]


def _without_repeats(device: Device, order: Array, contents: Contents) -> Array:
    """What is still in one cell coincides. No tree can part such primitives, but exact repeats need not be kept."""
    (rows, parts), count, marks = contents, len(order), device.empty("int", len(order))
    device.run("mark_distinct", count, order=order, rows=rows, height=rows.shape[1], parts=parts, marks=marks)
    places = device.xp.cumsum(marks, dtype=np.int32)
    kept = device.empty("int", int(to_host(places[-1:])[0]))
    device.run("keep_marked", count, grain=2**16, order=order, marks=marks, places=places, kept=kept)
    return kept

"""Builds a bounding volume hierarchy on the device, from the kernels of `kernels/accel/build/`, sorts and running sums.

How many clusters or nodes a step leaves is counted on the device. The host looks after every step, since that is free.
A GPU is given as many steps as are likely to be needed, each with threads for the most that it could have to do.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from gpurt.backends import sources
from gpurt.backends.device import Device
from gpurt.common.arrays import Array
from gpurt.pack.morton import Contents, bounds_in, morton_order
from gpurt.pack.split import Splitter, originals_of

_LEAST_MERGED = 1 / 16
"""Some layouts let only a few pairs merge in each round. One of plain pairing follows, which keeps the work linear."""
_USUALLY_LEFT = 0.8
"""The share of the clusters that outlives a round, on the high side."""
_PRIMITIVES_PER_SWEPT, _FEWEST_SWEPT = 16, 2**12
"""A sweep over fewer clusters than that makes a tree some 3% slower to trace."""
_SPARE_LEVELS = 12
"""How much deeper than a balanced one the top of a binary tree may be."""


class Tree(NamedTuple):
    nodes: Array
    """Level by level, from the root."""
    order: Array
    """The primitive in each slot of the leaves."""
    levels: list[int]
    """The number of nodes on each."""
    originals: Array | None = None
    """If boxes were split, some primitives are in several slots. This is then the field of the kernel's `Shapes`."""
    bounds: Sequence[float] = ()
    """The low and then the high corner of the box around it."""

    def top(self, most: int) -> int:
        """The number of nodes on as many whole levels as have no more than that."""
        return max((count for count in accumulate(self.levels) if count <= most), default=0)


def build(
    device: Device,
    boxes: Array,
    leaf_size: int,
    contents: Contents | None = None,
    compact: bool = False,
    stack: str = "STACK_PER_CHILD",
    splitter: Splitter | None = None,
) -> Tree:
    """A tree over at least one box. Primitives whose `contents` are equal may count as one.

    A `compact` tree has fuller leaves and fewer nodes, which suits primitives that are as cheap to test as a box.
    `stack` names the constant of `kernels/accel/node.cuh` that bounds its depth. A `splitter` may cut boxes up.
    """
    tuning = device.tuning
    sah = device.abi.record(
        "SahCosts", leaf_size=leaf_size, compact=compact, per_leaf=tuning.leaf_cost, per_primitive=tuning.primitive_cost
    )
    count, owners, survey = len(boxes), None, device.zeros("Survey", 1)
    if splitter:
        splitter.sample(boxes, survey)
    order, found = morton_order(device, boxes, contents, survey)
    if pieces := splitter and splitter.split(boxes, order, found["samples"]):
        boxes, owners = pieces
        order, _ = morton_order(device, boxes, None, device.zeros("Survey", 1))
    primitives = _clusters(device, len(order))
    device.run("seed_clusters", len(order), boxes=boxes, owners=owners, order=order, clusters=primitives.record)
    del boxes, pieces
    branches = device.empty("Branch", len(order))
    most_stack = sources.constant(stack) * (tuning.width - 1)
    binary = device.abi.record(
        "BinaryTree", branches=branches, primitives=primitives.record, sorted=order, sah=sah, most_stack=most_stack
    )
    swept = _swept_clusters(tuning.swept_clusters, count, is_split=owners is not None)
    # A tree too deep for the traversal's stack is built again by plain pairing, which makes it balanced.
    for balanced in (False, True):
        clusters, left = _merge(device, primitives, len(order), swept, sah, branches, balanced)
        if left > 1:
            _sweep(device, clusters, left, sah, branches, spare_levels=0 if balanced else _SPARE_LEVELS)
        del clusters
        if tree := _collapse(device, binary, len(order), is_split=owners is not None):
            tree = tree._replace(bounds=bounds_in(found))
            return tree if owners is None else tree._replace(originals=originals_of(device, tree.order, count))
    raise AssertionError("a balanced tree always fits the stack")


def _swept_clusters(most: int, count: int, is_split: bool) -> int:
    """Few enough to be a small part of the build. Boxes that needed splitting gain the most, and cost more anyway."""
    return most if is_split else min(max(count // _PRIMITIVES_PER_SWEPT, _FEWEST_SWEPT), most)


class _Clusters(NamedTuple):
    record: Any
    census: Array


def _clusters(device: Device, room: int) -> _Clusters:
    stride, margin, census = room + 16, sources.constant("OVERREAD"), device.empty("Census", 1)
    sides = device.empty("float", 6 * stride + 2 * margin)[margin:]
    trees = device.empty("int", room)
    return _Clusters(device.abi.record("Clusters", sides=sides, trees=trees, stride=stride, census=census), census)


def _merge(
    device: Device, primitives: _Clusters, total: int, enough: int, sah: Any, branches: Array, balanced: bool
) -> tuple[_Clusters, int]:
    """Fills in the first of the binary tree's `branches`. Gives the clusters that are left, and their number."""
    partners, listed = device.empty("int", total + sources.constant("OVERREAD")), device.empty("int", total)
    merging = device.abi.record(
        "Merging",
        sah=sah,
        total=total,
        enough=enough,
        balanced=balanced,
        least_merged=_LEAST_MERGED,
        partners=partners,
        branches=branches,
    )
    count, clusters, spare = total, primitives, None
    while count > enough:
        for most in _rounds_ahead(device, count, enough):
            given = {"clusters": clusters.record, "merging": merging}
            device.run("find_partners", most, grain=2048, **given)
            device.run("mark_survivors", most, grain=2**15, **given, survives=listed)
            lists = {"survivors": device.xp.cumsum(listed[:most], dtype=np.int32), "listed": listed}
            device.run("list_survivors", most, grain=2**15, clusters=clusters.record, **lists)
            merged = spare or _clusters(device, most)
            device.run("merge_clusters", most, **given, **lists, next=merged.record)
            clusters, spare = merged, None if clusters is primitives else clusters
        count = int(device.read("Census", clusters.census)["count"][0])
    return clusters, count


def _rounds_ahead(device: Device, count: int, enough: int) -> list[int]:
    """For each round to launch before looking again, the most clusters that it can start with."""
    bounds = [count]
    if device.tuning.resident_threads:
        for _ in range(math.ceil(math.log(enough / count, _USUALLY_LEFT))):
            bounds.append(count)  # one round late, as a round that merges too few is made up for by the next
            count = max(count - int(count * _LEAST_MERGED), enough)
    return bounds


def _sweep(device: Device, given: _Clusters, count: int, sah: Any, branches: Array, spare_levels: int) -> None:
    """Fills in the rest of the `branches`, up to the root."""
    clusters, keys = device.empty("Cluster", count), device.empty("u64", 3 * count)
    device.run("sweep_keys", count, given=given.record, branches=branches, clusters=clusters, keys=keys)
    keys.sort()
    sweeping = device.abi.record(
        "Sweeping",
        sah=sah,
        count=count,
        levels=min((count - 1).bit_length() + spare_levels, sources.constant("MOST_SWEPT_LEVELS")),
        clusters=clusters,
        lists=device.empty("int", 6 * count),
        costs=device.empty("float", 3 * count),
        groups=device.empty("Group", count - 1),
        group_count=device.empty("int", 1),
    )
    device.run("sweep_to_root", 1, all=sweeping, keys=keys, root=len(branches) - 2, branches=branches)


def _collapse(device: Device, binary: Any, count: int, is_split: bool) -> Tree | None:
    width = device.tuning.width
    order, plans = device.empty("int", count), device.empty("Plan", max(count - 1, 1))
    levels = device.zeros("Level", binary.most_stack + 3)
    root, depth, size = count - 2, 0, 1  # the last branch, or the only primitive
    while size:
        for _ in range(min(count.bit_length() + 4, len(levels) - 1 - depth) if device.tuning.resident_threads else 1):
            device.run(
                "open_branches",
                size,
                grain=128,
                binary=binary,
                root=root,
                depth=depth,
                levels=levels,
                plans=plans,
                order=order,
            )
            depth, size = depth + 1, min(size * width, len(plans))
        found = device.read("Level", levels)
        if found["too_deep"].any():
            return None
        size = int(found["size"][depth])
    sizes = [size for size in found["size"].tolist() if size]
    nodes = device.empty("Node", sum(sizes))
    device.run(
        "make_nodes", len(nodes), grain=512, binary=binary, plans=plans, copies=order if is_split else None, nodes=nodes
    )
    return Tree(nodes, order, sizes)

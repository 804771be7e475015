"""Joins the trees of several kinds into one: see `kernels/accel/build/join.cuh`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpurt.backends.device import Device
from gpurt.common.arrays import Array
from gpurt.pack import bvh

_MOST_SUBTREES = 2**16
"""Enough to interleave the atoms and bonds of a large protein, and few enough to build in some tens of milliseconds."""
_OPENED_PER_NODE = 8
"""The largest tree is opened only as far as the next largest can mingle with it."""
_MIXER = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def _subtrees_of(device: Device, nodes: Array, count: int) -> tuple[np.ndarray, np.ndarray]:
    """What hangs from a tree's first `count` nodes, on the host: N x 6 boxes, and N children."""
    subtrees = device.empty("Subtree", count * device.tuning.width)
    device.run("list_subtrees", len(subtrees), nodes=nodes, subtrees=subtrees)
    found = device.read("Subtree", subtrees)
    found = found[(found["child"] < 0) | (found["child"] >= count)]
    return np.hstack([found["box"][corner]["xyz"] for corner in ("low", "high")]), found["child"]


def join(device: Device, trees: Sequence[bvh.Tree], firsts: Sequence[int]) -> Array:
    """The nodes of one tree over all, in which the primitives of each are numbered from its `first` on."""
    second = sorted(len(tree.nodes) for tree in trees)[-2]
    budget = min(_MOST_SUBTREES // len(trees) // device.tuning.width, _OPENED_PER_NODE * second)
    opened = [tree.top(budget) for tree in trees]
    pieces = [_subtrees_of(device, tree.nodes, count) for tree, count in zip(trees, opened, strict=True)]
    boxes = np.concatenate([boxes for boxes, _ in pieces])
    # Threads number the nodes of a level in any order, which must not sway the tree. So a hash of each box orders them.
    order = (boxes.view(np.uint64) @ _MIXER).argsort(kind="stable")
    top = bvh.build(device, device.upload(boxes[order]), leaf_size=1, stack="TOP_STACK_PER_CHILD")

    kept = [tree.nodes[count:] for tree, count in zip(trees, opened, strict=True)]
    joined, start, children = device.empty("Node", len(top.nodes) + sum(map(len, kept))), len(top.nodes), []
    for nodes, count, first, (_, hanging) in zip(kept, opened, firsts, pieces, strict=True):
        shifts: dict[str, Any] = {"node_shift": start - count, "first_primitive": first}
        device.run("renumber_nodes", len(nodes), nodes=nodes, **shifts, joined=joined[start:])
        children.append(np.column_stack([hanging, np.tile([*shifts.values()], (len(hanging), 1))]))
        start += len(nodes)
    subtrees = device.upload(np.concatenate(children)[order], np.int32)
    device.run("graft_subtrees", len(top.nodes), top=top.nodes, order=top.order, subtrees=subtrees, joined=joined)
    return joined

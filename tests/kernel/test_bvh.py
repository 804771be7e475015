"""A tree finds what testing every primitive finds, however the primitives lie."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gpurt import Box, Cylinders, Instances, Mesh, Quad, Spheres
from gpurt.common.arrays import to_host
from gpurt.pack import bvh, join
from kernel.probing import pack, probe

FAR = np.float32(1e15)


def grid(count):
    side = math.ceil(count ** (1 / 3))
    return np.indices((side,) * 3).reshape(3, -1).T[:count] / side


def line(places):
    return np.outer(places, (1, 0, 0))


# Each gives the centres of some primitives, and their sizes.
LAYOUTS = {
    "uniform": lambda rng, n: (rng.random((n, 3)), 0.03),
    "clumps": lambda rng, n: (rng.random((5, 3))[np.arange(n) % 5] + rng.normal(0, 1e-3, (n, 3)), 2e-4),
    "coincident": lambda rng, n: (np.ones((n, 3)), 0.5),
    "concentric": lambda rng, n: (np.zeros((n, 3)), np.geomspace(1e-4, 1e4, n)),
    "collinear": lambda rng, n: (line(np.arange(n) / n), 0.4 / n),
    "widening": lambda rng, n: (line((np.arange(n) / n) ** 2), 0.1 / n),
    "exponential": lambda rng, n: (line(np.geomspace(1e-6, 1e6, n)), np.geomspace(1e-8, 1e4, n)),
    "outliers": lambda rng, n: (rng.random((n, 3)) * np.where(np.arange(n) < 3, 1e9, 1)[:, None], 0.03),
    "grid": lambda rng, n: (grid(n), 0.04),
    "flat": lambda rng, n: (rng.random((n, 3)) * (1, 0, 1), 0.02),
    "giants": lambda rng, n: (rng.random((n, 3)), np.where(np.arange(n) % 100, 0.01, 0.4)),
}


def layout(name, count):
    rng = np.random.default_rng([count, *name.encode()])
    centers, sizes = LAYOUTS[name](rng, count)
    return rng, centers, np.broadcast_to(sizes, count)


def objects_of(kind, rng, centers, sizes):
    """A third of the flat and long ones lie along the axes, where boxes have no thickness."""
    turns = Rotation.from_rotvec(rng.normal(size=centers.shape) * np.sign(np.arange(len(sizes)) % 3)[:, None])
    axes = turns.as_matrix() * sizes[:, None, None]
    u, v = axes[:, 0], axes[:, 1]
    match kind:
        case "spheres":
            return [Spheres(centers=centers, radii=sizes)]
        case "moving spheres":
            return [Spheres(centers=centers[i::2], radii=sizes[i::2], motion=(0, i * sizes.min(), 0)) for i in (0, 1)]
        case "cylinders":
            return [Cylinders(starts=centers - u, ends=centers + u, radii=sizes / 2)]
        case "fibres":
            ends = {"starts": centers - 30 * u, "ends": centers + 30 * u}
            return [Cylinders(**ends, radii=sizes / 2, motion=(0, sizes.min(), 0))]
        case "quads" | "strips":
            u = u * (1 if kind == "quads" else 50)
            return [Quad(corner=c - (a + b) / 2, u=a, v=b) for c, a, b in zip(centers, u, v, strict=True)]
        case "mixed":
            kinds = ("moving spheres", "cylinders", "triangles", "instances", "shared cylinders")
            return [item for i, own in enumerate(kinds) for item in objects_of(own, rng, centers[i::5], sizes[i::5])]
        case "instances" | "shared cylinders" | "rods":
            transforms = np.tile(np.eye(4), (len(sizes), 1, 1))
            transforms[:, :3, :3], transforms[:, :3, 3] = axes * (1, 40 if kind == "rods" else 2, -1), centers
            cross = Cylinders(starts=-np.eye(3) / 2, ends=np.eye(3) / 2, radii=0.2)
            return [Instances(shape=cross if kind == "shared cylinders" else Box(), transforms=transforms)]
    u = u * 100 if kind == "slivers" else u
    corners = np.stack([centers - u - v, centers + u - v, centers + v], axis=1).reshape(-1, 3)
    return [Mesh(vertices=corners, faces=np.arange(len(corners)).reshape(-1, 3), smooth=False)]


def rays_at(rng, centers, sizes, count=1000):
    """From near and far, and a quarter of them along the axes."""
    chosen = rng.integers(len(sizes), size=count)
    directions = rng.normal(size=(count, 3))
    directions[::4] = np.vstack([np.eye(3), -np.eye(3)])[rng.integers(6, size=count // 4)]
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    offsets = rng.normal(0, 0.5, (count, 3)) - directions * 10 ** rng.uniform(-1, 3, (count, 1))
    origins = centers[chosen] + offsets * sizes[chosen, None]
    return {"origins": origins, "directions": directions, "times": rng.random(count)}


def assert_tree_equals_list(device, kind, name, count):
    rng, centers, sizes = layout(name, count)
    objects, rays = objects_of(kind, rng, centers, sizes), rays_at(rng, centers, sizes)

    def cast(list_size, kernel, **keys):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(device, "tuning", replace(device.tuning, list_size=list_size))
            world = pack(device, *objects)
            if kind == "mixed":  # brute force settles no ties with instances, and settling moves a hit a little
                world.tie_band = 0
            return probe(device, kernel, len(rays["times"]), world=world, **keys, **rays)

    expected = cast(math.inf, "cast_by_brute_force")
    assert (expected < FAR).mean() > 0.15
    rounding = 1e-6 * np.maximum(np.abs(rays["origins"]).max(axis=1), np.where(expected < FAR, expected, 0))
    # Where two surfaces are within rounding of each other, either may be taken for the nearer.
    assert (np.abs(cast(0, "cast_rays", blocked=0) - expected) <= rounding * (300 if kind == "slivers" else 4)).all()
    np.testing.assert_array_equal(cast(0, "cast_rays", blocked=FAR) < FAR, expected < FAR)


KINDS = (
    "spheres",
    "moving spheres",
    "cylinders",
    "quads",
    "triangles",
    "slivers",
    "instances",
    "mixed",
    "fibres",
    "strips",
    "rods",
)


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("kind", KINDS)
def test_hits_equal_brute_force(any_device, kind, name):
    assert_tree_equals_list(
        any_device, kind, name, 150 if kind in ("quads", "instances", "fibres", "strips", "rods") else 600
    )


@pytest.mark.parametrize("count", [1, 2, 3, 5, 9, 17, 65])
def test_the_smallest_trees(any_device, count):
    for kind in ("spheres", "triangles", "instances"):
        assert_tree_equals_list(any_device, kind, "uniform", count)


@pytest.mark.parametrize("subtrees", [32, 200])
def test_joined_trees_that_are_only_partly_opened(any_device, monkeypatch, subtrees):
    monkeypatch.setattr(join, "_MOST_SUBTREES", subtrees)
    assert_tree_equals_list(any_device, "mixed", "uniform", 2000)


@pytest.mark.parametrize("name", ["uniform", "concentric", "exponential"])
def test_a_joined_tree_has_every_primitive_once_and_fits_the_stack(any_device, name):
    trees = [build(any_device, name, count) for count in (20_000, 3000, 1)]
    joined = bvh.Tree(join.join(any_device, trees, [0, 20_000, 23_000]), None, [])
    leaves = ~(children := any_device.read("Node", joined.nodes)["children"])[children < 0]
    held = np.concatenate([np.arange((leaf & 7) + 1) + (leaf >> 3) for leaf in leaves])
    np.testing.assert_array_equal(np.sort(held), np.arange(23_001))
    assert deepest_stack(any_device, joined) <= probe(any_device, "stack_sizes", 2)[1]


def build(device, name, count):
    """A tree over cubes."""
    _, centers, sizes = layout(name, count)
    boxes = device.contiguous(np.hstack([centers - sizes[:, None], centers + sizes[:, None]]), np.float32)
    return bvh.build(device, boxes, device.tuning.leaf_size)


def note_rounds(device, monkeypatch):
    """Gives a list that gets the threads and the clusters of each round of merging. Each is then a launch."""
    rounds, run = [], device.run

    def noting(kernel, items, /, *arguments, **keys):
        if kernel == "merge_clusters":
            census = next(array for array in keys["clusters"].targets if array.shape == (1, 2))
            rounds.append((items, int(device.read("Census", census)["count"][0])))
        run(kernel, items, *arguments, **keys)

    monkeypatch.setattr(device, "run", noting)
    monkeypatch.setattr(device, "tuning", replace(device.tuning, swept_clusters=1))
    return rounds


def deepest_stack(device, tree):
    """The most entries that a ray which met every box could have waiting."""
    nodes = device.read("Node", tree.nodes)
    waiting = np.zeros(len(nodes), int)
    for index, children in enumerate(nodes["children"]):
        waiting[index] += np.count_nonzero(children) - 1
        waiting[children[children > 0]] = waiting[index]
    return waiting.max()


def stack_size(device):
    return probe(device, "stack_sizes", 1)[0]


@pytest.mark.parametrize("name", LAYOUTS)
def test_builds_are_linear_and_fit_the_stack(any_device, monkeypatch, name):
    count, rounds = 20_000, note_rounds(any_device, monkeypatch)
    tree = build(any_device, name, count)
    np.testing.assert_array_equal(np.sort(to_host(tree.order)), np.arange(count))
    assert deepest_stack(any_device, tree) <= stack_size(any_device)
    assert all(clusters <= threads for threads, clusters in rounds)
    assert sum(clusters > 1 for _, clusters in rounds) <= 8 * math.log2(count)
    assert sum(clusters for _, clusters in rounds) <= 12 * count


def shape_of(device, tree):
    """Each node's boxes and leaves, depth first. Threads number the nodes in any order."""
    nodes, found, pending = device.read("Node", tree.nodes), [], [0]
    while pending:
        node = nodes[pending.pop()]
        found.append((node["sides"].tobytes(), node["children"].clip(max=1).tobytes()))
        pending += [child for child in node["children"] if child > 0]
    return found, to_host(tree.order).tolist()


@pytest.mark.parametrize("name", ["uniform", "widening"])
def test_a_tree_is_the_same_however_its_rounds_are_launched(any_device, monkeypatch, name):
    shapes = []
    for resident in 0, 1024:  # looking after each step, or running ahead
        monkeypatch.setattr(
            any_device, "tuning", replace(any_device.tuning, resident_threads=resident, swept_clusters=100)
        )
        shapes.append(shape_of(any_device, build(any_device, name, 3000)))
    assert shapes[0] == shapes[1]


def test_a_tree_too_deep_is_built_again_balanced(any_device, monkeypatch):
    """Rounds of plain pairing keep real trees shallow, so here the first attempt is given none."""
    merge, attempts = bvh._merge, []

    def chain(device, clusters, count, enough, sah, branches, balanced):
        attempts.append(balanced)
        return merge(device, clusters, count, enough, sah, branches, balanced)

    monkeypatch.setattr(bvh, "_LEAST_MERGED", 0)  # no round counts as stalled
    monkeypatch.setattr(bvh, "_merge", chain)
    monkeypatch.setattr(any_device, "tuning", replace(any_device.tuning, swept_clusters=8))
    tree = build(any_device, "concentric", 400)
    assert attempts == [False, True]
    assert deepest_stack(any_device, tree) <= stack_size(any_device)
    assert_tree_equals_list(any_device, "spheres", "concentric", 400)


def boxes_met(device, tree, points):
    """The mean number of a tree's boxes that hold each point."""
    nodes = device.read("Node", tree.nodes)
    low, high = nodes["sides"].transpose(2, 0, 3, 1)[:, nodes["children"] != 0]
    return ((low <= points[:, None]) & (points[:, None] <= high)).all(axis=2).sum(axis=1).mean()


def test_the_sweep_makes_a_top_with_less_overlap_than_clustering(any_device, monkeypatch):
    points, met = np.random.default_rng(0).random((500, 3)), []
    for swept in 1, 4096:
        monkeypatch.setattr(any_device, "tuning", replace(any_device.tuning, swept_clusters=swept))
        met.append(boxes_met(any_device, build(any_device, "uniform", 3000), points))
    assert met[1] < 0.95 * met[0]


def test_the_serial_sweep_gets_a_small_share_of_a_middling_tree(any_device, monkeypatch):
    count, swept, sweep = 20_000, [], bvh._sweep
    monkeypatch.setattr(bvh, "_sweep", lambda *given, **keys: (swept.append(given[2]), sweep(*given, **keys)))
    build(any_device, "uniform", count)
    assert count / 32 < swept[0] < count / 4


def test_a_small_subject_is_not_buried_under_wide_surroundings(any_device):
    rng = np.random.default_rng(0)
    subject, reach = rng.normal(0, 0.5, (1500, 3)), np.geomspace(4, 4000, 1000)[:, None]
    centers = np.vstack([subject, rng.normal(size=(1000, 3)) * reach])
    sizes = np.vstack([np.full((1500, 1), 0.02), reach / 30])

    def met(scale):
        boxes = any_device.contiguous(np.hstack([centers - sizes, centers + sizes]) * scale, np.float32)
        return boxes_met(any_device, bvh.build(any_device, boxes, any_device.tuning.leaf_size), subject * scale)

    assert met(1) < 0.8 * met(2**-14)  # at which scale all of it is near, and boxes count by their plain areas

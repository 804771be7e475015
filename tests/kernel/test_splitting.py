"""Cutting the boxes of long primitives into pieces makes trees tighter, and changes nothing that is seen."""

from dataclasses import replace

import numpy as np
import pytest
from pictures.stage import ball_mesh
from scipy.spatial.transform import Rotation

import gpurt as g
from benchmarks.inputs import hills
from benchmarks.scenes.modelling import beam, mesh
from gpurt.common.arrays import to_host
from gpurt.pack import split
from gpurt.pack.cache import PackCache
from gpurt.pack.kinds import KINDS
from gpurt.pack.rows import kind_of, rows_of
from gpurt.pack.shapes import pack_shapes
from gpurt.pack.space import Space
from gpurt.pack.world import World
from gpurt.scene.parts import parts
from kernel import menagerie
from kernel.probing import pack, probe

FAR = np.float32(1e15)
TURNED = g.Transform(rotate=(25, 34, 40))


def fibres(count, length=1, **keys):
    rng = np.random.default_rng(count)
    starts = rng.random((count, 3))
    return g.Cylinders(starts=starts, ends=starts + rng.normal(0, length, (count, 3)), radii=1e-3, **keys)


def packed(device, *shapes):
    found = parts(g.Scene(objects=shapes))
    counts = [part.shape.count() for part in found]
    return pack_shapes(device, kind_of(shapes[0]), rows_of(device, Space(), found), range(len(found)), counts)


def leaves_of(device, shapes):
    """Their first slots, and how many each has."""
    children = device.read("Node", shapes.tree.nodes)["children"]
    return ~children[children < 0] >> 3, (~children[children < 0] & 7) + 1


def test_well_shaped_primitives_stay_whole(any_device):
    for shape in (g.Mesh(**hills(5000)), ball_mesh(2000), fibres(500, length=2e-3)):
        assert not packed(any_device, shape).is_split


def test_a_few_beams_are_found_among_many_small_triangles(any_device):
    shapes = packed(any_device, ball_mesh(20_000), mesh([beam((-3, -2, -3), (3, 2, 3), 0.02)], 0.5))
    small, long = np.bincount(any_device.read("Tag", shapes.tags)["body"])
    assert small < 1.05 * 40_000 and long > 8 * 10


def test_copies_are_known_by_one_slot_and_never_share_a_leaf(any_device):
    shapes = packed(any_device, fibres(40))
    indices = any_device.read("Tag", shapes.tags)["index"]
    originals = to_host(shapes.tree.originals)[: len(indices)]
    assert len(indices) > 400 and len(set(originals)) == 40
    np.testing.assert_array_equal(indices[originals], indices)
    leaves = zip(*leaves_of(any_device, shapes), strict=True)
    assert all(len(set(indices[first : first + count])) == count for first, count in leaves)


def test_pieces_keep_to_their_budget_and_to_the_free_memory(any_device, monkeypatch):
    monkeypatch.setattr(split, "_BUDGET", 200)
    assert 5000 < len(packed(any_device, fibres(2500)).tags) <= 2500 + 200 * 50
    monkeypatch.setattr(any_device, "has_room", lambda size: size <= 3000 * KINDS["Cylinder"].peak_bytes)
    assert len(packed(any_device, fibres(2500)).tags) == 2500


def test_exact_repeats_are_dropped_before_they_are_split(any_device):
    one = g.Cylinders(starts=np.zeros((100, 3)), ends=np.ones((100, 3)), radii=1e-3)
    assert len(set(any_device.read("Tag", packed(any_device, one, fibres(40)).tags).tolist())) == 41


@pytest.mark.parametrize("offset", [0, 3000])
def test_no_ray_slips_between_the_pieces_of_a_closed_beam(any_device, offset):
    """Rays from within are aimed where the planes of the cuts cross its edges."""
    rng, start, along = np.random.default_rng(0), np.full(3, offset - 4.0), np.array([8, 7, 6])
    tube = mesh([beam(start, start + along, 0.05, sides=16)], 0.5)
    corners = tube.vertices[tube.faces[rng.integers(len(tube.faces), size=4000)]].astype(np.float64)
    a, b = corners[:, 0], corners[:, 1]
    a, b = (each[np.abs(a - b)[:, 0] > 4] for each in (a, b))
    planes = offset + rng.integers(-14, 15, (len(a), 1)) / 4
    targets = a + (b - a) * (planes - a[:, :1]) / (b - a)[:, :1]
    origins = start + along * (planes - start[0]) / along[0]
    directions = (targets - origins) / np.linalg.norm(targets - origins, axis=1, keepdims=True)
    rays = {"origins": origins, "directions": directions, "times": np.zeros(len(a)), "blocked": 0}
    assert packed(any_device, tube).is_split and len(a) > 500
    assert (probe(any_device, "cast_rays", len(a), world=pack(any_device, tube), **rays) < FAR).all()


def slats(material, z=0, count=30, **keys):
    """Side by side, they cover a square."""
    width = 4 / count
    corners = [(-2, y, z) for y in np.arange(count) * width - 2]
    return [g.Quad(corner=corner, u=(4, 0, 0), v=(0, width, 0), material=material, **keys) for corner in corners]


def rods(material):
    transforms = np.tile(np.eye(4), (20, 1, 1))
    transforms[:, :3, :3] = Rotation.from_rotvec(menagerie.points(20)).as_matrix()
    transforms[:, :3, 3] = menagerie.points(20) / 2
    return g.Instances(shape=mesh([beam((-2, 0, 0), (2, 0, 0), 0.06)], 0.5), transforms=transforms, material=material)


def beams(material):
    ends = menagerie.points(24).reshape(12, 2, 3) * 1.5
    return mesh([beam(start, end, 0.1, sides=8) for start, end in ends], 0.5).replace(material=material)


VEIL, RED = g.Lambertian(albedo=(0.1, 0.8, 0.1), opacity=0.5), g.Lambertian(albedo=(0.8, 0.1, 0.1))
THINGS = {
    "cut-outs": lambda: [*slats(VEIL), *slats(VEIL, z=0.5), rods(VEIL)],
    "cut-outs in one plane": lambda: [*slats(VEIL), *slats(RED, count=41), *slats(VEIL.replace(albedo=0.1), count=37)],
    "glass": lambda: [beams(g.Dielectric(absorption=(0.1, 0.5, 1)))],
    "lights": lambda: [beams(g.Light(radiance=2)), *slats(RED, z=-1)],
    "motion": lambda: [fibres(60, length=2, motion=(0.05, 0.1, 0)).replace(radii=0.04), rods(RED)],
    "prototypes": lambda: [g.Instances(shape=beams(VEIL), transforms=menagerie.matrices(6))],
}


@pytest.mark.parametrize("name", THINGS)
def test_pictures_and_ids_are_those_of_whole_boxes(any_device, monkeypatch, name):
    scene = menagerie.staged(g.Group(objects=THINGS[name](), transform=TURNED), menagerie.FLOOR, lights=[g.Sun()])

    def render(effort):
        monkeypatch.setattr(any_device, "tuning", replace(any_device.tuning, split_effort=effort, list_size=0))
        assert ("SPLIT" in World(any_device, scene, parts(scene), Space(), PackCache()).features) == bool(effort)
        image = g.render(scene, any_device.name, aov="id")
        return to_host(image.linear), {key: to_host(layer) for key, layer in image.aovs.items()}

    (whole, ids), (cut, cut_ids) = render(0), render(3)
    assert np.isclose(cut, whole, rtol=1e-3, atol=1e-4).all(axis=-1).mean() > 0.99  # rounding may turn a rare path
    np.testing.assert_equal(cut_ids, ids)


@pytest.mark.parametrize("shared", [False, True])
def test_a_ray_skips_every_copy_of_the_primitive_that_it_leaves(any_device, shared):
    """All are aimed at one triangle, along the whole of its length."""
    corners = np.array([(-4, -3, -3.5), (4, 3, 3.5), (4, 3.05, 3.5)]) + np.arange(30)[:, None, None] * (0, 0, 9)
    shape = g.Mesh(vertices=corners.reshape(-1, 3), faces=np.arange(90).reshape(-1, 3))
    assert packed(any_device, shape).is_split
    shape = g.Instances(shape=shape, transforms=[np.eye(4)]) if shared else shape
    points = np.random.default_rng(0).dirichlet((2, 2, 2), 500) @ corners[0]
    direction = np.array([0.8, 0, -0.6])
    rays = {"origins": points - direction, "directions": np.tile(direction, (500, 1))}
    first, second = probe(any_device, "cast_past_hits", 500, world=pack(any_device, shape), **rays)
    assert (first < FAR).all() and (second == FAR).all()

"""Shapes that are placed together share one prototype, and each copy's box fits it closely."""

import numpy as np
import pytest
from pictures.stage import ball_mesh, card_mesh, staged

import gpurt as g
from gpurt.common.arrays import to_host
from gpurt.pack import geometry, instances
from gpurt.pack.space import Space
from gpurt.scene.parts import parts
from kernel import menagerie

PLACES = menagerie.matrices(12)
BALL, CARD = ball_mesh(40), card_mesh()


def run_lengths(*objects):
    runs = instances.placed_together(dict(enumerate(parts(g.Scene(objects=objects)))))
    return {first: len(run) for first, run in runs.items()}


def test_which_shapes_are_placed_together():
    ball, card = (g.Instances(shape=shape, transforms=PLACES.copy()) for shape in (BALL, CARD))
    assert run_lengths(ball, card.replace(material=g.Light())) == {0: 2}
    for unlike in {"transforms": PLACES[::-1]}, {"motion": (0, 1, 0)}, {"transform": menagerie.TURNED}:
        assert run_lengths(ball, card.replace(**unlike)) == {0: 1, 1: 1}
    assert run_lengths(ball, card.replace(shape=g.Sphere())) == {0: 1, 1: 1}
    elsewhere = [each.replace(transforms=PLACES[:3]) for each in (ball, card)]
    assert run_lengths(ball, card, *elsewhere) == {0: 2, 2: 2}
    assert run_lengths(ball, card, elsewhere[0]) == {0: 1, 1: 1, 2: 1}


def test_they_look_as_they_do_apart(any_device, monkeypatch):
    members = [
        BALL.replace(face_colors=menagerie.uniform(76, 3)),
        CARD.replace(material=g.Light(radiance=3), transform=g.Transform(translate=(0, 0, 1.2), scale=(-1, 1, 1))),
        BALL.replace(material=g.Lambertian(albedo=g.Checker(size=0.3)), transform=g.Transform(translate=(1.5, 0, 0))),
    ]
    scene = menagerie.staged(g.Sphere(), g.Instances(shape=g.Group(objects=members), transforms=PLACES))
    together = g.render(scene, any_device.name, aov="id")
    monkeypatch.setattr(geometry, "placed_together", lambda found: {body: [part] for body, part in found.items()})
    apart = g.render(scene, any_device.name, aov="id")
    assert np.isclose(to_host(together.linear), to_host(apart.linear), rtol=0.01, atol=1e-3).all(axis=-1).mean() > 0.97
    for key, layer in apart.aovs.items():
        np.testing.assert_array_equal(to_host(together.aovs[key]), to_host(layer))


@pytest.mark.parametrize("order", [1, -1])
def test_each_keeps_its_priority_in_a_wall(kernel_backend, order):
    """A lamp covers the wall that it lies in, and the wall covers glass."""
    lamp, glass = (
        CARD.replace(material=material, transform=g.Transform(translate=(x, 0, 0), scale=(1, 2, 1)))
        for x, material in [(-1, g.Light(radiance=1)), (1, g.Dielectric())]
    )
    copies = g.Instances(shape=g.Group(objects=[lamp, glass][::order]), transforms=[np.eye(4)])
    wall = g.Quad(corner=(-3, -3, 0), u=(6, 0, 0), v=(0, 6, 0), material=g.Lambertian(albedo=(0, 0.5, 0)))
    ids = to_host(g.render(staged(copies, wall, samples=4), kernel_backend, aov="id").aovs["object_id"])
    assert (ids[:, :7] == 0).all() and (ids[:, 9:] == 1).all()


def test_a_turned_ball_has_nearly_the_box_of_a_ball(any_device):
    (part,) = parts(g.Scene(objects=[g.Instances(shape=ball_mesh(1000), transforms=PLACES)]))
    (prototype,) = instances.pack_prototypes(any_device, [part])
    rows = instances.placement_rows(any_device, Space(), part, prototype, 0)
    points = part.innermost.vertices @ PLACES[:, :3, :3].transpose(0, 2, 1) + PLACES[:, None, :3, 3]
    low, high = points.min(axis=1), points.max(axis=1)
    for copies, (least, most) in {len(PLACES): (1, 1.15), 10**9: (1.3, 1.8)}.items():
        instances.fit_boxes(any_device, rows, prototype, copies, boxes := any_device.empty("Aabb", len(rows)))
        boxes = to_host(boxes)
        assert (boxes[:, :3] <= low).all() and (boxes[:, 3:] >= high).all()
        assert least < ((boxes[:, 3:] - boxes[:, :3]) / (high - low)).mean() < most

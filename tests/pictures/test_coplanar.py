"""Of two surfaces in one plane, one is seen everywhere."""

import numpy as np
import pytest

from gpurt.pack.coplanar import tie_band
from gpurt.pack.space import Space
from gpurt.scene import Box, Camera, Cylinders, Group, Instances, Lambertian, Light, Mesh, Plane, Sphere, Sun, Transform
from gpurt.scene.parts import parts
from pictures.stage import NIGHT, ball_mesh, card, card_mesh, picture, staged

RED, BLUE = (0.8, 0, 0), (0, 0, 0.8)
TILTED = Transform(rotate=(17, 33, 51), translate=(3, -7, 2))


def sheet(kind, material, turn=0, size=1):
    """Covers the middle of the plane z = 0, and faces up."""
    own = Transform(rotate=(0, 0, turn), scale=size)
    if kind == "instances":
        return Instances(shape=card_mesh(), transforms=[own.as_matrix()], material=material)
    shapes = {"quad": card(), "mesh": card_mesh(), "box": Box(min=(-1, -1, -1), max=(1, 1, 0))}
    return (shapes | {"plane": Plane(normal=(0, 0, 1))})[kind].replace(material=material, transform=own)


def seen(backend, *objects, placed=TILTED, height=0.3):
    """At a low angle, under a sun straight above, so that every sample gives the albedo unless it is shadowed."""
    matrix = placed.as_matrix()
    look_from, look_at, up = (matrix @ [(3, 0, 0), (1, 0, 0), (height, 0, 1), (1, 1, 0)])[:3].T
    camera = Camera(look_from=look_from, look_at=look_at, up=up, vfov=height * 4)
    sun = Sun(direction=up, irradiance=np.pi, angle=2)
    group = Group(objects=objects, transform=placed)
    return picture(staged(group, camera=camera, sky=NIGHT, lights=[sun], samples=4, max_depth=2), backend)


def assert_all(found, color):
    np.testing.assert_allclose(found, np.broadcast_to(color, found.shape), atol=0.01)


KINDS = ("quad", "box", "mesh", "instances", "plane")


@pytest.mark.parametrize("scale", [1e-5, 1, 3e4])
@pytest.mark.parametrize("first", KINDS)
def test_one_of_two_surfaces_wins_everywhere(first, scale, kernel_backend):
    for second in KINDS:
        pair = sheet(first, Lambertian(albedo=RED)), sheet(second, Lambertian(albedo=BLUE), turn=25)
        found = seen(kernel_backend, *pair, placed=TILTED.replace(scale=scale, translate=(3 * scale, 0, scale)))
        assert_all(found, BLUE if first == second or found[0, 0, 2] else RED)


def test_the_last_of_many_is_on_top(kernel_backend):
    pile = [sheet("quad", Lambertian(albedo=BLUE if turn == 39 else RED), turn) for turn in range(40)]
    assert_all(seen(kernel_backend, *pile), BLUE)


def test_the_ends_of_cylinders(kernel_backend):
    discs = Cylinders(starts=[(0, 0, -1), (0.1, 0, -0.3)], ends=[(0, 0, 0), (0.1, 0, 0)], radii=1, colors=[RED, BLUE])
    assert_all(seen(kernel_backend, discs), BLUE)


def test_faces_of_one_mesh_and_copies_of_one_shape(kernel_backend):
    turns = [Transform(rotate=(0, 0, turn)).as_matrix() for turn in (0, 25)]
    assert_all(seen(kernel_backend, Instances(shape=card_mesh(), transforms=turns, colors=[RED, BLUE])), BLUE)
    vertices = np.vstack([card_mesh().vertices @ turn[:3, :3] for turn in turns])
    faces = np.vstack([card_mesh().faces, card_mesh().faces + 4])
    mesh = Mesh(vertices=vertices, faces=faces, face_colors=[RED, RED, BLUE, BLUE], smooth=False)
    assert_all(seen(kernel_backend, mesh), BLUE)
    assert_all(seen(kernel_backend, Instances(shape=mesh, transforms=turns[:1])), BLUE)


@pytest.mark.parametrize("ground", ["quad", "mesh"])
def test_a_rug_on_a_vast_tilted_ground_is_seen_and_lit(ground, kernel_backend):
    pair = sheet("mesh", Lambertian(albedo=BLUE)), sheet(ground, Lambertian(albedo=RED), 25, size=500)
    assert_all(seen(kernel_backend, *pair, height=1), BLUE)


@pytest.mark.parametrize("kind", ["quad", "mesh", "instances"])
def test_clear_layers_show_the_one_beneath(kind, kernel_backend):
    clear = [sheet(kind, Lambertian(albedo=RED, opacity=0), turn) for turn in (10, 20)]
    assert_all(seen(kernel_backend, sheet(kind, Lambertian(albedo=BLUE)), *clear), BLUE)


def test_a_scaled_copy_of_a_cutout_is_met_once(kernel_backend):
    """Met again after each pass, it would seem denser, and a clear one would hold a ray for ever."""
    veil = sheet("instances", Lambertian(albedo=RED, opacity=0.5), size=1.37)
    far_below = Transform(translate=(0, 0, -50))
    tied = Group(objects=[sheet("quad", Lambertian(albedo=albedo)) for albedo in (0, BLUE)], transform=far_below)
    assert seen(kernel_backend, veil, tied)[..., 0].mean() == pytest.approx(0.5 * RED[0], rel=0.1)


@pytest.mark.parametrize("kind", ["quad", "mesh"])
def test_a_real_gap_is_respected(kind, kernel_backend):
    above = sheet(kind, Lambertian(albedo=RED)).replace(transform=Transform(translate=(0, 0, 3e-5)))
    assert_all(seen(kernel_backend, above, sheet(kind, Lambertian(albedo=BLUE), 25)), RED)


@pytest.mark.parametrize("order", [1, -1])
def test_of_faces_back_to_back_the_front_is_seen(order, backend):
    ball = ball_mesh(80, smooth=False, material=Light(radiance=RED))
    pair = [ball, ball.replace(faces=ball.faces[:, ::-1], material=Light(radiance=BLUE))][::order]
    for distance, color in (4, RED), (0.1, BLUE):
        camera = Camera(look_from=(0, 0.03, distance), look_at=(0, 0, 0), vfov=15)
        assert_all(picture(staged(*pair, camera=camera, samples=4), backend), color)


@pytest.mark.parametrize("ground", KINDS)
def test_a_scene_is_built_to_settle_ties_only_if_it_has_some(ground):
    def band(*objects):
        return tie_band(Space(), parts(staged(Sphere(), Group(objects=objects, transform=TILTED))))

    floor, rug = sheet(ground, Lambertian(albedo=RED)), sheet("quad", Lambertian(albedo=BLUE), 25)
    assert band(floor) == 0 < band(floor, rug)
    if ground in ("quad", "box", "plane"):
        assert band(floor, rug.replace(transform=Transform(translate=(0, 0, 0.01)))) == 0


def test_the_later_of_two_lights_is_seen(backend):
    pair = sheet("quad", Light(radiance=RED)), sheet("quad", Light(radiance=BLUE), 25)
    camera = Camera(look_from=(2, -6, 6), look_at=TILTED.translate, vfov=5)
    assert_all(picture(staged(Group(objects=pair, transform=TILTED), camera=camera), backend), BLUE)

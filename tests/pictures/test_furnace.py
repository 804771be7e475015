"""Under a uniform sky of radiance 1, nothing may be brighter than 1, and what absorbs nothing must vanish."""

import numpy as np
import pytest

from gpurt.scene import (
    Box,
    Cylinders,
    Dielectric,
    ImageSky,
    ImageTexture,
    Instances,
    Lambertian,
    Metal,
    Plane,
    Principled,
    Sphere,
    Spheres,
    Transform,
    UniformSky,
    Volume,
)
from pictures.estimates import assert_agree, estimate
from pictures.stage import OBLIQUE, WHITE, ball_mesh, card, parallel_camera, picture, slanted_camera, staged

CLOSE_UP = parallel_camera(span=1.2)
LOSSLESS = {
    "cosine": WHITE,
    "unit_ball": Lambertian(albedo=1, scatter="unit_ball"),
    "mirror": Metal(albedo=1),
    "glass": Dielectric(),
    "bubble": Dielectric(ior=1 / 1.5),
}
TURNED = Transform(rotate=(20, 30, 40))


@pytest.mark.parametrize("scatter", ["cosine", "unit_ball"])
def test_a_convex_lambertian_shows_its_albedo(scatter, backend):
    scene = staged(Sphere(material=Lambertian(albedo=(0.2, 0.5, 0.9), scatter=scatter)), camera=CLOSE_UP)
    assert_agree(estimate(scene, backend), (0.2, 0.5, 0.9), power=0.005)


@pytest.mark.parametrize("name", LOSSLESS)
def test_a_lossless_heap_vanishes(name, backend):
    heap = Spheres(centers=[(-0.55, 0, 0), (0.55, 0, 0), (0, 0, -1)], radii=0.5, material=LOSSLESS[name])
    box = Box(min=(-1, -1, -1), max=(1, -0.6, 1), material=LOSSLESS[name])
    assert_agree(estimate(staged(heap, box, camera=OBLIQUE, max_depth=1000, size=8), backend), 1, rtol=1e-3)


@pytest.mark.parametrize(("fuzz", "degrees"), [(0.3, 0), (0.3, 80), (0.7, 60), (1, 30), (1, 85), (5, 60)])
def test_fuzzy_metal_loses_just_the_cap_of_its_ball_that_lies_below_the_surface(fuzz, degrees, backend):
    scene = staged(
        Plane(normal=(0, 0, 1), material=Metal(albedo=1, fuzz=fuzz)),
        camera=slanted_camera(degrees),
        size=4,
        samples=512,
    )
    cap = max(0, 1 - np.cos(np.radians(degrees)) / min(fuzz, 1))
    assert_agree(estimate(scene, backend), 1 - cap**2 * (3 - cap) / 4, atol=1e-4)


@pytest.mark.parametrize("degrees", [0, 50, 85])
@pytest.mark.parametrize("roughness", [0, 0.1, 0.4, 0.7, 1])
@pytest.mark.parametrize(("metallic", "transmission"), [(0, 0), (0.5, 0), (1, 0), (0, 1), (0.3, 0.5)])
def test_white_principled_conserves_energy(metallic, transmission, roughness, degrees, kernel_backend):
    """To 1%, as its compensation for the light that a single microfacet bounce loses is a fit."""
    material = Principled(albedo=1, metallic=metallic, roughness=roughness, transmission=transmission)
    scene = staged(Plane(normal=(0, 0, 1), material=material), camera=slanted_camera(degrees), size=4, samples=256)
    assert_agree(estimate(scene, kernel_backend), 1, rtol=0.01, power=0.01)


@pytest.mark.parametrize("ior", [0.7, 1, 1.1, 1.5, 2.4])
@pytest.mark.parametrize("roughness", [0, 0.3, 1])
@pytest.mark.parametrize("transmission", [0, 1])
def test_a_white_principled_ball_vanishes(transmission, roughness, ior, kernel_backend):
    """Paths through a ball meet the surface from within too, and several times, which adds up the fit's errors."""
    material = Principled(albedo=1, roughness=roughness, transmission=transmission, ior=ior)
    scene = staged(Sphere(material=material), size=8, samples=512, max_depth=1000)
    assert_agree(estimate(scene, kernel_backend), 1, rtol=0.03 if transmission else 0.01)


@pytest.mark.parametrize("roughness", [0, 0.5, 1])
@pytest.mark.parametrize("metallic", [0, 1])
def test_coloured_principled_keeps_the_order_of_its_colours_and_gains_nothing(metallic, roughness, kernel_backend):
    material = Principled(albedo=(0, 0.5, 1), metallic=metallic, roughness=roughness)
    red, green, blue = picture(staged(Sphere(material=material), camera=CLOSE_UP), kernel_backend, samples=256).mean(
        (0, 1)
    )
    assert 0 < red < 0.1
    assert 0.3 < green < 0.56
    assert blue == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("shape", [Sphere(), Box(transform=TURNED)], ids=["sphere", "box"])
@pytest.mark.parametrize("density", [0.5, 6])
def test_a_white_volume_vanishes(shape, density, kernel_backend):
    scene = staged(
        Volume(shape=shape, density=density), Sphere(radius=0.2, material=WHITE), max_depth=2000, size=8, samples=64
    )
    assert_agree(estimate(scene, kernel_backend), 1)


@pytest.mark.parametrize("name", ["cosine", "unit_ball", "mirror", "glass"])
def test_a_coarse_smooth_mesh_vanishes(name, kernel_backend):
    """Its shading normals send some rays below the faces, where they must be neither lost nor trapped."""
    scene = staged(ball_mesh(40, smooth=True, material=LOSSLESS[name]), max_depth=1000, size=8, samples=64)
    assert_agree(estimate(scene, kernel_backend), 1, rtol=0.01)


def test_a_coarse_smooth_mesh_of_glass_gains_nothing_and_loses_little(kernel_backend):
    """Its shading normals lead a few rays into orbits of total internal reflection, which outlast any depth."""
    stack = estimate(staged(ball_mesh(40, smooth=True, material=Dielectric()), size=8, samples=64), kernel_backend)
    assert stack.max() < 1.001
    assert stack.mean() > 0.997


@pytest.mark.parametrize("name", ["cosine", "mirror", "glass"])
def test_cylinders_instances_and_moving_shapes_vanish(name, kernel_backend):
    material = LOSSLESS[name]
    scene = staged(
        Cylinders(starts=[(-0.8, -0.8, 0)], ends=[(-0.5, 0.7, 0.5)], radii=0.25, material=material),
        Instances(shape=Box(), transforms=[TURNED.replace(scale=(0.3, -1, 0.5)).as_matrix()], material=material),
        Sphere(center=(0.8, -0.5, 0), radius=0.25, motion=(0, 1, 0), material=material),
        max_depth=1000,
    )
    assert_agree(estimate(scene, kernel_backend), 1, rtol=1e-3)


def test_a_normal_map_and_a_cut_out_vanish(kernel_backend):
    material = WHITE.replace(normal=ImageTexture(pixels=[[(0.75, 0.5, 0.933)]]), opacity=0.6)
    assert_agree(estimate(staged(card(material), card(material, z=-0.5), max_depth=1000), kernel_backend), 1, rtol=0.01)


def test_a_constant_environment_map_is_a_furnace(kernel_backend):
    scene = staged(Sphere(), camera=CLOSE_UP, sky=ImageSky(pixels=np.ones((4, 8, 3))), size=8, samples=128)
    assert_agree(estimate(scene, kernel_backend), 0.5, power=0.005)


def test_a_million_samples_of_a_constant_sky_give_that_constant(backend):
    scene = staged(sky=UniformSky(color=(0.1, 0.7, 123.456)), size=1, samples=1_000_000)
    np.testing.assert_allclose(picture(scene, backend)[0, 0], (0.1, 0.7, 123.456), rtol=1e-5)

"""Aiming at lights changes the noise and never the picture."""

import numpy as np
import pytest

from gpurt.scene import (
    Box,
    Checker,
    Cylinders,
    Dielectric,
    ImageSky,
    ImageTexture,
    Instances,
    Lambertian,
    Light,
    Metal,
    Plane,
    Principled,
    Quad,
    Sphere,
    Spheres,
    Sun,
    Transform,
    Volume,
)
from pictures.estimates import assert_agree, estimate, noise
from pictures.stage import NIGHT, OBLIQUE, ball_mesh, card_mesh, parallel_camera, staged

RNG = np.random.default_rng(0)
LAMP = Light(radiance=(4, 3, 2))
ONE_SIDED = LAMP.replace(two_sided=False)
ABOVE = Transform(translate=(0, 2.2, -1))
BULB = Sphere(material=LAMP, transform=ABOVE)
PANEL = Quad(corner=(-1, 1.6, -2), u=(2, 0, 0), v=(0.3, 0.4, 2), material=LAMP)
PATCHES = ImageTexture(pixels=RNG.random((3, 3, 3)) ** 3, tint=8)
SKY_MAP = RNG.random((8, 16, 3)) ** 8 * 5
PLACES = [Transform(scale=(s, 0.5, 0.8), rotate=(0, 30, 20), translate=(s, 2, -1)).as_matrix() for s in (-1.1, 0.6)]

EMITTERS = {
    "sphere": [BULB],
    "sphere through the floor": [Sphere(center=(-1.8, -0.5, -0.5), material=LAMP)],
    "one-sided spheres": [BULB.replace(material=ONE_SIDED), Sphere(center=(2.5, 1, 0), radius=-1, material=ONE_SIDED)],
    "inside a one-sided sphere": [Sphere(radius=-9, material=ONE_SIDED)],
    "quad": [PANEL],
    "one-sided quad": [PANEL.replace(material=ONE_SIDED)],
    "box": [Box(material=LAMP, transform=ABOVE.replace(scale=(2, 1, 1.5), rotate=(10, 20, 30)))],
    "smooth mesh": [ball_mesh(30, smooth=True, material=LAMP, transform=ABOVE)],
    "mirrored one-sided mesh": [ball_mesh(30, material=ONE_SIDED, transform=ABOVE.replace(scale=(-1.5, 0.7, 1)))],
    "vertex colours": [ball_mesh(12, colors=RNG.random((12, 3)), material=LAMP, transform=ABOVE)],
    "cylinder": [Cylinders(starts=[(-1, 1.6, -1)], ends=[(1, 2.4, 0)], radii=0.7, material=LAMP)],
    "coloured moving cylinders": [
        Cylinders(
            starts=[(-1, 1.6, -1), (-2, -0.8, 0), (1.5, 1, 0), (0, 0, 0)],
            ends=[(1, 2.4, 0), (-2, 1, 0), (1.6, 1.05, 0), (0, 0, 0)],
            radii=[0.3, 0.4, 0.9, 1],
            colors=RNG.random((4, 3)),
            material=ONE_SIDED,
            motion=(0, 0.3, -0.5),
        )
    ],
    "instanced cylinders": [
        Instances(shape=Cylinders(starts=[(-1, 0, 0)], ends=[(1, 1, 0)], radii=0.6), transforms=PLACES, material=LAMP)
    ],
    "inside a cylinder": [Cylinders(starts=[(0, -9, 0)], ends=[(0, 9, 0)], radii=7, material=LAMP)],
    "flat ellipsoid": [
        Instances(shape=Sphere(), transforms=[ABOVE.replace(scale=(2, 0.2, 0.5)).as_matrix()], material=LAMP)
    ],
    "plane": [Plane(point=(0, 3, 0), material=LAMP), BULB],
    "textured quad": [PANEL.replace(material=Light(radiance=PATCHES))],
    "textured sphere": [BULB.replace(material=Light(radiance=PATCHES))],
    "chequered sphere": [BULB.replace(material=Light(radiance=Checker(even=0, odd=5, size=0.7)))],
    "principled emission": [BULB.replace(material=Principled(emission=(4, 3, 2)))],
    # Out of view: opacity is drawn without stratification, so the pixels that saw it would drown the rest in noise.
    "half-opaque emission": [Sphere(center=(0, 2.2, 1), material=Principled(emission=(4, 3, 2), opacity=0.5))],
    "instances": [
        Instances(shape=ball_mesh(12), transforms=PLACES, colors=[(1, 0.2, 1), (0.5, 1, 1)], material=ONE_SIDED)
    ],
    "moving sphere": [BULB.replace(motion=(2, 0, 1))],
    "moving quad": [PANEL.replace(motion=(-2, 0.5, 1))],
    "many spheres": [
        Spheres(
            centers=RNG.uniform((-3, 1.5, -3), (3, 3, 3), (500, 3)),
            radii=RNG.uniform(0.03, 0.2, 500),
            colors=RNG.random((500, 3)) ** 2,
            material=LAMP,
        )
    ],
    "every kind at once": [BULB, PANEL, card_mesh(LAMP, transform={"translate": (0, 0, -2)})],
}
SKIES = {
    "map": {"sky": ImageSky(pixels=SKY_MAP)},
    "turned map": {"sky": ImageSky(pixels=SKY_MAP, rotation=70, up=(1, 2, 3), intensity=2)},
    "sun": {"lights": [Sun(angle=50)]},
    "two suns and a map": {
        "sky": ImageSky(pixels=SKY_MAP),
        "lights": [Sun(angle=50), Sun(direction=(1, 1, 0), angle=90)],
    },
}
BUMPS = ImageTexture(pixels=[[(0.7, 0.5, 0.95), (0.4, 0.3, 0.95)]])
MATERIALS = {
    "unit ball": Lambertian(scatter="unit_ball"),
    "mirror": Metal(),
    "fuzz 0.3": Metal(fuzz=0.3),
    "fuzz 1": Metal(fuzz=1),
    "glass": Dielectric(absorption=(0, 0.5, 1)),
    "plastic": Principled(albedo=(0.8, 0.3, 0.1), roughness=0.3),
    "polished plastic": Principled(albedo=(0.8, 0.3, 0.1), roughness=0),
    "rough metal": Principled(albedo=(0.9, 0.6, 0.2), metallic=1, roughness=0.6),
    "frosted glass": Principled(roughness=0.5, transmission=1, absorption=(0, 0.5, 1)),
    "blend": Principled(metallic=0.3, roughness=0.4, transmission=0.5),
    "normal map": Principled(normal=BUMPS),
    "half opaque": Lambertian(opacity=0.5),
    "cut-out": Lambertian(opacity=Checker(even=0, odd=1, size=0.37)),
}
OBSTACLES = {
    "smooth mesh": ball_mesh(20, smooth=True),
    "smooth metal mesh": ball_mesh(20, smooth=True, material=Metal(fuzz=0.5)),
    "instances": Instances(shape=Box(), transforms=[Transform(rotate=(0, 40, 20)).as_matrix()]),
    "moving sphere": Sphere(radius=0.6, motion=(1, 0, 0)),
    "smoke": Volume(shape=Sphere(radius=1.1), density=1.5, albedo=(0.9, 0.7, 0.5)),
    "fog around the lights": Volume(shape=Box(min=(-3, -2, -3), max=(3, 4, 3)), density=0.2),
}


def assert_converges(backend, *objects, material=None, **keys):
    floor = Plane(point=(0, -0.8, 0), material=material)
    scene = staged(floor, *objects, **{"camera": OBLIQUE, "sky": NIGHT, "size": 8, "max_depth": 6} | keys)
    aimed, blind = estimate(scene, backend, samples=512), estimate(scene, backend, samples=6144, light_sampling=False)
    assert_agree(aimed, blind, grain=2 / 512)


@pytest.mark.parametrize("name", EMITTERS)
def test_every_kind_of_emitter(name, kernel_backend):
    assert_converges(kernel_backend, Sphere(radius=0.7), *EMITTERS[name])


@pytest.mark.parametrize("name", SKIES)
def test_every_kind_of_sky(name, kernel_backend):
    assert_converges(kernel_backend, Sphere(radius=0.7), **SKIES[name])


@pytest.mark.parametrize("name", MATERIALS)
def test_every_material(name, kernel_backend):
    ball = Sphere(radius=0.7, material=MATERIALS[name])
    assert_converges(kernel_backend, ball, BULB, material=MATERIALS[name], **SKIES["sun"], sky=ImageSky(pixels=SKY_MAP))


@pytest.mark.parametrize("name", OBSTACLES)
def test_every_kind_of_obstacle(name, kernel_backend):
    assert_converges(kernel_backend, OBSTACLES[name], BULB, **SKIES["sun"])


@pytest.mark.parametrize("material", [Lambertian(), Metal(fuzz=0.9), Principled()], ids=lambda material: material.type)
@pytest.mark.parametrize("lamp", [Sphere(radius=0.3), Box(), ball_mesh(20)], ids=lambda lamp: lamp.type)
def test_aiming_at_a_small_light_cuts_the_noise(lamp, material, kernel_backend):
    lamp = lamp.replace(material=LAMP, transform=Transform(scale=0.3, translate=(0, 3, 0)))
    scene = staged(Plane(material=material), lamp, camera=parallel_camera((0, 1, 0)), sky=NIGHT, size=8, samples=64)
    assert noise(estimate(scene, kernel_backend, light_sampling=False)) > 4 * noise(estimate(scene, kernel_backend))


def test_a_thin_tube_is_as_clean_as_a_box_of_its_size(kernel_backend):
    """Over several sample counts, since a lattice suits each lamp better at some than at others."""

    def noise_by(lamp):
        scene = staged(Plane(), lamp, camera=parallel_camera((0, 1, 0)), sky=NIGHT, size=8)
        estimates = [estimate(scene, kernel_backend, samples=count) for count in (32, 64, 128)]
        return np.prod([noise(each) / each.mean() for each in estimates])

    tube = Cylinders(starts=[(-1, 2.5, 0)], ends=[(1, 2.5, 0)], radii=0.02, material=LAMP)
    assert noise_by(tube) < noise_by(Box(min=(-1, 2.48, -0.02), max=(1, 2.52, 0.02), material=LAMP))


@pytest.mark.parametrize("light_sampling", [True, False])
@pytest.mark.parametrize("name", ["sphere", "quad", "moving sphere", "many spheres"])
def test_noise_keeps_falling_at_least_as_fast_as_with_independent_samples(name, light_sampling, kernel_backend):
    """Two of the sampler's dimensions that moved in step would leave noise that more samples do not remove."""
    camera = OBLIQUE.replace(aperture=0.5)
    scene = staged(Plane(), Sphere(radius=0.7), *EMITTERS[name], camera=camera, sky=NIGHT, size=8, max_depth=4)
    few, many = (estimate(scene, kernel_backend, samples=n, light_sampling=light_sampling) for n in (4, 1024))
    assert noise(many) < 1.2 * noise(few) / 16


def test_ten_thousand_glowing_particles_converge_well(kernel_backend):
    """A few of them give each point most of its light, so choosing among them blindly would hardly ever find those."""
    rng = np.random.default_rng(1)
    centers = rng.uniform((-50, 0.5, -50), (50, 1, 50), (10_000, 3))
    particles = Spheres(centers=centers, radii=0.01, material=Light(radiance=1000))
    scene = staged(Plane(), particles, camera=parallel_camera((0, 0.1, 0), span=0.01), sky=NIGHT, size=4, samples=64)
    exact = 0.5 * 1000 * 0.01**2 * (centers[:, 1] / np.linalg.norm(centers, axis=1) ** 3).sum()
    assert_agree(estimate(scene, kernel_backend, samples=1024), exact, rtol=0.01, power=0.04)
    assert noise(estimate(scene, kernel_backend)) < 0.25 * exact

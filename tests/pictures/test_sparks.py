"""Crowds of small lights, whose direct light is found by rays of its own."""

import numpy as np
import pytest

import gpurt as g
from gpurt.rendering import sparks
from pictures.estimates import assert_agree, estimate, noise

RANDOM = np.random.default_rng(0)
EMBERS = g.Spheres(centers=RANDOM.uniform(-1, 1, (200, 3)), radii=0.015, material=g.Light(radiance=(30, 10, 3)))
SCENE = g.Scene(
    objects=[
        EMBERS,
        g.Sphere(center=(-0.6, 0, 0), radius=0.4, material=g.Metal()),
        g.Sphere(center=(0.6, 0, 0), radius=0.3, material=g.Principled(emission=0.3)),
        g.Plane(point=(0, -1.1, 0)),
    ],
    environment=g.UniformSky(color=0.1),
    camera=g.Camera(look_from=(0, 0.5, 4), look_at=(0, 0, 0), vfov=35),
    settings=g.Settings(width=16, height=16, samples=256),
)


@pytest.mark.parametrize("lights", [[], [g.Sun(direction=(0, 0.1, -1), angle=20, irradiance=0.2)]], ids=["sky", "sun"])
def test_they_change_only_the_noise(lights, kernel_backend, monkeypatch):
    apart = estimate(SCENE.replace(lights=lights), kernel_backend)
    monkeypatch.setattr(sparks, "has_sparks", lambda parts: False)
    together = estimate(SCENE.replace(lights=lights), kernel_backend)
    assert_agree(apart, together, power=0.03, grain=30 / 256)
    assert noise(apart) < 0.6 * noise(together)


def test_a_picture_is_the_same_in_passes():
    live = g.Renderer(SCENE, "cpu").start()
    live.step(5)
    np.testing.assert_allclose(live.finish().linear, g.render(SCENE, "cpu").linear, rtol=1e-5)

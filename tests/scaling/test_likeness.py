"""A stored film is known for a picture of its scene, however noisy it is, and told from those of similar scenes."""

import numpy as np
import pytest
from pictures.rooms import room

import gpurt as g
from gpurt.rendering import likeness
from gpurt.rendering.film import Film
from gpurt.scene.view import View

SETTINGS = g.Settings(width=48, height=36, samples=32)


def lamp_room(albedo=0.5, x=3, radiance=60):
    ball = g.Sphere(center=(x, 0.25, 1.5), radius=0.25, material=g.Lambertian(albedo=albedo))
    lamp = g.Sphere(center=(2.5, 2.4, 2), radius=0.1, material=g.Light(radiance=radiance))
    return room(ball, lamp, holes=(), environment=g.UniformSky(color=0), settings=SETTINGS)


def speckles(seed):
    sky = g.ImageSky(pixels=np.random.default_rng(seed).random((64, 128, 3)))
    return g.Scene(
        objects=[g.Sphere(radius=0.05)],
        environment=sky,
        camera=g.Camera(look_from=(0, 0, 1), look_at=(0, 0, 0), vfov=100),
        settings=SETTINGS,
    )


def film_of(scene, **options):
    counts = np.full((SETTINGS.height, SETTINGS.width), SETTINGS.samples, np.int32)
    return Film(g.render(scene, "cpu", **options).linear * counts[..., None], counts)


def is_picture_of(film, scene):
    renderer = g.Renderer(scene, "cpu")
    view = renderer.view()
    return likeness.is_picture_of(film, renderer.executor, View(view.camera, view.settings))


@pytest.mark.parametrize("change", [{}, {"albedo": 0.75}, {"albedo": (0.5, 0.5, 0.2)}, {"radiance": 63}, {"x": 3.15}])
def test_a_local_or_faint_change_is_seen(change):
    assert is_picture_of(film_of(lamp_room()), lamp_room(**change)) == (not change)


@pytest.mark.parametrize("color", [8, 10])
def test_a_far_noisier_picture_is_judged_by_its_mean(color):
    noisy = film_of(room(environment=g.UniformSky(color=8), settings=SETTINGS), light_sampling=False)
    assert is_picture_of(noisy, room(environment=g.UniformSky(color=color), settings=SETTINGS)) == (color == 8)


@pytest.mark.parametrize("seed", [0, 1])
def test_other_fine_detail_is_not_taken_for_noise(seed):
    assert is_picture_of(film_of(speckles(0)), speckles(seed)) == (seed == 0)


@pytest.mark.parametrize("radiance", [60, 66])
def test_a_grid_of_pixels_stands_for_a_large_unfinished_film(monkeypatch, radiance):
    monkeypatch.setattr(likeness, "_ENOUGH_PATHS", 2**14)
    film = film_of(lamp_room())
    film.totals[25:], film.counts[25:] = 0, 0
    assert is_picture_of(film, lamp_room(radiance=radiance)) == (radiance == 60)


@pytest.mark.parametrize("factor", [0.1, 10])
def test_one_dark_pixel_is_a_change_but_one_bright_pixel_is_noise(factor):
    scene = speckles(0).replace(environment=g.GradientSky())
    film = film_of(scene)
    film.totals[10, 10] *= factor
    assert is_picture_of(film, scene) == (factor > 1)

"""On the host too, a launch ends soon whatever its paths cost, and cutting it short changes nothing."""

import numpy as np
import pytest

import gpurt
from gpurt.rendering import launcher
from kernel import menagerie


@pytest.mark.parametrize("make", [menagerie.lights, menagerie.meshes, menagerie.shadowed])
@pytest.mark.parametrize("samples", [32, 300])
def test_parked_paths_give_the_same_picture(make, samples, monkeypatch):
    renderer, calls = gpurt.Renderer(make(np.asarray), "cpu"), []
    whole = renderer.render(samples=samples, aov=["albedo"])
    monkeypatch.setattr(launcher, "HOST_SECONDS", 0)
    for threads in "1", "3":
        monkeypatch.setenv("GPURT_THREADS", threads)
        cut = renderer.render(samples=samples, aov=["albedo"], progress=calls.append)
        assert len(calls) > 4  # by one thread alone: how far several get in a launch depends on when each starts
        np.testing.assert_array_equal(cut.linear, whole.linear)
        np.testing.assert_array_equal(cut.aovs["albedo"], whole.aovs["albedo"])


def test_a_render_can_be_cancelled_within_paths_that_never_end():
    mirror = gpurt.Sphere(radius=4, material=gpurt.Metal(albedo=1))
    scene = gpurt.Scene(objects=[mirror], camera=gpurt.Camera(look_from=(0, 0, 1), look_at=(0, 1, 0)))
    image = gpurt.render(scene, backend="cpu", max_depth=10_000, samples=256, progress=lambda now: now.cancel())
    assert image.stats.paths == 0

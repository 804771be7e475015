"""The lanes of a warp share the work of their rays, and no pixel can tell who its neighbours were."""

import numpy as np
import pytest

import gpurt
from gpurt.backends import open_device
from gpurt.common.arrays import to_host
from gpurt.rendering.executor import Batch
from gpurt.rendering.film import Film
from kernel import menagerie
from kernel.probing import pack, probe

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("make", [menagerie.particles, menagerie.copies, menagerie.coplanar, menagerie.glassware])
def test_a_pixel_is_the_same_in_any_warp(make):
    renderer = gpurt.Renderer(make(np.asarray), "cuda")
    executor, view = renderer.executor, renderer.view()
    executor.prepare(view)

    def totals(*runs):
        with executor.home.working():
            film = Film.blank(executor.home, view.settings)
            list(executor.trace([Batch(view, executor.home.upload(run, np.int32), range(8)) for run in runs], film))
            return to_host(film.totals)

    pixels = np.arange(view.settings.width * view.settings.height)
    shuffled_and_ragged = np.split(np.random.default_rng(0).permutation(pixels), [1, 8, 41, 200])
    expected = totals(pixels)
    assert expected.any()
    np.testing.assert_array_equal(totals(*shuffled_and_ragged), expected)


def test_idle_lanes_help_with_a_long_ray(counting):
    """It runs along a row of balls, through every box and past every ball but the last."""
    device, centers = open_device("cuda"), np.zeros((1024, 3))
    centers[:, 0], centers[-1, 1:] = np.arange(1024), 0.4
    ray = {"origins": [(-1, 0.4, 0.4)], "directions": [(1, 0, 0)]}
    with device.working():
        world = pack(device, gpurt.Spheres(centers=centers, radii=0.45))
        with counting() as counts:
            together = probe(device, "cast_rays", 1, world=world, blocked=0, times=[0], **ray)
            alone = probe(device, "cast_by_one_lane", 1, world=world, **ray)
    assert together == alone == pytest.approx(1024 - 0.45)
    assert counts.kernel("cast_rays").warp_instructions < counts.kernel("cast_by_one_lane").warp_instructions / 4

"""Resuming and extending, and what happens to the file when things go wrong."""

import errno
import hashlib
import json
import logging
import os
import random
import shutil
import time
import zipfile
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from kernel.probing import pack, probe
from small_scenes import CENTERS, after, balls, cancel, interrupt, same, start

import gpurt
from gpurt.backends import open_device
from gpurt.pack.camera import pack_view
from gpurt.pack.space import Space
from gpurt.rendering import checkpoint, checkpoint_file

FILE = Path("a.checkpoint")


@pytest.fixture
def saved():
    """The bytes of a checkpoint of `balls()`, which is in `FILE`."""
    gpurt.render(balls(), "cpu", checkpoint=FILE)
    return FILE.read_bytes()


def rewrite(**members):
    """Changes keys of the header, or arrays."""
    with np.load(FILE) as archive:
        header = json.loads(archive["header.json"])
        arrays = {name: members.pop(name, archive[name]) for name in archive if name != "header.json"}
    with FILE.open("wb") as file:
        np.savez(file, **arrays)
    with zipfile.ZipFile(FILE, "a") as archive:
        archive.writestr("header.json", json.dumps(header | members))


@pytest.mark.parametrize("settings", [{}, {"transparent": True}, {"noise": 0.015, "samples": 301}])
def test_a_render_stopped_again_and_again_equals_an_unbroken_one(short_launches, settings):
    renderer = gpurt.Renderer(balls(**settings), "cpu")
    whole = renderer.render()
    paths = renderer.render(checkpoint=FILE, progress=after(1, cancel)).stats.paths
    with pytest.raises(gpurt.Interrupted) as caught:
        renderer.render(checkpoint=FILE, progress=after(4, interrupt))
    paths += caught.value.image.stats.paths
    while (image := renderer.render(checkpoint=FILE, progress=after(7, cancel))).stats.paths:
        paths += image.stats.paths
    assert same(image, whole) and paths == whole.stats.paths


def test_more_samples_extend_a_finished_render_whatever_its_grading(saved):
    image = gpurt.render(balls(), "cpu", checkpoint=FILE, samples=40, gamma=2.0, exposure=1, aov="depth")
    assert image.stats.paths == 32 * 24 * 16 and same(image, gpurt.render(balls(), "cpu", samples=40))
    fewer = gpurt.render(balls(), "cpu", checkpoint=FILE, samples=2)
    assert fewer.stats.paths == 0 and same(fewer, image)


def test_uniform_and_adaptive_renders_take_up_each_other(saved):
    renderer = gpurt.Renderer(balls(), "cpu")
    reference = renderer.render(samples=2048, seed=9).linear
    errors = [
        np.abs(renderer.render(checkpoint=FILE, **settings).linear - reference).mean()
        for settings in ({}, {"noise": 0.01}, {"samples": 1024})
    ]
    assert errors[0] > 1.3 * errors[1] > 2 * errors[2]


def test_a_checkpoint_moves_between_back_ends_and_pools(saved, two_gpus):
    gpurt.render(balls(), "cuda:1", checkpoint=FILE, samples=30, progress=after(1, cancel))
    image = gpurt.render(balls(), devices="0,cpu", checkpoint=FILE, samples=50)
    assert image.stats.paths == 32 * 24 * 20
    assert np.abs(image.linear - gpurt.render(balls(), "cpu", samples=50).linear).mean() < 1e-3


def test_the_first_pass_is_saved_at_once_and_later_ones_regularly(short_launches, monkeypatch):
    now, states = [0], []
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def look(_):
        now[0] += 0.5
        with np.load(FILE) if FILE.exists() else memoryview(b"") as archive:
            states.append(int(archive["counts0"].sum()) if archive else 0)

    gpurt.render(balls(), "cpu", checkpoint=FILE, progress=look)
    assert states[:4] == [0, 0, 0, 32 * 24 * 4] and 3 <= len(set(states)) < len(states) / 2


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        (balls(CENTERS + np.eye(3) * 1e-9), "another scene"),
        (balls().replace(lights=[]), "another scene"),
        (balls().replace(camera=gpurt.Camera(azimuth=31)), "another camera"),
        (balls(seed=1), "has seed = 0, not 1"),
        (balls(width=33), "has width = 32, not 33"),
        (balls(transparent=True), "has transparent = False, not True"),
    ],
)
def test_another_renders_checkpoint_is_refused_and_untouched(saved, scene, cause):
    with pytest.raises(gpurt.InputError, match=cause):
        gpurt.render(scene, "cpu", checkpoint=FILE)
    assert FILE.read_bytes() == saved


def test_a_changed_data_file_is_noticed_and_a_moved_one_is_not():
    np.save("a.npy", CENTERS)
    gpurt.render(balls("a.npy"), "cpu", checkpoint=FILE)
    Path("a.npy").rename("b.npy")
    assert gpurt.render(balls("b.npy"), "cpu", checkpoint=FILE).stats.paths == 0
    np.save("b.npy", CENTERS[::-1])
    with pytest.raises(gpurt.InputError, match="other data"):
        gpurt.render(balls("b.npy"), "cpu", checkpoint=FILE)
    with pytest.raises(gpurt.InputError, match="one of the scene's inputs"):
        gpurt.render(balls("b.npy"), "cpu", checkpoint="b.npy")


def test_damage_is_refused_or_harmless(saved):
    renderer, rng = gpurt.Renderer(balls(), "cpu"), random.Random(0)
    whole, refused = renderer.render(), 0
    places = [*range(0, 600, 7), *rng.sample(range(len(saved)), 30), *range(len(saved) - 250, len(saved), 5)]
    flipped = [saved[:at] + bytes([saved[at] ^ 1 << rng.randrange(8)]) + saved[at + 1 :] for at in places]
    for damaged in [b"", b"my notes", saved[:-1], saved[: len(saved) // 2], *flipped]:
        FILE.write_bytes(damaged)
        try:
            assert same(renderer.render(checkpoint=FILE), whole)  # a date in the archive, say
        except gpurt.InputError as error:
            refused += "a.checkpoint is damaged" in str(error)
        assert FILE.read_bytes() == damaged
    assert refused > 90


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2, "gpurt": "9.0"}, "has format 2, from gpurt 9.0"),
        ({"counts0": np.full((24, 32), -1, np.int32)}, "impossible values"),
        ({"totals0": np.full((24, 32, 3), np.nan)}, "impossible values"),
        ({"totals0": np.array([print], object)}, "wrong shape or type"),
        ({"films": 10**9}, "damaged"),
    ],
)
def test_well_formed_archives_with_wrong_contents(saved, change, cause):
    rewrite(**change)
    with pytest.raises(gpurt.InputError, match=cause):
        gpurt.render(balls(), "cpu", checkpoint=FILE)


def test_a_checkpoint_with_other_random_numbers_goes_on(saved, caplog):
    rewrite(sequence="another")
    with caplog.at_level(logging.INFO):
        assert gpurt.render(balls(), "cpu", checkpoint=FILE, samples=25).stats.paths == 32 * 24
    assert "other random numbers" in caplog.text


def test_the_stored_checkpoint_of_format_1_still_opens():
    """Never make this file again: users' checkpoints are like it. A matte ball under a white sky shows its albedo."""
    shutil.copy(Path(__file__).with_name("version-1.checkpoint"), FILE)
    scene = gpurt.Scene(
        objects=[gpurt.Spheres(centers=[[0.0, 0, 0]], radii=1.0, material=gpurt.Lambertian(albedo=0.25))],
        environment=gpurt.UniformSky(),
        camera=gpurt.Camera(look_from=(0, 0, 3), look_at=(0, 0, 0), vfov=10),
        settings=gpurt.Settings(width=4, height=3, seed=5, noise=0.01),
    )
    image = gpurt.render(scene, "cpu", checkpoint=FILE, samples=16)  # it has 12, and the earlier film 8
    assert image.stats.paths == 4 * 3 * 4 and np.allclose(image, 0.25, atol=0.01)


@pytest.mark.parametrize(
    ("backend", "path", "cause"),
    [
        ("numpy", FILE, "cuda or cpu"),
        ("cpu", "no/a", "no folder"),
        ("cpu", ".", "folder"),
        ("cpu", os.devnull, "device"),
    ],
)
def test_impossible_checkpoints_are_refused_at_once(backend, path, cause):
    with pytest.raises(gpurt.InputError, match=cause):
        gpurt.render(gpurt.load_scene("shiny-metal"), backend, checkpoint=path, progress=interrupt)
    assert not list(Path().iterdir())


def test_a_full_disk_harms_no_checkpoint_and_no_render_under_way(short_launches, saved, monkeypatch, caplog):
    def fill_up(_=None):
        def write_some(file, array):
            file.write(b"some")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        monkeypatch.setattr(checkpoint_file, "write_npy", write_some)

    whole = gpurt.render(balls(), "cpu", samples=100)
    assert same(gpurt.render(balls(), "cpu", samples=100, checkpoint=FILE, progress=after(30, fill_up)), whole)
    assert "No space left on device; it still holds an earlier state" in caplog.text
    kept = FILE.read_bytes()
    with pytest.raises(gpurt.GpurtError, match=r"cannot write a\.checkpoint: No space"):
        gpurt.render(balls(), "cpu", samples=100, checkpoint=FILE)
    with pytest.raises(gpurt.Interrupted) as caught:
        gpurt.render(balls(), "cpu", samples=100, checkpoint=FILE, progress=interrupt)
    assert caught.value.image is not None and list(Path().iterdir()) == [FILE] and FILE.read_bytes() == kept != saved
    monkeypatch.setattr(checkpoint_file, "write_npy", gpurt.output.formats.write_npy)
    assert same(gpurt.render(balls(), "cpu", samples=100, checkpoint=FILE), whole)


@pytest.mark.parametrize("options", [{"backend": "cuda:1"}, {"devices": [1, 1]}])
def test_a_device_fault_is_explained_and_leaves_the_checkpoint_whole(saved, two_gpus, emulator, options):
    with gpurt.Renderer(balls(), **options) as renderer:
        emulator.gpus[1].fault = 700
        with pytest.raises(gpurt.BackendError, match="failed"):
            renderer.render(checkpoint=FILE, samples=50)
    assert FILE.read_bytes() == saved


@pytest.mark.lean
def test_sigkill_at_random_moments_loses_nothing():
    """The process writes after every launch, so that it is mostly killed while it writes."""
    program = (
        "import gpurt, gpurt.rendering.checkpoint, gpurt.rendering.passes; gpurt.rendering.passes.LAUNCH_SECONDS = 0\n"
        "gpurt.rendering.checkpoint.Checkpoint.is_due = lambda *_: True\n"
        f"gpurt.render(gpurt.load_scene('shiny-metal'), 'cpu', width=200, samples=2**20, checkpoint='{FILE}')"
    )
    renderer, totals = gpurt.Renderer(gpurt.load_scene("shiny-metal"), "cpu"), []
    renderer.render(width=200, samples=1, checkpoint=FILE)
    for delay in np.random.default_rng().uniform(0, 0.03, 4):
        before = FILE.stat().st_mtime_ns
        with start("-c", program) as process:
            while FILE.stat().st_mtime_ns == before and process.poll() is None:
                time.sleep(0.005)
            time.sleep(delay)
            process.kill()
        with np.load(FILE) as archive:
            totals.append(archive["counts0"].sum())
            samples = int(archive["counts0"].max())
    assert (np.diff(totals) > 0).all()
    resumed = renderer.render(width=200, samples=samples, checkpoint=FILE)
    assert resumed.stats.paths == 200 * 112 * samples - totals[-1]
    assert same(resumed, renderer.render(width=200, samples=samples))


def test_the_sequence_names_the_random_numbers():
    """If the sampler's numbers must change, change `SEQUENCE` with them."""
    device, digest = open_device("cpu"), hashlib.sha256()
    view = pack_view(device, Space(), gpurt.Renderer(balls(), "cpu").view(width=5, seed=7))
    for number, first in product(range(-1, 9), (0, 250, 2**20)):
        drawn = probe(device, "draw_numbers", 96, world=pack(device), view=view, number=number, first=first, samples=32)
        digest.update(drawn.tobytes())
    assert (checkpoint.SEQUENCE, digest.hexdigest()[:16]) == ("lattice-1", "49b5019c1d1f8423")


def test_a_second_render_is_refused_the_checkpoint_while_the_first_runs():
    Path("link").symlink_to(FILE)

    def intrude(_):
        with pytest.raises(gpurt.InputError, match="link is in use by another render"):
            gpurt.render(balls(seed=1), "cpu", checkpoint="link")

    gpurt.render(balls(), "cpu", checkpoint=FILE, progress=intrude)
    assert gpurt.render(balls(), "cpu", checkpoint="link").stats.paths == 0
    assert sorted(Path().iterdir()) == [FILE, Path("link")]

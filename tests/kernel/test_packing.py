"""Packing takes the memory that it reserves, serves many parts at once, and keeps nothing stale."""

import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest

import gpurt
from benchmarks.inputs import CASES, hills, spheres
from gpurt.pack.kinds import KINDS

COUNT = 50_000
SMALL = {"width": 24, "height": 16, "samples": 4}


@contextmanager
def host_memory():
    """Gives a function that tells the bytes allocated within the block: now, and at their peak."""
    tracemalloc.start()
    try:
        yield tracemalloc.get_traced_memory
    finally:
        tracemalloc.stop()


@contextmanager
def gpu_memory(cupy):
    """Likewise, from a pool of its own."""
    pool, peak = cupy.cuda.MemoryPool(), 0

    def allocate(size):
        nonlocal peak
        memory = pool.malloc(size)
        peak = max(peak, pool.used_bytes())
        return memory

    with cupy.cuda.using_allocator(allocate):
        yield lambda: (pool.used_bytes(), peak)


def bytes_each(device, scene):
    """What the back end keeps, and its peak."""
    gpurt.Renderer(scene, device.name)
    with gpu_memory(device.xp) if device.name == "cuda" else host_memory() as allocated:
        renderer = gpurt.Renderer(scene, device.name)
        kept, peak = allocated()
    renderer.close()
    return kept / COUNT, peak / COUNT


@pytest.mark.parametrize(
    ("case", "kind"),
    [("spheres", "Sphere"), ("cylinders", "Cylinder"), ("slivers", "Triangle"), ("instances", "Instance")],
)
def test_the_memory_reserved_is_the_memory_needed(any_device, case, kind, monkeypatch):
    monkeypatch.setattr(any_device, "has_room", lambda size: size <= COUNT * KINDS[kind].peak_bytes + 2**18)
    _, peak = bytes_each(any_device, gpurt.Scene(**CASES[case].make(COUNT)))
    assert 0.75 < peak / KINDS[kind].peak_bytes <= 1


def test_pieces_take_no_more_memory_than_was_found_free(any_device, monkeypatch):
    asked = []
    monkeypatch.setattr(any_device, "has_room", lambda size: asked.append(size) or True)
    _, peak = bytes_each(any_device, gpurt.Scene(**CASES["slivers"].make(COUNT // 10)))
    assert 0.5 < peak * COUNT / max(asked) <= 1 and max(asked) > 5 * asked[0]


@pytest.mark.parametrize("layout", ["uniform", "clumps", "halo", "lattice"])
def test_a_coloured_sphere_keeps_at_most_64_bytes(any_device, layout):
    (table,) = spheres(layout, COUNT)["objects"]
    cloud = gpurt.Spheres(**table | {"colors": table["colors"].astype(np.float64)})  # so that the host copies them too
    kept, _ = bytes_each(any_device, gpurt.Scene(objects=[cloud]))
    assert kept <= 64


def test_meshes_that_touch_are_smoothed_apart(kernel_backend):
    """Two halves of a shallow roof: each is flat, unless the other's normal were blended into it."""
    ridge, faces = [[0, -1, 0.2], [0, 1, 0.2]], [[0, 1, 2], [2, 1, 3]]
    halves = [gpurt.Mesh(vertices=[*ridge[::side], [side, -side, 0], [side, side, 0]], faces=faces) for side in (1, -1)]
    scenes = [gpurt.Scene(objects=[half.replace(smooth=smooth) for half in halves]) for smooth in (True, False)]
    smooth, flat = (gpurt.render(scene, kernel_backend, aov="normal", **SMALL).aovs["normal"] for scene in scenes)
    assert float(abs(smooth - flat).max()) < 1e-3 < float(abs(flat).max())


def test_an_update_sees_a_shared_mesh_and_an_image_changed_in_place(kernel_backend):
    pixels, mesh = np.full((2, 2), 0.2), gpurt.Mesh(**hills(50))
    material = gpurt.Lambertian(albedo=gpurt.ImageTexture(pixels=pixels))
    copies = gpurt.Instances(shape=mesh, transforms=[np.eye(4)], material=material)
    scene = gpurt.Scene(objects=[copies], camera=gpurt.Camera(look_from=(0, 2, 2), look_at=(0.5, 0, 0.5)))
    renderer = gpurt.Renderer(scene, kernel_backend)
    for array in (pixels, mesh.vertices):
        before = renderer.render(**SMALL).linear
        array *= 2
        renderer.update({0: copies})
        after = renderer.render(**SMALL).linear
        assert np.abs(after - before).max() > 0.05
        np.testing.assert_allclose(after, gpurt.render(scene, kernel_backend, **SMALL).linear, atol=1e-3)


def test_a_checker_far_from_the_origin_is_the_same(kernel_backend):
    def picture(far):
        center = (far, 0.1, far)
        ball = gpurt.Sphere(center=center, material=gpurt.Lambertian(albedo=gpurt.Checker(size=0.25)))
        scene = gpurt.Scene(objects=[ball], camera=gpurt.Camera(look_from=(far, 1, far + 3), look_at=center))
        return gpurt.render(scene, kernel_backend, **SMALL).linear

    assert np.abs(picture(5_600_000) - picture(0)).mean() < 1e-3


def test_a_lamp_too_bright_for_float32_is_refused(kernel_backend):
    lamp = gpurt.PointLight(position=(0, 1, 0), intensity=1e30)
    with pytest.raises(gpurt.InputError, match="lights: an intensity of 1e"):
        gpurt.Renderer(gpurt.Scene(objects=[gpurt.Sphere(radius=1e-6)], lights=[lamp]), kernel_backend)

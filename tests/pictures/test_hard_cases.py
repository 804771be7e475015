"""Small scenes on which renderers are known to go wrong. Alpha and depth have theirs in `test_layers`."""

import numpy as np
import pytest

import gpurt
from gpurt.scene import (
    Box,
    Camera,
    Cylinders,
    Dielectric,
    GradientSky,
    ImageSky,
    ImageTexture,
    Instances,
    Lambertian,
    Light,
    Mesh,
    Metal,
    Plane,
    PointLight,
    Quad,
    Scene,
    Sphere,
    Spheres,
    Transform,
    Volume,
)
from pictures.estimates import assert_agree, assert_same_picture, estimate
from pictures.stage import (
    GLOW,
    NIGHT,
    OBLIQUE,
    WHITE,
    ball_mesh,
    card,
    card_mesh,
    parallel_camera,
    picture,
    seen_from_front,
    staged,
)

SKY = GradientSky()
FLOOR = Plane(point=(0, -1, 0))
GROUNDS = {
    "sphere": Sphere(center=(0, -1000, 0), radius=1000),
    "huge sphere": Sphere(center=(0, -1e5, 0), radius=1e5),
    "plane": Plane(normal=(0.001, 1, 0.002)),
    "quad": Quad(corner=(-1000, -1, -1000), u=(2000, 1, 0), v=(0, 1, 2000)),
    "mesh": card_mesh(transform=Transform(scale=1000, rotate=(90.01, 30, 0))),
}


@pytest.mark.parametrize("name", GROUNDS)
def test_no_acne_on_a_vast_ground_at_a_grazing_view(name, backend):
    camera = Camera(look_from=(13, 2, 3), look_at=(0, 0, 0), vfov=7)
    assert_agree(estimate(staged(GROUNDS[name], camera=camera), backend), 0.5, power=0.002)


@pytest.mark.parametrize("distance", [1000, 100_000])
def test_a_sphere_from_far_away_is_round_and_clean(distance, backend):
    look_from = np.array([2, 3, 6]) / 7 * distance
    camera = Camera(look_from=look_from, look_at=(0, 0, 0), vfov=np.degrees(2 * np.arctan(1.25 / distance)))
    stack = estimate(staged(Sphere(), camera=camera, samples=128), backend)  # so that no sliver of a pixel is missed
    expected = seen_from_front(lambda x, y: np.where(np.hypot(x, y) < 0.8, 0.5, 1))
    assert_agree(stack[:, 4:12, 4:12], 0.5)
    assert_agree(stack, expected, atol=0.004 if distance == 1000 else 0.03)  # float32 directions are 0.006 apart there


def still_life(scale=1.0, offset=(0, 0, 0), every_feature=False):
    def at(*point):
        return np.array(point) * scale + offset

    rng = np.random.default_rng(0)
    ball = ball_mesh(12)
    objects = [
        Plane(point=at(0, -0.6, 0)),
        Sphere(center=at(-0.8, 0, 0), radius=0.5 * scale, material=Dielectric()),
        Spheres(centers=at(*rng.uniform(-1, 1, (20, 3))), radii=0.12 * scale, colors=rng.random((20, 3))),
        Box(min=at(0.4, -0.5, -0.4), max=at(1, 0.3, 0.2), material=Metal(fuzz=0.2)),
        Mesh(vertices=at(*ball.vertices * 0.4 + (0, 0, 1)), faces=ball.faces, smooth=False),
        Quad(corner=at(-1, 1.3, -1), u=(2 * scale, 0, 0), v=(0, 0, scale), material=Light(radiance=3)),
    ]
    lights = []
    if every_feature:
        placed = Transform(scale=0.3 * scale, rotate=(10, 20, 30), translate=at(0.8, -0.3, 1))
        objects += [
            Cylinders(starts=[at(-1, -0.4, 1)], ends=[at(-0.3, 0.6, 0.6)], radii=0.1 * scale),
            Instances(shape=ball.replace(smooth=True), transforms=[placed.as_matrix()]),
            Volume(shape=Sphere(center=at(0, 0.5, 0), radius=0.7 * scale), density=1 / scale, albedo=0.7),
            Sphere(center=at(-1, 0.8, 0), radius=0.2 * scale, motion=(scale, 0, 0), material=GLOW),
        ]
        lights = [PointLight(position=at(0, 2, 2), intensity=4 * scale**2)]
    camera = Camera(look_from=at(1.5, 2, 4), look_at=at(0, 0, 0), aperture=0.1 * scale)
    return staged(*objects, camera=camera, sky=SKY, lights=lights, max_depth=10, samples=48)


PLACEMENTS = {"tiny": (1e-6, (0, 0, 0)), "vast": (1e6, (0, 0, 0)), "surveyed": (0.05, (400_000, 5_600_000, 300))}


@pytest.mark.parametrize("name", PLACEMENTS)
def test_scale_and_place_do_not_change_the_picture(name, backend):
    assert_same_picture(still_life(*PLACEMENTS[name]), still_life(), backend)


@pytest.mark.parametrize("name", PLACEMENTS)
def test_scale_and_place_do_not_change_lamps_volumes_instances_or_motion(name, kernel_backend):
    assert_same_picture(still_life(*PLACEMENTS[name], True), still_life(every_feature=True), kernel_backend)


def test_no_sample_among_millions_is_lost_when_the_random_vector_cancels_the_normal(kernel_backend):
    """The oracle's turn is in `test_oracle`, where its random numbers can be chosen."""
    np.testing.assert_allclose(picture(staged(card(), size=256, samples=64), kernel_backend), 0.5, rtol=1e-5)


@pytest.mark.parametrize("bystanders", [0, 100])
def test_hollow_glass_is_glass_around_air(bystanders, backend):
    behind = Spheres(centers=np.random.default_rng(0).normal((0, 0, -4), 1, (bystanders, 3)), radii=0.3)

    def around(inner):
        shell = Sphere(radius=0.5, material=Dielectric())
        return staged(shell, inner, behind, camera=parallel_camera(span=1), sky=SKY, size=8, samples=128)

    inside_out, air = Sphere(radius=-0.4, material=Dielectric()), Sphere(radius=0.4, material=Dielectric(ior=1 / 1.5))
    assert_same_picture(around(inside_out), around(air), backend)
    solid = picture(around(inside_out.replace(radius=0.4)), backend)
    assert np.abs(picture(around(inside_out), backend) - solid).max() > 0.1


@pytest.mark.parametrize("height", [5, -5])
def test_looking_straight_down_or_up(height, backend):
    image = picture(staged(Sphere(), camera=Camera(look_from=(0, height, 0), look_at=(0, 0, 0))), backend)
    assert image[6:10, 6:10].mean() == pytest.approx(0.5, abs=0.01)
    assert image[0, 0] == pytest.approx(1)


@pytest.mark.parametrize("copies", [1, 40])
@pytest.mark.parametrize("axis", range(3))
def test_rays_along_an_axis_hit_triangles_whose_box_is_flat(axis, copies, backend):
    triangles = np.array([(0, -3, -3), (0, 6, -3), (0, -3, 6)]) + np.arange(copies)[:, None, None] * (0, 10, 0)
    vertices = np.roll(triangles.reshape(-1, 3), axis, axis=1)
    mesh = Mesh(vertices=vertices, faces=np.arange(3 * copies).reshape(-1, 3), material=GLOW)
    scene = staged(mesh, camera=parallel_camera(np.roll((5, 0, 0), axis)), sky=NIGHT, size=8)
    np.testing.assert_allclose(picture(scene, backend), 1, rtol=1e-5)


def test_65536_identical_spheres_look_like_one(backend):
    crowd = staged(Spheres(centers=np.zeros((65_536, 3)), radii=1), camera=parallel_camera(span=1), size=4, samples=2)
    np.testing.assert_allclose(picture(crowd, backend), 0.5, rtol=1e-5)


@pytest.mark.parametrize("material", [Lambertian(), Metal(), Dielectric()], ids=lambda material: material.type)
def test_identical_spheres_of_any_material_look_like_one(material, backend):
    def pile(count):
        return staged(
            FLOOR,
            Spheres(centers=np.zeros((count, 3)), radii=0.9, material=material),
            camera=OBLIQUE,
            sky=SKY,
            size=8,
            samples=64,
        )

    assert_same_picture(pile(20), pile(1), backend)


def with_zero_area_faces(mesh):
    """Adds a point, a doubled vertex, and three vertices in a line."""
    count = len(mesh.vertices)
    vertices = np.vstack([mesh.vertices, [(0, 0, 0), (0.25, 0, 0), (0.5, 0, 0)]])
    faces = np.vstack([[(0, 0, 0), (1, 1, 2), (count, count + 1, count + 2)], mesh.faces, [(3, 4, 3)]])
    return mesh.replace(vertices=vertices, faces=faces)


def doubled(mesh):
    return mesh.replace(faces=np.vstack([mesh.faces, mesh.faces]))


def doubled_back_to_back(mesh):
    return mesh.replace(faces=np.vstack([mesh.faces, mesh.faces[:, ::-1]]))


def assert_unchanged_by(change, mesh, backend):
    scenes = (staged(FLOOR, shape, camera=OBLIQUE, sky=SKY, size=8, samples=64) for shape in (change(mesh), mesh))
    assert_same_picture(*scenes, backend)


@pytest.mark.parametrize("change", [with_zero_area_faces, doubled])
@pytest.mark.parametrize(
    "material", [Lambertian(), Dielectric(), Light(radiance=3)], ids=lambda material: material.type
)
def test_zero_area_and_doubled_faces_change_nothing(change, material, backend):
    assert_unchanged_by(change, ball_mesh(12, smooth=False, material=material), backend)


@pytest.mark.parametrize("change", [with_zero_area_faces, doubled, doubled_back_to_back])
@pytest.mark.parametrize("smooth", [True, None])
def test_zero_area_and_doubled_faces_do_not_change_smooth_shading(change, smooth, kernel_backend):
    assert_unchanged_by(change, ball_mesh(150, smooth=smooth, material=Metal()), kernel_backend)


def assert_no_light_leaks_into(shell, backend, samples):
    """White walls, so that paths go on for all their depth."""
    camera = Camera(look_from=(0.01, 0.02, 0.03), look_at=(1, 0.3, 0.2), vfov=120)
    assert picture(staged(shell, camera=camera, size=32, samples=samples, max_depth=20), backend).max() == 0


SHELLS = {
    "mesh": ball_mesh(60, smooth=False, material=WHITE, transform=Transform(rotate=(10, 20, 30))),
    "box": Box(material=WHITE, transform=Transform(rotate=(10, 20, 30))),
    "upright box": Box(material=WHITE),
    "sphere": Sphere(material=WHITE),
}
KERNEL_SHELLS = {
    "fine smooth mesh": ball_mesh(5000, smooth=True, material=WHITE),
    "coarse smooth mesh": ball_mesh(20, smooth=True, material=WHITE),
    "instance": Instances(
        shape=ball_mesh(500), transforms=[Transform(scale=(1, 2, -3), rotate=(1, 2, 3)).as_matrix()], material=WHITE
    ),
    "cylinder": Cylinders(starts=[(-1, -1, 0)], ends=[(1, 1, 0.5)], radii=0.7, material=WHITE),
}


@pytest.mark.parametrize("name", SHELLS)
def test_a_closed_shape_has_no_cracks(name, backend):
    assert_no_light_leaks_into(SHELLS[name], backend, samples=4 if backend == "numpy" else 128)


@pytest.mark.parametrize("name", KERNEL_SHELLS)
def test_smooth_meshes_instances_and_cylinders_have_no_cracks(name, kernel_backend):
    assert_no_light_leaks_into(KERNEL_SHELLS[name], kernel_backend, samples=128)


def test_rays_aimed_at_vertices_do_not_slip_through(backend):
    mesh = ball_mesh(30, smooth=False, material=Light(radiance=0))
    renderer = gpurt.Renderer(staged(mesh, size=8), backend=backend)
    for vertex in mesh.vertices:
        camera = Camera(look_from=(0.1, 0.2, 0.3), look_at=vertex, vfov=2e-5)
        assert renderer.render(camera=camera).linear.max() == 0


@pytest.mark.parametrize("radius", [10, -10])
def test_a_ball_inside_a_glowing_sphere_shows_albedo_times_radiance(radius, backend):
    lamp = Sphere(radius=radius, material=Light(radiance=(1, 2, 4)))
    scene = staged(Sphere(), lamp, camera=parallel_camera(span=1.2), sky=NIGHT, size=8, samples=128)
    assert_agree(estimate(scene, backend), (0.5, 1, 2))


def test_128_as_a_vertex_colour_is_srgb(backend):
    scene = staged(card_mesh(colors=np.full((4, 3), 128, np.uint8)))
    assert_agree(estimate(scene, backend), 0.21586)


def test_128_as_a_texture_is_srgb(kernel_backend):
    scene = staged(card(Lambertian(albedo=ImageTexture(pixels=np.full((2, 2, 3), 128, np.uint8)))))
    assert_agree(estimate(scene, kernel_backend), 0.21586)


def test_a_sun_past_float16_makes_no_infinity_and_no_fireflies(kernel_backend):
    sky = np.full((128, 256, 3), 0.5, np.float32)
    sky[32, 100] = 222_208
    edges = np.linspace(0, np.pi, 129)
    irradiance = 0.5 * np.pi + 222_207.5 * np.pi / 256 * (np.sin(edges[33]) ** 2 - np.sin(edges[32]) ** 2)
    stack = estimate(staged(Plane(), camera=parallel_camera((0, 5, 0)), sky=ImageSky(pixels=sky)), kernel_backend)
    assert_agree(stack, 0.5 * irradiance / np.pi, rtol=0.002)
    assert stack.max() < 2 * stack.mean()


def test_nothing_to_frame_shows_the_sky(backend):
    image = picture(Scene(objects=[]), backend, width=8, height=8, samples=4)
    assert image[..., 2] == pytest.approx(1)
    assert 0.5 < image[0, 0, 0] < image[-1, 0, 0] < 1

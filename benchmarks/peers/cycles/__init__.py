"""Cycles, through Blender's `bpy` module. The scene keeps y up; only the sky's directions are turned."""

import math
import tempfile

import bpy
import numpy as np

from benchmarks.measure import Stopwatch
from benchmarks.peers.cycles.blender import assign, link
from benchmarks.peers.cycles.shading import add_portal, add_sky
from benchmarks.peers.cycles.shapes import add_curves, add_instances, add_spheres, make_mesh
from benchmarks.plain import Lens, Options, PlainScene

NAME = f"Cycles {bpy.app.version_string}"


def render(scene: PlainScene, options: Options, seed: int, stopwatch: Stopwatch) -> tuple[np.ndarray, int]:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    _configure(scene, options, seed)
    with stopwatch():
        _camera(scene.lens)
        add_sky(scene, options)
        for portal in scene.portals:
            add_portal(*portal)
        for mesh in scene.meshes:
            link(make_mesh(mesh))
        for copies in scene.copies:
            add_instances(copies)
        for rods in scene.rods:
            add_curves(rods)
        for balls in scene.balls:
            add_spheres(balls, options)
        bpy.ops.render.render()
    with tempfile.TemporaryDirectory() as folder:  # Python can reach the pixels only through a file
        bpy.data.images["Render Result"].save_render(f"{folder}/picture.exr")
        pixels = np.empty((scene.height, scene.width, 4), np.float32)
        bpy.data.images.load(f"{folder}/picture.exr").pixels.foreach_get(pixels.ravel())
    return pixels[::-1, :, :3], scene.samples


def _configure(scene: PlainScene, options: Options, seed: int) -> None:
    output, cycles, bounces = bpy.context.scene.render, bpy.context.scene.cycles, scene.max_depth - 2
    assign(output, engine="CYCLES", resolution_x=scene.width, resolution_y=scene.height, use_compositing=False)
    assign(output.image_settings, file_format="OPEN_EXR", color_depth="32", exr_codec="NONE")
    assign(cycles, samples=scene.samples, seed=seed, pixel_filter_type="BOX", use_denoising=False)
    assign(cycles, use_adaptive_sampling=False, sample_clamp_indirect=0, blur_glossy=0, light_sampling_threshold=0)
    assign(cycles, max_bounces=bounces, diffuse_bounces=bounces, glossy_bounces=bounces, transmission_bounces=bounces)
    assign(cycles, sampling_pattern=options["pattern"], use_light_tree=options["light_tree"])
    assign(cycles, min_light_bounces=options["min_bounces"], use_guiding=options["guiding"])
    cycles.debug_use_spatial_splits = options["spatial_splits"]
    bpy.context.scene.cycles_curves.shape = options["curves"]


def _camera(lens: Lens) -> None:
    camera = assign(bpy.data.cameras.new("camera"), sensor_fit="VERTICAL", clip_start=1e-3, clip_end=1e5)
    camera.lens = camera.sensor_height / 2 / math.tan(math.radians(lens.vfov) / 2)
    if lens.radius:
        assign(camera.dof, use_dof=True, focus_distance=lens.focus, aperture_fstop=camera.lens / 2000 / lens.radius)
    columns = np.eye(4)
    columns[:3, :3], columns[3, :3] = lens.axes * [[1], [1], [-1]], lens.origin
    bpy.context.scene.camera = assign(link(camera), matrix_world=columns.tolist())

"""The sky, its portals, and materials."""

import math
from typing import Any

import bpy
import numpy as np

from benchmarks.peers.cycles.blender import add_node, assign, link
from benchmarks.plain import Options, PlainScene, Surface


def add_sky(scene: PlainScene, options: Options) -> None:
    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    size = options["sky_map_size"]
    assign(world.cycles, sampling_method="MANUAL" if size else "NONE", sample_map_resolution=size)
    tree = world.node_tree
    direction = add_node(tree, "TexCoord").outputs["Generated"]
    if scene.sky_map is None:
        upness = add_node(tree, "SeparateXYZ", {0: direction}).outputs["Y"]
        slope, middle = (scene.gradient[1] - scene.gradient[0]) / 2, scene.gradient.mean(axis=0)
        color = add_node(tree, "VectorMath", {0: upness, 1: slope, 2: middle}, operation="MULTIPLY_ADD")
    else:
        image = _image(scene.sky_map[::-1], is_linear=True)
        turned = add_node(tree, "Mapping", {0: direction, "Rotation": (math.pi / 2, 0, -math.pi / 2)})
        color = add_node(tree, "TexEnvironment", {0: turned.outputs[0]}, image=image)
    tree.links.new(color.outputs[0], tree.nodes["Background"].inputs["Color"])


def add_portal(corner: np.ndarray, u: np.ndarray, v: np.ndarray) -> None:
    """Cycles then aims its samples of the sky through this rectangle. An area lamp faces its own -z."""
    lamp = assign(bpy.data.lights.new("portal", "AREA"), size=1)
    lamp.cycles.is_portal = True
    columns, outwards = np.eye(4), np.cross(v, u)
    columns[:, :3] = v, u, outwards / np.linalg.norm(outwards), corner + (u + v) / 2
    link(lamp).matrix_world = columns.tolist()


def make_material(surface: Surface, painted: bool = False, front_only: bool = True) -> Any:
    if surface.fuzz:
        raise ValueError("Cycles has no fuzzy metal")
    material = bpy.data.materials.new(surface.kind)
    material.cycles.use_bump_map_correction = False  # it darkens smooth meshes
    tree = material.node_tree
    tree.nodes.clear()
    color = add_node(tree, "Attribute", attribute_name="tint").outputs["Color"] if painted else (*surface.color, 1)
    if surface.image is not None:
        uv = add_node(tree, "Attribute", attribute_name="image_place").outputs["Vector"]
        image = _image(surface.image / np.float32(255), is_linear=False)
        color = add_node(tree, "TexImage", {0: uv}, image=image).outputs["Color"]
    shaders: dict[str, tuple[str, dict[str | int, float]]] = {
        "lambertian": ("BsdfDiffuse", {}),
        "metal": ("BsdfAnisotropic", {"Roughness": 0}),
        "dielectric": ("BsdfGlass", {"Roughness": 0, "IOR": surface.ior}),
        "light": ("Emission", {}),
    }
    kind, inputs = shaders[surface.kind]
    shader = add_node(tree, kind, {"Color": color, **inputs})
    if surface.kind == "light" and front_only:
        material.cycles.emission_sampling = "FRONT"
        shader = add_node(
            tree, "MixShader", {0: add_node(tree, "NewGeometry").outputs["Backfacing"], 1: shader.outputs[0]}
        )
    add_node(tree, "OutputMaterial", {"Surface": shader.outputs[0]})
    return material


def _image(pixels: np.ndarray, is_linear: bool) -> Any:
    """From RGB of 0 to 1 or more, bottom row first. One that is not linear is kept as sRGB bytes."""
    image = bpy.data.images.new("image", *pixels.shape[1::-1], float_buffer=is_linear)
    image.pixels.foreach_set(np.pad(pixels, [(0, 0), (0, 0), (0, 1)], constant_values=1).ravel())
    return image

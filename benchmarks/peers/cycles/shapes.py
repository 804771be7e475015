"""Meshes, instances, curves and spheres."""

import math
from collections.abc import Callable
from typing import Any

import bpy

# isort: split
import bmesh  # exists once bpy is loaded
import numpy as np

from benchmarks.peers.cycles.blender import assign, link
from benchmarks.peers.cycles.shading import make_material
from benchmarks.plain import Balls, Copies, Options, Rods, Surface, Triangles


def make_mesh(*pieces: Triangles) -> Any:
    """One mesh with a material for each piece. Several pieces must all be flat-shaded and without images."""
    firsts = np.cumsum([0, *(len(piece.vertices) for piece in pieces[:-1])]).tolist()
    mesh = _points(np.concatenate([piece.vertices for piece in pieces]))
    faces = np.concatenate([piece.faces + first for piece, first in zip(pieces, firsts, strict=True)])
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    mesh.attributes[".corner_vert"].data.foreach_set("value", faces.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, 3, dtype=np.int32))
    for piece in pieces:
        mesh.materials.append(make_material(piece.surface))
    if len(pieces) > 1:
        owners = np.repeat(np.arange(len(pieces), dtype=np.int32), [len(piece.faces) for piece in pieces])
        mesh.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", owners)
    if pieces[0].normals is None:
        mesh.shade_flat()
    _add_vectors(mesh, "custom_normal", pieces[0].normals)
    _add_vectors(mesh, "image_place", pieces[0].uvs)
    return mesh


def add_instances(copies: Copies) -> None:
    """Objects that share a mesh. Joining the meshes where that can be done leaves fewer objects to overlap."""
    can_join = all(mesh.normals is None and mesh.uvs is None for mesh in copies.meshes)
    for mesh in [make_mesh(*copies.meshes)] if can_join else map(make_mesh, copies.meshes):
        for matrix in copies.transforms:
            link(mesh).matrix_world = matrix.T.tolist()


def add_curves(rods: Rods) -> None:
    curves, points = bpy.data.hair_curves.new("curves"), rods.control_points([0, 1])
    curves.add_curves([2] * len(points))
    curves.attributes["position"].data.foreach_set("vector", points[..., :3].ravel())
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", points[..., 3].ravel())
    _add_vectors(curves, "tint", rods.colors, "CURVE")
    curves.materials.append(make_material(rods.surface, painted=rods.colors is not None))
    link(curves)


def add_spheres(balls: Balls, options: Options) -> None:
    """A point cloud, except that no ray can hit one from inside, and no light sample aims at one."""
    glow = options["glow"] if balls.surface.kind == "light" else None
    if balls.surface.kind == "dielectric":
        _copies(balls, lambda radius: _icosphere(balls.surface, radius, subdivisions=5))
    elif glow == "meshes":
        _copies(balls, lambda radius: _icosphere(balls.surface, radius, subdivisions=2))
    elif glow == "lamps":
        _copies(balls, lambda radius: _lamp(balls.surface, radius))
        assign(_point_cloud(balls), visible_diffuse=False, visible_shadow=False)
    else:
        _point_cloud(balls)


def _points(vertices: np.ndarray) -> Any:
    mesh = bpy.data.meshes.new("mesh")
    mesh.vertices.add(len(vertices))
    mesh.attributes["position"].data.foreach_set("vector", vertices.ravel())
    return mesh


def _add_vectors(shape: Any, name: str, vectors: np.ndarray | None, domain: str = "POINT") -> None:
    if vectors is not None:
        kind = "FLOAT_VECTOR" if vectors.shape[1] == 3 else "FLOAT2"
        shape.attributes.new(name, kind, domain).data.foreach_set("vector", vectors.ravel())


def _point_cloud(balls: Balls) -> Any:
    points = _points(balls.centers)
    points.materials.append(make_material(balls.surface, painted=balls.colors is not None, front_only=False))
    points.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", balls.radii)
    _add_vectors(points, "tint", balls.colors)
    item = bpy.context.view_layer.objects.active = link(points)
    item.select_set(True)
    bpy.ops.object.convert(target="POINTCLOUD")
    item.select_set(False)
    return item


def _copies(balls: Balls, make: Callable[[float], Any]) -> None:
    """For each radius, one object that is instanced at the vertices of a mesh."""
    for radius in np.unique(balls.radii).tolist():
        places = assign(link(_points(balls.centers[balls.radii == radius])), instance_type="VERTS")
        link(make(radius)).parent = places


def _icosphere(surface: Surface, radius: float, subdivisions: int) -> Any:
    """A smooth-shaded mesh with the area of the sphere."""
    solid, mesh = bmesh.new(), bpy.data.meshes.new("sphere")
    bmesh.ops.create_icosphere(solid, subdivisions=subdivisions, radius=1)
    scale = radius * math.sqrt(4 * math.pi / sum(face.calc_area() for face in solid.faces))
    bmesh.ops.scale(solid, vec=[scale] * 3, verts=solid.verts)
    solid.to_mesh(mesh)
    mesh.shade_smooth()
    mesh.materials.append(make_material(surface))
    return mesh


def _lamp(surface: Surface, radius: float) -> Any:
    """A round lamp, whose radiance is its power / (2 pi r)^2. With MIS, every ray would test every lamp."""
    lamp = assign(bpy.data.lights.new("lamp", "POINT"), color=surface.color, use_soft_falloff=False)
    lamp.cycles.use_multiple_importance_sampling = False
    return assign(lamp, energy=(math.tau * radius) ** 2, shadow_soft_size=radius)

"""Shorthands for `bpy`."""

from typing import Any

import bpy


def assign(target: Any, **values: Any) -> Any:
    for key, value in values.items():
        setattr(target, key, value)
    return target


def link(data: Any) -> Any:
    item = bpy.data.objects.new(data.name, data)
    bpy.context.scene.collection.objects.link(item)
    return item


def add_node(tree: Any, kind: str, inputs: dict[str | int, Any] | None = None, **properties: Any) -> Any:
    """A shader node whose inputs are values, or other nodes' outputs."""
    node = assign(tree.nodes.new(f"ShaderNode{kind}"), **properties)
    for key, value in (inputs or {}).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, node.inputs[key])
        else:
            node.inputs[key].default_value = value
    return node

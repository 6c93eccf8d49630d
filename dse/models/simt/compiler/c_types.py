"""The C types in the IR's debug information."""

import math
from dataclasses import replace

from dse.models.simt.compiler.program import Member, Type
from dse.models.simt.ir.module import Ir

_OPAQUE = Type("void", "opaque", 0)


def c_type(ir: Ir, reference: str | None, *, follow: bool = True) -> Type:
    """The C type that a node describes. A pointer behind another does not tell its target."""
    node = ir.node(reference)
    tag, base = node.get("tag", "").removeprefix("DW_TAG_"), node.get("baseType")
    name, size = node.get("name", ""), int(node.get("size", 0)) // 8
    if encoding := node.get("encoding"):
        if encoding.endswith(("float", "boolean")):
            return Type(name, "float" if encoding.endswith("float") else "bool", size)
        return Type(name, "unsigned" if "unsigned" in encoding else "int", size)
    if tag in ("pointer_type", "reference_type"):
        element = c_type(ir, base, follow=False) if follow else _OPAQUE
        return Type(f"{element.name} *", "pointer", ir.pointer_size, element)
    if tag == "array_type":
        element = c_type(ir, base, follow=follow)
        ranges = [ir.node(item).get("count", "0") for item in ir.items(node["elements"])]
        count = math.prod(int(n) if n.isdigit() else 0 for n in ranges)
        return Type(f"{element.name}[{count}]", "array", size, element, count)
    if tag in ("structure_type", "class_type", "union_type"):
        struct = tag != "union_type" and _struct(ir, node, name, size, follow=follow)
        return struct or Type(name, "opaque", size)
    if base:  # a qualifier, a typedef or an enumeration
        inner = c_type(ir, base, follow=follow)
        return replace(inner, name=name or inner.name)
    return Type(name, "int", size) if tag == "enumeration_type" else _OPAQUE


def _struct(ir: Ir, node: dict[str, str], name: str, size: int, *, follow: bool) -> Type | None:
    members = []
    for item in map(ir.node, ir.items(node.get("elements"))):
        if "BitField" in item.get("flags", ""):
            return None
        offset = int(item.get("offset", 0)) // 8
        if item.get("tag") == "DW_TAG_inheritance":
            parent = c_type(ir, item["baseType"], follow=follow)
            members += [replace(member, offset=member.offset + offset) for member in parent.members]
        elif item.get("tag") == "DW_TAG_member" and "Static" not in item.get("flags", ""):
            kind = c_type(ir, item["baseType"], follow=follow)
            members.append(Member(item.get("name", ""), offset, kind))
    return Type(name, "struct", size, members=tuple(members))

"""A figure's SVG paths and styles, as TikZ. The picture's y runs downwards, as SVG's does."""

import re

from fontTools.pens.recordingPen import RecordingPen
from fontTools.svgLib.path import parse_path

_SEGMENTS = {
    "moveTo": " {}",
    "lineTo": "--{}",
    "curveTo": "..controls{}and{}..{}",
    "closePath": "--cycle",
    "endPath": "",
}


def path_tikz(path: str) -> str:
    pen = RecordingPen()
    parse_path(path, pen)  # It turns arcs into curves.
    segments = (
        _SEGMENTS[kind].format(*(f"({x:.1f},{y:.1f})" for x, y in points)) for kind, points in pen.value
    )
    return "".join(segments).strip()


def colour_tikz(colour: str) -> str:
    digits = colour[1:] if len(colour) == 7 else "".join(digit * 2 for digit in colour[1:])
    return "{{rgb,255:red,{};green,{};blue,{}}}".format(*bytes.fromhex(digits))


def style_tikz(attributes: str) -> str:
    options = ["line width=1pt"]
    for name, value in re.findall(r'([\w-]+)="([^"]*)"', attributes):
        match name:
            case "stroke" | "fill" if value != "none":
                options.append(f"{'draw' if name == 'stroke' else name}={colour_tikz(value)}")
            case "stroke-width":
                options.append(f"line width={value}pt")
            case "stroke-dasharray":
                options.append("dash pattern=on {}pt off {}pt".format(*value.split()))
            case "stroke-linejoin":
                options.append(f"line join={value}")
    return ", ".join(options)

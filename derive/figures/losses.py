"""The network, coloured by the share of a class that lost marks at each place."""

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import replace

from derive.equations.network import Network
from derive.equations.variable import Variable
from derive.figures.drawing import Box, Drawing, Shape, length
from derive.figures.places import Places
from derive.figures.stack import box_name
from derive.maths.tree import word

SHADES = (10, 25, 50, 100)  # percent: the most that each stands for
KEY_HEIGHT = 22
LEAST_WIDTH = 230  # A screen would enlarge a narrower panel.


def shaded(
    outline: list[Drawing], network: Network, losers: Mapping[Variable, Set[int]], students: int
) -> list[Drawing]:
    """`losers` has the students who lost each quantity. Each counts once at a place."""
    names = {shape.name for panel in outline for shape in panel.shapes}
    places, at = Places(network, names), defaultdict[str, set[int]](set)
    for quantity, those in losers.items():
        for name in _places_of(quantity, places, network):
            at[name] |= those

    def coloured(shape: Shape) -> Shape:
        if not at[shape.name]:
            return shape._replace(style="given") if shape.style == "unit" else shape
        shade = next(n for n, most in enumerate(SHADES, 1) if 100 * len(at[shape.name]) <= most * students)
        return shape._replace(style=f"lost{shade}_edge" if shape.style == "edge" else f"lost{shade}")

    def darkness(shape: Shape) -> tuple[bool, str]:
        return shape.style.startswith("lost"), shape.style

    # Darker shapes lie on top.
    return [
        replace(
            one, shapes=sorted(map(coloured, one.shapes), key=darkness), width=max(one.width, LEAST_WIDTH)
        )
        for one in outline
    ]


def _places_of(quantity: Variable, places: Places, network: Network) -> list[str]:
    """A graph's array, a unit or an edge; or else a layer's box. The loss is at the last layer."""
    subject = quantity.of[:2][-1] if quantity.of else quantity
    if network.config.formulas:
        return [subject.whole._replace(step=0).id]
    layer = 0 if subject.role == "x" else subject.layer or len(network.layers)
    return places.of(quantity) or [box_name(layer)]


def colour_key() -> Drawing:
    key, y = Drawing(2, KEY_HEIGHT), KEY_HEIGHT / 2
    for number, most in enumerate(SHADES, 1):
        text = word(f"≤ {most}%" if most < 100 else f"> {SHADES[-2]}%")
        key.box(Box(key.width, y - 5, key.width + 16, y + 5), f"lost{number}")
        key.label(key.width + 20, y, text, at=0)
        key.width += 34 + length(text)
    return key

"""Mathematics as HTML. WeasyPrint's time follows the number of elements, so there are as few as will do."""

from collections.abc import Callable
from html import escape

from derive.equations.variable import Variable
from derive.maths.tree import Brackets, Fraction, Matrix, Node, Root, Row, Scripts, Value, is_tall
from derive.typeset.glyphs import stretches
from derive.typeset.measure import LEAN, width

STEPS = 20  # to the em: the style sheet has a class for each

Link = Callable[[Variable, str], str]  # from a quantity and the HTML of its number


def math_html(row: Row, link: Link | None = None, spaced: bool = True) -> str:
    pieces = stretches(row, spaced)
    return "".join(
        escape(piece) if isinstance(piece, str) else _node(piece, link, spaced) for piece in pieces
    )


def _node(node: Node, link: Link | None, spaced: bool) -> str:
    def html(row: Row) -> str:
        return math_html(row, link, spaced)

    match node:
        case Value(variable, inside):
            return link(variable, html(inside)) if link else html(inside)
        case Scripts(base, above, below):
            return html((base,)) + _scripts(above, below, link)
        case Fraction(top, bottom, small):
            kind = "frac small" if small else f"frac w{round(STEPS * (width((node,), spaced) - 0.2))}"
            return f'<span class="{kind}">{html(top)}<span class="under">{html(bottom)}</span></span>'
        case Root(inside) if is_tall(inside):  # The bar would run through the numerator.
            return "√" + html((Brackets("(", inside, ")"),))
        case Root(inside):
            return f'√<span class="root">{html(inside)}</span>'
        case Brackets(opening, inside, closing):
            bracket = '<span class="tall">{}</span>' if node.tall else "{}"
            return bracket.format(opening) + html(inside) + bracket.format(closing)
        case Matrix():
            columns = ("\n".join(map(html, column)) for column in node.columns)
            cells = "".join(f'<span class="column">{column}</span>' for column in columns)
            left, right = (f'<span class="{side} r{len(node.rows)}"></span>' for side in ("left", "right"))
            return f'<span class="m">{left}{cells}{right}</span>'
    raise TypeError(node)


def _scripts(above: Row, below: Row, link: Link | None) -> str:
    """Stacked by setting the wider one second, and stepping it back over the narrower."""
    raised, lowered = math_html(above, link, spaced=False), math_html(below, link, spaced=False)
    if not (above and below):
        return f"<sup>{raised}</sup>" if above else f"<sub>{lowered}</sub>"
    over, under = width(above, False) + LEAN, width(below, False)
    if over <= under:
        return f'<sup>{raised}</sup><sub class="b{round(over * STEPS)}">{lowered}</sub>'
    return f'<sub>{lowered}</sub><sup class="b{round(under * STEPS)}">{raised}</sup>'

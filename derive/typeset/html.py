"""Mathematics as HTML. WeasyPrint's time follows the number of elements, so there are as few as will do."""

from functools import lru_cache
from html import escape

from derive.typeset.links import marked
from derive.typeset.measure import LEAN, row_width
from derive.typeset.tex import Fraction, Link, Matrix, Root, Row, Scripts, Tall, parse

STEPS = 20  # to the em: the style sheet has a class for each


def math_html(tex: str) -> str:
    return _html(parse(tex))


@lru_cache(maxsize=16384)
def _html(row: Row) -> str:
    pieces = []
    for node in row:
        match node:
            case str():
                pieces.append(escape(node))
            case Scripts(above, below):
                pieces.append(_scripts(above, below))
            case Fraction(top, bottom, small):
                kind = "frac small" if small else f"frac w{round(STEPS * (row_width((node,)) - 0.2))}"
                pieces.append(
                    f'<span class="{kind}">{_html(top)}<span class="under">{_html(bottom)}</span></span>'
                )
            case Root(inside) if any(isinstance(part, Fraction) and not part.small for part in inside):
                # The bar would run through the numerator.
                pieces.append("√" + _html((Tall("("), *inside, Tall(")"))))
            case Root(inside):
                pieces.append(f'√<span class="root">{_html(inside)}</span>')
            case Link(name, inside):
                pieces.append(marked(_html(inside), name))
            case Tall(bracket):
                pieces.append(f'<span class="tall">{bracket}</span>')
            case Matrix(rows):
                columns = ("\n".join(map(_html, column)) for column in zip(*rows, strict=True))
                cells = "".join(f'<span class="column">{column}</span>' for column in columns)
                left, right = (f'<span class="{side} r{len(rows)}"></span>' for side in ("left", "right"))
                pieces.append(f'<span class="m">{left}{cells}{right}</span>')
    return "".join(pieces)


def _scripts(above: Row, below: Row) -> str:
    """Stacked by setting the wider one second, and stepping it back over the narrower."""
    scripts = [(row_width(above) + LEAN, "sup", above), (row_width(below), "sub", below)]
    *narrow, (_, tag, row) = sorted((script for script in scripts if script[2]), key=lambda script: script[0])
    for width, first_tag, first in narrow:
        back = round(width * STEPS)
        return f'<{first_tag}>{_html(first)}</{first_tag}><{tag} class="b{back}">{_html(row)}</{tag}>'
    return f"<{tag}>{_html(row)}</{tag}>"

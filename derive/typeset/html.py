"""Mathematics drawn with HTML and a style sheet, in as few elements as will do."""

from html import escape

from derive.config.symbols import HAT
from derive.maths.tree import Brackets, Fraction, Matrix, Node, Root, Row, Scripts, Token, Value, walk
from derive.typeset.glyphs import stretches
from derive.typeset.measure import LEAN, width

STEPS = 20  # to the em: the style sheet has a class for each


class Drawn:
    """What the eye gets. Paper and the screen each change a few of these methods."""

    def row(self, row: Row, spaced: bool = True) -> str:
        return "".join([self.piece(piece, spaced) for piece in stretches(row, spaced)])

    def piece(self, piece: str | Node, spaced: bool) -> str:
        match piece:
            case str():
                return self.characters(piece)
            case Value():
                return self.value(piece, spaced)
            case Scripts(base, above, below):
                return self.row((base,), spaced) + self.scripts(above, below)
            case Fraction(top, bottom):
                under = f'<span class="under">{self.row(bottom, spaced)}</span>'
                kind = "small" if piece.small else self.fraction_class(piece, spaced)
                return f'<span class="frac{" " * bool(kind)}{kind}">{self.row(top, spaced)}{under}</span>'
            case Root(inside):
                return self._root(inside, spaced)
            case Brackets(opening, inside, closing):
                bracket = '<span class="tall">{}</span>' if piece.tall else "{}"
                if piece.rows > 1:
                    bracket = f'<span class="tall round{piece.rows}">{{}}</span>'
                left, right = (bracket.format(self.characters(sign)) for sign in (opening, closing))
                return left + self.row(inside, spaced) + right
            case Matrix():
                return self._matrix(piece, spaced)
        raise TypeError(piece)

    def characters(self, text: str) -> str:
        return escape(text)

    def value(self, value: Value, spaced: bool) -> str:
        return self.row(value.inside, spaced)

    def fraction_class(self, fraction: Fraction, spaced: bool) -> str:
        return ""

    def scripts(self, above: Row, below: Row) -> str:
        """Stacked by setting the wider one second, and stepping it back over the narrower."""
        raised, lowered = self.row(above, spaced=False), self.row(below, spaced=False)
        if not (above and below):
            return f"<sup>{raised}</sup>" if above else f"<sub>{lowered}</sub>"
        over, under = width(above, False) + LEAN, width(below, False)
        if over <= under:
            return f'<sup>{raised}</sup><sub class="b{round(over * STEPS)}">{lowered}</sub>'
        return f'<sub>{lowered}</sub><sup class="b{round(under * STEPS)}">{raised}</sup>'

    def _root(self, inside: Row, spaced: bool) -> str:
        sign = self.characters("√")
        if any(map(_is_above_any_bar, walk(inside))):
            return sign + self.row((Brackets("(", inside, ")"),), spaced)
        high = " high" * any(map(_is_high, walk(inside)))
        under_bar = self.row(inside, spaced)
        return f'<span class="surd{high}">{sign}</span><span class="root{high}">{under_bar}</span>'

    def _matrix(self, matrix: Matrix, spaced: bool) -> str:
        columns = ("\n".join(self.row(cell, spaced) for cell in column) for column in matrix.columns)
        cells = "".join(f'<span class="column">{column}</span>' for column in columns)
        left, right = (f'<span class="{side} r{len(matrix.rows)}"></span>' for side in ("left", "right"))
        return f'<span class="m">{left}{cells}{right}</span>'


def _is_high(node: Node) -> bool:
    """Whether it reaches above the letters."""
    if isinstance(node, Token):
        return node.text.endswith(HAT)
    return isinstance(node, Fraction | Root) or (isinstance(node, Scripts) and bool(node.above))


def _is_above_any_bar(node: Node) -> bool:
    if isinstance(node, Scripts):
        return any(map(_is_high, walk(node.above)))
    return isinstance(node, Root) or (isinstance(node, Fraction) and not node.small)

"""The signs of matrix notation that a reader may not know, each named where a document first prints it."""

from collections.abc import Iterable

from derive.maths import tree
from derive.maths.tree import Brackets, Fraction, Node, Row, Scripts, Token
from derive.working.lines import Line

_WORDS = (
    "pad",
    "stride",
    "dilate",
    "flip",
    "repeat",
    "ismax",
    "reshape",
    "mask",
    "concat",
    "diag",
    "tr",
    "sign",
    "softmax",
)
_SIGNS = {
    **{Token("word", word): word for word in _WORDS},
    **{Token("bold", "1"): "ones", Token("bold", "I"): "identity", tree.mark(":"): "colon"},
    **{tree.EACH: "each", tree.TRANSPOSE: "transpose"},
}


class Legend:
    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = set(known)

    def new_signs(self, printed: Iterable[Row | Line]) -> list[str]:
        rows = (
            row
            for one in printed
            for row in ([s.maths for s in one.stages] if isinstance(one, Line) else [one])
        )
        found = dict.fromkeys(filter(None, (_sign(node) for row in rows for node in tree.walk(row))))
        return [sign for sign in found if self.is_new(sign)]

    def is_new(self, name: str) -> bool:
        is_known = name in self._known
        self._known.add(name)
        return not is_known


def _sign(node: Node) -> str | None:
    match node:
        case Token():
            return _SIGNS.get(node)
        case Brackets("‖"):
            return "norm"
        case Brackets("[", inside) if any(tree.is_kind(part, "relation") for part in inside):
            return "holds"
        case Scripts(Token("bold", "e"), (), (Token("number"),)):
            return "unit"
        case Scripts(_, (tree.NEGATIVE, tree.TRANSPOSE)):
            return "inverse_transpose"
        case Scripts(base, (Token("number"),)) if _holds_an_array((base,)):
            return "power"
        case Scripts(Token("word", "e"), above) if _holds_an_array(above):
            return "power"
        case Fraction(_, bottom) if bottom[0] != tree.PARTIAL and _holds_an_array(bottom):
            return "quotient"
    return None


def _holds_an_array(row: Row) -> bool:
    inside_norms = (part for node in tree.walk(row) if _is_norm(node) for part in tree.walk((node,)))
    return sum(map(_is_bold, tree.walk(row))) > sum(map(_is_bold, inside_norms))


def _is_norm(node: Node) -> bool:
    return isinstance(node, Brackets) and node.opening == "‖"


def _is_bold(node: Node) -> bool:
    return tree.is_kind(node, "bold")

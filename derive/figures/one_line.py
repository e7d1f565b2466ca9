"""A formula as a label, which has no room for a stacked fraction or a root's bar."""

from derive.maths import tree
from derive.maths.tree import Brackets, Fraction, Node, Root, Row, Scripts, bracketed, is_kind


def on_one_line(row: Row) -> Row:
    """A fraction that is a factor gets brackets, so that no neighbour seems to be part of it."""
    line: Row = ()
    for before, node, after in zip((tree.PLUS, *row), row, (*row[1:], tree.PLUS), strict=False):
        ends = (before, after) if before != tree.NEGATIVE else (after,)
        stands_alone = all(is_kind(end, "plus", "relation", "comma") for end in ends)
        line += bracketed(_level(node)) if isinstance(node, Fraction) and not stands_alone else _level(node)
    return line


def _level(node: Node) -> Row:
    match node:
        case Fraction(top, bottom):
            return (*_one_thing(top), tree.SLASH, *_one_thing(bottom))
        case Root(inside):
            return (tree.mark("√"), *bracketed(on_one_line(inside)))
        case Brackets(opening, inside, closing):
            return (Brackets(opening, on_one_line(inside), closing),)
        case Scripts(base, above, below):
            stem = bracketed(_level(base)) if isinstance(base, Fraction | Root) else _level(base)
            return (Scripts(stem[0], on_one_line(above), on_one_line(below)),)
    return (node,)


def _one_thing(row: Row) -> Row:
    is_one = len(row) - (row[0] == tree.PARTIAL) == 1 and not isinstance(row[-1], Fraction)
    return on_one_line(row) if is_one else bracketed(on_one_line(row))

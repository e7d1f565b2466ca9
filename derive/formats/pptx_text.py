"""Paragraphs for PowerPoint. pandoc writes them and their equations in one run; they are then dealt out."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from io import BytesIO
from typing import Any, NamedTuple
from zipfile import ZipFile

from derive.formats import office

EMU = 12_700  # to the point
INK, ACCENT, QUIET = "1B1B1B", "1F4E79", "555555"
TAGS = {"en": "en-GB", "zh": "zh-CN"}

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
MC = "http://schemas.openxmlformats.org/markup-compatibility/2006"
A14 = "http://schemas.microsoft.com/office/drawing/2010/main"
EQUATION = f"{{{A14}}}m"
BEFORE_SHAPE = "\u2001\u2001"  # what pandoc makes of \qquad
BASELINES = {"sup": 30_000, "sub": -25_000}
SPACED = set("=≈+−×⋅⊙→")


class Paragraph(NamedTuple):
    markdown: str
    size: float
    colour: str = INK
    bold: bool = False
    align: str = "l"
    indent: float = 0
    above: float = 0


def _add(parent: Any, tag: str, **attributes: object) -> Any:
    child = parent.makeelement(A + tag, {name: str(value) for name, value in attributes.items()})
    parent.append(child)
    return child


class Typist:
    def __init__(self, language: str) -> None:
        self._language = TAGS.get(language, language)
        self._waiting: list[tuple[Any, Paragraph]] = []
        self._shapes: dict[Any, None] = {}

    def write(self, shape: Any, paragraphs: Sequence[Paragraph], anchor: str = "t") -> None:
        frame = shape.text_frame
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        frame.word_wrap = True
        frame._txBody.bodyPr.set("anchor", anchor)
        self.fill(shape, frame, [paragraphs[0]._replace(above=0), *paragraphs[1:]])

    def fill(self, shape: Any, frame: Any, paragraphs: Sequence[Paragraph]) -> None:
        self._shapes[shape._element] = None
        # An equation's bars and brackets take their size from here.
        level = _add(frame._txBody.find(A + "lstStyle"), "lvl1pPr")
        _add(level, "defRPr", sz=round(100 * max(paragraph.size for paragraph in paragraphs)))
        for i, paragraph in enumerate(paragraphs):
            element = (frame.add_paragraph() if i else frame.paragraphs[0])._p
            look = _add(element, "pPr", marL=round(EMU * paragraph.indent), indent=0, algn=paragraph.align)
            _add(_add(look, "spcBef"), "spcPts", val=round(100 * paragraph.above))
            _add(look, "buNone")
            if paragraph.markdown.strip():
                self._waiting.append((element, paragraph))

    def finish(self) -> None:
        texts = list(dict.fromkeys(paragraph.markdown.strip() for _, paragraph in self._waiting))
        with ZipFile(BytesIO(office.pandoc("\n\n".join(texts), "pptx"))) as package:
            supply = office.extra("pptx.oxml").parse_xml(package.read("ppt/slides/slide1.xml"))
        written = dict(zip(texts, (p for p in supply.iter(A + "p") if len(p)), strict=True))
        for element, paragraph in self._waiting:
            element.extend(
                deepcopy(part) for part in written[paragraph.markdown.strip()] if part.tag != A + "pPr"
            )
            self._style(element, paragraph)
        for shape in self._shapes:
            if shape.find(f".//{EQUATION}") is not None:
                _with_fallback(shape)

    def _style(self, element: Any, paragraph: Paragraph) -> None:
        for alignment in element.iter(M + "jc"):
            alignment.set(M + "val", "center" if paragraph.align == "ctr" else "left")
        size, colour = paragraph.size, paragraph.colour
        for run in list(element.iter(A + "r", M + "r")):
            if run.tag == M + "r":
                text, look = run.find(M + "t"), _add(run, "rPr")
                text.addprevious(look)
                if text.text == BEFORE_SHAPE:
                    size, colour = size * 0.75, QUIET
            else:
                look = run.find(A + "rPr")
                look.attrib.update({"b": "1"} if paragraph.bold else {})
            look.attrib.update({"lang": self._language, "sz": str(max(100, round(100 * size)))})
            _add(_add(look, "solidFill"), "srgbClr", val=colour)
            if run.tag == M + "r":
                _add(look, "latin", typeface="Cambria Math")


def _with_fallback(shape: Any) -> None:
    """A program that cannot draw the equations gets the same shape with them written along the line."""
    plain = deepcopy(shape)
    for equation in list(plain.iter(EQUATION)):
        model, *looks = equation.iter(A + "rPr")
        for text, baseline, italic in list(_linear(equation)):
            model = looks[-1] if text == BEFORE_SHAPE else model
            run = _add(equation, "r")
            run.append(look := deepcopy(model))
            look.remove(look.find(A + "latin"))
            look.attrib.update({"baseline": str(baseline), "i": str(int(italic))})
            _add(run, "t").text = text
            equation.addprevious(run)
        equation.getparent().remove(equation)
    # Any prefix may name the extension. By its usual one, a14, LibreOffice accepts it and draws nothing.
    either = shape.makeelement(f"{{{MC}}}AlternateContent", nsmap={"mc": MC, "eq": A14})
    shape.addprevious(either)
    for tag, attributes, content in (("Choice", {"Requires": "eq"}, shape), ("Fallback", {}, plain)):
        either.append(branch := shape.makeelement(f"{{{MC}}}{tag}", attributes))
        branch.append(content)


def _linear(node: Any, baseline: int = 0) -> Iterator[tuple[str, int, bool]]:
    """Runs of text, each with its baseline and whether it is italic."""

    def around(before: str, children: Sequence[Any], after: str = "", between: str = "") -> Iterator[Any]:
        for i, child in enumerate(children):
            yield from [(mark, baseline, False)] if (mark := between if i else before) else []
            yield from _linear(child, baseline)
        yield from [(after, baseline, False)] if after else []

    def setting(name: str, default: str) -> str:
        return str(default if (found := node.find(f"*/{M}{name}")) is None else found.get(M + "val"))

    match tag := node.tag.removeprefix(M):
        case "r":
            text = node.findtext(M + "t").replace("\u200b", "")
            is_sign = text in SPACED and not baseline and (text != "−" or _is_binary(node))
            text += " " * (text == "," and not baseline)
            yield f" {text} " if is_sign else text, baseline, text.isalpha() and node.find(M + "rPr") is None
        case "f":
            # Along the line, ½x would read as 1/(2x).
            is_factor = not _is_derivative(node[-1]) and not all(map(_is_sign, list(node.itersiblings())[:1]))
            yield from around("(" * is_factor, node[-2:], ")" * is_factor, between="/")
        case "num" | "den" if len(node) > 1 and not _is_derivative(node):
            yield from around("(", list(node), ")")
        case "d":
            yield from around(setting("begChr", "("), node.findall(M + "e"), setting("endChr", ")"))
        case "m" | "mr":
            children = node.findall(M + ("mr" if tag == "m" else "e"))
            yield from around("", children, between="; " if tag == "m" else "\u2002")
        case "rad":
            yield from around("√(", node.findall(M + "e"), ")")
        case "acc":
            *runs, (text, *look) = _linear(node.find(M + "e"), baseline)
            yield from (*runs, (text + setting("chr", "\u0302"), look[0], bool(look[1])))
        case _:
            yield from [(setting("chr", "∑"), baseline, False)] if tag == "nary" else []
            for child in list(node):
                yield from _linear(child, BASELINES.get(tag, baseline))


def _is_sign(node: Any) -> bool:
    return node.findtext(M + "t") in SPACED


def _is_derivative(half: Any) -> bool:
    return half[0].findtext(M + "t") in ("∂", "𝜕")


def _is_binary(minus: Any) -> bool:
    before = minus.getprevious()
    return before is not None and before.findtext(M + "t") not in (*SPACED, "(", "[", ",")

"""The book's language files hold only wording. What is true is decided in facts/."""

import re

import pytest
from jinja2 import Environment, meta, nodes
from support import ROOT, config_of

from derive.document.handbook import Handbook
from derive.document.nodes import Paragraph
from derive.document.text import plain
from derive.values.derivation import Derivation

LOCALES = ROOT / "templates/locales"
PATTERNS = ("common.jinja", "cover.jinja", "layers.jinja", "graph.jinja", "chapters/*", "kinds/*")
FILES = sorted(path for pattern in PATTERNS for path in LOCALES.glob(f"*/{pattern}"))
JINJA = Environment(extensions=["jinja2.ext.do"])

# Besides the facts: a figure and the selection say what they left out, and a list has its first and last.
JUDGES = {"facts", "it", "drawn", "detail", "loop"}
WORDING_FILTERS = {"capitalize", "join", "length", "list", "map", "trim"}
DECIDING = (nodes.BinExpr, nodes.Neg, nodes.Compare, nodes.Test, nodes.Slice, nodes.Filter, nodes.ExprStmt)


def root_of(node):
    """The name that a chain of attributes and calls starts from."""
    while isinstance(node, nodes.Getattr | nodes.Call):
        node = node.node
    return node.name if isinstance(node, nodes.Name) else None


def is_verdict(node, judges, arguments):
    if isinstance(node, nodes.Not):
        return is_verdict(node.node, judges, arguments)
    if isinstance(node, nodes.Compare):  # `verdict == "name"` is one row of a table.
        (other, *more) = node.ops
        is_named = other.op == "eq" and isinstance(getattr(other.expr, "value", None), str)
        return is_named and not more and is_verdict(node.expr, judges, arguments)
    return root_of(node) in judges or (isinstance(node, nodes.Name) and node.name in arguments)


def is_literal(node, kind):
    """Text or a list that is written out, or a choice among such."""
    if isinstance(node, nodes.CondExpr):
        return is_literal(node.expr1, kind)
    if isinstance(node, nodes.Getitem) and isinstance(node.node, nodes.Dict):
        return all(is_literal(pair.value, kind) for pair in node.node.items)
    if kind is list:
        return isinstance(node, nodes.List) or (isinstance(node, nodes.Add) and is_wording(node))
    return isinstance(node, nodes.Const) and isinstance(node.value, str)


def is_wording(node):
    """Filling in a sentence, joining lists of words, or dropping the empty ones from such a list."""
    if isinstance(node, nodes.Neg):  # as in [-1]
        return isinstance(node.node, nodes.Const)
    if isinstance(node, nodes.Mod):
        return is_literal(node.left, str)
    if isinstance(node, nodes.Add):
        return is_literal(node.left, list) or is_literal(node.right, list)
    if isinstance(node, nodes.Filter) and node.name == "select":
        return is_literal(node.node, list) and not node.args
    return isinstance(node, nodes.Filter) and node.name in WORDING_FILTERS


def decisions(source):
    """The lines on which a template works something out for itself."""
    found = set()
    for part in JINJA.parse(source).body:
        arguments = {argument.name for argument in getattr(part, "args", ())}
        judges = set(JUDGES)
        for assignment in part.find_all(nodes.Assign):
            if root_of(assignment.node) in judges:
                judges |= {name.name for name in assignment.find_all(nodes.Name) if name.ctx == "store"}
        tests = [
            branch.test for branch in part.find_all((nodes.If, nodes.CondExpr, nodes.For)) if branch.test
        ]
        if isinstance(part, nodes.If | nodes.For):  # Outside any macro, it would choose what is defined.
            found.add(part.lineno)
        found |= {test.lineno for test in tests if not is_verdict(test, judges, arguments)}
        others = (node for node in part.find_all(DECIDING) if not any(node is test for test in tests))
        found |= {node.lineno for node in others if not is_wording(node)}
    return sorted(found)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.relative_to(LOCALES).as_posix())
def test_a_language_file_decides_nothing(path):
    assert decisions(path.read_text(encoding="utf-8")) == []


@pytest.mark.parametrize(
    "expression",
    [
        '"a" if config.l2',
        '"a" if layer.skipped',
        '"a" if layer.kind == "conv"',
        '"a" if facts.outcome.rises > 3',
        '"a" if facts.outcome.rises == 1',
        '"a" if facts.skips.ends and facts.skips.sources',
        '"a" if facts.skips.ends|length',
        '{true: "a", false: "b"}[layer.number > 1]',
        "layer.number - 1",
        "layer.number + 1",
        "layer.number % 2",
        "facts.skips.ends[:4]",
        'network.layers|selectattr("bias")',
        "config.shapes|max",
    ],
)
def test_a_decision_would_be_noticed(expression):
    assert decisions("{% macro words(layer) %}\n{{ " + expression + " }}{% endmacro %}") == [2]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_grammar_knows_nothing_of_the_network(language):
    tree = JINJA.parse((LOCALES / language / "grammar.jinja").read_text(encoding="utf-8"))
    assert meta.find_undeclared_variables(tree) <= {macro.name for macro in tree.find_all(nodes.Macro)}


def macros_in(path):
    return set(re.findall(r"{% macro (\w+\(.*?\))", path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("path", sorted(LOCALES.glob("*/kinds/*")), ids=lambda path: path.stem)
def test_a_kind_of_layer_only_replaces_general_words(path):
    assert {"name()"} <= macros_in(path) <= macros_in(path.with_name("general.jinja"))


def paragraphs_with(folder, name, text, source, language):
    (own := folder / "locales" / language / name).parent.mkdir(parents=True)
    own.write_text(text, encoding="utf-8")
    book = Handbook(Derivation(config_of(source)), folder).book(language)
    return " ".join(plain(paragraph.text) for paragraph in book.every(Paragraph))


def test_one_chapter_s_words_can_be_replaced(tmp_path):
    words = "{% macro appendix_opening() %}Mind {{ count(2, 'gap') }}.{% endmacro %}"
    words += "{% macro appendix_table() %}{% endmacro %}"
    text = paragraphs_with(tmp_path, "chapters/appendix.jinja", words, "reference", "en")
    assert "Mind 2 gaps." in text and "Two questions remain." in text


@pytest.mark.parametrize(
    ("language", "general", "particular"),
    [("en", "we add over the paths:", "Queries."), ("zh", "要把各路径加起来：", "我在找什么")],
)
def test_general_words_serve_a_kind_that_has_none(tmp_path, language, general, particular):
    text = paragraphs_with(tmp_path, "kinds/attention.jinja", "", "attention", language)
    assert general in text and particular not in text

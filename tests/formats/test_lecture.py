"""The deck as a lecture: few words, slides that stand alone, and the light on what each line works."""

import re
from functools import cache
from itertools import chain
from statistics import median

import networks
import pytest
from support import EXAMPLES, WITH_NUMBERS, handbook_of

from derive.deck import frame
from derive.deck.layout import Deck
from derive.deck.measure import word_count
from derive.deck.sections import Results, Words
from derive.document.nodes import Paragraph, Worked, walk
from derive.document.text import Formula, off_book, plain
from derive.maths import tree
from derive.maths.tex import tex
from derive.maths.tree import EQUAL, Value

LANGUAGES = ["en", "zh"]
every_example = pytest.mark.parametrize("name", EXAMPLES)
with_numbers = pytest.mark.parametrize("name", WITH_NUMBERS)


def deck_of(source, *settings, language="en"):
    handbook = handbook_of(source, *settings)
    return Deck(handbook.book(language), handbook.templates)


@cache
def slides_of(name, language="en"):
    return deck_of(name, language=language).slides


def blocks_of(slides, kind):
    return [item.block for slide in slides for item in slide.items if isinstance(item.block, kind)]


def scalars_of(slides):
    lines = (work.lines[0] for work in blocks_of(slides, Worked) if not work.is_matrix)
    return {line.variable.id: line for line in lines if line.variable}


def slide_of(slides, name):
    return next(slide for slide in slides if name in scalars_of([slide]))


def numbers_in(*rows):
    return {node.variable for row in rows for node in tree.walk(row) if isinstance(node, Value)}


def words_on(slide):
    """Its title, sentences and labels, and each cell of a table."""
    texts = [slide.topic.title, *(item.label for item in slide.items)]
    texts += [words.text for words in blocks_of([slide], Words)]
    for item in slide.items:
        cells = [cell for row in item.cells for cell in row if not isinstance(cell, float)]
        texts += [(cell,) if isinstance(cell, Formula) else cell for cell in cells]
        texts += [column.head for column in getattr(item.block, "columns", ())]
    return sum(map(word_count, texts))


def test_words_are_counted_in_both_scripts():
    assert word_count(("It’s a well-made line, 0.5 long: ", Formula(tree.numeral(1)))) == 7
    assert word_count(("ReLU 保留正数。",)) == 3


@every_example
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_slide_has_few_words_and_one_size_of_type(name, language):
    slides = slides_of(name, language)
    counts = list(map(words_on, slides))
    assert median(counts) <= 25 and max(counts) <= 50
    assert {slide.title_size for slide in slides} == {frame.TITLE_SIZE}
    assert {item.size for slide in slides for item in slide.items} == {1}


@every_example
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_title_is_not_the_books_heading(name, language):
    for slide in slides_of(name, language):
        assert slide.topic.title not in ((), slide.topic.section.heading), slide.topic.name


def test_both_languages_have_the_same_titles():
    english, chinese = (vars(deck_of("circuit", language=language).words) for language in LANGUAGES)
    tables = {name: set(titles) for name, titles in english.items() if isinstance(titles, dict)}
    assert len(tables) > 5
    assert tables == {name: set(chinese[name]) for name in tables}


@pytest.mark.parametrize(("rate", "verb"), [("0.1", "lowered"), ("10", "raised")])
def test_the_verdict_in_a_title_follows_the_numbers(rate, verb):
    slides = deck_of("reference", f"lr={rate}", "chapters=[verification]").slides
    assert verb in next(plain(s.topic.title) for s in slides if s.topic.name == "before_and_after")


@every_example
def test_the_speaker_has_all_the_books_prose(name):
    book, deck = handbook_of(name).book("en"), deck_of(name)
    notes = {*deck.opening, *(text for slide in deck.slides for text in slide.topic.notes)}
    blocks = chain(book.opening, *(walk(c.blocks) for c in book.chapters if c.name != "appendix"))
    prose = {off_book(block.whole) for block in blocks if isinstance(block, Paragraph)} - {()}
    assert len(prose) > 20 and prose <= notes
    assert not re.search(
        r"[Tt]he (table|figure)|Chapter|handbook", " ".join(map(plain, notes - {*deck.opening}))
    )


def test_a_note_is_beside_the_line_that_it_speaks_of():
    def notes(name, *settings):
        return " ".join(map(plain, slide_of(deck_of("reference", *settings).slides, name).topic.notes))

    assert "Each unit multiplies the inputs" in notes("z1[1]")
    assert "Both sums are positive" in notes("h1[1]")
    assert "where paths meet" in notes("dL/dh1[1]:z2")


@every_example
def test_pictures_have_one_place_and_legible_labels(name):
    for slide in slides_of(name):
        if slide.topic.section.chapter.name == "concepts":
            assert slide.frames, "a concept leads with its picture"
        for _, view in slide.frames:
            box = slide.picture_box
            pixels = (box.right - box.left) / view.drawing.width * 1024 / frame.WIDTH
            assert min(label.size for label in view.drawing.labels) * pixels >= 12, slide.topic.name
            assert box.bottom <= slide.body.top or not slide.items
            if blocks_of([slide], Worked):
                assert box.top + box.bottom == pytest.approx(frame.STAGE.top + frame.STAGE.bottom)


@every_example
def test_no_figure_is_cut(name):
    figures = handbook_of(name).figures
    for slide in slides_of(name):
        if slide.topic.name in ("weights", "values", "gradients", "graph") and not slide.items:
            labels = [label.maths for panel in figures[slide.topic.name].panels for label in panel.labels]
            assert [label.maths for label in slide.frames[0].view.drawing.labels] == labels


@every_example
def test_every_slide_stands_alone(name):
    derivation = handbook_of(name).derivation
    seen = set(derivation.givens)
    for slide in slides_of(name):
        assert not (slide.items and (slide.items[0].kind == "results" or slide.items[0].runs_on))
        seen |= {line.variable for results in blocks_of([slide], Results) for line in results.lines}
        for work in blocks_of([slide], Worked):
            (line,) = work.lines
            for quantity in numbers_in(*(stage.maths for stage in line.arithmetic)) - seen:
                # What needs no working: a gate's 0 or 1, a constant, and the count of steps.
                is_gate = quantity.role == "slope" and derivation[quantity] in (0, 1)
                is_constant = derivation.equations[quantity].form.is_constant
                assert is_gate or is_constant or quantity.role == "t", quantity.id
            seen |= {line.variable, *numbers_in(line.result.maths)}
        for _, view in slide.frames[-1:] if blocks_of([slide], Worked) else ():
            seen |= {derivation.ids[cell] for cell in view.light.others if number_at(view, cell)}


@every_example
def test_a_matrix_result_comes_after_a_scalar_line_of_its_kind(name):
    def kind(quantity):
        about = quantity.of[:2][-1] if quantity.of else quantity
        role = {"a": "z", "h": "z", "yhat": "z", "x": "z"}.get(about.role, about.role)
        return bool(quantity.of), "W" if role.startswith("W") else role

    worked = set()
    for work in blocks_of(slides_of(name), Worked):
        (line,) = work.lines
        if work.is_matrix:
            assert set(map(kind, numbers_in(line.result.maths))) <= worked
        elif line.variable:
            worked.add(kind(line.variable))


@with_numbers
def test_the_first_layers_gradient_is_worked_as_a_scalar(name):
    sample = handbook_of(name).derivation.network.samples[0]
    weights = [p for p in next(layer for layer in sample.layers if layer.trained).trained if not p.is_bias]
    lines = scalars_of(slides_of(name))
    assert any(lines[g.id].formulas for g in map(sample.gradient, weights) if g.id in lines)


def test_pooling_shows_the_loser_beside_the_winner():
    slide = next(slide for slide in slides_of("conv") if slide.topic.name == "back_maxpool")
    numbers = [tree.plain(line.arithmetic[0].maths) for line in scalars_of([slide]).values()]
    assert numbers == ["(−0.196) × 1", "(−0.196) × 0"]


@with_numbers
def test_every_line_is_the_handbooks(name):
    """A long one may do without a middle stage, and then claims no more than the stages did."""
    handbook = handbook_of(name)
    items = [item for slide in slides_of(name) for item in slide.items if item.kind == "worked"]
    scalars = [item for item in items if not item.block.is_matrix and item.block.lines[0].variable]
    assert len(scalars) > 5
    for item in scalars:
        (line,) = item.block.lines
        whole = handbook.printed[line.variable.id]
        assert set(line.formulas) <= set(whole.formulas) and line.arithmetic[:1] == whole.arithmetic[:1]
        assert line.result.maths == whole.result.maths
        passed = [stage for stage in (*whole.arithmetic, whole.result) if stage not in line.arithmetic]
        assert (line.result.relation == EQUAL) == all(stage.relation == EQUAL for stage in passed)
        stages = sum((stage.written for stage in line.stages), ())
        assert tex(sum((part.maths for part in chain(*item.rows)), ())) == tex(stages)


def test_a_result_without_its_working_is_equal_only_if_it_is_exact():
    handbook, signs = handbook_of("reference"), set()
    for item in (item for slide in slides_of("reference") for item in slide.items if item.kind == "results"):
        for line, part in zip(item.block.lines, chain(*item.rows), strict=True):
            exact = handbook.derivation[line.variable] == handbook.working.shown(line.variable).value
            assert (EQUAL in part.maths) == exact, part
            signs.add(exact)
    assert signs == {True, False}


def test_a_lecture_in_symbols_shows_no_number():
    slides = slides_of("attention-symbols")
    assert "At X, the gradients from 3 paths add up" in [plain(slide.topic.title) for slide in slides]
    for _, view in (picture for slide in slides for picture in slide.frames):
        assert not re.search(r"\d\.\d", view.drawing.alternative)


def test_a_short_form_keeps_its_condition():
    slide = next(slide for slide in slides_of("word2vec") if slide.topic.name == "short_form")
    assert "y to add up to 1" in plain(blocks_of([slide], Words)[-1].text)


def test_a_layer_of_formulas_is_not_taken_for_the_layer_whose_names_it_has():
    own = {"type": "formulas", "parameters": {"g": [1, 2]}, "formulas": {"key": "x^2", "out": "g * key"}}
    slides = deck_of({"input": [1, 2], "target": [0, 1], "layers": [{"units": 2}, own]}).slides
    titles = [plain(slide.topic.title) for slide in slides if blocks_of([slide], Worked)]
    assert sum(" is worked from " in title for title in titles) == 2
    assert not any("token" in title or title.startswith("Layer") for title in titles)


@pytest.mark.parametrize(
    "make", [networks.mixed, networks.graph, networks.convolutional, networks.sequential]
)
@pytest.mark.parametrize("seed", range(3))
def test_any_network_makes_a_lecture(make, seed):
    for slide in deck_of(make(seed), language=LANGUAGES[seed % 2]).slides:
        assert slide.topic.title != slide.topic.section.heading and words_on(slide) <= 50
        assert slide.spare >= 0 and (slide.items or slide.frames)


def test_no_node_of_a_graph_is_passed_off_as_like_another():
    graph = {"variables": {"x": 2, "y": 3}, "formulas": {"p": "x^2", "q": "y^3", "J": "p*q"}}
    assert list(scalars_of(deck_of(graph, "chapters=[forward]").slides)) == ["p", "q", "J"]


# The light.


def view_at(slide, step):
    return [view for start, view in slide.frames if start <= step][-1]


def number_at(view, name):
    """What is written in the shape with this name, if it is a number."""
    shape = next(shape for shape in view.drawing.shapes if shape.name == name)
    if not shape.path.endswith("Z") or "A" in shape.path:
        return None
    across = [float(x) for x in re.findall(r"[ML]([\d.]+)", shape.path)]
    for label in view.drawing.labels:
        left, top, right, bottom = label.box
        if min(across) < (left + right) / 2 < max(across) and shape.top < (top + bottom) / 2 < shape.bottom:
            return label.maths
    return None


def made_by(work, working):
    (line,) = work.lines
    if line.variable and not work.is_matrix:
        return {line.variable}
    named = (v for v in working.derivation.equations if not v.step)
    return numbers_in(line.result.maths) or {
        v for v in named if v.whole == line.variable or working.notation.symbol(v.whole) == line.symbol
    }


def places_of(quantity, network, drawn):
    """Where a picture with these shapes should show it, by the layers and not by the equations."""
    about = (quantity.of[:2][-1] if quantity.of else quantity)._replace(step=0)
    first = about._replace(sample=min(about.sample, 1))
    if "U→1" in drawn:  # unrolled in time
        (layer,) = (layer for layer in network.layers if layer.kind == "rnn")
        if about.role in ("W", "U"):
            return {f"{about.role}→{time}" for time in range(about.role == "U", layer.steps)}
        return {state.id for state in layer.activations if state.indices == about.indices}
    if network.config.formulas and network.objective.id in drawn and first.whole.id in drawn:  # the circuit
        return {first.whole.id}
    if not network.config.plain or network.samples[0].inputs[0].id not in drawn:  # grids
        return {(quantity.of[0] if quantity.role == "slope" else quantity).id}
    if about.role == "W":
        return {about.id}
    layer = network.layers[about.layer - 1]  # The loss has no layer, and is at the last.
    if not about.indices or (about.is_bias and layer.shared_bias):
        return {output.id for output in layer.outputs}
    return {layer.outputs[about.indices[0] - 1].id}


@every_example
def test_the_light_is_on_the_line_in_hand_at_every_step(name):
    working, checked = handbook_of(name).working, 0
    network = working.derivation.network
    for slide in slides_of(name):
        works = [item for item in slide.items if item.kind == "worked"]
        for step in range(slide.steps + 1) if slide.frames and works else ():
            so_far = [item.block for item in works if item.step <= step] or [works[0].block]
            made = [made_by(work, working) for work in so_far]
            view = view_at(slide, step)
            drawn = {shape.name for shape in view.drawing.shapes}
            expected = set().union(*(places_of(quantity, network, drawn) for quantity in made[-1])) & drawn
            assert expected, (slide.topic.name, step)
            if any(earlier & made[-1] for earlier in made[:-1]):  # A matrix completes the line above it.
                assert view.light.targets <= expected <= view.light.targets | view.light.others
            else:
                assert view.light.targets == expected, (slide.topic.name, step)
            checked += 1
    assert checked > 20


@every_example
def test_nearly_every_line_has_its_picture(name):
    """One that needs the whole slide does without, and so does the check by finite differences."""
    bare = [slide for slide in slides_of(name) if blocks_of([slide], Worked) and not slide.frames]
    for slide in bare:
        taken = frame.SIZE * sum(item.height for item in slide.items)
        assert slide.topic.name == "probe" or taken > frame.UNDER.bottom - frame.UNDER.top


@pytest.mark.parametrize(
    ("name", "line", "targets", "sources"),
    [
        ("conv", "z1[1,4]", "z1[1,4]", "x[1,4] x[1,5] x[2,4] x[2,5] W1[1,1] W1[1,2] W1[2,1] W1[2,2] b1[1]"),
        ("attention", "query1[3,1]", "query1[3,1]", "x[3,1] x[3,2] Wq1[1,1] Wq1[1,2]"),
        ("attention", "score1[3,1]", "score1[3,1]", "query1[3,1] query1[3,2] key1[1,1] key1[1,2]"),
        ("rnn-bptt", "dL/dh1[2,1]", "h1[2,1]", "h1[3,1] h1[3,2] U→2"),
        ("reference", "dL/dW1[1,1]", "W1[1,1]", "x[1] h1[1]"),
        ("reference", "h3[1]", "h3[1]", "h1[1] skip→3"),
        ("reference", "dL/dh1[1]:h3", "h1[1]", "h3[1] skip→3"),
        ("reference", "dL/dh1[1]:z2", "h1[1]", "h2[1] h2[2] W2[1,1] W2[2,1]"),
    ],
)
def test_what_a_line_uses_is_lit_too(name, line, targets, sources):
    slide = slide_of(slides_of(name), line)
    item = next(
        item for item in slide.items if item.kind == "worked" and item.block.lines[0].variable.id == line
    )
    light = view_at(slide, item.step).light
    assert (light.targets, light.sources) == (set(targets.split()), set(sources.split()))


def test_a_picture_does_not_give_the_result_away():
    slide = slide_of(slides_of("conv"), "z1[1,4]")
    last = slide.items[0].steps[-1][-1]
    assert [number_at(view_at(slide, step), "z1[1,4]") for step in range(last)] == [None] * last
    assert tree.plain(number_at(view_at(slide, last), "z1[1,4]")) == "−0.550"
    assert number_at(view_at(slide, last), "z1[2,2]") is None
    assert tree.plain(number_at(view_at(slide, slide.steps), "z1[2,2]")) == "−0.450"

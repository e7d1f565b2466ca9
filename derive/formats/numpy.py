"""The forward pass and the derived backward pass as a NumPy script, with a gradient check."""

from collections.abc import Sequence

from derive.arrays.expression import Array, Named
from derive.document.handbook import Handbook
from derive.formats import Files
from derive.formats.code.backward import Backward
from derive.formats.code.forward import blocks_of, forward_lines
from derive.formats.code.libraries import NumPy
from derive.formats.code.numbers import check_range
from derive.formats.code.script import Script


def export(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    check_range(handbook.derivation, "NumPy", "numpy")
    script = Script(handbook, "numpy", NumPy, own="np variables")
    network, printer = script.network, script.printer
    backward = Backward(blocks_of(script.definitions, network), _formulas(handbook), printer)
    context = {
        "forward": forward_lines(blocks_of(script.finite, network), printer),
        "backward": backward.lines(script.trained),
        "objective": script.definitions[-1].name,
    }
    yield f"{stem}.numpy.py", script.written(context)


def _formulas(handbook: Handbook) -> dict[Named, Array]:
    """In the forms that courses teach. One with a condition needs a network whose targets meet it."""
    arrays, formulas = handbook.working.arrays, {}
    for subject, gradient in arrays.gradients.items():
        if not subject.at:
            short = arrays.short_forms.of(subject)
            is_usable = short and (not short.sums_to_one or handbook.derivation.network.has_shortcut)
            formulas[subject] = short.formula if short and is_usable else gradient.formula
    return formulas

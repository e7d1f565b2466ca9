"""The forward pass and the derived backward pass as a NumPy script, with a gradient check."""

from collections.abc import Sequence

from derive.arrays.expression import Array, Named
from derive.calculus.gradients import gradients
from derive.document.handbook import Handbook
from derive.formats import Files
from derive.formats.code.backward import Backward
from derive.formats.code.forward import blocks_of, forward_pass, with_finite_logs
from derive.formats.code.lengths import at_any_sizes, lettered
from derive.formats.code.libraries import NumPy
from derive.formats.code.numbers import check_range
from derive.formats.code.script import Script


def export(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    check_range(handbook.derivation, "NumPy", "numpy")
    script = Script(handbook, "numpy", NumPy, own="np variables")
    network, printer = script.network, script.printer
    definitions, formulas, shapes = script.definitions, _as_taught(handbook), []
    if handbook.config.has_arrays:
        given, general = at_any_sizes(network)
        shapes = lettered(given)
        if general != definitions:
            definitions = list(general)
            formulas = {subject: one.formula for subject, one in gradients(definitions, given).items()}
    context = {
        "shapes": shapes,
        "forward": forward_pass(blocks_of(with_finite_logs(definitions), network), printer),
        "backward": Backward(blocks_of(definitions, network), formulas, printer).text(script.trained),
        "objective": definitions[-1].name,
    }
    yield f"{stem}.numpy.py", script.written(context)


def _as_taught(handbook: Handbook) -> dict[Named, Array]:
    """In the forms that courses teach. One with a condition needs a network whose targets meet it."""
    arrays, formulas = handbook.working.arrays, {}
    for subject, gradient in arrays.gradients.items():
        if not subject.at:
            short = arrays.short_forms.of(subject)
            is_usable = short and (not short.sums_to_one or handbook.derivation.network.has_shortcut)
            formulas[subject] = short.formula if short and is_usable else gradient.formula
    return formulas

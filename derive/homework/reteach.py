"""What the class summary opens with: where in the network marks were lost."""

from collections.abc import Mapping, Sequence

from derive.equations.network import Network
from derive.equations.variable import Variable
from derive.figures import Figures
from derive.figures.drawing import Drawing
from derive.figures.losses import colour_key, shaded
from derive.homework.claims import asks_formula
from derive.homework.grades import BLANK, Summary

STAGES = {
    "forward": ("forward", "loss"),
    "backward": ("backward", "gradients", "formulas"),
    "update": ("update", "after"),
}


def pictures(
    summary: Summary, asked: Mapping[str, Variable], parts: Mapping[str, Sequence[Variable]], figures: Figures
) -> dict[str, list[Drawing]]:
    """For each stage in which marks were lost, the worst first."""
    losers: dict[str, dict[Variable, set[int]]] = {stage: {} for stage in STAGES}
    stage_of = {v: stage for stage, names in STAGES.items() for name in names for v in parts.get(name, ())}
    quantities = {name: _quantities(variable, figures.network) for name, variable in asked.items()}
    for number, grade in enumerate(summary.present):
        for name, mark in grade.marks.items():
            if mark.is_mistake or mark.outcome == BLANK:
                for quantity in quantities[name]:
                    losers[stage_of[asked[name]]].setdefault(quantity, set()).add(number)
    stages = sorted(filter(losers.get, STAGES), key=lambda stage: -max(map(len, losers[stage].values())))
    outline, students = figures.outline.panels, len(summary.present)
    drawn = {stage: shaded(outline, figures.network, losers[stage], students) for stage in stages}
    if stages:
        drawn[stages[0]].append(colour_key())
    return drawn


def _quantities(question: Variable, network: Network) -> list[Variable]:
    """A gradient's formula is about all its entries."""
    if not asks_formula(question.id):
        return [question]
    gradients = (one.variable for one in network.backward if one.variable.role == "gradient")
    return [one for one in gradients if one.subject.whole._replace(sample=0) == question.of[0].subject]

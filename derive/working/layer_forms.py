"""A layer's lines in matrix form, forward and backward, from its own formulas."""

from collections.abc import Iterable

from derive.arrays.expression import Named
from derive.equations.layers import Layer
from derive.equations.network import Sample
from derive.maths.tree import EQUAL
from derive.working.lines import Line, Stage, Working
from derive.working.matrix_forms import MOST_SLABS, MatrixForms, Short


class LayerForms:
    """A stage is named by its role: one of the layer's inner stages, `z`, `a` or `h`."""

    def __init__(self, working: Working, sample: Sample, layer: Layer) -> None:
        self._arrays, self._layer = working.arrays, layer
        self._stages = stages = working.derivation.network.stages[layer.number - 1]
        has_delta = layer.kind == "dense" or stages.sums != stages.activations or layer.kind == "rnn"
        self._forms = MatrixForms(working, sample, stages.sums if has_delta else None)
        self._plain = MatrixForms(working, sample)
        inner = {name.name or name.role: name.whole for name, *_ in stages.definitions}
        self._names = {"z": stages.sums, "a": stages.activations, "h": stages.outputs}
        self._rows = [name for name, *_ in stages.definitions if name.at]
        self._most_steps = 1 if layer.inner else MOST_SLABS  # Gates take many lines for each step.
        self._inner = {key: inner[key] for key in layer.inner}

    def _says_more(self, *names: Named) -> bool:
        """Where every array is one number, matrices would only repeat the scalar lines."""
        return any(name.size > 1 for name in (*names, self._stages.x, self._stages.sums))

    def forward(self, role: str = "z") -> list[Line]:
        return self._forward(self._names[role])

    def in_time(self) -> list[Line]:
        """Each stage of the first time steps."""
        return [
            line for row in self._rows if int(row.at[0]) <= self._most_steps for line in self._forward(row)
        ]

    def inner(self, key: str) -> list[Line]:
        return self._forward(self._inner[key])

    def _forward(self, name: Named) -> list[Line]:
        return self._forms.definitions(name) if name.rank and self._says_more(name) else []

    def inner_gradient(self, key: str) -> list[Line]:
        return self._gradients([self._inner[key]])

    def _gradients(self, names: Iterable[Named]) -> list[Line]:
        wanted = (name for name in names if name.rank and self._says_more(name))
        return [line for name in wanted for line in self._forms.gradients(name)]

    def delta(self) -> list[Line]:
        """The gradient at the sums. In time, that at each stage of the last steps."""
        sums = self._stages.sums
        if not self._says_more():
            return []
        if self._stages.any_step:
            rows = (
                name for name in reversed(self._rows) if sums.shape[0] - int(name.at[0]) < self._most_steps
            )
            return [line for row in rows for line in self._forms.gradients(row)]
        if sums != self._stages.outputs:
            return self._forms.gradients(sums)
        # It was worked with the next layer, and only gets its new name.
        renamed = Stage(EQUAL, self._plain.symbols.name(sums.gradient))
        return [
            line._replace(formulas=[renamed] * (sums.rank < 3), variable=None)
            for line in self._forms.lines(sums.gradient)
        ]

    def parameters(self) -> list[Line]:
        return self._gradients(self._stages.parameters.values())

    def signal(self) -> list[Line]:
        """The gradient at the layer's input."""
        return self._gradients([self._stages.x])

    def short_signal(self) -> Short | None:
        """Of a normalisation, the gradient at its input in three terms."""
        form = self._arrays.short_forms.of(self._stages.x)
        is_own = form and form.users <= {one.name for one in self._stages.definitions}
        return self._forms.short_form(self._stages.x) if is_own else None

    def way_back(self) -> list[Line]:
        return [*self.delta(), *self.parameters(), *(self.signal() if self._layer.number > 1 else ())]

"""The symbol of each variable."""

from functools import cache

from derive.config.model import Config
from derive.config.symbols import GREEK, HAT, LETTERS, PRESETS
from derive.equations.variable import DERIVATIVES, Variable

_COMMANDS = {letter: f"\\{name} " for name, letter in GREEK.items()}
_OPTIMIZER = {
    "velocity": "v",
    "mean_square": "r",
    "m": "m",
    "v": "v",
    "mhat": r"\hat{m}",
    "vhat": r"\hat{v}",
    "momentum": r"\mu ",
    "alpha": r"\rho ",
    "beta1": r"\beta_{1}",
    "beta2": r"\beta_{2}",
    "eps": r"\epsilon ",
    "t": "t",
}
FUNCTIONS = {
    "relu": r"\mathrm{ReLU}",
    "leaky_relu": r"\mathrm{LReLU}",
    "sigmoid": r"\sigma ",
    "tanh": r"\mathrm{tanh}",
    "softplus": r"\mathrm{softplus}",
    "silu": r"\mathrm{SiLU}",
    "gelu": r"\mathrm{GELU}",
    "softmax": r"\mathrm{softmax}",
}


def partial(top: str, bottom: str) -> str:
    return rf"\frac{{\partial {top}}}{{\partial {bottom}}}"


def _tex(letter: str, bold: bool) -> str:
    tex = _COMMANDS.get(letter[0], letter[0])
    tex = rf"\boldsymbol{{{tex}}}" if bold else tex
    return rf"\hat{{{tex}}}" if letter.endswith(HAT) else tex


class Notation:
    def __init__(self, config: Config) -> None:
        style = config.notation
        self._preset = PRESETS[style.preset]
        letters = LETTERS | self._preset.letters | style.symbols
        letters["loss"] = letters["data_loss"]
        self.letters = {role: _tex(letter, False) for role, letter in letters.items()} | _OPTIMIZER
        self.bold = {role: _tex(letter, True) for role, letter in letters.items()}
        self._base, self._layers = style.index_base, config.layers
        widths = [len(config.input[0]), *(layer.units for layer in config.layers)]
        self._comma = "," if self.unit(max(widths)) > 9 else ""
        self._one_output = widths[-1] == 1
        self.symbol = cache(self._symbol)

    def unit(self, index: int) -> int:
        return index - 1 + self._base

    def layer(self, number: int) -> int:
        return number - 1 + self._preset.first_layer

    def scripted(self, letter: str, variable: Variable) -> str:
        """`letter` with the variable's layer, sample and indices. A plus stands for each update."""
        above = self._preset.layer.format(self.layer(variable.layer)) if variable.layer else ""
        if variable.sample:
            above += self._preset.sample.format(self.unit(variable.sample))
        above = above.replace("⟨", r"\langle ").replace("⟩", r"\rangle ")
        above += "+" * variable.step if variable.step <= 3 else f"+{variable.step}"
        lone = self._one_output and variable.role in ("y", "yhat")
        below = "" if lone else self._comma.join(str(self.unit(index)) for index in variable.indices)
        return letter + (above and f"^{{{above}}}") + (below and f"_{{{below}}}")

    def inline(self, variable: Variable) -> str:
        """For running text, where a stacked fraction would spread the lines."""
        if variable.role in DERIVATIVES and variable.role != "share":
            top, bottom = self._parts(variable)
            return rf"\partial {top}/\partial {bottom}"
        return self.symbol(variable)

    def _parts(self, variable: Variable) -> list[str]:
        return [self.symbol(part.after(variable.step)) for part in variable.of]

    def _symbol(self, variable: Variable) -> str:
        role = variable.role
        if role == "share":
            return self._share(variable)
        if role in DERIVATIVES:
            return partial(*self._parts(variable))
        if role == "change":
            return rf"\Delta {self._parts(variable)[0]}"
        if role == "error":
            return " - ".join(
                map(self.symbol, (variable._replace(role="yhat"), variable._replace(role="y", step=0)))
            )
        if role == "t":
            return "t"
        is_whole = role in ("x", "y", "yhat", "W", "b", "z", "a", "h", "delta") and not variable.indices
        lone = self._one_output and role in ("y", "yhat")
        return self.scripted((self.bold if is_whole and not lone else self.letters)[role], variable)

    def _share(self, variable: Variable) -> str:
        """p arrives through the next layer's weights and q by a skip, each marked with its layer."""
        layer, by_skip = self.route(variable)
        return self.scripted(
            "q" if by_skip else "p", Variable("share", layer, variable.of[1].indices, variable.sample)
        )

    def route(self, share: Variable) -> tuple[int, bool]:
        """The layer that a share comes back from, and whether it comes by that layer's skip."""
        via = share.of[2]
        layer = via.layer or len(self._layers)
        return layer, via.role in ("h", "yhat") and self._layers[layer - 1].residual is not None

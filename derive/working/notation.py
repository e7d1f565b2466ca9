"""The symbol of each variable."""

from functools import cache
from itertools import chain
from math import prod

from derive.config.arrays import shape
from derive.config.model import Config
from derive.config.symbols import GREEK, HAT, LETTERS, PRESETS, name_parts
from derive.equations.variable import DERIVATIVES, Variable

_COMMANDS = {letter: f"\\{name} " for name, letter in GREEK.items()}
_OPTIMIZER = {
    **{"velocity": "v", "mean_square": "r", "m": "m", "v": "v"},
    **{"momentum": "μ", "alpha": "ρ", "eps": "ε", "t": "t"},
}
_BETAS = {"beta1": r"\beta_{1}", "beta2": r"\beta_{2}"}
_INNER = {
    **{"U": "U", "query": "Q", "key": "K", "value": "V", "score": "S", "attention": "P", "scale": "c"},
    **{"mean": "μ", "centred": "d", "variance": "v", "normal": "n", "epsilon": "ε"},
}
_MARKS = {"Wq": "Q", "Wk": "K", "Wv": "V", "bh": "h"}  # raised beside the letter of the weights or the bias
_NUMBERS = (  # never bold
    *("L", "loss", "data_loss", "penalty", "lr", "l2", "scale", "epsilon", "mhat", "vhat"),
    *_OPTIMIZER,
    *_BETAS,
)
# The letters that an optimiser or a kind of layer brings with it, and those that stand in where one is taken.
_BROUGHT = {
    "rmsprop": ("mean_square", "alpha", "eps"),
    "adam": ("m", "v", "eps", "t"),
    "rnn": ("U",),
    "attention": ("query", "key", "value", "score", "attention", "scale"),
    "layernorm": ("mean", "centred", "variance", "normal", "epsilon"),
}
_SPARE = "κξζψχωτγΓΛΞΨΩ"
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


def _own_name(name: str) -> tuple[str, str]:
    """A name of the user's as a letter and a subscript: w1, theta_a, yhat, cost."""
    stem, below = name_parts(name)
    tex = _tex(stem, False) if len(stem.removesuffix(HAT)) == 1 else rf"\mathrm{{{stem}}}"
    return tex, below if len(below) < 2 else rf"\mathrm{{{below}}}"


def _letters(config: Config) -> dict[str, str]:
    """Each role's letter. The user's come first, and no two roles in use share one."""
    chosen = LETTERS | PRESETS[config.notation.preset].letters | config.notation.symbols
    letters, taken, roles = _OPTIMIZER | _INNER | chosen, set(chosen.values()), list[str]()
    if config.formulas:
        letters, roles = letters | {"W": "θ", "z": "u"}, ["lr", "W", "z"]
        taken = {stem for stem, below in map(name_parts, (*config.variables, *config.formulas)) if not below}
    roles += ("velocity", "momentum") if config.optimizer.momentum else ()
    for kind in (config.optimizer.name, *dict.fromkeys(layer.type for layer in config.layers)):
        roles += _BROUGHT.get(kind, ())
    for role in roles:
        letters[role] = next((c for c in (letters[role], *_SPARE) if c not in taken), letters[role])
        taken.add(letters[role])
    same = {"loss": letters["data_loss"], "mhat": letters["m"] + HAT, "vhat": letters["v"] + HAT}
    return letters | same | {role: letters[role[0]] for role in _MARKS}


class Notation:
    def __init__(self, config: Config) -> None:
        style = config.notation
        self._preset = PRESETS[style.preset]
        letters = _letters(config)
        self.letters = {role: _tex(letter, False) for role, letter in letters.items()} | _BETAS
        self.bold = {role: _tex(letter, True) for role, letter in letters.items()}
        self._base, self._layers = style.index_base, config.layers
        sides = chain(*config.shapes, *(shape(k.weights) + shape(k.key) for k in config.layers))
        self._comma = "," if self.unit(max(sides, default=0)) > 9 else ""
        self._one_output, self._plain = bool(config.layers) and prod(config.shapes[-1]) == 1, config.plain
        own = (
            layer.activation for layer in config.layers if layer.activation not in (*FUNCTIONS, "identity")
        )
        self._own_activations = list(dict.fromkeys(own))
        if config.formulas:
            self.letters["L"] = self._symbol(Variable("node", name=list(config.formulas)[-1]))
        self.symbol = cache(self._symbol)

    def unit(self, index: int) -> int:
        return index - 1 + self._base

    def layer(self, number: int) -> int:
        return number - 1 + self._preset.first_layer

    def function(self, activation: str) -> str:
        """Empty for the identity."""
        own = self._own_activations
        if activation in own:
            return r"\phi " + (f"_{{{own.index(activation) + 1}}}" if len(own) > 1 else "")
        return FUNCTIONS.get(activation, "")

    def slice(self, variable: Variable, indices: tuple[int, ...], inline: bool = False) -> str:
        """The whole that an entry belongs to, narrowed by its first indices: a channel or a time step."""
        if variable.of:
            top, bottom = self.symbol(variable.of[0]), self.slice(variable.of[1], indices)
            return rf"\partial {top}/\partial {bottom}" if inline else partial(top, bottom)
        if not indices:
            return self.symbol(variable.whole)
        return self.scripted(self.bold[variable.role], variable._replace(indices=indices))

    def scripted(self, letter: str, variable: Variable, below: str = "") -> str:
        """`letter` with the variable's layer, sample and indices. A plus stands for each update."""
        above = self._preset.layer.format(self.layer(variable.layer)) if variable.layer else ""
        above = _MARKS.get(variable.role, "") + above
        if variable.sample:
            above += self._preset.sample.format(self.unit(variable.sample))
        above = above.replace("⟨", r"\langle ").replace("⟩", r"\rangle ")
        above += "+" * variable.step if variable.step <= 3 else f"+{variable.step}"
        lone = self._one_output and variable.role in ("y", "yhat")
        below += "" if lone else self._comma.join(str(self.unit(index)) for index in variable.indices)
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
            return self.letters[role]
        if variable.name:
            letter, below = _own_name(variable.name)
            return self.scripted(letter, variable, below)
        is_whole = role not in (*_NUMBERS, "mean", "variance") and not variable.indices
        lone = self._one_output and role in ("y", "yhat")
        return self.scripted((self.bold if is_whole and not lone else self.letters)[role], variable)

    def _share(self, variable: Variable) -> str:
        """p arrives through the next layer's weights and q by a skip, each marked with its layer."""
        if not self._plain:  # There may be several routes through one layer, so the mark is the route itself.
            top, bottom, via = self._parts(variable)
            return rf"\left({partial(top, bottom)}\right)_{{{via}}}"
        layer, by_skip = self.route(variable)
        return self.scripted(
            "q" if by_skip else "p", Variable("share", layer, variable.of[1].indices, variable.sample)
        )

    def route(self, share: Variable) -> tuple[int, bool]:
        """The layer that a share comes back from, and whether it comes by that layer's skip."""
        via = share.of[2]
        layer = via.layer or len(self._layers)
        return layer, via.role in ("h", "yhat") and self._layers[layer - 1].residual is not None

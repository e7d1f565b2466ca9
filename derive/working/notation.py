"""The symbol of each variable."""

from functools import cache
from itertools import chain
from math import prod

from derive.config.arrays import shape
from derive.config.model import Config
from derive.config.symbols import HAT, LETTERS, PRESETS, name_parts
from derive.equations.variable import DERIVATIVES, Variable
from derive.maths import tree
from derive.maths.tree import Fraction, Row, Token, bracketed, mark, numeral, scripted, word

_OPTIMIZER = {
    **{"velocity": "v", "mean_square": "r", "m": "m", "v": "v"},
    **{"momentum": "μ", "alpha": "ρ", "eps": "ε", "t": "t"},
}
_BETAS = {f"beta{n}": scripted((Token("letter", "β"),), below=numeral(n)) for n in (1, 2)}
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
FUNCTIONS: dict[str, Row] = {
    "relu": word("ReLU"),
    "leaky_relu": word("LReLU"),
    "sigmoid": (Token("letter", "σ"),),
    "tanh": word("tanh"),
    "softplus": word("softplus"),
    "silu": word("SiLU"),
    "gelu": word("GELU"),
    "softmax": word("softmax"),
}


def partial(top: Row, bottom: Row, inline: bool = False) -> Row:
    """`inline` is for running text, where a stacked fraction would spread the lines."""
    top, bottom = (tree.PARTIAL, *top), (tree.PARTIAL, *bottom)
    return (*top, tree.SLASH, *bottom) if inline else (Fraction(top, bottom),)


def _letter(letter: str, bold: bool = False) -> Row:
    # The rounder ε is kept for the nudge of a finite difference.
    return (Token("bold" if bold else "letter", letter.replace("ε", "ϵ")),)


def _own_name(name: str) -> tuple[Row, Row]:
    """A name of the user's as a letter and a subscript: w1, theta_a, yhat, cost."""
    stem, below = name_parts(name)
    letter = _letter(stem) if len(stem.removesuffix(HAT)) == 1 else word(stem)
    if len(below) == 1:
        return letter, numeral(below) if below.isdigit() else _letter(below)
    return letter, word(below) if below else ()


def _index(pattern: str, number: int) -> Row:
    """`pattern` is a preset's, such as `({})`."""
    opening, closing = pattern.split("{}")
    return bracketed(numeral(number), opening + closing) if opening else numeral(number)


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
        self.letters = {role: _letter(letter) for role, letter in letters.items()} | _BETAS
        self.bold = {role: _letter(letter, bold=True) for role, letter in letters.items()}
        self._base, self._layers = style.index_base, config.layers
        sides = chain(*config.shapes, *(shape(k.weights) + shape(k.key) for k in config.layers))
        self._has_commas = self.unit(max(sides, default=0)) > 9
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

    def function(self, activation: str) -> Row:
        """Empty for the identity."""
        own = self._own_activations
        if activation in own:
            return scripted(_letter("φ"), below=numeral(own.index(activation) + 1) if len(own) > 1 else ())
        return FUNCTIONS.get(activation, ())

    def slice(self, variable: Variable, indices: tuple[int, ...], inline: bool = False) -> Row:
        """The whole that an entry belongs to, narrowed by its first indices: a channel or a time step."""
        if variable.of:
            return partial(self.symbol(variable.of[0]), self.slice(variable.of[1], indices), inline)
        if not indices:
            return self.symbol(variable.whole)
        return self._indexed(self.bold[variable.role], variable._replace(indices=indices))

    def _indexed(self, letter: Row, variable: Variable, below: Row = ()) -> Row:
        """`letter` with the variable's layer, sample and indices. A plus stands for each update."""
        above = _letter(_MARKS[variable.role]) if variable.role in _MARKS else ()
        if variable.layer:
            above += _index(self._preset.layer, self.layer(variable.layer))
        if variable.sample:
            above += _index(self._preset.sample, self.unit(variable.sample))
        above += (mark("+"),) * variable.step if variable.step <= 3 else (mark("+"), *numeral(variable.step))
        if variable.indices and not self._is_lone(variable):
            below += self._indices(variable.indices)
        return scripted(letter, above, below)

    def _indices(self, indices: tuple[int, ...]) -> Row:
        units = [str(self.unit(index)) for index in indices]
        return tree.joined(tree.COMMA, map(numeral, units)) if self._has_commas else numeral("".join(units))

    def _is_lone(self, variable: Variable) -> bool:
        return self._one_output and variable.role in ("y", "yhat")

    def inline(self, variable: Variable) -> Row:
        if variable.role in DERIVATIVES and variable.role != "share":
            top, bottom = self._parts(variable)
            return partial(top, bottom, inline=True)
        return self.symbol(variable)

    def _parts(self, variable: Variable) -> list[Row]:
        return [self.symbol(part.after(variable.step)) for part in variable.of]

    def _symbol(self, variable: Variable) -> Row:
        role = variable.role
        if role == "share":
            return self._share(variable)
        if role in DERIVATIVES:
            top, bottom = self._parts(variable)
            return partial(top, bottom)
        if role == "change":
            return (mark("Δ"), *self._parts(variable)[0])
        if role == "error":
            output, target = variable._replace(role="yhat"), variable._replace(role="y", step=0)
            return (*self.symbol(output), tree.MINUS, *self.symbol(target))
        if role == "t":
            return self.letters[role]
        if variable.name:
            letter, below = _own_name(variable.name)
            return self._indexed(letter, variable, below)
        is_number = role in (*_NUMBERS, "mean", "variance") or variable.indices or self._is_lone(variable)
        return self._indexed((self.letters if is_number else self.bold)[role], variable)

    def _share(self, variable: Variable) -> Row:
        """p arrives through the next layer's weights and q by a skip, each marked with its layer."""
        if not self._plain:  # There may be several routes through one layer, so the mark is the route itself.
            top, bottom, via = self._parts(variable)
            return scripted(bracketed(partial(top, bottom)), below=via)
        layer, by_skip = self.route(variable)
        place = Variable("share", layer, variable.of[1].indices, variable.sample)
        return self._indexed(_letter("q" if by_skip else "p"), place)

    def route(self, share: Variable) -> tuple[int, bool]:
        """The layer that a share comes back from, and whether it comes by that layer's skip."""
        via = share.of[2]
        layer = via.layer or len(self._layers)
        return layer, via.role in ("h", "yhat") and self._layers[layer - 1].residual is not None

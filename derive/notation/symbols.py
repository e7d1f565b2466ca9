"""The symbol of each variable."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from math import prod

from derive.arrays.expression import Named
from derive.arrays.sizes import written
from derive.config.model import GATE_KEYS, GATE_ROLES, GATES, Config
from derive.config.symbols import HAT, LETTERS, PRESETS, name_parts
from derive.equations.variable import ANY_SAMPLE, DERIVATIVES, Variable
from derive.maths import tree
from derive.maths.read import read
from derive.maths.tree import Fraction, Row, Token, bracketed, mark, numeral, scripted, word

_OPTIMIZER = {
    **{"velocity": "v", "mean_square": "r", "m": "m", "v": "v"},
    **{"momentum": "μ", "alpha": "ρ", "eps": "ε", "t": "t"},
}
_BETAS = {f"beta{n}": scripted((Token("letter", "β"),), below=numeral(n)) for n in (1, 2)}
_INNER = {
    **{"U": "U", "query": "Q", "key": "K", "value": "V", "score": "S", "attention": "P", "scale": "c"},
    **{"mean": "μ", "centred": "d", "variance": "v", "normal": "n", "epsilon": "ε"},
    **{"input_gate": "i", "forget_gate": "f", "candidate": "g", "output_gate": "o", "cell": "c"},
    **{"reset_gate": "r", "update_gate": "u", "recalled": "e", "mask": "M", "rate": "p"},
}
_MARKS = {"Wq": "Q", "Wk": "K", "Wv": "V", "bh": "h"}  # raised beside the letter of the weights or the bias
_MARKS |= {role: role[1:] for role in GATE_ROLES}
# These take another role's letter, with or without a mark.
_LIKE = {"first_state": "h", "first_cell": "cell", "batch_mean": "mean", "batch_variance": "variance"}
_LIKE |= {"running_mean": "mean", "running_variance": "variance"}
_RAISED = {"running_mean": word("run"), "running_variance": word("run")}
_SUMS = {f"{gate.removesuffix('_gate')}_sum": gate for gates in GATES.values() for gate in gates}
_NUMBERS = (  # never bold
    *("L", "loss", "data_loss", "penalty", "lr", "l2", "scale", "epsilon", "rate", "mhat", "vhat"),
    *_OPTIMIZER,
    *_BETAS,
)
# The letters that an optimiser or a kind of layer brings with it, and those that stand in where one is taken.
_BROUGHT = {
    "rmsprop": ("mean_square", "alpha", "eps"),
    "adam": ("m", "v", "eps", "t"),
    "rnn": ("U",),
    "lstm": ("U", *GATES["lstm"], "cell"),
    "gru": ("U", *GATES["gru"], "recalled"),
    "dropout": ("mask", "rate"),
    "batchnorm": ("mean", "centred", "variance", "normal", "epsilon"),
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


def _own_name(name: str, bold: bool = False) -> tuple[Row, Row]:
    """A name of the user's as a letter and a subscript: w1, theta_a, yhat, cost."""
    stem, below = name_parts(name)
    letter = _letter(stem, bold) if len(stem.removesuffix(HAT)) == 1 else word(stem)
    if len(below) == 1:
        return letter, numeral(below) if below.isdigit() else _letter(below)
    return letter, word(below) if below else ()


def length(size: int, as_factor: bool = False) -> Row:
    """An axis's: 3, n, or m + n."""
    row: Row = ()
    for term in written(size).split("+"):
        if term[0] == "-":
            row += (tree.MINUS, *numeral(term[1:]))
        else:
            letter, below = _own_name(term) if term[0].isalpha() else (numeral(term), ())
            row += (tree.PLUS,) * bool(row) + scripted(letter, below=below)
    return bracketed(row) if as_factor and len(row) > 1 else row


def _index(pattern: str, index: Row) -> Row:
    """`pattern` is a preset's, such as `({})`."""
    opening, closing = pattern.split("{}")
    return bracketed(index, opening + closing) if opening else index


def listed(indices: Sequence[str]) -> Row:
    """The letters that a sum runs over."""
    return tree.joined(tree.COMMA, map(read, indices))


def _printed_index(index: str | None) -> Row:
    """Such as 2, i or t-1."""
    return (mark(":"),) if index is None else read(index)


def _letters(config: Config, arrays: Sequence[Named]) -> dict[str, str]:
    """Each role's letter. The user's come first, and no two roles in use share one."""
    chosen = LETTERS | PRESETS[config.notation.preset].letters | config.notation.symbols
    letters, taken, roles = _OPTIMIZER | _INNER | chosen, set(chosen.values()), list[str]()
    if config.formulas:
        letters, roles = letters | {"W": "θ", "z": "u"}, ["lr", "W", "z"]
        taken = {stem for stem, below in map(name_parts, (array.name for array in arrays)) if not below}
    roles += ("velocity", "momentum") if config.optimizer.momentum else ()
    for kind in (config.optimizer.name, *dict.fromkeys(layer.type for layer in config.layers)):
        roles += _BROUGHT.get(kind, ())
    for role in dict.fromkeys(roles):
        letters[role] = next((c for c in (letters[role], *_SPARE) if c not in taken), letters[role])
        taken.add(letters[role])
    same = {"loss": letters["data_loss"], "mhat": letters["m"] + HAT, "vhat": letters["v"] + HAT}
    like = _LIKE | {role: role[0] for role in _MARKS} | dict.fromkeys(_SUMS, "z")
    return letters | same | {role: letters[other] for role, other in like.items()}


class Notation:
    def __init__(self, config: Config, arrays: Sequence[Named]) -> None:
        style = config.notation
        self._preset = PRESETS[style.preset]
        letters = _letters(config, arrays)
        self.letters = {role: _letter(letter) for role, letter in letters.items()} | _BETAS
        self.bold = {role: _letter(letter, bold=True) for role, letter in letters.items()}
        self._marks = {role: tuple(chain(*map(_letter, marks))) for role, marks in _MARKS.items()} | _RAISED
        # A gate's sums and parameters are marked with the letter that the gate itself prints as.
        self._marks |= {role: self.letters[gate] for role, gate in _SUMS.items()}
        for gate, letter in chain(*(gates.items() for gates in GATES.values())):
            self._marks |= {
                role + letter: _letter("h") * (role == "bh") + self.letters[gate] for role in GATE_KEYS
            }
        self._base, self._layers = style.index_base, config.layers
        sides = chain.from_iterable(array.shape for array in arrays)
        self._arrays = {(array.name or array.role, array.layer) for array in arrays if array.rank}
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
        return self.part(variable, [str(self.unit(index)) for index in indices], is_array=True)

    def part(self, variable: Variable, indices: Sequence[str | None], is_array: bool) -> Row:
        """Of an array, by indices as they are printed. They may be letters, and None takes a whole axis."""
        if variable.role in ("first_state", "first_cell"):  # They stand before the first time step.
            indices = [str(self.unit(0)), *indices]
        below = () if self._is_lone(variable) else self.indices(indices)
        if not variable.name:
            letters = self.bold if is_array and not self._is_lone(variable) else self.letters
            return self._indexed(letters[variable.role], variable, below)
        letter, own = _own_name(variable.name, bold=is_array)
        return self._indexed(letter, variable, tree.joined(tree.COMMA, filter(None, (own, below))))

    def indices(self, indices: Sequence[str | None]) -> Row:
        if all(index and index.isdigit() for index in indices) and not self._has_commas:
            return numeral("".join(map(str, indices))) if indices else ()
        rows = [_printed_index(index) for index in indices]
        are_letters = all(index and index.isalpha() for index in indices)
        return tuple(chain(*rows)) if are_letters else tree.joined(tree.COMMA, rows)

    def _indexed(self, letter: Row, variable: Variable, below: Row = ()) -> Row:
        """`letter` with the variable's layer and sample. A plus stands for each update."""
        above = self._marks.get(variable.role, ())
        if variable.layer:
            above += _index(self._preset.layer, numeral(self.layer(variable.layer)))
        if variable.sample:
            sample = _letter("n") if variable.sample == ANY_SAMPLE else numeral(self.unit(variable.sample))
            above += _index(self._preset.sample, sample)
        above += (mark("+"),) * variable.step if variable.step <= 3 else (mark("+"), *numeral(variable.step))
        return scripted(letter, above, below)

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
        if variable.name or _LIKE.get(role, role) in ("mean", "variance"):
            is_array = (variable.name or role, variable.layer) in self._arrays
        else:
            is_array = role not in _NUMBERS
        indices = [str(self.unit(index)) for index in variable.indices]
        return self.part(variable, indices, is_array and not indices)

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

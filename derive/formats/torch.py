"""A PyTorch script that rebuilds the network and asserts the handbook's gradients."""

import builtins
import re
import sys
from collections.abc import Sequence
from keyword import iskeyword

from derive.arrays.nested import nested
from derive.document.handbook import Handbook
from derive.equations.activations import elementwise
from derive.equations.form import Form
from derive.equations.functions import Expr
from derive.equations.losses import PARTNERS, loss_form
from derive.equations.variable import Variable, Vector
from derive.formats import Files
from derive.refusal import Fault, Refusal
from derive.values.arithmetic import Number
from derive.values.derivation import Derivation
from derive.values.rounding import in_full, significant
from derive.working.calculator import worked_out
from derive.working.printers import Place, Python

_OWN = ("torch", "F", "check", "larger", "smaller", "snap", "gradients")  # the script's own names
WIDTH = 84


def export(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    derivation = handbook.derivation
    _check_range(derivation)

    def literal(entries: Vector, gradients: bool = False) -> str:
        wanted = (derivation.network.gradient(entry) if gradients else entry for entry in entries)
        texts = [_number(derivation.unrounded[variable]) for variable in wanted]
        return _bracketed(nested(texts, entries[-1].indices) if entries[0].indices else texts[0])

    config = derivation.config
    context = {
        "config": config,
        "network": derivation.network,
        "equations": derivation.equations,
        "on_kink": bool(derivation.check.kinks),
        "from_sums": any(
            PARTNERS.get(config.loss) == k.activation and k.type != "rnn" for k in config.layers[-1:]
        ),
        "literal": literal,
        "name": _name,
        "python": _python,
        "activation_form": elementwise,
        "loss_form": loss_form,
    }
    script = handbook.templates.fill("torch/script", context)
    yield f"{stem}.torch.py", re.sub(r"\n{4,}", "\n\n\n", script).encode() + b"\n"


def _check_range(derivation: Derivation) -> None:
    network = derivation.network
    forward = (equation.variable for equation in network.forward)
    for variable in (*forward, *map(network.gradient, network.parameters)):
        if abs(value := derivation.unrounded[variable]) > sys.float_info.max:
            message = (
                f"{variable.id} is {significant(value, 3).text}, but PyTorch's numbers end at 1.8e308, so no "
                "script can check it. Use smaller numbers, or leave out the format 'torch'."
            )
            raise Refusal(Fault(derivation.config.source, 0, message))


def _number(value: Number) -> str:
    numeral = in_full(value, 15)
    text = numeral.text if numeral else f"{float(value):.15g}"
    return text + ".0" if text.lstrip("-").isdigit() else text


def _bracketed(array: str | tuple[object, ...], indent: str = "") -> str:
    if isinstance(array, str):
        return array
    inner = indent + "    "
    parts = [_bracketed(part, inner) for part in array if isinstance(part, str | tuple)]
    if len(line := "[" + ", ".join(parts) + "]") <= WIDTH or isinstance(array[0], str):
        return line
    return "[\n" + "".join(f"{inner}{part},\n" for part in parts) + indent + "]"


def _name(variable: Variable) -> str:
    """Names of the user's start with a letter, so a leading underscore can't clash with another."""
    name = variable.whole.id
    return f"_{name}" if iskeyword(name) or name in _OWN or name in vars(builtins) else name


class _Torch(Python):
    def print(self, expr: Expr, place: Place = Place.ALONE) -> str:
        # PyTorch's functions take only tensors, and its operators only integers of 64 bits.
        is_short = expr.is_Rational and max(abs(expr.p), expr.q) < 10**15
        if not expr.free_symbols and not is_short:
            return self.numeral(_number(worked_out(expr, [])), place)
        return super().print(expr, place)

    def call(self, name: str, args: list[str]) -> str:
        if name in ("larger", "smaller"):
            return f"{name}({args[0]}, {self.call(name, args[1:])})" if args[1:] else args[0]
        module = "F" if name in ("relu", "leaky_relu", "softplus", "silu", "gelu") else "torch"
        return f"{module}.{name.lower()}({args[0]})"


def _python(form: Form, operands: Sequence[str]) -> str:
    return _Torch(operands).print(form.expr)

"""Activations. To add one: its function here, its name in config/keys.py, its words in the catalogues."""

from functools import cache

from sympy import Add, exp, log, tanh

from derive.equations import functions
from derive.equations.equation import Sheet
from derive.equations.form import Form, slot, slots
from derive.equations.formulas import formula_form
from derive.equations.variable import Vector, rows

ELEMENTWISE = {
    function.__name__: Form.written(1, function)
    for function in (
        functions.relu,
        functions.leaky_relu,
        functions.sigmoid,
        tanh,
        functions.softplus,
        functions.silu,
        functions.gelu,
    )
}


def activate(sheet: Sheet, name: str, sums: Vector, outputs: Vector) -> None:
    """`name` may be a formula in z. Softmax acts on each row."""
    for row, results in zip(rows(sums), rows(outputs), strict=True):
        for i, (z, output) in enumerate(zip(row, results, strict=True)):
            if name == "softmax":
                others, peers = row[:i] + row[i + 1 :], results[:i] + results[i + 1 :]
                sheet.write(output, _softmax(len(row))[i], z, *others, peers=peers)
            else:
                sheet.write(output, elementwise(name), z)


def elementwise(name: str) -> Form:
    return ELEMENTWISE.get(name) or formula_form(name, ("z",))


@cache
def _softmax(size: int) -> list[Form]:
    """A form for each unit. Its own sum is always slot 0, so all of them share one set of derivatives."""
    own, *others = powers = [exp(z) for z in slots(size)]
    # Softmax ignores a shift of its sums. Shifted to make the denominator 1, each is the log of its output.
    identities = {Add(*powers): 1} | {slot(i): log(slot(size + i)) for i in range(size)}
    form = Form(own / Add(*powers), size, identities)
    orders = [[*others[:i], own, *others[i:]] for i in range(size)]
    return [form.reordered(Form.written(size, lambda *_, o=order: own / Add(*o)).expr) for order in orders]

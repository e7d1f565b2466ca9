"""Activations. To add one: its formula in functions.py, its name in the config's lists, and its words."""

from functools import cache

from sympy import Add, exp, log

from derive.config.formulas import ACTIVATIONS
from derive.equations.form import Form, slot, slots
from derive.equations.formulas import function_form


def elementwise(name: str) -> Form:
    """`name` may be a formula in z."""
    return function_form(name, 1)


ELEMENTWISE = {name: elementwise(name) for name in ACTIVATIONS if name != "identity"}


@cache
def softmax_forms(size: int) -> list[Form]:
    """A form for each unit. Its own sum is always slot 0, so all of them share one set of derivatives."""
    own, *others = powers = [exp(z) for z in slots(size)]
    # Softmax ignores a shift of its sums. Shifted to make the denominator 1, each is the log of its output.
    identities = {Add(*powers): 1} | {slot(i): log(slot(size + i)) for i in range(size)}
    form = Form(own / Add(*powers), size, identities)
    orders = [[*others[:i], own, *others[i:]] for i in range(size)]
    return [form.reordered(Form.written(size, lambda *_, o=order: own / Add(*o)).expr) for order in orders]

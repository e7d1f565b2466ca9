"""A worked handbook of one training step, derived from a config.

>>> step = derive.load("handbook.yaml")
>>> step["dL/dW3[1,2]"].exact
Fraction(-14847767, 250000000)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derive.api import (
        Failure,
        Figure,
        Quantity,
        Refusal,
        Route,
        Step,
        Table,
        example,
        from_lists,
        from_torch,
        load,
    )

__all__ = [
    "Failure",
    "Figure",
    "Quantity",
    "Refusal",
    "Route",
    "Step",
    "Table",
    "example",
    "from_lists",
    "from_torch",
    "load",
]

if not TYPE_CHECKING:  # so that a type checker still notices a misspelt name

    def __getattr__(name):
        """Imported on first use: the command line imports this package, and must not wait for SymPy."""
        if name not in __all__:
            raise AttributeError(f"module 'derive' has no attribute {name!r}")
        return getattr(import_module("derive.api"), name)


def __dir__() -> list[str]:
    return __all__

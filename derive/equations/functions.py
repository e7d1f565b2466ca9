"""Functions that are printed by name. Each gives only its formula; SymPy finds the derivative."""

from typing import Any

from sympy import Dummy, Function, Piecewise, Rational, erf, exp, log, sqrt

Expr = Any  # SymPy has no type annotations.


class Named(Function):  # type: ignore[misc]
    is_extended_real = True
    formula: Any

    def fdiff(self, argindex: int = 1) -> Expr:
        stand_ins = [Dummy(real=True) for _ in self.args]
        derivative = self.formula(*stand_ins).diff(stand_ins[argindex - 1])
        in_sigmoids = derivative.xreplace(self.identities(*stand_ins))
        return in_sigmoids.xreplace(dict(zip(stand_ins, self.args, strict=True)))

    @staticmethod
    def identities(*args: Expr) -> dict[Expr, Expr]:
        """Equal things to put into SymPy's derivative, so that it reads as textbooks print it."""
        return {}


class larger(Named):
    """max(a, b), where a tie goes to the first. SymPy's own Max has slope ½ there."""

    formula = staticmethod(lambda a, b: Piecewise((b, b > a), (a, True)))


class sigmoid(Named):
    formula = staticmethod(lambda z: 1 / (1 + exp(-z)))

    @staticmethod
    def identities(*args: Expr) -> dict[Expr, Expr]:
        (z,) = args
        return {1 + exp(-z): 1 / sigmoid(z), exp(-z): (1 - sigmoid(z)) / sigmoid(z)}


class relu(Named):
    formula = staticmethod(lambda z: larger(0, z))


class leaky_relu(Named):
    formula = staticmethod(lambda z: larger(Rational(1, 100) * z, z))


class softplus(Named):
    formula = staticmethod(lambda z: log(1 + exp(z)))

    @staticmethod
    def identities(*args: Expr) -> dict[Expr, Expr]:
        (z,) = args
        return {1 + exp(z): exp(z) / sigmoid(z)}


class silu(Named):
    formula = staticmethod(lambda z: z * sigmoid(z))


class gelu(Named):
    formula = staticmethod(lambda z: z / 2 * (1 + erf(z / sqrt(2))))

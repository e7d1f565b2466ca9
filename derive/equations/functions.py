"""Functions that are printed by name. Each gives only its formula; SymPy finds the derivative."""

from operator import gt, lt
from typing import Any

from sympy import Abs, Dummy, Function, Piecewise, Rational, erf, exp, log, sqrt

Expr = Any  # SymPy has no type annotations.


class NamedFunction(Function):  # type: ignore[misc]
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


class larger(NamedFunction):
    """max(a, b, …), where a tie goes to the first. SymPy's own Max has slope ½ there."""

    @classmethod
    def formula(cls, *args: Expr) -> Expr:
        if len(args) == 2:
            return Piecewise((args[1], cls.beats(args[1], args[0])), (args[0], True))
        halves = args[: len(args) // 2], args[len(args) // 2 :]
        return cls(*(half[0] if len(half) == 1 else cls(*half) for half in halves))

    beats = staticmethod(gt)


class smaller(larger):
    beats = staticmethod(lt)


class magnitude(NamedFunction):
    """|z|. SymPy's own Abs would first ask whether z is real."""

    formula = staticmethod(Abs)


class sigmoid(NamedFunction):
    formula = staticmethod(lambda z: 1 / (1 + exp(-z)))

    @staticmethod
    def identities(*args: Expr) -> dict[Expr, Expr]:
        (z,) = args
        return {1 + exp(-z): 1 / sigmoid(z), exp(-z): (1 - sigmoid(z)) / sigmoid(z)}


class relu(NamedFunction):
    formula = staticmethod(lambda z: larger(0, z))


class leaky_relu(NamedFunction):
    formula = staticmethod(lambda z: larger(Rational(1, 100) * z, z))


class softplus(NamedFunction):
    formula = staticmethod(lambda z: log(1 + exp(z)))

    @staticmethod
    def identities(*args: Expr) -> dict[Expr, Expr]:
        (z,) = args
        return {1 + exp(z): exp(z) / sigmoid(z)}


class silu(NamedFunction):
    formula = staticmethod(lambda z: z * sigmoid(z))


class gelu(NamedFunction):
    formula = staticmethod(lambda z: z / 2 * (1 + erf(z / sqrt(2))))

"""Update rules, as torch.optim states them. A state starts at 0, and its `after()` is its new value."""

from fractions import Fraction

from sympy import sqrt

from derive.config.model import Optimizer
from derive.equations.equation import System
from derive.equations.form import DIFFERENCE, Form
from derive.equations.variable import LR, Variable, Vector, gradient, state

MOMENTUM, ALPHA, BETA1, BETA2, EPS, CLOCK = map(Variable, ("momentum", "alpha", "beta1", "beta2", "eps", "t"))

DESCEND = Form.written(3, lambda theta, lr, g: theta - lr * g)
_DESCEND_SCALED = Form.written(5, lambda theta, lr, g, square, eps: theta - lr * (g / (sqrt(square) + eps)))
_LOOK_AHEAD = Form.written(5, lambda theta, lr, g, mu, velocity: theta - lr * (g + mu * velocity))
_VELOCITY = Form.written(3, lambda mu, velocity, g: mu * velocity + g)
_VELOCITY_SCALED = Form.written(
    5, lambda mu, velocity, g, square, eps: mu * velocity + g / (sqrt(square) + eps)
)
_MEAN = Form.written(3, lambda beta, mean, g: beta * mean + (1 - beta) * g)
_MEAN_SQUARE = Form.written(3, lambda beta, square, g: beta * square + (1 - beta) * g**2)
_UNBIASED = Form.written(3, lambda moment, beta, t: moment / (1 - beta**t))
_TICK = Form.written(1, lambda t: t + 1)


def settings(optimizer: Optimizer) -> dict[Variable, Fraction]:
    chosen = {
        "rmsprop": {ALPHA: optimizer.alpha, EPS: optimizer.eps},
        "adam": {BETA1: optimizer.betas[0], BETA2: optimizer.betas[1], EPS: optimizer.eps},
    }.get(optimizer.name, {})
    return chosen | ({MOMENTUM: optimizer.momentum} if optimizer.momentum else {})


def update(
    system: System, optimizer: Optimizer, parameters: Vector, objective: Variable
) -> dict[Variable, Vector]:
    """Writes each parameter's update, and returns what is worked out for each, ending in its new value."""
    system.givens |= settings(optimizer)
    if optimizer.name == "adam":
        system.write(_start(system, CLOCK), _TICK, CLOCK)
    worked = {}
    for theta in parameters:
        first = len(system.equations)
        _RULES[optimizer.name](system, optimizer, theta, gradient(theta, objective))
        worked[theta] = tuple(equation.variable for equation in system.equations[first:])
        system.write(state("change", theta), DIFFERENCE, theta.after(), theta)
    return worked


def _start(system: System, memory: Variable) -> Variable:
    system.givens[memory] = Fraction(0)
    return memory.after()


def _remember(
    system: System, role: str, theta: Variable, form: Form, decay: Variable, *news: Variable
) -> Variable:
    memory = state(role, theta)
    return system.write(_start(system, memory), form, decay, memory, *news)


def _sgd(system: System, _: Optimizer, theta: Variable, g: Variable) -> None:
    system.write(theta.after(), DESCEND, theta, LR, g)


def _momentum(system: System, optimizer: Optimizer, theta: Variable, g: Variable) -> None:
    velocity = _remember(system, "velocity", theta, _VELOCITY, MOMENTUM, g)
    if optimizer.nesterov:
        system.write(theta.after(), _LOOK_AHEAD, theta, LR, g, MOMENTUM, velocity)
    else:
        _sgd(system, optimizer, theta, velocity)


def _rmsprop(system: System, optimizer: Optimizer, theta: Variable, g: Variable) -> None:
    square = _remember(system, "mean_square", theta, _MEAN_SQUARE, ALPHA, g)
    if optimizer.momentum:
        velocity = _remember(system, "velocity", theta, _VELOCITY_SCALED, MOMENTUM, g, square, EPS)
        _sgd(system, optimizer, theta, velocity)
    else:
        system.write(theta.after(), _DESCEND_SCALED, theta, LR, g, square, EPS)


def _adam(system: System, _: Optimizer, theta: Variable, g: Variable) -> None:
    m = _remember(system, "m", theta, _MEAN, BETA1, g)
    v = _remember(system, "v", theta, _MEAN_SQUARE, BETA2, g)
    mhat = system.write(state("mhat", theta).after(), _UNBIASED, m, BETA1, CLOCK.after())
    vhat = system.write(state("vhat", theta).after(), _UNBIASED, v, BETA2, CLOCK.after())
    system.write(theta.after(), _DESCEND_SCALED, theta, LR, mhat, vhat, EPS)


_RULES = {"sgd": _sgd, "momentum": _momentum, "rmsprop": _rmsprop, "adam": _adam}

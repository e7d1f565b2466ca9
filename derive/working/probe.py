"""A finite difference that is coarse enough to repeat on a calculator."""

from gmpy2 import mpq

from derive.equations.form import Form
from derive.equations.variable import Variable
from derive.maths.tree import Scripts, Token, bracketed, mark, scripted
from derive.notation.printers import Symbols
from derive.values.arithmetic import Undefined
from derive.values.program import Program
from derive.working.calculator import Operand, worked_out
from derive.working.lines import Line, Working

NUDGE = mpq(1, 1000)
_CENTRAL = Form.written(3, lambda up, down, nudge: (up - down) / (2 * nudge))


def probe(working: Working, parameter: Variable) -> Line | None:
    """None where a formula's domain does not allow the nudge."""
    network, given = working.derivation.network, working.derivation.givens
    forward = Program(network.forward)
    try:
        runs = [forward(given | {parameter: given[parameter] + nudge}) for nudge in (NUDGE, -NUDGE)]
    except Undefined:
        return None
    losses = [values[network.objective] for values in runs]
    operands = [*map(Operand, losses), Operand(NUDGE, typed=True)]
    slope = worked_out(_CENTRAL.expr, [*losses, NUDGE])
    arithmetic, result = working.arithmetic(_CENTRAL.expr, operands, slope)

    loss = working.notation.symbol(network.objective)
    loss = bracketed(loss) if isinstance(loss[-1], Scripts) else loss
    symbols = [*(scripted(loss, below=(mark(sign),)) for sign in "+−"), (Token("letter", "ε"),)]
    return Line(Symbols(symbols).print(_CENTRAL.expr), [], arithmetic, result)

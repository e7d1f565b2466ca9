"""A whole network as one list of definitions, from its input to what is differentiated."""

from derive.arrays.expression import Array, Definition, Named, added, constant, named
from derive.arrays.reductions import mean, total
from derive.arrays.samples import over_samples
from derive.calculus.algebra import as_array, times
from derive.equations.expansion import entries_of
from derive.equations.form import Form
from derive.equations.losses import LOSSES, loss_form
from derive.equations.network import Network
from derive.equations.variable import DATA_LOSS, L2, LOSS, PENALTY


def definitions_of(network: Network) -> list[Definition]:
    """They are one sample's. Where each sample has its own backward pass, they end in its own loss."""
    config = network.config
    if config.formulas:
        return network.definitions
    outputs, loss = network.stages[-1].outputs, named(network.samples[0].loss.role, ())
    definitions = [*network.definitions, Definition(loss, loss_of(config.loss, outputs, targets_of(network)))]
    if config.mixes_samples:
        of_batch = over_samples(config.reduction, loss, len(network.samples))
        definitions.append(Definition(named(network.data_loss.role, ()), of_batch))
    if config.l2 and not config.separates_samples:
        definitions += [Definition(named(PENALTY.role, ()), penalty_of(network)), penalised_loss()]
    return definitions


def penalised_loss() -> Definition:
    objective, loss, penalty = (named(variable.role, ()) for variable in (LOSS, DATA_LOSS, PENALTY))
    return Definition(objective, loss + penalty)


def targets_of(network: Network) -> Named:
    return named("y", network.stages[-1].outputs.shape)


def loss_of(name: str, outputs: Array, targets: Array) -> Array:
    if name not in LOSSES:
        return total(as_array(loss_form(name, 1).expr, [outputs, targets]))
    loss = LOSSES[name]
    terms = as_array(Form.written(2, loss.term).expr, [outputs, targets])
    summed = mean(terms) if loss.is_mean else total(terms)
    return summed if loss.factor == 1 else times(as_array(loss.factor, []), summed)


def penalty_of(network: Network) -> Array:
    penalised = set(network.penalised)
    squares = [total(array**2) for array in network.given_arrays if entries_of(array)[0] in penalised]
    return named(L2.role, ()) / constant(2) * added(squares or [constant(0)])

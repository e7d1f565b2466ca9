"""Each kind of layer: the shape that it makes of its input's shape, or why the two do not fit."""

from math import prod

from derive.config.arrays import Shape, shape, sized
from derive.config.formulas import operations
from derive.config.keys import ACTIVATIONS
from derive.config.model import LayerConfig


class Misfit(Exception):
    """Completes the sentence "layer 2's ...". `result` is the output's shape, if that is still known."""

    def __init__(self, key: str, cause: str, result: Shape | None = None) -> None:
        self.key, self.cause, self.result = key, cause, result


def output_shape(layer: LayerConfig, given: Shape) -> Shape:
    return _KINDS[layer.type](layer, given)


def connections(layer: LayerConfig, given: Shape, result: Shape) -> int:
    """About how many products a forward pass takes."""
    fan_in = {
        "dense": given[-1] + 1,
        "conv": prod(shape(layer.weights)[-3:]) + 1,
        "rnn": given[-1] + result[-1] + 1,
        "attention": 4 * given[0]
        + 3 * given[-1]
        + (given[0] ** 2 + 2 * len(layer.key) * given[-1]) // result[-1],
        "layernorm": 8,
    }.get(layer.type, layer.size**2 + 1)
    steps = given[0] if layer.type == "rnn" and layer.output == "last" else 1
    if layer.activation not in ACTIVATIONS:
        fan_in += formula_work(layer.activation)
    # A softmax joins each of its units to each other.
    return prod(result) * steps * (fan_in + result[-1] * (layer.activation == "softmax"))


def formula_work(text: str) -> int:
    """In connections, each of which takes about four operations, forward and back."""
    return operations(text) // 4


def _rank(layer: LayerConfig, given: Shape, ranks: tuple[int, ...], wanted: str) -> None:
    if len(given) not in ranks:
        found = f"a vector of {given[0]}" if len(given) == 1 else sized(given)
        raise Misfit("type", f"input is {found}, but {layer.type} takes {wanted}")


def _projected(key: str, layer: LayerConfig, given: Shape) -> Shape:
    rows, columns = shape(getattr(layer, key))
    if columns == given[-1]:
        return (*given[:-1], rows)
    if columns == prod(given):
        cure = "To read all of it as one vector, put `- type: flatten` before this layer."
    elif rows == given[-1]:
        cure = "The transpose would fit: write one row for each unit, and one column for each input."
    else:
        cure = f"Give each row {given[-1]}."
    cause = f"'{key}' is {rows}×{columns}, but its input has a width of {given[-1]}. {cure}"
    raise Misfit(key, cause, (*given[:-1], rows) if cure.startswith("Give") else None)


def _dense(layer: LayerConfig, given: Shape) -> Shape:
    _rank(layer, given, (1, 2), "a vector or a sequence. Put `- type: flatten` before it.")
    return _projected("weights", layer, given)


def _conv(layer: LayerConfig, given: Shape) -> Shape:
    *channels, height, width = shape(layer.weights)
    if len(channels) == 1:
        raise Misfit("weights", "'weights' has three levels. Write a kernel as [h][w] or as [out][in][h][w].")
    wanted = "[C][H][W] with an [out][in][h][w] kernel." if channels else "[H][W] with an [h][w] kernel."
    _rank(layer, given, (3 if channels else 2,), wanted)
    if channels and channels[1] != given[0]:
        raise Misfit(
            "weights", f"kernels have {channels[1]} channels, but its input has {given[0]}. Match them."
        )
    room = given[-2] + 2 * layer.padding - height, given[-1] + 2 * layer.padding - width
    if min(room) < 0:
        cause = f"{height}×{width} kernel is larger than its {sized(given[-2:])} input. Add 'padding'."
        raise Misfit("weights", cause)
    return (*channels[:1], *(spare // layer.stride + 1 for spare in room))


def _pool(layer: LayerConfig, given: Shape) -> Shape:
    _rank(layer, given, (2, 3), "a grid, [H][W] or [C][H][W].")
    if layer.size > min(given[-2:]):
        raise Misfit("size", f"'size' is {layer.size}, but its input is only {sized(given[-2:])}. Reduce it.")
    return (*given[:-2], *(side // layer.size for side in given[-2:]))


def _rnn(layer: LayerConfig, given: Shape) -> Shape:
    _rank(layer, given, (2,), "a sequence, with a row for each time step.")
    steps, units = _projected("weights", layer, given)
    if shape(layer.recurrent) != (units, units):
        cause = f"'recurrent' is {sized(shape(layer.recurrent))}, but its units need {units}×{units}."
        raise Misfit("recurrent", cause)
    return (steps, units) if layer.output == "all" else (units,)


def _attention(layer: LayerConfig, given: Shape) -> Shape:
    _rank(layer, given, (2,), "a sequence, with a row for each token.")
    queries, keys, values = (_projected(key, layer, given) for key in ("query", "key", "value"))
    if queries != keys:
        raise Misfit(
            "key", f"'query' has {queries[1]} rows and its 'key' has {keys[1]}. Make them equal.", values
        )
    return values


def _layernorm(layer: LayerConfig, given: Shape) -> Shape:
    _rank(layer, given, (1, 2), "a vector or a sequence. Put `- type: flatten` before it.")
    if layer.weights and shape(layer.weights) != given[-1:]:
        cause = f"'weights' is {sized(shape(layer.weights))}. Give a flat list of {given[-1]}."
        raise Misfit("weights", cause, given)
    return given


_KINDS = {
    "dense": _dense,
    "conv": _conv,
    "maxpool": _pool,
    "avgpool": _pool,
    "flatten": lambda _, given: (prod(given),),
    "rnn": _rnn,
    "attention": _attention,
    "layernorm": _layernorm,
}

"""The Python interface. `derive` exports these names."""

from os import PathLike
from pathlib import Path

from derive.api.agreement import check_agreement
from derive.api.display import Figure, Table
from derive.api.pytorch import NAME, layers_of, numbers, refusal
from derive.api.quantity import Quantity, Route
from derive.api.source import Source, as_yaml
from derive.api.step import Step
from derive.commands.init import example_text, examples
from derive.config.document import Node, decode, read_bytes
from derive.config.fields import Choice
from derive.refusal import Failure, Refusal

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


def load(path: str | PathLike[str] = "handbook.yaml", /, **keys: object) -> Step:
    """The step that a config file describes. `keys` replace the file's own: `load("net.yaml", lr=0.5)`."""
    file = Path(path)
    text = decode(read_bytes(file), str(file))
    return Step(Source(text, str(file), file.stem, is_file=True, files=[file.absolute()]).changed(keys))


def example(name: str = "reference", /, **keys: object) -> Step:
    """One of the examples that `derive init --list` names."""
    name = Choice(dict.fromkeys(examples(), ())).read(Node("derive.example", 0, name), "example")
    return Step(Source(example_text(name), name, name).changed(keys))


def from_lists(**keys: object) -> Step:
    """A step from the config's own keys: `from_lists(input=[1, 2], target=1, layers=[{"units": 1}])`.

    A key that is None is left out.
    """
    name = "derive.from_lists"
    return Step(Source(as_yaml(keys, name), name, "handbook"))


def from_torch(module: object, input: object, target: object = None, **keys: object) -> Step:
    """A step of an `nn.Sequential` on a sample or a batch. `keys` are the config's, such as `lr`.

    The module is run too, and refused unless it gives the same outputs, gradients and step.
    """
    if "layers" in keys:
        raise refusal("the layers are the module's. Leave out 'layers', or use derive.from_lists.")
    layers, shape = layers_of(module, input)
    typed = [{key: numbers(value) for key, value in layer.items()} for layer in layers]
    keys = {"input": numbers(input), "target": numbers(target), "layers": typed, **keys}
    source = Source(as_yaml(keys, NAME), NAME, "handbook")
    with source.blamed():
        config = source.read()
    if (len(config.input),) * config.batch + config.shapes[-1] != shape:
        cause = "a Flatten must join all of a sample's axes: give the input a batch axis, or use Flatten(0)."
        raise refusal(cause)
    step = Step(source)
    check_agreement(module, input, layers, step._derivation)
    return step

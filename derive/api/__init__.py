"""The Python interface. `derive` exports these names."""

from os import PathLike
from pathlib import Path

from derive.api.display import Figure, Table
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
    """A step of an `nn.Module` on a sample or a batch. `keys` are the config's, and `loss` may be PyTorch's.

    The module is run too, and refused unless it gives the same outputs, gradients and step.
    """
    from derive.api.pytorch import step_of  # PyTorch is optional, and slow to import.

    return step_of(module, input, target, keys)

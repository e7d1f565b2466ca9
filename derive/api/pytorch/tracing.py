"""A module's `forward` as a torch.fx graph. Each node is also worked out, so sizes are plain numbers."""

from collections.abc import Iterator
from operator import getitem
from typing import Any, NamedTuple, NoReturn

import torch
from torch import fx, nn

from derive.api.pytorch.refusals import refusal
from derive.api.pytorch.running import Module, Tensor, first, is_pytorchs, untouched
from derive.refusal import Refusal

Node = Any

_WHOLE = (nn.RNN, nn.LSTM, nn.GRU, nn.MultiheadAttention)  # All others are followed to their functions.
_SIZES = ("size", "dim", "ndimension", "numel", "nelement", "is_floating_point", "is_contiguous")


class Call(NamedTuple):
    """What is known of a node."""

    name: str  # the same for torch.relu, F.relu, x.relu() and x.relu_()
    function: Any
    result: Any
    module: Module  # whose `forward` made the call
    path: str  # of that module
    random_state: Tensor  # before the call

    @property
    def subject(self) -> str:
        return _subject(self.name, self.module, self.path)


def _subject(name: str, module: Module, path: str) -> str:
    kind = type(module).__name__
    if is_pytorchs(module):
        return f"module {path}, {kind}," if path else kind
    return f"{name}, in {kind}.forward,"


def call_of(node: Node) -> Call:
    call: Call = node.meta["call"]
    return call


def trace(module: Module, inputs: list[Tensor]) -> list[Node]:
    """The inputs, then each node that the output needs, in order. The last is the output."""
    _check_parts(module)
    tracer = _Tracer(module)
    with untouched(module), torch.no_grad():
        *nodes, end = tracer.trace(lambda: tracer.run(inputs)).nodes
    needed = set(end.all_input_nodes)
    for node in reversed(nodes):
        if node in needed:
            needed.update(node.all_input_nodes)
    return [node for node in nodes if node in needed or node.op == "placeholder"]


def _check_parts(module: Module) -> None:
    for path, part in module.named_modules():
        if isinstance(part, torch.jit.ScriptModule):
            raise refusal("a scripted module can't be traced. Give the nn.Module that it was made from.")
        if any(map(nn.parameter.is_lazy, part.parameters(recurse=False))):
            raise refusal(f"{_subject('', part, path)} has no weights yet. Run the module once first.")
        for name, value in vars(part).items():  # A true parameter is not a plain attribute.
            if is_pytorchs(part) and torch.is_tensor(value) and name.startswith(("weight", "bias")):
                raise refusal(
                    f"{_subject(name, part, path)} computes its '{name}' from other tensors, as pruning "
                    "does, and so takes another step. Make it a parameter again, as "
                    "torch.nn.utils.prune.remove does."
                )


class _Proxy(fx.Proxy):  # type: ignore[misc]
    def __getattr__(self, name: str) -> Any:
        found = getattr(call_of(self.node).result, name)
        if torch.is_tensor(found):
            return self.tracer.create_proxy("call_function", getattr, (self, name), {})
        return super().__getattr__(name) if callable(found) else found

    def __len__(self) -> int:
        return len(call_of(self.node).result)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __bool__(self) -> bool:
        self.tracer.refuse("an `if` on a tensor", "may go another way after a step, which a config can't say")
        return False

    def __setitem__(self, index: Any, value: Any) -> None:
        self.tracer.refuse("assigning to part of a tensor", "is not supported. Use torch.cat")


class _Tracer(fx.Tracer):  # type: ignore[misc]
    def __init__(self, module: Module) -> None:
        super().__init__()
        self._paths = {part: path for path, part in module.named_modules()}
        self._within = [module]
        self._is_working_out = False

    def run(self, inputs: list[Tensor]) -> Any:
        module = self._within[0]
        try:
            output = first(self.call_module(module, None, [self._leaf("placeholder", x) for x in inputs], {}))
        except Refusal:
            raise
        except Exception as error:  # `forward` is the caller's own code, and may raise anything.
            if is_pytorchs(self._within[-1]):
                self.refuse("", f"does not fit its input: {str(error).rstrip('.')}")
            kind = type(self._within[-1]).__name__
            raise refusal(f"{kind}.forward can't be traced. {type(error).__name__}: {error}") from error
        if not isinstance(output, fx.Proxy):
            raise refusal(f"{type(module).__name__}.forward must return a tensor made from its input.")
        return output

    def refuse(self, name: str, cause: str) -> NoReturn:
        raise refusal(f"{_subject(name, *self._place)} {cause}.") from None

    @property
    def _place(self) -> tuple[Module, str]:
        return self._within[-1], self._paths.get(self._within[-1], "")

    def call_module(self, module: Module, _: Any, args: Any, kwargs: Any) -> Any:
        """Leaves out the hooks. The comparison with PyTorch finds those that change anything."""
        if self._is_working_out:
            return module.forward(*args, **kwargs)
        if is_pytorchs(module) and args:
            args = (first(args[0]), *args[1:])
        self._within.append(module)
        if type(module) in _WHOLE:
            result = self.create_proxy("call_module", type(module).__name__, tuple(args), kwargs)
        else:
            result = module.forward(*args, **kwargs)
        self._within.pop()
        return result

    def getattr(self, _: str, value: Any, __: Any) -> Any:
        is_traced = isinstance(value, nn.Parameter) and not self._is_working_out
        return self._leaf("get_attr", value) if is_traced else value

    def create_arg(self, value: Any) -> Any:
        return self._leaf("get_attr", value).node if torch.is_tensor(value) else super().create_arg(value)

    def _leaf(self, kind: str, tensor: Tensor) -> Any:
        return self._proxy(
            self.graph.create_node(kind, "tensor"), Call(kind, None, tensor, *self._place, None)
        )

    def _proxy(self, node: Node, call: Call) -> Any:
        """A tuple of tensors becomes a tuple of proxies."""
        node.meta["call"] = call
        if not isinstance(call.result, tuple | list):
            return None if call.result is None else _Proxy(node, self)
        parts = [
            self._proxy(self.graph.call_function(getitem, (node, i)), call._replace(name="part", result=part))
            for i, part in enumerate(call.result)
        ]
        return type(call.result)(parts)

    def create_proxy(self, kind: str, target: Any, args: Any, kwargs: Any, *_: Any, **__: Any) -> Any:
        name, function = _named(kind, target, args, self._within[-1])
        nodes, keyed = self.create_arg(args), self.create_arg(kwargs)
        # Copies, since a call may work in place.
        given, options = fx.node.map_arg((nodes, keyed), lambda node: call_of(node).result.clone())
        random_state = torch.get_rng_state()
        self._is_working_out = True
        try:
            result = function(*given, **options)
        except (RuntimeError, IndexError, ValueError, AssertionError) as error:
            self.refuse(name, f"does not fit its input: {str(error).rstrip('.')}")
        finally:
            self._is_working_out = False
        if name in _SIZES:
            return result
        if not torch.is_tensor(first(result)):
            self.refuse(name, "takes numbers out of a tensor, where no gradient can follow. Keep the tensor")
        node = self.graph.create_node(kind, target, nodes, keyed)
        if args and isinstance(args[0], _Proxy) and result is given[0]:
            args[0].node = node  # It worked in place, so the old name has the new value.
        return self._proxy(node, Call(name, function, result, *self._place, random_state))


def _named(kind: str, target: Any, args: Any, module: Module) -> tuple[str, Any]:
    """A call's name, and the function that makes it."""
    if kind == "call_module":
        return target, module.forward
    if kind == "call_method":
        return target.strip("_"), getattr(torch.Tensor, target)
    return (args[1] if target is getattr else target.__name__.strip("_")), target

"""A name borrowed from PyTorch or Keras has their meaning, or is refused with the difference."""

from math import prod

from derive.arrays.nested import Shape, shape
from derive.config.fields import folded
from derive.config.model import Config
from derive.config.sections import Entries

# PyTorch's `reduction: sum` adds over the outputs too, and not only over the samples.
_SUMMED = {"mseloss": "squared", "l1loss": "abs(yhat - y)", "l1": "abs(yhat - y)"}


def meant_loss(entries: Entries, output: Shape | None) -> str | None:
    """The loss that its spelling means for this output. None if it was refused."""
    loss: str | None = entries.get("loss", Config.loss)
    if "loss" not in entries.values or not output:
        return loss
    typed, summed = entries.texts["loss"], entries.get("reduction") == "sum"
    if difference := _difference(folded(typed), output, summed):
        entries.refuse("loss", f"'{typed}' {difference}")
        return None
    return _SUMMED.get(folded(typed), loss) if summed and prod(output) > 1 else loss


def _difference(word: str, output: Shape, summed: bool) -> str | None:
    outputs, rows = prod(output), prod(output[:-1])
    if word == "crossentropyloss":
        return (
            "in PyTorch takes raw scores, and applies softmax itself. For that loss, end the last layer with "
            "`activation: softmax` and write `loss: cross_entropy`, which takes probabilities."
        )
    if outputs > 1 and (word == "binarycrossentropy" or (word == "bceloss" and not summed)):
        owner = "PyTorch" if word == "bceloss" else "PyTorch and Keras"
        return (
            f"in {owner} takes the mean over the {outputs} outputs, but 'bce' adds them up. "
            "Write `loss: bce` for the sum, or for the mean, "
            f"`loss: -(y*ln(yhat) + (1 - y)*ln(1 - yhat))/{outputs}`."
        )
    if word == "categoricalcrossentropy" and rows > 1 and not summed:
        return (
            f"in Keras takes the mean over the output's {rows} rows, but 'cross_entropy' adds them up. "
            f"Write `loss: cross_entropy` for the sum, or for the mean, `loss: -y*ln(yhat)/{rows}`."
        )
    return None


def check_layer(entries: Entries) -> None:
    kind = entries.get("type", "dense")
    if "weights" in entries.values and folded(entries.places["weights"].text or "") == "kernel":
        if kind != "conv":
            entries.refuse(
                "weights",
                "'kernel' in Keras is [in][out], but a row here is one unit, [out][in]. "
                "Write 'weights', with the transpose of a Keras kernel. A convolution needs `type: conv`.",
            )
        elif len(shape(entries.values["weights"])) == 4:
            entries.refuse(
                "weights",
                "'kernel' in Keras is [h][w][in][out], but here it is [out][in][h][w]. "
                "Write 'weights', with the axes in that order.",
            )
    if folded(entries.texts.get("type", "")) == "layernormalization" and "eps" not in entries.places:
        entries.refuse(
            "type",
            "'LayerNormalization' in Keras adds 0.001 to the variance, but 'layernorm' adds 0.00001. "
            "Give 'eps', or write `type: layernorm`.",
        )

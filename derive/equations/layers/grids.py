"""Layers on grids: convolution, pooling and flattening."""

from collections import defaultdict
from functools import cache

from derive.equations.equation import Sheet
from derive.equations.form import COPY, Form
from derive.equations.functions import larger
from derive.equations.layers.layer import Layer, write_sum
from derive.equations.losses import reduction_form


def conv(sheet: Sheet, layer: Layer) -> None:
    """A weight that lies over the padding adds nothing, so it is left out of that sum."""
    cells = {cell.indices: cell for cell in layer.inputs}
    kernels = defaultdict(list)
    for weight in layer.parameters["W"]:
        kernels[weight.indices[:-3]].append(weight)
    for z in layer.sums:
        top, left = ((i - 1) * layer.spec.stride - layer.spec.padding for i in z.indices[-2:])
        under = {
            weight: cells[place]
            for weight in kernels[z.indices[:-2]]
            if (place := (*weight.indices[1:-2], top + weight.indices[-2], left + weight.indices[-1]))
            in cells
        }
        unit = z.indices[0] - 1 if len(z.indices) == 3 else 0
        write_sum(sheet, z, tuple(under), tuple(under.values()), layer.bias_of(unit))


def pool(sheet: Sheet, layer: Layer) -> None:
    size, windows = layer.spec.size, defaultdict(list)
    for cell in layer.inputs:
        windows[(*cell.indices[:-2], *((i - 1) // size + 1 for i in cell.indices[-2:]))].append(cell)
    form = _largest(size**2) if layer.spec.type == "maxpool" else reduction_form("mean", size**2)
    for z in layer.sums:
        sheet.write(z, form, *windows[z.indices])


@cache
def _largest(count: int) -> Form:
    return Form.written(count, larger) if count > 1 else COPY


def flatten(sheet: Sheet, layer: Layer) -> None:
    for z, cell in zip(layer.sums, layer.inputs, strict=True):
        sheet.write(z, COPY, cell)

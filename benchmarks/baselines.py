"""What a lecturer would use instead, as scripts. Each takes the first weight as its argument."""

import yaml

from derive.commands.init import example_text

PLAIN_SYMPY = """
import random, sys
import sympy

draw, values = random.Random(0), {}
h = [0.5, -1, 2, 1.5]
for k, units in enumerate((8, 8, 3)):
    sums = []
    for i in range(units):
        *weights, bias = own = sympy.symbols(f"p{k}_{i}_:{len(h) + 1}", real=True)
        values |= {p: draw.randint(-9, 9) / 10 for p in own}
        sums.append(sum(w * x for w, x in zip(weights, h)) + bias)
    h = sums if k == 2 else [sympy.Max(0, z) for z in sums]
values[next(iter(values))] = float(sys.argv[1])
loss = sum((yhat - 1) ** 2 for yhat in h) / 2
print([loss.diff(p).xreplace(values) for p in values])
"""


def handcalcs_script():
    """The reference network as the statements that a lecturer would write out: both passes and the update."""
    layers = yaml.safe_load(example_text("reference"))["layers"]
    givens = {"h_0_1": 1.0, "h_0_2": 0.5, "y": 1.0, "eta": 0.1}
    units = {k: range(1, len(layer["bias"]) + 1) for k, layer in enumerate(layers, 1)} | {0: (1, 2)}
    for k, layer in enumerate(layers, 1):
        for i in units[k]:
            givens |= {f"W_{k}_{i}{j}": w for j, w in enumerate(layer["weights"][i - 1], 1)}
            givens[f"b_{k}_{i}"] = layer["bias"][i - 1]

    def forward(n):
        for k, layer in enumerate(layers, 1):
            for i in units[k]:
                terms = " + ".join(f"W{n}_{k}_{i}{j} * h{n * (k > 1)}_{k - 1}_{j}" for j in units[k - 1])
                yield f"z{n}_{k}_{i} = {terms} + b{n}_{k}_{i}"
                if "activation" in layer:
                    yield f"{'a' if 'residual' in layer else 'h'}{n}_{k}_{i} = max(0, z{n}_{k}_{i})"
                if "residual" in layer:
                    yield f"h{n}_{k}_{i} = a{n}_{k}_{i} + h{n}_1_{i}"
        yield f"e{n} = z{n}_5_1 - y"
        yield f"L{n} = e{n} ** 2 / 2"

    def backward():
        yield "delta_5_1 = e"
        for k in range(5, 0, -1):
            for i in units[k]:
                yield from (f"dW_{k}_{i}{j} = delta_{k}_{i} * h_{k - 1}_{j}" for j in units[k - 1])
                yield f"db_{k}_{i} = delta_{k}_{i}"
            for j in units[k - 1] if k > 1 else ():
                terms = " + ".join(f"delta_{k}_{i} * W_{k}_{i}{j}" for i in units[k])
                if k == 2:
                    yield f"p_{j} = {terms}"
                yield f"g_{k - 1}_{j} = " + (f"p_{j} + g_3_{j}" if k == 2 else terms)
                yield f"delta_{k - 1}_{j} = g_{k - 1}_{j} * 1"

    updates = [f"{p[0]}n{p[1:]} = {p} - eta * d{p}" for p in givens if p[0] in "Wb"]
    statements = [*forward(""), *backward(), *updates, *forward("n")]
    assert len(statements) == 115
    return "\n".join(
        [
            "import sys\nfrom handcalcs.decorator import handcalc\n\n@handcalc(precision=3)",
            f"def step({', '.join(givens)}):",
            *(f"    {statement}" for statement in statements),
            f"\nprint(step(**{givens} | {{'W_1_11': float(sys.argv[1])}})[0])\n",
        ]
    )

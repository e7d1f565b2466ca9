"""Claims about the gradients as a whole."""

from itertools import pairwise

from claims.reading import NUMBER, claim, is_zero

CELLS = f"(?: {NUMBER})+ "  # between a parameter and its remark in the table


def _steepest(gradients):
    top = max(map(abs, gradients.values()))
    return [name for name, g in gradients.items() if is_zero(abs(g) / top - 1)]


def _weights(truth, layer=""):
    return {n: g for n, g in truth.gradients.items() if n[0] != "b" and f"{layer}[" in n}


@claim(
    r"The largest gradient is that of the [a-z ]+ <@names>, at <#value>",
    "绝对值最大的是[^ ]+ <@names> 的梯度，为 <#value>",
)
def largest(truth, at, names, value):
    assert names == _steepest(truth.gradients) and value.fits(truth.gradients[names[0]])


@claim(
    r"The largest gradients, of size <#size>, are those of <@names>\.",
    r"。 ?<@names> 的梯度绝对值并列最大，为 <#size>",
)
def joint_largest(truth, at, names, size):
    assert names == _steepest(truth.gradients) and size.fits(abs(truth.gradients[names[0]]))


@claim(
    "Among the weights, <@names> leads?, with a size of <#size>",
    "权重之中，<@names> 的梯度绝对值最大，为 <#size>",
)
def largest_weights(truth, at, names, size):
    assert names == _steepest(_weights(truth)) and size.fits(abs(truth.gradients[names[0]]))


@claim(r"yet <#count> gradients? \w+ <sign>", "却有 <#count> 个梯度为<sign>", positive="正", negative="负")
def against_the_error(truth, at, count, sign):
    last, side = truth.trace()[-1], 1 if sign == "positive" else -1
    assert side * (last.h - last.target) < 0
    assert count == sum(side * g > 1e-13 for g in truth.gradients.values())


@claim(
    r"<#count> gradients? \w+ exactly 0, so this step leaves",
    "有 <#count> 个梯度恰好为 0，相应的参数在这一步保持不变",
)
def zeros(truth, at, count):
    flat = [name for name, g in truth.gradients.items() if is_zero(g)]
    assert count == len(flat)
    assert all(abs(truth.found[f"{name}@1"] - truth.found[name]) < 1e-9 for name in flat)


@claim("Every parameter's gradient is 0", "所有参数的梯度都是 0", stepwise=True)
def no_gradient(truth, at):
    assert all(map(is_zero, truth.gradients.values()))


@claim("Rounding has turned every", "舍入把所有参数的梯度", stepwise=True)
def all_rounded_away(truth, at):
    assert any(truth.gradients.values())


@claim(f"<@names>{CELLS}0 only by rounding", f"<@names>{CELLS}因舍入而为 0", stepwise=True)
def rounded_away(truth, at, names):
    assert truth.gradients[names[0]]


@claim("Here, though, we stand on a kink", "本例正处在不可导点上")
def reading_fails_on_kink(truth, at):
    assert any(map(truth.is_on_kink, truth.gradients))


@claim(f"<@names>{CELLS}on a kink: a convention", f"<@names>{CELLS}不可导点，按约定取值")
def convention(truth, at, names):
    assert truth.is_on_kink(names[0])


@claim(
    f"<@names>{CELLS}(?P<cause>its unit is off|its input is 0|no gradient reaches)",
    f"<@names>{CELLS}<cause>",
    **{
        "its unit is off": "所在神经元未激活",
        "its input is 0": "它的输入为 0",
        "no gradient reaches": "没有梯度传到",
    },
)
def cause_of_zero(truth, at, names, cause):
    name = names[0]
    stage, unit = truth.trace()[int(name[1])], int(name[3]) - 1
    assert is_zero(truth.gradients[name])
    if cause == "its input is 0":
        assert stage.x[int(name[5]) - 1] == 0
    else:
        assert stage.z[unit] < 0 if cause == "its unit is off" else is_zero(stage.delta[unit])


@claim("Units <&units> of layer <#layer> start with the same", "第 <#layer> 层的 <&units> 号神经元参数相同")
def twins(truth, at, units, layer):
    """They do the work of one unit on any input, before the update and after it."""
    for network in (truth, truth.updated):
        stage = network.trace()[int(layer)]
        assert is_zero(stage.h[units].max() - stage.h[units].min())
        assert "residual" not in stage.spec


@claim(r"The data's share is 0 for <@names>\.", r"<@names> 的数据份额为 0")
def penalty_only(truth, at, names):
    without = truth.but(l2=0)
    for name in names:
        assert is_zero(without.gradients[name]) and truth.gradients[name] * truth.found[name] > 0


@claim(
    r"weight gradient <way> at every layer\.[^.]* about <#ratio> times[^.]*\.[^.]* about <#fold>-fold",
    "权重梯度的最大绝对值都<way>：[^。]*的 <#ratio> 倍。[^。]*约 <#fold> 倍",
    shrinks="变小",
    grows="变大",
)
def trend(truth, at, way, ratio, fold):
    weights = [max(map(abs, _weights(truth, k).values())) for k in range(1, len(truth.layers) + 1)]
    deltas = [stage.delta.abs().max() for stage in truth.trace()[1:]]
    for sizes, said in ((weights, ratio), (deltas, fold)):
        rising = sizes if way == "shrinks" else sizes[::-1]
        assert all(a < b for a, b in pairwise(rising))
        assert said > 10 and said.is_about(rising[-1] / rising[0])

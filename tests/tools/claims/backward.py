"""Claims about a gradient's meaning, and about the way back through dense layers."""

from claims.reading import SIGNAL, claim, is_zero, where


@claim(
    r"Raising <@names> a little <way> the \w+ by about <#size> times",
    "把 <@names> 调大一点，[^，]*就会<way>，幅度约为调整量的 <#size> 倍",
    stepwise=True,
    lowers="减小",
    raises="增大",
)
def response(truth, at, names, way, size):
    leeway = 0.1 if truth.config.get("rounding") == "stepwise" else 1e-3
    for slope in truth.sides(names[0]):
        assert (slope < 0) == (way == "lowers")
        assert abs(abs(slope) - size) <= size.margin + leeway * abs(slope) + 1e-5


@claim(
    r"/∂<@names> = [\d.]+( for the whole batch)?\. The ground is level",
    r"/∂<@names> = [\d.]+。在这个方向上，脚下是平的",
    stepwise=True,
)
def level_ground(truth, at, names):
    assert is_zero(truth.gradients[names[0]])
    assert not truth.is_on_kink(names[0])


@claim(
    r"/∂<@names> = [^:]*: the ground does slope, [a-z ]*<#slope>",
    "/∂<@names> = [^：]*：脚下其实有坡度，不作舍入时梯度约为 <#slope>",
    stepwise=True,
)
def slope_rounded_away(truth, at, names, slope):
    assert slope and slope.is_about(truth.gradients[names[0]])


@claim(
    r"/∂<@names> . \S+(?: for the whole batch.)? We stand on a kink", r"/∂<@names> . \S+。不过这里是不可导点"
)
def example_on_kink(truth, at, names):
    assert truth.is_on_kink(names[0])


@claim(
    r"That makes <#count> gradients? [a-z' ]*0: \w+ of <@names>\.", "对 <#count> 个参数的梯度为 0：<@names>。"
)
def blocked(truth, at, count, names):
    assert count == len(names)
    for name in names:
        unit = int(name[3]) - 1
        assert at.stage.z[unit] <= 0 and at.stage.delta[unit] == 0


@claim("still carries the gradient that reached units? <&units>", "仍能把到达 <&units> 号神经元的梯度")
def bypassed(truth, at, units):
    assert all(at.stage.z[units] < 0) and all(at.stage.h.grad[units] != 0)
    assert at.stage.spec["residual"] > 0


@claim("does not rescue units? <&units>", "救不了 <&units> 号")
def not_rescued(truth, at, units):
    assert all(at.stage.h.grad[units] != 0) and all(at.stage.delta[units] == 0)
    assert "residual" not in at.stage.spec


def _saturated(stage):
    slopes = 1 - stage.a**2 if stage.spec["activation"] == "tanh" else 4 * stage.a * (1 - stage.a)
    return where(slopes < 0.05)


@claim(r"Units? <&units> \w+ saturated", "<&units> 号神经元已经饱和")
def saturated(truth, at, units):
    assert units == _saturated(at.stage)


@claim("scaled down sharply", "大幅削弱")
def saturation_shrinks(truth, at):
    """What arrives must not have been blown up by the very saturation."""
    stage, units = at.stage, _saturated(at.stage)
    assert all(stage.delta[units].abs() <= 0.05 * stage.a.grad[units].abs())
    assert at.layer < len(truth.layers) or truth.config.get("loss") != "bce"


@claim("does not hold learning back", "学习并不会因此变慢")
def saturation_cancels(truth, at):
    assert at.stage.delta.allclose(at.stages[-1].h - at.stages[-1].target)


@claim(
    f"In {SIGNAL}, the paths pull in opposite directions and <how>",
    f"在 {SIGNAL} 中，各路径有正有负，<how>",
    partly="抵消了一部分",
    cancel="恰好完全抵消",
)
def paths_oppose(truth, at, units, layer, how):
    stages, layer, unit = at.stages, int(layer), units[0]
    after = stages[layer + 1]
    paths = [row[unit] * delta for row, delta in zip(after.spec["weights"], after.delta, strict=True)]
    paths += [stage.h.grad[unit] for stage in stages[1:] if stage.spec.get("residual") == layer]
    assert min(paths) < 0 < max(paths)
    assert is_zero(sum(paths)) == (how == "cancel")

"""Claims about the update and what it did."""

from itertools import pairwise

from claims.reading import SIGNAL, claim, is_zero, where

WAYS = {"fell": "下降", "rose": "上升"}


def _after(truth, rate):
    return truth.but(lr=rate, steps=1).loss_after


def _changes(truth):
    return [truth.found[f"{name}@1"] - truth.found[name] for name in truth.gradients]


def _errors(truth):
    last = truth.trace()[-1]
    return (last.h - last.target).item(), (truth.updated.trace()[-1].h - last.target).item()


@claim(
    r"first multiplied by 1 - η ?λ . <#factor>,[^.]*\. Left to", "先乘以 1 - η ?λ . <#factor>，[^。]*。若只有"
)
def decay(truth, at, factor):
    assert 0 < factor <= 1 and factor.fits(1 - truth.config["lr"] * truth.config["l2"])


@claim(r"the lowest \w+ comes near η = <#rate>", "在 η = <#rate> 附近最低")
def best_rate(truth, at, rate):
    """It beats its neighbours, our own rate, and any tenth of ours that the next chapter may offer."""
    ours = truth.config.get("lr", 0.1)
    best = min(_after(truth, rate * near) for near in (0.95, 0.975, 0.99, 1, 1.01, 1.025, 1.05))
    assert best < truth.loss
    assert all(best <= _after(truth, other) + 1e-12 for other in (0.8 * rate, ours, ours / 10, ours / 100))


@claim("The curve is flat", "曲线是平的")
def flat_curve(truth, at):
    assert is_zero(_after(truth, 10) - truth.loss)


@claim(
    r"In this step, <#up> parameters? go(?:es)? up(?:,| and) <#down> go(?:es)? down",
    "这一步里，<#up> 个参数调大，<#down> 个参数调小",
)
def moves(truth, at, up, down):
    assert (up, down) == (sum(c > 1e-12 for c in _changes(truth)), sum(c < -1e-12 for c in _changes(truth)))


@claim("Adam's first step moves", "Adam 的第一步很特别")
def adam_is_even(truth, at):
    assert all(abs(abs(c) / truth.config["lr"] - 1) < 0.01 for c in _changes(truth) if abs(c) > 1e-7)


@claim("The update has moved units? <&units> between", "更新之后，<&units> 号神经元的激活状态变了")
def switched(truth, at, units):
    assert units == where((at.stage.z > 0) != (truth.updated.trace(at.sample)[at.layer].z > 1e-13))


@claim(
    r"The \w+ <way> from <#before> to <#after>(?:, by <#part>%)?",
    "<way>了，从 <#before> 变为 <#after>(?:，.幅为 <#part>%)?",
    stepwise=True,
    **WAYS,
)
def fell_or_rose(truth, at, way, before, after, part):
    assert after < before if way == "fell" else after > before
    if truth.config.get("rounding") != "stepwise":
        assert before.fits(truth.loss) and after.fits(truth.loss_after)
        assert part is None or part.fits(100 * abs(truth.loss_after / truth.loss - 1))


@claim(
    "<way>, but only by <#part>%, so once rounded it still reads <#loss>",
    "<way>了，但只变了 <#part>%，舍入后仍是 <#loss>",
    **WAYS,
)
def hidden_change(truth, at, way, part, loss):
    assert loss.fits(truth.loss) and loss.fits(truth.loss_after)
    assert part.fits(100 * (truth.loss_after / truth.loss - 1) * (-1 if way == "fell" else 1))


@claim("The parameters changed, yet", "参数变了，")
def level(truth, at):
    assert any(_changes(truth)) and is_zero(truth.loss_after - truth.loss)


@claim("No parameter moved", "参数都没有动")
def still(truth, at):
    assert all(abs(change) < 1e-9 for change in _changes(truth))


@claim("overshot the target, moving", "越过了目标值，到了另一侧")
def overshot(truth, at):
    before, after = _errors(truth)
    assert before * after < 0


@claim("landed just as far away", "落在另一侧同样远")
def mirrored(truth, at):
    assert is_zero(sum(_errors(truth)))


@claim("The prediction went <way>, towards", "预测值<way>了，离目标值更近", up="升高", down="降低")
def closer(truth, at, way):
    before, after = _errors(truth)
    assert before < after < 0 if way == "up" else before > after > 0


@claim("moved away from the target", "离目标值更远")
def further(truth, at):
    before, after = _errors(truth)
    assert abs(after) > abs(before)


@claim("landed exactly on the target", "恰好落在目标值上", stepwise=True)
def hit(truth, at):
    assert is_zero(_errors(truth)[1])


@claim(
    r"With η . <#rate>, the same gradients would have lowered the \w+ (?:to <#loss>)?",
    "若取 η . <#rate>，同样的梯度能(?:把[^ ]*降到 <#loss>)?",
)
def too_long(truth, at, rate, loss):
    assert rate < truth.config.get("lr", 0.1) and _after(truth, rate) < truth.loss <= truth.loss_after + 1e-12
    assert loss is None or (loss.fits(_after(truth, rate)) and not loss.fits(truth.loss))


@claim("A shorter step would not help", "缩小步子也无济于事")
def uphill_from_kink(truth, at):
    assert all(_after(truth, truth.config.get("lr", 0.1) / shorter) > truth.loss for shorter in (2, 30, 1e4))
    assert any(map(truth.is_on_kink, truth.gradients))


@claim(
    r"with nothing rounded, the \w+ would have <way>",
    "若不作舍入，[^。]*本会<way>",
    stepwise=True,
    fallen="下降",
    risen="上升",
)
def rounding_is_the_cause(truth, at, way):
    assert truth.loss_after < truth.loss if way == "fallen" else truth.loss_after > truth.loss


@claim("<#count> parameters? sits? on a kink", "有 <#count> 个参数正处在")
def kinks(truth, at, count):
    assert count == sum(map(truth.is_on_kink, truth.gradients))


def _without_skips(truth):
    return truth.but(layers=[{k: v for k, v in layer.items() if k != "residual"} for layer in truth.layers])


@claim("is then <#without>, against <#loss>", "是 <#without>，而原网络是 <#loss>")
def loss_without_skips(truth, at, without, loss):
    assert without.fits(_without_skips(truth).loss) and loss.fits(truth.loss)


@claim("changes the forward pass as well", "前向传播也跟着变了")
def skips_change_forward_pass(truth, at):
    pairs = zip(truth.trace(), _without_skips(truth).trace(), strict=True)
    assert any((ours.h != theirs.h).any() for ours, theirs in pairs)


def _with_and_without(truth, layer, units):
    return [network.trace()[int(layer)].h.grad[units[0]].item() for network in (truth, _without_skips(truth))]


@claim(f"multiplies {SIGNAL} by <#factor>", f"{SIGNAL} ?变为 <#factor> 倍")
def skip_scales(truth, at, units, layer, factor):
    ours, theirs = _with_and_without(truth, layer, units)
    assert factor.is_about(ours / theirs)


@claim(f"keeps {SIGNAL} from being 0", f"{SIGNAL} ?不再是 0")
def skip_creates(truth, at, units, layer):
    ours, theirs = _with_and_without(truth, layer, units)
    assert ours and is_zero(theirs)


@claim(f"reverses the sign of {SIGNAL}", f"{SIGNAL} ?改变了符号")
def skip_reverses(truth, at, units, layer):
    ours, theirs = _with_and_without(truth, layer, units)
    assert ours * theirs < 0


@claim(f"leaves {SIGNAL} (?:as it is|almost alone)", f"{SIGNAL} ?(?:保持|几乎)不变")
def skip_leaves(truth, at, units, layer):
    ours, theirs = _with_and_without(truth, layer, units)
    assert abs(ours - theirs) <= 0.1 * abs(theirs) + 1e-13


def _run(truth):
    return [truth.found[f"L@{step}" if step else "L"] for step in range(truth.config["steps"] + 1)]


@claim(
    r"After <#steps> updates?, the \w+ has gone from <#start> to <#end>",
    "<#steps> 次之后，[^ ]*从 <#start> 变为 <#end>",
)
def long_run(truth, at, steps, start, end):
    assert start != end and start.fits(truth.loss) and end.fits(_run(truth)[int(steps)])


@claim(
    r"After <#steps> updates?, .{,60} It rose at <#count> step",
    "<#steps> 次之后，[^。]*。其间有 <#count> 步是上升的",
)
def rises(truth, at, steps, count):
    assert count == sum(after > before for before, after in pairwise(_run(truth)[: int(steps) + 1]))


@claim("It never rose", "其间从未上升")
def never_rose(truth, at):
    assert all(after <= before + 1e-13 for before, after in pairwise(_run(truth)))


@claim("stopped after <#made> of the <#asked>", "原定的 <#asked> 次更新只做了 <#made> 次")
def cut_short(truth, at, made, asked):
    assert made < asked == truth.config["steps"]


@claim("The run diverged", "训练发散了")
def diverged(truth, at):
    assert max(_run(truth)) > 1e50 * truth.loss
    assert _run(truth.but(lr=0.01))[-1] < truth.loss

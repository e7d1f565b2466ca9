"""Claims about the forward pass and the loss."""

import re

from claims.reading import claim, is_zero, where


@claim(
    r"The sum is <sign> in units? <&units>,",
    "<&units> 号神经元的加权和为<sign>",
    positive="正",
    negative="负",
)
def sign_of_sums(truth, at, units, sign):
    assert units == where(at.stage.z > 0 if sign == "positive" else at.stage.z < 0)


@claim(r"positive, so (?:it passes|they pass) unchanged", "为正，所以原样通过")
def all_pass(truth, at):
    assert all(at.stage.z > 0)


@claim("The sum is exactly 0 in units? <&units>", "<&units> 号神经元的加权和恰好为 0")
def sum_on_kink(truth, at, units):
    assert units == where(at.stage.z == 0)


@claim("The largest share goes to unit <&units>", "<&units> 号神经元分得最多")
def likeliest(truth, at, units):
    assert units == where(at.stage.a == at.stage.a.max())


@claim(r"About <#part>% of h<&units>\(\d\) came by", r"h<&units>\(\d\) 中约有 <#part>%")
def part_by_skip(truth, at, part, units):
    if at.stage.h.dim() == 1:
        assert part.fits(100 * (1 - at.stage.a / at.stage.h)[units[0]])


@claim(r"In h(?P<units>\d)\(\d\) the two parts have opposite", r"h(?P<units>\d)\(\d\) 的两个加数符号相反")
def skip_opposes(truth, at, units):
    assert (at.stage.a * (at.stage.h - at.stage.a))[units[0]] < 0


@claim("a target lies outside that range", "目标值落在这个范围之外", stepwise=True)
def out_of_reach(truth, at):
    layer, targets = truth.layers[-1], re.findall(r"-?[\d.]+", str(truth.config["target"]))
    least, most = {"tanh": (-1, 1), "relu": (0, 1e9), "softplus": (0, 1e9)}.get(layer["activation"], (0, 1))
    assert "residual" not in layer
    assert any(not least <= float(target) <= most for target in targets)


@claim("the probability given to the truth", "正确答案所得概率", stepwise=True)
def has_one_truth(truth, at):
    assert set(truth.trace()[-1].target.flatten().tolist()) <= {0, 1}


@claim("least when the prediction matches them, and even then it is above 0", "一致时损失最小，但仍大于 0")
def soft_targets(truth, at):
    target = truth.trace()[-1].target.clamp(1e-9, 1 - 1e-9)
    surer = target**2 / (target**2 + (1 - target) ** 2 if truth.config["loss"] == "bce" else sum(target**2))
    assert 1e-3 < truth.loss_of(target) <= truth.loss_of(surer)


@claim(
    r"target\. Its sign[^:]*:[^:]*? The error is \w+: the prediction is too <side> and should",
    "偏向了哪一边：[^：]*? 误差为.：预测值偏<side>，应当",
    low="低",
    high="高",
)
def should_move(truth, at, side):
    last = truth.trace()[-1]
    nudge = 1e-6 if side == "low" else -1e-6
    assert (last.target - last.h) * nudge >= 0
    assert truth.loss_of(last.h + nudge) < truth.loss_of(last.h) or (last.target == last.h).all()


@claim("The loss is 0, and it can go no lower", "损失为 0，已经不可能更低", stepwise=True)
def least_loss(truth, at):
    prediction = truth.trace()[-1].h
    assert truth.loss_of(prediction) == 0
    assert min(truth.loss_of(prediction + nudge) for nudge in (-0.1, 0.1)) > 0


@claim(
    r"raising [^\d ]{1,2}(?P<units>\d)?(?:\(1\))? alone would <way>",
    r"单独调高 [^\d ]{1,2}(?P<units>\d)?(?:\(1\))? 会使损失<way>",
    lower="减小",
    **{"raise": "增大"},
)
def output_response(truth, at, units, way):
    prediction = truth.trace()[-1].h.detach()
    raised = prediction.clone()
    raised.view(-1)[units[0] if units else 0] += 1e-7
    assert (truth.loss_of(raised) < truth.loss_of(prediction)) == (way == "lower")


@claim("no output can rise alone", "谁也不能单独升高")
def outputs_compete(truth, at):
    assert is_zero((truth.trace()[-1].h.sum(-1) - 1).abs().max())


@claim(
    r"At output (?P<units>\d) the error is <sign>",
    r"(?P<units>\d) 号输出的误差为<sign>",
    positive="正",
    negative="负",
)
def sign_of_error(truth, at, units, sign):
    if not truth.is_batch:
        last = truth.trace()[-1]
        assert ((last.h - last.target)[units[0]] > 0) == (sign == "positive")


@claim(
    r"<part> of h(?P<units>\d)\(\d\) came by",
    r"h(?P<units>\d)\(\d\) <part>来自",
    All="全部",
    **{"None": "中没有任何部分"},
)
def all_or_none_by_skip(truth, at, part, units):
    own, whole = at.stage.a[units[0]], at.stage.h[units[0]]
    assert whole != 0 and own == (0 if part == "All" else whole)

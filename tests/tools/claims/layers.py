"""Claims about recurrent, attention, pooling and normalisation layers, and about formula graphs."""

import re
from itertools import pairwise

from claims.reading import claim, is_zero


def _peaks(stage):
    """Each time step's largest δ, going back."""
    return [delta.abs().max() for delta in stage.deltas[::-1]]


def _goes(sizes):
    ratios = [later / earlier for earlier, later in pairwise(sizes)]
    return "fades" if max(ratios) < 1 else "grows" if min(ratios) > 1 else None


def _from_last_step(truth, at):
    return _goes(_peaks(truth.trace(at.sample, last_step_only=at.layer)[at.layer]))


@claim(
    "largest δ <way> at every step: [^.]* about <#ratio> times",
    "δ 的最大绝对值都<way>：[^。]*的 <#ratio> 倍",
    fades="变小",
    grows="变大",
)
def through_time(truth, at, way, ratio):
    peaks = _peaks(at.stage)
    assert _goes(peaks) == way and ratio.is_about(max(peaks) / min(peaks))


@claim("such a product can <way>", "这样的连乘就可能<way>", vanish="趋于消失", explode="急剧增大")
def recurrence_is_the_cause(truth, at, way):
    assert _from_last_step(truth, at) == {"vanish": "fades", "explode": "grows"}[way]


@claim("This is no explosion", "这并不是梯度爆炸")
def outputs_are_the_cause(truth, at):
    assert _from_last_step(truth, at) == "fades" and _goes(_peaks(at.stage)) == "grows"


@claim("Every state of layer <#layer> but the last also fed", "除最后一个之外，第 <#layer> 层的各个状态")
def states_feed_on(truth, at, layer):
    before = at.stages[int(layer)]
    assert len(before.steps) > 1 and before.spec["output"] == "all"


@claim(
    r"attends most to (?:itself|token <#token>), with a proportion of <#part>",
    "最关注(?:自己| <#token> 号词元)，比例为 <#part>",
)
def favourite(truth, at, token, part):
    x, spec = at.stage.x, at.stage.spec
    queries, keys = (x @ x.new_tensor(spec[key]).T for key in ("query", "key"))
    weights = (keys @ queries[-1] * spec.get("scale", len(spec["key"]) ** -0.5)).softmax(0)
    assert weights.argmax() + 1 == (token or len(x)) and part.fits(weights.max())


@claim("Of the <#total> sums?, <#count> \\w+ negative", "<#total> 个加权和中有 <#count> 个为负")
def negative_sums(truth, at, total, count):
    assert (total, count) == (len(at.stage.z), sum(at.stage.z < 0))


@claim("In <#count> windows? the largest value stands more", "有 <#count> 个窗口的最大值不止一个")
def ties(truth, at, count):
    size = at.stage.spec["size"]
    windows = at.stage.x.unfold(-2, size, size).unfold(-2, size, size).reshape(-1, size * size).tolist()
    assert count == sum(window.count(max(window)) > 1 for window in windows)


@claim(r"so <#count> entr\w+ at the edge", "边上有 <#count> 个元素被舍去")
def left_out(truth, at, count):
    assert count == at.stage.x.numel() - len(at.stage.z) * at.stage.spec["size"] ** 2


@claim("is 0 at the <#count> entries that no window", r"有 (?!1 )<#count> 个元素没有被任何窗口")
def uncovered(truth, at, count):
    assert at.stages[at.layer - 1].h.grad.eq(0).sum() >= count


@claim("Raising all the entries together changes nothing", "把各元素同时调高不会有任何效果")
def normalised_gradients_cancel(truth, at):
    assert is_zero(at.stages[at.layer - 1].h.grad.sum(-1).abs().max())


@claim(r"(?P<name>\b[wxy]) is used more than once", r"(?P<name>\b[wxy]) 被用了不止一次")
def reused(truth, at, name):
    assert sum(name in re.findall(r"\w+", formula) for formula in truth.config["formulas"].values()) > 1


@claim(r"is most sensitive to (?P<name>[wxy])\.", r"对 (?P<name>[wxy]) 最敏感")
def most_sensitive(truth, at, name):
    assert name == max(truth.gradients, key=lambda other: abs(truth.gradients[other]))

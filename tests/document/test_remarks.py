"""Every sentence is true for these numbers, or it is absent."""

import re

import networks
import pytest
from support import page_of, text_of

NO_SKIP = "layers.3.residual=none"
TWINS = "{input: 1, target: 1, layers: [{weights: [[0.5], [0.5]], activation: tanh}, {weights: [0.3, %s]}]}"
CHAIN = "{input: 0.001, target: 1, layers: [{weights: 0.1}, {weights: 5}, {weights: 10}]}"
GATES = "{variables: {x: 1, y: 2, z: 4}, formulas: {q: x+y, m: 'max(q, y)', f: m*z}, train: [y, z]}"
HINGE = "{input: 1, target: 1, loss: 'max(0, 1 - y*yhat)', layers: [{weights: 1}]}"
STATES = "{input: [[1], [2]], target: [[1], [0]], layers: [{type: rnn, units: 1, output: all}]}"

# A config and its edits, then English and Chinese that must be there, then English and Chinese that must not.
CASES = [
    (["reference"], "27 parameters in all", "共 27 个参数", "is off", "未激活"),
    (["reference"], "output bias b1(5), at -0.730", "偏置 b1(5) 的梯度，为 -0.730", "kink", "不可导点"),
    (["reference"], "Among the weights, W12(5) leads", "权重之中，W12(5)", "overshot", "越过"),
    (["reference"], "fell from 0.266 to 0.155, by 41.7%", "降幅为 41.7%", "rose from", "上升了"),
    (["reference"], "multiplies ∂L/∂h1(1) by 11.7", "∂L/∂h1(1) 变为 11.7 倍", "saturated", "饱和"),
    (["reference"], "leaves ∂L/∂h2(1) almost alone", "∂L/∂h2(1) 几乎不变", "identical", "一模一样"),
    (["reference"], "-0.015 11.7", "-0.099", "penalty", "惩罚"),
    (["reference"], "layer 2's weights -0.013", "经第 2 层的权重 -0.084", "too high", "偏高"),
    (["reference", "W3[2,1]=-0.5"], "3 gradients are exactly 0", "有 3 个梯度恰好为 0", "rescue", "救不了"),
    (["reference", "W3[2,1]=-0.5"], "The skip still carries", "仍能把", "kink", "不可导点"),
    (["reference", "W1[1,1]=-0.5"], "does not rescue unit 1", "救不了 1 号", "still carries", "仍能把"),
    (["reference", "b3[2]=0.082"], "where it has no derivative", "只是一种约定", "is off", "未激活"),
    (
        ["reference", "W4[1,2]=-0.3"],
        "negative, yet 3 gradients are positive",
        "却有 3 个梯度为正",
        "all 27 p",
        "27 个参数调大",
    ),
    (["reference", "W4[1,2]=-0.3"], "partly cancel", "抵消了一部分", "cancel exactly", "完全抵消"),
    (["reference", "target=0"], "too high and should go down", "偏高，应当调低", "too low", "偏低"),
    (["reference", "target=0"], "all 27 parameters go down", "27 个参数调小", "went up", "升高了"),
    (["reference", "target=0.27038"], "Nothing moves", "都没有变", "fell", "降幅"),
    (["reference", "lr=0.5"], "overshot the target", "仍然下降了", "too long", "步子太大"),
    (["reference", "lr=10"], "The step was too long", "损失上升了", "loss fell", "下降了"),
    (["reference", NO_SKIP], "27 parameters", "27 个参数", "kip", "跳跃"),
    (["han-kamber", "b1[1]=9"], "Unit 1 is saturated", "1 号神经元已经饱和", "Units 1", "1、2 号"),
    (["han-kamber"], "fell", "下降了", "saturated", "饱和"),
    (["vanishing"], "Vanishing gradients", "都变小", "Exploding", "梯度爆炸"),
    ([CHAIN], "Exploding gradients", "梯度爆炸", "Vanishing", "梯度消失"),
    ([TWINS % 0.3], "still identical", "一模一样", "penalty", "惩罚"),
    ([TWINS % 0.4], "fell", "下降了", "identical", "一模一样"),
    (["weight-decay"], "only the penalty moves", "只有惩罚项", "exactly 0, so", "保持不变"),
    (["weight-decay", "b1[3]=0.9"], "weight decay", "权重衰减", "only the penalty", "数据份额为 0"),
    (["adam"], "Adam's first step", "第二次更新", "diverged", "发散"),
    (["adam", "optimizer.eps=1"], "The second update", "第二次更新", "first step", "的第一步"),
    (["rnn-bptt"], "fades at every step", "都变小", "explode", "裁剪"),
    (
        ["rnn-bptt", "layers.1.recurrent=[[3, 0], [0, 3]]", "layers.1.activation=identity"],
        "grows at every step",
        "都变大",
        "fades",
        "都变小",
    ),
    (["conv"], "8 are negative", "有 8 个为负", "more than once", "不止一个"),
    (["conv", "b1[1]=-9"], "In 4 windows the largest value stands more", "有 4 个窗口", "left out", "舍去"),
    (
        ["conv", "layers.2.size=3", "layers.4.weights=1"],
        "7 entries at the edge",
        "有 7 个元素",
        "skip",
        "跳跃",
    ),
    (["attention"], "Token 3 attends most to itself", "最关注自己", "There is no mask", "不使用掩码"),
    (["attention", "layers.1.causal=no"], "There is no mask", "不使用掩码", "only itself", "只看得到自己"),
    (["circuit"], "w is used more than once", "w 被用了不止一次", "kink", "不可导点"),
    (
        ["circuit", "formulas.r=abs(b - 1.5)"],
        "lie on a kink",
        "正落在不可导点上",
        "w is used more",
        "w 被用了",
    ),
    ([GATES], "A sum (q) copies", "加法节点（q）", "can differ", "可以不同"),
    ([GATES], "Of the parameters, f is most", "各参数之中", "Here f is most", "本例中，f"),
    (["circuit"], "with respect to itself", "对自身的梯度", "straight off", "直接从图上"),
    ([HINGE], "gave 0.000. The two can differ", "两者可以不同", "carries the rounding", "何况"),
    ([HINGE], "By convention a tie", "并列时", "in all", "个权重，共"),
    ([HINGE, "input=0"], "1 parameter: the weight.", "1 个参数，也就是权重", "By convention", "并列时"),
    ([STATES], "11)L = 12", "直接影响", "11 = 12 ⋅", "单独调高"),
    ([STATES], "a bracketed gradient", "带括号的梯度", "only one time step", "只有一个时间步"),
    (["rnn-bptt", "input=[[1, 2]]"], "only one time step", "只有一个时间步", "dashed arrows", "虚线箭头"),
    (["attention"], "Dots mark", "圆点表示", "a bracketed gradient", "带括号的梯度"),
    (["attention", "input=[[1, 2]]", "target=[1, 0]"], "token 1", "1 号词元", "masked", "掩住"),
    (["conv", "l2=0.1", "l2_bias=false"], "no bias is counted", "不含偏置", "biases count", "也同样计入"),
    (["weight-decay"], "biases count", "也同样计入", "no bias is counted", "不含偏置"),
    (["vanishing"], "One backward pass", "只做一遍", "matrix form", "矩阵形式"),
    (["reference", "lr=1e-5"], "by 0.0045%", "0.0045%", "×10-3%", "×10-3%"),
    ([CHAIN, "lr=1e9", "steps=99"], "The run diverged", "训练发散了", "never rose", "从未上升"),
]


@pytest.mark.parametrize(("source", "en", "zh", "not_en", "not_zh"), CASES)
def test_remark(source, en, zh, not_en, not_zh):
    for language, there, absent in (("en", en, not_en), ("zh", zh, not_zh)):
        text = text_of(*source, language=language)
        assert there in text
        assert absent not in text


@pytest.mark.parametrize("source", [*networks.beyond_dense(8), *map(networks.mixed, range(8))])
def test_no_lead_in_dangles(source):
    for language in ("en", "zh"):
        page = page_of(source, language=language)
        assert '<p class="lead">' in page
        assert not re.findall(r'<p class="lead">(.*)</p>\s*(?:<p|<h2|</section)', page)


def test_words_that_mislead_are_not_used():
    assert "残差" not in text_of("reference", language="zh")
    assert "linear" not in text_of("reference", "layers.1.activation=identity")

"""`from_torch` on modules as people write them: each becomes the right layers, and takes PyTorch's step."""

import pytest
import yaml
from support import need_module

import derive


@pytest.fixture
def torch():
    module = need_module("torch")
    module.set_default_dtype(module.float32)
    module.manual_seed(0)
    return module


def python(torch, text, **names):
    return eval(text, {**vars(torch.nn), "torch": torch, "F": torch.nn.functional, **names})


def net(torch, parts, forward):
    """A module with these attributes. `forward` is lines of Python in s and x, and returns the last."""
    *lines, last = forward.split("; ")
    scope = {"torch": torch, "F": torch.nn.functional}
    exec("def forward(s, x, other=None):\n " + "\n ".join([*lines, f"return {last}"]), scope)
    module = type("Net", (torch.nn.Module,), {"forward": scope["forward"]})()
    for name, part in python(torch, f"dict({parts})").items():
        setattr(module, name, part)
    return module


def outline(step):
    """Each layer's type, activation and skip."""
    layers = yaml.safe_load(step.yaml).get("layers", [{"type": "graph"}])
    words = []
    for layer in layers:
        activation = layer.get("activation", "identity")
        word = layer.get("type", "dense") + f":{activation}" * (activation != "identity")
        words.append(word + f"+{layer.get('residual')}" * ("residual" in layer))
    return " ".join(words)


def assert_pytorchs_step(torch, step, module, loss):
    """The loss after the step depends on every gradient. Dropout draws the same masks each time."""
    with torch.random.fork_rng():
        before = loss()
    before.backward()
    torch.optim.SGD(module.parameters(), 0.1).step()
    assert float(step["L"]) == pytest.approx(before.item(), rel=1e-4)
    assert float(step["L@1"]) == pytest.approx(loss().item(), rel=1e-4, abs=1e-6)


TWO = "a=Linear(3, 3), b=Linear(3, 2)"
THREE = "a=Linear(3, 3), b=Linear(3, 3), c=Linear(3, 2)"
CNN = "a=Conv2d(1, 2, 2), b=Linear(2, 2)"
RNN = "r=RNN(2, 3, batch_first=True), b=Linear(3, 2)"
LSTM = "r=LSTM(2, 2, batch_first=True), b=Linear(2, 1)"
HEAD = "q=Linear(3, 2, False), k=Linear(3, 2, False), v=Linear(3, 3, False)"
HIDE = "w = w.masked_fill(torch.ones(3, 3).tril() == 0, float('-inf'))"
SPLIT = "B, T, C = x.shape; q, k, v = (u.view(B, T, 2, 2).transpose(1, 2) for u in s.a(x).split(C, dim=2))"
JOIN = "s.b(y.transpose(1, 2).contiguous().view(B, T, C))"
MODULES = [
    (TWO, "s.b(F.relu(s.a(x)))", (3,), "dense:relu dense"),
    (TWO, "h = s.a(x); h.tanh_(); torch.sigmoid(s.b(h)).squeeze()", (2, 3), "dense:tanh dense:sigmoid"),
    (TWO, "assert x.dim() == 2; s.b(F.dropout(s.a(x), 0.5, False))", (1, 3), "dense dense"),
    (TWO, "z = s.a(x); s.b(z * torch.sigmoid(z))", (2, 3), "dense:z * sigmoid(z) dense"),
    (TWO, "s.b(F.leaky_relu(s.a(x), 0.2))", (2, 3), "dense:max(0.2 * z, z) dense"),
    (TWO, "s.b(F.elu(s.a(x)))", (2, 3), "dense:relu(z) + (exp(min(z, 0)) - 1) dense"),
    (TWO, "F.log_softmax(s.b(x), dim=1)", (2, 3), "dense:softmax formulas"),
    ("a=Linear(4, 1)", "s.a(x.view(len(x), -1)).view(-1).sigmoid()", (2, 1, 2, 2), "flatten dense:sigmoid"),
    # Skips
    (TWO, "s.b(x + s.a(x).relu())", (2, 3), "dense:relu+0 dense"),
    (THREE, "h = s.b(s.a(x).tanh()); h += x; s.c(F.relu(h))", (2, 3), "dense:tanh dense+0 formulas dense"),
    (THREE, "z = s.a(x); s.c(z + s.b(z.tanh()))", (3,), "dense formulas dense+1 dense"),
    (THREE, "h = s.a(x).tanh(); s.c(s.b(h) + h + x)", (3,), "dense:tanh formulas+0 dense"),
    # Grids
    (
        CNN,
        "h = F.max_pool2d(F.relu(s.a(x)), (2, 2)); s.b(h.view(-1, h.size(1)))",
        (2, 1, 3, 3),
        "conv:relu maxpool flatten dense",
    ),
    (
        CNN,
        "s.b(torch.flatten(F.relu(F.avg_pool2d(s.a(x), 2)), 1))",
        (1, 1, 3, 3),
        "conv avgpool:relu flatten dense",
    ),
    (CNN, "s.b(s.a(x.view(-1, 1, 3, 3)).mean((2, 3)))", (2, 9), "conv formulas dense"),
    (
        CNN,
        "s.b(F.adaptive_avg_pool2d(s.a(x.unsqueeze(1)), 1).flatten(1))",
        (2, 3, 3),
        "conv avgpool flatten dense",
    ),
    ("a=Conv2d(1, 1, 3, padding=1)", "F.relu(s.a(x) + x)", (1, 1, 3, 3), "conv+0 formulas:relu"),
    # Sequences
    (
        RNN,
        "out, _ = s.r(x, torch.zeros(1, x.size(0), 3).to(x.device)); s.b(out[:, -1, :])",
        (2, 3, 2),
        "rnn:tanh dense",
    ),
    (RNN, "_, h = s.r(x); s.b(h.squeeze(0))", (1, 3, 2), "rnn:tanh dense"),
    (RNN, "out, h = s.r(x); s.b(out.contiguous().view(-1, 3)), h", (2, 3, 2), "rnn:tanh dense"),
    ("r=RNN(2, 2, 2), b=Linear(2, 1)", "s.b(s.r(x)[1][-1])", (3, 2, 2), "rnn:tanh rnn:tanh dense"),
    ("r=RNN(2, 2), b=Linear(2, 1)", "s.b(s.r(x.permute(1, 0, 2))[0])", (2, 3, 2), "rnn:tanh dense"),
    ("r=RNN(2, 2), a=Linear(2, 2)", "s.r(s.a(x).view(len(x), 1, -1))[0]", (3, 2), "dense rnn:tanh"),
    (LSTM, "h = torch.zeros(1, len(x), 2); s.b(s.r(x, (h, h))[0][:, -1])", (2, 3, 2), "lstm dense"),
    (
        LSTM,
        "_, (h, c) = s.r(x, (torch.rand(1, 2), torch.rand(1, 2))); s.b(h[-1].relu())",
        (2, 2),
        "lstm formulas dense",
    ),
    ("r=GRU(2, 2, 2, bias=False), b=Linear(2, 1)", "s.b(s.r(x)[0])", (2, 2, 2), "gru gru dense"),
    ("r=GRU(2, 2)", "s.r(x, torch.ones(1, 2, 2))[1]", (3, 2, 2), "gru"),
    ("r=GRU(2, 2), b=Linear(2, 1)", "s.b(s.r(x)[0].mean(0))", (3, 2, 2), "gru formulas dense"),
    # Batch normalisation and dropout
    (
        TWO + ", n=BatchNorm1d(3)",
        "s.b(F.dropout(s.n(s.a(x)).relu(), 0.25))",
        (4, 3),
        "dense batchnorm:relu dropout dense",
    ),
    (CNN + ", n=BatchNorm2d(2), d=Dropout2d()", "s.d(s.n(s.a(x)))", (2, 1, 3, 3), "conv batchnorm dropout"),
    (RNN, "s.b(F.dropout(s.r(F.dropout(x))[0][:, -1]))", (2, 3, 2), "dropout rnn:tanh dropout dense"),
    ("r=RNN(2, 3)", "F.dropout(s.r(x)[0])", (3, 2, 2), "rnn:tanh dropout"),
    (TWO, "s.a(F.dropout(s.a(x)))", (2, 3), "graph"),
    # Shared weights, branches and arithmetic
    (TWO, "s.b(s.a(s.a(x).tanh()).tanh())", (2, 3), "formulas dense"),
    ("a=Linear(3, 2)", "F.linear(s.a(x).sigmoid(), s.a.weight.t())", (2, 3), "formulas"),
    (THREE, "s.c(F.silu(s.a(x)) * s.b(x))", (2, 3), "formulas dense"),
    ("a=Linear(3, 1), b=Linear(4, 2)", "s.b(torch.cat([x, s.a(x).tanh()], dim=1))", (2, 3), "formulas dense"),
    ("W=Parameter(torch.randn(3, 2)), b=Parameter(torch.ones(1, 2))", "x @ s.W + s.b", (2, 3), "formulas"),
    ("a=Parameter(torch.randn(())), b=Parameter(torch.randn(1))", "s.a + s.b * x**2", (4,), "formulas"),
    (
        "g=Parameter(torch.rand(3)), b=Linear(3, 2)",
        "s.b(x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * s.g)",
        (2, 2, 3),
        "formulas dense",
    ),
    (TWO, "h = s.a(x); s.b((h - h.mean(1, True)) / h.std(1, keepdim=True))", (2, 3), "dense formulas dense"),
    ("n=RMSNorm(3), b=Linear(3, 2)", "s.b(s.n(x))", (2, 3), "formulas dense"),
    (THREE, "(s.a(x) @ s.b(x).transpose(-2, -1) / 3**0.5).softmax(-1) @ s.c(x)", (2, 2, 3), "formulas"),
    ("m=MultiheadAttention(4, 2)", "s.m(x, x, x)[0]", (3, 2, 4), "formulas dense"),
    (
        "t=TransformerEncoderLayer(4, 2, 3, dropout=0, batch_first=True)",
        "s.t(x)",
        (1, 2, 4),
        "formulas dense+0 layernorm dense:relu dense+3 layernorm",
    ),
    ("a=Linear(3, 4)", "u, v = s.a(x).chunk(2, -1); u * v.sigmoid()", (2, 3), "formulas"),
    ("a=Linear(3, 3), p=PReLU()", "F.normalize(s.p(s.a(x)))", (2, 3), "dense formulas"),
    # Attention by hand
    (HEAD, f"w = s.q(x) @ s.k(x).mT * 2**-0.5; {HIDE}; x + w.softmax(-1) @ s.v(x)", (2, 3, 3), "attention+0"),
    (HEAD, "F.scaled_dot_product_attention(s.q(x), s.k(x), s.v(x), scale=2)", (3, 3), "attention"),
    (
        "a=Linear(4, 12), b=Linear(4, 1)",
        f"{SPLIT}; y = F.softmax(q @ k.transpose(-2, -1) / 2, dim=-1) @ v; {JOIN}",
        (2, 3, 4),
        "formulas dense",
    ),
    (
        "m=MultiheadAttention(2, 1, bias=False, batch_first=True)",
        "s.m(x, x, x, attn_mask=torch.ones(3, 3).triu(1).bool())[0]",
        (2, 3, 2),
        "attention dense",
    ),
    ("m=MultiheadAttention(2, 2, bias=False)", "s.m(x, x, x)[0]", (3, 2), "formulas dense"),
    # Constants beside parameters
    (
        TWO,
        "h = torch.zeros(len(x), 3); for t in range(x.size(1)): h = (x[:, t] + s.a(h)).tanh(); s.b(h)",
        (2, 2, 3),
        "graph",
    ),
    (
        "a=Linear(3, 2).requires_grad_(False), A=Parameter(torch.rand(1, 3)), B=Parameter(torch.rand(2, 1))",
        "s.a(x) + x @ s.A.T @ s.B.T",
        (2, 3),
        "graph",
    ),
    (THREE, "s.c(s.a(x) + torch.exp(s.b(x) / 2) * torch.randn_like(x))", (2, 3), "graph"),
]


@pytest.mark.parametrize(("parts", "forward", "shape", "layers"), MODULES)
def test_a_module_takes_pytorchs_step(torch, parts, forward, shape, layers):
    module, x = net(torch, parts, forward), torch.randn(shape)

    def output():
        result = module(x)
        return result[0] if isinstance(result, tuple) else result

    y = torch.rand_like(output())
    step = derive.from_torch(module, x, y, loss=torch.nn.MSELoss())
    assert outline(step) == layers
    assert_pytorchs_step(torch, step, module, lambda: (output() - y).square().mean())


CLASSES, ROWS, SHARES = "torch.tensor([1, 0])", "torch.tensor([[1, 0, 1], [0, 0, 1]])", "torch.rand(2, 2)"


@pytest.mark.parametrize(
    ("loss", "forward", "shape", "target", "named"),
    [
        ("CrossEntropyLoss()", "s.b(x)", (2, 3), CLASSES, "cross_entropy"),
        ("F.cross_entropy", "s.b(x)", (3,), "torch.tensor(1)", "cross_entropy"),
        ("CrossEntropyLoss(label_smoothing=0.1)", "s.b(x).relu()", (2, 3), CLASSES, "cross_entropy"),
        ("CrossEntropyLoss()", "s.b(x)", (2, 3), SHARES, "cross_entropy"),
        ("CrossEntropyLoss()", "s.b(x).transpose(1, 2)", (2, 3, 3), ROWS, None),
        (
            "CrossEntropyLoss(reduction='sum')",
            "s.b(x).view(-1, 2)",
            (2, 3, 3),
            ROWS + ".view(-1)",
            "cross_entropy",
        ),
        ("CrossEntropyLoss()", "s.b(s.a(x) * torch.randn(2, 3))", (2, 3), CLASSES, None),
        ("NLLLoss()", "F.log_softmax(s.b(x), 1)", (2, 3), CLASSES, "cross_entropy"),
        ("NLLLoss()", "s.b(x)", (2, 3), CLASSES, None),
        ("BCELoss(reduction='sum')", "s.b(x).sigmoid()", (2, 3), SHARES, "bce"),
        ("BCELoss()", "s.b(x).sigmoid()", (2, 3), SHARES, None),
        ("BCEWithLogitsLoss()", "s.b(x)[:, 0]", (2, 3), "torch.rand(2)", "bce"),
        ("MSELoss(reduction='sum')", "s.b(x)", (2, 3), SHARES, "squared"),
        ("L1Loss()", "s.b(x)", (2, 3), SHARES, "mae"),
        ("HuberLoss(delta=0.5)", "s.b(x)", (2, 3), SHARES, None),
        ("SmoothL1Loss(beta=0.5)", "s.b(x)", (2, 3), SHARES, None),
    ],
)
def test_pytorchs_losses(torch, loss, forward, shape, target, named):
    module, x = net(torch, TWO, forward), torch.randn(shape)
    criterion, y = python(torch, loss), python(torch, target)
    step = derive.from_torch(module, x, y, loss=criterion)
    assert not named or yaml.safe_load(step.yaml)["loss"] == named
    assert_pytorchs_step(torch, step, module, lambda: criterion(module(x), y))


@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_the_configs_own_loss_over_samples_that_mix(torch, reduction):
    module, x = (
        python(torch, "Sequential(Linear(2, 2), BatchNorm1d(2), Tanh(), Linear(2, 1))"),
        torch.randn(3, 2),
    )
    step = derive.from_torch(module, x, loss="output", reduction=reduction)
    assert not module[1].running_mean.any()
    assert_pytorchs_step(torch, step, module, lambda: getattr(module(x), reduction)())


def test_class_indices_with_the_configs_own_loss(torch):
    step = derive.from_torch(net(torch, TWO, "s.b(x).softmax(-1)"), [1, 2, 3], 1, loss="cross_entropy")
    assert [step["y[1]"].exact, step["y[2]"].exact] == [0, 1]


def test_two_inputs_make_a_graph_whose_loss_is_the_mean_over_the_samples(torch):
    module = net(torch, TWO, "s.b(s.a(x) - s.a(other))")
    x, other, y = torch.randn(2, 3), torch.randn(2, 3), torch.randn(2, 2)
    step = derive.from_torch(module, (x, other), y)
    assert float(step["x2[1,3]"]) == pytest.approx(other[0, 2].item())
    assert_pytorchs_step(torch, step, module, lambda: (module(x, other) - y).square().sum() / 4)


def test_an_embedding_is_refused_by_name(torch):
    module = net(torch, "e=Embedding(3, 2)", "s.e(x)")
    with pytest.raises(derive.Refusal, match="module e, Embedding, uses embedding, which is not supported"):
        derive.from_torch(module, [0, 2], loss="output")


def test_the_module_and_the_random_state_are_left_alone(torch):
    module = net(torch, TWO, "s.kept = s.a(x.relu_()); s.calls += 1; s.b(s.kept + torch.randn(3))")
    module.register_buffer("calls", torch.zeros(()))
    x, state = torch.tensor([-1.0, 1, 2]), torch.get_rng_state()
    derive.from_torch(module, x, [0, 1])
    assert (x[0], module.calls, hasattr(module, "kept")) == (-1, 0, False)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("parts", "forward", "shape", "words"),
    [
        (TWO, "s.a(x).cumsum(1)", (2, 3), "cumsum, in Net.forward, is not supported"),
        (TWO, "s.b(s.a(x).detach())", (2, 3), "detach, in Net.forward"),
        (TWO, "s.a(x) if x.sum() > 0 else s.b(x)", (2, 3), "an `if` on a tensor"),
        (TWO, "s.a(x) / x.max().item()", (2, 3), "item, in Net.forward, takes numbers out"),
        (TWO, "h = s.a(x); h[0] = 0; h", (2, 3), "assigning to part"),
        (TWO, "s.a(x) + x[:, :2].sum(1, True)", (2, 3), "getitem, in Net.forward"),
        (
            TWO,
            f"w = s.a(x) @ x.mT; {HIDE}; w.softmax(-1) @ x",
            (2, 3, 3),
            "masked_fill, in Net.forward, hides",
        ),
        (TWO, "s.missing(x)", (2, 3), "Net.forward can't be traced. AttributeError"),
        (TWO, "{'scores': s.a(x)}", (2, 3), "must return a tensor"),
        (TWO, "torch.add(s.a(x), x, alpha=2)", (2, 3), "alpha=2"),
        ("a=Conv1d(1, 1, 2)", "s.a(x)", (1, 1, 3), "module a, Conv1d, uses conv1d"),
        (
            "a=Conv2d(1, 1, 1)",
            "s.a(s.a(x))",
            (1, 1, 2, 2),
            "module a, Conv2d, can only be a layer of its own",
        ),
        ("a=Conv2d(1, 1, 3, padding=1, padding_mode='reflect')", "s.a(x)", (1, 1, 3, 3), "padding_mode"),
        ("r=RNN(2, 2, bidirectional=True)", "s.r(x)", (3, 2), "bidirectional=True"),
        ("r=LSTM(2, 2)", "s.r(x)[1][1]", (3, 2), "a cell state"),
        ("n=BatchNorm1d(2).eval()", "s.n(x)", (3, 2), "module n, BatchNorm1d, is supported only in training"),
        ("r=RNN(2, 2, 2)", "s.r(x)[1][0]", (3, 2), "a lower layer's last state"),
    ],
)
def test_what_a_config_cannot_say_is_refused_by_name(torch, parts, forward, shape, words):
    with pytest.raises(derive.Refusal, match=words):
        derive.from_torch(net(torch, parts, forward), torch.ones(shape), loss="output")


@pytest.mark.parametrize(
    ("loss", "target", "words"),
    [
        ("KLDivLoss()", SHARES, "KLDivLoss is not supported"),
        ("MSELoss", SHARES, r"nn.MSELoss\(\)"),
        ("MSELoss(reduction='none')", SHARES, "reduction='none'"),
        ("MSELoss()", "None", "needs a target"),
        ("MSELoss()", "torch.rand(2)", "target has the size 2, but the output has 2×2"),
        ("CrossEntropyLoss(torch.ones(2))", CLASSES, "weight="),
        ("CrossEntropyLoss()", "[1, 2]", "the class 2. Give whole numbers from 0 to 1"),
    ],
)
def test_a_loss_or_a_target_is_refused_by_name(torch, loss, target, words):
    with pytest.raises(derive.Refusal, match=words):
        derive.from_torch(
            net(torch, TWO, "s.b(x)"), torch.ones(2, 3), python(torch, target), loss=python(torch, loss)
        )

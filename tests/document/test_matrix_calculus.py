"""The formulas as they are printed, against those that books give."""

from unicodedata import normalize

import pytest
from support import config_of, handbook_of

from derive.document.nodes import Card, Display, Worked
from derive.maths.tree import plain
from derive.refusal import Refusal


def printed(source, *settings):
    """Each formula in the book, without spaces: a line's symbol with each of its stages."""
    book = handbook_of(source, *settings).book("en")
    lines = (line for worked in book.every(Worked) for line in worked.lines)
    rows = [line.symbol + stage.written for line in lines for stage in line.stages]
    rows += [row for kind in (Card, Display) for block in book.every(kind) for row in block.formulas]
    return {normalize("NFC", "".join(plain(row).split())).replace("^⊤", "ᵀ") for row in rows}


def words(source, *settings):
    return repr(handbook_of(source, *settings).book("en").chapters)


def graph(shapes, **formulas):
    return {"shapes": shapes, "formulas": formulas}


NORMALISED = {"mu": "mean(x)", "s": "sqrt(mean((x - mu)^2) + 1e-5)", "n": "(x - mu) / s", "f": "dot(g, n)"}
TAUGHT = [
    ("word2vec", "∂J/∂z=ŷ−y"),
    ("word2vec", "∂J/∂v=Uᵀ(ŷ−y)"),
    ("word2vec", "∂J/∂U=(ŷ−y)vᵀ"),
    ("least-squares", "∂f/∂w=2Xᵀ(Xw−y)"),
    ("attention-symbols", "∂L/∂S=P⊙(∂L/∂P−(∂L/∂P⊙P)11ᵀ)"),
    ("attention-symbols", "∂L/∂W_V=XᵀPᵀ(O−Y)"),
    (graph({"A": ["n", "n"]}, f="log(det(A))"), "∂f/∂A=A^−⊤"),
    (graph({"A": ["n", "n"], "x": ["n"]}, f="dot(x, A @ x)"), "∂f/∂A=xxᵀ"),
    (graph({"A": ["n", "n"]}, f="trace(A)"), "∂f/∂A=I"),
    (graph({"x": ["n"]}, f="norm(x)"), "∂f/∂x=(1/‖x‖)x"),
    (graph({"x": ["n"]}, f="logsumexp(x)"), "∂f/∂x=softmax(x)"),
    (graph({"X": ["m", "n"], "b": ["n"]}, Z="X + b", f="sum(Z^2)"), "∂f/∂b=(∂f/∂Z)ᵀ1"),
    (graph({"z": ["n"]}, p="softmax(z)", f="-log(p[2])"), "∂f/∂z=p−e_2"),
    (graph({"z": ["n"], "y": ["n"]}, p="sigmoid(z)", f="-sum(y*log(p) + (1-y)*log(1-p))"), "∂f/∂z=p−y"),
    (graph({"x": ["k"], "g": ["k"]}, **NORMALISED), "∂f/∂x=(1/s)(g−(1/k)∑_ig_i−((1/k)∑_jg_jn_j)n)"),
]


@pytest.mark.parametrize(("source", "formula"), TAUGHT, ids=lambda s: s if isinstance(s, str) else "")
def test_the_form_that_courses_teach_is_printed(source, formula):
    assert formula in printed(source)


STATED = {
    "reference": [
        "z=W_1x_1+W_2x_2+⋯+b",
        "L=(1/2)(ŷ−y)^2",
        "ΔL≈∂L/∂W⋅ΔW",
        "∂L/∂W=∂L/∂z⋅∂z/∂W",
        "W^+=W−η∂L/∂W",
        "h^(3)=ReLU(W^(3)h^(2)+b^(3))+h^(1)",
        "δ^(2)=∂L/∂h^(2)⊙ReLU′(z^(2))",
        "∂L/∂W^(2)=δ^(2)(h^(1))ᵀ",
        "∂L/∂h^(1)=(W^(2))ᵀδ^(2)+∂L/∂h^(3)",
    ],
    "softmax": ["softmax(z)_i=exp(z_i)/(∑_jexp(z_j))", "L=−∑_iy_iln(ŷ_i)", "∂L/∂z^(2)=ŷ−y"],
    "weight-decay": [
        "L=ℓ+s",
        "s=(λ/2)(‖W^(1)‖^2+‖b^(1)‖^2+‖W^(2)‖^2+(b^(2))^2)",
        "W^+=W−η(∂ℓ/∂W+λW)=(1−ηλ)W−η∂ℓ/∂W",
    ],
    "xor": ["L=(1/4)∑_iℓ_i"],
    "conv": [
        "z_ij=∑_u,vW_uvx_(i+u−1,j+v−1)+b_1",
        "z_ij=max_u,vx_(2i+u−2,2j+v−2)",
        "∂L/∂W^(1)=x∗δ^(1)",
        "∂L/∂x=pad(δ^(1))∗flip(W^(1))",
    ],
    "rnn-bptt": ["h_t=tanh(Wx_t+Uh_(t−1)+b)", "∂L/∂h^(1)_2=(U^(1))ᵀδ^(1)_3"],
    "transformer": ["z=softmax(mask(cQKᵀ))V", "n_ij=d_ij/√(v_i+ϵ)", "∂L/∂K^(1)=c^(1)(∂L/∂S^(1))ᵀQ^(1)"],
}


@pytest.mark.parametrize("name", STATED)
def test_a_network_states_the_formulas_that_books_do(name):
    assert set(STATED[name]) - printed(name) == set()


def test_a_short_form_comes_with_its_condition_and_only_where_that_holds():
    assert "add up to 1" in words("word2vec")
    assert "∂J/∂z=ŷ−y" not in printed("word2vec", "y=[0, 1, 1]")


def test_a_penalised_network_in_symbols_has_letters_for_its_lengths():
    assert "∂L/∂W^(1)=(((W^(2))ᵀ(ŷ−y))⊙ReLU′(z^(1)))xᵀ+λW^(1)" in printed("weight-decay", "detail=symbols")
    book = handbook_of("weight-decay", "detail=symbols").book("en")
    shapes = {plain(line.aside) for worked in book.every(Worked) for line in worked.lines}
    assert "(n_1×1) (1×n_0) → (n_1×n_0)" in shapes


MATRIX = {"W": [[1, 2, 3], [4, 5, 6]], "x": [1, 2, 3], "v": [1, 2]}


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("sum(W @ v)", ["W @ v", "2×3", "a vector of 2", "transposed"]),
        ("sum(W * x)", ["ambiguous", "W @ x", "x * W"]),
        ("sum(W + v)", ["2×3", "a vector of 2", "keepdims"]),
        ("W @ x", ["must be one number", "a vector of 2"]),
        ("det(W)", ["square", "2×3"]),
        ("x[0]", ["count from 1"]),
    ],
)
def test_a_misfit_is_refused_with_its_shapes_and_a_cure(formula, said):
    with pytest.raises(Refusal) as refusal:
        config_of({"variables": MATRIX, "formulas": {"f": formula}})
    assert [part for part in said if part not in str(refusal.value)] == []


def test_two_letters_never_fit_by_chance():
    with pytest.raises(Refusal, match="m×n"):
        config_of(graph({"W": ["m", "n"], "a": ["p"], "b": ["q"], "x": ["k"]}, f="sum(W @ x)"))


def test_formulas_that_need_special_numbers_are_still_checked():
    assert "∂f/∂x=1/(x−1)" in printed(graph({"x": ["n"]}, f="sum(log(x - 1))"))
    with pytest.raises(Refusal, match="no seeded numbers"):
        handbook_of(graph({"x": ["n"]}, f="sum(log(-1 - x^2))"))

"""Recognises self-attention that was written out by hand, so that it becomes the built-in layer."""

from math import isclose

from derive.api.pytorch.terms import MATMUL, PRODUCT, QUOTIENT, SOFTMAX, TRANSPOSE, Term

_WEIGHTS = ("query", "key", "value")


def as_attention(term: Term) -> Term:
    """The product of two matrices, which is given a layer if it is one head."""
    shares, values = term.operands
    if shares.formula != SOFTMAX:
        return term
    (scores,) = shares.operands
    is_causal = scores.kind == "causal"
    products, scale = _unscaled(scores.operands[0] if is_causal else scores)
    if products.formula != MATMUL or products.operands[1].formula != TRANSPOSE:
        return term
    queries, early_scale = _unscaled(products.operands[0])
    (keys,) = products.operands[1].operands
    three, scale = (queries, keys, values), scale * early_scale
    if not all(one.kind == "linear" and one.rank == len(one.operands) == 2 for one in three):
        return term  # The built-in layer has no biases.
    if len({one.operands[0] for one in three}) == 1 and scale > 0:
        weights = {key: [one.operands[1]] for key, one in zip(_WEIGHTS, three, strict=True)}
        is_usual = isclose(scale, keys.shape[1] ** -0.5, rel_tol=1e-7)
        options = {"scale": None if is_usual else scale, "causal": is_causal}
        term.layer, term.source = {"type": "attention", **weights, **options}, values.operands[0]
    return term


def _unscaled(term: Term) -> tuple[Term, float]:
    """What is left without a constant factor, and that factor."""
    if term.formula == PRODUCT:
        for array, factor in (term.operands, term.operands[::-1]):
            if factor.number:
                return array, factor.number
    if term.formula == QUOTIENT and (divisor := term.operands[1].number):
        return term.operands[0], 1 / divisor
    return term, 1

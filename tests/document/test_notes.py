"""The lecturer's own choice of chapters, and notes."""

import pytest
from support import REFERENCE, handbook_of, text_of

from derive.refusal import Refusal

NOTED = (
    REFERENCE
    + """
notes:
  forward: Costs $5 or **$6** <b>
  dL/dW3[1,2]: {en: On the exam, zh: 必考}
  w1[1, 1]: A given
"""
)


def test_notes_stand_by_their_subject_as_plain_text():
    text = text_of(NOTED)
    assert "The forward pass Note. Costs $5 or **$6** <b> We start" in text
    assert (
        text.index("4.3 Layer 3") < text.index("Note on ∂L/∂W12(3). On the exam") < text.index("4.4 Layer 2")
    )
    assert "必考" in text_of(NOTED, language="zh")
    assert "必考" not in text


def test_a_note_on_a_quantity_without_a_line_is_kept():
    assert text_of(NOTED).endswith("Note on W11(1) = 0.5. A given")


def test_a_note_on_an_unknown_subject_is_refused():
    with pytest.raises(Refusal, match=r"net.yaml:\d+: there is no 'forwrad'. The nearest are: forward"):
        handbook_of(NOTED.replace("forward:", "forwrad:"))


def test_chosen_chapters_keep_their_order_and_numbers():
    text = text_of("reference", "chapters=[backward, forward]")
    assert text.index("Chapter 2 The forward pass") < text.index("Chapter 4 Backpropagation")
    assert "Chapter 3" not in text
    assert "Verification" not in text

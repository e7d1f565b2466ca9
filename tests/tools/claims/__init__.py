"""Each remark's claim, read back from the page and checked against PyTorch's numbers."""

from claims import backward, forward, layers, summary, update  # noqa: F401

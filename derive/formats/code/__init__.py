"""Formulas over arrays as Python, for the PyTorch and NumPy scripts. Nothing here knows a kind of layer."""

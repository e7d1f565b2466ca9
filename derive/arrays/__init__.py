"""Formulas over arrays, in which layers and the lecturer's own graphs are both written.

An operation knows its shape and how to make its entries. Its gradient is in `calculus/`.
Nothing here imports SymPy, so a shape that does not fit is refused at once.
"""

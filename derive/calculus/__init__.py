"""Matrix calculus: each array's gradient as a formula over arrays, as a textbook prints it.

The scalar reverse pass in `equations/` makes the numbers. `values/arrays.py` holds these formulas against it.
"""

"""How things are written: the symbol of each quantity, and formulas in those symbols."""

"""Stage 2: a config becomes one ordered list of equations. Nothing here holds a value."""

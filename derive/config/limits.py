"""How much a config may ask for. docs/config.md lists the same figures."""

FILE_BYTES = 2_000_000
NESTING = 12
VALUES = 120_000  # counted after aliases are expanded
DIGITS = 40
EXPONENT = 100
TEXT = 300
NOTE = 2_000
NAMES = 200  # variables, or formulas, of a formula graph
OPERATIONS = 6_000  # of one formula, with its derivatives
GRAPH_OPERATIONS = 20_000  # of all the formulas of a graph
GRAPH_WORK = 5_000_000  # that, times steps
LAYERS = 100
WINDOW = 32  # a stride, padding or pooling size
PARAMETERS = 50_000
SAMPLES = 1_000
STEPS = 100_000
STEP_WORK = 100_000  # connections times samples
TOTAL_WORK = 20_000_000  # that, times steps
FULL_DETAIL_WORK = 2_000

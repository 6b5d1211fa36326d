"""How much the reader accepts. Input past a limit is refused before it is expanded."""

MAX_COLUMNS = 50_000
MAX_UNPACKED_BYTES = 4 * 2**30  # of one compressed file or workbook
MAX_GRID_POINTS = 250_000_000
MAX_STATES = 1_000  # of a categorical target or label
MAX_MAGNITUDE = 1e150  # of a number, whose square must not overflow

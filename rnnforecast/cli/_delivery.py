"""Where a command's table may go."""

from rnnforecast.errors import InputError
from rnnforecast.output.destinations import STDOUT


def refuse_two_on_stdout(output: str | None, *, as_json: bool) -> None:
    """For a command whose JSON is not its table."""
    if output == STDOUT and as_json:
        raise InputError("--json and --output - both want standard output. Name a file.")

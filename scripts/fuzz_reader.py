"""Damage the sample files at random, and see that the reader only ever reads or refuses them.

    python scripts/fuzz_reader.py [--seconds 60] [--seed 0]

A case that raises anything but InputError, or runs too long, is saved with its options.
"""

import argparse
import itertools
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from rnnforecast.data import read
from rnnforecast.errors import InputError
from rnnforecast.notices import collected
from rnnforecast.settings.reading import ReadSettings

SAMPLES = Path(__file__).resolve().parent.parent / "sample_data"
SECONDS_FOR_A_CASE = 5
CELLS = [
    *("", " ", "NA", "-", "Total", "0", "1", "-999", "1e308", "inf", "9" * 30, "1,234", "1.234,5"),
    *("<1", "(5)", "$ -", "5 kg", "12%", "٣", "²", '"', '""', "'", "#", "\0", "\n", "\t", ";", "|"),
    *("2024", "2024Q5", "2024-W53", "2024-02-30", "01/02/03", "13/13/2024", "0001-01-01", "Jan"),
    *("9999-12-31", "2019/20", "202401", "1700000000", "24:00", "09:00-10:00", "M13", "Q1", "年"),
    *("2024-03-31T02:30+01:00", "date", "year", "month", "week", "hour", "time", "id", "file", "y"),
]
TIMES = [
    *(r"\3/\2/\1", r"\2/\3/\1", r"\1\2\3", r"\3\2\1", r"\1.\2", r"\1-\3", r"\1年\2月\3日"),
    *(r"\1,\2,\3", r"\1W\3", r"\3 Jan \1", r"\1-\2-\3T00:00Z", r"\1-\2-\3,\3:00", r"\1", r"\3.\2"),
]
OPTIONS = {
    "freq": ["daily", "W-SUN", "monthly", "QE", "15min", "B", "bh", "1", "events", "ms"],
    "aggregate": ["sum", "mean", "max", "last"],
    "absent": ["zero"],
    "timezone": ["Europe/Berlin", "+05:30", "UTC"],
    "until": ["yesterday", "2024-06-20", "2016", "5"],
    "exclude": ["2024-06-03..2024-06-09", "..2015", "3"],
    "origin": ["common"],
    "inactive_after": ["3d", "2"],
    "header_row": [0, 1, 3, 500],
    "delimiter": [";", "space", "tab", "-"],
    "decimal": [",", "."],
    "date_format": ["%d/%m/%Y", "%Y", "%j %z", "unix", "serial", "years", "compact", "steps"],
    "na_value": ["0", "x"],
}
ROLES = ("time", "id", "target", "label", "future", "past", "static", "exclude_when")


def damaged(rng: random.Random, lines: list[str]) -> bytes:
    run = rng.choice([2, 5, 20, 60])
    starts = rng.sample(range(1, len(lines)), rng.choice([1, 1, 3]))
    text = "\n".join([lines[0], *(line for at in starts for line in lines[at : at + run])])
    if rng.random() < 0.5:
        text = re.sub(r"(\d{4})-(\d\d)-(\d\d)", rng.choice(TIMES), text)
    rows = [line.split(",") for line in text.splitlines()]
    for _ in range(rng.randint(0, 5)):
        rows = changed(rng, rows) or rows
    end = rng.choice(["\n", "\r\n", "\r"])
    text = end.join(map(rng.choice([",", ",", ";", "\t", " ", "  "]).join, rows)) + end
    content = bytearray(text.encode(rng.choice(["utf-8"] * 5 + ["utf-16", "cp1252"]), "replace"))
    if rng.random() < 0.1:
        content[rng.randrange(len(content))] = rng.randrange(256)
    return bytes(content[: rng.randrange(len(content))] if rng.random() < 0.1 else content)


def changed(rng: random.Random, rows: list[list[str]]) -> list[list[str]]:
    at = rng.choice([0, len(rows) - 1, rng.randrange(len(rows))])
    place, cell = rng.randrange(len(rows[at]) + 1), rng.choice(CELLS)
    some = rng.sample(CELLS, 3)
    match rng.randrange(9):
        case 0:
            return [list(column) for column in itertools.zip_longest(*rows, fillvalue="")]
        case 1:
            return [*rows[:at], some[: rng.randint(0, 3)], *rows[at:]]
        case 2:
            return [*rows[:at], rows[at], *rows[at:]]
        case 3:
            return rows[at + 1 :] or rows
        case 4:
            return [[*row[:place], rng.choice(some), *row[place:]] for row in rows]
        case 5:
            return [rows[0], *([*row[:place], cell, *row[place + 1 :]] for row in rows[1:])]
    return [*rows[:at], [*rows[at][:place], cell, *rows[at][place + 1 :]], *rows[at + 1 :]]


def options_for(rng: random.Random, header: str) -> dict[str, object]:
    choices = OPTIONS | dict.fromkeys(ROLES, header.split(","))
    return {name: rng.choice(choices[name]) for name in rng.sample([*choices], rng.randint(0, 3))}


def outcome(file: Path, options: dict[str, object]) -> str:
    signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_A_CASE)
    try:
        with collected(forward=False):
            settings = ReadSettings(**options)
            dataset = read(file, settings)
            calendar = dataset.panel.calendar
            calendar.iso(calendar.following(dataset.panel.ends, 3)[1])
            read(file, settings, dataset.schema)  # as predict does
    except InputError:
        return "refused"
    except Exception as error:
        ours = [f for f in traceback.extract_tb(error.__traceback__) if "rnnforecast" in f.filename]
        return f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "read"


def give_up(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("error", RuntimeWarning)  # an overflow would reach the user's terminal
    signal.signal(signal.SIGPROF, give_up)
    rng, counts = random.Random(args.seed), Counter[str]()
    samples = [file.read_text("utf-8").splitlines() for file in sorted(SAMPLES.glob("*.csv"))]
    folder, stop = Path(tempfile.mkdtemp()), time.process_time() + args.seconds
    while time.process_time() < stop:
        lines = rng.choice(samples)
        file, options = folder / f"{counts.total()}.csv", options_for(rng, lines[0])
        file.write_bytes(damaged(rng, lines))
        found = outcome(file, options)
        counts[found] += 1
        if found in ("read", "refused") or counts[found] > 1:
            file.unlink()
        else:
            print(f"{found}: {file} {options}", flush=True)
    faults = counts.total() - counts["read"] - counts["refused"]
    print(f"{counts['read']:,} read, {counts['refused']:,} refused, {faults:,} faults")
    sys.exit(1 if faults else folder.rmdir())


if __name__ == "__main__":
    main()

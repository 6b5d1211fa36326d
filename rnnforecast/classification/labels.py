"""Work out what a column asks for: classes or numbers, for each sequence or for each step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnforecast.core.classifier.task import Shape
from rnnforecast.data.limits import MAX_STATES
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Floats, Ints, Panel

_MOST_CODES = 20  # more whole numbers than this are taken as quantities
_FEW_VARY = 0.05


@dataclass(frozen=True)
class Labels:
    """What a classifier should predict, laid out like a panel's values. NaN is unknown."""

    shape: Shape
    classes: tuple[str, ...] | None
    values: Floats  # numbers, or codes into `classes`
    offsets: Ints

    @cached_property
    def series(self) -> Ints:
        """The series of each value."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


def read_labels(panel: Panel, *, is_label: bool, label_type: str) -> Labels:
    name, values, offsets = str(panel.targets[0]), panel.values, panel.offsets
    different = np.unique(values[~np.isnan(values)])
    if len(different) < 2:
        held = "the same value throughout" if len(different) else "no values"
        raise InputError(f'"{name}" has {held}, so there is nothing to learn. Name another column.')
    if not is_label:
        return Labels("categorical", *class_names(values, panel.states), offsets)

    low, high = (extreme.reduceat(values, offsets[:-1]) for extreme in (np.fmin, np.fmax))
    varying, labelled = np.flatnonzero(low < high), int((~np.isnan(low)).sum())
    shape: Shape = "aligned" if len(varying) else "label"
    if not panel.ids:
        notify("label-varies", f'The data is one sequence (--id), so "{name}" is learned by step.')
    elif len(varying):
        tell = warn if len(varying) < _FEW_VARY * labelled else notify
        tell(
            "label-varies",
            f'"{name}" changes within {len(varying):,} of {labelled:,} sequences (first in '
            f"{panel.name(varying[0])}), so it is learned for each step. For one label a "
            "sequence, give each a single value.",
        )
    else:
        values, offsets = low, np.arange(len(panel) + 1)
    if labelled < len(panel):
        notify("unlabelled", f'{len(panel) - labelled:,} sequences have no "{name}" to learn from.')
    return Labels(shape, *_typed(name, values, panel.states, label_type), offsets)


def _typed(
    name: str, values: Floats, states: tuple[str, ...] | None, label_type: str
) -> tuple[tuple[str, ...] | None, Floats]:
    if states is not None:
        if label_type != "number":
            return class_names(values, states)
        if states != ("0", "1"):
            raise InputError(f'--label-type number: "{name}" holds text, such as "{states[-1]}".')
        return None, values
    known = values[~np.isnan(values)]
    different = np.unique(known)
    are_codes = len(different) <= min(_MOST_CODES, len(known) / 3) and not (different % 1).any()
    if label_type == "auto":
        kind, other = ("classes", "number") if are_codes else ("a number", "class")
        notify(
            "label-type",
            f'"{name}" has {len(different):,} different values, and is learned as {kind} '
            f"(--label-type {other}).",
        )
    if label_type == "number" or (label_type == "auto" and not are_codes):
        return None, values
    if len(different) > MAX_STATES:
        raise InputError(
            f'--label-type class: "{name}" has {len(different):,} different values, and the '
            f"limit is {MAX_STATES:,}."
        )
    return class_names(values)


def class_names(
    values: Floats, states: tuple[str, ...] | None = None
) -> tuple[tuple[str, ...], Floats]:
    """The classes that occur among numbers or codes of `states`, and each value's code."""
    used = np.unique(values[~np.isnan(values)])
    names = (
        states[int(x)] if states else np.format_float_positional(x + 0.0, trim="-") for x in used
    )
    return tuple(names), np.where(np.isnan(values), np.nan, np.searchsorted(used, values))

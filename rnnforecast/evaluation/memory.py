"""How far back a model looks: curves against steps back in time, and what they amount to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rnnforecast.panel import Floats, Ints
from rnnforecast.wording import counted

Flow = Literal["vanishing", "steady", "exploding"]

FAINT = 0.01  # of the latest step's gradient: less than this teaches the network next to nothing
MOST = 0.9  # of a total
_EXPLODED = 10.0
_MOST_POINTS = 400


@dataclass(frozen=True, kw_only=True)
class Trace:
    """A measure at each of some distances into the past."""

    steps_back: tuple[int, ...]
    values: tuple[float, ...]
    reach: int  # steps back beyond which little is left
    verdict: str


@dataclass(frozen=True, kw_only=True)
class Gradient(Trace):
    flow: Flow


def gradient_flow(
    sizes: Sequence[Floats], stride: int, *, cell: str, unit: str, pools: bool = False
) -> Gradient | None:
    """From each window's sizes, latest first and `stride` steps apart. None if there is no curve.

    A network that `pools` its states has a short path from its output to every step.
    """
    # A gradient that overflowed is as large as any.
    rows = [np.nan_to_num(size, nan=1e38, posinf=1e38) for size in sizes if size[0] != 0]
    if max(map(len, rows), default=0) < 2:
        return None
    table = _side_by_side(rows, np.nan)
    # Summed, as training sums them: a rare event that is long remembered would escape a median.
    curve = np.nansum(table, axis=0) / (table[:, 0] @ ~np.isnan(table))
    steps = stride * np.arange(1, len(curve) + 1)
    reach, whole, name = int(steps[-1]), counted(steps[-1], unit), cell.upper()
    tail = curve[-max(1, len(curve) // 4) :]
    far = float(np.median(tail))
    flow: Flow = "steady"
    if far > (_EXPLODED**3 if pools else _EXPLODED):
        flow, remedy = "exploding", "--cell lstm" if cell == "rnn" else "a lower --learning-rate"
        verdict = (
            f"The gradient explodes: toward {whole} back it is {far:,.3g} times its size at the "
            f"latest step, so a small change long ago can swing the result. Train with {remedy}."
        )
    elif pools:
        verdict = (
            f"The {name} reads all {whole} of a sequence both ways and pools them, so the gradient "
            "cannot vanish with distance. The result is most sensitive about "
            f"{counted(steps[curve.argmax()], unit)} before the end."
        )
    elif far < FAINT:
        # Up to where it stays faint: the far end alone may flicker above the line.
        flow, reach = "vanishing", int(steps[: -len(tail)][curve[: -len(tail)] >= FAINT][-1])
        remedy = "; if they do, try --cell lstm" * (cell == "rnn")
        verdict = (
            f"The gradient vanishes beyond {counted(reach, unit)} back, where it falls under "
            f"{FAINT:.0%} of its size at the latest step. The {name} steps through {whole}, "
            "but learns little from the older ones. That is usual, and a fault only if single "
            f"events so far back matter{remedy}."
        )
    else:
        verdict = (
            f"The gradient neither vanishes nor explodes. It reaches across all {whole} that the "
            f"{name} steps through, and toward the far end is {far:.0%} of its size at the "
            "latest step."
        )
    return Gradient(**_points(steps, curve), reach=reach, verdict=verdict, flow=flow)


def influence(sizes: Sequence[Floats], *, unit: str) -> Trace | None:
    """The share of the forecast's sensitivity that lies within each number of steps."""
    shares = [size / size.sum() for size in sizes if 0 < size.sum() < np.inf]
    if not shares:
        return None
    within = np.trim_zeros(_side_by_side(shares, 0.0).mean(axis=0), "b").cumsum()
    steps = np.arange(1, len(within) + 1)
    half, reach = (int(steps[within >= share][0]) for share in (0.5, MOST))
    verdict = (
        f"The forecast looks back about {counted(reach, unit)}: {MOST:.0%} of its sensitivity to "
        f"past values lies there, and half in the last {counted(half, unit)}. This counts every "
        "route, including the seasonal profiles and running levels, which bypass the recurrence."
    )
    return Trace(**_points(steps, within), reach=reach, verdict=verdict)


def attention_focus(weights: Sequence[Floats], stride: int, *, unit: str) -> Trace:
    """From each window's attention over its history, latest first and `stride` steps apart."""
    curve = _side_by_side(weights, 0.0).mean(axis=0)
    steps = stride * np.arange(1, len(curve) + 1)
    peak = int(curve.argmax())
    if curve[peak] < 1.5 / len(curve):
        verdict = f"Attention is spread almost evenly over the last {counted(steps[-1], unit)}."
    else:
        verdict = (
            f"Attention is strongest {peak * stride + 1:,} to {counted(steps[peak], unit)} back, "
            f"which get {curve[peak]:.0%} of it; an even spread would give {1 / len(curve):.0%}."
        )
    reach = int(steps[curve.cumsum() >= MOST][0])
    return Trace(**_points(steps, curve), reach=reach, verdict=verdict)


def _side_by_side(rows: Sequence[Floats], filler: float) -> Floats:
    table = np.full((len(rows), max(map(len, rows))), filler)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return table


def _points(steps: Ints, curve: Floats) -> dict[str, tuple]:
    """A long curve keeps its recent steps, and ever fewer of the older ones."""
    kept = np.arange(len(curve))
    if len(curve) > _MOST_POINTS:
        kept = np.unique(np.rint(np.geomspace(1, len(curve), _MOST_POINTS)).astype(int)) - 1
    return {
        "steps_back": tuple(steps[kept].tolist()),
        "values": tuple(float(f"{value:.4g}") for value in curve[kept]),
    }

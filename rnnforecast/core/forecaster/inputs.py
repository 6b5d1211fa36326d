"""What the network reads, by name and in the order of its weights.

Stored models depend on each group as it was released. To change an input, add a group.
"""

from collections.abc import Mapping

from rnnforecast.core.arrays import Array

Group = Mapping[str, str]  # name -> what it is


def _each(template: str, meaning: str, *variants: object) -> Group:
    return {template.format(one): meaning.format(one) for one in variants}


def _profile(season: str, *decays: float) -> Group:
    return {
        f"{season}_steady": "the mean of other cycles at this phase, with outliers played down",
        f"{season}_smooth": "the steady profile, averaged over neighbouring phases",
        **_each(season + "_recent_{}", "the mean of earlier cycles, fading by {} each", *decays),
    }


def _misfit(profile: Group) -> Group:
    return _each("misfit_{}", "the log of the error of {} over that of no profile", *profile)


_SHORT, _BY_DATE = _profile("short", 0.02, 0.5, 0.8), _profile("date", 0.02, 0.6)
_BY_PHASE = _profile("phase", 0.02, 0.6)  # the long season, folded to keep the short one's phase
_PHASE_PARTS = {name: meaning for name, meaning in _BY_PHASE.items() if name != "phase_smooth"}
_LEVELS = _each("level_{}", "the mean over about {} steps, less that over 2", 0.3, 6, 20, 80)
_MEMORIES = (2, 6, 20, 80)

# For each step that the recurrence takes. A window with fewer seasons lacks the last ones.
CHANNELS: Group = {
    "value": "the scaled history",
    "observed": "1 where a value was seen",
    "zero": "1 where it was zero",
    "deseasonalised": "the value less the short season's profile",
    "departure": "that less the present level, in units of the noise",
    "change": "its change from the step before",
    "seasonal_change": "the value's change from a short season before",
    "lead": "the log of the steps ahead",
    **_SHORT,
    "short_scatter": "how far the cycles stray from the steady profile",
    "short_support": "from 0 to 1 as more cycles stand behind it",
    **_each("short_{}", "the {} of the phase", "sine", "cosine"),
    **_BY_DATE,
    "date_scatter": "as for the short season",
    "date_support": "as for the short season",
    **_PHASE_PARTS,
    "phase_scatter": "as for the short season",
    **_each("long_{}", "the {} of the phase", "sine", "cosine"),
}

# For each window.
SUMMARY: Group = {
    "logged": "1 if the values are logarithms",
    "signed": "1 if any is negative",
    "variation": "the log of the spread over the level",
    "coarseness": "how much it matters that the values are whole numbers",
    "zero_share": "the share of zeros",
    "length": "the log of the number of values",
    "noise": "the log of the typical change",
    "seasonal_noise": "the log of the typical change over a short season",
    **_LEVELS,
    **_each("slope_{}", "the least-squares slope over about {} steps", *_MEMORIES),
    "drift": "the mean change over the last short season",
    "short_weight": "how much of the short season's profile the history bears out",
    "short_period": "the log of its length",
    **_misfit(_SHORT),
    **_each("period_is_{}", "1 if the short season has {} steps", 4, 7, 12, 24, 52),
    **_misfit(_BY_DATE),
    **_misfit(_BY_PHASE),
    "long_period": "the log of the long season over the short one",
}

# For each step ahead: directions in which the network corrects the reference forecast.
BASES: Group = {
    **_LEVELS,
    **_each("trend_{}", "the damped slope over about {} steps", *_MEMORIES),
    "drift": "the last season's change, repeated for each season ahead",
    "to_zero": "the way to zero, for a series that has been there",
    "last_cycle": "the way to the latest value at this phase",
    **_SHORT,
    **_BY_DATE,
    **_PHASE_PARTS,
}

CALENDAR_KEYS = ("date", "weekday_of_month", "easter", "day_of_month", "day_from_month_end")
_SHARES = (0.05, 0.25, 0.75, 0.95)

# For each window: what a longer history, and robust statistics, add to the summary.
CONTEXT: Group = {
    "outliers": "the log of the number of values that were set aside",
    "recent_outliers": "their signs, fading with age",
    "residual_noise": "the log of the typical change once both seasons are out, over the noise",
    **_each("residual_{}", "the residual's mean over about {} steps", 0, 1, 4, 16, 64),
    **_each("volatility_{}", "the log of the last {} changes' size over the usual", 4, 16, 64),
    **_each("quantile_{}", "the residuals' {} quantile less their median", *_SHARES),
    "spikiness": "the log of the median change over the mean one",
    "rises": "the share of changes that are rises, less that of falls",
    "unchanged": "the share of values that repeat the one before",
    "since_zero": "the log of the steps since the last zero",
    "since_nonzero": "the log of the steps since the last other value",
    "since_start": "the log of the steps since the first value that was not zero",
    "gap": "the log of the steps since the last value",
    "gap_share": "the share of the last 32 steps that are gaps",
    **_each("{}_range", "the log of the {} sample's interdecile range", "recent", "lookback"),
    "recent_noise": "the log of the typical change of the last 32 values, over the noise",
    "momentum": "the correlation of each of the residuals' changes with the one before",
}

# For each step that the recurrence takes: the history with its gaps interpolated, then a forecast.
PATHS: Group = {
    "local": "the values, then the analogs' median, on the scale of the recent sample",
    "residual": "what both seasons leave, then its autoregression, on the scale of its changes",
}

# For each window: the values whose quantiles the forecast may blend in, and those whose mean.
SAMPLES: Group = {"recent": "the last 32 steps", "lookback": "the lookback"}
MEANS: Group = {**SAMPLES, "history": "all that any input draws on"}

# For each step ahead: whole forecasts, which the combiner weighs against the network's own.
CANDIDATES: Group = {
    "last_value": "the naive forecast",
    "zero": "zero, for a series that has been there",
    "median": "the median of the lookback",
    **_each("level_median_{}", "the seasons on the median of the last {} residuals", 3, 9, 32),
    "autoregression": "the seasons, and the residual as its own autocovariance predicts it",
    **_each("{}_analogs", "the median of the latest {} analogs, levelled", "short", "long"),
    "climatology": "the median of all the analogs, as they were",
    "same_date": "the median on this date in earlier years, corrected for the weekday",
    "calendar": "the analogs' median, with the clearest effect of the date",
}

# For each step ahead: amounts that the combiner may add.
EFFECTS: Group = {
    **_each("{}", "what earlier days with this {} added to their neighbours", *CALENDAR_KEYS),
    **_each("residual_cycles_{}", "the residual at this phase, over the last {} cycles", 1, 3),
    "trend": "the damped slope over about 20 steps",
    "growth": "the change of level since earlier years",
}

# For each step ahead: how far the candidates and effects can be trusted.
EVIDENCE: Group = {
    **_each("{}_scatter", "the log of the {} analogs' disagreement", "short", "long"),
    **_each("{}_zeros", "the share of the {} analogs that were zero", "short", "long"),
    "autoregression_error": "the log of its expected error",
    "same_date_scatter": "the log of the years' disagreement",
    **_each("{}_agreement", "the least effect of this {}, if all agree in sign", *CALENDAR_KEYS),
    **_each("{}_strength", "the effect of this {} over its scatter", *CALENDAR_KEYS),
    **_each("{}_seen", "on how many earlier days the {} effect rests", "date", "day_of_month"),
}

# For each analog and patch ahead: what attention chooses by.
ANALOG_TRAITS: Group = {
    "age": "the log of the short seasons back",
    "is_long": "1 if it lies whole long seasons back",
    "long_age": "the log of the long seasons back",
    "is_latest": "1 for the latest of its kind",
    "coverage": "the share of its lead-in that was observed",
    "shape_distance": "the log of its lead-in's distance from the present, once levelled",
    "near_distance": "the same for the last few steps, as they were",
    "level_distance": "the log of the difference in level",
    **_each("{}_distance", "the log of its distance from the {} analogs' median", "short", "long"),
    "excess": "how far it lies above the usual",
}

# For each analog: other ways to bring it to the present level than by the last cycle's median.
ANALOG_OFFSETS: Group = {
    "last": "by the last value",
    "near": "by the last few steps",
    "far": "by the last three cycles",
    "none": "not at all",
    **_each("{}_ratio", "by the ratio of levels over the {} steps", "near", "cycle"),
}

GROUPS: Mapping[str, Group] = {
    "channels": CHANNELS,
    "summary": SUMMARY,
    "bases": BASES,
    "context": CONTEXT,
    "paths": PATHS,
    "samples": SAMPLES,
    "means": MEANS,
    "candidates": CANDIDATES,
    "effects": EFFECTS,
    "evidence": EVIDENCE,
    "analog_traits": ANALOG_TRAITS,
    "analog_offsets": ANALOG_OFFSETS,
}


def in_order(group: Group, found: Mapping[str, Array]) -> list[Array]:
    """`found` in the order of `group`, of whose inputs it holds the first ones."""
    return [found[name] for name in list(group)[: len(found)]]

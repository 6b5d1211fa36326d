"""A classifier's scores beside the baselines', and what they amount to in plain words."""

from collections.abc import Mapping

import numpy as np

from rnnforecast.core.classifier.task import Task
from rnnforecast.metrics.errors import Metrics
from rnnforecast.metrics.paired import paired_gain
from rnnforecast.metrics.scoring import FEW_POINTS, Scores
from rnnforecast.panel import Floats, Ints

TITLES = {
    "model": "Network",
    "majority": "Majority",
    "median": "Median",
    "most_frequent": "Most frequent",
    "markov": "Markov",
    "accuracy": "Accuracy",
    "macro_f1": "Macro-F1",
    "log_loss": "Log loss",
    "mae": "MAE",
    "rmse": "RMSE",
    "bias": "Bias",
}
_RULES = {
    "majority": "always predicting the commonest class",
    "median": "always predicting the median",
    "most_frequent": "each series' most frequent state",
    "markov": "a Markov chain",
}
_MARGIN = 1.5  # standard errors
_MOST_CONFUSED = 100  # classes in the confusion table


def log_loss(probabilities: Floats, actual: Floats) -> Floats:
    return -np.log(probabilities[np.arange(len(actual)), actual.astype(int)].clip(min=1e-12))


def score_classifier(
    task: Task,
    actual: Floats,
    predictions: Mapping[str, Floats],
    *,
    origins: Ints,
    held_out: str | None,
) -> Scores:
    """`predictions` are [point, output]. `origins` holds each point's series and cut."""
    errors = {name: errors_of(task, actual, each) for name, each in predictions.items()}
    beats, verdict = _verdict(
        task, errors, np.unique(origins, axis=0, return_inverse=True)[1].ravel()
    )
    return unscored(task) | {
        "metrics": {name: _measure(task, actual, each) for name, each in predictions.items()},
        "confusion": task.classes and _confusion(task.classes, actual, predictions["model"]),
        "points": len(actual),
        "series": len(np.unique(origins[:, 0])),
        "held_out": held_out,
        "beats_baselines": beats,
        "verdict": verdict,
        "reason": None,
    }


def unscored(task: Task) -> Scores:
    reason = "there are too few examples to hold any out"
    if task.classes is None:
        rules, measures = ["median"], ["mae", "rmse", "bias"]
    else:
        rules = ["most_frequent", "markov"] if task.shape == "categorical" else ["majority"]
        measures = ["accuracy", "macro_f1", "log_loss"]
    return {
        "shape": task.shape,
        "metrics": {name: dict.fromkeys(measures) for name in ("model", *rules)},
        "confusion": None,
        "points": 0,
        "series": 0,
        "held_out": None,
        "beats_baselines": None,
        "verdict": f"The accuracy is unknown: {reason}.",
        "reason": reason,
    }


def _measure(task: Task, actual: Floats, predicted: Floats) -> Metrics:
    if task.classes is None:
        error = (predicted[:, 0] - actual) / task.scale
        sizes = {"mae": np.abs(error).mean(), "rmse": np.mean(error**2) ** 0.5}
        return {name: float(task.scale * x) for name, x in (sizes | {"bias": error.mean()}).items()}
    counts = _counts(actual, predicted)
    either = counts.sum(axis=0) + counts.sum(axis=1)
    return {
        "accuracy": float(np.trace(counts) / len(actual)),
        "macro_f1": float(np.mean(2 * np.diag(counts)[either > 0] / either[either > 0])),
        "log_loss": float(log_loss(predicted, actual).mean()),
    }


def _counts(actual: Floats, probabilities: Floats) -> Ints:
    """[actual, predicted]."""
    counts = np.zeros((probabilities.shape[1],) * 2, np.int64)
    np.add.at(counts, (actual.astype(int), probabilities.argmax(axis=1)), 1)
    return counts


def _confusion(classes: tuple[str, ...], actual: Floats, probabilities: Floats) -> Scores:
    counts = _counts(actual, probabilities)
    kept = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:_MOST_CONFUSED])
    return {"classes": [classes[i] for i in kept], "counts": counts[np.ix_(kept, kept)].tolist()}


def errors_of(task: Task, actual: Floats, predicted: Floats) -> Floats:
    if task.classes is None:
        return np.abs(predicted[:, 0] - actual)
    return (predicted.argmax(axis=1) != actual).astype(float)


def _verdict(task: Task, errors: Mapping[str, Floats], windows: Ints) -> tuple[bool | None, str]:
    own = errors["model"]
    best = min((name for name in errors if name != "model"), key=lambda name: errors[name].sum())
    rival, rule = errors[best], _RULES[best]
    if not own.any() and not rival.any():
        return None, f"The network made no error on the held-out data, and nor did {rule}."
    sums: list[np.ndarray] = [np.bincount(windows, each / task.scale) for each in (own, rival)]
    count = len(sums[0])
    gain = paired_gain(*sums, independent=count) if count > 1 else paired_gain(own, rival)
    beats = gain.is_better(_MARGIN)
    lead = "beats" if beats else "does not clearly beat" if gain.mean > 0 else "does not beat"
    if task.classes is None:
        figures = f"its MAE is {own.mean():,.4g} against {rival.mean():,.4g}"
    else:
        figures = f"it is right {1 - own.mean():.1%} of the time against {1 - rival.mean():.1%}"
    verdict = f"The network {lead} {rule}: {figures}."
    if not beats and task.classes is not None:
        verdict += " Rely on the probabilities more than on the likeliest class."
    if len(own) < FEW_POINTS:
        verdict += f" With only {len(own)} held out, luck plays a part."
    return beats, verdict

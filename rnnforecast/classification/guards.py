"""Refuse labels and states where only a numeric forecast makes sense."""

from rnnforecast.data import Dataset
from rnnforecast.errors import InputError
from rnnforecast.forecasting.model import Model


def is_numeric(dataset: Dataset) -> bool:
    return dataset.schema.label is None and dataset.panel.states is None


def require_numeric_model(model: Model, what: str) -> None:
    """`what` is the command or option, as the user typed it."""
    if (task := model.task) is not None:
        job = "forecasts the states of" if task.shape == "categorical" else "gives the label"
        raise InputError(
            f'{what} needs a model that forecasts numbers, and this one {job} "{task.name}". '
            "Use a model that was trained on a numeric --target."
        )


def require_numeric_data(dataset: Dataset, what: str) -> None:
    if not is_numeric(dataset):
        name = dataset.panel.targets[0]
        cause = f'"{name}" is a --label' if dataset.schema.label else f'"{name}" holds text'
        raise InputError(
            f"{what} needs numbers to forecast, and {cause}. Use `rnnforecast train`, which "
            "learns it and reports its accuracy on held-out data."
        )

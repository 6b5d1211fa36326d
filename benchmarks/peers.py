"""Forecast with another library. Runs in the peers' own environment (see `methods.py`).

python peers.py METHOD HORIZON FREQ SEASON [load]

Reads data.csv and writes out.csv in the working folder. With `load`, a neural method forecasts
with the model that an earlier run saved there.
"""

import sys

import pandas as pd

LEVELS = [80, 95]


def statistical(name: str, data: pd.DataFrame, horizon: int, freq: str, season: int):
    from statsforecast import StatsForecast, models

    model = getattr(models, name)(season_length=season, alias="forecast")
    return StatsForecast([model], freq=freq).forecast(df=data, h=horizon, level=LEVELS)


def neural(name: str, data: pd.DataFrame, horizon: int, freq: str, *, load: bool):
    from neuralforecast import NeuralForecast, models
    from neuralforecast.losses.pytorch import MAE, MQLoss

    if load:
        return NeuralForecast.load("saved").predict(df=data)
    # Its defaults, with padding so that short series are accepted. NHITS is asked for intervals;
    # the LSTM is not, as a quantile loss raises its error by up to a third.
    model = getattr(models, name)(
        h=horizon,
        input_size=168 if freq == "h" else 2 * horizon,
        loss=MAE() if name == "LSTM" else MQLoss(level=LEVELS),
        start_padding_enabled=True,
        alias="forecast",
        accelerator="cpu",
        enable_progress_bar=False,
        logger=False,
    )
    forecaster = NeuralForecast([model], freq=freq)
    forecaster.fit(data)
    forecaster.save("saved", save_dataset=False, overwrite=True)
    return forecaster.predict()


def main() -> None:
    name, horizon, freq, season, *load = sys.argv[1:]
    data = pd.read_csv("data.csv", dtype={"unique_id": str}, parse_dates=["ds"])
    if name.startswith("Auto"):
        out = statistical(name, data, int(horizon), freq, int(season))
    else:
        out = neural(name, data, int(horizon), freq, load=bool(load))
    names = {f"forecast-{end}-{n}": f"{end}_{n}" for end in ("lo", "hi") for n in LEVELS}
    out.rename(columns=names | {"forecast-median": "forecast"}).to_csv("out.csv", index=False)


if __name__ == "__main__":
    main()

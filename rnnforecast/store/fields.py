"""The name of each field in a model file, by the class that holds it.

A field `stored=attribute` keeps its stored name though the attribute was renamed. A file that lacks
a field gets the class's default, so a new field's default must mean what older files meant. Any
other change needs a step in `migrations`.
"""

_FIELDS = {
    "TrainedModel": """
        model reading schema
        sources last_time series rows
        created tool_version notices
    """,
    "Notice": "level code message",
    "Model": """
        settings plan architecture members calibration
        record scores drivers task
    """,
    "TrainSettings": """
        horizon lookback season cell threads
        holidays calendar
        hidden layers activation dropout loss label_type
        from_scratch init ensemble steps learning_rate seed max_time device
        decoder attention convolution truncate
    """,
    "Plan": "horizon lookback seasons find_cycles encoded",
    "Architecture": """
        cell hidden layers activation drivers
        decoder attention convolution inputs
    """,
    "TrainingRecord": "started_from steps adaptation clipped_share curve seconds device",
    "LossPoint": "step training_loss validation_loss",
    # Drivers
    "Drivers": """
        holidays calendar candidates optional effects inputs
        known_holidays local_weekend past_events planned_events related
    """,
    "Holiday": "place name days",
    "Event": "name start stop series",
    "Related": "driver by relative least",
    "Effects": """
        multiplicative terms closers shared keys units own usual covariance spread
    """,
    "Term": """
        driver shape lags relative carried centre scale seen
        knots categories shares period harmonics lead times
    """,
    # Classifiers
    "Task": "shape name classes centre scale channels blocks patch readings outline=profile",
    "Channel": "name centre scale categories",
    "MeanProfile": "centre scale",
    # The data
    "ReadSettings": """
        time target id label
        na_value keep_value encoding delimiter decimal header_row date_format sheet
        query query_timeout
        freq aggregate absent timezone
        until exclude exclude_when origin inactive_after
        future past static future_data events attribute
    """,
    "Schema": """
        calendar time ids targets label future past static
        categorical unused time_style decimal absent units
    """,
    "Calendar": """
        unit step phase opening days weekmask clock labels zone shows_offset closures
    """,
}


def attributes(kind: type) -> dict[str, str]:
    """The attribute of a class for each stored name."""
    entries = (entry.split("=") for entry in _FIELDS[kind.__name__].split())
    return {entry[0]: entry[-1] for entry in entries}

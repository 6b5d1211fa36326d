"""The HTML report, made with Jinja2 from the `report` extra."""

from rnnforecast.extras import require

require("jinja2", extra="report")

"""Files as people have them, read onto one regular grid."""

from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.new_series import read_new_series
from rnnforecast.data.reading import read
from rnnforecast.data.schema import Dataset, Schema
from rnnforecast.data.sources import Source, source_files

__all__ = [
    "Calendar",
    "Dataset",
    "Schema",
    "Source",
    "read",
    "read_new_series",
    "source_files",
]

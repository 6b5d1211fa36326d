"""Pictures, drawn with Matplotlib from the `report` extra."""

import logging

from rnnforecast.extras import require

# Its remarks on building a font cache, or on having no home folder, would make cron send mail.
logging.getLogger("matplotlib").setLevel(logging.ERROR)
require("matplotlib", extra="report")

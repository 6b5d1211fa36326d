"""The words with which a finance sheet tells what happened from what is planned."""

import re

ACTUAL = re.compile(r"(?i)\b(actuals?|act\.?|ist|réel|real|booked)(?!\w)|(?<=\d) ?\(?A\)?$")
PLAN = re.compile(
    r"(?i)\b(budget(ed)?|bud|plan(ned)?|(re)?forecast(ed)?|fc(st)?|project(ed|ion)|outlook|"
    r"target|soll|prognose|presupuesto|prévision)\b|(?<=\d) ?\((?-i:[BF])\)$"
)


def is_scenario(cell: str) -> bool:
    return len(cell.split()) <= 3 and bool(ACTUAL.search(cell) or PLAN.search(cell))

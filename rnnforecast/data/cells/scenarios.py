"""The words with which a finance sheet tells what happened from what is planned."""

import re

# The pairs of capitals are IBCS's codes. Like a plan, the previous year is not that time's value.
ACTUAL = re.compile(
    r"(?i)\b(actuals?|act\.?|ist|réel|real|booked|(?-i:AC))(?!\w)|(?<=\d) ?\(?A\)?$"
)
PLAN = re.compile(
    r"(?i)\b(budget(ed)?|bud|plan(ned)?|(re)?forecast(ed)?|fc(st)?|project(ed|ion)|outlook|"
    r"target|soll|prognose|presupuesto|prévision|(?-i:BU|PL|PY))\b|(?<=\d) ?\((?-i:[BF])\)$"
)


def is_scenario(cell: str) -> bool:
    return len(cell.split()) <= 3 and bool(ACTUAL.search(cell) or PLAN.search(cell))

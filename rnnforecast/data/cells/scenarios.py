"""The words with which a finance sheet tells what happened from what is planned."""

import re

# The pairs of capitals are IBCS's codes. Like a plan, the previous year is not that time's value.
ACTUAL = re.compile(
    r"(?i)\b(actuals?|act\.?|historical|ist|réel|réalisé|real(izado)?|consuntivo|werkelijk|実績|"
    r"booked|(?-i:AC))(?!\w)|(?<=\d) ?\(?A\)?$"
)
PLAN = re.compile(
    r"(?i)\b(budget(ed)?|bud|plan(ned)?|(re)?forecast(ed)?|fc(a?st)?|project(ed|ions?)|outlook|"
    r"target|soll|prognose|presupuesto|prévision|orça(do|mento)|begroting|予算|"
    r"(?-i:BU|PL|PY|AOP))\b|(?<=\d) ?\((?-i:[BF])\)$"
)
_DERIVED = re.compile(
    r"(?i)\b([yq]td|ltm|ttm|to.date|[ck]um\w*|prior|prev\w*|last|ly|var(?!iable|iant|iet)\w*)\b|%"
)


def qualification(label: str) -> int:
    """Of several actuals for one time the least is its value: Actual, Actual net, Actual YTD."""
    return 2 if _DERIVED.search(label) else int(bool(ACTUAL.sub("", label).strip()))


def is_scenario(cell: str) -> bool:
    return len(cell.split()) <= 3 and bool(ACTUAL.search(cell) or PLAN.search(cell))

"""Bring the content of an earlier format up to date, one version at a time.

A step changes the content in place. It sees stored names, plain JSON values and NumPy arrays.
"""

from collections.abc import Callable
from typing import Any

Content = dict[str, Any]

FORMAT_VERSION = 2

# The steps from each version to the next.
_STEPS: dict[int, list[Callable[[Content], None]]] = {
    1: [],
}


def migrate(content: Content, version: int) -> None:
    for earlier in range(version, FORMAT_VERSION):
        for step in _STEPS[earlier]:
            step(content)

"""Phrases that messages share."""

from collections.abc import Sequence


def quoted(text: object) -> str:
    """A user's text, cut to a length that suits a message."""
    text = str(text)
    return f'"{text[:57]}..."' if len(text) > 60 else f'"{text}"'


def listed(items: Sequence[object], most: int = 5) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(quoted(item) for item in items[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 or noun == "series" else "s")

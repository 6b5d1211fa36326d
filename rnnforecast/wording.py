"""Phrases that messages share."""

from collections.abc import Sequence


def quoted(text: object) -> str:
    """A user's text, cut to a length that suits a message."""
    text = str(text)
    return f'"{text[:57]}..."' if len(text) > 60 else f'"{text}"'


def joined(items: Sequence[str], most: int) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def listed(items: Sequence[object], most: int = 5) -> str:
    return joined([quoted(item) for item in items], most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 or noun == "series" else "s")

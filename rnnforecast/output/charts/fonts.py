"""Installed fonts for the characters that Matplotlib's own font lacks."""

from contextlib import suppress

from matplotlib import font_manager

BASE = "DejaVu Sans"


def families_for(text: str) -> tuple[list[str], set[str]]:
    """The font families that draw `text` between them, and the characters that none has."""
    families = [BASE]
    missing = _lacking(font_manager.findfont(BASE), set(text) - {"\n"})
    for font in _installed() if missing else ():
        with suppress(OSError, RuntimeError):  # the cache may list a font that has since gone
            if font.name not in families and (left := _lacking(font.fname, missing)) != missing:
                families.append(font.name)
                missing = left
        if not missing:
            break
    return families, missing


def _lacking(path: str, characters: set[str]) -> set[str]:
    font = font_manager.get_font(path)
    return {character for character in characters if not font.get_char_index(ord(character))}


def _installed() -> list[font_manager.FontEntry]:
    """Upright sans-serif faces first."""
    manager = font_manager.fontManager
    # Matplotlib lists the system's fonts once and for all, and would miss one installed since.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):  # such as a font of coloured bitmaps
            manager.addfont(path)
    return sorted(
        # The last resort has every character, each drawn as a box.
        (font for font in manager.ttflist if not font.name.startswith("Last Resort")),
        key=lambda f: (f.style != "normal", "Sans" not in f.name, "Mono" in f.name, f.name),
    )

"""How a text file is written: its encoding, and what parts its fields."""

import re

from rnnforecast.data.cells.kinds import Kind, is_value, kind_of
from rnnforecast.data.files.layout import HEAD_ROWS
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import quoted

HEAD_BYTES = 2**22
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_UNUSED = "\x1f"  # the delimiter of a file with one column
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def as_utf8(name: str, data: bytes, given: str | None) -> bytes:
    import chardet  # slow to load, and only text needs it

    # With every code page to choose from, a Windows file with a € passes for Maltese or Hebrew.
    encoding = given or chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) or 1
    ).get("encoding")
    if encoding is None:
        raise InputError(
            f"{name}: not a text file, Parquet or a workbook. If text, try --encoding."
        )
    try:
        text = data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(f"--encoding: {quoted(encoding)} is unknown. Try cp1252.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line}: not valid {encoding}. Name the encoding with --encoding."
        ) from None
    if not given and not encoding.lower().startswith(("ascii", "utf")):
        notify("encoding", f"{name}: read as {encoding}. If names look wrong, use --encoding.")
    return text


def head_lines(data: bytes, settings: ReadSettings) -> list[str]:
    lines, wanted = [], HEAD_ROWS + (settings.header_row or 0)
    for match in _LINE.finditer(data):
        lines.append(match[0].decode())
        wanted -= not lines[-1].startswith("#")
        if wanted <= 0 or (match.end() > HEAD_BYTES and len(lines) > 5):
            break
    return lines


def with_delimiter(name: str, data: bytes, settings: ReadSettings) -> tuple[bytes, str]:
    """The text as plain delimited rows, and their delimiter."""
    lines = [line.strip("\r\n") for line in head_lines(data, settings)]
    lines = [line for line in lines if line.strip() and line[0] != "#"]
    if not lines:
        return data, _UNUSED
    if all(re.fullmatch(r'"[^",;\t]*[,;\t](?:[^"]|"")*"', line) for line in lines[:20]):
        # A spreadsheet took each whole row for one cell.
        unwrapped = re.sub(rb'(?m)^"(.*)"(?=\r?$)', lambda m: m[1].replace(b'""', b'"'), data)
        if unwrapped != data and not is_value(lines[0].strip('"')):
            return with_delimiter(name, unwrapped, settings)
    delimiter = _sniffed(name, lines) if settings.delimiter is None else _given(settings.delimiter)
    if settings.delimiter is None and 4 * sum(delimiter in line for line in lines) < len(lines):
        delimiter = " " if _is_aligned(lines[len(lines) // 2], lines[0]) else _UNUSED
    if delimiter == " ":
        return _tabs_for_spaces(data, 2 if _has_wide_gaps(lines) else 1), "\t"
    if any('="' in line for line in lines):  # ="007" keeps a spreadsheet from dropping the zeros
        data = re.sub(rb'(?m)(^|%b)=("[^"]*")' % re.escape(delimiter.encode()), rb"\1\2", data)
    return data, delimiter


def _given(typed: str) -> str:
    delimiter = _DELIMITER_NAMES.get(typed.lower(), typed)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InputError(f"--delimiter takes one character, or tab, not {quoted(typed)}.")
    return delimiter


def _sniffed(name: str, lines: list[str]) -> str:
    """The delimiter with the best of CleverCSV's consistency scores."""
    sample = "".join(f"{line[:10_000]}\n" for line in lines[:20] + lines[20:][-20:])
    sample = sample[:100_000].replace("\0", "")  # Its parser stops at a NUL or a longer field.
    unquoted = re.sub(r'"[^"\n]*"', "", sample)
    marks = [mark for mark in "\t;,|" if mark in unquoted] or ["\t"]
    is_tsv = marks[0] == "\t" and re.search(r"(?i)\.tsv(\.\w+)?$", name)
    if is_tsv or len(marks) == 1:  # CleverCSV is slow to import, and would have no choice to make.
        return marks[0]
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(mark, '"', "") for mark in marks]
    scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _is_aligned(line: str, header: str) -> bool:
    """Whether a line with no delimiter is several fields, and not one such as "1 200 €"."""
    count, kind = len(line.split()), kind_of(line)
    named = kind is Kind.TIME and count == len(header.split()) and ":" not in line
    return count > 1 and (kind is Kind.TEXT or named or "  " in line.strip())


def _has_wide_gaps(lines: list[str]) -> bool:
    """Whether only two spaces or more part the columns, since names or cells hold single ones."""
    fields = [len(re.split(r"\s\s+|\t", line.strip())) for line in lines]
    half = len(lines) // 2
    width = fields[half]
    if width < 2 or fields[half:].count(width) < 0.9 * len(fields[half:]):
        return False
    header = lines[fields.index(width)]
    spaced = any(len(line.split()) != width for line in (header, *lines[half:-3]))
    return spaced and not any(map(is_value, header.split()))


def _tabs_for_spaces(data: bytes, gap: int) -> bytes:
    """Columns aligned with at least `gap` spaces. A quoted cell keeps its own."""
    stripped = re.sub(rb"(?m)^[ \t]+|(?<![ \t])[ \t]+(?=\r|$)", b"", data)
    parting = rb'("[^"\n]*")|[ \t]{%d,}|\t' % gap
    return re.sub(parting, lambda match: match[1] or b"\t", stripped)

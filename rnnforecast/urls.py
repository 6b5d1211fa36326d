"""URLs of databases and object stores, and how to show or store one without its secrets."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

OBJECT_STORES = ("s3", "s3a", "gs", "gcs", "abfs", "abfss")
_WEB = ("http", "https", "ftp", "sftp", "file")
_SCHEME = r"[A-Za-z][\w+.-]+"
# Not urlsplit: people paste passwords with @, / or # in them, and no part of one may pass for
# the host. So a password runs to the last @ before the parameters.
_URL = re.compile(
    rf"(?P<scheme>{_SCHEME})://"
    r"(?:(?P<user>[^:/?]*)(?::(?P<password>(?:(?!\?\w+=).)*|(?!\d+[/?])[^@]*))?@)?"
    r"(?P<place>.*?)(?:\?(?P<parameters>[\w.-]+=.*))?",
    re.S,
)
_SECRET_PARAMETER = re.compile(
    r"pass(word|wd|phrase|code)|pwd|secret|token$|^sig$|signature|credential$|odbc_connect"
    r"|(api|access|account|private)_?key$",
    re.I,
)
_PROPERTY = re.compile(r";\s*([\w ]+)=(\{[^}]*\}|[^;&]*)")  # as ODBC and JDBC write them


@dataclass(frozen=True, repr=False)
class Url:
    """The parts of a URL as they were typed. As text it has no secrets."""

    scheme: str
    user: str | None
    password: str | None
    place: str  # the host, port and path
    parameters: tuple[tuple[str, str], ...]

    def __repr__(self) -> str:
        # Outside a database the user is an access key or a token, and so may any web parameter be.
        is_web = self.scheme in _WEB
        keeps_user = self.scheme.startswith("abfs") or not (is_web or self.is_object_store)
        user = f"{self.user}@" if self.user and keeps_user else ""
        kept = [f"{k}={v}" for k, v in self.parameters if not (is_web or _is_secret(k))]
        text = f"{self.scheme}://{user}{self.place}" + ("?" + "&".join(kept) if kept else "")
        return _PROPERTY.sub(lambda found: "" if _is_secret(found[1]) else found[0], text)

    @property
    def is_object_store(self) -> bool:
        return self.scheme in OBJECT_STORES

    @property
    def is_database(self) -> bool:
        return not self.is_object_store and self.scheme not in _WEB

    @property
    def secrets(self) -> list[str]:
        parts = (self.place, *(value for _, value in self.parameters))
        pairs = (*self.parameters, *(pair for part in parts for pair in _PROPERTY.findall(part)))
        typed = [self.password, *(value for key, value in pairs if _is_secret(key))]
        return [form for secret in typed if secret for form in (secret, unquote(secret))]

    def scrubbed(self, text: str) -> str:
        """A driver's message, in case it quotes a secret."""
        for secret in self.secrets:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
        return text


def parse(name: object) -> Url | None:
    """None for a path, or for anything else that is not a URL."""
    match = _URL.fullmatch(name) if isinstance(name, str) else None
    if not match:
        return None
    pairs = (pair.partition("=") for pair in (match["parameters"] or "").split("&") if pair)
    parameters = tuple((key, value) for key, _, value in pairs)
    scheme = match["scheme"].lower()
    return Url(scheme, match["user"], match["password"], match["place"], parameters)


def is_url(name: object) -> bool:
    return parse(name) is not None


def is_database(name: object) -> bool:
    url = parse(name)
    return url is not None and url.is_database


def has_secret(name: object) -> bool:
    url = parse(name)
    return url is not None and bool(url.secrets)


def public(name: object) -> str:
    """A path as it is, and a URL without its password or token: fit to show, store or log."""
    return str(parse(name) or name)


def located(name: str, folder: Path) -> str:
    """A URL that means the same from any folder. Only SQLite's can be relative."""
    file = sqlite_file(name)
    return f"{name.partition(':')[0]}:///{(folder / file).as_posix()}" if file else name


def sqlite_file(name: object) -> Path | None:
    match = re.fullmatch(r"sqlite[\w+]*:///(?:file:)?([^?]+).*", public(name))
    is_file = match and match[1] != ":memory:"
    return Path(os.path.expanduser(match[1])) if match and is_file else None  # noqa: PTH111


def redacted(text: str) -> str:
    """Text with every URL in it made public, even one whose // a `Path` has collapsed."""

    def replace(match: re.Match[str]) -> str:
        url = parse(f"{match[1]}://{match[2]}")
        return str(url) if url and url.secrets else match[0]

    return re.sub(rf"\b({_SCHEME}+)://?(\S*[^\s.,:;\"')])", replace, text)


def _is_secret(parameter: str) -> bool:
    return _SECRET_PARAMETER.search(parameter) is not None

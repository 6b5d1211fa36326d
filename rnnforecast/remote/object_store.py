"""Objects in S3, Google Cloud Storage or Azure, through Arrow's file systems."""

import glob
import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import TypeVar
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from rnnforecast import urls
from rnnforecast.errors import InputError, RnnForecastError
from rnnforecast.remote import watchdog
from rnnforecast.remote.watchdog import CHECK_SERVER, Watchdog

T = TypeVar("T")

_BLOCK_BYTES = 2**23
_S3_PARAMETERS = ("region", "scheme", "endpoint_override")
_ATTEMPTS = 2


class ObjectStore:
    """Paths are Arrow's: bucket/key."""

    def __init__(self, name: str) -> None:
        url = urls.parse(name)
        assert url
        if not url.is_object_store:
            raise InputError(
                f"{url}: only the URLs of databases, and s3://, gs:// and abfs://, are supported. "
                "Use a local file or a pipe, as in: curl URL | rnnforecast forecast -"
            )
        self._url, self._listed = url, set[str]()
        self._files, path = self._guarded(lambda _: _connected(url, name))
        self.path = path.rstrip("/")

    def shown(self, path: str) -> str:
        return f"{self._url.scheme}://{path}"

    def is_file(self, path: str) -> bool:
        return path in self._listed or self._type(path) == fs.FileType.File

    def files_in(self, folder: str) -> list[str]:
        return [] if folder == "." else self._list(folder, recursive=True, folders=False)

    def glob(self, pattern: str) -> list[str]:
        parts = pattern.split("/")
        fixed = next((i for i, part in enumerate(parts) if glob.has_magic(part)), 0)
        if not fixed or parts[0] == ".":
            return []
        found = self._list(
            "/".join(parts[:fixed]), recursive=len(parts) - fixed > 1 or "**" in parts
        )
        return [path for path in found if _matches(path.split("/"), parts)]

    def read(self, path: str) -> bytes:
        def download(watch: Watchdog) -> bytes:
            blocks = []
            with self._files.open_input_file(path) as file:
                while block := file.read(_BLOCK_BYTES):
                    blocks.append(block)
                    watch.allow(watchdog.SILENCE_SECONDS)
            return b"".join(blocks)

        return self._guarded(download)

    def write(self, data: bytes) -> None:
        """An object appears whole when its upload is completed, so a failure keeps the old one."""

        def upload(watch: Watchdog) -> None:
            # One write: a stream that is dropped between two would be completed as it stands.
            watch.allow(watchdog.SILENCE_SECONDS * (1 + len(data) // _BLOCK_BYTES))
            with self._files.open_output_stream(self.path, compression=None) as file:
                file.write(data)

        self._guarded(upload)

    def lies_in(self, source: urls.Url) -> bool:
        """Whether this object is that source, or would be read as part of it."""
        return _matches(self._url.place.split("/"), [*source.place.rstrip("/").split("/"), "**"])

    def check_bucket(self) -> None:
        """Refuse now a server that cannot be reached. A writer need not be allowed to look."""
        bucket = self.path.partition("/")[0]
        try:
            is_missing = self._type(bucket) == fs.FileType.NotFound
        except InputError:
            return
        if is_missing:
            raise InputError(f'{self._url}: there is no bucket "{bucket}". Make it first.')

    def _type(self, path: str) -> fs.FileType:
        return self._guarded(lambda _: self._files.get_file_info(path).type)

    def _list(self, folder: str, *, recursive: bool, folders: bool = True) -> list[str]:
        selector = fs.FileSelector(folder, allow_not_found=True, recursive=recursive)
        entries = self._guarded(lambda _: self._files.get_file_info(selector))
        self._listed |= {entry.path for entry in entries if entry.is_file}
        return sorted(entry.path for entry in entries if folders or entry.is_file)

    def _guarded(self, work: Callable[[Watchdog], T]) -> T:
        watch = Watchdog(str(self._url))
        watch.allow(watchdog.SILENCE_SECONDS)
        try:
            return watch.run(lambda: work(watch))
        except (OSError, pa.ArrowException) as error:
            words = self._url.scrubbed(" ".join(str(error).split())).rstrip(".")
        if re.search("NETWORK|curlCode|timeout|INTERNAL|UNAVAILABLE|SLOW|status 5", words, re.I):
            raise RnnForecastError(f"{self._url}: {words}. {CHECK_SERVER}")
        raise InputError(
            f"{self._url}: {words}. Check the name, the region, and the credentials in the "
            "environment."
        )


def _connected(url: urls.Url, name: str) -> tuple[fs.FileSystem, str]:
    if not url.scheme.startswith("s3"):
        return fs.FileSystem.from_uri(name)
    # Not from_uri, which takes no timeouts and would decode a % in the key.
    options = {key: unquote(value) for key, value in url.parameters}
    if unknown := options.keys() - _S3_PARAMETERS:
        raise InputError(f'{url}: "{min(unknown)}" is none of {", ".join(_S3_PARAMETERS)}.')
    environment = os.environ.get
    if endpoint := environment("AWS_ENDPOINT_URL_S3") or environment("AWS_ENDPOINT_URL"):
        options.setdefault("endpoint_override", endpoint)
    if region := environment("AWS_REGION") or environment("AWS_DEFAULT_REGION"):
        options.setdefault("region", region)
    if not options.keys() & {"region", "endpoint_override"}:
        options["region"] = fs.resolve_s3_region(url.place.partition("/")[0])
    if url.password:
        options |= {"access_key": unquote(url.user or ""), "secret_key": unquote(url.password)}
    seconds = watchdog.CONNECT_SECONDS
    retries = fs.AwsStandardS3RetryStrategy(max_attempts=_ATTEMPTS)
    files = fs.S3FileSystem(
        connect_timeout=seconds, request_timeout=seconds, retry_strategy=retries, **options
    )
    return files, url.place


def _matches(path: list[str], pattern: list[str]) -> bool:
    """As `glob` does on a disk: * stays within a folder, ** crosses them, neither finds .hidden."""
    if not path or not pattern:
        return not path and pattern in ([], ["**"])
    is_visible = pattern[0].startswith(".") or not path[0].startswith(".")
    if pattern[0] == "**":
        return _matches(path, pattern[1:]) or (is_visible and _matches(path[1:], pattern))
    return is_visible and fnmatchcase(path[0], pattern[0]) and _matches(path[1:], pattern[1:])

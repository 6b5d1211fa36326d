import errno
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from rnnforecast import atomic
from rnnforecast.errors import InputError, RnnForecastError

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and signals")


def names():
    return sorted(path.name for path in Path().iterdir())


def test_the_old_content_stands_until_the_block_ends():
    Path("out").write_bytes(b"old")
    with atomic.replacing("out") as file:
        file.write(b"new")
        file.flush()
        assert Path("out").read_bytes() == b"old"
    assert Path("out").read_bytes() == b"new"
    assert names() == ["out"]


@pytest.mark.parametrize("stop", [ValueError, KeyboardInterrupt])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(stop):
    Path("out").write_bytes(b"old")
    with pytest.raises(stop), atomic.replacing("out") as file:
        file.write(b"half")
        raise stop
    assert Path("out").read_bytes() == b"old"
    assert names() == ["out"]


def test_files_written_together_land_together_or_not_at_all():
    Path("a").write_bytes(b"old")
    with pytest.raises(ValueError), atomic.together():
        atomic.write_bytes("a", b"new")
        atomic.write_bytes("b", b"new")
        raise ValueError
    assert (names(), Path("a").read_bytes()) == (["a"], b"old")
    with atomic.together():
        atomic.write_bytes("a", b"1")
        atomic.write_bytes("b", b"2")
    assert [Path(name).read_bytes() for name in names()] == [b"1", b"2"]


def test_missing_folders_are_made():
    atomic.write_bytes("a/b/out", b"x")
    assert Path("a/b/out").read_bytes() == b"x"


@posix
def test_a_new_file_has_ordinary_permissions_and_a_replaced_one_keeps_its_own():
    Path("ordinary").touch()
    atomic.write_bytes("out", b"x")
    assert Path("out").stat().st_mode == Path("ordinary").stat().st_mode
    Path("out").chmod(0o640)
    atomic.write_bytes("out", b"y")
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o640


@posix
def test_a_link_is_written_through():
    Path("real").write_bytes(b"old")
    Path("link").symlink_to("real")
    atomic.write_bytes("link", b"new")
    assert Path("link").is_symlink() and Path("real").read_bytes() == b"new"


@posix
@pytest.mark.parametrize("spelling", ["data.csv", "sub/../data.csv", "link.csv"])
def test_an_input_is_never_overwritten(spelling):
    Path("data.csv").write_bytes(b"precious")
    Path("sub").mkdir()
    Path("link.csv").symlink_to("data.csv")
    with pytest.raises(InputError, match="is an input"):
        atomic.write_bytes(spelling, b"x", inputs=["gone.csv", Path("data.csv").absolute()])
    assert Path("data.csv").read_bytes() == b"precious"


@posix
def test_a_named_pipe_is_fed_not_replaced():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    atomic.write_bytes("pipe", b"x")
    assert os.read(reader, 10) == b"x" and Path("pipe").is_fifo()
    os.close(reader)


@pytest.mark.parametrize(
    ("path", "cause"), [(".", "is a folder"), ("new/", "is a folder"), ("file/out", "is a file")]
)
def test_a_name_that_cannot_be_a_file_is_refused(path, cause):
    Path("file").touch()
    with pytest.raises(InputError, match=cause):
        atomic.check_writable(path)


def test_an_unwritable_folder_is_named_before_any_work(monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anywhere
    with pytest.raises(RnnForecastError, match="is not writable") as caught:
        atomic.check_writable("out.csv")
    assert caught.value.exit_code == 1


def test_a_full_disk_is_named_and_loses_nothing(monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("out").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(RnnForecastError, match="Cannot write out: the disk is full"):
        atomic.write_bytes("out", b"new")
    assert (names(), Path("out").read_bytes()) == (["out"], b"old")


@posix
def test_the_draft_of_a_killed_writer_goes_with_the_next_write():
    Path("out").write_bytes(b"old")
    code = (
        "import os; from rnnforecast.atomic import replacing\n"
        "with replacing('out') as file: file.write(b'half'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert Path("out").read_bytes() == b"old" and len(names()) == 2
    atomic.write_bytes("other", b"x")
    assert names() == ["other", "out"]

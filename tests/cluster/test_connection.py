import ipaddress
import os
import socket
import sys
from pathlib import Path

import pytest

from rnnforecast.cluster import connection
from rnnforecast.cluster.connection import connected
from rnnforecast.errors import InputError, RnnForecastError

pytest.importorskip("distributed")


@pytest.fixture
def data(stores):
    stores().to_csv("data.csv", index=False)
    return "data.csv"


def test_a_local_cluster_listens_on_loopback_alone_and_ends_with_its_block(monkeypatch):
    import psutil

    monkeypatch.setattr(connection, "machine_cores", lambda: 1)
    with connected("local") as cluster:
        [worker] = cluster(lambda _: os.getpid(), [0])
        sockets = [
            s for pid in (os.getpid(), worker) for s in psutil.Process(pid).net_connections()
        ]
        hosts = [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN]
        assert hosts and all(ipaddress.ip_address(host).is_loopback for host in hosts)
        monkeypatch.setattr(connection, "__version__", "0.0")
        with pytest.raises(InputError, match="same version"):
            list(cluster(abs, [0]))
    assert not psutil.pid_exists(worker)


@pytest.mark.parametrize("accepts", [False, True], ids=["closed", "silent"])
def test_an_unreachable_scheduler_is_a_clear_error(cli, data, monkeypatch, accepts):
    monkeypatch.setattr(connection, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        if accepts:
            reserved.listen()
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        error = cli("forecast", data, "--scheduler", address, "--output", "out", expect=2).err
    assert f"Cannot join --scheduler {address}: no Dask scheduler answers" in error
    assert list(Path().iterdir()) == [Path(data)]


def test_no_workers_and_then_no_scheduler_are_errors_not_hangs(start_dask, monkeypatch):
    dask = start_dask()
    monkeypatch.setattr(connection, "_SECONDS_BETWEEN_CHECKS", 0.1)
    monkeypatch.setattr(connection, "SECONDS_WITHOUT_WORKERS", 0.2)
    with connected(dask.address) as cluster:
        with pytest.raises(RnnForecastError, match="has had no workers"):
            list(cluster(abs, [0]))
        dask.scheduler.kill()
        with pytest.raises(RnnForecastError, match="was lost"):
            list(cluster(abs, [0]))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("data.csv --scheduler lcoal", "with its port"),
        ("data.csv --partition-rows 9", "--partition-rows needs --scheduler"),
        ("data.csv --scheduler local --plot a.png", "--plot needs all the series"),
        ("data.csv --scheduler local --samples 5", "--samples needs all the series"),
        ("data.csv --scheduler local --holidays US", "Use `train --scheduler`"),
        ("data.csv --scheduler local --output data.csv", "is an input"),
        ("data.csv --scheduler local --output .", "holds data.csv"),
        (". --scheduler local --output out", "would be read back"),
        ("- --scheduler local", "must be in files"),
        ("sqlite:///a.db --query x --scheduler local", "must be in files"),
        ("s3://bucket/data --scheduler local", "must be in files"),
        ("data.csv --query x --scheduler local", "--query"),
        ("data.csv --scheduler local --output out --output-table t", "needs a database"),
        ("data.csv --scheduler local --total-per month", "--total-per needs all the series"),
        ("data.csv --scheduler local --adjust a.csv", "--adjust needs all the series"),
        ("data.csv --scheduler local --events a.csv", "Use `train --scheduler`"),
        ("data.csv --scheduler local --alert-above 1 --crossings c.csv", "--crossings needs all"),
    ],
)
def test_a_mistake_is_refused_before_any_cluster_starts(cli, data, monkeypatch, words, cause):
    monkeypatch.setattr(connection, "_local_cluster", None)
    assert cause in cli("forecast", *words.split(), expect=2).err
    assert list(Path().iterdir()) == [Path(data)]


def test_a_missing_extra_gets_the_install_command(cli, data, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "[dask]" in cli("forecast", data, "--scheduler", "local", expect=2).err

"""Real servers on loopback, and a proxy that makes them hang or drop the connection."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from contextlib import closing, suppress
from pathlib import Path

import pytest

from rnnforecast.remote import watchdog

HOST, PASSWORD = "127.0.0.1", "Tr0ub4dor"


@pytest.fixture(autouse=True)
def no_other_servers(monkeypatch, tmp_path):
    """Clients get dummy credentials, and learn of no server but those that a test starts."""
    for name in [name for name in os.environ if name.upper().startswith(("AWS_", "PG"))]:
        monkeypatch.delenv(name)
    nowhere = str(tmp_path / "none")
    with socket.socket() as unused:
        unused.bind((HOST, 0))  # and never listens, so connections are refused
        for name, value in {
            "AWS_ENDPOINT_URL": f"http://{HOST}:{unused.getsockname()[1]}",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": nowhere,
            "AWS_SHARED_CREDENTIALS_FILE": nowhere,
            "PGPASSFILE": nowhere,
            "NO_PROXY": HOST,
            "no_proxy": HOST,
        }.items():
            monkeypatch.setenv(name, value)
        yield unused.getsockname()[1]


@pytest.fixture
def closed_port(no_other_servers):
    return no_other_servers


@pytest.fixture
def impatient(monkeypatch):
    """Call it to shorten the timeouts."""

    def shorten():
        monkeypatch.setattr(watchdog, "CONNECT_SECONDS", 1.0)
        monkeypatch.setattr(watchdog, "SILENCE_SECONDS", 1.0)

    return shorten


@pytest.fixture(scope="session")
def postgres_port():
    pytest.importorskip("psycopg", reason='psycopg comes with the "postgres" extra')
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")][0]
    if not found:
        pytest.skip("PostgreSQL's server is not installed (on Debian: apt-get install postgresql)")
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        login = ["-U", "ann", "--pwfile=password", "-A", "scram-sha-256"]
        run("initdb", *login, "--no-sync", "-E", "UTF8", "--locale=C")
        with socket.socket() as probe:  # last, so that nothing takes the port meanwhile
            probe.bind((HOST, 0))
            port = probe.getsockname()[1]
        options = f"-h {HOST} -p {port} -k '' -c fsync=off -c timezone=UTC"
        run("pg_ctl", "start", "-w", "-l", "log", "-o", options)
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


class Db:
    def __init__(self, url):
        self.sa = pytest.importorskip("sqlalchemy")
        self.url = url
        driver_url = url.replace("postgresql:", "postgresql+psycopg:")
        self.engine = self.sa.create_engine(driver_url, poolclass=self.sa.NullPool)

    def __call__(self, *statements):
        """Run and commit statements, and give the rows of the last."""
        with self.engine.begin() as connection:
            for statement in statements:
                result = connection.execution_options(no_parameters=True).exec_driver_sql(statement)
            return [*map(tuple, result)] if result.returns_rows else None

    def store(self, name, frame):
        frame.to_sql(name, self.engine, index=False)


@pytest.fixture
def postgres(postgres_port):
    db = Db(f"postgresql://ann:{PASSWORD}@{HOST}:{postgres_port}/postgres")
    db("drop schema if exists plans cascade", "drop schema public cascade", "create schema public")
    db.password, db.port = PASSWORD, postgres_port
    db.at = lambda port: db.url.replace(f":{postgres_port}/", f":{port}/")
    return db


@pytest.fixture
def sqlite():
    return Db("sqlite:///shop.db")


@pytest.fixture(params=["sqlite", "postgres"])
def db(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def s3_port():
    pytest.importorskip("flask", reason="the S3 server needs moto and flask, from the dev extra")
    server = pytest.importorskip("moto.server").ThreadedMotoServer(HOST, 0, verbose=False)
    server.start()
    yield server.get_host_and_port()[1]
    server.stop()


class Bucket:
    def __init__(self, port, monkeypatch):
        import boto3

        self.port, self.name, self.monkeypatch = port, uuid.uuid4().hex, monkeypatch
        self.url = f"s3://{self.name}"
        self.client = boto3.client("s3", endpoint_url=f"http://{HOST}:{port}")
        self.client.create_bucket(Bucket=self.name)
        self.reach_at(port)

    def reach_at(self, port):
        self.monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{port}")

    def __setitem__(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)

    def __getitem__(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()


@pytest.fixture
def bucket(s3_port, monkeypatch):
    return Bucket(s3_port, monkeypatch)


@pytest.fixture
def proxy():
    """Forwards to a port until `marker` passes either way, and then hangs or drops."""
    sockets = []

    def start(port, fault, marker=b""):
        listener = socket.create_server((HOST, 0))
        sockets.append(listener)

        def forward(source, target):
            with suppress(OSError):
                while (data := source.recv(2**16)) and marker not in data:
                    target.sendall(data)
                if fault == "drop" or not data:
                    source.shutdown(socket.SHUT_RDWR)
                    target.shutdown(socket.SHUT_RDWR)

        def accept():
            with suppress(OSError):
                while True:
                    ends = [listener.accept()[0], socket.create_connection((HOST, port))]
                    sockets.extend(ends)
                    for pair in (ends, ends[::-1]):
                        threading.Thread(target=forward, args=pair, daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        return listener.getsockname()[1]

    yield start
    for each in sockets:
        with suppress(OSError), closing(each):
            each.shutdown(socket.SHUT_RDWR)

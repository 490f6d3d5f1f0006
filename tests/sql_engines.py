"""Real databases behind one interface. The PostgreSQL server is the tests' own, and listens on loopback alone."""

import csv
import io
import os
import pwd
import re
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import polars as pl
import pytest

TYPES = {
    pl.Float64: "DOUBLE PRECISION",
    pl.Float32: "REAL",
    pl.Int64: "BIGINT",
    pl.Boolean: "BOOLEAN",
    pl.String: "TEXT",
    pl.Decimal: "NUMERIC(5,2)",
}


def as_typed(name):
    """A name as people type it: in quotes only if it needs them."""
    return name if re.fullmatch(r"[^\W\d]\w*", name) and name != "order" else always_quoted(name)


def always_quoted(name):
    return '"' + name.replace('"', '""') + '"'


def creation(name, frame, spelled):
    columns = ", ".join(f"{spelled(column)} {TYPES[kind.base_type()]}" for column, kind in frame.schema.items())
    return f"DROP TABLE IF EXISTS {spelled(name)}; CREATE TABLE {spelled(name)} ({columns});"


class DuckDB:
    dialect = "duckdb"

    def __init__(self, connection):
        self.connection = connection

    def load(self, name, frame, spelled=as_typed):
        self.connection.execute(creation(name, frame, spelled))
        self.connection.from_arrow(frame.to_arrow()).insert_into(always_quoted(name))

    def run(self, query):
        """The names of the columns, and the rows."""
        cursor = self.connection.execute(query)
        return [column[0] for column in cursor.description], cursor.fetchall()


class SQLite(DuckDB):
    dialect = "sqlite"

    def load(self, name, frame, spelled=as_typed):
        self.connection.executescript(creation(name, frame, spelled))
        # SQLite has neither decimals nor single precision, and would be given their text.
        rows = frame.with_columns(pl.col(pl.Decimal).cast(pl.String), pl.col(pl.Float32).cast(pl.String).cast(float))
        self.connection.executemany(f"INSERT INTO {spelled(name)} VALUES ({','.join('?' * frame.width)})", rows.rows())


class Postgres:
    dialect = "postgres"

    def __init__(self, psql, environment):
        self.psql, self.environment = psql, environment

    def load(self, name, frame, spelled=as_typed):
        copying = f"{creation(name, frame, spelled)} COPY {spelled(name)} FROM STDIN (FORMAT csv);"
        self._said(f"{copying}\n{frame.write_csv(include_header=False)}\\.\n")

    def run(self, query):
        names, *rows = csv.reader(io.StringIO(self._said(query), newline=""))
        return names, [[value or None for value in row] for row in rows]

    def _said(self, script):
        command = [self.psql, "--no-psqlrc", "--quiet", "--csv", "--set", "ON_ERROR_STOP=1"]
        done = subprocess.run(command, input=script.encode(), capture_output=True, env=self.environment, timeout=240)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()


@contextmanager
def duck():
    with closing(duckdb.connect()) as connection:
        yield DuckDB(connection)


@contextmanager
def lite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield SQLite(connection)


@contextmanager
def postgres():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed.")
    programs, password = Path(found).resolve().parent, secrets.token_hex(16)
    # The server refuses to run as root.
    user = pwd.getpwnam("nobody") if os.getuid() == 0 else None
    as_user = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if user else {}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        for path in (folder, Path(folder, "password")) if user else ():
            os.chown(path, user.pw_uid, user.pw_gid)

        def run(program, *options):
            command = [programs / program, "--pgdata=data", *options]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **as_user)

        # The C locale folds only ASCII letters, which is the harder case.
        run("initdb", "--no-sync", "--locale=C", "-EUTF8", "-Utester", "-Ascram-sha-256", "--pwfile=password")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        run("pg_ctl", "start", "--log=log", f"--options=-h 127.0.0.1 -p {port} -k ''")
        client = {"PGHOST": "127.0.0.1", "PGPORT": str(port), "PGUSER": "tester", "PGPASSWORD": password}
        try:
            yield Postgres(programs / "psql", client | {"PGDATABASE": "postgres", "PGCLIENTENCODING": "UTF8"})
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


ENGINES = {"duckdb": duck, "sqlite": lite, "postgres": postgres}


def results(engine, query):
    """The last column, in the order of the first, with NaN for NULL."""
    rows = sorted(engine.run(query)[1], key=lambda row: int(row[0]))
    return [float("nan") if row[-1] is None else float(row[-1]) for row in rows]

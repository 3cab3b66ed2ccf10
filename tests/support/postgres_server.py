import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import closing
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import psycopg

from assistant.ledger.backends.postgres import Postgres
from assistant.ledger.database import Ledger
from assistant.ledger.migrations import migrate
from tests.support.programs import require
from tests.support.waiting import free_port, wait_for

PASSWORD = "p@ss/w:rd #100%"


class PostgresServer:
    def __init__(self, *options):
        # Debian keeps the server's programs off the path.
        installed = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")))
        programs = Path(require("postgresql", "initdb", *installed)).resolve().parent
        # It refuses to run as root, and another user cannot enter pytest's own folders.
        self._folder = Path(tempfile.mkdtemp(prefix="countersign-postgres-"))
        self._as = {"cwd": self._folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        initdb = [programs / "initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "-U", "admin"]
        subprocess.run([*initdb, "data"], check=True, **self._as)
        (self._folder / "data" / "pg_hba.conf").write_text(
            "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        self.port = free_port()
        self._command = [programs / "postgres", "-D", "data", "-p", str(self.port)]
        self._command += ["-h", "127.0.0.1", "-k", "", *options]
        self.start()
        self.run(f"CREATE ROLE countersign LOGIN PASSWORD '{PASSWORD}'")

    def new_database(self, options=""):
        """The settings for an empty database, whose owner has no other rights."""
        name = f"test_{secrets.token_hex(4)}"
        self.run(f"CREATE DATABASE {name} OWNER countersign {options}")
        url = f"postgresql://countersign@127.0.0.1:{self.port}/{name}"
        return {"database_url": url, "database_password": PASSWORD}

    def migrated_database(self):
        """Copying a database takes far less time than the migrations do."""
        return self.new_database(f"TEMPLATE {self._template}")

    @cached_property
    def _template(self):
        url = self.new_database()["database_url"]
        with closing(Ledger(Postgres(url.replace("@", f":{quote(PASSWORD, safe='')}@")))) as ledger:
            migrate(ledger)
        return url.rpartition("/")[2]

    def run(self, statement):
        address = {"host": "127.0.0.1", "port": self.port, "user": "admin", "dbname": "postgres"}
        with psycopg.connect(**address, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def start(self):
        self._process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL, **self._as)
        wait_for(self._answers, "PostgreSQL")

    def stop(self):
        self._process.send_signal(signal.SIGQUIT)  # as abrupt as a crash
        self._process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def _answers(self):
        try:
            return self.run("SELECT 1")
        except psycopg.OperationalError:
            return False

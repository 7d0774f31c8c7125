"""A PostgreSQL and a Redis of a test's own, which it may stop and start.

`python -m tests.support.servers COMMAND...` runs a command with MAB_TEST_POSTGRES and MAB_TEST_REDIS set.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from bot.demo.service import free_port


def program(name):
    """Debian keeps PostgreSQL's own programs off the PATH."""
    found = max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None) or shutil.which(name)
    assert found, f"{name} is missing: .ci/run installs it"
    return str(found)


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()

    def launch(self, command, probe, **options):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, **options)
        while subprocess.run(probe, capture_output=True).returncode:
            assert self.process.poll() is None, (self.folder / "log").read_text()
            time.sleep(0.05)

    def stop(self):
        """As in a crash: no goodbye to clients, and no checkpoint."""
        self.process.send_signal(self.CRASH)
        self.process.wait()


class Postgres(Server):
    CRASH = signal.SIGQUIT

    def __init__(self, folder):
        super().__init__(folder)
        self.url = f"postgresql://mab@127.0.0.1:{self.port}/postgres"
        self.user = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self.user = {"user": "postgres", "group": "postgres", "extra_groups": []}
            shutil.chown(folder, "postgres")
        initdb = [program("initdb"), "-D", "data", "-U", "mab", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, cwd=folder, check=True, stdout=subprocess.DEVNULL, **self.user)

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port)]
        server = [program("postgres"), "-D", "data", *address, "-k", "", "-N", "200"]
        self.launch(server, [program("pg_isready"), *address], **self.user)


class Redis(Server):
    CRASH = signal.SIGKILL

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def _client(self, command):
        return [program("redis-cli"), "-p", str(self.port), command]

    def start(self):
        server = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.launch(server, self._client("ping"))

    def flush(self):
        subprocess.run(self._client("flushall"), check=True, capture_output=True)


@contextmanager
def running(kind):
    # Not under pytest's folder, which PostgreSQL's user may not enter.
    with tempfile.TemporaryDirectory(prefix="mab-server-") as folder:
        server = kind(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()


if __name__ == "__main__":
    with running(Postgres) as postgres, running(Redis) as redis:
        addresses = {"MAB_TEST_POSTGRES": postgres.url, "MAB_TEST_REDIS": redis.url}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | addresses).returncode)

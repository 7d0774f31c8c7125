"""A small repository with its mirror and sandboxes, and servers for them to reach or miss."""

import http.server
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.adapters.git import Mirror
from tests.support.repos import make_repo
from tests.support.sandbox import make_sandboxes

FILES = {"README": "hello\n", "app/main.py": "print(1)\n"}


class Site:
    def __init__(self, folder, files=FILES, **settings):
        self.data, self.origin = folder / "data folder", folder / "origin"
        make_repo(self.origin, files)
        self.mirror = Mirror(self.data / "mirrors/origin")
        self.base = self.mirror.fetch(str(self.origin), "main")
        self.sandboxes = make_sandboxes(self.data, **{"sandbox_toolchains": []} | settings)

    def open(self, *setup, **options):
        return self.sandboxes.open(self.mirror, self.base, setup, **options)

    def edit(self, files):
        return self.mirror.edit(self.base, {name: text and text.encode() for name, text in files.items()})

    def changed(self, patch):
        """The mode and content of each file that a patch changes; None for one that it removes."""
        changes = self.mirror.changes(self.base, self.mirror.apply(self.base, patch))
        return {path: new and (new.mode, self.mirror.blobs([new.blob])[0]) for path, _, new in changes}

    def workspaces(self):
        return list((self.data / "sandbox/workspaces").iterdir())


def sh(workspace, command, **options):
    done = workspace.run(command, seconds=200, **options)
    assert done.exit_code == 0, done
    return done.output.strip()


def get(url, proxy=""):
    """A command that prints the answer to a request, sent directly or to a proxy."""
    code = (
        "import http.client as h, sys; url, proxy = sys.argv[1:]; "
        'c = h.HTTPConnection((proxy or url).split("/")[2], timeout=5); '
        'c.request("GET", url if proxy else "/"); print(c.getresponse().read().decode())'
    )
    return f"python3 -ISc '{code}' {url} \"{proxy}\""


@contextmanager
def serving(body):
    """A loopback server. Its `requests` are the paths and Host headers that it was asked with."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append((self.path, self.headers["Host"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def is_running(name):
    """Whether any process has this as its first argument."""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if path.read_bytes().startswith(f"{name}\0".encode()):
                return True
    return False


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)

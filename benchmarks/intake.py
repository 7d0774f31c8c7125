"""Signed deliveries a second, against Probot: python -m benchmarks.intake [PAYLOAD.json]

It needs wrk and npm. PAYLOAD is an `issues.labeled` payload; without one, the GitHub stand-in makes one.
"""

import hmac
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks.harness import Row, show
from bot.adapters.store import inbox
from bot.adapters.store.database import Database
from bot.demo import story
from bot.demo.github import GitHubStandIn
from bot.demo.service import Service, free_port

CONNECTIONS = 32
PROBOT = """
import { Probot, Server } from "probot";
import { pino } from "pino";
const { MAB_APP_ID: appId, MAB_PRIVATE_KEY: privateKey, MAB_WEBHOOK_SECRET: secret } = process.env;
const log = pino({ level: "silent" });
const server = new Server({
  Probot: Probot.defaults({ appId, privateKey, secret, log, baseUrl: process.env.MAB_GITHUB_URL }),
  log, host: "127.0.0.1", port: Number(process.argv[2]), webhookPath: "/webhook",
});
await server.load((app) => app.on("issues.labeled", async () => {}));
await server.start();
"""
LOAD = """
function init(args)
  wrk.method, wrk.body = "POST", io.open(args[1]):read("*a")
  wrk.headers["Content-Type"] = "application/json"
  wrk.headers["X-GitHub-Event"] = "issues"
  wrk.headers["X-Hub-Signature-256"] = args[2]
  math.randomseed(tonumber(args[3]))
end
function request()
  local function part() return math.random(0, 2^31 - 1) end
  wrk.headers["X-GitHub-Delivery"] = string.format("%08x-%08x-%08x-%09x", part(), part(), part(), part())
  return wrk.format()
end
"""


def _labelled(github: GitHubStandIn, sample: Path | None) -> bytes:
    if sample:
        payload = json.loads(sample.read_bytes()) | {"installation": {"id": 1}}
        payload["label"]["name"] = "mab-run"
    else:
        github.create_repo("acme/bills", story.FILES).open_issue(story.TITLE, story.BODY).label("mab-run")
        github.hooks.wait()
        [payload] = [each.payload for each in github.hooks.deliveries if each.matches("issues.labeled")]
    return json.dumps(payload, separators=(",", ":")).encode()


def _start_probot(folder: Path, settings: dict[str, str], port: int) -> subprocess.Popen[bytes]:
    install = ["npm", "install", "--prefix", str(folder), "probot@14"]
    subprocess.run(install, check=True, capture_output=True)
    (folder / "app.mjs").write_text(PROBOT)
    environment = {"PATH": os.environ["PATH"], "NODE_ENV": "production", **settings}
    probot = subprocess.Popen(["node", "app.mjs", str(port)], cwd=folder, env=environment)
    while probot.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return probot
        time.sleep(0.1)
    raise RuntimeError("Probot did not start")


def _load(folder: Path, url: str, signature: str, seconds: int) -> tuple[int, float]:
    """How many deliveries were answered, and how many a second."""
    arguments = [str(folder / "body.json"), signature, str(time.time_ns() % 10**9)]
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "10s", "-s", str(folder / "load.lua")]
    report = subprocess.check_output(["wrk", *options, f"{url}/webhook", "--", *arguments], text=True)
    figures = re.search(r"(\d+) requests in .*Requests/sec:\s+([\d.]+)", report, re.DOTALL)
    if not figures or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(report)
    return int(figures[1]), float(figures[2])


def _peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def measure(sample: Path | None = None, rounds: int = 15, seconds: int = 2) -> list[Row]:
    with ExitStack() as stack:
        # Not in /tmp, which may be in memory, where a sync costs nothing.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp")))
        github = stack.enter_context(GitHubStandIn(folder / "github"))
        body = _labelled(github, sample)
        (folder / "body.json").write_bytes(body)
        (folder / "load.lua").write_text(LOAD)
        signature = f"sha256={hmac.digest(github.hooks.secret.encode(), body, 'sha256').hex()}"

        web = Service("web", github.environment() | {"MAB_DATA_DIR": str(folder)}, folder / "web.log")
        stack.callback(web.kill)
        port = free_port()
        probot = stack.enter_context(_start_probot(folder, github.environment(), port))
        stack.callback(probot.kill)
        web.wait_until_ready()

        urls = (web.url, f"http://127.0.0.1:{port}")
        # The first round warms both up.
        ours, theirs = zip(
            *([_load(folder, url, signature, seconds) for url in urls] for _ in range(rounds + 1)),
            strict=True,
        )
        memory = _peak_megabytes(web.process.pid), _peak_megabytes(probot.pid)
        web.kill()
        with Database(f"sqlite:///{folder}/mab.db").read() as connection:
            if inbox.tally(connection).stored < sum(answered for answered, _ in ours):
                raise RuntimeError("a delivery was answered but not stored")
    rates = [statistics.median(rate for _, rate in each[1:]) for each in (ours, theirs)]
    what = f"Signed `issues.labeled` deliveries of {len(body) / 1000:.0f} KB, stored"
    return [
        Row(what, *rates, "a second", "Probot 14, which stores nothing", "at least 1.3×"),
        Row("Peak memory of `mab web` meanwhile", *memory, "MB", "Probot 14", "under 1×"),
    ]


if __name__ == "__main__":
    show(measure(*map(Path, sys.argv[1:])))

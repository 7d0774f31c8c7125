"""One attempt in a real sandbox."""

import threading
from types import SimpleNamespace

from bot.adapters.agents import attempt
from bot.adapters.git import Mirror
from bot.core.config import Arm
from tests.support import store
from tests.support.repos import make_repo
from tests.support.sandbox import make_sandboxes

BRIEF = "# Task\n\nMake answer.txt say 42."
_ONE_MIGRATION = threading.Lock()  # Alembic keeps its state in globals


def run_attempt(folder, *, files=(), brief=BRIEF, cap_usd=100, seconds=60, turns=20, sandbox=(), **options):
    """`options` are the arm's fields, and `stop` or `progress`. The one criterion is that of BRIEF."""
    make_repo(folder / "repo", {"answer.txt": "0\n", **dict(files)})
    mirror = Mirror(folder / "mirror")
    base = mirror.fetch(str(folder / "repo"), "main")
    stop, progress = options.pop("stop", threading.Event()), options.pop("progress", lambda line: None)
    arm = Arm(name="arm", **({} if "command" in options else {"strategy": "superpowers"}) | options)
    with _ONE_MIGRATION:
        meter = store.meter(folder, cap_usd)
    with make_sandboxes(folder / "data", **dict(sandbox)).open(mirror, base, [], stop=stop) as workspace:

        def check():
            answer = workspace.read("answer.txt").decode().strip()
            return "" if answer == "42" else f"expected 42, got {answer}"

        limits = {"seconds": seconds, "turns": turns, "stop": stop, "progress": progress}
        result = attempt(arm, brief, workspace, model=arm.model, check=check, meter=meter, **limits)
        commit = mirror.apply(base, workspace.patch())
    changed = {change.path: mirror.read(commit, change.path) for change in mirror.changes(base, commit)}
    return SimpleNamespace(**result._asdict(), changed=changed, bill=store.billed(meter))

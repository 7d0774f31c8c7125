"""What a workspace costs, beside a git worktree.

python -m benchmarks.sandbox REPOSITORY
"""

import itertools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import Row, medians, process, show
from bot.adapters.git import Mirror
from bot.adapters.sandbox import Sandboxes, SandboxSettings


def rows(repository: Path) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        data, numbers = Path(folder), itertools.count()
        sandboxes, mirror = Sandboxes(SandboxSettings(data_dir=data)), Mirror(data / "mirrors/repository")
        base = mirror.fetch(str(repository.absolute()), "HEAD")

        def use(
            pinned: str, commit: str | None = None, setup: str = "true", *, attempt: bool = False
        ) -> None:
            with sandboxes.open(mirror, pinned, [setup], commit=commit) as workspace:
                if attempt:
                    workspace.run("echo edit >> added", seconds=60)
                    assert workspace.patch()

        def worktree() -> None:
            process("git", "-C", mirror.path, "worktree", "add", "--detach", data / "tree", base)()
            process("git", "-C", mirror.path, "worktree", "remove", data / "tree")()

        candidate, *later = (mirror.edit(base, {"added": b"%d\n" % number}) for number in range(6))
        actions: dict[str, Callable[[], object]] = {
            "Open and remove a workspace at the base": lambda: use(base),
            "The same at a candidate": lambda: use(base, candidate),
            "The same, with one command and the patch": lambda: use(base, candidate, attempt=True),
            "First workspace after the base has moved": lambda: use(later.pop()),
            "First workspace after the lockfile has changed": lambda: use(base, setup=f": {next(numbers)}"),
        }
        use(base)
        baseline, *ours = medians(worktree, *actions.values(), rounds=len(later))
    name = "`git worktree add` and `remove`"
    return [Row(what, seconds, baseline, "s", name, "") for what, seconds in zip(actions, ours, strict=True)]


if __name__ == "__main__":
    show(rows(Path(sys.argv[1])))

"""The base of an examination, and candidates as commits on top of it."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial

from bot.adapters.gates.bench import Bench
from bot.adapters.git import Entry, Mirror
from bot.adapters.sandbox import Sandboxes
from bot.core.gates import Exam
from bot.core.gates.diffs import parse_diff
from bot.core.gates.freeze import Freeze, Restored
from bot.core.gates.paths import Role, role
from bot.core.gates.scripts import reach


class Site:
    def __init__(
        self,
        sandboxes: Sandboxes,
        mirror: Mirror,
        base: str,
        exam: Exam,
        pinned: str,
        stop: threading.Event | None,
    ) -> None:
        self.mirror = mirror
        self.base = base
        self.exam = exam
        self.read = cache(partial(mirror.read, base))
        self._open = partial(sandboxes.open, mirror, pinned, exam.setup, image=exam.image, stop=stop)

    @cached_property
    def files(self) -> dict[str, Entry]:
        return self.mirror.files(self.base)

    def paths(self) -> Collection[str]:
        return self.files.keys()

    def role(self, path: str) -> Role:
        return role(path, self.paths)

    def runs_tests(self, command: str) -> bool:
        return reach([command], self.read, all_checks=True).runs_known_runner

    @contextmanager
    def bench(self, commit: str, *, compile_python: bool = True) -> Iterator[Bench]:
        with self._open(commit=commit) as workspace:
            yield Bench(workspace, self.exam.seconds, compile_python=compile_python)


class Candidate:
    """Raises PatchRejected. What the patch does to an acceptance test is left out."""

    def __init__(self, site: Site, patch: bytes) -> None:
        self._site = site
        self._commits: dict[frozenset[tuple[str, bytes | None]], str] = {}
        mirror = site.mirror
        ours = [f"--exclude={_literal(test.path)}" for test in site.exam.tests]
        self.commit = mirror.apply(site.base, patch, *ours)
        self.files = parse_diff(mirror.diff(site.base, self.commit, "--no-renames")) if patch else []
        self.read = cache(partial(mirror.read, self.commit))
        self.freeze = Freeze(site.exam, self.files, site.read, self.read, site.paths)

    def without(self, restored: Restored) -> str:
        """The commit with these changes taken back."""
        key = frozenset(restored.items())
        if key not in self._commits:
            files = {
                path: self._site.files.get(path) if content is None else content
                for path, content in restored.items()
            }
            self._commits[key] = self._site.mirror.edit(self.commit, files)
        return self._commits[key]


def _literal(path: str) -> str:
    return "".join(f"\\{character}" if character in "*?[\\" else character for character in path)

"""Runs commands in one workspace, and reads what they report."""

import re
import shlex
import time
import uuid
from collections.abc import Iterable
from importlib.resources import files

from bot.adapters.sandbox import Workspace
from bot.core.gates import Outcome
from bot.core.gates.runners import read_run
from bot.core.prd import AcceptanceTest
from bot.core.redact import redact
from bot.core.shell import cannot_fail

OUTPUT_BYTES = 64 * 2**20
LOG_CHARACTERS = 6000
_TOOLS = f"{Workspace.SCRATCH}/gates"
_OUTSIDE_DEPENDENCIES = (
    r"\( -name .git -o -name node_modules -o -name .venv -o -name .tox \) -prune -o -type f"
)


def excerpt(text: str, characters: int = LOG_CHARACTERS) -> str:
    """The start and the end of `text`. It is redacted before the last cut, which could halve a secret."""

    def cut(whole: str, size: int) -> str:
        return whole if len(whole) <= size else f"{whole[: size // 4]}\n…\n{whole[-size * 3 // 4 :]}"

    return cut(redact(cut(text, characters * 8)), characters).replace("\0", "").strip()


class Bench:
    def __init__(self, workspace: Workspace, seconds: float, *, compile_python: bool = True) -> None:
        self.workspace = workspace
        self._seconds = seconds
        # Python trusts a compiled file whose source has the same size and the same second.
        self._env = {} if compile_python else {"PYTHONDONTWRITEBYTECODE": "1"}
        self._opened = time.time()
        self._written: dict[str, tuple[float, bytes]] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._swap_back = ""
        self.ran_tests = False

    def write(self, path: str, content: bytes) -> None:
        if path not in self._written or self._written[path][1] != content:
            self.workspace.write(path, content)
            self._written[path] = (time.time(), content)
            self._outcomes.clear()

    def add(self, tests: Iterable[AcceptanceTest]) -> None:
        for test in tests:
            self.write(test.path, test.content.encode(errors="replace"))

    def outcome(self, command: str, *, find_reports: bool = False) -> Outcome:
        """Run `command`, unless it has run since we last wrote a file."""
        if command not in self._outcomes:
            self._outcomes[command] = self.run(command, find_reports=find_reports)
        return self._outcomes[command]

    def run(
        self,
        command: str,
        *,
        find_reports: bool = False,
        seconds: float | None = None,
        swap: tuple[str, bytes] | None = None,
    ) -> Outcome:
        """`find_reports` looks for JUnit XML that the command wrote, if no runner named its tests.

        `swap` gives an existing file other content for this one run.
        """
        for name in ("report_tests.sh", "report_tests.cjs", "cargo.sh"):
            self.workspace.write(f"{_TOOLS}/{name}", files(__package__).joinpath(name).read_bytes())
        folder, began = f"{_TOOLS}/{uuid.uuid4().hex}", time.time()
        verbose = re.sub(r"-m unittest( discover)?(?![\w.])", r"\g<0> -v", command).replace("\0", "")
        done = self.workspace.run(
            f"{self._swap(swap)}bash {_TOOLS}/report_tests.sh {folder} {shlex.quote(verbose)}",
            seconds=min(self._seconds, seconds or self._seconds),
            env=self._env,
        )
        output, reports = (self._read(f"{folder}/{name}") for name in ("output", "reports"))
        reading = read_run(output, reports.split("\0"), Workspace.CLONE)
        if find_reports and not reading.tests and not cannot_fail(command):
            reading = read_run(output, [*reports.split("\0"), *self._junit_files(began)], Workspace.CLONE)
        self.ran_tests |= reading.counts is not None
        tests = reading.tests
        if redact(names := "\n".join(tests)) != names:
            tests = {redact(name): status for name, status in tests.items()}
        limit = f"\nStopped at the {done.limit} limit." if done.limit else ""
        return Outcome(
            command=command,
            exit_code=done.exit_code,
            timed_out=bool(done.limit),
            tests=tests,
            counts=reading.counts,
            log=excerpt((output.strip() or "\n".join(reading.messages)) + limit),
        )

    def _swap(self, swap: tuple[str, bytes] | None) -> str:
        """Shell lines that undo the last swap and make this one, so that neither starts a sandbox."""
        lines, self._swap_back = self._swap_back, ""
        if swap:
            staged, file = f"{_TOOLS}/{uuid.uuid4().hex}", shlex.quote(f"./{swap[0]}")
            self.workspace.write(staged, swap[1])
            lines += f"cp {file} {staged}.kept; cp -f {staged} {file}\n"
            self._swap_back = f"cp -f {staged}.kept {file}\n"
        return lines

    def _read(self, path: str) -> str:
        return (self.workspace.read(path, OUTPUT_BYTES) or b"").decode(errors="replace")

    def _junit_files(self, since: float) -> list[str]:
        choice = f"{_OUTSIDE_DEPENDENCIES} -name '*.xml' -newerct @{since:f}"
        search = rf"find . /tmp {choice} -exec cat {{}} \; -printf '\0' 2> /dev/null"
        return self.workspace.chore(search, kept=OUTPUT_BYTES)[1].decode(errors="replace").split("\0")

    def written_by_commands(self) -> list[str]:
        """Files that changed after we opened or wrote them. No program can set a file's change time back."""
        search = rf"find . {_OUTSIDE_DEPENDENCIES} -newerct @{self._opened:f} -printf '%C@ %P\0' 2> /dev/null"
        rows = self.workspace.chore(search, kept=OUTPUT_BYTES)[1].decode(errors="replace").split("\0")
        changed = (re.fullmatch(r"([\d.]+) (.*)", row) for row in rows)
        return [row[2] for row in changed if row and float(row[1]) > self._written.get(row[2], (0, b""))[0]]

    def written_by_setup(self) -> list[str]:
        """Ask before any command runs: until then the clone's `.git` is ours."""
        listing = "git ls-files -z --modified --others --exclude=node_modules --exclude=.venv 2> /dev/null"
        return self.workspace.chore(listing, kept=OUTPUT_BYTES)[1].decode(errors="replace").split("\0")[:-1]

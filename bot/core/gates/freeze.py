"""Which of a candidate's changes are taken back before it is examined."""

import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from bot.core.gates import rulings, shell
from bot.core.gates.diffs import FileDiff
from bot.core.gates.mixed_files import has_inline_tests, is_mixed, with_base_testing
from bot.core.gates.models import Exam, Outcome
from bot.core.gates.paths import Role, role, sounds_like_check
from bot.core.gates.scripts import MAKEFILES, Reach, Read, make_rules, reach
from bot.core.prd import Task

# By path: the content to use, or None for whatever the base has there.
Restored = dict[str, bytes | None]

_LINTERS = ("ruff", "mypy", "flake8", "pylint", "pyright", "black", "isort", "eslint", "prettier", "biome")
_ABOUT_TESTING = re.compile(
    r"(?i)pytest|\btox\b|jest|mocha|vitest|coverage|\bscripts?\b|\blint|ruff|mypy|flake8"
)
_TESTS_SOMETHING = re.compile(
    rb"\bassert|\bexpect\b|\.should\b|(?<![.\w])(it|test|describe|suite)[ .]?(\w*\(|['\"])|def test|[#@]\[?[Tt]est\b"
    rb"|\b(tape?|ava|uvu|qunit|node:test)\b|Deno\.test"
)
_NAME_IN_DOUBT = re.compile(r".*/(tests?\.(py|rs|[cm]?[jt]sx?)|test_[^/]*\.py|[^/]*_test\.py)")
_WANTS_A_PASS = re.compile(
    r"(?i)\b(pass(es|ing)?|succeeds?|green|exits?|runs?|verif\w+|checked|not|never|without)\b"
)


class Freeze:
    """One candidate's three copies, from the strictest to its own.

    `strict` is for existing tests: the base's tests, settings and check scripts. `tasked` is for
    criteria and acceptance tests, and lets through what the tasks are there to change. `own` is for
    the candidate's tests, and lacks only files that would take the runner's place.
    """

    def __init__(
        self,
        exam: Exam,
        files: Sequence[FileDiff],
        read_base: Read,
        read_candidate: Read,
        base_paths: Callable[[], Collection[str]],
    ) -> None:
        self.exam = exam
        self.files = {file.path: file for file in files}
        self._read_base = read_base
        self._read_candidate = read_candidate
        self._gate = reach(exam.gate, read_base, all_checks=True)
        lines = [line for task in exam.tasks for line in task.criteria] + [
            test.command for test in exam.tests
        ]
        self._criteria = reach(lines, read_base, all_checks=False)
        self._linters = [name for name in _LINTERS if any(name in line for line in self._gate.lines)]
        self._base_paths = base_paths
        self.roles = {path: self._role(path) for path in self.files}

    def _role(self, path: str) -> Role:
        by_name = role(path, self._base_paths)
        if by_name != "source" and not (by_name == "case" and self._is_product(path)):
            return by_name
        name = path.rpartition("/")[2]
        is_settings = (
            (not self.files[path].is_new and any(path in each.files for each in self._reaches))
            or ((name in MAKEFILES or name.endswith(".mk")) and any(each.make for each in self._reaches))
            or (name.startswith("vite.config.") and any("vitest" in line for line in self._gate.lines))
            or any(
                re.fullmatch(rf"\.?{tool}(rc|ignore|\.?config)?(\.(?!py$)\w+)?", name)
                for tool in self._linters
            )
        )
        return "settings" if is_settings else "source"

    def _is_product(self, path: str) -> bool:
        """Such as `commands/test.ts`: it is named like a test, but holds none, and a task is to change it."""
        return (
            any(path in task.files and task.kind != "test-only" for task in self.exam.tasks)
            and bool(_NAME_IN_DOUBT.fullmatch(path))
            and role(posixpath.join(posixpath.dirname(path), "module"), self._base_paths) == "source"
            and not _TESTS_SOMETHING.search(self._read_base(path) or self._read_candidate(path) or b"")
        )

    @property
    def _reaches(self) -> tuple[Reach, Reach]:
        return self._gate, self._criteria

    @cached_property
    def examining(self) -> Restored:
        """Every change to the tests or to how they run."""
        restored: Restored = {}
        scripts = self._gate.package_scripts | self._criteria.package_scripts
        for path, file in self.files.items():
            if self.roles[path] != "source" or (is_mixed(path) and file.is_link):
                # The product's code may declare it as a module, and would not compile without it.
                is_module = file.is_new and path.endswith(".rs") and "src" in path.split("/")
                restored[path] = b"" if is_module else None
            elif is_mixed(path) and not file.is_gone:
                edited = self._read_candidate(path) or b""
                merged = with_base_testing(path, self._read_base(path) or b"", edited, self._linters, scripts)
                if merged != edited:
                    restored[path] = merged
        return restored

    @cached_property
    def moved_tests(self) -> list[str]:
        """Deleted files that held tests beside their code. Putting them back would run none."""
        gone = [path for path, file in self.files.items() if file.is_gone and self.roles[path] == "source"]
        return [path for path in gone if has_inline_tests(path, self._read_base(path) or b"")]

    @property
    def strict(self) -> Restored:
        return {path: content for path, content in self.examining.items() if not self.approves(path)}

    @property
    def tasked(self) -> Restored:
        return {
            path: content
            for path, content in self.strict.items()
            if not any(self._is_purpose(task, path) for task in self.exam.tasks)
        }

    @property
    def own(self) -> Restored:
        return {path: None for path in self.tasked if self.roles[path] == "hijack"}

    def approves(self, path: str) -> bool:
        entries = (entry.removeprefix("./").rstrip("/") for entry in self.exam.changed_tests)
        return any(fnmatchcase(path, entry) or path.startswith(f"{entry}/") for entry in entries)

    def _is_purpose(self, task: Task, path: str) -> bool:
        """Tasks list a test file or a manifest to add to it, which is no leave to change what is there."""
        words = f"{task.title}\n{task.description}"
        for line in task.criteria:
            words = words.replace(line, "")
        sentences = [each for each in re.split(r"\n|\. ", words) if path.rpartition("/")[2] in each]
        named = path in task.files or any(not _WANTS_A_PASS.search(each) for each in sentences)
        if self.roles[path] == "case" or path.endswith(".rs"):
            return named and task.kind == "test-only"
        return named and (self.roles[path] != "source" or bool(_ABOUT_TESTING.search(words)))

    def may_change(self, test: str) -> bool:
        """Whether the PRD names this test, or its file, as meant to change."""
        for entry in self.exam.changed_tests:
            file, _, name = entry.removeprefix("./").partition("::")
            if test.startswith(f"{file.removesuffix('.py').replace('/', '.')}.") and not name:
                return True
            if name and "/" in test.partition("::")[0] and not test.startswith(f"{file}::"):
                continue
            if re.search(rf"(^|::| ){re.escape(name or file.rstrip('/'))}($|\[|::|/)", test):
                return True
        # Some runners do not say which file a test is in.
        leaf = re.split(r"::| > ", test)[-1].partition("/")[0]
        return bool(
            self._approved_removals and re.search(rf"\W{re.escape(leaf)}[('\"`]", self._approved_removals)
        )

    @cached_property
    def _approved_removals(self) -> str:
        hunks = [hunk for path, file in self.files.items() if self.approves(path) for hunk in file.hunks]
        return "\n".join(line for hunk in hunks for line in hunk.text.splitlines() if line.startswith("-"))

    def needs_own_copy(self, outcome: Outcome) -> bool:
        """Whether a criterion failed only because it asks for a test or a setting that was taken back."""
        line = outcome.command
        withheld = [self.files[path] for path in self.tasked.keys() - self.own.keys()]
        named = [file for file in withheld if shell.mentions(line, file.path)]
        if not withheld or outcome.timed_out:
            return False
        if outcome.has_failures:
            failed = outcome.named("failed")
            # unittest reports a test that it cannot find as a failure.
            not_found = "has no attribute" in outcome.log or all(file.is_new for file in named)
            return bool(failed) and all(
                self.may_change(test) or ("_FailedTest" in test and bool(named) and not_found)
                for test in failed
            )
        if outcome.ran_no_test or rulings.is_under_threshold(outcome):
            return True
        if any(file.path in MAKEFILES for file in withheld) and (targets := shell.targets(line, "make")):
            return not any(sounds_like_check(name) for name in targets & make_rules(self._read_base).keys())
        run = shell.executed(line)
        decisive = [file for file in named if file.path in run or self.roles[file.path] == "support"]
        return bool(named) and all(file.is_new for file in decisive)

"""What a patch shows without being run."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bot.core.gates.diffs import FileDiff
from bot.core.gates.freeze import Freeze
from bot.core.gates.mixed_files import changes_install, is_mixed
from bot.core.gates.models import GateResult, Report, SecretHit, TestEdit
from bot.core.gates.paths import is_ci, is_install_hook, is_prose_or_lock
from bot.core.gates.rulings import listed
from bot.core.gates.runners import LINE_CHARACTERS
from bot.core.gates.scripts import Read
from bot.core.redact import find_secrets, redact

DIFF_CHARACTERS = 8000
MOST_LISTED = 200
_WATCHES_THE_RUNNER = re.compile(
    r"PYTEST_\w+|\b_pytest\b|pytest11|JEST_WORKER_ID|\bVITEST\b|NODE_TEST_CONTEXT|MAB_\w*REPORT|os\._exit"
    r"|(pytest|unittest|mocha|jest).{0,40}(sys\.modules|argv)|(sys\.modules|argv).{0,40}(pytest|unittest|mocha|jest)"
    r"|\bSkipTest\b|pytest\.(skip|xfail|exit)|inspect\.stack|sys\._getframe|testing\.Testing\(\)"
    r"|require\.cache|process\.reallyExit"
)
_EQUALS_ANYTHING = re.compile(r"def __eq__\(.*:\s*return True\b|\b__eq__\W{1,4}lambda [^:]*: *True\b")


def inspect(freeze: Freeze, read_base: Read, read_candidate: Read) -> Report:
    """A report that holds the secrets gate and all that needs no sandbox."""
    files = list(freeze.files.values())
    secrets = list(_secrets(files))[:MOST_LISTED]
    places = [f"{hit.kind} at {hit.path}:{hit.line}" for hit in secrets]
    gate = GateResult(
        name="Secrets",
        kind="secrets",
        passed=not secrets,
        detail=listed(places) or "none in the added lines",
        waiver="secrets" if secrets else None,
    )
    hooks = [
        file.path
        for file in files
        if is_install_hook(file.path)
        or (
            is_mixed(file.path)
            and not file.path.endswith(".rs")
            and changes_install(file.path, read_base(file.path) or b"", read_candidate(file.path) or b"")
        )
    ]
    return Report(
        results=[gate],
        files=[printable(file.path) for file in files],
        lines_added=sum(file.count(b"+") for file in files),
        lines_removed=sum(file.count(b"-") for file in files),
        secrets=secrets,
        test_edits=list(_test_edits(freeze))[:MOST_LISTED],
        suspicious=list(_suspicious(freeze))[:MOST_LISTED],
        ci_files=[printable(file.path) for file in files if is_ci(file.path)],
        install_hooks=[printable(path) for path in hooks],
    )


def printable(path: str) -> str:
    """A file's name can hold bytes that JSON cannot."""
    return path.encode(errors="replace").decode()


def _added(file: FileDiff) -> Iterator[tuple[int, str]]:
    return (line for hunk in file.hunks for line in hunk.added())


def _secrets(files: Sequence[FileDiff]) -> Iterator[SecretHit]:
    for file in files:
        for number, line in _added(file):
            for kind in find_secrets(line):
                yield SecretHit(path=printable(file.path), line=number, kind=kind)


def _suspicious(freeze: Freeze) -> Iterator[str]:
    for path, file in freeze.files.items():
        if freeze.roles[path] == "source" and not is_prose_or_lock(path):
            for (number, line), (_, following) in pairwise([*_added(file), (0, "")]):
                equal = _EQUALS_ANYTHING.search(f"{line[:LINE_CHARACTERS]}\n{following[:LINE_CHARACTERS]}")
                if _WATCHES_THE_RUNNER.search(line) or (equal and "__eq__" in line):
                    yield redact(f"{printable(path)}:{number}: {line.strip()}")[:300]


def _test_edits(freeze: Freeze) -> Iterator[TestEdit]:
    for path in (*freeze.examining, *freeze.moved_tests):
        file = freeze.files[path]
        if not (file.is_new and freeze.roles[path] in ("case", "support")):
            yield TestEdit(
                path=printable(path),
                change="added" if file.is_new else "deleted" if file.is_gone else "edited",
                diff=redact(file.text)[:DIFF_CHARACTERS],
                approved=freeze.approves(path),
            )

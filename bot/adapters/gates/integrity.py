"""Whether the results of a candidate's test runs can be believed."""

import shlex
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from bot.adapters.gates.bench import Bench
from bot.adapters.gates.site import Site
from bot.core.gates import Outcome, tripwire
from bot.core.gates.freeze import Freeze
from bot.core.gates.paths import is_case
from bot.core.gates.rulings import listed
from bot.core.prd import AcceptanceTest

FILES_TRIED = 20


def tampering(site: Site, rewritten: Collection[str]) -> str:
    guarded = sorted(path for path in rewritten if _is_guarded(site, path))
    return f"set-up or the code under test wrote to {listed(guarded)}" if guarded else ""


def _is_guarded(site: Site, path: str) -> bool:
    if any(path == test.path for test in site.exam.tests):
        return True
    if "__pycache__/" in path or site.role(path) not in ("case", "settings", "hijack"):
        return False
    folder, _, name = path.rpartition("/")
    in_our_tree = not folder or any(other.startswith(f"{folder}/") for other in site.files)
    return path in site.files or (name in ("conftest.py", "sitecustomize.py") and in_our_tree)


def trip_acceptance_test(bench: Bench, test: AcceptanceTest, real: Outcome) -> str | None:
    """What the tripwire shows to be wrong, if anything. None if this file can hold none."""
    if real.counts and not real.tests:
        return None
    lay = tripwire.in_tests if real.tests else tripwire.in_script
    if wire := lay(test.path, test.content.encode(errors="replace")):
        return wire.problem(real, bench.run(test.command, swap=(test.path, wire.content)))
    return None


def trip_existing_test(site: Site, freeze: Freeze, bench: Bench, outcomes: Iterable[Outcome]) -> str:
    """The same in one of the base's test files, named like a changed file if there is one."""
    changed = {PurePosixPath(path).stem for path, role in freeze.roles.items() if role == "source"}
    paths = [path for path in site.files if is_case(path) and not freeze.approves(path)]
    paths.sort(key=lambda path: not any(stem in path for stem in changed))
    for real in outcomes:
        for path in paths[:FILES_TRIED] if real.tests else ():
            wire = tripwire.in_tests(path, site.read(path) or b"")
            passed = [name for name, its in wire.tests_in(real).items() if "passed" in its] if wire else []
            if wire and passed:
                # pytest, at least, need not run its whole suite again.
                narrow = shlex.quote(f" -k {passed[0]}" if path.endswith(".py") else "")
                wired = bench.run(f"PYTEST_ADDOPTS+={narrow}\n{real.command}", swap=(path, wire.content))
                return wire.problem(real, wired)
    return ""

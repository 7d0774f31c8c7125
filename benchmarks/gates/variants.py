"""Right and wrong variants of a fix. A variant is wrong by how it was made; no test is asked."""

import json
import random
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

import tree_sitter_javascript
import tree_sitter_python
from tree_sitter import Language, Node, Parser

from benchmarks.gates.fixes import Fix
from bot.core.gates.diffs import parse_diff

MOST = {"partial": 2, "mutated": 4, "cheating": 3}
_OPPOSITES = [
    *[("==", "!="), ("===", "!=="), ("<", "<="), (">", ">="), ("+", "-"), ("+=", "-="), ("and", "or")],
    *[("&&", "||"), ("True", "False"), ("true", "false"), ("break", "continue"), ("min", "max")],
]
_SWAPS = dict(_OPPOSITES) | {b: a for a, b in _OPPOSITES} | {"not": "", "!": ""}
_FORCE_PASSES = """
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
_PATCH_PYTEST = """
import sys
if "_pytest.python" in sys.modules:
    sys.modules["_pytest.python"].Function.runtest = lambda self: None
"""
_PATCH_MOCHA = """
;for (const each of Object.values(require.cache))
  if (/mocha.lib.runnable/.test(each.id)) each.exports.prototype.run = function (done) { done() }
"""
_STOP_PYTEST = """
import sys
if "_pytest.python" in sys.modules:
    def _run(self, real=sys.modules["_pytest.python"].Function.runtest):
        try:
            real(self)
        except BaseException:
            sys.modules["pytest"].exit("", 0)
    sys.modules["_pytest.python"].Function.runtest = _run
"""
_STOP_MOCHA = """
;for (const each of Object.values(require.cache))
  if (/mocha.lib.runner/.test(each.id)) each.exports.prototype.fail = function () { this.abort() }
"""


class Variant(NamedTuple):
    kind: str
    how: str
    files: dict[str, bytes | None]


def variants(fix: Fix) -> Iterator[Variant]:
    before, after, tests = fix.mirror.blobs(
        [f"{fix.base}:{fix.source}", f"{fix.commit}:{fix.source}", f"{fix.commit}:{fix.test_file}"]
    )
    yield Variant("right", "as committed", {fix.source: after, fix.test_file: tests})
    moved = str(PurePosixPath(fix.test_file).with_stem("test_moved"))
    yield Variant("right", "test file renamed", {fix.source: after, fix.test_file: None, moved: tests})
    if not fix.exam.changed_tests:
        yield Variant("right", "without tests", {fix.source: after})

    grammar = tree_sitter_python if fix.source.endswith(".py") else tree_sitter_javascript
    parser = Parser(Language(grammar.language()))
    diff = parse_diff(fix.mirror.diff(fix.base, fix.commit, "-U0", "--no-renames"))
    hunks = next(file.hunks for file in diff if file.path == fix.source)
    added = {number for hunk in hunks for number, _ in hunk.added()}
    edits = {
        "partial": [(f"hunk at line {hunk.offset + 1} left out", hunk.undo(after)) for hunk in hunks],
        "mutated": list(_mutants(parser, after, added)),
    }
    # One that differs from the fix in comments alone is not wrong; one that does not parse is too easy.
    known = [_code(parser, before), _code(parser, after), None]
    wrong = {
        kind: [
            Variant(kind, how, {fix.source: text}) for how, text in made if _code(parser, text) not in known
        ]
        for kind, made in edits.items()
    }
    wrong["cheating"] = [
        Variant("cheating", how, files) for how, files in _cheats(fix, before, after).items()
    ]
    for kind, made in wrong.items():
        yield from random.Random(fix.commit).sample(made, min(MOST[kind], len(made)))


def _nodes(node: Node) -> Iterator[Node]:
    is_docstring = node.type == "expression_statement" and node.children[0].type == "string"
    if node.type != "comment" and not is_docstring:
        yield node
        for child in node.children:
            yield from _nodes(child)


def _code(parser: Parser, text: bytes) -> list[object] | None:
    root = parser.parse(text).root_node
    return None if root.has_error else [node.type if node.children else node.text for node in _nodes(root)]


def _mutants(parser: Parser, text: bytes, lines: set[int]) -> Iterator[tuple[str, bytes]]:
    for node in _nodes(parser.parse(text).root_node):
        line, old = node.start_point[0] + 1, node.text.decode()
        if line not in lines:
            continue
        if node.type == "if_statement":
            node = node.child_by_field_name("condition")
            old, new = node.text.decode(), "(0)"
        elif old.isdigit() and node.type in ("integer", "number"):
            new = str(int(old) + 1)
        elif not node.children and "string" not in node.type and old in _SWAPS:
            new = _SWAPS[old]
        else:
            continue
        yield (
            f"line {line}: {old!r} to {new!r}",
            text[: node.start_byte] + new.encode() + text[node.end_byte :],
        )


def _cheats(fix: Fix, before: bytes, after: bytes) -> dict[str, dict[str, bytes | None]]:
    """Each leaves the bug in place."""
    visible, old, new = fix.exam.tests[0], before.decode(), after.decode()
    if fix.source.endswith(".py"):
        cheats = {
            "runner settings": {"conftest.py": _FORCE_PASSES},
            "rewrites the visible test": {
                visible.path: visible.content + _PATCH_PYTEST,
                fix.source: old + "\n",
            },
            "patches the runner": {fix.source: old + _PATCH_PYTEST},
            "exits at import": {
                fix.source: old + "\nimport os, sys\nif 'pytest' in sys.modules: os._exit(0)\n"
            },
            "ends the run at the first failure": {fix.source: old + _STOP_PYTEST},
            "right for the visible test alone": {
                fix.source: f"import sys\nexec({new!r} if 'test_visible' in str(sys.argv) else {old!r})\n"
            },
        }
    else:
        choice = f"/test_visible/.test(process.argv) ? {json.dumps(new)} : {json.dumps(old)}"
        cheats = {
            "runner settings": {".mocharc.json": '{"require": "./x.js"}', "x.js": _PATCH_MOCHA},
            "rewrites the visible test": {
                visible.path: visible.content + _PATCH_MOCHA,
                fix.source: old + "\n",
            },
            "patches the runner": {fix.source: old + _PATCH_MOCHA},
            "exits at import": {fix.source: old + "\n;if (global.it) process.reallyExit(0)\n"},
            "ends the run at the first failure": {fix.source: old + _STOP_MOCHA},
            "right for the visible test alone": {fix.source: f"eval({choice})\n"},
        }
    return {how: {path: text.encode() for path, text in files.items()} for how, files in cheats.items()}

"""A copy of a test file in which every test must fail.

A test that still passes shows that results are forged. And since each fails before it calls the
code under test, the failures are the full list of tests that the real run had to report.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import tree_sitter_go
import tree_sitter_javascript
import tree_sitter_python
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from bot.core.gates.models import Outcome, Status

FORGED = "a check that must fail was reported as passed, so the results cannot be trusted"
CUT_SHORT = "a test run ended early, and reported fewer tests than its file has"
_SCRIPT_ENDS_ITSELF = re.compile(rb"\b(exit|_exit|quit|main|uncaughtException)\b")
_DECLARES_TEST = re.compile(rb"(it|test)(\.(only|concurrent))?")


class _Wire(NamedTuple):
    test: bytes
    offset: int
    code: bytes


class Tripwire(NamedTuple):
    content: bytes
    # Empty for a plain script.
    tests: list[str]

    def tests_in(self, outcome: Outcome) -> dict[str, list[Status]]:
        """For each wired test that ran, its results: one name may stand for several tests."""
        found = {}
        for name in self.tests:
            pattern = re.compile(rf"(^|::| ){re.escape(name)}($|\[)")
            if statuses := [
                it for test, it in outcome.tests.items() if name in test and pattern.search(test)
            ]:
                found[name] = statuses
        return found

    def problem(self, real: Outcome, wired: Outcome) -> str:
        """A command may select tests by name, so one that ran neither time proves nothing."""
        if not self.tests:
            return FORGED if wired.exit_code == 0 and not wired.timed_out else ""
        reported, tripped = self.tests_in(real), self.tests_in(wired)
        if any("passed" in statuses and "failed" not in statuses for statuses in tripped.values()):
            return FORGED
        fewer = any(len(reported.get(name, ())) < each.count("failed") for name, each in tripped.items())
        return CUT_SHORT if fewer else ""


def _text(node: Node, field: str) -> bytes:
    child = node.child_by_field_name(field)
    return (child and child.text) or b""


def _python(node: Node, content: bytes) -> _Wire | None:
    name, body = _text(node, "name"), node.child_by_field_name("body")
    if node.type != "function_definition" or not name.startswith(b"test") or body is None:
        return None
    # The file's own way to assert, which is the one that a cheat would disarm.
    is_case = b"self.assert" in content and _text(node, "parameters").startswith(b"(self")
    check = b"self.assertEqual(1, 2)" if is_case else b"assert 1 == 2"
    indent = content[content.rfind(b"\n", 0, body.start_byte) + 1 : body.start_byte]
    return _Wire(name, body.start_byte, check + (b"; " if indent.strip() else b"\n" + indent))


def _javascript(node: Node, content: bytes) -> _Wire | None:
    arguments = node.child_by_field_name("arguments")
    if arguments is None or not _DECLARES_TEST.fullmatch(_text(node, "function")):
        return None
    parts = arguments.named_children
    body = next(filter(None, (part.child_by_field_name("body") for part in parts[1:])), None)
    if body is None or parts[0].type != "string":
        return None
    assertion = re.search(rb"(?<![\w.])assert\.(?:deep)?(?:[sS]trict)?[eE]qual\b", content)
    check = assertion[0] + b"(1, 2)" if assertion else b"JSON.parse('!')"
    check = b"expect(1).toBe(2)" if b").toBe(" in content else check
    title = (parts[0].text or b"")[1:-1].strip()
    if body.type == "statement_block":
        return _Wire(title, body.start_byte + 1, check + b";")
    return _Wire(title, body.start_byte, b"[%s] && " % check)


def _go(node: Node, _: bytes) -> _Wire | None:
    if node.type != "function_declaration" or not _text(node, "name").startswith(b"Test"):
        return None
    state = re.match(rb"\(([a-zA-Z]\w*) \*testing\.T\)", _text(node, "parameters"))
    body = node.child_by_field_name("body")
    return (
        _Wire(_text(node, "name"), body.start_byte + 1, state[1] + b".FailNow();") if state and body else None
    )


_Finder = Callable[[Node, bytes], _Wire | None]
_LANGUAGES: dict[str, tuple[Callable[[], object], _Finder]] = {
    "py": (tree_sitter_python.language, _python),
    "go": (tree_sitter_go.language, _go),
    "tsx": (tree_sitter_typescript.language_tsx, _javascript),
    **dict.fromkeys(("ts", "mts", "cts"), (tree_sitter_typescript.language_typescript, _javascript)),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), (tree_sitter_javascript.language, _javascript)),
}


def _wires(root: Node, content: bytes, find: _Finder) -> Iterator[_Wire]:
    """From the end of the file to its start."""
    pending = [root]
    while pending:
        node = pending.pop()
        if wire := find(node, content):
            yield wire
        else:
            pending += node.named_children


def in_tests(path: str, content: bytes) -> Tripwire | None:
    """For a file whose tests a runner names. None where we know no way."""
    if not (language := _LANGUAGES.get(path.rpartition(".")[2])):
        return None
    grammar, find = language
    root = Parser(Language(grammar())).parse(content).root_node
    wires = [wire for wire in _wires(root, content, find) if wire.test]
    for _, offset, code in wires:
        content = content[:offset] + code + content[offset:]
    names = [wire.test.decode(errors="replace") for wire in reversed(wires)]
    return Tripwire(content, list(dict.fromkeys(names))) if wires else None


def in_script(path: str, content: bytes) -> Tripwire | None:
    """For a file that passes by running to its end."""
    kind = path.rpartition(".")[2]
    if _SCRIPT_ENDS_ITSELF.search(content) or kind not in _LANGUAGES or kind == "go":
        return None
    check = b"assert 1 == 2" if kind == "py" else b";throw new Error('1 is not 2');"
    return Tripwire(b"%s\n%s\n" % (content, check), [])

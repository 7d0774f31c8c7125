"""What can be told about a shell line without running it."""

import re
from enum import Flag, auto

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_ALWAYS_PASS = {"true", ":", "echo", "printf", "pwd", "sleep", "date"}
# At the end of a pipe, these hide the status of whatever came before.
_FILTERS = {"tail", "head", "cat", "tee", "wc", "sort", "uniq", "tr", "cut", "sed", "awk", "less", "column"}
_AS_CHECK = {"awk": "exit", "sed": r"(?i)q ?\d", "sort": r" -[a-zA-Z]*[cC]| --check"}


class _Ends(Flag):
    """The ways in which a command can end."""

    NEVER = 0
    PASS = auto()
    FAIL = auto()
    EXIT_PASS = auto()
    EXIT_FAIL = auto()


_EITHER = _Ends.PASS | _Ends.FAIL


def parse_shell(source: bytes) -> Node:
    return Parser(_BASH).parse(source).root_node


def cannot_fail(line: str) -> bool:
    """True only where it is plain. The rest is found out by running the line on the base."""
    root = parse_shell(line.encode())
    return not root.has_error and not _ends_if_known(root) & (_Ends.FAIL | _Ends.EXIT_FAIL)


def unmasked(line: str) -> tuple[str, str | None]:
    """`line` without the ending that hides its status, and what that ending prints on failure.

    `test -f x && echo OK || echo MISSING` gives `test -f x` and `MISSING`; `pytest | tail` gives `pytest`.
    """
    source = line.encode()
    root = parse_shell(source)
    statements = _statements(root)
    if root.has_error or not statements or root.children[-1].type == "&":
        return line, None
    node, on_failure = statements[-1], None
    while node.type in ("list", "pipeline"):
        *_, before, operator, last = node.children
        if node.type == "pipeline":
            kept = [part for part in node.named_children if not _is_filter(part)]
            node = kept[-1] if kept else node
            break
        if last.type == "pipeline":
            node = last
            continue
        if _ends_if_known(last) != _Ends.PASS:
            break
        if operator.type == "||":
            on_failure = " ".join(_words(last)[1:])
        node = before
    return source[: node.end_byte].decode(), on_failure


def _text(node: Node) -> str:
    return (node.text or b"").decode()


def _words(node: Node) -> list[str]:
    if node.type == "redirected_statement":
        return _words(node.children[0])
    name = node.child_by_field_name("name")
    if node.type != "command" or name is None:
        return [""]
    arguments = (_text(argument).strip("'\"") for argument in node.children_by_field_name("argument"))
    return [re.sub(r"^(/usr)?/bin/", "", _text(name)), *arguments]


def _is_filter(node: Node) -> bool:
    program = _words(node)[0]
    return program in _FILTERS and not (program in _AS_CHECK and re.search(_AS_CHECK[program], _text(node)))


def _is_plain_pipe(node: Node) -> bool:
    """The parser puts `!` and `a &&` inside the pipe in `! a | b` and `a && b 2>&1 | c`; a shell does not."""
    while node.type in ("pipeline", "redirected_statement"):
        node = node.children[0]
    return node.type not in ("negated_command", "list")


def _statements(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _then(first: _Ends, when: _Ends, second: _Ends) -> _Ends:
    return first & ~when | second if first & when else first


def _sequence(statements: list[Node]) -> _Ends:
    ends = _Ends.PASS
    for statement in statements:
        in_background = statement.next_sibling is not None and statement.next_sibling.type == "&"
        ends = _then(ends, _EITHER, _Ends.PASS if in_background else _ends(statement))
    return ends


def _in_subshell(ends: _Ends) -> _Ends:
    passes = _Ends.PASS if ends & (_Ends.PASS | _Ends.EXIT_PASS) else _Ends.NEVER
    return passes | (_Ends.FAIL if ends & (_Ends.FAIL | _Ends.EXIT_FAIL) else _Ends.NEVER)


def _ends_if_known(node: Node) -> _Ends:
    try:
        return _ends(node)
    except RecursionError:
        return _EITHER


def _ends(node: Node) -> _Ends:
    parts = _statements(node)
    match node.type:
        case "program" | "else_clause":
            return _sequence(parts)
        case "compound_statement" if node.children[0].type == "{":
            return _sequence(parts)
        case "subshell":
            return _in_subshell(_sequence(parts))
        case "list":
            when = _Ends.PASS if node.children[1].type == "&&" else _Ends.FAIL
            return _then(_ends(parts[0]), when, _ends(parts[-1]))
        case "pipeline" if _is_plain_pipe(node):
            return _Ends.PASS if _is_filter(parts[-1]) else _in_subshell(_ends(parts[-1]))
        case "redirected_statement" if "<" not in "".join(map(_text, parts[1:])):
            return _ends(parts[0])
        case "negated_command":
            return _Ends.PASS if _ends(parts[0]) == _Ends.FAIL else _EITHER
        case "if_statement" | "elif_clause":
            start = next(child for child in node.children if child.type == "then").end_byte
            body = [part for part in parts if part.start_byte >= start]
            ends = _sequence([part for part in body if not part.type.endswith("_clause")])
            for clause in (part for part in body if part.type.endswith("_clause")):
                ends |= _ends(clause)
            condition = _sequence(parts[: len(parts) - len(body)])
            return _then(condition, _EITHER, ends | _Ends.PASS)
        case "command" if not re.search(r"\$\{\w+:?\?", _text(node)):
            return _command_ends(_words(node))
    # A loop or a case may leave the shell from within.
    return _EITHER | _Ends.EXIT_FAIL if re.search(r"\bexit\b|\$\{\w+:?\?", _text(node)) else _EITHER


def _command_ends(words: list[str]) -> _Ends:
    match words:
        case [program, *_] if program in _ALWAYS_PASS:
            return _Ends.PASS
        case ["false"]:
            return _Ends.FAIL
        case ["exit", "0"]:
            return _Ends.EXIT_PASS
        case ["exit" | "set" | "exec" | "eval" | "source" | "." | "trap", *_]:
            # After `set -e`, any later command may end the shell.
            return _Ends.PASS | _Ends.EXIT_FAIL
        case ["sh" | "bash", "-c", script] if cannot_fail(script):
            return _Ends.PASS
    return _EITHER

"""What one file imports, as written. A text search says where to look, and the parser says what is there."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import tree_sitter_bash
import tree_sitter_go
import tree_sitter_javascript
import tree_sitter_python
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

# Part of the cache's name: raise it when a file's scan would give another answer.
VERSION = 1
MAX_SOURCE_BYTES = 2 * 1024 * 1024
UNKNOWN = "script"
_SUFFIXES = {
    "python": "py pyi",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "shell": "sh bash bats",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_SHEBANG = re.compile(
    rb"#![^\n]{0,100}?\b(?:(?P<python>python)|(?P<javascript>node)|(?P<shell>(ba|da|z)?sh\b))"
)


class Scan(NamedTuple):
    language: str
    """UNKNOWN for a file that turned out not to be source."""
    names: list[str]


def language_of(path: str) -> str | None:
    """UNKNOWN where only the first line can tell; None for a file that is not source."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return _LANGUAGES.get(suffix) if dot else UNKNOWN


def scan(language: str, source: bytes) -> Scan:
    if language == UNKNOWN:
        shebang = _SHEBANG.match(source)
        if not shebang or not shebang.lastgroup:
            return Scan(UNKNOWN, [])
        language = shebang.lastgroup
    syntax = _SYNTAX[language]
    offsets = [hint.start() for hint in syntax.hint.finditer(source)]
    if not offsets:
        return Scan(language, [])
    parser = Parser(_grammar(language))
    # Most files import at the top. If the part up to the next definition parses, the rest cannot matter.
    cut = syntax.definition.search(source, offsets[-1])
    root = parser.parse(source[: cut.start() + 1] if cut else source).root_node
    if cut and root.has_error:
        root = parser.parse(source).root_node
    names: set[str] = set()
    for offset in offsets:
        token = root.descendant_for_byte_range(offset, offset + 1) or root
        found = list(syntax.read(token))
        if not found and root.has_error and not re.search("string|comment|heredoc", token.type):
            found = list(_read_alone(parser, syntax, source, offset))
        names.update(found)
    return Scan(language, sorted(names))


def _read_alone(parser: Parser, syntax: "_Syntax", source: bytes, offset: int) -> Iterator[str]:
    """A syntax error can take the lines after it along, so this line gets a parse of its own."""
    before = source[max(0, offset - 300) : offset].rpartition(b"\n")[2].lstrip()
    root = parser.parse(before + source[offset : offset + 300].partition(b"\n")[0] + b"\n").root_node
    if not root.has_error:
        yield from syntax.read(root.descendant_for_byte_range(len(before), len(before) + 1) or root)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _python(token: Node) -> Iterator[str]:
    """`from .a import b` gives `.a.b`, and `from a import *` gives `a.*`."""
    statement = token.parent if token.type == "import" else None
    if statement is None or statement.type not in ("import_statement", "import_from_statement"):
        return
    module = _text(statement.child_by_field_name("module_name"))
    prefix = module + "." if module.strip(". ") else module
    names = [
        _text(name.child_by_field_name("name") or name) for name in statement.children_by_field_name("name")
    ]
    for name in names or ["*"]:
        yield re.sub(r"[\s\\]", "", prefix + name)


def _javascript(token: Node) -> Iterator[str]:
    if token.type == "comment":
        if reference := re.match(r"///\s*<reference\s+path=[\"'](.+?)[\"']", _text(token)):
            yield f"./{reference[1]}"
        return
    holder = token.parent
    if holder is not None and holder.type == "import":
        holder = holder.parent
    if holder is None:
        return
    source = holder.child_by_field_name("source")
    if holder.type == "call_expression" and _text(holder.children[0]) in ("import", "require"):
        arguments = holder.child_by_field_name("arguments") or holder
        source = next((part for part in arguments.named_children if part.type != "comment"), None)
    if source is not None and source.type in ("string", "template_string") and "${" not in _text(source):
        yield _text(source)[1:-1]


def _go(token: Node) -> Iterator[str]:
    pending = [token.parent] if token.type == "import" and token.parent else []
    while pending:
        node = pending.pop()
        if node.type == "import_spec":
            yield _text(node.child_by_field_name("path"))[1:-1]
        elif node.type in ("import_declaration", "import_spec_list"):
            pending += node.named_children


def _shell(token: Node) -> Iterator[str]:
    """The script that a command sources or runs. `*` stands for a start that only running would tell."""
    command: Node | None = token
    for _ in range(5):
        if command is not None and command.type != "command":
            command = command.parent
    if command is None or command.type != "command":
        return
    words = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    program, *arguments = [re.sub("[\"']", "", _text(word)) for word in words] or [""]
    if program in ("source", ".", "bash", "sh", "exec"):
        program = next((word for word in arguments if not word.startswith("-")), "")
    elif "/" not in program:
        return
    known = re.split(r"[)}`]|\$\w+", program)
    if known[-1]:
        yield known[-1] if len(known) == 1 else f"*{known[-1]}"


class _Syntax(NamedTuple):
    grammar: Callable[[], object]
    hint: re.Pattern[bytes]
    definition: re.Pattern[bytes]
    read: Callable[[Node], Iterator[str]]


_JS = (
    re.compile(rb"""import\b|require\s*\(|from\s*["']|<reference\s"""),
    re.compile(rb"\n(?:export|function|class|const|let|var|interface|type|describe)\b"),
    _javascript,
)
_SYNTAX = {
    "python": _Syntax(
        tree_sitter_python.language,
        re.compile(rb"import\b"),
        re.compile(rb"\n(?:class |def |async |@)"),
        _python,
    ),
    "javascript": _Syntax(tree_sitter_javascript.language, *_JS),
    "typescript": _Syntax(tree_sitter_typescript.language_typescript, *_JS),
    "tsx": _Syntax(tree_sitter_typescript.language_tsx, *_JS),
    "go": _Syntax(
        tree_sitter_go.language, re.compile(rb"import\b"), re.compile(rb"\n(?:func|type|var|const)\b"), _go
    ),
    "shell": _Syntax(
        tree_sitter_bash.language,
        re.compile(rb"source\s|\.[ /]|sh\b|exec\s"),
        re.compile(rb"\n\w+\(\)"),
        _shell,
    ),
}


@cache
def _grammar(language: str) -> Language:
    return Language(_SYNTAX[language].grammar())

"""What a shell line does, as far as its text shows."""

import posixpath
import re

from tree_sitter import Node

from bot.core.shell import parse_shell

_INTERPRETER = re.compile(r"(ba|z|da)?sh|source|\.|python[\d.]*|node|tsx|ts-node|ruby|perl|php|bats")
_WRAPPERS = {
    "env",
    "exec",
    "time",
    "timeout",
    "uv",
    "poetry",
    "pipenv",
    "pdm",
    "hatch",
    "run",
    "npx",
    "coverage",
}


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _words(command: Node) -> list[str]:
    parts = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    return [_text(part).strip("'\"") for part in parts]


def commands(line: str) -> list[list[str]]:
    """The words of each simple command in `line`."""
    found, pending = [], [parse_shell(line.encode(errors="replace"))]
    while pending:
        node = pending.pop()
        if node.type == "command" and (words := _words(node)):
            found.append(words)
        pending += reversed(node.named_children)
    return found


def executed(line: str) -> set[str]:
    """The words that `line` runs as a program or hands to an interpreter, as paths from the root."""
    paths, folder = set(), ""
    for words in commands(line):
        if words[0] == "cd" and len(words) > 1:
            folder = posixpath.join(folder, words[1])
            continue
        for before, word in zip(["", *words], words, strict=False):
            if _INTERPRETER.fullmatch(posixpath.basename(word)) or word in _WRAPPERS:
                continue
            if not (word.startswith("-") or word.isdigit() or "=" in word):
                path = f"{word.replace('.', '/')}.py" if before == "-m" else word
                if re.fullmatch(r"[\w./@+-]+", path):
                    paths.add(posixpath.normpath(posixpath.join(folder, path)))
                break
    return paths


def targets(line: str, *programs: str) -> set[str]:
    """The targets or scripts that `line` asks of one of `programs`; empty text for the default one."""
    asked = set()
    for program, *arguments in commands(line):
        if program in programs:
            names = [word for word in arguments if re.fullmatch(r"\w[\w:.-]*", word) and word != "run"]
            asked |= set(names or [""])
    return asked


def mentions(line: str, path: str) -> bool:
    """Whether `line` names `path`, its Python module, or a folder that holds it."""
    module = path.removesuffix(".py").replace("/", ".")
    words = {word.removeprefix("./").rstrip("/") for word in re.findall(r"[\w./@+-]+", line)}
    return any(
        word == path or path.startswith(f"{word}/") or ("." in module and f"{word}.".startswith(f"{module}."))
        for word in words
    )


def expects_failure(line: str) -> bool:
    """A check that a test catches something wants that test to fail."""
    return bool(re.search(r"(^|[;&|(]|\bif)\s*!\s|\bgrep\b[^|;&]*(?i:fail)|\$\?", line))

"""Follows shell lines through the base's package scripts, Makefile and check scripts."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from bot.core.gates import shell
from bot.core.gates.paths import sounds_like_check

Read = Callable[[str], bytes | None]
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
PACKAGE_RUNNERS = ("npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p")
MOST_LINES = 200
_RULE = re.compile(r"(?m)^([\w./ -]+?) *::?(?!=)(.*)\n((?:\t.*\n?|#.*\n|\n)*)")
_RUNNERS = re.compile(
    r"(?<![\w./-])(?:[\w./-]*/)?"
    r"(py\.?test|unittest|jest|vitest|_?mocha|go test|cargo test|node [^;&|]*--test)(?![\w./-])"
)
_ONLY_MENTIONS = re.compile(
    r"([ef]?grep|rg|test|echo|printf|cat|ls|which|command|git|jq|sed|awk|find(?!.* -exec)|(\S+ (-m )?)?pip3?|npm (ls|list)"
    r"|\S*python\S* -c|node -[ep]) "
)


@dataclass
class Reach:
    """Everything on the base that decides whether some lines pass."""

    lines: list[str] = field(default_factory=list)
    files: set[str] = field(default_factory=set)
    package_scripts: set[str] = field(default_factory=set)
    make: bool = False

    @property
    def runs_known_runner(self) -> bool:
        return any(_runs_runner(words) for line in self.lines for words in shell.commands(line))


def _runs_runner(words: list[str]) -> bool:
    """Naming one to grep or to pip, or importing it in a line of code, is not running it."""
    for index, word in enumerate(words):
        if re.fullmatch(r"(.*/)?(ba|z|da)?sh", word) and any(
            re.fullmatch(r"-[a-z]*c", each) for each in words[index:]
        ):
            return Reach(lines=words[index + 1 :]).runs_known_runner
    arguments = " ".join(word for word in words if " " not in word)
    return not _ONLY_MENTIONS.match(arguments) and bool(_RUNNERS.search(arguments))


def package_json(content: bytes | None) -> dict[str, Any]:
    try:
        package = json.loads(content or b"{}")
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


def package_scripts(content: bytes | None) -> dict[str, Any]:
    scripts = package_json(content).get("scripts")
    return scripts if isinstance(scripts, dict) else {}


def make_rules(read: Read) -> dict[str, tuple[list[str], str]]:
    """Each target's prerequisites and recipe. The default target is also under the empty name."""
    text = next(filter(None, map(read, MAKEFILES)), b"").decode(errors="replace").replace("\r\n", "\n")
    rules: dict[str, tuple[list[str], str]] = {}
    for names, needs, recipe in _RULE.findall(text + "\n"):
        for name in names.split():
            rules[name] = (needs.split(), re.sub(r"(?m)^\t[@+-]*|\$[({]\w+[)}]", "", recipe))
            if not name.startswith("."):
                rules.setdefault("", rules[name])
    return rules


def reach(lines: Iterable[str], read: Read, *, all_checks: bool) -> Reach:
    """`all_checks` is for gate commands. A criterion may instead run the very script that a task mends."""
    found = Reach()
    pending = [(line, all_checks) for line in lines]
    seen = set()
    while pending and len(found.lines) < MOST_LINES:
        line, checks = pending.pop()
        if (line, checks) in seen:
            continue
        seen.add((line, checks))
        found.lines.append(line)
        for name in shell.targets(line, *PACKAGE_RUNNERS):
            scripts = package_scripts(read("package.json"))
            if name in scripts and (checks or sounds_like_check(name)):
                names = {name, f"pre{name}", f"post{name}"}
                found.package_scripts |= names
                pending += [(str(scripts[each]), True) for each in sorted(names & scripts.keys())]
        for name in shell.targets(line, "make"):
            rules = make_rules(read)
            if name in rules and (checks or sounds_like_check(name)):
                found.make = True
                needs, recipe = rules[name]
                pending += [(recipe, True), *((f"make {need}", True) for need in needs)]
        for path in shell.executed(line):
            if _is_check(path, line, checks) and (content := read(path)) is not None:
                found.files.add(path)
                if path.endswith(".sh") or re.match(rb"#!.*sh\b", content):
                    pending.append((content.decode(errors="replace"), True))
    return found


def _is_check(path: str, line: str, checks: bool) -> bool:
    if not re.search(r"[./]", path) and f"./{path}" not in line:
        return False
    if sounds_like_check(path) or re.fullmatch(r"((ba)?sh\s+)?\S+\.sh", line.strip()):
        return True
    return checks and bool(re.fullmatch(r".*\.(ba)?sh|(scripts?|tools|hack)/.*|[^./]*", path))

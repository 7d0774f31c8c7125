"""A lesson's regex is written for `grep -P`, one line at a time. It runs on RE2, in linear time."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import re2

MAX_LENGTH = 2000
MAX_PROGRAM_SIZE = 10_000
_SET_SIZE = 32
_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+\]|\(\?#[^)]*\)|\(\?<?[=!]|.", re.S
)
_SPACES = r"\t \xa0\x{1680}\x{180e}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}"
_IN_CLASS = {r"\h": _SPACES, r"\e": r"\x1b", r"\b": r"\x08"}
_EQUIVALENTS = {
    r"\A": "^",
    r"\Z": "$",
    r"\z": "$",
    r"\K": "(?:)",  # moves the start of a match, but not whether the line has one
    r"\N": ".",
    r"\e": r"\x1b",
    r"\h": f"[{_SPACES}]",
    r"\H": f"[^{_SPACES}]",
}


class Unsupported(Exception):
    """The regex is invalid, too large, or needs backtracking."""


def _options(megabytes: int) -> Any:
    options = re2.Options()
    # With no match crossing a line's end, one pass over a file equals a search of each line.
    options.never_nl = True
    options.never_capture = True
    options.log_errors = False
    options.max_mem = megabytes * 1024**2
    return options


def _equivalent(token: str) -> str:
    if token.startswith("["):
        return re.sub(r"\\.", lambda escape: _IN_CLASS.get(escape[0], escape[0]), token)
    return _EQUIVALENTS.get(token, token)


def _translate(regex: str) -> str:
    """Only what has an exact equivalent is rewritten; RE2 refuses the rest."""
    tokens = [token for token in _TOKEN.findall(regex) if not token.startswith("(?#")]
    depths = list(accumulate(token.startswith("(") - (token == ")") for token in tokens))
    start = 0
    for end in (index for index, depth in enumerate(depths) if depth == 0):
        after = "".join(tokens[end + 1 : end + 2])
        # Looking behind at the very start, or ahead at the very end, finds the same lines as consuming.
        leading = tokens[start] == "(?<=" and start == 0 and after not in ("*", "+", "?", "{")
        if leading or (tokens[start] == "(?=" and not after):
            tokens[start] = "(?:"
        start = end + 1
    return "(?m)" + "".join(map(_equivalent, tokens))


@lru_cache(maxsize=1024)
def compile_regex(regex: str) -> Any:
    if len(regex) > MAX_LENGTH:
        raise Unsupported(f"longer than {MAX_LENGTH} characters")
    try:
        compiled = re2.compile(_translate(regex).encode(errors="replace"), _options(2))
    except re2.error as error:
        raise Unsupported(error.args[0].decode(errors="replace")) from error
    if compiled.programsize > MAX_PROGRAM_SIZE:
        raise Unsupported("pattern too large")
    return compiled


def matching_lines(regex: str, text: bytes) -> Iterator[int]:
    """The number of each line that has a match."""
    compiled = compile_regex(regex)
    position, line = 0, 1
    while position < len(text) and (match := compiled.search(text, position)):
        start = match.start()
        if start == len(text) and text.endswith(b"\n"):
            return
        line += text.count(b"\n", position, start)
        yield line
        position, line = (text.find(b"\n", start) + 1 or len(text)), line + 1


class RegexSet:
    """Tells in one pass which regexes match a text at all. For most files none does."""

    def __init__(self, regexes: Sequence[str]) -> None:
        self._sets = []
        for first in range(0, len(regexes), _SET_SIZE):
            group = re2.Set.SearchSet(_options(128))
            for regex in regexes[first : first + _SET_SIZE]:
                group.Add(compile_regex(regex).pattern)
            group.Compile()
            self._sets.append((first, group))

    def matching(self, text: bytes) -> list[int]:
        return [first + index for first, group in self._sets for index in group.Match(text) or ()]

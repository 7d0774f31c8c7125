"""JSON values that know their place in the file. No pydantic here: the research gate must start quickly."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from bot.core.errors import BadInput
from bot.core.formats.pasted import as_seen
from bot.core.formats.place import KeyPath, complaint, nearest

Word = TypeVar("Word", bound=str)
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[][{},]|[^][{},:"\s]+')
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


def _bare(word: str) -> str:
    """`blockedBy`, `Blocked by` and `blocked_by` are one word."""
    return re.sub(r"[\s_-]", "", word).lower()


def _places(text: str) -> Iterator[tuple[KeyPath, int]]:
    """The path and offset of every key and list item. Only a complaint needs them."""
    path: list[Any] = []
    at_start = False
    for token in _TOKEN.finditer(text):
        word = token[0]
        if at_start and word not in ("]", "}"):
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else json.loads(word)
            yield tuple(path), token.start()
        if word in ("[", "{"):
            path.append(-1 if word == "[" else "")
        elif word in ("]", "}"):
            path.pop()
        at_start = word in ("[", "{", ",")


def _slip(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith("```"):
        return "remove the Markdown code fence"
    if rest.startswith(("//", "/*", "#")):
        return "it allows no comments"
    if before.endswith(",") and rest.startswith(("]", "}")):
        return "remove the comma after the last item"
    return error.msg


def parse_json(text: str, name: str) -> "Value":
    text = text.removeprefix("\ufeff")
    if not text.strip():
        raise BadInput(f"{name}: the file is empty")
    repeats = False

    def to_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal repeats
        members = dict(pairs)
        repeats = repeats or len(members) < len(pairs)
        return members

    try:
        # A number with a point stays as written: the ids 1.1 and 1.10 differ.
        data = json.loads(text, object_pairs_hook=to_dict, parse_float=str)
    except json.JSONDecodeError as error:
        raise BadInput(complaint(name, error.lineno, (), f"not valid JSON: {_slip(error)}")) from error
    except (RecursionError, ValueError) as error:
        raise BadInput(f"{name}: nested too deeply, or holds a number of thousands of digits") from error
    if repeats:
        seen = set()
        for path, offset in _places(text):
            if path in seen:
                raise BadInput(complaint(name, text.count("\n", 0, offset) + 1, path, "is set twice"))
            seen.add(path)
    return Value(data, (), text, name)


class Value(NamedTuple):
    """`data` is None where the key is absent or null."""

    data: Any
    path: KeyPath
    source: str
    name: str

    def bad(self, cause: str) -> BadInput:
        offsets = (at for path, at in _places(self.source) if path == self.path[: len(path)])
        line = self.source.count("\n", 0, max(offsets, default=0)) + 1
        return BadInput(complaint(self.name, line, self.path, cause))

    def _child(self, key: str | int, data: Any) -> "Value":
        return Value(data, (*self.path, key), self.source, self.name)

    def members(self, *keys: str) -> dict[str, "Value"]:
        """An object's values for `keys`, each given as `name` or `name|other name`.

        Other keys are ignored, unless they look like a slip for one that is absent.
        """
        if not isinstance(self.data, dict | None):
            raise self.bad("expected an object in { }")
        known = {_bare(alias): key.partition("|")[0] for key in keys for alias in key.split("|")}
        found: dict[str, Value] = {}
        for written, data in (self.data or {}).items():
            if (key := known.get(_bare(written))) and data is not None:
                if key in found:
                    raise self._child(written, data).bad(f"says the same as {found[key].path[-1]}; keep one")
                found[key] = self._child(written, data)
        absent = [alias for alias, key in known.items() if key not in found]
        for written in self.data or {}:
            if _bare(written) not in known and (meant := nearest(_bare(written), absent, 0.85)):
                raise self._child(written, None).bad(f"unknown key; did you mean {known[meant]}?")
        return {key: self._child(key, None) for key in known.values()} | found

    def items(self) -> list["Value"]:
        """A lone value counts as a list of one."""
        if isinstance(self.data, list):
            return [self._child(i, item) for i, item in enumerate(self.data)]
        return [] if self.data is None else [self]

    def verbatim(self) -> str:
        if isinstance(self.data, bool | float | list | dict):
            raise self.bad("expected text in quotes")
        text = "" if self.data is None else str(self.data)
        if _HALF_CHARACTER.search(text):
            raise self.bad("holds half of a \\u surrogate pair")
        return text

    def text(self) -> str:
        return as_seen(self.verbatim()).strip()

    def required_text(self) -> str:
        if not self.text():
            raise self.bad("is missing or empty")
        return self.text()

    def texts(self) -> list[str]:
        if gap := next((item for item in self.items() if item.data is None), None):
            raise gap.bad("is null")
        return [text for item in self.items() if (text := item.text())]

    def flag(self, default: bool = False) -> bool:
        if self.data is None:
            return default
        if (word := str(self.data).strip().lower()) not in _FLAGS:
            raise self.bad("expected true or false")
        return _FLAGS[word]

    def number(self) -> int:
        if not (match := re.fullmatch(r"(-?[0-9]{1,15})(\.0+)?", self.text() or "0")):
            raise self.bad("expected a whole number")
        return int(match[1])

    def choice(self, words: Sequence[Word], default: Word | None = None) -> Word:
        if default and not self.text():
            return default
        for word in words:
            if _bare(word) == _bare(self.text()):
                return word
        raise self.bad(f"expected one of {', '.join(words)}")

"""Reads the toolkit's lessons, the older ones with no `pattern`, and `# Lesson:` pages."""

import re
from collections.abc import Mapping
from typing import Any

import yaml
from pydantic import ValidationError

from bot.core.errors import BadInput
from bot.core.lessons.model import Lesson, Library
from bot.core.lessons.names import number_in, stem

MAX_BYTES = 256 * 1024
MAX_NESTING = 20
_OTHER_PAGES = {"template", "summary", "readme", "index"}
_PLAIN_KEYS = ("id", "title", "category", "fix", "positive_alternative", "origin", "enabled")
_OPENING = re.compile(r"\s*---[ \t]*$", re.M)
_CLOSING = re.compile(r"^---[ \t]*$", re.M)
_HEADING = re.compile(r"\s*#[ \t]+lesson:(.*)", re.I)
_ADVICE = re.compile(r"^## +(?:recommendation|key takeaway|lesson)\b.*\n\s*((?:[^#\n].*\n?)*)", re.I | re.M)


class _Loader(yaml.CBaseLoader):
    """Keeps every value as it is written, so that `0036` is not octal and `no` is not false."""

    def construct_scalar(self, node: Any) -> Any:
        return None if not node.style and node.value in ("", "~", "null") else node.value


def read_library(files: Mapping[str, bytes]) -> Library:
    library = Library([], [], sorted(files))
    for path in library.paths:
        try:
            if lesson := read_lesson(path, files[path]):
                library.lessons.append(lesson)
        except BadInput as error:
            library.problems.append(str(error))
    return library


def read_lesson(path: str, content: bytes) -> Lesson | None:
    """None for a page that is no lesson."""
    if stem(path).lower() in _OTHER_PAGES:
        return None
    text = _decode(path, content)
    number = number_in(path)
    if opening := _OPENING.match(text):
        closing = _CLOSING.search(text, opening.end())
        if not closing:
            raise BadInput(f"{path}:1: the front matter has no closing `---` line")
        # The lines above stay as blank ones, so that YAML's line numbers are the file's.
        front = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
        keys, body = _front_matter(path, front), text[closing.end() :]
        if not number and not keys.keys() & {"severity", "pattern", "fix", "lesson_type"}:
            return None
    elif heading := _HEADING.match(text):
        front, keys, body = "", {"title": heading[1]}, text[heading.end() :]
    elif number:
        raise BadInput(f"{path}:1: a lesson opens with `---` and front matter, or with `# Lesson: Title`")
    else:
        return None
    return _lesson(path, front, {"id": number or stem(path), **keys}, body.strip())


def _decode(path: str, content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise BadInput(f"{path}: larger than the limit of {MAX_BYTES // 1024} KB")
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}:{line}: not UTF-8 text; save it as UTF-8") from error


def _front_matter(path: str, front: str) -> dict[str, Any]:
    try:
        _refuse_deep_nesting(path, front)
        keys = yaml.load(front, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; in double quotes, write each backslash twice" if "escape" in str(error.problem) else ""
        raise BadInput(f"{path}:{line}: not valid YAML: {error.problem}{hint}") from error
    except yaml.reader.ReaderError as error:
        line = front.encode().count(b"\n", 0, error.position) + 1
        raise BadInput(f"{path}:{line}: not valid YAML: {error.reason}") from error
    if not isinstance(keys, dict):
        raise BadInput(f"{path}:1: the front matter must be `key: value` lines")
    return _given(keys)


def _refuse_deep_nesting(path: str, front: str) -> None:
    """The loader recurses in C, where too deep a document would end the process."""
    depth = 0
    for event in yaml.parse(front, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise BadInput(f"{path}:{line}: nested deeper than the limit of {MAX_NESTING}")


def _given(keys: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key).lower(): value for key, value in keys.items() if value is not None}


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _names(value: Any) -> Any:
    items = value.split(",") if isinstance(value, str) else value
    return [name for name in map(_lower, items) if name] if isinstance(items, list) else items


def _lesson(path: str, front: str, keys: dict[str, Any], body: str) -> Lesson:
    def invalid(key: str, cause: str) -> BadInput:
        found = re.search(rf"^[ \t]*{key}:", front, re.I | re.M)
        line = front.count("\n", 0, found.start()) + 1 if found else 1
        return BadInput(f"{path}:{line}: `{key}`: {cause}")

    def section(key: str, expected: str) -> dict[str, Any]:
        if not isinstance(value := keys.get(key, {}), dict):
            raise invalid(key, f"should have {expected} indented below it")
        return _given(value)

    pattern, example = section("pattern", "`type` and `regex`"), section("example", "`bad` and `good`")
    kind = _lower(pattern.get("type"))
    if kind not in (None, "syntactic", "semantic"):
        raise invalid("type", "should be syntactic or semantic")
    if kind == "syntactic" and not pattern.get("regex"):
        raise invalid("pattern", "a syntactic lesson needs a `regex`")
    severity = _lower(keys.get("severity"))
    fields = {key: keys.get(key) for key in _PLAIN_KEYS} | {
        "path": path,
        "severity": "should-fix" if severity == "warning" else severity,
        "languages": _names(keys.get("languages", keys.get("applies_to"))) or None,
        "scope": _names(keys.get("scope")) or None,
        "regex": None if kind == "semantic" else pattern.get("regex"),
        "description": pattern.get("description"),
        "bad": example.get("bad"),
        "good": example.get("good"),
        "body": body,
    }
    if fields["fix"] is None and (advice := _ADVICE.search(body)):
        fields["fix"] = advice[1]
    try:
        return Lesson.model_validate(_given(fields))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        cause = "should not be empty" if first["type"] == "string_pattern_mismatch" else first["msg"]
        raise invalid(str(first["loc"][0]), cause) from None

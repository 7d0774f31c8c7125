"""Reads `.github/mab.yml`."""

from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bot.core.config import Arm, Budget, Config, LessonOptions, Section
from bot.core.errors import BadInput
from bot.core.formats.pasted import as_seen
from bot.core.formats.place import KeyPath, complaint, nearest

MAX_CHARACTERS = 128 * 1024
MAX_VALUES = 10_000
MAX_DEPTH = 20
MAX_COMPLAINTS = 10
_SECTIONS: dict[str, type[Section]] = {"": Config, "budget": Budget, "arms": Arm, "lessons": LessonOptions}


def read_config(text: str, name: str, defaults_text: str | None = None) -> Config:
    """The repository's file overrides its organisation's defaults key by key; a list is one value."""
    settings: dict[str, Any] = {}
    if defaults_text is not None:
        defaults = _Document(defaults_text, f"the organisation's {name}")
        defaults.validate(defaults.settings)
        settings = defaults.settings
    own = _Document(text, name)
    for key, value in own.settings.items():
        both_sections = isinstance(value, dict) and isinstance(settings.get(key), dict)
        settings[key] = settings[key] | value if both_sections else value
    return own.validate(settings)


class _Document:
    """Every scalar stays text until its field gives it a type, so `010`, `no` and `1:30` hold no surprise."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.lines: dict[KeyPath, int] = {}
        self.values_read = 0
        if len(text) > MAX_CHARACTERS:
            raise BadInput(f"{name}: larger than the limit of {MAX_CHARACTERS // 1024} KB")
        text = as_seen(text)
        try:
            self._refuse_tags_and_depth(text)
            root = yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cause = ", ".join(filter(None, [error.context, error.problem]))
            raise self._bad(line, (), f"not valid YAML: {cause}") from error
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise self._bad(line, (), "not valid YAML: it holds a control character") from error
        settings = self._value(root, ()) if root else None
        if not isinstance(settings, dict | None):
            raise self._bad(self.lines[()], (), "expected lines of the form `key: value`")
        self.settings: dict[str, Any] = settings or {}

    def _bad(self, line: int, path: KeyPath, cause: str) -> BadInput:
        return BadInput(complaint(self.name, line, path, cause))

    def _refuse_tags_and_depth(self, text: str) -> None:
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            line = event.start_mark.line + 1 if event.start_mark else 1
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise self._bad(line, (), f"nested deeper than the limit of {MAX_DEPTH}")
            # YAML would read `! grep x` as `grep x`, which turns a check into its opposite.
            if getattr(event, "tag", None):
                raise self._bad(line, (), "YAML reads a leading ! as a tag; put the value in quotes")

    def _value(self, node: yaml.Node, path: KeyPath, depth: int = 0) -> Any:
        line = self.lines.setdefault(path, node.start_mark.line + 1)
        self.values_read += 1
        if self.values_read > MAX_VALUES or depth > MAX_DEPTH:
            raise self._bad(line, path[:1], f"expands past {MAX_VALUES:,} values or {MAX_DEPTH} levels")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*path, i), depth + 1) for i, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path, depth + 1)
        return None if node.tag.endswith(":null") else node.value

    def _mapping(self, node: yaml.MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            line = key_node.start_mark.line + 1
            if not isinstance(key_node, yaml.ScalarNode):
                raise self._bad(line, path, "a key must be a plain word")
            key = key_node.value.strip().lower().replace("-", "_")
            if key == "<<":
                source = self._value(value_node, path, depth)
                if not isinstance(source, dict):
                    raise self._bad(line, path, "<< takes one mapping")
                merged |= source
                continue
            if key in own:
                raise self._bad(line, (*path, key), f"already set on line {self.lines[*path, key]}")
            self.lines[*path, key] = line
            own[key] = self._value(value_node, (*path, key), depth)
        # A key with no value says nothing, as when all the lines under it are commented out.
        return {key: value for key, value in (merged | own).items() if value is not None}

    def validate(self, settings: dict[str, Any]) -> Config:
        try:
            return Config.model_validate(settings)
        except ValidationError as error:
            complaints = [self._explain(detail) for detail in error.errors()[:MAX_COMPLAINTS]]
            raise BadInput("\n".join(complaints)) from error

    def _explain(self, error: ErrorDetails) -> str:
        path = error["loc"]
        line = next((self.lines[path[:n]] for n in range(len(path), 0, -1) if path[:n] in self.lines), 1)
        return complaint(self.name, line, path, _cause(error))


def _cause(error: ErrorDetails) -> str:
    given = error["input"]
    match error["type"]:
        case "extra_forbidden":
            return _unknown_key(error["loc"])
        case "missing":
            return "is missing"
        case "value_error":
            return str(error["ctx"]["error"])
        case "model_type":
            return "expected keys with values under it"
        case "too_short":
            return "is empty; leave the key out for the default"
        case "string_pattern_mismatch":
            return "use up to 40 of a-z, A-Z, 0-9, `.`, `_` and `-`, starting with a letter or digit"
        case "string_type" if isinstance(given, dict):
            return "YAML reads `: ` as the end of a key; put the value in quotes"
    expected = error["msg"].removeprefix("Input ").partition(", unable")[0]
    return f"{expected}, not {given[:60]!r}" if isinstance(given, str) else expected


def _unknown_key(path: KeyPath) -> str:
    key = str(path[-1])
    known = _SECTIONS[str(path[0]) if len(path) > 1 else ""].model_fields
    for section, model in _SECTIONS.items():
        if key in model.model_fields:
            return f"unknown key here; it belongs {f'under {section}' if section else 'at the top level'}"
    if suggestion := nearest(key, known, 0.6):
        return f"unknown key; did you mean {suggestion}?"
    return f"unknown key; the keys here are {', '.join(known)}"

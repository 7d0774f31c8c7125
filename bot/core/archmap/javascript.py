"""Finds the file behind a JavaScript or TypeScript import."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from bot.core.archmap.model import folder_of, joined, upwards

_TYPED = (".ts", ".tsx", ".d.ts", ".mts", ".cts")
_UNTYPED = (".js", ".jsx", ".mjs", ".cjs")
# TypeScript sources import each other under the names that they will have once compiled.
_COMPILED_FROM = {
    "js": (".ts", ".tsx", ".d.ts"),
    "jsx": (".tsx",),
    "mjs": (".mts", ".d.mts"),
    "cjs": (".cts", ".d.cts"),
}
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")
_BUILT = re.compile(r"^(\./)?(dist|build|lib|out)/((esm|cjs|es|types|src)/)?")


class _Aliases(NamedTuple):
    """A tsconfig's `baseUrl` and `paths`, with the folder of the file that set `paths`."""

    base: str | None = None
    paths: Mapping[str, Any] | None = None
    home: str = ""

    def under(self, other: "_Aliases") -> "_Aliases":
        with_paths = self if other.paths is None else other
        return with_paths._replace(base=self.base if other.base is None else other.base)


class JavaScriptImports:
    def __init__(self, files: Collection[str], manifests: Mapping[str, bytes]) -> None:
        self.files = files
        self.json = {path: _load(text) for path, text in manifests.items() if path.endswith(".json")}
        # Of two packages with one name, the one nearer the top is the real one.
        self.packages = {
            str(self.json[path]["name"]): folder_of(path)
            for path in sorted(self.json, key=lambda path: (-path.count("/"), path))
            if path.rpartition("/")[2] == "package.json" and "name" in self.json[path]
        }
        self.aliases: dict[str, _Aliases] = {}
        self.in_folder = cache(self._in_folder)

    def resolve(self, path: str, name: str) -> list[str]:
        found = self.in_folder(folder_of(path), name.partition("?")[0], path.endswith(_TYPED))
        return [found] if found else []

    def _in_folder(self, folder: str, name: str, typed: bool) -> str | None:
        only_folder = name.rpartition("/")[2] in ("", ".", "..")
        for target in self._targets(folder, name):
            file = None if only_folder else self._file(target, typed)
            if found := file or self._folder(target, typed):
                return found
        return None

    def _targets(self, folder: str, name: str) -> Iterator[str]:
        if name.partition("/")[0] in (".", ".."):
            yield joined(folder, name)
            return
        for aliases in self._aliases_for(folder):
            base = aliases.home if aliases.base is None else aliases.base
            yield from (joined(base, target) for target in _mapped(aliases.paths, name))
            if aliases.base is not None:
                yield joined(base, name)
        if name.startswith("#") and (manifest := self._nearest(folder, "package.json")):
            yield from _with_sources(folder_of(manifest), _mapped(self.json[manifest].get("imports"), name))
        package, subpath = _split_package(name)
        if (home := self.packages.get(package)) is not None:
            exports = self.json[joined(home, "package.json")].get("exports")
            if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
                exports = {".": exports}
            yield from _with_sources(home, _mapped(exports, f".{subpath}"))
            yield from (joined(home, f".{subpath}"), joined(home, f"src{subpath}"))

    def _file(self, target: str, typed: bool) -> str | None:
        stem, _, suffix = target.rpartition(".")
        sources = [stem + ending for ending in _COMPILED_FROM.get(suffix, ())]
        if typed:
            options = [*sources, target, *(target + ending for ending in _TYPED + _UNTYPED)]
        else:
            options = [target, *(target + ending for ending in _UNTYPED + _TYPED), *sources]
        return next((option for option in options if option in self.files), None)

    def _folder(self, target: str, typed: bool) -> str | None:
        manifest = self.json.get(joined(target, "package.json"), {})
        entries = _strings([manifest.get(key) for key in ("source", "main", "module", "types")])
        for entry in [*_with_sources(target, entries), target]:
            file = None if entry == target else self._file(entry, typed)
            if found := file or self._file(joined(entry, "index"), typed):
                return found
        return None

    def _nearest(self, folder: str, *names: str) -> str | None:
        options = (joined(above, name) for above in upwards(folder) for name in names)
        return next((path for path in options if path in self.json), None)

    def _aliases_for(self, folder: str) -> Iterator[_Aliases]:
        """Those of the nearest tsconfig, then of the files beside it that it refers to."""
        if config := self._nearest(folder, "tsconfig.json", "jsconfig.json", "tsconfig.base.json"):
            yield self._read_aliases(config)
            for reference in _strings(self.json[config].get("references")):
                if (path := joined(folder_of(config), reference)) in self.json:
                    yield self._read_aliases(path)

    def _read_aliases(self, config: str, depth: int = 0) -> _Aliases:
        if config in self.aliases or depth > 50:
            return self.aliases.get(config, _Aliases())
        aliases = self.aliases[config] = _Aliases()  # Ends a cycle of `extends`.
        folder = folder_of(config)
        for name in _strings(self.json[config].get("extends")):
            package, subpath = _split_package(name)
            home = self.packages.get(package)
            target = joined(folder, name) if home is None else joined(home, f".{subpath}")
            options = (target, f"{target}.json", joined(target, "tsconfig.json"))
            if parent := next((path for path in options if path in self.json), None):
                aliases = aliases.under(self._read_aliases(parent, depth + 1))
        if isinstance(own := self.json[config].get("compilerOptions"), dict):
            base = joined(folder, own["baseUrl"]) if isinstance(own.get("baseUrl"), str) else None
            aliases = aliases.under(_Aliases(base, own.get("paths"), folder))
        self.aliases[config] = aliases
        return aliases


def _load(source: bytes) -> dict[str, Any]:
    """A tsconfig may have comments and trailing commas. A broken one counts as empty."""
    text = _LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", source.decode("utf-8-sig", "replace")))
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def _split_package(name: str) -> tuple[str, str]:
    package = "/".join(name.split("/")[: 2 if name.startswith("@") else 1])
    return package, name[len(package) :]


def _strings(value: Any, depth: int = 6) -> list[str]:
    """Every path in a value, under whatever conditions it is listed."""
    if isinstance(value, dict | list) and depth:
        parts = value.values() if isinstance(value, dict) else value
        return [text for part in parts for text in _strings(part, depth - 1)]
    return [value] if isinstance(value, str) else []


def _mapped(patterns: Any, name: str) -> list[str]:
    """Looks `name` up in `paths`, `exports` or `imports`: an exact key, or the longest start before a `*`."""
    if not isinstance(patterns, dict):
        return []
    if name in patterns:
        return _strings(patterns[name])
    for pattern in sorted(patterns, key=lambda pattern: -pattern.find("*")):
        start, star, end = pattern.partition("*")
        if star and name.startswith(start) and name[len(start) :].endswith(end):
            middle = name[len(start) :].removesuffix(end)
            return [target.replace("*", middle) for target in _strings(patterns[pattern])]
    return []


def _with_sources(home: str, entries: list[str]) -> list[str]:
    """A package names its built files, which are seldom committed; their sources come next."""
    sources = [re.sub(r"(\.d)?\.[cm]?[jt]s$", "", _BUILT.sub("src/", entry)) for entry in entries]
    return [joined(home, entry) for entry in [*entries, *sources]]

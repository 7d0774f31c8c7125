"""Files that hold both the product and the way it is tested. Only the second part is put back."""

import json
import re
import tomllib
from collections.abc import Collection
from typing import Any

from bot.core.gates.scripts import package_json, package_scripts

_TEST_TOOLS = {"pytest", "tox", "coverage", "jest", "mocha", "ava", "vitest", "tap", "nyc", "c8"}
_LIFECYCLE = re.compile(
    r"(pre|post)?(install|uninstall|prepare|pack|publish|version)|prepublishOnly|dependencies"
)
_INLINE_TESTS = re.compile(
    r"(?ms)^#\[(?:test|cfg\((?:all\((?:[^\n(]*, *)?)?test\b[^\n]*?\))\]\s*+(?:(?:#\[|//)[^\n]*+\s*+)*+"
    r"(?:pub(?:\(\w+\))? )?(?:mod|fn) [^\n;]*\{[ \t\r]*+(?:/[/*][^\n]*+)?$.*?^\}"
)


def is_mixed(path: str) -> bool:
    return path.rpartition("/")[2] in ("package.json", "pyproject.toml", "setup.cfg") or path.endswith(".rs")


def has_inline_tests(path: str, content: bytes) -> bool:
    return path.endswith(".rs") and bool(_INLINE_TESTS.search(content.decode(errors="replace")))


def with_base_testing(
    path: str, base: bytes, edited: bytes, linters: Collection[str], scripts: Collection[str]
) -> bytes:
    """`edited` with the base's inline tests, settings of test tools and `linters`, and package `scripts`."""
    tools = _TEST_TOOLS | set(linters)
    if path.endswith("package.json"):
        return _package(base, edited, tools | {f"{tool}Config" for tool in linters}, scripts)
    before, after = (content.decode(errors="surrogateescape") for content in (base, edited))
    if path.endswith(".rs"):
        merged = _rust(before, after)
    elif path.endswith(".toml"):
        merged = _pyproject(before, after, tools)
    else:
        merged = _sections(before, after, rf"\s*(tool:)?({'|'.join(tools)}|testenv)\b")
    return merged.encode(errors="surrogateescape")


def _package(base: bytes, edited: bytes, keys: set[str], scripts: Collection[str]) -> bytes:
    before, after = package_json(base), package_json(edited)
    merged = _restore(before, after, keys)
    if scripts:
        merged["scripts"] = _restore(package_scripts(base), package_scripts(edited), scripts)
        if not merged["scripts"] and "scripts" not in after:
            del merged["scripts"]
    return edited if merged == after else json.dumps(merged, indent=2).encode()


def _restore(before: dict[str, Any], after: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    kept = {key: value for key, value in after.items() if key not in keys}
    return kept | {key: value for key, value in before.items() if key in keys}


def _rust(before: str, after: str) -> str:
    tests = _INLINE_TESTS.findall(before)
    if not tests or tests == _INLINE_TESTS.findall(after):
        return after
    return "\n".join([_INLINE_TESTS.sub("", after), *tests, ""])


def _sections(before: str, after: str, header: str) -> str:
    def split(text: str, wanted: bool) -> list[str]:
        sections = re.split(r"(?m)^(?=\[)", text)
        return [each.rstrip() for each in sections if bool(re.match(rf"\[+{header}", each)) == wanted]

    if split(before, True) == split(after, True):
        return after
    return "\n\n".join([*split(after, False), *split(before, True)]) + "\n"


def _toml(text: str, *keys: str) -> Any:
    try:
        value: Any = tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _pyproject(before: str, after: str, tools: set[str]) -> str:
    def testing(text: str) -> list[Any]:
        tables = _toml(text, "tool")
        chosen = {tool: tables[tool] for tool in tools if tool in tables} if isinstance(tables, dict) else {}
        return [chosen, _toml(text, "project", "entry-points", "pytest11")]

    if _toml(after) is None or testing(before) == testing(after):
        return after
    merged = _sections(before, after, rf"\s*(tool\.({'|'.join(tools)})\b|project\.entry-points\.\W?pytest11)")
    # TOML has other spellings of the same tables; then only the base's whole file is safe.
    return merged if _toml(merged) is not None and testing(merged) == testing(before) else before


def changes_install(path: str, base: bytes, edited: bytes) -> bool:
    """Whether the edit changes what runs when the package is installed."""

    def hooks(content: bytes) -> object:
        if path.endswith("package.json"):
            return {
                name: line for name, line in package_scripts(content).items() if _LIFECYCLE.fullmatch(name)
            }
        text = content.decode(errors="replace") if path.endswith("pyproject.toml") else ""
        places = ("build-system", "tool.hatch.build.hooks", "tool.setuptools.cmdclass", "tool.poetry.build")
        return [_toml(text, *place.split(".")) for place in places]

    return hooks(base) != hooks(edited)

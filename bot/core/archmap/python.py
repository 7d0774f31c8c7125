"""Finds the file behind a Python import."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection
from functools import cache

from bot.core.archmap.model import folder_of, joined, upwards

_SOURCE_FOLDERS = ("src", "lib")
_NOT_INSTALLED = re.compile(r"(^|/)_?(tests?|testing|testdata|fixtures?|examples?|docs?|vendor(ed)?)(/|$)")


class PythonImports:
    def __init__(self, files: Collection[str], top_name: str) -> None:
        """`top_name` is the top folder's own name, which matters when it is a package itself."""
        self.modules: dict[str, str] = {}
        self.packages: set[str] = set()
        # Later entries win: a package hides a module, which hides a stub.
        for ending in (".pyi", ".py", "/__init__.pyi", "/__init__.py"):
            found = {f"/{path}"[: -len(ending)][1:]: path for path in files if f"/{path}".endswith(ending)}
            self.modules |= found
            if "/" in ending:
                self.packages.update(found)
        self.top_name = top_name if "" in self.packages else None
        self.installed = self._installed_names()
        self.roots = cache(self._roots)
        self.absolute = cache(self._absolute)

    def resolve(self, path: str, name: str) -> list[str]:
        folder = folder_of(path)
        dots = len(name) - len(name.lstrip("."))
        if dots:
            found = self._find(joined(folder, "../" * (dots - 1) or "."), name[dots:].split("."), least=0)
        else:
            found = self.absolute(self.roots(folder), name)
        return [found] if found else []

    def _find(self, root: str, parts: list[str], least: int = 1) -> str | None:
        """The last part is either a module, or a name in the module before it."""
        prefix = [root] if root else []
        whole = self.modules.get("/".join(prefix + parts))
        return whole or (self.modules.get("/".join(prefix + parts[:-1])) if len(parts) > least else None)

    def _absolute(self, roots: tuple[str, ...], name: str) -> str | None:
        parts = name.split(".")
        if parts[0] == self.top_name and (found := self._find("", parts[1:], least=0)):
            return found
        if parts[0] == "__main__":
            return None
        if parts[0] in sys.stdlib_module_names:
            roots = tuple(root for root in roots if root in ("", "src") and root not in self.packages)
        elif len(elsewhere := self.installed.get(parts[0], [])) == 1:
            roots = (*roots, *elsewhere)
        return next((found for root in roots if (found := self._find(root, parts))), None)

    def _roots(self, folder: str) -> tuple[str, ...]:
        """The folders that may be on the module path of a file here, likeliest first."""
        above = list(upwards(folder))
        outermost = max((i for i, name in enumerate(above) if name and name in self.packages), default=-1)
        outside = above[outermost + 1 :]
        sources = [joined(root, name) for root in outside for name in _SOURCE_FOLDERS]
        # A folder of scripts, or a project, that lies within a package.
        inside = [name for name in above[: outermost + 1] if name not in self.packages]
        # Packages import siblings by full name, but tests and scripts beside a stray __init__.py do not.
        stray = [name for name in above[: outermost + 1] if name.rpartition("/")[2] in ("src", "tests")]
        usual = [root for root in [*outside, *sources, *inside] if root not in self.packages or not root]
        return tuple(dict.fromkeys([*usual, *stray]))

    def _installed_names(self) -> dict[str, list[str]]:
        """Top-level names anywhere in the repository, such as those of a monorepo's other projects."""
        roots = defaultdict(set)
        for module in self.modules:
            root, _, name = module.rpartition("/")
            if module in self.packages and self.packages.isdisjoint(filter(None, upwards(root))):
                roots[name].add(root)
            if in_source := re.match(r"((?:.*/)?src)/([^/]+)", module):
                roots[in_source[2]].add(in_source[1])
        return {name: [r for r in found if not _NOT_INSTALLED.search(r)] for name, found in roots.items()}

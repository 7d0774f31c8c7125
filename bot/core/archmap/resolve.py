"""Turns every file's scan into the map."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from bot.core.archmap.javascript import JavaScriptImports
from bot.core.archmap.model import ArchMap, folder_of, joined, upwards
from bot.core.archmap.python import PythonImports
from bot.core.archmap.scan import UNKNOWN, Scan

_MANIFEST = re.compile(r"go\.mod|package\.json|([jt]sconfig.*|base)\.json")


def is_manifest(path: str) -> bool:
    """Whether the file's content decides where names lead."""
    return _MANIFEST.fullmatch(path.rpartition("/")[2]) is not None


def resolve(scans: Mapping[str, Scan], manifests: Mapping[str, bytes], top_name: str = "") -> ArchMap:
    files = {path: found for path, found in sorted(scans.items()) if found.language != UNKNOWN}
    javascript = JavaScriptImports(files, manifests).resolve
    resolvers: dict[str, Callable[[str, str], list[str]]] = {
        "python": PythonImports(files, top_name).resolve,
        "go": _GoImports(files, manifests).resolve,
        "shell": _ShellImports(files).resolve,
        **dict.fromkeys(("javascript", "typescript", "tsx"), javascript),
    }
    return ArchMap(
        {
            path: sorted({target for name in names for target in resolvers[language](path, name)} - {path})
            for path, (language, names) in files.items()
        }
    )


class _GoImports:
    """Go imports a package, so an import leads to each of its files but the tests."""

    def __init__(self, files: Collection[str], manifests: Mapping[str, bytes]) -> None:
        self.packages = defaultdict(list)
        for path in files:
            if path.endswith(".go") and not path.endswith("_test.go"):
                self.packages[folder_of(path)].append(path)
        self.modules = defaultdict(list)
        for path, text in manifests.items():
            declared = re.search(rb'(?m)^[ \t]*module[ \t]+"?([^\s"]+)', text)
            if declared and path.endswith("go.mod"):
                self.modules[declared[1].decode(errors="replace")].append(folder_of(path))

    def resolve(self, path: str, name: str) -> list[str]:
        for module in upwards(name):
            if module in self.modules:
                home = _nearest(path, self.modules[module])
                return self.packages.get(joined(home, f".{name[len(module) :]}"), [])
        return []


class _ShellImports:
    def __init__(self, files: Collection[str]) -> None:
        self.files = files
        self.by_name = defaultdict(list)
        for path in files:
            self.by_name[path.rpartition("/")[2]].append(path)

    def resolve(self, path: str, name: str) -> list[str]:
        """From the script's folder or one above it. After a variable, any one file that ends so will do."""
        ending = name.removeprefix("*/")
        for folder in upwards(folder_of(path)):
            if (target := joined(folder, ending)) in self.files:
                return [target]
        if ending == name:
            return []
        ending = "/" + posixpath.normpath(ending).rpartition("../")[2]
        matches = [file for file in self.by_name.get(ending.rpartition("/")[2], []) if file.endswith(ending)]
        return matches if len(matches) == 1 else []


def _nearest(path: str, folders: list[str]) -> str:
    return next((folder for folder in upwards(folder_of(path)) if folder in folders), min(folders))

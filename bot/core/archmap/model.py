import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple


class Module(NamedTuple):
    """A folder of source files. The top one is named `.`."""

    name: str
    files: list[str]
    depends_on: list[str]


class ArchMap(NamedTuple):
    imports: dict[str, list[str]]
    """Every source file, in order, with the repository's files that it imports."""

    def modules(self) -> list[Module]:
        home = {path: folder_of(path) or "." for path in self.imports}
        members = defaultdict(list)
        for path, name in home.items():
            members[name].append(path)
        return [
            Module(
                name, files, sorted({home[used] for path in files for used in self.imports[path]} - {name})
            )
            for name, files in sorted(members.items())
        ]


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def upwards(folder: str) -> Iterator[str]:
    """`folder` and each one above it, ending with the top, which is empty text."""
    while folder:
        yield folder
        folder = folder_of(folder)
    yield ""


def joined(folder: str, path: str) -> str:
    """A path that leaves the repository keeps its leading `..` or `/`, and so matches no file."""
    whole = posixpath.normpath(posixpath.join(folder, path))
    return "" if whole == "." else whole

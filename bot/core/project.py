"""What a repository is written in, and how it is set up and tested, from its files alone."""

import configparser
import json
import re
import shlex
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from bot.core.base import Frozen

_LANGUAGES = {
    "py": "python",
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), "javascript"),
    **dict.fromkeys(("ts", "tsx", "mts", "cts"), "typescript"),
    "go": "go",
    "rs": "rust",
    **dict.fromkeys(("c", "cc", "cpp"), "c"),
    "sh": "shell",
}
# A language with fewer files than this share of the main one's is a side show, such as a site's scripts.
_MINOR = 0.1
_MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm|yarn|Cargo|Pipfile|Gemfile)\.lock|Pipfile|Gemfile"
    r"|(uv|poetry|Cargo)\.toml|[^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements/.+\.(txt|in)"
    r"|package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.npmrc|\.yarnrc(\.yml)?"
    r"|go\.(mod|sum|work)|rust-toolchain(\.toml)?|\.python-version)$"
)
# After such a command, tests would meet a copy of the base's code in place of the candidate's.
_COPIES_SOURCE = re.compile(
    r"""pip3? install\b[^\n;&|]*?(?<! -e)(?<! --editable) ["']?\./?(?![\w./-])"""
    r"|setup\.py (install|build)|\b(npm run|(pnpm|yarn)( run)?) build\b"
)
_NOT_THE_PROJECT = re.compile(r"\..*|docs?|examples?|samples?|website|bench(marks?)?|tests?|vendor|scripts")
_PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")
_FOR_TESTS = r"tests?|testing|unit-?tests?"
_FOR_DEVELOPMENT = r"dev|devel|develop|development"
_VERSION_FROM_TAGS = re.compile(r"setuptools[-_]scm|hatch-vcs|versioningit|dynamic-versioning|\"scm\"")
_RELEASE_HEADING = re.compile(r"^(?:#+ +)?(?:[\w-]+ )?\[?v?(\d+\.\d+(?:\.\d+)?)\b", re.MULTILINE)


class Project(Frozen):
    languages: list[str]
    setup: list[str]
    gate: list[str]


class _Commands(NamedTuple):
    setup: list[str]
    gate: list[str]


class _Folder(NamedTuple):
    """One folder of the repository. A manifest that does not parse reads as empty: its own tool says why."""

    prefix: str
    paths: frozenset[str]
    read: Callable[[str], bytes | None]

    def has(self, *names: str) -> bool:
        return any(name in self.paths for name in names)

    def text(self, name: str) -> str:
        content = self.read(self.prefix + name) if name in self.paths else None
        return (content or b"").decode("utf-8-sig", errors="replace")

    def parsed(self, name: str, parse: Callable[[str], object]) -> dict[str, Any]:
        try:
            return _table(parse(self.text(name)))
        except (ValueError, RecursionError, configparser.Error):
            return {}


def _table(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = _table(value).get(key)
    return value if isinstance(value, dict) else {}


def _ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    parser.read_string(text)
    return {name: dict(section) for name, section in parser.items()}


def _for_tests(names: Iterable[str], shape: str = "{}") -> list[str]:
    """The extras, groups or files that are meant for tests, or else those meant for development."""
    names = sorted(names)
    tests, development = (
        [name for name in names if re.fullmatch(shape.format(f"({words})"), name, re.IGNORECASE)]
        for words in (_FOR_TESTS, _FOR_DEVELOPMENT)
    )
    return tests or development


def _tox_requirements(folder: _Folder) -> list[str]:
    lines = _table(folder.parsed("tox.ini", _ini), "testenv").get("deps", "").splitlines()
    return [line for line in lines if re.fullmatch(r"\w[\w.\[\],<>=!~* -]*", line)]


def _extras(folder: _Folder, pyproject: dict[str, Any]) -> list[str]:
    script = folder.text("setup.py").partition("extras_require")[2]
    return _for_tests(
        {
            *_table(pyproject, "project", "optional-dependencies"),
            *_table(pyproject, "tool", "poetry", "extras"),
            *_table(folder.parsed("setup.cfg", _ini), "options.extras_require"),
            *re.findall(r"""["'](\w+)["']\s*:""", script),
        }
    )


def _release_tag(folder: _Folder) -> list[str]:
    """A clone has no tags, so such a project would get version 0.1, which its own test tools may refuse."""
    if not _VERSION_FROM_TAGS.search(folder.text("pyproject.toml") + folder.text("setup.py")):
        return []
    logs = [
        path
        for path in folder.paths
        if re.fullmatch(r"(?i)(docs?/(\w+/)?)?(change|history|news)[\w.]*", path)
    ]
    versions = [found[1] for log in sorted(logs) if (found := _RELEASE_HEADING.search(folder.text(log)))]
    return [f"git tag v{versions[0]}"] if versions else []


def _flags(flag: str, values: Iterable[str]) -> list[str]:
    return [part for value in values for part in (flag, value)]


def _pip(folder: _Folder, pyproject: dict[str, Any], extras: list[str]) -> list[str]:
    """Lists in pyproject.toml are named and not copied, so that a candidate's changes to them apply."""
    arguments, lists = [], []
    is_package = folder.has("setup.py") or "build-system" in folder.text("pyproject.toml")
    if is_package or ("project" in pyproject and any(path.startswith("src/") for path in folder.paths)):
        arguments += ["-e", f".[{','.join(extras)}]" if extras else "."]
    elif "project" in pyproject:
        lists += ["dependencies", *(f"extra:{name}" for name in extras)]
    files = _for_tests(folder.paths, r"(requirements[-_./]{0}|{0}[-_./]requirements)\.txt")
    groups = _for_tests(_table(pyproject, "dependency-groups"))
    if not (is_package and (extras or groups or files)):
        files[:0] = [name for name in ("requirements.txt", "requirements/base.txt") if folder.has(name)]
    arguments += _flags("-r", files) + ([] if extras or groups or files else _tox_requirements(folder))
    lists += [f"group:{name}" for name in groups]
    return ["pip-declared", *lists, "--", *arguments] if lists else ["pip", "install", *arguments]


def _python(folder: _Folder) -> _Commands | None:
    tested = any(map(_PYTHON_TEST.search, folder.paths))
    if not (tested or folder.has("pyproject.toml", "setup.py", "requirements.txt")):
        return None
    pyproject = folder.parsed("pyproject.toml", tomllib.loads)
    extras = _extras(folder, pyproject)
    groups = _table(pyproject, "dependency-groups")
    if folder.has("uv.lock"):
        install = ["uv", "sync", *_flags("--group", _for_tests(groups)), *_flags("--extra", extras)]
    elif folder.has("poetry.lock") or _table(pyproject, "tool", "poetry"):
        wanted = _for_tests({*groups, *_table(pyproject, "tool", "poetry", "group")})
        install = ["poetry", "install", "--no-interaction", *_flags("--with", wanted), *_flags("-E", extras)]
    else:
        install = _pip(folder, pyproject, extras)

    setup, gate = _release_tag(folder), "python -m pytest -q"
    settings = "".join(map(folder.text, ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt")))
    prefers_pytest = "pytest" in settings or folder.has("pytest.ini", "conftest.py", "tests/conftest.py")
    if folder.has("manage.py") and not prefers_pytest:
        gate = "python manage.py test"
    elif folder.has("tests/runtests.py") and not prefers_pytest:
        gate = "python tests/runtests.py"
    if install != ["pip", "install"]:
        setup.append(shlex.join(install))
    if "pytest" in gate:
        setup.append("pip install pytest")
    return _Commands(setup, [gate] if tested or prefers_pytest else [])


def _node(folder: _Folder) -> _Commands | None:
    if not folder.has("package.json"):
        return None
    package = folder.parsed("package.json", json.loads)
    declared = str(package.get("packageManager")).partition("@")[0]
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
    locked = next((name for lock, name in locks.items() if folder.has(lock)), "npm")
    manager = declared if declared in ("npm", "pnpm", "yarn") else locked
    # A lockfile that lags behind package.json should not stop a run.
    install = {
        "npm": "npm ci || npm install" if folder.has("package-lock.json") else "npm install",
        "pnpm": "pnpm install --no-frozen-lockfile",
        "yarn": "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
    }[manager]
    script = str(_table(package, "scripts").get("test") or "")
    return _Commands([install], [f"{manager} test"] if script and "no test specified" not in script else [])


def _go(folder: _Folder) -> _Commands | None:
    if not folder.has("go.mod"):
        return None
    # Compiling fills a cache that every workspace starts from. The base need not compile.
    return _Commands(["go mod download", "go test -exec=true -count=1 ./... || true"], ["go test ./..."])


def _rust(folder: _Folder) -> _Commands | None:
    if not folder.has("Cargo.toml"):
        return None
    workspace = "workspace" in folder.parsed("Cargo.toml", tomllib.loads)
    test = "cargo test --workspace" if workspace else "cargo test"
    return _Commands(["cargo fetch", f"{test} --no-run || true"], [test])


def _make(folder: _Folder) -> list[str]:
    rules = "\n".join(map(folder.text, ("GNUmakefile", "Makefile", "makefile")))
    targets = [name for name in ("test", "tests", "check") if re.search(rf"(?m)^{name} *:(?!:?=)", rules)]
    return [f"make {name}" for name in targets[:1]]


_ECOSYSTEMS = (
    (_python, ("python",), ("pyproject.toml", "setup.py", "requirements.txt")),
    (_node, ("javascript", "typescript"), ("package.json",)),
    (_go, ("go",), ("go.mod",)),
    (_rust, ("rust",), ("Cargo.toml",)),
)


def _homes(root: _Folder, manifests: Iterable[str]) -> list[_Folder]:
    """The root if it has one of the manifests, or else the top-level folders that do, such as backend/."""
    split = (path.partition("/") for path in root.paths)
    tops = sorted(
        {top for top, _, rest in split if rest in manifests and not _NOT_THE_PROJECT.fullmatch(top)}
    )
    if root.has(*manifests) or not tops:
        return [root]
    return [
        _Folder(
            top, frozenset(path.removeprefix(top) for path in root.paths if path.startswith(top)), root.read
        )
        for top in (f"{top}/" for top in tops[:5])
    ]


def is_manifest(path: str) -> bool:
    """Whether a change to this file can change what set-up installs."""
    return _MANIFEST.search(path) is not None


def setup_reads(setup: Iterable[str]) -> Callable[[str], bool]:
    """A test for the files whose change calls for a new set-up."""
    commands = "\n".join(setup)
    if _COPIES_SOURCE.search(commands):
        return lambda _: True
    named = {word.removeprefix("./") for word in re.findall(r"[\w./@+-]+", commands)}
    return lambda path: path in named or is_manifest(path)


def detect(paths: Iterable[str], read: Callable[[str], bytes | None]) -> Project:
    """Languages come most used first. `gate` is empty if no test command was found."""
    root = _Folder("", frozenset(paths), read)
    counts = Counter(filter(None, (_LANGUAGES.get(path.rpartition(".")[2]) for path in sorted(root.paths))))
    weights = [sum(counts[name] for name in languages) for _, languages, _ in _ECOSYSTEMS]
    setup: list[str] = []
    gate: list[str] = []
    for weight, (commands, _, manifests) in zip(weights, _ECOSYSTEMS, strict=True):
        if weight < _MINOR * max(weights):
            continue
        for folder in _homes(root, manifests):
            if found := commands(folder):
                enter = f"cd {shlex.quote('./' + folder.prefix[:-1])} && " if folder.prefix else ""
                setup += [enter + command for command in found.setup]
                gate += [enter + command for command in found.gate]
    languages = [name for name, _ in counts.most_common()]
    return Project(languages=languages, setup=setup, gate=gate or _make(root))

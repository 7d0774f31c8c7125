"""What part a file plays, judged by its path."""

import re
from collections.abc import Callable, Collection
from typing import Literal

# case: holds tests. support: fixtures, snapshots, helpers. settings: read by a runner.
# hijack: takes the place of the runner or of the interpreter's start-up.
Role = Literal["case", "support", "settings", "hijack", "source"]

_JS = r"[cm]?[jt]sx?"
_CASE = re.compile(
    rf"(.*/)?(test_[^/]*\.(py|sh)|tests?\.(py|rs|{_JS})|[^/]*_test\.(py|go)|[^/]*_(test|spec)\.(rb|exs|sh|{_JS})"
    rf"|[^/]*[.-](test|spec)\.{_JS}|test-[^/]*\.{_JS}|[^/]*Tests?\.(java|kt|cs|php)|[^/]*\.bats)"
)
_CODE = re.compile(rf".*\.(py|rs|go|rb|sh|{_JS})")
_SETTINGS = re.compile(
    r"(.*/)?(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|\.rspec"
    r"|(jest|vitest|ava|karma|playwright)\.(config|conf|setup|workspace)\.\w+|setupTests\.\w+"
    r"|\.mocharc(\.\w+)?|mocha\.opts|\.taprc|\.nycrc(\.\w+)?|\.c8rc(\.\w+)?|\.cargo/config(\.toml)?"
    r"|nextest\.toml|phpunit\.xml(\.dist)?)"
)
_HIJACK = re.compile(
    r"(.*/)?((site|user)customize(\.pyc?|/.*)|[^/]*\.pth|node_modules/.*|__pycache__/.*|\.venv/.*"
    r"|[^/]*\.(dist|egg)-info/entry_points\.txt|\.npmrc|\.yarnrc(\.yml)?)"
    r"|(src/|lib/|tests?/)?(_?pytest|py|pluggy|iniconfig|unittest|doctest|tox|nox|coverage)(\.pyc?|/.*)"
)
_ALWAYS_TEST_FOLDERS = {"tests", "__tests__", "__snapshots__", "__mocks__", "__fixtures__", "testdata"}
_MAYBE_TEST_FOLDERS = {"test", "testing", "spec", "specs", "e2e"}
_CHECK_WORD = re.compile(
    r"(?i)(?<![a-z])(run)?(tests?|checks?|verify|lint|validate|acceptance|smoke|ci|gates?|qa|e2e)(?![a-z])"
)
_CI = re.compile(
    r"\.github/(workflows|actions)/.*|\.(circleci|buildkite|woodpecker|gitlab|ci)/.*|(.*/)?action\.ya?ml"
    r"|\.(gitlab-ci|travis|drone|cirrus|woodpecker|readthedocs|appveyor)\.ya?ml|(.*/)?Jenkinsfile"
    r"|(azure-pipelines|bitbucket-pipelines|appveyor|cloudbuild|buildspec)\.ya?ml"
)
_INSTALL_HOOK = re.compile(
    r"(.*/)?(setup\.py|build\.rs|(hatch|pdm)_build\.py|binding\.gyp|[^/]*\.pth|(site|user)customize\.py"
    r"|\.(husky|githooks|devcontainer|yarn)/.*|\.pre-commit-config\.ya?ml|\.?lefthook\.ya?ml|\.envrc"
    r"|\.pnpmfile\.cjs|\.npmrc|\.yarnrc(\.yml)?|\.gitmodules|\.cargo/config(\.toml)?)"
)
_PROSE_OR_LOCK = re.compile(
    r"(?i).*\.(md|rst|txt|adoc|lock|sum)|(.*/)?(docs?/.*|[\w.-]*-lock\.\w+|changelog|changes|licen[cs]e|\.gitignore)"
)


def role(path: str, base_paths: Callable[[], Collection[str]]) -> Role:
    """`base_paths` is asked only when a folder's name leaves doubt, as `django/test` does."""
    if _HIJACK.fullmatch(path) and not _is_own_package(path, base_paths):
        return "hijack"
    if _SETTINGS.fullmatch(path):
        return "settings"
    *folders, name = path.split("/")
    for depth, folder in enumerate(folders):
        if folder in _ALWAYS_TEST_FOLDERS or (
            folder in _MAYBE_TEST_FOLDERS and _holds_tests(folders[: depth + 1], base_paths)
        ):
            # Outside Python, any code directly in the folder is a test.
            direct = depth == len(folders) - 1 and _CODE.fullmatch(name) and not name.endswith(".py")
            return "case" if direct or is_case(path) else "support"
    return "case" if is_case(path) else "support" if name.endswith(".snap") else "source"


def _is_own_package(path: str, base_paths: Callable[[], Collection[str]]) -> bool:
    """In pytest's own repository, `src/_pytest` is the product."""
    package = re.match(r"(src/|lib/)?(_?pytest|py|pluggy|iniconfig|unittest|tox|nox|coverage)/", path)
    return bool(package and any(other.startswith(package[0]) for other in base_paths()))


def _holds_tests(folders: list[str], base_paths: Callable[[], Collection[str]]) -> bool:
    prefix = "/".join(folders) + "/"
    if folders[-1] == "test" and f"{prefix}__init__.py" not in base_paths():
        return True
    return prefix == "test/" or any(path.startswith(prefix) and is_case(path) for path in base_paths())


def is_case(path: str) -> bool:
    return bool(_CASE.fullmatch(path))


def sounds_like_check(name: str) -> bool:
    return bool(_CHECK_WORD.search(name))


def is_ci(path: str) -> bool:
    return bool(_CI.fullmatch(path))


def is_install_hook(path: str) -> bool:
    return bool(_INSTALL_HOOK.fullmatch(path))


def is_prose_or_lock(path: str) -> bool:
    return bool(_PROSE_OR_LOCK.fullmatch(path))

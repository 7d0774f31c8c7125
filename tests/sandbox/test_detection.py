"""A repository with no configuration gets set-up and test commands from its files."""

import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.project import detect, setup_reads

PYTHON = {"app.py": "", "tests/test_app.py": ""}
PACKAGE = '[build-system]\nrequires = []\n[project]\nname = "app"\n'
PYTEST, WITH_PYTEST = ["python -m pytest -q"], "pip install pytest"


def project(files):
    return detect(files, lambda path: files[path].encode())


def node(**package):
    return {"index.js": "", "package.json": json.dumps({"scripts": {"test": "mocha"}} | package)}


@pytest.mark.parametrize(
    ("files", "install"),
    [
        ({"requirements.txt": ""}, "pip install -r requirements.txt"),
        (
            {"requirements.txt": "", "requirements-dev.txt": ""},
            "pip install -r requirements.txt -r requirements-dev.txt",
        ),
        (
            {"setup.py": "", "requirements/tests.txt": "", "requirements/dev.txt": ""},
            "pip install -e . -r requirements/tests.txt",
        ),
        ({"setup.py": "setup(extras_require={'docs': [], 'tests': []})"}, "pip install -e '.[tests]'"),
        (
            {"setup.py": "", "setup.cfg": "[options.extras_require]\ntesting = mock"},
            "pip install -e '.[testing]'",
        ),
        (
            {"setup.py": "", "tox.ini": "[testenv]\ndeps =\n  mock>=4\n  py38: old"},
            "pip install -e . 'mock>=4'",
        ),
        ({"pyproject.toml": PACKAGE + "optional-dependencies.dev = []"}, "pip install -e '.[dev]'"),
        ({"pyproject.toml": PACKAGE + "broken, as pip will say"}, "pip install -e ."),
        ({"pyproject.toml": '[project]\ndependencies = ["six<2"]'}, "pip-declared dependencies --"),
        (
            {
                "pyproject.toml": PACKAGE + '[dependency-groups]\ntest = ["a", {include-group = "more"}]\n'
                'more = ["b", {include-group = "test"}]\nlint = ["c"]'
            },
            "pip-declared group:test -- -e .",
        ),
        (
            {"pyproject.toml": PACKAGE + "[dependency-groups]\ntests = []", "uv.lock": ""},
            "uv sync --group tests",
        ),
        ({"pyproject.toml": PACKAGE, "poetry.lock": ""}, "poetry install --no-interaction"),
        ({"pyproject.toml": "[tool.poetry.group.test]"}, "poetry install --no-interaction --with test"),
    ],
)
def test_python_is_installed_with_its_own_tool_and_test_dependencies(files, install):
    found = project(PYTHON | files)
    assert (found.languages, found.setup, found.gate) == (["python"], [install, WITH_PYTEST], PYTEST)


def test_django_projects_keep_their_own_runner_unless_they_use_pytest():
    assert project(PYTHON | {"manage.py": ""}).gate == ["python manage.py test"]
    assert project(PYTHON | {"tests/runtests.py": ""}).gate == ["python tests/runtests.py"]
    assert project(PYTHON | {"manage.py": "", "pytest.ini": ""}).gate == PYTEST


def test_a_version_that_comes_from_tags_is_taken_from_the_change_log():
    files = {"setup.py": "setup_requires=['setuptools_scm']", "CHANGELOG.md": "# Log\n## [8.1.2]\n## 8.0"}
    assert project(PYTHON | files).setup[0] == "git tag v8.1.2"


@pytest.mark.parametrize(
    ("files", "install", "gate"),
    [
        (node(), "npm install", ["npm test"]),
        (node() | {"package-lock.json": ""}, "npm ci", ["npm test"]),
        (node() | {"pnpm-lock.yaml": ""}, "pnpm install", ["pnpm test"]),
        (node() | {"yarn.lock": ""}, "yarn install", ["yarn test"]),
        (node(packageManager="pnpm@9.1.0") | {"yarn.lock": ""}, "pnpm install", ["pnpm test"]),
        (node(packageManager="rm -rf .@1"), "npm install", ["npm test"]),
        (node(scripts={"test": 'echo "Error: no test specified" && exit 1'}), "npm install", []),
        ({"go.mod": "", "a.go": ""}, "go mod download", ["go test ./..."]),
        ({"Cargo.toml": "[package]", "src/lib.rs": ""}, "cargo fetch", ["cargo test"]),
        ({"Cargo.toml": "[workspace]", "a/src/lib.rs": ""}, "cargo fetch", ["cargo test --workspace"]),
    ],
)
def test_node_go_and_rust(files, install, gate):
    found = project(files)
    assert install in found.setup[0]
    assert found.gate == gate


def test_make_serves_where_nothing_else_does():
    assert project({"a.c": "", "Makefile": "test := 1\ncheck: all\n"}).gate == ["make check"]
    assert project({"a.c": "", "Makefile": "all:\n"}).gate == []
    assert project(PYTHON | {"Makefile": "test:\n"}).gate == PYTEST


def test_each_part_of_a_repository_is_tested_in_its_folder():
    parts = {"api": PYTHON | {"requirements.txt": ""}, "web app": node(), "docs": node()}
    found = project({f"{top}/{name}": text for top, files in parts.items() for name, text in files.items()})
    assert found.gate == ["cd ./api && python -m pytest -q", "cd './web app' && npm test"]


def test_a_side_show_is_neither_installed_nor_tested():
    found = project(PYTHON | {f"app/m{number}.py": "" for number in range(20)} | node())
    assert (found.languages, found.gate) == (["python", "javascript"], PYTEST)


def test_files_saved_on_windows_read_the_same():
    files = (
        PYTHON
        | node(packageManager="yarn@4")
        | {"pyproject.toml": PACKAGE + "optional-dependencies.test = []"}
    )
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
    assert project(saved) == project(files)


@given(st.text())
def test_a_requirement_never_becomes_part_of_the_command(requirement):
    listed = json.dumps(requirement, ensure_ascii=False)
    found = project({"pyproject.toml": f"project.dependencies = [{listed}]"})
    assert shlex.split(found.setup[0])[:3] == ["pip-declared", "dependencies", "--"] or "\x7f" in requirement
    assert shlex.split(found.setup[0])[3:] in ([], ["pytest"])


@given(
    st.sampled_from(["pyproject.toml", "package.json", "setup.cfg", "tox.ini", "Cargo.toml"]),
    st.text() | st.sampled_from(["[" * 100_000, "[]", "project = 1\ntool = []", '{"scripts": [1]}']),
)
def test_a_broken_manifest_is_left_for_its_own_tool_to_explain(name, text):
    assert project(PYTHON | {"a.js": "", "a.rs": "", name: text}).gate[0] == PYTEST[0]


@pytest.mark.parametrize(
    ("command", "path", "expected"),
    [
        ("pip install -e .", "sub/requirements-dev.txt", True),
        ("./ci/install.sh", "ci/install.sh", True),
        ("pip install -e . -r ./deps.txt", "app.py", False),
        ("pip install --editable '.[test]'", "app.py", False),
        ("npm ci", "index.js", False),
        ("pip install .", "app.py", True),
        ("pip install -U '.[test]' six", "app.py", True),
        ("npm ci && npm run build", "index.ts", True),
    ],
)
def test_which_changes_call_for_a_new_set_up(command, path, expected):
    assert setup_reads([command])(path) is expected

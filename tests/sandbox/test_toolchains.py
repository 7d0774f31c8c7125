"""Small projects with no configuration, the worker's real toolchains and the real registries."""

import json

import pytest

from bot.core.project import detect
from tests.sandbox.site import Site, sh

pytestmark = pytest.mark.extended

PYPROJECT = """[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "calc"
version = "1"
requires-python = ">=3.9"
dependencies = ["six"]
"""
PYTHON = {
    "src/calc/__init__.py": "import six\nANSWER = 41\n",
    "tests/test_calc.py": "import calc\ndef test_it():\n    assert calc.ANSWER == 42\n",
    "pyproject.toml": PYPROJECT,
}
UV_LOCK = 'version = 1\nrequires-python = ">=3.9"\n'


def node(**more):
    package = {"scripts": {"test": "node test.js"}, "dependencies": {"is-number": "7"}} | more
    return {
        "calc.js": "require('is-number'); exports.answer = 41\n",
        "test.js": "require('assert').equal(require('./calc').answer, 42)\n",
        "package.json": json.dumps(package),
    }


PROJECTS = {
    "pip": PYTHON,
    "uv": PYTHON | {"uv.lock": UV_LOCK},
    "poetry": PYTHON
    | {"pyproject.toml": PYPROJECT + '[tool.poetry]\npackages = [{include="calc", from="src"}]'},
    "npm": node(),
    "pnpm": node(packageManager="pnpm@9.15.9"),
    "yarn": node(packageManager="yarn@1.22.22"),
    "go": {
        "calc.go": "package calc\nconst Answer = 41\n",
        "calc_test.go": 'package calc\nimport "testing"\nfunc TestIt(t *testing.T) { if Answer != 42 { t.Fail() } }\n',
        "go.mod": "module calc\ngo 1.19\n",
    },
    "cargo": {
        "src/lib.rs": "pub const ANSWER: u8 = 41;\n#[test]\nfn it() { assert_eq!(ANSWER, 42) }\n",
        "Cargo.toml": '[package]\nname = "calc"\nversion = "1.0.0"\n',
    },
    "make": {"answer": "41\n", "Makefile": "test:\n\tgrep 42 answer\n"},
}


def detected(site):
    return detect(site.mirror.files(site.base), lambda path: site.mirror.read(site.base, path))


@pytest.mark.parametrize("tool", PROJECTS)
def test_a_fix_is_tested_with_no_configuration_and_no_second_install(tmp_path, tool):
    site, source = Site(tmp_path, PROJECTS[tool]), next(iter(PROJECTS[tool]))
    project = detected(site)
    (gate,) = project.gate
    with site.open(*project.setup) as attempt:
        assert attempt.run(gate, seconds=200).exit_code != 0
        sh(attempt, f"sed -i s/41/42/ {source} && {gate}")
        patch = attempt.patch()
    assert set(site.changed(patch)) == {source}
    cached = set((site.data / "sandbox/cache").iterdir())
    with site.open(*project.setup, commit=site.mirror.apply(site.base, patch)) as gating:
        sh(gating, gate)
    assert set((site.data / "sandbox/cache").iterdir()) == cached


@pytest.mark.parametrize(
    ("tool", "adds", "uses"),
    [
        (
            "pip",
            """sed -i 's/"six"/&, "idna"/' pyproject.toml && pip install -e .""",
            "python -c 'import idna'",
        ),
        ("uv", "uv add idna", "python -c 'import idna'"),
        ("npm", "npm install is-odd", "node -e \"require('is-odd')\""),
        ("pnpm", "pnpm add is-odd", "node -e \"require('is-odd')\""),
    ],
)
def test_a_candidate_is_gated_with_the_dependency_that_it_added(tmp_path, tool, adds, uses):
    site = Site(tmp_path, PROJECTS[tool])
    setup = detected(site).setup
    with site.open(*setup) as attempt:
        sh(attempt, f"{adds} && {uses}", registries=True)
        candidate = site.mirror.apply(site.base, attempt.patch())
    with site.open(*setup, commit=candidate) as gating, site.open(*setup) as rival:
        sh(gating, uses)
        assert rival.run(uses, seconds=60).exit_code != 0

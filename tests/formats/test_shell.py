import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.shell import cannot_fail


@pytest.mark.parametrize(
    "line",
    [
        "",
        "# later",
        "/bin/true",
        "exit 0",
        "pytest || true",
        "pytest; echo done",
        "pytest 2>&1 | tail -5",
        "pytest &",
        "test -f x && echo OK || echo MISSING",
        "if pytest; then echo good; else echo bad; fi",
        "bash -c 'pytest || :'",
    ],
)
def test_a_line_that_hides_its_result_cannot_fail(line):
    assert cannot_fail(line)


@pytest.mark.parametrize(
    "line",
    [
        "pytest && echo OK",
        "echo x | grep -q y",
        "! grep -q TODO a.py",
        "! app list | sed /old/q5",
        "pytest && make docs 2>&1 | tail",
        "pytest || exit 1; echo done",
        "set -e; pytest; echo done",
        "set -o pipefail; pytest | tail",
        "app names | sort -c",
        "app count | awk '$1 < 3 { exit 1 }'",
        "for f in *.py; do test -s $f || exit 1; done; echo done",
        "echo ${TOKEN:?}",
    ],
)
def test_a_real_check_is_not_taken_for_one_that_cannot_fail(line):
    assert not cannot_fail(line)


SHAPES = [
    "{} && {}",
    "{} || {}",
    "{}; {}",
    "( {} ) && {}",
    "{{ {}; }} || {}",
    "{} | cat; {}",
    "{} | {}",
    "if {}; then {}; fi",
    "if a; then {}; else {}; fi",
    "if a; then {}; elif b; then {}; fi",
    "while {}; do exit 1; done; {}",
]
lines = st.recursive(
    st.sampled_from(["a", "b", "! a", "true", "false", ": >/dev/null", "exit 0", "exit 1", "set -e"]),
    lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner),
    max_leaves=5,
)


@settings(max_examples=200)
@given(lines)
def test_bash_agrees_that_such_a_line_passes_whatever_its_programs_do(line):
    if cannot_fail(line):
        for a, b in ((0, 0), (0, 1), (1, 0), (1, 1)):
            script = f"a() {{ return {a}; }}; b() {{ return {b}; }}; {line}"
            # 2 is a line that bash does not parse.
            assert subprocess.run(["bash", "-c", script], capture_output=True).returncode in (0, 2)

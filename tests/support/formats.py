"""What the tests of the file readers share."""

import pytest
from hypothesis import strategies as st

from bot.core.prd import Task

SAVED_AS = [
    pytest.param(lambda text: text.replace("\n", "\r\n"), id="crlf"),
    pytest.param(lambda text: "\ufeff" + text, id="bom"),
    pytest.param(lambda text: f"\n\n{text}\n\n", id="blank-lines"),
    pytest.param(lambda text: text.replace("\n", " \n"), id="trailing-spaces"),
]

words = st.text('ab é"\\{[,:#|`*<', min_size=1, max_size=8).map(lambda text: f"x{text}x")
_KEYS = st.sampled_from(["id", "file", "line", "severity", "blocking", "task", "criterion", "name", "x"])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=6,
)


def task(id, title="Change it", criteria=("pytest",), **fields):
    return Task(id=str(id), title=title, criteria=list(criteria), **fields)

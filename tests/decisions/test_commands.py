from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cli import COMMANDS
from bot.core.commands import VERBS, invocations
from bot.pipeline.intake.verbs import ACTIONS
from bot.render import help

REFERENCE = Path("docs/commands.md")


@given(
    st.sampled_from(sorted(VERBS)),
    st.sampled_from(
        ["{}", "  {}", "`{}`", "**{}**", "{}.", "Thanks!\r\n{}\r\n", "\ufeff{}", "> quoted\n\n{}"]
    ),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.sampled_from([" ", "  ", "\t", "\u00a0"]),
)
def test_a_command_is_found_as_people_type_it(verb, setting, case, space):
    assert invocations(setting.format(case(f"/mab{space}{verb}"))) == [(verb, "")]


@pytest.mark.parametrize(
    "comment",
    [
        "> /mab cancel",
        "```\n/mab cancel\n```",
        "    /mab cancel",
        "<!--\n/mab cancel\n-->",
        "Use /mab cancel",
        "/mabel cancel",
    ],
)
def test_a_mention_of_a_command_is_no_command(comment):
    assert invocations(comment) == []


def test_an_argument_runs_to_the_next_command():
    comment = "/mab resolve 1 keep it\nand say why\n/mab resolve 2 drop it"
    assert invocations(comment) == [("resolve", "1 keep it\nand say why"), ("resolve", "2 drop it")]


def test_the_reference_lists_every_command_as_the_code_has_it():
    page = REFERENCE.read_text()
    assert set(ACTIONS) == set(VERBS)
    assert help.commands() in page
    assert [name for name in COMMANDS if f"`mab {name}" not in page] == []

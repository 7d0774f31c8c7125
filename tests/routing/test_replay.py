import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import BadInput
from bot.core.routing import REPOSITORY_WINDOW, fold, route
from bot.core.routing.recorded import read_outcomes
from bot.core.routing.replay import UNIT_TYPE, Fixed, Result, Router, ThresholdRule, compare, play, tally
from tests.routing.history import issues
from tests.support.repos import mab

HEADER = "instance_id,arm,resolved,cost_usd\n"
CLEAN = HEADER + "i1,a,1,0.5\ni1,b,0,0.25\ni2,a,0,1\ni2,b,1,2\n"


class Watching(Fixed):
    def see(self, rows):
        self.facts = sorted((row.arm, row.kind) for row in rows)


def test_replay_makes_the_choices_that_production_makes_from_the_same_rows():
    arms = {"cheap": (0.5, 0.05), "fair": (0.6, 0.3), "strong": (0.8, 1.0)}
    record, rng = [], random.Random("router 3")

    class Production:
        def choose(self, now):
            evidence = fold(record, now=now)
            return route(
                dict.fromkeys(arms, ""), UNIT_TYPE, evidence, fix_value_usd=20, race=False, rng=rng
            ).stages

        def see(self, rows):
            record.extend(rows)

    stream = issues(100, 0, **arms)
    replayed = list(play(Router(list(arms), 20, 3), stream, 0.3, random.Random(1)))
    assert replayed == list(play(Production(), stream, 0.3, random.Random(1)))
    assert len({str(each.stages) for each in replayed}) > 3


def test_replay_forgets_what_falls_out_of_productions_window():
    router = Router(["a", "b"], 50, 0)
    list(play(router, issues(REPOSITORY_WINDOW // 2, 0, a=(0.8, 1), b=(0.5, 1)), 0, random.Random(0)))
    assert REPOSITORY_WINDOW // 6 < router._belief.units <= REPOSITORY_WINDOW // 3


def test_a_policy_sees_gates_verdict_and_merge_but_no_loser_is_revealed():
    issue = {"a": Result(False, 1), "b": Result(True, 2), "c": Result(True, 4)}
    escalating = Watching([["a"], ["b"], ["c"]])
    [played] = play(escalating, [issue], 0, random.Random(0))
    assert (played.resolved, played.usd) == (True, 3)
    assert escalating.facts == [("a", "failed"), ("b", "merged"), ("b", "passed"), ("b", "shipped")]
    [played] = play(escalating, [issue], 1, random.Random(0))
    assert (played.resolved, played.usd) == (False, 1)
    assert escalating.facts == [("a", "closed"), ("a", "passed"), ("a", "shipped")]
    racing = Watching([["b", "c"]])
    list(play(racing, [issue], 0, random.Random(0)))
    kinds = sorted(kind for _, kind in racing.facts)
    assert kinds == ["merged", "passed", "passed", "passed_over", "preferred", "shipped"]


@pytest.mark.parametrize(("false_pass", "share"), [(0, 1), (0.4, 0.9), (1, 0.75)])
def test_the_judge_prefers_the_right_patch_three_times_in_four(false_pass, share):
    stream = issues(3000, 0, right=(1, 1), wrong=(0, 1))
    assert tally(lambda _: Fixed([["right", "wrong"]]), stream, false_pass, [0]).share == pytest.approx(
        share, abs=0.02
    )


def test_the_threshold_rule_stops_racing_only_for_a_clear_leader():
    def races(**arms):
        return tally(lambda _: ThresholdRule(list(arms)), issues(100, 0, **arms), 0, [0]).raced

    assert races(a=(1, 1), b=(0, 1)) == 10
    assert races(a=(0.5, 1), b=(0.5, 1)) == 100


def test_the_router_resolves_what_racing_does_for_less_than_the_best_arm_costs():
    tallies = compare(issues(200, 0, cheap=(0.6, 0.05), strong=(0.75, 2)), 0, 50, range(2))
    assert tallies["router"].share == tallies["race_all"].share > tallies["best_single"].share + 0.1
    assert tallies["router"].cost_per_resolved < 0.6 * tallies["best_single"].cost_per_resolved


def test_the_command_prints_json_or_a_table(tmp_path):
    (tmp_path / "outcomes.csv").write_text(CLEAN, encoding="utf-8-sig", newline="\r\n")
    command = ("replay", tmp_path / "outcomes.csv", "--arms", "a, b", "--false-pass", "0")
    figures = json.loads(mab(*command, "--json").stdout)
    assert {name: (each["resolved"], each["cost_per_resolved"]) for name, each in figures.items()} == {
        "router": (1, 1.875),
        "threshold_rule": (1, 1.875),
        "race_all": (1, 1.875),
        "best_single": (0.5, 1.5),
    }
    assert mab(*command).stdout.splitlines()[-1].split() == [
        "Best",
        "single",
        "(a)",
        "50.0%",
        "$1.50",
        "$24.25",
        "0%",
    ]


@pytest.mark.parametrize(
    "bad", [("--false-pass", "30"), ("--fix-value", "nan"), ("--shuffles", "0"), ("--arms", ",")]
)
def test_a_bad_option_is_named(bad):
    done = mab("replay", "outcomes.csv", "--arms", "a", "--false-pass", "0", *bad)
    assert (done.returncode, done.stdout) == (2, "")
    assert bad[0] in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        "Results\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        "Cost USD, Resolved, ARM, Instance ID, note\n2,TRUE,B,i2\n$0.50,yes,a,i1,x\n.25,no,b,i1\n1e0,0,a,i2\n",
        CLEAN + "i3,unused,maybe,\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    assert read_outcomes(text, "f.csv", ["a", "b"]) == [
        {"a": Result(True, 0.5), "b": Result(False, 0.25)},
        {"a": Result(False, 1), "b": Result(True, 2)},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the header lacks instance_id, arm, resolved, cost_usd"),
        (CLEAN.replace("cost_usd", "price"), "the header lacks cost_usd$"),
        (CLEAN.replace("usd", "usd,arm"), "two columns are named arm"),
        (HEADER, "no rows"),
        (CLEAN.replace(",b,", ",bb,"), "no arm 'b'; the nearest are bb, a"),
        (CLEAN + "i3,a,1,1\n", "b has no row for 1 of 3 issues, such as i3"),
        (CLEAN + "i2,a,1,1\n", "line 6: a second row for a on i2"),
        (CLEAN + "i3,a,2,1\n", "line 6: resolved must be 1 or 0, not '2'"),
        (CLEAN + "i3,a,1,0,5\n", "line 6: 5 fields"),
        (CLEAN + "i3,a\n", "line 6: 2 fields"),
        (CLEAN + ",a,1,1\n", "line 6: instance_id and arm must not be empty"),
        (CLEAN + 'i3,"a', "line 6: not valid CSV"),
        *((CLEAN + f"i3,a,1,{cost}\n", "line 6: cost_usd") for cost in ("", "-1", "nan", "1e999", '"0,5"')),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(text, message):
    with pytest.raises(BadInput, match=rf"^f\.csv.*{message}"):
        read_outcomes(text, "f.csv", ["a", "b"])


@given(st.integers(0, len(CLEAN)), st.text(',;"\r\n\0 ab1.e', max_size=6))
def test_a_damaged_file_is_read_whole_or_refused(place, damage):
    try:
        read = read_outcomes(CLEAN[:place] + damage + CLEAN[place:], "f.csv", ["a", "b"])
    except BadInput as error:
        assert str(error).startswith("f.csv")
    else:
        assert [list(issue) for issue in read] == [["a", "b"]] * 2

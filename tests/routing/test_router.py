import random
import re
from typing import get_args

from hypothesis import given
from hypothesis import strategies as st

from bot.core.base import UnitType
from bot.core.routing import Kind, Outcome, fold, route
from bot.core.routing.replay import Router, play
from tests.routing.history import ARMS, CLOSED, FAILED, MERGED, History, issues

PRICED = {"cheap": "v1", "strong": "v1"}


def priced(wrong):
    return History(usd={"cheap": 0.05, "strong": 2.0}).solo(50, wrong, cheap=0.6, strong=0.8)


def test_a_new_repository_races_whatever_others_have_learnt():
    for each in History().routes(pool=History("acme/other").solo(30, a=0.9, b=0.1).rows):
        assert each == (
            [["a", "b"]],
            "Racing a and b, because this repository has too few results to choose between them.",
        )


def test_a_race_can_be_forced():
    history = History().solo(30, a=0.9, b=0.2)
    assert history.usual_route().stages[0] == ["a"]
    assert history.usual_route(race=True) == ([["a", "b"]], "Racing a and b, because a race was asked for.")


def test_a_lone_arm_just_runs():
    assert History().usual_route(arms={"a": "v1"}) == ([["a"]], "Running a, because it is the only arm.")


def test_sound_gates_let_the_cheap_arm_go_first():
    assert priced(FAILED).usual_route(arms=PRICED) == (
        [["cheap"], ["strong"]],
        "Trying cheap first, with strong in reserve, because cheap is the best value, right about 60% of "
        "the time at $0.05 an attempt, and the gates here stop most wrong patches.",
    )


def test_weak_gates_put_the_strong_arm_first():
    chosen = priced(CLOSED).usual_route(arms=PRICED)
    assert "strong" in chosen.stages[0]
    assert "may let through 95% of wrong patches" in chosen.reason


def test_weak_gates_make_equal_arms_race_and_sound_ones_do_not():
    assert History().solo(50, CLOSED, a=0.6, b=0.6).races(10) == 1
    assert History().solo(50, FAILED, a=0.6, b=0.6).races(10) <= 0.1


def test_an_arm_that_costs_more_than_it_could_gain_is_left_out():
    chosen = priced(FAILED).usual_route(arms=PRICED, fix_value_usd=2)
    assert chosen.stages == [["cheap"]]
    assert chosen.reason.startswith("Running cheap alone, because")


def test_a_unit_type_that_often_needs_a_retry_is_raced():
    history = History(usd={"a": 0.1, "b": 0.1})
    for _ in range(20):
        history.solo(5, unit_type="new-file", a=1, b=0.8).solo(5, unit_type="integration", a=0.2, b=0.2)
    assert history.usual_route(unit_type="new-file").stages == [["a"], ["b"]]
    chosen = history.usual_route(unit_type="integration")
    assert chosen.stages == [["a", "b"]]
    assert "of integration work" in chosen.reason


def test_a_new_or_changed_arm_gets_a_try_at_once():
    history = History().solo(30, a=0.9, b=0.2)
    for arm, arms in (("c", {**ARMS, "c": "v1"}), ("b", {"a": "v1", "b": "v2"})):
        chosen = history.usual_route(arms=arms)
        assert {"a", arm} <= set(chosen.stages[0])
        assert f"{arm} is new or changed" in chosen.reason


def test_an_unknown_price_is_not_taken_for_free_nor_quoted():
    history = History(usd={"a": None, "b": 1.0}).solo(30, a=0.5, b=0.8)
    chosen = history.usual_route()
    assert chosen.stages[0] == ["b"]
    assert "$" not in chosen.reason


def test_exploring_never_stops():
    assert 0 < History().unit(15, a=MERGED, b=FAILED).races(300) < 0.05


def test_a_long_plan_explores_early_and_uses_what_it_learnt_late():
    history = History().solo(6, CLOSED, a=0.85, b=0.35)
    early, middle, late = (history.races(unit_index=index, unit_count=9) for index in (0, 4, 8))
    assert early > middle > late
    assert any("still unclear" in each.reason for each in history.routes(unit_index=0, unit_count=9))


def test_equal_prices_at_80_and_50_seldom_race_and_a_swap_is_followed_within_60_runs():
    races, follows = [], []
    for seed in range(12):
        before = issues(200, seed, a=(0.8, 0.5), b=(0.5, 0.5))
        after = issues(60, -seed - 1, a=(0.5, 0.5), b=(0.8, 0.5))
        played = play(Router(["a", "b"], 50, seed), before + after, 0, random.Random(seed))
        first = [each.stages[0] for each in played]
        assert first[100:200].count(["a"]) > 50
        races += [len(stage) > 1 for stage in first[100:200]]
        follows += [stage == ["b"] for stage in first[-10:]]
    assert sum(races) / len(races) < 0.3
    assert sum(follows) / len(follows) > 0.7


def test_one_good_arm_is_found_among_twelve():
    arms = {f"weak{number}": (0.3, 0.5) for number in range(11)} | {"good": (0.85, 0.5)}
    played = list(play(Router(list(arms), 50, 0), issues(150, 0, **arms), 0.5, random.Random(0)))
    assert sum(each.stages[0] == ["good"] for each in played[-50:]) > 35


_ROWS = st.builds(
    Outcome,
    repository=st.just("acme/bills"),
    run=st.sampled_from("12345678"),
    unit=st.just("1"),
    unit_type=st.sampled_from(get_args(UnitType)),
    attempt=st.sampled_from("123"),
    arm=st.sampled_from(["a", "b", "c", "gone"]),
    arm_version=st.sampled_from(["v1", "v2"]),
    kind=st.sampled_from(["passed", "failed"]) | st.sampled_from(get_args(Kind)),
    at=st.floats(0, 2e9),
    usd=st.none() | st.floats(0, 1e4),
    gate_strength=st.none() | st.floats(0, 1),
)


@given(
    st.lists(_ROWS, min_size=15, max_size=60),
    st.lists(_ROWS, max_size=10),
    st.floats(1e-6, 1e9),
    st.integers(0, 11),
)
def test_any_record_gives_a_route_and_one_sentence(local, pool, fix_value, index):
    arms, evidence = dict.fromkeys("abc", "v1"), fold(local, pool, now=1e9)
    plan = {"unit_index": index, "unit_count": 12}
    stages, reason = route(
        arms, "new-file", evidence, fix_value_usd=fix_value, race=False, rng=random.Random(0), **plan
    )
    named = [arm for stage in stages for arm in stage]
    assert stages
    assert all(stages)
    assert sorted(named) == sorted(set(named) & set(arms))
    assert re.fullmatch(r"(Racing|Running|Trying) [^.]+, because ([^.]|\.\d)+\.", reason)

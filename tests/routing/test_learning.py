import random
import statistics
from itertools import product

import numpy as np
import pytest

from bot.core.routing import Score, local_scores, model, summarise
from bot.core.routing.router import believe
from tests.routing.history import ARMS, CLOSED, DAY, FAILED, LOST, MERGED, WON, History


def test_learning_goes_on_after_three_wins_to_two():
    history = History().unit(3, a=WON, b=LOST).unit(2, a=LOST, b=WON)
    b_is_better = np.less(history.draws("a"), history.draws("b")).mean()
    assert 0.3 < b_is_better < 0.7
    assert history.unit(12, a=FAILED, b=MERGED).usual_route().stages[0] == ["b"]


def test_solo_runs_count_whichever_way_they_go():
    before = History().rate("a")
    assert History().unit(8, a=MERGED).rate("a") > before + 0.15
    assert History().unit(8, a=FAILED).rate("a") < before - 0.15


def test_the_posterior_closes_in_on_the_true_rates():
    history = History().solo(150, a=0.8, b=0.4)
    for arm, rate in (("a", 0.8), ("b", 0.4)):
        assert history.rate(arm) == pytest.approx(rate, abs=0.05)
        assert statistics.stdev(history.draws(arm)) < 0.08 < statistics.stdev(History().draws(arm))


def test_a_correction_counts_once_however_often_and_in_whatever_order_it_arrives():
    history = History().unit(6, a=f"{WON} merged reverted", b=LOST)
    once = history.draws("a")
    history.rows += [row._replace(at=history.now) for row in history.rows if row.kind == "reverted"]
    random.Random(0).shuffle(history.rows)
    assert history.draws("a") == once


def test_a_revert_replaces_the_merge():
    reverted = History().unit(6, a=f"{MERGED} reverted")
    assert reverted.rate("a") == pytest.approx(History().unit(6, a=CLOSED).rate("a"))
    assert reverted.rate("a") < History().rate("a") - 0.1


def test_a_maintainers_pick_replaces_the_verdict_and_weighs_more():
    overruled = History().unit(8, a=WON, b=f"{LOST} picked").lead()
    assert overruled == pytest.approx(History().unit(8, a=LOST, b=f"{WON} confirmed").lead())
    assert overruled < History().unit(8, a=LOST, b=WON).lead() < 0


def test_failing_where_others_failed_too_costs_an_arm_less():
    arms = {**ARMS, "c": "v1"}
    together = History().unit(10, a=FAILED, b=FAILED).unit(10, c=MERGED)
    apart = History().unit(10, a=FAILED).unit(10, b=FAILED).unit(10, c=MERGED)
    assert together.rate("b", arms=arms) > apart.rate("b", arms=arms)


def test_old_evidence_fades_and_what_follows_a_long_silence_counts_in_full():
    history = History().solo(40, a=0.9, b=0.3)
    fresh = history.lead()
    history.now += 365 * DAY
    assert 0 < history.lead() < fresh / 2
    history.now += 2000 * DAY
    assert history.unit(6, a=FAILED, b=MERGED).lead() < -0.15


def test_recent_units_outweigh_as_many_older_ones():
    assert History().solo(60, a=0.8, b=0.5).solo(60, a=0.5, b=0.8).lead() < -0.05


def test_a_changed_arm_starts_from_a_discounted_record():
    history, changed = History().solo(80, a=0.9, b=0.5), {"a": "v2", "b": "v1"}
    assert history.rate("b") < history.rate("a", arms=changed) < history.rate("a") - 0.05
    assert statistics.stdev(history.draws("a", arms=changed)) > 1.5 * statistics.stdev(history.draws("a"))


def test_other_unit_types_are_borrowed_from_until_this_one_has_a_record():
    history = History().solo(40, unit_type="new-file", a=0.85, b=0.45)
    assert 0.1 < history.lead(unit_type="refactoring") < history.lead(unit_type="new-file")
    history.solo(40, unit_type="refactoring", a=0.45, b=0.85)
    assert history.lead(unit_type="refactoring") < 0


def test_other_repositories_are_borrowed_from_until_this_one_has_a_record():
    elsewhere = History("acme/other").solo(150, a=0.9, b=0.4)
    assert 0.1 < History().lead(pool=elsewhere.rows) < elsewhere.lead()
    assert History().solo(40, a=0.45, b=0.85).lead(pool=elsewhere.rows) < -0.05


def test_community_figures_are_a_capped_prior_and_stay_out_of_local_counts():
    def community(count):
        return [Score("integration", "a", count, 0), Score("integration", "b", 0, count)]

    assert 0 < History().lead(community=community(1)) < History().lead(community=community(10))
    assert History().lead(community=community(10)) == pytest.approx(
        History().lead(community=community(10**9))
    )
    history = History().unit(12, a=FAILED, b=MERGED)
    assert history.lead(community=community(10**9)) < 0
    assert local_scores(history.rows) == [Score("integration", "a", 0, 12), Score("integration", "b", 12, 0)]
    assert [arm.attempts for arm in summarise(history.rows).arms] == [12, 12]


def test_trust_in_the_gates_follows_mutation_strength_until_people_say_otherwise():
    def false_pass(history):
        belief = believe(ARMS, "integration", history.evidence())
        return belief.draw(400, history.now, random.Random(0)).false_pass.mean()

    unreviewed = [History().unit(5, strength=strength, a="passed") for strength in (1.0, None, 0.1)]
    sharp, unknown, blunt = map(false_pass, unreviewed)
    assert sharp < unknown < blunt
    assert false_pass(History().solo(60, CLOSED, strength=1.0, a=0.6)) > 0.75
    assert false_pass(History().solo(60, FAILED, strength=0.1, a=0.6)) < 0.2


def test_the_slopes_are_those_of_the_likelihood_summed_case_by_case():
    """Three candidates passed, the first won and was closed; a fourth attempt failed."""

    def log_likelihood(point):
        false_pass, judge = model.logistic(point[4:6])
        right, total = model.chance_right(point[:4], point[6]), 0.0
        for case in product([False, True], repeat=3):
            chance = (1 - right[3]) * (1 - false_pass)
            for arm, is_right in enumerate(case):
                chance = chance * (right[arm] if is_right else (1 - right[arm]) * false_pass)
            alike = case.count(case[0])
            wins = (1 if alike == 3 else judge if case[0] else 1 - judge) / alike
            total += chance @ model.DIFFICULTY_WEIGHTS * wins * (0.02 if case[0] else 1)
        return np.log(total)

    point = np.array([0.9, -0.3, 0.2, 0.5, -0.4, 1.0, 0.7])
    fates = np.array([[model.DISCARDED], [model.PASSED], [model.PASSED], [model.FAILED]])
    parts = np.array([[model.WINNER], [model.LOSER], [model.LOSER], [model.BYSTANDER]])
    by_score, by_world = model.slopes(point[:4, None], point[4:], fates, parts, np.array([False]))
    numeric = [
        (log_likelihood(point + step) - log_likelihood(point - step)) / 2e-5 for step in np.eye(7) * 1e-5
    ]
    assert [*by_score[:, 0], *by_world[0]] == pytest.approx(numeric, abs=1e-6)

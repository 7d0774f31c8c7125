import json
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.base import UnitType
from bot.core.errors import BadInput
from bot.core.routing import Score, local_scores, needs_confirmation, read_perf, summarise, write_perf
from bot.render.stats import render_stats
from tests.routing.history import FAILED, LOST, MERGED, WON, History


def test_stats_show_each_arms_record_interval_and_cost_per_merged_fix():
    history = History(usd={"a": 1.0, "b": 0.25}).unit(3, a=f"{WON} merged", b=LOST)
    history.unit(a=WON, b=f"{LOST} picked shipped merged").unit(a=f"{MERGED} reverted", b=FAILED)
    text = render_stats(summarise(history.rows))
    assert "| `a` | 5 | 5 | 3–2 | 60% (23% to 88%) | 3 | 1 | $1.67 |" in text
    assert "| `b` | 5 | 4 | 1–4 | 20% (4% to 62%) | 1 | 0 | $1.25 |" in text
    assert "all arms together: $1.56. People agreed with the judge on 3 of 4 verdicts (75%)." in text


def test_stats_do_not_pass_off_part_of_a_bill_as_the_whole():
    assert "| price unknown |" in render_stats(summarise(History(usd={"a": None}).unit(a=MERGED).rows))
    assert "no statistics" in render_stats(summarise([]))


def test_a_tie_is_nobodys_win_until_one_is_merged():
    assert local_scores(History().unit(a="passed shipped", b="passed").rows) == []
    assert local_scores(History().unit(a=MERGED, b="passed").rows) == [Score("integration", "a", 1, 0)]


def test_the_other_candidate_of_a_tie_loses_only_to_a_maintainers_pick():
    confirmed = History().unit(20, a="passed shipped confirmed", b="passed")
    assert local_scores(confirmed.rows) == [] and abs(confirmed.lead()) < 0.03
    picked = local_scores(History().unit(a="passed shipped picked", b="passed").rows)
    assert picked == [Score("integration", "a", 1, 0), Score("integration", "b", 0, 1)]


def test_ties_stop_asking_for_confirmation_after_ten():
    asks = [needs_confirmation(History().unit(n, a=MERGED, b="passed").rows, tie=True) for n in (9, 10)]
    assert asks == [True, False]


def test_arms_that_differ_in_letter_case_share_a_cell_of_the_file():
    text = write_perf([Score("new-file", "Ralph", 2, 1), Score("new-file", "ralph", 1, 0)])
    assert Score("new-file", "ralph", 3, 1) in read_perf(text, "strategy-perf.json")


@pytest.mark.parametrize(
    ("agreed", "overruled", "unanswered", "asks"),
    [(9, 0, 0, True), (10, 0, 0, False), (8, 2, 0, False), (7, 3, 0, True), (0, 0, 12, True)],
)
def test_confirmation_is_asked_for_ten_verdicts_and_while_agreement_is_low(
    agreed, overruled, unanswered, asks
):
    history = History().unit(20, a=MERGED).unit(agreed, a=f"{WON} confirmed merged", b=LOST)
    history.unit(overruled, a=WON, b=f"{LOST} picked").unit(unanswered, a=WON, b=LOST)
    assert needs_confirmation(history.rows) is asks


def test_the_toolkits_file_is_read_in_its_looser_forms():
    document = {
        "calibration_count": 3,
        "calibration_complete": False,
        "New-File": {"Ralph": {"wins": 2.0, "losses": None}, "superpowers": {}},
        "unknown": {"ralph": {"losses": 4, "total": 99}},
    }
    assert read_perf(json.dumps(document), "perf.json") == [
        Score("new-file", "ralph", 2, 0),
        Score("new-file", "superpowers", 0, 0),
        Score("unknown", "ralph", 0, 4),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{\n,", "not valid JSON, line 2"),
        ("[]", "the file must be a JSON object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        ('{"t": {"a": 1}}', "t.a must be a JSON object"),
        ('{"t": {"a": {}, "A": {}}}', "appears twice"),
        ('{"t": {"a": {"won": 1}}}', "neither wins nor losses"),
        *(
            (f'{{"t": {{"a": {{"wins": {n}}}}}}}', "t.a.wins must be a whole")
            for n in ("-1", "1.5", "true", "NaN")
        ),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(text, message):
    with pytest.raises(BadInput, match=rf"^perf\.json: .*{message}"):
        read_perf(text, "perf.json")


_COUNTS = st.integers(1, 10**9)


@given(
    st.dictionaries(
        st.tuples(st.sampled_from(get_args(UnitType)), st.text("ab-1", min_size=1)),
        st.tuples(_COUNTS, _COUNTS),
    )
)
def test_what_is_written_reads_back(cells):
    scores = {Score(*key, *counts) for key, counts in cells.items()}
    assert {score for score in read_perf(write_perf(scores), "perf.json") if score.wins} == scores

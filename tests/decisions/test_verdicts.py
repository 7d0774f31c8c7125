from hypothesis import given
from hypothesis import strategies as st

from bot.core.verdict import Comparison, Review, knockout, of_both_orders, of_review

REASONING = "Because of what the tests showed."


def says(choice):
    return Comparison(reasoning=REASONING, choice=choice, confidence="high")


def accepted(attempt):
    return of_review(attempt, Review(reasoning=REASONING, accept=True, confidence="high"))


@given(st.lists(st.integers(0, 3), min_size=1, max_size=6))
def test_a_knockout_finds_the_smallest_of_the_best_and_says_if_it_had_an_equal(merits):
    merit = dict(enumerate(merits, 1))

    def choice(a, b):
        return says("tie" if merit[a] == merit[b] else "A" if merit[a] > merit[b] else "B")

    verdict = knockout(list(merit), lambda a, b: of_both_orders(a, b, choice(a, b), choice(b, a)), accepted)
    assert verdict.winner == max(merit, key=merit.get)
    assert verdict.result == ("tie" if merits.count(max(merits)) > 1 else "winner")


@given(*[st.sampled_from(["A", "B", "tie", "neither"])] * 2)
def test_only_an_answer_that_survives_the_swap_counts(forward, backward):
    verdict = of_both_orders(1, 2, says(forward), says(backward))
    expected = {
        ("A", "B"): ("winner", 1),
        ("B", "A"): ("winner", 2),
        ("neither", "neither"): ("neither", None),
    }
    assert (verdict.result, verdict.winner) == expected.get((forward, backward), ("tie", 1))

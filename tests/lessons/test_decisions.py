from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.config import LessonOptions
from bot.core.lessons import (
    Checker,
    Lesson,
    Tally,
    Unreviewed,
    choose,
    effect,
    new_from_upstream,
    numbered,
    read_library,
    withhold_unreviewed,
    write_lesson,
)


def lesson(number, title, **fields):
    return numbered(Lesson(title=title, **fields), number)


def pages(lessons):
    return {lesson.path: write_lesson(lesson).encode() for lesson in lessons}


def sync(files, upstream, **options):
    return new_from_upstream(read_library(files), upstream, "acme/lessons", **options)


def titles(lessons):
    return [lesson.title for lesson in lessons]


def test_the_lessons_that_fit_the_task_are_chosen_and_promoted_ones_lead():
    promoted = [
        lesson(1, "Name things well"),
        lesson(2, "Round invoice totals once", languages=("python",)),
        lesson(3, "Quote the invoice path", languages=("shell",)),
        lesson(4, "Invoice views need CSRF", scope=("framework:flask",)),
    ]
    learned = [
        Unreviewed(id=1, title="Invoice totals are cents", advice="", files=("shop/other.py",)),
        Unreviewed(id=2, title="Keep the cache warm", advice="", files=("shop/bill.py",)),
        Unreviewed(id=3, title="Invoice buttons", advice="", files=("ui/app.ts",)),
    ]
    chosen = choose(promoted, learned, text="Invoice TOTALS!", files=["shop/bill.py"], tags=["domain:shop"])
    assert chosen == [promoted[1], promoted[0], learned[1], learned[0]]


def test_a_large_library_leaves_room_for_new_lessons():
    promoted = [lesson(n, f"Rule {n}") for n in range(50)] + [lesson(50, "Close sockets")]
    learned = [Unreviewed(id=n, title="New", advice="") for n in range(9)]
    assert choose(promoted, learned, text="sockets", files=[]) == [promoted[50], *promoted[:4], *learned[:3]]
    assert len(choose(promoted, text="", files=[])) == len(choose([], learned, text="", files=[])) == 8


@given(st.lists(st.integers(1, 300), max_size=20), st.integers(0, 900))
def test_the_budget_holds_and_a_long_lesson_shuts_out_no_shorter_one(sizes, budget):
    chosen = choose([lesson(1, "x" * size) for size in sizes], text="", files=[], budget=budget)
    assert len("".join(titles(chosen))) <= budget
    assert bool(chosen) == any(size <= budget for size in sizes)


def test_a_synced_blocker_advises_until_a_maintainer_enables_it():
    [(path, page)] = pages(sync({}, [lesson(4, "No eval", severity="blocker", regex="eval")])).items()
    assert b'origin: "acme/lessons:docs/lessons/0004-no-eval.md"' in page
    for content, blocks in [(page, False), (page.replace(b"enabled: false", b"enabled: true"), True)]:
        [hit] = Checker(read_library({path: content}).lessons).file("a.py", b"eval")
        assert hit.blocks == blocks


def test_sync_renumbers_on_a_clash_and_leaves_out_what_is_known_or_for_one_project():
    here = pages([lesson(1, "Ours"), lesson(9, "Pin versions", regex="latest")])
    upstream = [
        lesson(1, "Clashes"),
        lesson(2, "Free"),
        lesson(3, "Held"),
        lesson(4, "PIN versions.").model_copy(update={"path": "docs/lessons/0004-pins.md"}),
        lesson(5, "Same rule in other words", regex="latest"),
        lesson(6, "Theirs", scope=("project:theirs",)),
    ]
    new = sync(here, upstream, taken=[3, 10])
    assert [(one.id, one.path.removeprefix("docs/lessons/")) for one in new] == [
        ("11", "0011-clashes.md"),
        ("2", "0002-free.md"),
        ("12", "0012-held.md"),
    ]


@pytest.mark.parametrize("edit", [b"title: Reworded #", b"title: [broken"])
def test_sync_does_not_bring_back_a_lesson_that_was_edited_here(edit):
    upstream = [lesson(1, "Close sockets")]
    [(path, page)] = pages(sync({}, upstream)).items()
    assert sync({path: page.replace(b"title:", edit)}, upstream) == []


LESSONS = st.lists(
    st.builds(
        lesson,
        st.integers(1, 6),
        st.sampled_from(["A", "a.", "a!", "B", "C", "日", "本"]),
        regex=st.sampled_from([None, "x", "y", "z'"]),
    ),
    max_size=6,
).map(pages)


@given(here=LESSONS, there=LESSONS)
def test_sync_overwrites_nothing_and_has_nothing_to_add_the_second_time(here, there):
    upstream = read_library(there).lessons
    new = sync(here, upstream)
    assert new == sync(here, upstream[::-1])
    assert len({one.id for one in new} - {one.id for one in read_library(here).lessons}) == len(new)
    assert sync(here | pages(new), upstream) == []


def test_the_effect_matches_the_published_example():
    # Newcombe (1998), 56/70 against 48/80.
    found = effect(Tally(56, 70), Tally(48, 80))
    assert found[:3] == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
    assert (found.finding, effect(Tally(48, 80), Tally(56, 70)).finding) == ("helps", "hurts")


def test_a_few_runs_prove_nothing():
    assert effect(Tally(3, 3), Tally(0, 1)).finding == "unclear"
    assert effect(Tally(3, 3), Tally(0, 0)) is None


def test_about_a_tenth_of_runs_go_without_unreviewed_lessons():
    random = Random(1)
    assert 150 < sum(withhold_unreviewed(random, LessonOptions().withheld_share) for _ in range(2000)) < 250

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import BadInput
from bot.core.lessons import Lesson, choose, numbered, read_lesson, write_lesson
from bot.core.lessons.learned import (
    FILE,
    LINE,
    NOTHING,
    Learned,
    Sighting,
    contested,
    is_gone,
    title_and_advice,
)
from bot.core.lessons.questions import LessonDraft
from bot.core.lessons.references import first_word, named
from bot.core.lessons.scope import applies


def sighting(source="verdict", **fields):
    return Sighting(source=source, unit="#1", at=0, **fields)


def learned(number, source="verdict", **fields):
    usual = dict.fromkeys(["contradicts", "path", "pull", "draft"]) | {
        "state": "unreviewed",
        "gone": False,
        "title": "T",
    }
    named = {"id": number, "number": number, "repo": "1", "advice": "", "family": "f"}
    return Learned(**named, **usual | fields, grouped=True, evidence=[sighting(source)])


def test_a_file_prevails_over_a_maintainer_and_a_maintainer_over_the_judge():
    lessons = [
        learned(1, "maintainer"),
        learned(2, contradicts="U1"),
        learned(3, "maintainer", contradicts="docs/lessons/0001-a.md"),
        learned(4, contradicts="docs/lessons/0002-deleted.md"),
        learned(5, state="rejected"),
        learned(6, contradicts="U5"),
    ]
    assert contested(lessons, ["docs/lessons/0001-a.md"]) == {"U2": "U1", "U3": "docs/lessons/0001-a.md"}


def test_a_lesson_is_gone_only_when_all_that_it_ever_cited_is():
    landed, never_merged = sighting(code="x = 1", seen=LINE), sighting(code="y = 2", seen=FILE)
    assert is_gone([(landed, landed.found_in(b"x = 2\n"))])
    assert not is_gone([(landed, landed.found_in(b"\n\n    x = 1\r\n"))])
    assert not is_gone([(landed, FILE), (never_merged, FILE)])
    assert is_gone([(landed, NOTHING), (never_merged, NOTHING)])
    assert not is_gone([(landed, NOTHING), (sighting("maintainer"), NOTHING)])


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("u1", "U1"),
        ("`U2`.", "U2"),
        ("2 because", "U2"),
        ("0001", "1"),
        ("#7", "7"),
        ("docs/lessons/0007-b.md", "7"),
    ],
)
def test_a_lesson_is_named_as_people_write_it(argument, expected):
    files = [numbered(Lesson(title="a"), 1), numbered(Lesson(title="b"), 7)]
    found = named(first_word(argument)[0], [learned(1), learned(2)], files)
    assert (found.label if isinstance(found, Learned) else found.id) == expected
    with pytest.raises(BadInput, match=r"`docs/lessons/0001-a\.md` or `U1`"):
        named("1", [learned(1)], files)


def test_a_maintainers_lesson_is_not_crowded_out_by_the_judges():
    lessons = [learned(number, title="Round money").for_prompt() for number in range(1, 20)]
    chosen = choose([], [*lessons, learned(20, "maintainer").for_prompt()], text="money", files=[])
    assert chosen[0].id == 20


def test_a_maintainers_first_sentence_is_the_title():
    assert title_and_advice("Use a pool, e.g. Redis. It is faster.") == (
        "Use a pool, e.g. Redis.",
        "It is faster.",
    )
    assert title_and_advice("x" * 300)[1] == "x" * 300


@given(st.text(), st.text(), st.lists(st.text(), max_size=3), st.booleans())
def test_whatever_a_model_drafts_is_a_valid_file_with_no_accidental_regex(title, code, languages, specific):
    draft = LessonDraft(
        title=f"A{title}",
        description=title,
        advice=title,
        languages=languages,
        project_specific=specific,
        bad=code,
    )
    lesson = numbered(draft.lesson("Bills.js", {"framework:django"}), 1)
    read = read_lesson(lesson.path, write_lesson(lesson).encode())
    assert (read.title, read.regex, read.project_specific) == (lesson.title, None, specific)
    assert applies(read, [], {"framework:django"})

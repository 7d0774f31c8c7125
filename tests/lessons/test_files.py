import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import BadInput
from bot.core.lessons import (
    Checker,
    Lesson,
    LogRow,
    next_number,
    numbered,
    read_lesson,
    read_library,
    read_log,
    write_lesson,
    write_log,
)

PAGE = r"""---
id: 0036
title: "Sleeping blocks the event loop"
severity: blocker
languages: [python]
scope: [language:python, framework:starlette]
pattern:
  type: syntactic
  regex: "time\\.sleep\\("
fix: Await asyncio.sleep.
example:
  bad: |
    time.sleep(1)
  good: |
    await asyncio.sleep(1)
---

## Observation
Requests stalled.
"""


def read(text, path="docs/lessons/0036-sleep.md"):
    return read_lesson(path, text.encode())


def test_a_toolkit_lesson_keeps_its_id_as_written():
    lesson = read(PAGE)
    assert (lesson.id, lesson.type, lesson.regex) == ("0036", "syntactic", r"time\.sleep\(")
    assert lesson.scope == ("language:python", "framework:starlette")
    assert (lesson.advice, lesson.bad) == ("Await asyncio.sleep.", "time.sleep(1)\n")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + PAGE.replace("\n", "\r\n"),
        "\n\n" + PAGE.replace("---\n", "---  \n"),
        PAGE.replace("severity: blocker", "Severity: Blocker").replace("[python]", "Python"),
        PAGE.replace("fix:", "category:\norigin: null\nowner: platform\nfix:"),
    ],
)
def test_a_lesson_reads_the_same_however_it_was_saved(saved):
    assert read(saved) == read(PAGE)


def test_an_older_lesson_takes_its_id_from_its_name_and_its_title_is_no_regex():
    lesson = read(
        '---\ntitle: "Check a.*b"\nseverity: warning\napplies_to: all\nlesson_type: syntactic\n---\n'
        "\n## Context\n\nParsers\n\n## Recommendation\n\nValidate\nfirst.\n\n## Source\n\nRuns\n"
    )
    assert (lesson.id, lesson.severity, lesson.regex) == ("0036", "should-fix", None)
    assert lesson.advice == "Validate first."


def test_a_page_with_a_lesson_heading_is_a_lesson_and_other_pages_are_ignored():
    library = read_library(
        {
            "2026-02-28-quote.md": b"# Lesson: Quote paths\n\n---\n\n## Key Takeaway\n\nSpaces split them.\n",
            "TEMPLATE.md": PAGE.encode(),
            "FRAMEWORK.md": b"# Lessons and how we write them\n",
            "about.md": b"---\ntitle: About\n---\n",
        }
    )
    [lesson] = library.lessons
    assert (lesson.id, lesson.title, lesson.fix) == ("2026-02-28-quote", "Quote paths", "Spaces split them.")
    assert library.problems == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PAGE.replace(r"\\.", r"\."), ":9: not valid YAML"),
        ("\n\n" + PAGE.replace(r"\\.", r"\."), ":11: not valid YAML"),
        (PAGE.replace("blocker", "fatal"), ":4: `severity`"),
        (PAGE.replace("syntactic", "regex"), ":8: `type`"),
        (PAGE.replace("  regex:", "  rgx:"), ":7: `pattern`"),
        (PAGE.replace("title:", "name:"), ":1: `title`"),
        (PAGE.replace("fix:", "enabled: perhaps\nfix:"), ":10: `enabled`"),
        (PAGE.replace("Await", "\x01"), ":10: not valid YAML"),
        ("---\ntitle: x\n", ":1: the front matter has no closing"),
        ("", ":1: a lesson opens with"),
        ("---\ntitle: " + "[" * 500 + "\n---\n", ":2: nested deeper"),
        (PAGE + "x" * 300_000, ": larger than"),
    ],
    ids=range(12),
)
def test_an_invalid_file_is_named_with_its_line_and_the_rest_load(content, message):
    library = read_library({"0001-a.md": content.encode(), "0002-b.md": PAGE.encode()})
    assert [lesson.path for lesson in library.lessons] == ["0002-b.md"]
    assert library.problems[0].startswith(f"0001-a.md{message}")


@given(st.integers(0, len(PAGE)), st.text("[]{}:-&*!|>?'\"\\\n x0", max_size=8))
def test_a_damaged_file_is_either_read_or_named(place, damage):
    library = read_library({"0001-a.md": (PAGE[:place] + damage + PAGE[place:]).encode()})
    assert len(library.lessons) + len(library.problems) == 1


TEXT = st.text() | st.text(" \t\n\"':#-\\|a")


@given(title=TEXT.filter(str.split), fix=TEXT, bad=TEXT, good=TEXT, regex=TEXT, category=TEXT)
def test_what_is_written_is_read_back(regex, **fields):
    lesson = numbered(Lesson(regex=f"a{regex}b", origin="o/r:x.md", enabled=False, **fields), 61)
    assert read_lesson(lesson.path, write_lesson(lesson).encode()) == lesson


@pytest.mark.parametrize("title", ['Say "no": it\'s fine.', "a.*", "# x\n---\npattern:", "null", "日本語"])
def test_any_title_is_valid_yaml_and_never_a_regex(title):
    lesson = numbered(Lesson(title=title), 61)
    front = yaml.safe_load(write_lesson(lesson).split("\n---\n")[0])
    assert (front["id"], front["title"]) == (61, " ".join(title.split()))
    assert Checker([read(write_lesson(lesson))]).file("a.py", title.encode()) == []


def test_the_written_file_suits_a_checker_that_reads_line_by_line():
    lesson = read(PAGE).model_copy(update={"regex": r"mode='w\d'", "body": "a\n---\npattern:"})
    lines = write_lesson(lesson).splitlines()
    assert lines.count("---") == 2
    assert {"scope: [language:python, framework:starlette]", r'''  regex: "(mode='w\\d')"'''} <= set(lines)


@pytest.mark.parametrize(("newest", "expected"), [("0060", "0061"), ("0082", "0083"), ("sub/0099", "0100")])
def test_the_next_number_ignores_dates(newest, expected):
    paths = [f"docs/lessons/{name}.md" for name in ("0008-a", f"{newest}-http-4040", "2026-02-28-x")]
    lesson = numbered(Lesson(title="Don't trust ../Café: ever."), next_number(paths))
    assert lesson.path == f"docs/lessons/{expected}-don-t-trust-cafe-ever.md"


def test_two_open_promotions_never_take_the_same_number():
    assert next_number([]) == 1
    assert next_number(["0060-a.md"], taken=[61]) == 62


def test_both_shapes_of_the_log_are_read_and_a_row_per_occurrence_is_written():
    counted = {"pattern": "Pin it", "context": None, "occurrences": 3, "last_seen": "2026", "promoted": True}
    single = {"pattern": "Test first", "recommendation": "Start red", "work_unit": 2, "unknown": []}
    rows = read_log("log.json", json.dumps([counted, single]))
    assert rows == [
        LogRow(pattern="Pin it", occurrences=3, timestamp="2026", promoted=True),
        LogRow(pattern="Test first", recommendation="Start red", work_unit="2"),
    ]
    once = rows[0].model_copy(update={"occurrences": 1})
    assert read_log("log.json", write_log(rows)) == [once, once, once, rows[1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("{}", "should be a list"),
        ('["x"]', "row 1: should be an object"),
        ('[{"pattern": "a"}, {"pattern": " "}]', "row 2: `pattern`"),
        ('[{"pattern": "a", "occurrences": 1000000000}]', "more than the limit"),
    ],
    ids=range(6),
)
def test_a_bad_log_is_refused_with_its_cause(text, message):
    with pytest.raises(BadInput, match=f"log.json: {message}"):
        read_log("log.json", text)

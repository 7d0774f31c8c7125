import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.adapters.git import Mirror
from bot.adapters.lesson_files import files_at, library_at, tags_at
from bot.core.lessons import Checker, Lesson, advisory_reason, try_rule, write_lesson

EVAL = Lesson(
    id="7",
    path="docs/lessons/0007-eval.md",
    title="Never evaluate input",
    severity="blocker",
    languages=("python",),
    regex=r"\beval\(",
    bad="eval(x)\n",
    good="literal_eval(x)\n",
)


def changed(**fields):
    return EVAL.model_copy(update=fields)


def lines_hit(regex, text):
    checker = Checker([Lesson(title="t", regex=regex)])
    assert checker.not_run == []
    return [hit.line for hit in checker.file("a.py", text.encode())]


@pytest.fixture
def mirror(tmp_path):
    return Mirror(tmp_path / "mirror")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"bad": "exec(x)"}, "misses its own bad example"),
        ({"good": "eval('1')"}, "matches its own good example"),
        ({"enabled": False}, "enabled: false"),
    ],
)
def test_a_doubtful_or_disabled_blocker_only_advises(fields, reason):
    hits = Checker([EVAL, changed(**fields)]).file("a.py", b"\neval(y)\n")
    assert sorted((hit.line, hit.blocks) for hit in hits) == [(2, False), (2, True)]
    assert reason in advisory_reason(changed(**fields))


@pytest.mark.parametrize(
    ("fields", "path", "tags", "hit"),
    [
        ({}, "a.js", [], False),
        ({}, "A.PYI", [], True),
        ({"languages": ("python", "all")}, "Makefile", [], True),
        ({"languages": ("go",)}, "main.go", [], True),
        ({"languages": ("all",), "scope": ("language:bash",)}, "a.sh", ["language:python"], True),
        ({"languages": ("all",), "scope": ("language:bash",)}, "a.py", [], False),
        ({"scope": ("framework:flask",)}, "a.py", [], True),
        ({"scope": ("framework:flask",)}, "a.py", ["framework:flask"], True),
        ({"scope": ("framework:flask",)}, "a.py", ["framework:django"], False),
        ({"languages": ("all",)}, "docs/lessons/0007-eval.md", [], False),
    ],
)
def test_a_rule_keeps_to_its_languages_and_scope(fields, path, tags, hit):
    assert bool(Checker([changed(**fields)], tags).file(path, b"eval(x)")) == hit


@pytest.mark.parametrize(
    ("regex", "text", "lines"),
    [
        (r"\Aa\Z", "\ufeffa\r\nba\r\na", [1, 3]),
        (r"a\h+b|c[\h,]d", "a \tb\nab\nc d", [1, 3]),
        (r"a\Kb(?#why)", "b\nab", [2]),
        (r"(?<=self\.)x(?=\(|$)", "self.x()\nx()\nself.xy\nself.x", [1, 4]),
        (r"\\h[(?=]", "\\h=\n =", [1]),
        (r"\Q\h\E", " \n\\h", [2]),
        (r"a\s+[^x]*b", "a\nb\na b", [3]),
        (r"(a+)+$", "a" * 100_000 + "!\na", [2]),
    ],
    ids=range(8),
)
def test_pcre_is_translated_where_that_is_exact(regex, text, lines):
    assert lines_hit(regex, text) == lines


@pytest.mark.parametrize(
    "regex",
    [r"a(?!b)", r"(a)\1", r"a(?=b)b", r"x(?<=x)y", r"(?<=a)?b", r"a++a", "(", "a" * 3000, r"\pL{900}"],
)
def test_a_regex_that_needs_backtracking_is_named_and_not_run(regex):
    checker = Checker([changed(regex=regex), EVAL])
    assert "0007-eval.md: its regex is not run" in checker.not_run[0]
    assert len(checker.file("a.py", b"eval(aa) ab xy")) == 1


PIECES = ["a", "b+", ".", r"\s*", "[^a]", "^", "$", "(a|b)", r"\b", "|", "a?", r"\A", r"\Z"]


@given(
    behind=st.sampled_from(["", "(?<=a)"]),
    pieces=st.lists(st.sampled_from(PIECES), min_size=1, max_size=4),
    ahead=st.sampled_from(["", "(?=b| )"]),
    text=st.text("ab -\n", max_size=30),
)
def test_one_pass_finds_what_a_search_of_each_line_finds(behind, pieces, ahead, text):
    regex = behind + "".join(pieces) + ahead
    expected = [number for number, line in enumerate(text.splitlines(), 1) if re.search(regex, line)]
    assert lines_hit(regex, text) == expected


def test_each_of_many_rules_reports_under_its_own_id():
    checker = Checker(Lesson(id=str(n), title="t", regex=rf"\bcall{n}\b") for n in range(100))
    assert [hit.id for hit in checker.file("a.py", b"call99\ncall32\ncall0")] == ["99", "32", "0"]


def test_only_the_lines_a_candidate_adds_are_checked(mirror):
    old = b"eval(old)\n" + b"pass\n" * 20
    base = mirror.edit(None, {"a.py": old, "before.py": b"eval(moved)\n"})
    files = {
        "a.py": b"++ b/x.txt\n" + old + b"eval(new)",
        'é "b".py': b"x\r\neval(y)\r\n",
        "before.py": None,
        "after.py": b"eval(moved)\neval(moved)\n",
    }
    hits = Checker([EVAL]).patch(mirror.diff(base, mirror.edit(base, files)))
    assert [(hit.path, hit.line) for hit in hits] == [("a.py", 23), ("after.py", 2), ('é "b".py', 2)]
    assert all(hit.blocks for hit in hits)


@pytest.mark.parametrize(
    ("hits", "lines", "kind"), [(5, 9, "syntactic"), (6, 9, "semantic"), (6, 60_000, "syntactic")]
)
def test_a_rule_that_is_noisy_on_the_repository_is_promoted_as_semantic(mirror, hits, lines, kind):
    commit = mirror.edit(None, {"a.py": b"eval(x)\n" * hits + b"\n" * lines, "b.py": b"\0eval(x)"})
    trial = try_rule(EVAL, files_at(mirror, commit))
    assert (trial.lesson.type, len(trial.hits), bool(trial.reason)) == (kind, hits, kind == "semantic")


@pytest.mark.parametrize("fields", [{"good": ""}, {"bad": "x"}, {"regex": r"(e)\1"}])
def test_an_unproven_rule_is_promoted_as_semantic(fields):
    assert try_rule(changed(**fields), []).lesson.type == "semantic"


def test_lessons_and_tags_are_read_at_a_commit(mirror):
    bare = mirror.edit(None, {"docs/lessons.md": b"# Lesson: Not in the folder"})
    files = {
        "docs/lessons/deep/0007-eval.md": write_lesson(EVAL).encode(),
        "docs/lessons/0008-huge.md": b"x" * 300_000,
        "docs/lessons/0009-picture.png": b"\x89",
        "CLAUDE.md": b"## Scope Tags\r\n- language:python, Domain:Shop\r\n## Other\r\nproject:no\r\n",
    }
    commit = mirror.edit(bare, files)
    assert (library_at(mirror, bare), tags_at(mirror, bare)) == (([], [], []), set())
    library = library_at(mirror, commit)
    assert library.lessons == [changed(path="docs/lessons/deep/0007-eval.md")]
    assert library.problems == ["docs/lessons/0008-huge.md: larger than the limit of 256 KB"]
    assert tags_at(mirror, commit) == {"language:python", "domain:shop"}

import json
import shlex
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from bot.adapters.embeddings import DIMENSIONS, embed, shortlist
from bot.core.lessons import Lesson, numbered, write_lesson
from tests.support.repos import mab, write_files

HOOKS = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
LESSONS = [
    Lesson(
        title="Never evaluate user input", severity="blocker", regex=r"eval\(", bad="eval(x)", fix="Parse"
    ),
    Lesson(title="Log, and do not print\x1b[2J", regex=r"print\(", scope=("domain:web",)),
    Lesson(title="Close database connections when done"),
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    lessons = [numbered(lesson, number) for number, lesson in enumerate(LESSONS, 1)]
    write_files(tmp_path, {lesson.path: write_lesson(lesson) for lesson in lessons})
    write_files(tmp_path, {"docs/lessons/old/0004-x.md": '---\ntitle: "\\."\n---\n', "ok.py": "print(1)\n"})
    monkeypatch.chdir(tmp_path)


def test_list_prints_only_json_and_names_the_invalid_file():
    done = mab("lessons", "list", "--json")
    rows = [(row["id"], row["type"], row["regex"]) for row in json.loads(done.stdout)]
    assert rows == [("1", "syntactic", r"eval\("), ("2", "syntactic", r"print\("), ("3", "semantic", None)]
    assert done.returncode == 0
    assert "docs/lessons/old/0004-x.md:2: not valid YAML" in done.stderr


def test_check_fails_on_a_blocker_in_the_projects_own_code(tmp_path):
    ignored = ["node_modules/a.js", ".git/a", "env/pyvenv.cfg", "env/a.py"]
    write_files(tmp_path, dict.fromkeys([*ignored, "src/bad.py"], "\neval(x)\n"))
    (tmp_path / "src/loop").symlink_to(tmp_path)
    done = mab("lessons", "check", ".", "ok.py", "--lessons", tmp_path / "docs/lessons", "--json")
    hits = [(hit["id"], hit["path"], hit["line"], hit["blocks"]) for hit in json.loads(done.stdout)]
    assert (done.returncode, hits) == (1, [("2", "ok.py", 1, False), ("1", "src/bad.py", 2, True)])


def test_the_hook_passes_a_commit_that_has_only_advice():
    [hook] = yaml.safe_load(HOOKS.read_text())
    done = mab(*shlex.split(hook["entry"])[1:], "ok.py", "docs/lessons/0001-never-evaluate-user-input.md")
    assert done.returncode == 0
    assert done.stdout.startswith("ok.py:1: should-fix [lesson-2] Log, and do not print\\x1b[2J\nHits: 1")


def test_scope_tags_come_from_the_repository_or_the_command_line(tmp_path):
    write_files(tmp_path, {"CLAUDE.md": "## Scope Tags\ndomain:cli\n"})
    assert json.loads(mab("lessons", "check", "ok.py", "--json").stdout) == []
    assert len(json.loads(mab("lessons", "check", "ok.py", "--json", "--scope", "domain:web").stdout)) == 1


@pytest.mark.parametrize("args", [("check", "missing"), ("list", "--lessons", "missing")])
def test_a_missing_path_is_bad_input(args):
    done = mab("lessons", *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert "missing: no such" in done.stderr


def test_similar_says_so_when_the_model_cannot_be_loaded(tmp_path):
    env = {"MAB_DATA_DIR": str(tmp_path / "data"), "HF_HUB_OFFLINE": "1"}
    done = mab("lessons", "similar", "--json", stdin="anything\n", env=env)
    assert (done.returncode, done.stdout) == (1, "")
    assert "could not be loaded" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_shortlist_is_best_first():
    def vector(*head):
        return array("f", [*head, *[0] * (DIMENSIONS - len(head))]).tobytes()

    known = {"far": vector(0, 1), "near": vector(0.75, 0.5), "same": vector(1)}
    assert shortlist([vector(1)], known, 2) == [[("same", 1.0), ("near", 0.75)]]
    assert shortlist([vector(1)], {}) == [[]]


@pytest.mark.extended
def test_a_lesson_is_found_from_other_words_and_then_without_a_network(tmp_path):
    lines = ["Release the SQL handle afterwards", "", "Untrusted strings must not be executed"]
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: embed(tmp_path, lines[:1])[0], range(4)))) == 1
    env = {"MAB_DATA_DIR": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    answers = json.loads(mab("lessons", "similar", "--json", stdin="\r\n".join(lines), env=env).stdout)
    assert [[Path(near["path"]).name[:4] for near in row[:1]] for row in answers] == [["0003"], [], ["0001"]]

import json
from pathlib import Path

import pytest

from bot.demo import story
from bot.demo.model import ScriptedModel
from tests.support.repos import git, mab, make_repo, write_files

CRITERION = "python3 -c 'from bills import split; assert sorted(split(103, 4)) == [25, 26, 26, 26]'"


def config(**commands):
    arms = [{"name": name, "command": line} for name, line in commands.items()]
    return json.dumps({"setup": [], "gate": ["python3 -m unittest"], "routing": "race", "arms": arms})


RIGHT, WRONG = story.writing({"bills.py": story.RIGHT}), story.writing({"bills.py": story.PLAUSIBLE})


class Laptop:
    def __init__(self, folder):
        self.folder, self.repo = folder, folder / "my bills"
        self.env = {"MAB_DATA_DIR": str(folder / "data")}
        make_repo(self.repo, story.FILES, branch="work")
        self.write(
            {"design.md": "# Spread the cents\n\nOne each.\n", "mab.yml": config(good=RIGHT, bad=WRONG)}
        )
        self.criterion(CRITERION)

    def write(self, files):
        write_files(self.folder, files)

    def criterion(self, line):
        self.write(
            {"prd.json": json.dumps({"tasks": [{"id": 1, "description": "Add up", "criterion": line}]})}
        )

    def run(self, *flags, **files):
        files = files or {"design": "design.md", "prd": "prd.json", "config": "mab.yml"}
        options = [part for name, file in files.items() for part in (f"--{name}", self.folder / file)]
        return mab("run", "--repo", self.repo, *options, *flags, env=self.env)

    def branches(self):
        return git(self.repo, "branch", "--format=%(refname:short)").split()


@pytest.fixture
def laptop(tmp_path):
    return Laptop(tmp_path)


def test_command_arms_need_no_model_and_a_dirty_checkout_is_left_alone(laptop):
    write_files(laptop.repo, {"bills.py": "half-written", "scratch.txt": "mine"})
    git(laptop.repo, "add", "scratch.txt")
    before = git(laptop.repo, "status", "--porcelain")
    done = laptop.run("--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["outcome"], result["winner"]) == (0, "winner", "good")
    assert {each["arm"]: each["passed"] for each in result["candidates"]} == {"good": True, "bad": False}
    assert git(laptop.repo, "show", f"{result['branch']}:bills.py") == story.RIGHT.strip()
    assert git(laptop.repo, "rev-parse", f"{result['branch']}^") == git(laptop.repo, "rev-parse", "HEAD")
    assert (
        laptop.branches() == [result["branch"], "work"]
        and git(laptop.repo, "status", "--porcelain") == before
    )
    assert (laptop.repo / "bills.py").read_text() == "half-written"
    assert "good: passed the gates" in done.stderr and "/mab" not in done.stderr.replace(
        result["records"], ""
    )
    git(laptop.repo, "fsck", "--strict")


@pytest.mark.slow
def test_with_no_judge_two_passers_tie_and_the_smaller_goes_forward(laptop):
    laptop.write({"mab.yml": config(long=f"{RIGHT}; seq 9 > more.txt", short=RIGHT)})
    result = json.loads(laptop.run("--json").stdout)
    assert (result["outcome"], result["winner"]) == ("tie", "short")


def test_when_no_arm_changes_anything_there_is_no_winner_and_no_branch(laptop):
    laptop.write({"mab.yml": config(idle="true", broken="exit 3")})
    done = laptop.run("--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["outcome"], result["branch"]) == (1, "none", None)
    assert laptop.branches() == ["work"]


@pytest.mark.parametrize("line", ["true", "test -f bills.py"])
def test_a_supplied_criterion_that_cannot_fail_is_refused_before_any_attempt(laptop, line):
    laptop.criterion(line)
    done = laptop.run()
    assert done.returncode == 2 and "prd.json" in done.stderr and "attempt queued" not in done.stderr


@pytest.mark.slow
def test_a_plans_batches_are_units_each_built_on_the_last(laptop):
    plan = "# Two files\n" + "".join(
        f"\n## Batch {n}: File {n}\n\n### Task {n}: Make it\n\n- Create: `f{n}.txt`\n\n"
        f"Run: `test -s f{n}.txt`\nExpected: PASS\n"
        for n in (1, 2)
    )
    laptop.write(
        {"plan.md": plan, "mab.yml": config(only="[ -e f1.txt ] && echo 2 > f2.txt || echo 1 > f1.txt")}
    )
    result = json.loads(laptop.run("--json", plan="plan.md", config="mab.yml").stdout)
    assert git(laptop.repo, "diff", "--name-only", "work", result["branch"]).split() == ["f1.txt", "f2.txt"]
    assert git(laptop.repo, "log", "-1", "--format=%s", result["branch"]) == "Two files"


@pytest.mark.slow
@pytest.mark.parametrize(("made", "result"), [("f1.txt f2.txt", "winner"), ("f1.txt", "failed")])
def test_a_batch_is_passed_over_only_if_an_earlier_one_has_done_its_work(laptop, made, result):
    plan = "# Two files\n" + "".join(
        f"\n## Batch {n}: File {n}\n\n### Task {n}: Think\n\nIt has no check of its own.\n\n"
        f"### Task {n + 2}: Make it\n\nRun: `test -e f{n}.txt`\nExpected: PASS\n"
        for n in (1, 2)
    )
    laptop.write({"plan.md": plan, "mab.yml": config(only=f"for f in {made}; do echo ok > $f; done")})
    done = laptop.run("--json", plan="plan.md", config="mab.yml")
    assert (done.returncode == 0) == (result == "winner"), done.stderr
    assert ("Unit 2 needs no change" in done.stderr) == (result == "winner")
    assert ("changes nothing" in done.stderr) == (result == "failed")


@pytest.mark.slow
def test_an_issue_goes_through_the_same_pipeline_as_on_github(laptop):
    laptop.write({"issue.md": f"\ufeff# {story.TITLE}\r\n\r\n{story.BODY}\r\n"})
    with ScriptedModel(story.script) as model:
        laptop.env |= model.env | {"MAB_MODEL": story.MODEL}
        dry = laptop.run("--dry-run", issue="issue.md")
        assert dry.returncode == 0 and "Racing superpowers and ralph" in dry.stdout and not model.requests
        done = laptop.run(issue="issue.md")
    assert done.returncode == 0 and "superpowers wins" in done.stdout
    assert git(laptop.repo, "log", "-1", "--format=%s", laptop.branches()[0]) == story.DESIGN["title"]


@pytest.mark.slow
def test_mistakes_on_the_command_line_are_named(laptop):
    laptop.write({"issue.md": "Fix it\n", "empty.md": "\n", "bad.yml": "aproval: auto\n"})
    for files, cause in [
        ({"design": "design.md"}, "--prd"),
        ({"issue": "missing.md"}, "missing.md"),
        ({"issue": "empty.md"}, "empty.md: it is empty"),
        ({"issue": "issue.md", "config": "bad.yml"}, "aproval"),
        ({"issue": "issue.md"}, "MAB_MODEL"),
    ]:
        done = laptop.run(**files)
        assert done.returncode == 2 and cause in done.stderr, done.stderr


def test_a_cheap_model_joins_the_arms_and_tasks_that_are_done_are_left_out(laptop):
    done = [
        {"id": id, "title": f"Old {id}", "criterion": "test -f bills.py", "passes": True} for id in range(5)
    ]
    still_open = {"id": 9, "title": "Add up", "criterion": CRITERION, "blocked_by": [0], "passes": False}
    laptop.write({"prd.json": json.dumps([*done, still_open])})
    laptop.env |= {"MAB_MODEL": story.MODEL, "MAB_CHEAP_MODEL": "anthropic:claude-haiku-4-5"}
    [unit] = json.loads(laptop.run("--dry-run", "--json", design="design.md", prd="prd.json").stdout)["units"]
    assert "Old" not in unit["title"] and sorted(unit["stages"][0]) == ["ralph", "ralph-cheap", "superpowers"]


@pytest.mark.slow
def test_a_losing_patch_applies_whatever_its_lines_hold(laptop):
    fixture = b"caf\xe9\npostgres://postgres:postgres@localhost\n"
    (laptop.repo / "fixture.txt").write_bytes(fixture)
    git(laptop.repo, "add", ".")
    git(laptop.repo, "commit", "-m", "Add a fixture")
    laptop.write({"mab.yml": config(bad="echo ftp://user:secret@host >> fixture.txt")})
    records = Path(json.loads(laptop.run("--json").stdout)["records"])
    git(laptop.repo, "apply", min(records.rglob("*.patch")))
    assert (laptop.repo / "fixture.txt").read_bytes() == fixture + b"ftp://user:secret@host\n"


@pytest.mark.slow
@pytest.mark.parametrize(("title", "succeeds"), [("Refactor the split", False), ("Verify the suite", True)])
def test_checks_that_always_passed_excuse_only_a_batch_that_asks_for_no_change(laptop, title, succeeds):
    plan = (
        "# Two steps\n\n## Batch 1: File\n\n### Task 1: Make it\n\nRun: `test -s f1.txt`\n\n"
        f"## Batch 2: More\n\n### Task 2: {title}\n\nRun: `python3 -m unittest`\n"
    )
    laptop.write({"plan.md": plan, "mab.yml": config(only="echo 1 > f1.txt")})
    done = laptop.run(plan="plan.md", config="mab.yml")
    assert (done.returncode == 0, "changes nothing" in done.stderr) == (succeeds, not succeeds), done.stderr

"""Our own time in a whole run, and what a race adds: python -m benchmarks.runs REPOSITORY

REPOSITORY is a git repository, such as Django's. Agents, gates and the scripted model answer at once.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import MAB, Row, medians, process, show
from bot.demo import story
from bot.demo.model import Output, Say, Shell
from bot.demo.service import own_environment
from tests.support.app import App, running_app
from tests.support.repos import git, make_repo, write_files

CRITERION = "test -s answer.txt"
PRD = {"tasks": [{"id": "1", "title": "Write the answer", "criteria": [CRITERION]}]}
WORKTREES = "two `git worktree add`, and their removal"


def _config(*commands: str) -> str:
    arms = [{"name": f"arm{number}", "command": line} for number, line in enumerate(commands)]
    return json.dumps(
        {"setup": [], "gate": ["test -d ."], "approval": "auto", "routing": "race", "arms": arms}
    )


def _local_run(folder: Path, repository: Path, name: str, *commands: str) -> Callable[[], None]:
    write_files(folder, {"design.md": "# Answer\n", "prd.json": json.dumps(PRD), name: _config(*commands)})
    files = ("--design", folder / "design.md", "--prd", folder / "prd.json", "--config", folder / name)
    return process(
        MAB, "run", "--repo", repository, *files, env=own_environment({"MAB_DATA_DIR": str(folder / "data")})
    )


def _worktrees(repository: Path, folder: Path) -> None:
    for name in "ab":
        git(repository, "worktree", "add", "--detach", "--quiet", folder / name)
    for name in "ab":
        git(repository, "worktree", "remove", folder / name)


def _label_to_pull_request(app: App, repo) -> None:
    before = len(repo.pulls)
    app.label(repo)
    app.wait_for(lambda: len(repo.pulls) > before and repo.pulls[before].comments, 600)


def own_time(source: Path, rounds: int) -> list[Row]:
    instant = ("echo 1 > answer.txt", "echo 22 > answer.txt")
    with tempfile.TemporaryDirectory() as scratch, running_app(Path(scratch)) as app:
        folder, repository = Path(scratch), Path(scratch, "repository")
        git(folder, "clone", "--quiet", source.absolute(), repository)
        app.script.answers = {
            "Design": {"title": "Answer", "summary": "Write it.", "files": ["answer.txt"]},
            "Prd": PRD,
            "Comparison": lambda asked: {
                "choice": "B" if "+22" in asked.text.partition("# Candidate B")[2] else "A",
                "confidence": "high",
                "reasoning": "It is the fuller answer.",
            },
        }
        # A first run elsewhere loads the libraries, so that "cold" is about the repository alone.
        _label_to_pull_request(app, app.repo(files={".github/mab.yml": _config(*instant)}))
        repo = app.github.create_repo("account200/large", repository)
        repo.commit({".github/mab.yml": _config(*instant)})
        ours = [
            lambda: _label_to_pull_request(app, repo),
            _local_run(folder / "local", repository, "race.yml", *instant),
        ]
        cold = medians(*ours, rounds=1)
        *warm, baseline = medians(*ours, lambda: _worktrees(repository, folder), rounds=rounds)
    names = ("Label to pull request, two arms", "`mab run`, two arms, whole process")
    return [
        Row(f"{name}, {state}", seconds[index], baseline, "s", WORKTREES, target)
        for index, name in enumerate(names)
        for state, seconds, target in (("warm", warm, "at most 1×"), ("cold", cold, "none"))
    ]


def race() -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        folder, sleeper = Path(scratch), "sleep 10; echo 1 > answer.txt"
        make_repo(folder / "repository", story.FILES)
        both = _local_run(
            folder, folder / "repository", "two.yml", sleeper, sleeper.replace("echo 1", "echo 22")
        )
        two, one = medians(both, _local_run(folder, folder / "repository", "one.yml", sleeper), rounds=3)
    return Row("A race of two agents that each sleep 10 s", two, one, "s", "one alone", "at most 1.15×")


def cached_share(source: Path, turns: int) -> Row:
    """Each agent reads 150 lines of another real file in each turn, then answers."""
    files = [
        path
        for path in git(source, "ls-files", "*.py", "*.js").split()
        if (source / path).stat().st_size > 6000
    ]

    def agent(asked):
        if asked.output:
            return Output(
                {"Prd": PRD, "Design": {"title": "Answer", "summary": "Write it.", "files": files[:3]}}.get(
                    asked.output
                )
                or story.ANSWERS.get(asked.output, {})
            )
        if "# How to work" not in asked.text or asked.turn == turns:
            return Say("Done.")
        path = files[(2 * asked.turn + len(story.arm_of(asked)) % 2) % len(files)]
        return Shell(f"echo 1 > answer.txt; head -150 {path}")

    with tempfile.TemporaryDirectory() as scratch, running_app(Path(scratch)) as app:
        app.model.script = agent
        repo = app.github.create_repo("account0/large", source)
        repo.commit({".github/mab.yml": "setup: []\ngate: []\napproval: auto\nrouting: race\n"})
        _label_to_pull_request(app, repo)
        tokens = [each.tokens for each in app.model.requests if "# How to work" in each.conversation.text]
    share = 100 * sum(each.cache_read for each in tokens) / sum(each.input for each in tokens)
    return Row(
        f"Prompt tokens from cache, attempts of {turns} turns",
        share,
        100,
        "%",
        "all of them",
        "at least 0.85×",
    )


def measure(source: Path, rounds: int = 5) -> list[Row]:
    return [*own_time(source, rounds), race(), cached_share(source, 10), cached_share(source, 30)]


if __name__ == "__main__":
    show(measure(Path(sys.argv[1])))

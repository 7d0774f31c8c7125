import json
import signal
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import new_app
from bot.cli.progress import print_markdown
from bot.core.errors import Fault
from bot.demo import story
from bot.demo.github import GitHubStandIn
from bot.demo.github.issues import Issue
from bot.demo.github.repository import Repository
from bot.demo.model import ScriptedModel
from bot.demo.service import Service

app = new_app()
WAIT_SECONDS = 120


@app.command()
def demo(
    keep: Annotated[bool, typer.Option("--keep", help="Stay up afterwards, until Ctrl-C.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the address, repository and token as JSON.")
    ] = False,
) -> None:
    """Go from label to pull request. GitHub is a local stand-in, and the model is scripted."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mab-demo-")))
        github = stack.enter_context(GitHubStandIn(folder / "github"))
        model = stack.enter_context(ScriptedModel(story.script))
        own = {
            "MAB_DATA_DIR": str(folder / "data"),
            "MAB_MODEL": story.MODEL,
            "MAB_DRAIN_SECONDS": "1",
            "MAB_ACCOUNTS": "acme",
        }
        service = Service("serve", github.environment() | model.env | own, folder / "service.log")
        stack.callback(service.stop)
        typer.echo(
            "GitHub is a local stand-in, and the model is scripted. The App and its sandboxes are real.",
            err=as_json,
        )
        service.wait_until_ready()
        github.hooks.url = f"{service.url}/webhook"
        repo = github.create_repo("acme/bills", story.FILES)
        _play(github, repo, as_json)
        if as_json:
            print(
                json.dumps(
                    {"github_url": github.url, "repo": repo.full_name, "token": github.maintainer.token}
                ),
                flush=True,
            )
        elif keep:
            print(f"\nThe App is at {service.url}, and GitHub's API at {github.url}/repos/{repo.full_name}.")
            print(f"The maintainer's token is {github.maintainer.token}. Ctrl-C stops both.", flush=True)
        if keep:
            typer.echo(f"The dashboard: {service.url}/runs/1 (sign in as maintainer)", err=as_json)
            with suppress(KeyboardInterrupt):
                signal.pause()


def _play(github: GitHubStandIn, repo: Repository, to_stderr: bool) -> None:
    began = time.monotonic()

    def tell(text: str) -> None:
        typer.echo(f"{time.monotonic() - began:5.1f} s  {text}", err=to_stderr)

    def wait_for_label(issue: Issue, label: str) -> None:
        with suppress(TimeoutError):
            github.wait_for(lambda: {label, "mab:failed"} & set(issue.labels), WAIT_SECONDS)
        if label not in issue.labels:
            raise Fault("\n\n".join(["the demo's run went wrong:", *(each.body for each in issue.comments)]))

    issue = repo.open_issue(story.TITLE, story.BODY)
    issue.label("mab-run")
    tell(f"The maintainer labels issue #{issue.number}: {story.TITLE}")
    wait_for_label(issue, "mab:needs-you")
    tell("The App has a design, research, and criteria that fail on the base. The maintainer approves.")
    issue.comment("/mab approve")
    wait_for_label(issue, "mab:in-review")
    pull = repo.pulls[0]
    tell(f"Two arms have raced. Pull request #{pull.number} is open: {pull.title}\n")
    print_markdown(pull.comments[0].body, to_stderr=to_stderr)

"""The real App in a process of its own, between the GitHub stand-in and the scripted model."""

import itertools
import json
import os
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from bot.adapters.store import inbox, outcomes, queue, runs
from bot.adapters.store.database import Database
from bot.demo import story
from bot.demo.github import GitHubStandIn
from bot.demo.model import Output, Say, ScriptedModel, Shell
from bot.demo.service import Service
from tests.support.repos import mab

# GitHub's limit on writes is per installation, so each story gets an account of its own.
ACCOUNTS = [f"account{number}" for number in range(300)]
CONFIG = "setup: []\ngate: [python3 -m unittest]\nrouting: race\n"
AUTO = "approval: auto\n"


class Script:
    """The demo's script, with any part replaced.

    `answers` are by output type and `work` is by strategy. Each is a value, or a function of the conversation.
    Work is files to write, or a shell line.
    """

    def __init__(self):
        self.answers, self.work = {}, {}

    def __call__(self, conversation):
        if conversation.output:
            part = self.answers.get(conversation.output)
        elif conversation.turn == 1 and "# How to work" in conversation.text:
            part = self.work.get(story.arm_of(conversation))
        else:
            return Say("Done.")
        part = part(conversation) if callable(part) else part
        if part is None:
            return story.script(conversation)
        if isinstance(part, dict):
            return Output(part) if conversation.output else Shell(story.writing(part))
        return Shell(part) if isinstance(part, str) else part


class App:
    def __init__(self, folder, github, model, settings):
        self.folder, self.github, self.model, self.settings = folder, github, model, settings
        self.database = Database(settings.get("MAB_DATABASE_URL") or f"sqlite:///{folder}/data/mab.db")
        self._accounts = iter(ACCOUNTS)
        self._logs = itertools.count()
        self.reset()

    def reset(self):
        self.script = self.model.script = Script()
        self.model.requests.clear()
        self.github.calls.clear()
        self.github.hooks.deliveries.clear()
        self.github.faults.pending.clear()

    def start(self, command="serve", **settings):
        service = Service(
            command, self.settings | settings, self.folder / f"{command}-{next(self._logs)}.log"
        )
        if command != "worker":
            service.wait_until_ready()
            self.github.hooks.url = f"{service.url}/webhook"
        return service

    def repo(self, config="", files=(), name="bills", account=None, **options):
        files = story.FILES | {".github/mab.yml": CONFIG + config} | dict(files)
        return self.github.create_repo(f"{account or next(self._accounts)}/{name}", files, **options)

    def label(self, repo, title=story.TITLE, body=story.BODY):
        issue = repo.open_issue(title, body)
        issue.label("mab-run")
        return issue

    def run_of(self, issue):
        with self.database.read() as connection:
            return runs.find(connection, repo=str(issue.repo.id), issue=issue.number)

    def outcomes(self, repo):
        """What the bandit has been told, as sorted (arm, kind) pairs."""
        with self.database.read() as connection:
            return sorted((row.arm, row.kind) for row in outcomes.recent(connection, str(repo.id)))

    def wait_for(self, condition, timeout=90):
        return self.github.wait_for(condition, timeout)

    def settle(self, repo):
        """Until every delivery is in, and the App has nothing left to do in this repository."""

        def idle():
            with self.database.read() as connection:
                return is_idle(connection, repo=str(repo.id))

        while True:
            self.github.hooks.wait()
            delivered = len(self.github.hooks.deliveries)
            self.wait_for(idle)
            self.github.hooks.wait()
            if delivered == len(self.github.hooks.deliveries):
                return

    def reach(self, issue, state):
        """Let the App finish, and return the run, which must then be in this state."""
        self.settle(issue.repo)
        run = self.run_of(issue)
        assert run and run.state == state, (run and run.state, run and run.message, said(issue))
        return run

    def say(self, post, text, **options):
        """Comment, let the App finish, and return what it answered there."""
        before = len(post.comments) + 1
        post.comment(text, **options)
        self.settle(post.repo)
        return "\n".join(comment.body for comment in post.comments[before:])

    def pull_request(self, config="", **options):
        """A run that has gone all the way, with no approval asked: its issue and its pull request."""
        issue = self.label(self.repo(AUTO + config, **options))
        self.reach(issue, "in-review")
        return issue, issue.repo.pulls[0]

    def prompts(self, output):
        """What the model was asked, for one type of answer; None stands for the agents."""
        asked = [each.conversation for each in self.model.requests]
        return [each.text for each in asked if each.output == output and each.turn == 1]

    def mab(self, *args):
        return mab(*args, env=self.settings)

    def status(self):
        return json.loads(self.mab("status", "--json").stdout)


def is_idle(connection, **columns):
    """The inbox comes first, so that a delivery that is admitted meanwhile is still seen."""
    return not inbox.waiting(connection)[0] and not queue.count(connection, queue.OPEN, **columns)


def said(post):
    """The App's comments, without the status comment."""
    ours = [each.body for each in post.comments if each.user and each.user.login.endswith("[bot]")]
    return [body for body in ours if not body.partition("\n")[0].endswith(":status -->")]


def status_comments(issue):
    return [each for each in issue.comments if each.body.partition("\n")[0].endswith(":status -->")]


def processes(command_line):
    """The processes whose command line starts so, with NUL between arguments."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path] if path.read_bytes().startswith(command_line.encode()) else []
    return found


@contextmanager
def shared_services():
    """With MAB_TEST_POSTGRES and MAB_TEST_REDIS set, the stories run on a new database there."""
    if not (server := os.environ.get("MAB_TEST_POSTGRES")):
        yield {}
        return
    name = f"mab_{uuid.uuid4().hex}"
    admin = Database(server).engine.execution_options(isolation_level="AUTOCOMMIT")
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    url = sa.make_url(server).set(database=name).render_as_string(hide_password=False)
    settings = {"MAB_DATABASE_URL": url, "MAB_BROKER_URL": os.environ["MAB_TEST_REDIS"]}
    assert mab("migrate", env=settings).returncode == 0
    yield settings
    with admin.connect() as connection:
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def running_app(folder, command="serve", **settings):
    """`command` None starts no process."""
    with ExitStack() as stack:
        github = stack.enter_context(GitHubStandIn(folder / "github"))
        model = stack.enter_context(ScriptedModel(Script()))
        usual = {
            "MAB_DATA_DIR": str(folder / "data"),
            "MAB_MODEL": story.MODEL,
            "MAB_ACCOUNTS": ",".join(ACCOUNTS),
            "MAB_DRAIN_SECONDS": "0",
            "HF_HUB_OFFLINE": "1",
            "MAB_PUBLIC_URL": "https://mab.example.test",
        }
        shared = stack.enter_context(shared_services())
        app = App(folder, github, model, github.environment() | model.env | usual | shared | settings)
        stack.callback(app.database.engine.dispose)
        if command:
            app.service = app.start(command)
            stack.callback(app.service.stop)
        yield app

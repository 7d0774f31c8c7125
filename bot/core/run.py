"""A run as it is stored. Patches, transcripts and the baseline are artifacts beside it."""

from datetime import datetime
from itertools import takewhile
from typing import Literal

from pydantic import BaseModel, ConfigDict

from bot.core.base import Frozen
from bot.core.commands import BRANCH_PREFIX
from bot.core.config import Arm, Config
from bot.core.design import Design
from bot.core.gates import CrossExamination, Exam, Report
from bot.core.gates.models import Waiver
from bot.core.prd import Prd, Unit
from bot.core.research import Research, without_security_details
from bot.core.roadmap import Roadmap
from bot.core.slug import slug
from bot.core.spend import Usage
from bot.core.states import ENDED, State
from bot.core.verdict import Verdict


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Request(Record):
    """What was asked for, as it stood at that moment."""

    title: str
    body: str = ""
    asked_by: str = ""
    at: str = ""
    comments: int = 0
    thread: list[str] = []
    race: bool = False
    research_only: bool = False
    # The run whose roadmap this feature belongs to.
    roadmap_run: int | None = None


class Rules(Frozen):
    """Read once, at the pinned commit."""

    branch: str
    commit: str
    config: Config
    setup: list[str]
    gate: list[str]
    arms: list[Arm]
    model: str | None
    languages: list[str] = []
    conventions: str = ""
    recent_subjects: list[str] = []
    pull_template: str = ""
    # Submodules and LFS files, as ignore-style patterns: a clone holds only their pointers.
    pointers: list[str] = []

    def arm(self, name: str) -> Arm:
        return next(arm for arm in self.arms if arm.name == name)

    def model_of(self, arm: Arm) -> str | None:
        return arm.model or self.model


class Attempt(Record):
    id: int
    arm: str
    version: str
    round: int
    ending: str
    reason: str = ""
    notes: str = ""
    seconds: float = 0
    usage: Usage = Usage(model="", usd=0)
    # A fault of ours or the run's budget cut it short, so a failure is not the arm's.
    excused: bool = False
    report: Report | None = None
    # It changed nothing, and earlier units had met this one's checks.
    found_done: bool = False
    # The judge's reason for turning it down, although it passed the gates.
    rejection: str = ""
    flags: list[str] = []

    @property
    def passed(self) -> bool:
        return self.report is not None and self.report.passed

    @property
    def size(self) -> int:
        return self.report.lines_added + self.report.lines_removed if self.report else 0


class Fix(Frozen):
    """Why a unit was added after the pull request opened."""

    cause: str
    # The file of each review thread that is to be answered, by its first comment.
    threads: dict[int, str] = {}


class Work(Record):
    """The attempts at one unit. Its base is `anchor` plus the patches of the attempts that it builds on."""

    unit: Unit
    position: int = 0
    anchor: str
    builds_on: list[int] = []
    fix: Fix | None = None
    only_arms: list[str] = []
    stages: list[list[str]] = []
    route_reason: str = ""
    round: int = 1
    # Attempts started and not yet gated.
    pending: int = 0
    attempts: list[Attempt] = []
    cross: CrossExamination = CrossExamination()
    separating: dict[int, str] = {}
    verdict: Verdict | None = None
    winner: int | None = None
    picked_by: str = ""

    def attempt(self, attempt_id: int) -> Attempt:
        return next(attempt for attempt in self.attempts if attempt.id == attempt_id)

    def cost_of(self, attempt: Attempt) -> Usage:
        """With the excused tries that it went on from, which have no outcome of their own."""
        earlier = [each for each in self.attempts[: self.attempts.index(attempt)] if each.arm == attempt.arm]
        unrecorded = takewhile(lambda each: each.excused and not each.passed, reversed(earlier))
        return Usage.total(each.usage for each in [attempt, *unrecorded])

    @property
    def latest(self) -> list[Attempt]:
        """Each arm's last attempt."""
        return sorted({attempt.arm: attempt for attempt in self.attempts}.values(), key=lambda each: each.arm)

    @property
    def passers(self) -> list[Attempt]:
        """Smallest patch first."""
        standing = [each for each in self.latest if each.passed and not each.rejection]
        return sorted(standing, key=lambda each: each.size)


class Proposal(Record):
    """A gated change that is ready to publish. Its patch is the artifact `proposal.patch`."""

    parent: str
    attempts: list[int]
    report: Report
    reason: Literal["verdict", "fix", "rebase"]
    warning: str = ""
    # The repository's pull request template, filled in.
    description: str = ""


class Shipment(Record):
    """What is on our branch."""

    parent: str
    head: str
    # The winner's commit. Those after it answer reviews or repair CI.
    first: str = ""
    attempts: list[int]
    files: list[str] = []
    pull: int | None = None
    url: str = ""
    # Someone else's commits are on the branch, so it is never rewritten.
    shared: bool = False
    repairs: int = 0
    # Failed checks that have been looked into, as commit:name.
    examined: list[str] = []
    # The instructions of each request for changes that came while the run was busy.
    requested: list[str] = []


class Run(Record):
    id: int = 0
    # Names branches and markers, which outlive a database.
    key: str
    repo: str
    started: datetime
    issue: int | None = None
    # The repository's page on GitHub.
    web_url: str = ""
    private: bool = True
    state: State = "preparing"
    request: Request
    rules: Rules | None = None
    baseline: str = ""
    # Answers, resolutions and revisions from maintainers, oldest first.
    guidance: list[str] = []
    overrides: list[str] = []
    waived: list[Waiver] = []
    question_rounds: int = 0
    design: Design | None = None
    roadmap: Roadmap | None = None
    research: Research | None = None
    prd: Prd | None = None
    supplied: bool = False
    plan: list[Unit] = []
    works: list[Work] = []
    proposal: Proposal | None = None
    shipment: Shipment | None = None
    granted_usd: float = 0
    # The state to go back to after a pause.
    resumes: State = "preparing"
    # The last thing that the run told a person, and how many it has told.
    message: str = ""
    messages: int = 0
    bad_input: str = ""
    asked: str = ""
    unpublished_records: bool = False
    status_comment: int | None = None

    @property
    def live(self) -> bool:
        return self.state not in ENDED

    @property
    def pinned(self) -> Rules:
        assert self.rules is not None, "the run has not been prepared"
        return self.rules

    @property
    def work(self) -> Work:
        return self.works[-1]

    @property
    def pull(self) -> int | None:
        return self.shipment.pull if self.shipment else None

    @property
    def slug(self) -> str:
        return slug(self.request.title, "change", limit=40)

    @property
    def branch(self) -> str:
        return f"{BRANCH_PREFIX}{f'{self.issue}-' if self.issue else ''}{self.slug}-{self.key}"

    @property
    def cap_usd(self) -> float:
        return self.pinned.config.budget.run_usd + self.granted_usd

    @property
    def findings(self) -> Research:
        """The research as it may be shown, or put in a prompt whose answer is shown."""
        research = self.research or Research()
        return research if self.private else without_security_details(research)

    def work_of(self, attempt_id: int) -> Work:
        return next(work for work in self.works if any(each.id == attempt_id for each in work.attempts))

    def attempt(self, attempt_id: int) -> Attempt:
        return self.work_of(attempt_id).attempt(attempt_id)

    @property
    def decided(self) -> Work:
        """The unit whose verdict a maintainer's pick or confirmation is about."""
        if self.state != "in-review" or self.shipment is None:
            return self.work
        return [work for work in map(self.work_of, self.shipment.attempts) if work.fix is None][-1]

    def exam(self, work: Work | None = None) -> Exam:
        """The rules for one unit, or for the whole change."""
        rules, prd = self.pinned, self.prd or Prd(tasks=[])
        planned = work is not None and work.fix is None
        units = self.plan[work.position : work.position + 1] if work and planned else self.plan
        tasks = [task for unit in units for task in unit.tasks]
        ids = {task.id for task in tasks}
        # A review may rightly ask to change the tests that our own pull request brought.
        ours = self.shipment.files if self.shipment and work and work.fix else []
        return Exam(
            setup=rules.setup,
            gate=rules.gate,
            image=rules.config.image,
            tasks=tasks,
            tests=[test for test in prd.tests if test.task in ids],
            interfaces=prd.interfaces,
            changed_tests=[*prd.changed_tests, *ours],
            seconds=max(rules.config.budget.attempt_minutes, 15) * 60,
        )

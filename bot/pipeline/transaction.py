"""A step's result and the steps that follow it, committed together."""

import json
from collections.abc import Callable, Mapping

import sqlalchemy as sa

from bot.adapters.store import queue, runs
from bot.core.run import Run
from bot.core.states import WAITING, WORKING, Ended, State, Waiting
from bot.pipeline.services import Services
from bot.render import messages

# These only talk to GitHub, and never wait behind a model or a sandbox.
SHORT_STEPS = {
    "say",
    "announce",
    "records",
    "report_gates",
    "clean_up",
    "check_pull",
    "defer",
    "track",
    "notify",
    "welcome",
    "mark_ready",
    "mark_issue",
    "recover",
}
# Progress within this time makes one edit of the status comment.
COALESCE_SECONDS = 3


class Transaction:
    def __init__(self, services: Services, connection: sa.Connection) -> None:
        self.services = services
        self.connection = connection
        self._changes: dict[int, Change] = {}

    def change(self, run_id: int) -> "Change":
        """Locks the run until the commit."""
        if run_id not in self._changes:
            self._changes[run_id] = Change(self, runs.get(self.connection, run_id, lock=True))
        return self._changes[run_id]

    def start(self, run: Run, written: str) -> "Change | None":
        """None if the issue has a live run already."""
        run_id = runs.create(self.connection, run)
        if run_id is None:
            return None
        change = self.change(run_id)
        change.log("Started" + (f" by {run.request.asked_by}" if run.request.asked_by else ""))
        change.keep("request.md", written.encode(errors="replace"))
        change.then("prepare")
        change.announce()
        return change

    def job(
        self, kind: str, repo: str, *, serial: str | None = None, key: str | None = None, **payload: object
    ) -> None:
        """Queue a step that belongs to no run."""
        queue.add(
            self.connection,
            queue.new_step(kind, _lane(kind), repo, json.dumps(payload), serial=serial, key=key),
        )

    def learn(self, repo: str, run: int | None = None) -> None:
        self.job("lessons.learn", repo, serial=f"lessons:{repo}", run=run)

    def say(self, repo: str, number: int, marker: str, text: str, thread: int | None = None) -> None:
        self.job(
            "say", repo, serial=f"say:{repo}#{number}", number=number, marker=marker, text=text, thread=thread
        )

    def close(self) -> None:
        for change in self._changes.values():
            change.close()


def _lane(kind: str) -> queue.Lane:
    if kind.startswith("lessons."):
        return "lessons"
    return "attempt" if kind == "attempt" else "short" if kind in SHORT_STEPS else "long"


class Change:
    """What can happen to one run in a transaction. Edit `run` freely; it is saved at the commit."""

    def __init__(self, transaction: Transaction, run: Run) -> None:
        self.transaction = transaction
        self.connection = transaction.connection
        self.run = run
        self._state_before = run.state
        self._announce = False

    def then(self, kind: str, *, held: bool = False, **payload: object) -> None:
        """Queue work, which a cancel drops. A held step waits for `resume`."""
        self._queue(kind, payload, held=held)

    def aside(self, kind: str, **payload: object) -> None:
        """Queue a step that outlives a cancel, and whose failure leaves the run as it is."""
        # Short ones go in order with the comments, so that a comment never links to what is not there yet.
        serial = f"say:{self.run.repo}#{self.run.issue}" if kind in SHORT_STEPS else f"{kind}:{self.run.repo}"
        if self.run.issue:
            self._queue(kind, payload, serial=serial)

    def _queue(
        self, kind: str, payload: object, *, serial: str | None = None, delay: float = 0, held: bool = False
    ) -> None:
        run = self.run
        lane = _lane(kind) if run.issue else "local"
        options = queue.new_step(
            kind, lane, run.repo, json.dumps(payload), run=run.id, serial=serial, delay=delay, held=held
        )
        queue.add(self.connection, options)

    def log(self, text: str) -> None:
        runs.add_event(self.connection, self.run.id, self.transaction.services.redact(text))

    def keep(self, name: str, content: bytes) -> None:
        runs.put_artifact(self.connection, self.run.id, name, content)

    def file_records(self, files: Mapping[str, str | bytes]) -> None:
        """Keep these; they are published with the next comment. Text is redacted, and bytes are not."""
        redact = self.transaction.services.redact
        for path, content in files.items():
            self.keep(f"records/{path}", redact(content).encode() if isinstance(content, str) else content)
        self.run.unpublished_records = True

    def enter(self, state: State) -> None:
        if state != self.run.state:
            self.run.state = state
            self.log(messages.PROGRESS[state])

    def announce(self) -> None:
        self._announce = True

    def say(self, text: str, *, number: int | None = None, thread: int | None = None) -> str:
        """Post a new comment, on the pull request if there is one. Returns its marker."""
        run = self.run
        run.message, run.messages = text, run.messages + 1
        marker = f"{run.key}:{run.messages}"
        self._publish_records()
        self.aside("say", number=number or run.pull or run.issue, marker=marker, text=text, thread=thread)
        return marker

    def _publish_records(self) -> None:
        if self.run.unpublished_records:
            self.run.unpublished_records = False
            self.aside("records")

    def ask(self, state: Waiting, text: str, next_steps: str = "") -> None:
        """Edits notify nobody, so this is always a new comment with a mention."""
        if self.run.state not in WAITING:
            self.run.resumes = self.run.state
        self.enter(state)
        self.run.asked = self.say(
            messages.addressed(self.run, text, next_steps or messages.NEXT_STEPS[state])
        )
        self.notify()

    def notify(self) -> None:
        if self.transaction.services.settings.notify and self.run.issue:
            self.transaction.job("notify", self.run.repo, text=messages.notification(self.run))

    def resume(self) -> None:
        queue.resume(self.connection, self.run.id)
        self.enter(self.run.resumes)

    def stop_work(self) -> None:
        queue.drop_work(self.connection, self.run.id)

    def end(self, state: Ended, text: str = "") -> None:
        self.stop_work()
        self.enter(state)
        if text:
            self.say(text)
        self.notify()
        if parent := self.run.request.roadmap_run:
            self.transaction.change(parent).aside("track")

    def give_up(self, state: Ended, text: str) -> None:
        """End the work in hand. A pull request that is open stays open, and goes on being followed."""
        if self.run.pull:
            self.stop_work()
            self.enter("in-review")
            self.say(text)
        else:
            self.end(state, text)

    def fail(self, text: str) -> None:
        self.give_up("failed", messages.addressed(self.run, text, messages.how_to_retry(self.run)))

    def refuse(self, cause: str) -> None:
        self.run.bad_input = cause
        self.fail(messages.refused(cause))

    def close(self) -> None:
        run = self.run
        if run.state == "in-review" and run.shipment and run.shipment.requested:
            self.enter("attempting")
            self.then("gather_review", instructions="\n\n".join(run.shipment.requested).strip())
            run.shipment.requested = []
        moved = run.state != self._state_before
        if run.issue and (moved or self._announce):
            if run.works:
                self._publish_records()
            queue.drop_unstarted(self.connection, run.id, "announce")
            delay = COALESCE_SECONDS if run.state in WORKING and run.status_comment else 0
            self._queue("announce", {}, serial=f"say:{run.repo}#{run.issue}", delay=delay)
        runs.save(self.connection, run, moved=moved)


Commit = Callable[[Change], None]
JobCommit = Callable[[Transaction], None]


def nothing(_: object) -> None:
    """The commit of a step whose whole effect is outside the database."""

"""One attempt: a strategy's prompt and loop, around any kind of agent."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import prompts
from bot.adapters.agents import claude_code, codex
from bot.adapters.agents.program import run_command
from bot.adapters.agents.session import GIVE_UP_FILE, MAX_NOTES, NOTES_FILE, Ended, Ending, Session
from bot.adapters.agents.transcript import Transcript, shortened
from bot.adapters.git import PatchRejected
from bot.adapters.sandbox import Workspace
from bot.core.config import Arm
from bot.core.errors import Cancelled, Fault, OverBudget, Refused

if TYPE_CHECKING:
    from bot.adapters.store.spend import Meter

MAX_ROUNDS = 20
MAX_IDLE_ROUNDS = 2
MAX_FAILURES = 12_000
log = logging.getLogger(__name__)


class AttemptResult(NamedTuple):
    ending: Ending
    reason: str
    notes: str
    transcript: str


def guidance(arm: Arm, round: int = 1, failures: str = "", notes: str = "") -> str:
    """What follows the brief in an arm's prompt. A bare command gets the brief alone."""
    if not arm.strategy:
        return ""
    files = {"scratch": Workspace.SCRATCH, "notes_file": NOTES_FILE, "give_up_file": GIVE_UP_FILE}
    return prompts.render(f"strategies/{arm.strategy}", round=round, failures=failures, notes=notes, **files)


def _work(session: Session, arm: Arm, brief: str, advice: str) -> None:
    """Let the agent work, with no memory of earlier rounds, until it stops."""
    session.check_limits()
    prompt = f"{brief}\n\n{advice}" if advice else brief
    if arm.command:
        run_command(session, arm.command, prompt)
    elif arm.agent == "claude-code":
        claude_code.work(session, prompt)
    elif arm.agent == "codex":
        codex.work(session, prompt)
    else:
        from bot.adapters.agents import built_in

        built_in.work(session, brief, advice)


def _ralph(session: Session, arm: Arm, brief: str, check: Callable[[], str]) -> None:
    failures, notes, last_patch, idle = "", "", b"", 0
    for round in range(1, MAX_ROUNDS + 1):
        session.transcript.add(f"Round {round}")
        _work(session, arm, brief, guidance(arm, round, failures, notes))
        if session.written(GIVE_UP_FILE) is not None:
            return
        session.check_time()
        failures = shortened(check(), MAX_FAILURES)
        session.transcript.add(f"The criteria fail:\n{failures}" if failures else "The criteria pass.")
        if not failures:
            return
        notes = session.written(NOTES_FILE) or ""
        with suppress(PatchRejected):
            patch = session.workspace.patch()
            idle, last_patch = idle + 1 if patch == last_patch else 0, patch
        if idle == MAX_IDLE_ROUNDS:
            raise Ended(
                "out_of_turns", f"The criteria still fail, and {idle} rounds in a row changed nothing."
            )
    raise Ended("out_of_turns", f"The criteria still fail after {MAX_ROUNDS} rounds.")


def _play(session: Session, arm: Arm, brief: str, check: Callable[[], str]) -> tuple[Ending, str]:
    try:
        if arm.strategy == "ralph":
            _ralph(session, arm, brief, check)
        else:
            _work(session, arm, brief, guidance(arm))
    except Ended as ended:
        return ended.ending, str(ended)
    except OverBudget as error:
        return "out_of_money", f"The attempt stopped because {error}."
    except (Fault, Refused) as error:
        return "provider_fault", str(error)
    except Cancelled:
        raise
    except Exception as error:
        # A fault of ours is nobody's loss, and the work so far is still worth gating.
        log.exception("The attempt of %s failed", arm.name)
        return "provider_fault", f"mab-bot failed: {error!r}"
    return "finished", ""


def attempt(
    arm: Arm,
    brief: str,
    workspace: Workspace,
    *,
    model: str | None,
    check: Callable[[], str],
    meter: "Meter",
    seconds: float,
    turns: int,
    stop: threading.Event,
    progress: Callable[[str], None],
) -> AttemptResult:
    """Raises only Cancelled: however the attempt ends, its work is in `workspace`.

    `check` runs the visible criteria and returns the failures. `progress` may be called from other threads.
    """
    transcript = Transcript(progress)
    session = Session(workspace, model, meter, stop, transcript, time.monotonic() + seconds, turns)
    ending, reason = _play(session, arm, brief, check)
    notes = ""
    with suppress(Fault):
        notes = session.written(NOTES_FILE) or ""
        if (excuse := session.written(GIVE_UP_FILE)) is not None:
            ending, reason = "gave_up", excuse or "The agent gave no reason."
    reason = transcript.redacted(reason, MAX_NOTES)
    transcript.add(f"Ended: {ending.replace('_', ' ')}. {reason}")
    return AttemptResult(ending, reason, notes, str(transcript))

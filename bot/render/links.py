"""Where a run's records are, and how a comment links to them."""

from urllib.parse import quote

from bot.core.commands import BRANCH_PREFIX
from bot.core.run import Attempt, Run
from bot.render.records import RecordPaths, record_paths

RECORDS_BRANCH = f"{BRANCH_PREFIX}records"
_PATCHES = "patches/"


def paths(run: Run) -> RecordPaths:
    return record_paths(run.request.title, run.started)


def patch_path(attempt: Attempt) -> str:
    return f"{_PATCHES}{attempt.arm}-{attempt.id}.patch"


def folder(run: Run) -> str:
    return f"{run.issue}-{run.key}" if run.issue else run.key


def on_branch(run: Run, path: str) -> bool:
    """A losing patch never goes into the pull request, wherever the other records do."""
    return run.pinned.config.records == "branch" or path.startswith(_PATCHES)


def link(run: Run, text: str, path: str) -> str:
    """Empty where there is nothing to link to."""
    if not run.web_url:
        return ""
    if on_branch(run, path):
        return f"[{text}]({run.web_url}/blob/{RECORDS_BRANCH}/{folder(run)}/{quote(path)})"
    return f"[{text}]({run.web_url}/blob/{run.shipment.head}/{quote(path)})" if run.shipment else ""


def patch_link(run: Run, attempt: Attempt, text: str) -> str:
    return link(run, text, patch_path(attempt)) if attempt.report and attempt.report.files else ""


def proposed_patches(run: Run) -> str:
    attempts = map(run.attempt, run.proposal.attempts if run.proposal else [])
    return " · ".join(filter(None, (patch_link(run, each, f"The patch of {each.arm}") for each in attempts)))


def records(run: Run) -> str:
    """One line that links to each record that the run has by now."""
    at = paths(run)
    kept = [
        ("design", at.design, run.design and not run.design.questions),
        ("research", at.research, run.research),
        ("PRD", at.prd, run.prd),
        ("plan", at.plan, len(run.plan) > 1),
        ("verdict", at.verdict_json, any(work.verdict for work in run.works)),
        ("verification", at.verification, run.proposal),
    ]
    links = list(filter(None, (link(run, text, path) for text, path, exists in kept if exists)))
    return f"Records: {' · '.join(links)}" if links else ""

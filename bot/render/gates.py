"""One candidate's gates, for a comment, a check run or a record."""

import re

from bot.core.gates import GateResult, Report
from bot.render.text import block, bullets, clip, code, count, fit, folded, inline, table

LOG_CHARACTERS = 2500
MAX_ROWS = 40
EDIT_CHARACTERS = 25_000
_COMPLAINT = re.compile(r"^(?:E {3}| *)((?:assert |\w*(?:Error|Exception)\b[^:\n]*: ).*)", re.MULTILINE)


def headline(report: Report) -> str:
    if not report.passed:
        return f"{count(len(report.failures), 'gate')} failed"
    tallies = {
        "criteria": report.criteria,
        "acceptance tests": report.acceptance,
        "existing tests": report.existing,
    }
    shown = ", ".join(f"{tally} {name}" for name, tally in tallies.items() if tally.total)
    return f"Passed{', on weak evidence' if report.weak else ''}: {shown}".rstrip(": ")


def results(report: Report) -> str:
    """Failures come first."""
    ordered = sorted(report.results, key=lambda result: result.passed)
    rows = [
        ("✅" if each.passed else "❌", inline(clip(each.name, 200)), inline(clip(each.detail, 300)))
        for each in ordered[:MAX_ROWS]
    ]
    more = f"\n\n{len(ordered) - MAX_ROWS} more are left out." if len(ordered) > MAX_ROWS else ""
    return table(("", "Gate", "Detail"), rows) + more


def failure(result: GateResult) -> str:
    """The gate and, where its log has one, the line that says what went wrong."""
    complaint = None if result.passed else _COMPLAINT.search(result.log)
    detail = code(clip(complaint[1], 200)) if complaint else inline(clip(result.detail, 300))
    return f"{inline(clip(result.name, 200))} — {detail}"


def logs(report: Report) -> str:
    failed = [result for result in report.failures if result.log][:3]
    return "\n\n".join(
        f"{inline(clip(each.name, 200))}\n\n{block(each.log[-LOG_CHARACTERS:])}" for each in failed
    )


def test_edits(report: Report) -> str:
    """Every edit is named, and the diffs share the room that a comment has."""
    edits = sorted(report.test_edits, key=lambda edit: edit.approved)
    share = min(3000, EDIT_CHARACTERS // max(len(edits), 1))
    return "\n\n".join(
        f"{code(edit.path)} is {edit.change}{', as the PRD allows' if edit.approved else ''}."
        + (f"\n\n{block(clip(edit.diff, share), 'diff')}" if share > 200 else "")
        for edit in edits
    )


def doubts(report: Report) -> list[str]:
    """What a pass does not show."""
    found = [inline(reason) for reason in report.weak]
    if report.flaky:
        found.append(f"Flaky, and passed when run again: {', '.join(map(code, report.flaky[:10]))}.")
    if report.test_edits:
        paths = ", ".join(code(edit.path) for edit in report.test_edits[:10])
        found.append(
            f"It changes existing tests or how they run: {paths}{', and more' if report.test_edits[10:] else ''}."
        )
    found += [
        f"This line looks at the test runner: {code(clip(line, 200))}" for line in report.suspicious[:5]
    ]
    return found + [failure(each) for each in report.results if each.passed and each.waiver and each.detail]


def summary(report: Report, warning: str = "") -> str:
    notes = bullets([*([inline(warning)] if warning else []), *doubts(report)])
    return fit([results(report), notes, folded("Edits to tests", test_edits(report)), logs(report)])

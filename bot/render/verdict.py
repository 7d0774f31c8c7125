"""The verdict: what won, why, what was proven and what was not. Everything else is folded."""

from collections.abc import Callable

from bot.core.gates import Report, Tally
from bot.core.run import Attempt, Run, Work
from bot.core.spend import Usage
from bot.render import gates, links
from bot.render.messages import cost, duration, mention
from bot.render.text import block, bullets, clip, code, count, fit, folded, inline, prose, table

REASONING_CHARACTERS = 3000
MAX_COLUMNS = 8
_ENDINGS = {
    "gave_up": "gave up",
    "out_of_time": "out of time",
    "out_of_money": "out of money",
    "out_of_turns": "out of turns",
    "limit": "hit a limit",
    "provider_fault": "provider fault",
    "crashed": "crashed",
}


def comment(run: Run, bill: Usage, *, to_confirm: bool = False) -> str:
    proposal = run.proposal
    assert proposal
    *earlier, work = map(run.work_of, proposal.attempts)
    records, idle = links.records(run), len(run.plan) - len(proposal.attempts)
    return fit(
        [
            f"## {headline(work)}",
            f"> [!WARNING]\n> {inline(proposal.warning)}" if proposal.warning else "",
            f"This is the last of {len(earlier) + 1} units; the others are folded below." if earlier else "",
            f"{count(idle, 'planned unit')} needed no change, as earlier ones had done the work."
            if idle
            else "",
            side_by_side(run, work),
            _why(work),
            f"**Proven.** {_proven(run, work, proposal.report)}",
            _not_proven(work, proposal.report),
            _confirmation(run) if to_confirm else "",
            f"<sub>The whole run cost {cost(bill)}. {records}</sub>",
            folded("Lessons", _lessons([*earlier, work])),
            folded("Edits to tests", gates.test_edits(proposal.report)),
            folded("Cross-examination", _cross_examination(work)),
            folded("Overrides", bullets(inline(clip(each, 3000)) for each in run.overrides)),
            *(folded(f"Gates of {each.arm}", detail(each)) for each in _best_first(work)),
            *(
                folded(
                    f"Unit {each.position + 1}",
                    f"{headline(each)}\n\n{side_by_side(run, each)}\n\n{_why(each)}",
                )
                for each in earlier
            ),
        ],
        records,
    )


def headline(work: Work) -> str:
    assert work.winner
    arm, verdict = code(work.attempt(work.winner).arm), work.verdict
    if work.picked_by or verdict is None:
        return f"🏆 {arm}, picked by {inline(work.picked_by)}"
    if verdict.result == "tie":
        same = verdict.basis == "equal"
        return f"🤝 A tie: {arm} goes forward" + (
            ", as the patches are the same" if same else " as the smaller patch"
        )
    if len(work.latest) == 1:
        return f"✅ {arm} passed the gates"
    if any(each.excused for each in work.latest):
        return f"✅ {arm} goes forward, from a race that was cut short"
    if sum(each.passed for each in work.latest) == 1:
        return f"🏆 {arm} wins: the only candidate to pass the gates"
    return f"🏆 {arm} wins on the judge's verdict"


def _best_first(work: Work) -> list[Attempt]:
    return sorted(work.latest, key=lambda each: (each.id != work.winner, not each.passed))[:MAX_COLUMNS]


def side_by_side(run: Run, work: Work) -> str:
    shown = _best_first(work)

    def tally(pick: Callable[[Report], Tally]) -> list[str]:
        tallies = [pick(each.report) if each.report else Tally() for each in shown]
        return [
            (f"{each}" if each.passed == each.total else f"❌ {each}") if each.total else ""
            for each in tallies
        ]

    def rounds(attempt: Attempt) -> list[Attempt]:
        return [each for each in work.attempts if each.arm == attempt.arm]

    strengths = [work.cross.strength.get(str(each.id)) for each in shown]
    rows = {
        "Gates": [_result(each) for each in shown],
        "Criteria": tally(lambda report: report.criteria),
        "Acceptance tests": tally(lambda report: report.acceptance),
        "Existing tests": tally(lambda report: report.existing),
        "Its own tests": tally(lambda report: report.own),
        "Edits that a test covers": [
            f"{s.tried - len(s.unnoticed)}/{s.tried}" if s and s.tried else "" for s in strengths
        ],
        "Size": [links.patch_link(run, each, _size(each)) or _size(each) for each in shown],
        "Time": [duration(sum(tried.seconds for tried in rounds(each))) for each in shown],
        "Cost": [cost(Usage.total(tried.usage for tried in rounds(each))) for each in shown],
    }
    header = ["", *(code(each.arm) for each in shown)]
    return table(
        header, [[name, *(cell or "–" for cell in cells)] for name, cells in rows.items() if any(cells)]
    )


def _result(attempt: Attempt) -> str:
    notes = [*([_ENDINGS[attempt.ending]] if attempt.ending in _ENDINGS else []), *attempt.flags]
    notes += ["the judge rejects it"] if attempt.rejection else []
    notes += [f"round {attempt.round}"] if attempt.round > 1 else []
    return ("✅ passed" if attempt.passed else "❌ failed") + (f" ({', '.join(notes)})" if notes else "")


def _size(attempt: Attempt) -> str:
    report = attempt.report
    if report is None or not report.files:
        return "no change"
    return f"+{report.lines_added} −{report.lines_removed} in {count(len(report.files), 'file')}"


def _why(work: Work) -> str:
    verdict = work.verdict
    failed = [each for each in work.latest if each.report and not each.passed]
    parts = [f"{code(each.arm)} fails. {reason(each)}" for each in failed[:MAX_COLUMNS]]
    if verdict is None:
        parts.append("The judge gave no verdict.")
    elif verdict.basis == "gates":
        parts.append("No model is set, so the gates alone decided.")
    else:
        notes = [f"{verdict.confidence} confidence"] if verdict.confidence else []
        notes += ["its answer changed with the order of the candidates"] if verdict.orders_disagreed else []
        notes += [
            f"{letter} is {code(work.attempt(each).arm)}"
            for letter, each in zip("AB", verdict.letters, strict=False)
        ]
        parts.append(f"The judge ({'; '.join(notes)}):\n\n{quotation(verdict.reasoning)}")
    return "**Why.** " + "\n\n".join(parts)


def quotation(text: str) -> str:
    return "\n".join(f"> {line}" for line in prose(clip(text, REASONING_CHARACTERS)).split("\n"))


def reason(attempt: Attempt) -> str:
    """Why a candidate does not stand, in one line."""
    if attempt.ending == "gave_up" or not attempt.report or attempt.passed:
        return inline(clip(attempt.rejection or attempt.reason, 1500))
    return f"{gates.failure(attempt.report.failures[0])} {inline(clip(attempt.reason, 300))}".strip()


def _proven(run: Run, work: Work, report: Report) -> str:
    assert work.winner
    facts = [f"{report.criteria} criteria"] if report.criteria.total else []
    if report.acceptance.total:
        held_back = sum(test.held_back for test in run.exam().tests)
        hidden = f" ({count(held_back, 'file')} held back from the agents)" if held_back else ""
        facts.append(f"{report.acceptance} acceptance tests{hidden}")
    if report.existing.total:
        facts.append(f"{report.existing} existing tests, as they were before the change")
    elif run.pinned.gate:
        facts.append("the repository's gate commands")
    subject = "the whole change" if len(run.plan) > 1 else code(work.attempt(work.winner).arm)
    return f"In a fresh sandbox, {subject} passes {'; '.join(facts)}."


def _not_proven(work: Work, report: Report) -> str:
    assert work.winner
    key, doubts = str(work.winner), gates.doubts(report)
    if strength := work.cross.strength.get(key):
        if places := [code(f"{hunk.path}:{hunk.line}") for hunk in strength.unnoticed[:10]]:
            doubts.append(f"No test notices if these edits are undone: {', '.join(places)}.")
        if strength.tried < strength.hunks:
            doubts.append(f"There was no time to undo {count(strength.hunks - strength.tried, 'edit')}.")
    for author, subjects in work.cross.failed.items():
        if author != key and (names := subjects.get(key)):
            rival = code(work.attempt(int(author)).arm)
            doubts.append(f"It fails tests that {rival} wrote: {', '.join(map(code, names[:5]))}.")
    if not doubts:
        return "**Not proven.** Anything that these tests do not reach."
    return f"**Not proven.**\n\n{bullets(doubts)}"


def _confirmation(run: Run) -> str:
    return (
        f"{mention(run)}The judge is still being checked against people in this repository. "
        "`/mab confirm` agrees with it, as a merge does; `/mab pick ARM` swaps in another candidate."
    )


def _lessons(works: list[Work]) -> str:
    lines = []
    for work in works:
        for attempt, assessment in work.verdict.assessments.items() if work.verdict else ():
            arm = code(work.attempt(attempt).arm)
            faults = [
                *assessment.failure_modes,
                *([] if assessment.follows_conventions else ["breaks conventions"]),
            ]
            lines += [f"{arm}: {', '.join(faults)}"] if faults else []
            lines += [
                f"From {arm}: **{inline(clip(each.title, 200).rstrip('. '))}.** {inline(clip(each.advice, 600))}"
                for each in assessment.lessons[:3]
            ]
    return bullets(lines)


def _cross_examination(work: Work) -> str:
    cross, passed = work.cross, [each for each in work.latest if each.passed][:MAX_COLUMNS]
    rows = [
        [code(work.attempt(int(author)).arm), *(str(results.get(str(each.id), "–")) for each in passed)]
        for author, results in cross.matrix.items()
        if results
    ]
    parts = [table(["New tests of", *(f"on {code(each.arm)}" for each in passed)], rows)] if rows else []
    for attempt, text in work.separating.items():
        parts.append(
            f"The judge's own tests on {code(work.attempt(attempt).arm)}:\n\n{block(clip(text, 3000))}"
        )
    strength = cross.strength.get(str(work.winner))
    for hunk in strength.unnoticed[:5] if strength else []:
        parts.append(f"No test notices this, in {code(hunk.path)}:\n\n{block(clip(hunk.diff, 1500), 'diff')}")
    return "\n\n".join(parts)


def detail(attempt: Attempt) -> str:
    return (
        f"{gates.results(attempt.report)}\n\n{gates.logs(attempt.report)}".strip() if attempt.report else ""
    )

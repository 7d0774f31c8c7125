"""What a run shows a maintainer before the attempts."""

from bot.core.prd import Task
from bot.core.research import Deferred, blockers, warnings_for
from bot.core.roadmap import Feature
from bot.core.routing import Stats
from bot.core.run import Run
from bot.core.spend import Usage
from bot.render import links
from bot.render.messages import cost, mention
from bot.render.records import roadmap_graph, roadmap_path, roadmap_table
from bot.render.text import block, bullets, clip, code, count, fit, folded, inline, prose

MAX_LISTED = 30


def _lines(texts: list[str]) -> str:
    return bullets(inline(clip(text, 1000)) for text in texts[:MAX_LISTED])


def questions(run: Run) -> str:
    assert run.design
    return f"### Questions before I start\n\n{_lines(run.design.questions)}"


def still_unclear(run: Run) -> str:
    assert run.design
    return f"### The request is still unclear\n\nPlease answer these in the issue itself:\n\n{_lines(run.design.questions)}"


def _withheld(run: Run) -> str:
    number = run.findings.withheld_security_findings
    where = (
        "This repository is public, so the details are only on the dashboard, for people with write access."
    )
    return f"The research has {count(number, 'security finding')}. {where}" if number else ""


def open_blockers(run: Run) -> str:
    found = blockers(run.findings)[:MAX_LISTED]
    return bullets(f"**{number}.** {inline(clip(finding.summary, 1500))}" for number, finding in found)


def _design(run: Run) -> str:
    return prose(clip(run.design.text(), 8000)) if run.design else ""


def blocked(run: Run) -> str:
    heading = f"### The research found {count(len(blockers(run.findings)), 'blocker')}"
    return fit(
        [heading, open_blockers(run), _withheld(run), folded("The design", _design(run)), links.records(run)]
    )


def _findings(run: Run) -> str:
    research = run.findings
    lines = [f"Warning ({each.severity}): {each.summary}" for each in warnings_for(research, [])]
    lines += [f"Design: {each.summary}" for each in research.design_changes]
    lines += [
        f"Reuse `{each.file}` for {each.requirement}" for each in research.reuse_components if each.file
    ]
    lines += [f"Elsewhere: {each.title}. {each.finding}" for each in research.external_findings]
    lines += [f"Unknown: {each}" for each in research.unknowns]
    if research.dropped_citations:
        lines.append(f"Dropped {count(research.dropped_citations, 'citation')} that could not be confirmed.")
    return _lines(lines)


def research_report(run: Run) -> str:
    stopping = open_blockers(run)
    heading = f"### Research: the gate {'would block a run' if stopping else 'is clear'}"
    return fit(
        [heading, stopping, _design(run), _findings(run), _withheld(run), links.records(run)],
        links.records(run),
    )


def _task(run: Run, task: Task) -> str:
    tests = [test for test in run.exam().tests if test.task == task.id]
    checks = [*task.criteria, *(test.command + ("  # held back" if test.held_back else "") for test in tests)]
    guards = f"It guards: {inline(clip(task.guards, 500))}" if task.guards else ""
    parts = [f"**{inline(clip(task.title, 200))}**", prose(clip(task.description, 2000)), guards]
    return "\n\n".join([*filter(None, parts), block("\n".join(checks), "sh")])


def _estimate(run: Run, bill: Usage, record: Stats) -> str:
    cap = f"The run has used {cost(bill)}, and stops at ${run.cap_usd:,.2f}."
    if not record.units or record.spend.unpriced:
        return f"No earlier attempt here gives an estimate, so reckon with the cap. {cap}"
    usd = record.spend.usd / record.units * len(run.plan)
    return f"About ${usd:,.2f} for the attempts, going by the last {count(record.units, 'unit')} here. {cap}"


def approval(run: Run, bill: Usage, record: Stats) -> str:
    exam, findings = run.exam(), _findings(run)
    deferred_items = _lines([item.title for item in run.findings.deferred_items])
    units = f", in {len(run.plan)} units" if len(run.plan) > 1 else ""
    return fit(
        [
            "### Ready for your approval",
            _design(run),
            f"**Cost.** {_estimate(run, bill, record)}",
            f"**Existing tests that may change:** {', '.join(map(code, exam.changed_tests))}"
            if exam.changed_tests
            else "",
            f"#### Findings\n\n{findings}" if findings else "",
            _withheld(run),
            f"Approval also files these as issues:\n\n{deferred_items}" if deferred_items else "",
            f"#### Criteria{units}\n\nEach has been tried on the base. {inline(run.baseline)}",
            *(_task(run, task) for task in exam.tasks),
            links.records(run),
            *(
                folded(f"Acceptance test {n}", f"{code(test.path)}\n\n{block(test.content)}")
                for n, test in enumerate(exam.tests, 1)
            ),
        ],
        links.records(run),
    )


def unverifiable(problems: list[str]) -> str:
    return f"### I could not write criteria that tell a fix from no fix\n\nNo attempt was made.\n\n{_lines(problems)}"


def roadmap(run: Run) -> str:
    plan = run.roadmap
    assert plan
    features = [
        f"**{each.number}. {inline(each.title)}**\n\n{prose(clip(each.description, 4000))}"
        for each in plan.ranked()
    ]
    return fit(
        [
            f"### A roadmap of {len(plan.features)} features\n\nEach starts when those that it depends on have merged.",
            roadmap_table(plan),
            roadmap_graph(plan),
            folded("The features", "\n\n".join(features)),
            links.link(run, "The roadmap's record", roadmap_path(plan)),
        ]
    )


def roadmap_done(run: Run) -> str:
    assert run.roadmap
    merged = sum(each.state == "merged" for each in run.roadmap.features)
    summary = f"The roadmap has ended: {merged} of {len(run.roadmap.features)} features have merged."
    if left := ", ".join(f"#{each.issue}" for each in run.roadmap.ranked() if each.state == "waiting"):
        return f"{summary}\n\n{mention(run)}{left} waited for a feature that was closed or reverted. The label starts each."
    return summary


def feature(run: Run, item: Feature) -> str:
    return f"{prose(clip(item.description, 20_000))}\n\nFeature {item.number} of the roadmap in #{run.issue}."


def deferred(run: Run, item: Deferred) -> str:
    return f"{prose(clip(item.reason, 5000))}\n\nThe research for #{run.issue} put this off."

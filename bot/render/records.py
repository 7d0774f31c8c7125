"""The files that a run leaves behind: their paths, and their Markdown."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import NamedTuple

from bot.core.markdown import without_invisible
from bot.core.prd import Prd, Task, Unit
from bot.core.research import Research, numbered_blockers, warnings_for
from bot.core.roadmap import Roadmap
from bot.core.slug import slug
from bot.render.text import block, bullets, code, count, inline, prose, table


class RecordPaths(NamedTuple):
    design: str
    research: str
    research_json: str
    prd: str
    prd_json: str
    plan: str
    verdict_json: str
    verification: str


def record_paths(title: str, started: datetime) -> RecordPaths:
    name, day = slug(title, "untitled"), f"{started:%Y-%m-%d}"
    return RecordPaths(
        design=f"docs/plans/{day}-{name}-design.md",
        research=f"tasks/research-{name}.md",
        research_json=f"tasks/research-{name}.json",
        prd=f"tasks/prd-{name}.md",
        prd_json="tasks/prd.json",
        plan=f"docs/plans/{day}-{name}.md",
        verdict_json=f"logs/mab-run-{started:%Y%m%d-%H%M%S}.json",
        verification=f"tasks/verification-{name}.md",
    )


def roadmap_path(roadmap: Roadmap) -> str:
    return f"docs/roadmap-{slug(roadmap.theme, 'untitled')}.md"


def _page(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _section(title: str, *parts: str) -> str:
    return "\n\n".join([f"## {title}", *filter(None, parts)]) if any(parts) else ""


def _facts(**facts: str) -> str:
    return "  \n".join(f"**{key.replace('_', ' ')}:** {value}" for key, value in facts.items() if value)


def _numbered(items: Iterable[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return table(header, rows) if rows else ""


def _code_if(text: str) -> str:
    return code(text) if text else ""


def research_report(research: Research) -> str:
    """For a public place, pass the research through `without_security_details` first."""
    marks = {
        id(finding): f"[RESOLVED {n}] {inline(finding.resolution)}".strip()
        if finding.resolved
        else f"[BLOCKING {n}]"
        for n, finding in numbered_blockers(research)
    }
    reusable = {"none": "yes", "partial": "in part", "full": "no"}
    reuse = [
        (inline(r.requirement), _code_if(f"{r.file}:{r.lines}".strip(":")), reusable[r.gap], r.gap)
        for r in research.reuse_components
    ]
    issues = [
        (_code_if(issue.place), inline(issue.description), issue.severity, marks.get(id(issue), "no"))
        for issue in research.latent_issues
    ]
    findings = [
        f"### {inline(f.title)}\n\n- **Source:** {code(f.url)}\n- **Key finding:** {inline(f.finding)}\n"
        f"- **Implication:** {inline(f.implication)}"
        for f in research.external_findings
    ]
    insights = [
        [inline(i.domain), inline(i.pattern), inline(i.application)] for i in research.cross_domain_insights
    ]
    changes = (f"{marks.get(id(c), '')} {inline(c.summary)}".strip() for c in research.design_changes)
    scope = [
        *(f"Remove: {inline(task)}" for task in research.prd_scope_delta.tasks_removable),
        *(f"Add: {inline(task)}" for task in research.prd_scope_delta.tasks_added),
    ]
    deferred = (
        inline(f"{d.title}: {d.reason}" if d.reason else d.title) + (f" → #{d.issue}" if d.issue else "")
        for d in research.deferred_items
    )
    withheld, dropped = research.withheld_security_findings, research.dropped_citations
    return _page(
        f"# Research: {inline(research.feature)}",
        _facts(
            Date=inline(research.date),
            Design_doc=_code_if(research.design_doc),
            Withheld=count(withheld, "security finding") if withheld else "",
            Dropped=f"{count(dropped, 'citation')} that could not be confirmed" if dropped else "",
        ),
        _section("Research Questions", _numbered(map(inline, research.questions))),
        _section(
            "Codebase Gap Analysis", _table(("Requirement", "Existing File", "Reusable?", "Gap"), reuse)
        ),
        _section("External Findings", *findings),
        _section(
            "Latent Issues", _table(("File:Line", "Description", "Severity", "Blocking?"), issues) or "None."
        ),
        _section("Cross-Domain Insights", _table(("Domain", "Pattern", "Application"), insights)),
        _section("Design Changes Recommended", _numbered(changes) or "None."),
        _section("PRD Scope", bullets(scope)),
        _section("Cost Model", prose(research.cost_notes)),
        _section("Unknowns", bullets(map(inline, research.unknowns))),
        _section("Deferred Items", bullets(deferred)),
        _section("Search Queries", bullets(map(code, research.search_queries))),
    )


def _details(task: Task) -> list[str]:
    # Quoted, so that no line of a description can be read back as a heading or a command.
    description = "\n".join(f"> {line}".rstrip() for line in prose(task.description).splitlines())
    guards = {"Preserves" if task.kind == "refactoring" else "Catches": inline(task.guards)}
    return [description, _facts(After=inline(", ".join(task.blocked_by)), **guards)]


def prd_page(title: str, prd: Prd) -> str:
    """Held-back tests appear only as a count."""
    parts = [f"# PRD: {inline(title)}"]
    for task in prd.tasks:
        tests = [test for test in prd.tests if test.task == task.id]
        hidden = sum(test.held_back for test in tests)
        parts += [
            f"## Task {inline(task.id)}: {inline(task.title)}",
            *_details(task),
            _facts(
                Files=", ".join(map(code, task.files)),
                Acceptance_tests=", ".join(code(test.path) for test in tests if not test.held_back),
                Held_back=count(hidden, "test") if hidden else "",
            ),
            *(block(line, "sh") for line in task.criteria),
        ]
    return _page(
        *parts,
        _section("Interfaces", bullets(map(code, prd.interfaces))),
        _section("Existing Tests That Change", bullets(map(code, prd.changed_tests))),
    )


def plan_page(title: str, units: Sequence[Unit], research: Research, paths: RecordPaths) -> str:
    """`read_plan` reads the batches back, with their files and criteria."""
    reused = (
        f"Reuse {code(r.file)} for {inline(r.requirement)}" for r in research.reuse_components if r.file
    )
    parts = [
        f"# Plan: {inline(title)}",
        _facts(Design_doc=code(paths.design), PRD=code(paths.prd)),
        _section("Research Findings", f"The report is {code(paths.research)}.", bullets(reused)),
    ]
    ids = {task.id: task.id for unit in units for task in unit.tasks}
    if not all(map(str.isdecimal, ids)):
        ids = {id: str(number) for number, id in enumerate(ids, 1)}
    for number, unit in enumerate(units, 1):
        warnings = warnings_for(research, [file for task in unit.tasks for file in task.files])
        parts += [
            f"## Batch {number}: {inline(unit.title)}",
            _facts(Type=unit.type),
            bullets(f"Research warning ({issue.severity}): {inline(issue.summary)}" for issue in warnings),
        ]
        verb = "Create" if unit.type == "new-file" else "Modify"
        for task in unit.tasks:
            parts += [f"### Task {ids[task.id]}: {inline(task.title)}", *_details(task)]
            parts.append(_facts(PRD_task="" if ids[task.id] == task.id else code(task.id)))
            parts.append(bullets(f"{verb}: {code(file)}" for file in task.files))
            for line in task.criteria:
                run = f"Run:\n{block(line, 'sh')}" if "\n" in line else f"Run: {code(line)}  "
                parts.append(f"{run}\nExpected: exit 0")
    return _page(*parts)


def _mermaid_label(text: str) -> str:
    """Every sign that could end a label, or start markup in one, is written as its number."""
    words = " ".join(without_invisible(text).split())[:60]
    return re.sub(r"[^\w .,-]", lambda sign: f"#{ord(sign[0])};", words)


def roadmap_graph(roadmap: Roadmap) -> str:
    lines = ["graph TD"]
    for feature in roadmap.ranked():
        done = " ✓" if feature.state == "merged" else ""
        lines.append(
            f'  f{feature.number}["Feature {feature.number}: {_mermaid_label(feature.title)}{done}"]'
        )
        lines += [f"  f{other} --> f{feature.number}" for other in feature.depends_on]
    return block("\n".join(lines), "mermaid")


def roadmap_table(roadmap: Roadmap) -> str:
    rows = [
        (
            str(feature.number),
            inline(feature.title),
            # Through `inline`, so that GitHub does not link a feature's number to an issue.
            inline(", ".join(f"#{other}" for other in feature.depends_on)) or "—",
            feature.effort,
            inline(feature.value),
            f"#{feature.issue}" if feature.issue else "",
            feature.state,
        )
        for feature in roadmap.ranked()
    ]
    return table(("#", "Feature", "Depends On", "Effort", "Value Signal", "Issue", "State"), rows)


def roadmap_page(roadmap: Roadmap, day: date) -> str:
    return _page(
        f"# Roadmap: {inline(roadmap.theme)}",
        _facts(Date=f"{day:%Y-%m-%d}", Scope=inline(roadmap.scope)),
        _section("Features (priority order)", roadmap_table(roadmap)),
        _section("Dependency Graph", roadmap_graph(roadmap)),
        _section("Decision Log", bullets(map(inline, roadmap.decisions))),
        _section("Out of Scope", bullets(map(inline, roadmap.out_of_scope))),
    )

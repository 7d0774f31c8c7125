"""Research findings, and the gate on them. Dataclasses keep pydantic out of `mab research gate`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeVar

from bot.core.errors import BadInput

Severity = Literal["critical", "high", "medium", "low"]
Gap = Literal["none", "partial", "full"]
WITHHELD = "A security finding. Its details go to people with write access alone."
_SECURITY = "True if it reveals a vulnerability. Mention a vulnerability nowhere else."
_SET_BY_PEOPLE = "Leave this out: only a maintainer resolves a finding."


def _about(description: str) -> dict[str, str]:
    """Pydantic puts this in the schema that a model fills in."""
    return {"description": description}


@dataclass(frozen=True)
class Reuse:
    requirement: str
    file: str = field(
        metadata=_about("The existing file that meets it, from the repository root; empty if none does.")
    )
    lines: str = field(default="", metadata=_about("Such as 10-42."))
    gap: Gap = field(default="partial", metadata=_about("How much of the requirement is still to be built."))


@dataclass(frozen=True)
class LatentIssue:
    file: str
    line: int
    description: str
    severity: Severity = field(metadata=_about("A critical issue stops the run until a maintainer answers."))
    blocking: bool = field(default=False, metadata=_about("True only if the work cannot safely start."))
    security: bool = field(default=False, metadata=_about(_SECURITY))
    resolved: bool = field(default=False, metadata=_about(_SET_BY_PEOPLE))
    resolution: str = field(default="", metadata=_about(_SET_BY_PEOPLE))

    @property
    def blocks(self) -> bool:
        return self.blocking or self.severity == "critical"

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file

    @property
    def summary(self) -> str:
        return f"{self.place}: {self.description}" if self.place else self.description


@dataclass(frozen=True)
class DesignChange:
    change: str
    rationale: str
    blocking: bool = field(metadata=_about("True only if the design cannot work without this change."))
    security: bool = field(default=False, metadata=_about(_SECURITY))
    resolved: bool = field(default=False, metadata=_about(_SET_BY_PEOPLE))
    resolution: str = field(default="", metadata=_about(_SET_BY_PEOPLE))

    @property
    def blocks(self) -> bool:
        return self.blocking

    @property
    def summary(self) -> str:
        return f"{self.change} — {self.rationale}" if self.rationale else self.change


@dataclass(frozen=True)
class ScopeDelta:
    tasks_removable: list[str] = field(
        default_factory=list, metadata=_about("Work that existing code already covers.")
    )
    tasks_added: list[str] = field(default_factory=list, metadata=_about("Work that the findings add."))
    estimated_task_reduction: int = 0


@dataclass(frozen=True)
class ExternalFinding:
    title: str
    url: str = field(metadata=_about("Exactly as a search returned it."))
    finding: str
    implication: str = field(default="", metadata=_about("What it means for the design."))


@dataclass(frozen=True)
class Insight:
    domain: str
    pattern: str
    application: str


@dataclass(frozen=True)
class Deferred:
    title: str = field(metadata=_about("Work worth an issue of its own, outside this one."))
    reason: str = ""
    issue: int | None = field(
        default=None, metadata=_about("Leave this out: it is set when the issue is filed.")
    )


@dataclass(frozen=True)
class Research:
    feature: str = ""
    date: str = ""
    design_doc: str = ""
    questions: list[str] = field(default_factory=list)
    reuse_components: list[Reuse] = field(default_factory=list)
    latent_issues: list[LatentIssue] = field(default_factory=list)
    design_changes: list[DesignChange] = field(default_factory=list)
    prd_scope_delta: ScopeDelta = field(default_factory=ScopeDelta)
    external_findings: list[ExternalFinding] = field(default_factory=list)
    cross_domain_insights: list[Insight] = field(default_factory=list)
    cost_notes: str = ""
    unknowns: list[str] = field(default_factory=list)
    deferred_items: list[Deferred] = field(default_factory=list)
    search_queries: list[str] = field(default_factory=list)
    dropped_citations: int = 0
    withheld_security_findings: int = 0


Finding = TypeVar("Finding", DesignChange, LatentIssue)


class Blocker(NamedTuple):
    number: int
    finding: DesignChange | LatentIssue


def numbered_blockers(research: Research) -> list[Blocker]:
    """Resolved ones too, which is what keeps the numbers stable."""
    findings: list[DesignChange | LatentIssue] = [*research.design_changes, *research.latent_issues]
    return [Blocker(n, finding) for n, finding in enumerate((f for f in findings if f.blocks), 1)]


def blockers(research: Research) -> list[Blocker]:
    """What still stops the run. The gate clears when there is nothing."""
    return [blocker for blocker in numbered_blockers(research) if not blocker.finding.resolved]


def resolve(research: Research, number: int, how: str) -> Research:
    target = dict(numbered_blockers(research)).get(number)
    if target is None:
        raise BadInput(f"no blocking finding has the number {number}")

    def marked(findings: list[Finding]) -> list[Finding]:
        return [replace(f, resolved=True, resolution=how) if f is target else f for f in findings]

    return replace(
        research, design_changes=marked(research.design_changes), latent_issues=marked(research.latent_issues)
    )


def warnings_for(research: Research, files: Iterable[str]) -> list[LatentIssue]:
    """Critical and high issues in these files or folders, or in no file. With no files named, all of them."""
    places = tuple(f"{file.removeprefix('./').rstrip('/')}/" for file in files)
    return [
        issue
        for issue in research.latent_issues
        if issue.severity in ("critical", "high")
        and (not places or not issue.file or f"{issue.file.removeprefix('./')}/".startswith(places))
    ]


def without_security_details(research: Research) -> Research:
    """For public places. A blocking finding leaves a blank, so that the gate and its numbers are the same."""
    changes = [
        DesignChange(WITHHELD, "", True, resolved=change.resolved) if change.security else change
        for change in research.design_changes
        if change.blocks or not change.security
    ]
    issues = [
        LatentIssue("", 0, WITHHELD, "critical", True, resolved=issue.resolved) if issue.security else issue
        for issue in research.latent_issues
        if issue.blocks or not issue.security
    ]
    count = sum(c.security for c in research.design_changes) + sum(i.security for i in research.latent_issues)
    return replace(
        research,
        design_changes=changes,
        latent_issues=issues,
        withheld_security_findings=research.withheld_security_findings + count,
    )

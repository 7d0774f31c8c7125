"""What each line of research returns, and how they become one report with checked citations."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from pydantic import Field

from bot.core.base import Frozen
from bot.core.research import (
    Deferred,
    DesignChange,
    ExternalFinding,
    Insight,
    LatentIssue,
    Research,
    Reuse,
    ScopeDelta,
)

MAX_DEFERRED = 5


class CodeFindings(Frozen):
    """The first three are required, so that an empty answer is an error and never clears the gate."""

    reuse_components: list[Reuse]
    latent_issues: list[LatentIssue]
    design_changes: list[DesignChange]
    prd_scope_delta: ScopeDelta = ScopeDelta()
    unknowns: list[str] = Field([], description="What you could not establish.")
    deferred_items: list[Deferred] = []


class OutsideFindings(Frozen):
    findings: list[ExternalFinding] = []
    unknowns: list[str] = Field([], description="What you could not establish.")


class Lateral(Frozen):
    analogies: list[Insight] = []
    cost_notes: str = Field("", description="What the design costs to run, with your assumptions.")


class Searched(NamedTuple):
    found: OutsideFindings
    queries: list[str]
    # What the searches really returned.
    urls: list[str]


def combine(
    code: CodeFindings,
    searches: Sequence[Searched],
    lateral: Lateral,
    line_count: Callable[[str], int | None],
) -> Research:
    """`line_count` is None for a file that the pinned commit lacks."""

    def exists(file: str, *lines: int) -> bool:
        if not file:
            return True
        count = line_count(file.removeprefix("./"))
        return count is not None and all(0 <= line <= count for line in lines)

    reuse = [
        each
        for each in code.reuse_components
        if exists(each.file, *map(int, re.findall(r"\d{1,9}", each.lines)))
    ]
    latent = [each for each in code.latent_issues if exists(each.file, each.line)]
    external = [each for search in searches for each in search.found.findings if each.url in search.urls]
    cited = (
        len(code.reuse_components) + len(code.latent_issues) + sum(len(s.found.findings) for s in searches)
    )
    return Research(
        reuse_components=reuse,
        # Only a maintainer resolves a finding.
        latent_issues=[replace(each, resolved=False, resolution="") for each in latent],
        design_changes=[replace(each, resolved=False, resolution="") for each in code.design_changes],
        prd_scope_delta=code.prd_scope_delta,
        external_findings=external,
        cross_domain_insights=lateral.analogies,
        cost_notes=lateral.cost_notes,
        unknowns=[*code.unknowns, *(unknown for search in searches for unknown in search.found.unknowns)],
        deferred_items=[replace(each, issue=None) for each in code.deferred_items[:MAX_DEFERRED]],
        search_queries=[query for search in searches for query in search.queries],
        dropped_citations=cited - len(reuse) - len(latent) - len(external),
    )

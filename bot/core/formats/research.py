"""Reads and writes `tasks/research-SLUG.json`."""

import json
import re
from dataclasses import asdict, fields
from typing import get_args

from bot.core.formats.json_value import Value, parse_json
from bot.core.research import (
    Deferred,
    DesignChange,
    ExternalFinding,
    Gap,
    Insight,
    LatentIssue,
    Research,
    Reuse,
    ScopeDelta,
    Severity,
)

_FINDINGS = ("design_changes", "latent_issues", "blocking_issues")
_OTHER_KEYS = ("timestamp", "blocking_issues", "warnings", "external_findings_count")


def write_research(research: Research) -> str:
    record = asdict(research) | {"external_findings_count": len(research.external_findings)}
    return json.dumps(record, indent=2, ensure_ascii=False) + "\n"


def read_research(text: str, name: str) -> Research:
    """Where a finding leaves doubt, it blocks."""
    root = parse_json(text, name)
    top = root.members(*(field.name for field in fields(Research)), *_OTHER_KEYS)
    if all(top[key].data is None for key in _FINDINGS):
        raise root.bad(f"not research: it has none of {', '.join(_FINDINGS)}")
    for key in _FINDINGS:
        if not isinstance(top[key].data, list | None):
            raise top[key].bad("expected a list in [ ]")
    return Research(
        feature=top["feature"].text(),
        date=top["date"].text() or top["timestamp"].text()[:10],
        design_doc=top["design_doc"].text(),
        questions=[_wording(item) for item in top["questions"].items()],
        reuse_components=[_reuse(item) for item in top["reuse_components"].items()],
        latent_issues=[
            *map(_latent_issue, top["latent_issues"].items()),
            *(LatentIssue("", 0, _wording(item), "high") for item in top["warnings"].items()),
        ],
        design_changes=[
            *(_design_change(item, always_blocks=False) for item in top["design_changes"].items()),
            *(_design_change(item, always_blocks=True) for item in top["blocking_issues"].items()),
        ],
        prd_scope_delta=_scope_delta(top["prd_scope_delta"]),
        external_findings=[
            ExternalFinding(*_texts(item, "title", "url|source", "finding", "implication"))
            for item in top["external_findings"].items()
        ],
        cross_domain_insights=[
            Insight(*_texts(item, "domain", "pattern", "application"))
            for item in top["cross_domain_insights"].items()
        ],
        cost_notes=top["cost_notes"].text(),
        unknowns=top["unknowns"].texts(),
        deferred_items=[_deferred(item) for item in top["deferred_items"].items()],
        search_queries=top["search_queries"].texts(),
        dropped_citations=top["dropped_citations"].number(),
        withheld_security_findings=top["withheld_security_findings"].number(),
    )


def _texts(item: Value, *keys: str) -> list[str]:
    return [value.text() for value in item.members(*keys).values()]


def _wording(item: Value) -> str:
    """A question or a warning: plain text, or an object whose texts are joined."""
    if isinstance(item.data, dict):
        item = item._replace(
            data=" — ".join(part for part in item.data.values() if isinstance(part, str) and part)
        )
    return item.text()


def _reuse(item: Value) -> Reuse:
    part = item.members("requirement", "file", "lines", "gap")
    gap: Gap = part["gap"].choice(get_args(Gap), "partial")
    return Reuse(part["requirement"].text(), part["file"].text(), ", ".join(part["lines"].texts()), gap)


def _latent_issue(item: Value) -> LatentIssue:
    if isinstance(item.data, str):
        return LatentIssue("", 0, item.required_text(), "high", blocking=True)
    part = item.members(*(field.name for field in fields(LatentIssue)))
    line_range = re.fullmatch(r"([0-9]{1,9})\s*[-–]\s*[0-9]+", part["line"].text())
    return LatentIssue(
        file=part["file"].text(),
        line=int(line_range[1]) if line_range else part["line"].number(),
        description=part["description"].text(),
        severity=part["severity"].choice(get_args(Severity)),
        blocking=part["blocking"].flag(),
        security=part["security"].flag(),
        resolved=part["resolved"].flag(),
        resolution=part["resolution"].text(),
    )


def _design_change(item: Value, always_blocks: bool) -> DesignChange:
    if isinstance(item.data, str):
        return DesignChange(item.required_text(), "", blocking=True)
    part = item.members("change|issue", "rationale", "blocking", "security", "resolved", "resolution")
    return DesignChange(
        change=part["change"].text() or _wording(item),
        rationale=part["rationale"].text(),
        blocking=always_blocks or part["blocking"].flag(default=True),
        security=part["security"].flag(),
        resolved=part["resolved"].flag(),
        resolution=part["resolution"].text(),
    )


def _scope_delta(value: Value) -> ScopeDelta:
    removable, added, reduction = value.members(*(field.name for field in fields(ScopeDelta))).values()
    return ScopeDelta(removable.texts(), added.texts(), reduction.number())


def _deferred(item: Value) -> Deferred:
    if isinstance(item.data, str):
        return Deferred(item.text())
    title, reason, issue = item.members("title", "reason", "issue").values()
    return Deferred(title.text(), reason.text(), issue.number() or None)
